//! The text form of a module, for `--emit ir` and for snapshot tests.

use std::cell::RefCell;
use std::collections::HashMap;
use std::convert::Infallible;
use std::fmt::{self, Debug, Display, Formatter};

use crate::cfg::Cfg;
use crate::ir::*;

impl Display for Module {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.flushes_f32 {
            writeln!(out, "mode flush_f32")?;
        }
        for Variable { name, storage, size, align, .. } in self.variables.values() {
            writeln!(out, "variable {name}: {}, {size} bytes, align {align}", snake(storage))?;
        }
        for (id, function) in &self.functions {
            out.write_str(if id == Module::KERNEL { "kernel " } else { "function " })?;
            Printer { module: self, function, numbers: RefCell::default() }.function(out)?;
        }
        Ok(())
    }
}

/// `Min(Signed)` as `min.signed`, and `EitherNan` as `either_nan`.
fn snake(value: impl Debug) -> String {
    let mut text = String::new();
    for c in format!("{value:?}").chars() {
        match c {
            '(' | ',' => text.push('.'),
            ')' | ' ' => {}
            _ if c.is_uppercase() && text.ends_with(char::is_alphanumeric) => text.extend(['_', c]),
            _ => text.push(c),
        }
    }
    text.to_lowercase()
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

struct Printer<'a> {
    module: &'a Module,
    function: &'a Function,
    /// Values are numbered as they appear, so that a change elsewhere leaves a snapshot alone.
    numbers: RefCell<HashMap<Value, usize>>,
}

impl Printer<'_> {
    fn function(&self, out: &mut Formatter) -> fmt::Result {
        let function = self.function;
        let formal = |formal: &Formal| match *formal {
            Formal::Register(register) => self.register(register),
            Formal::Memory(variable) => self.module.variables[variable].name.clone(),
        };
        let inputs =
            list(&function.parameters, formal) + &list(&function.inputs, |v| self.typed(*v));
        let outputs = list(&function.results, formal) + &list(&function.outputs, Ty::to_string);
        let arrow = if outputs.is_empty() { "" } else { " -> " };
        writeln!(out, "{}({inputs}){arrow}{outputs}", function.name)?;

        for block in Cfg::new(function).order {
            writeln!(out, "{block}:")?;
            for inst in &function.blocks[block].insts {
                let results = list(&inst.results, |&result| self.typed(result));
                let equals = if results.is_empty() { "" } else { " = " };
                let operation = format!("{} {}", self.op(&inst.op), self.values(&inst.args));
                writeln!(out, "  {results}{equals}{}", operation.trim_end())?;
            }
            writeln!(out, "  {}", self.terminator(&function.blocks[block].end).trim_end())?;
        }
        Ok(())
    }

    fn terminator(&self, end: &Terminator) -> String {
        match end {
            Terminator::Jump(target) => format!("jump {target}"),
            Terminator::Branch { condition, then, otherwise } => {
                format!("branch {}, {then}, {otherwise}", self.value(*condition))
            }
            Terminator::Return(values) => format!("return {}", self.values(values)),
            Terminator::Stop(_) | Terminator::Unreachable => snake(end),
        }
    }

    fn value(&self, value: Value) -> String {
        let ValueData { ty, kind } = self.function.values[value];
        match kind {
            ValueKind::Constant(bits) if ty.is_float() || bits > 1024 => format!("{bits:#x}"),
            ValueKind::Constant(bits) => bits.to_string(),
            ValueKind::Unspecified => "unspecified".to_owned(),
            ValueKind::Computed => {
                let mut numbers = self.numbers.borrow_mut();
                let next = numbers.len();
                format!("v{}", numbers.entry(value).or_insert(next))
            }
        }
    }

    fn values(&self, values: &[Value]) -> String {
        list(values, |&value| self.value(value))
    }

    fn typed(&self, value: Value) -> String {
        format!("{}: {}", self.value(value), self.function.ty(value))
    }

    /// Registers of different scopes may share a name, so each shows its number too.
    fn register(&self, register: Register) -> String {
        format!("{}#{}", self.function.registers[register].name, register.as_u32())
    }

    fn op(&self, op: &Op) -> String {
        match op {
            Op::Ptx(source) => {
                let guard = source.guard.as_ref().map(|guard| format!("@{} ", self.operand(guard)));
                let show = |operand, _| Ok::<_, Infallible>(self.operand(&operand));
                let Ok(instruction) = source.instruction.clone().try_map(show);
                format!("{}{instruction};", guard.unwrap_or_default())
            }
            Op::Get(register) => format!("get {}", self.register(*register)),
            Op::Set(register) => format!("set {},", self.register(*register)),
            Op::Phi(blocks) => format!("phi [{}]", list(blocks, Block::to_string)),
            Op::Int(op) => snake(op),
            Op::Meeting(meeting) => format!("meeting.{}", snake(meeting)),
            Op::Cast(cast) => snake(cast),
            Op::Query(query) => snake(query),
            Op::Float(op, mode) => {
                let rounding = (mode.rounding != Rounding::Nearest).then(|| snake(mode.rounding));
                let subnormals =
                    (mode.subnormals != Subnormals::Indifferent).then(|| snake(mode.subnormals));
                let words = [
                    Some(snake(op)),
                    rounding,
                    subnormals,
                    mode.may_fuse.then(|| "may_fuse".into()),
                ];
                words
                    .into_iter()
                    .flatten()
                    .fold("float".to_owned(), |text, word| text + "." + &word)
            }
            Op::Load(access) => format!("load{}", self.access(access)),
            Op::Store(access) => format!("store{}", self.access(access)),
            Op::AddressOf(variable) => {
                format!("address_of {}", self.module.variables[*variable].name)
            }
            Op::Call(callee) => format!("call {}", self.module.functions[*callee].name),
            _ => snake(op).replace("order.", ""),
        }
    }

    fn access(&self, &Access { align, order, volatile, invariant }: &Access) -> String {
        let order =
            order.map(|Order(ordering, scope)| snake((ordering, scope))).unwrap_or_default();
        let volatile = if volatile { ".volatile" } else { "" };
        let invariant = if invariant { ".invariant" } else { "" };
        format!("{order}{volatile}{invariant}.align{align}")
    }

    fn operand(&self, operand: &Operand) -> String {
        let plus = |offset: i64| if offset == 0 { String::new() } else { format!("{offset:+}") };
        match operand {
            Operand::Register { register, offset, .. } => self.register(*register) + &plus(*offset),
            Operand::Not(register) => format!("!{}", self.register(*register)),
            Operand::Constant { bits, .. } => format!("{bits:#x}"),
            Operand::Special { special, .. } => snake(special),
            Operand::Variable { variable, offset, .. } => {
                self.module.variables[*variable].name.clone() + &plus(*offset)
            }
            Operand::Indexed { array, index, .. } => {
                format!("{}[{}]", self.operand(array), self.operand(index))
            }
            Operand::Selected { whole, negated, width, picks } => {
                let sign = if *negated { "-" } else { "" };
                format!("{sign}{}.{width}{picks:?}", self.operand(whole))
            }
            Operand::Sink => "_".to_owned(),
            Operand::List(elements) => format!("{{{}}}", list(elements, |each| self.operand(each))),
            Operand::Memory(address) => format!("[{}]", self.operand(address)),
            Operand::Targets(blocks) => list(blocks, Block::to_string),
            Operand::Callee(callee) => self.module.functions[*callee].name.clone(),
        }
    }
}
