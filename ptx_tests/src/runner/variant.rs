//! A form as it appears in a kernel: each input is loaded from a table or given as a constant.

use std::iter::zip;
use std::rc::Rc;

use itertools::Itertools;

use crate::expected::Expected;
use crate::form::{Form, INPUTS, OUTPUTS, Row, WARP_SIZE};
use crate::inputs::Inputs;
use crate::report::Verdict;
use crate::types::{F32, F64, PRED, Type};

/// Every input and output has this many bytes in its buffer, whatever its type.
pub const SLOT: usize = size_of::<u64>();

/// The threads in a block.
pub const BLOCK: usize = 64;

/// Inputs for forms that take the same types, one row for each thread.
pub struct Table {
    pub rows: Vec<Row>,
    pub bytes: Vec<u8>,
}

impl Table {
    pub fn new(rows: Vec<Row>) -> Table {
        Table { bytes: rows.iter().flatten().flat_map(|bits| bits.to_le_bytes()).collect(), rows }
    }
}

type Constants = [Option<u64>; INPUTS.len()];

#[derive(Clone)]
pub struct Variant {
    pub form: Form,
    pub table: Rc<Table>,
    constants: Constants,
    /// Whether all threads of a block load the block's last row. A compiler can tell, and may
    /// then compute on a scalar unit.
    uniform: bool,
    /// For each output and row, what must come out where the model allows one result only.
    recorded: Option<Rc<[Vec<u64>]>>,
}

impl Variant {
    pub fn new(form: &Form, table: &Rc<Table>, constants: Constants) -> Variant {
        Variant {
            form: form.clone(),
            table: Rc::clone(table),
            constants,
            uniform: false,
            recorded: None,
        }
    }

    pub fn loaded(form: &Form, table: &Rc<Table>) -> Variant {
        Variant::new(form, table, Constants::default())
    }

    pub fn uniform(form: &Form, table: &Rc<Table>) -> Variant {
        Variant { uniform: true, ..Variant::loaded(form, table) }
    }

    /// Variants that invite folding: all inputs constant, and one among several.
    pub fn with_constants(form: &Form, table: &Rc<Table>, inputs: &mut Inputs) -> Vec<Variant> {
        let mut variants = vec![Variant::new(form, table, inputs.any_row(&form.inputs).map(Some))];
        if form.inputs.len() > 1 {
            let (mut constants, chosen) =
                (Constants::default(), inputs.index_below(form.inputs.len()));
            constants[chosen] = Some(inputs.any_row(&form.inputs)[chosen]);
            variants.push(Variant::new(form, table, constants));
        }
        variants
    }

    pub fn held_to(self, outputs: Vec<Vec<u64>>) -> Variant {
        Variant { recorded: Some(outputs.into()), ..self }
    }

    pub fn is_loaded(&self) -> bool {
        !self.uniform && self.constants == Constants::default()
    }

    /// `outputs` has, for each output, its value in each thread.
    pub fn judge(&self, outputs: &[Vec<u64>], verdict: &mut Verdict) {
        let rows = self.rows();
        for (thread, &row) in rows.iter().enumerate() {
            let lane = thread % WARP_SIZE;
            let allowed = self.form.expected(&rows[thread - lane..][..WARP_SIZE], lane);
            for (index, (column, allowed)) in outputs.iter().zip_eq(allowed).enumerate() {
                let expected = match (allowed, &self.recorded) {
                    (Expected::Bits(_), Some(recorded)) => Expected::Bits(recorded[index][thread]),
                    (allowed, _) => allowed,
                };
                let output = &OUTPUTS[index][1..];
                let place = || format!("{} in lane {lane}: {output}", self.describe(row));
                verdict.check(place, column[thread], &expected);
            }
        }
    }

    /// The inputs that the form sees in each thread.
    fn rows(&self) -> Vec<Row> {
        let mut rows = self.table.rows.clone();
        if self.uniform {
            rows.chunks_mut(BLOCK).for_each(|block| block.fill(block[BLOCK - 1]));
        }
        for (index, constant) in self.constants.into_iter().enumerate() {
            if let Some(bits) = constant {
                rows.iter_mut().for_each(|row| row[index] = bits);
            }
        }
        rows
    }

    /// `a=0x1 b=#0x2`, where `#` marks a constant.
    fn describe(&self, row: Row) -> String {
        (0..self.form.inputs.len()).map(|index| self.describe_input(index, row[index])).join(" ")
    }

    /// `b=#0x2: `, or nothing if every input is loaded.
    pub fn describe_constants(&self) -> String {
        let describe = |index| Some(self.describe_input(index, self.constants[index]?) + ": ");
        (0..self.form.inputs.len()).filter_map(describe).collect()
    }

    pub fn name(&self) -> String {
        self.form.name() + if self.uniform { " (uniform)" } else { "" }
    }

    fn describe_input(&self, index: usize, bits: u64) -> String {
        let mark = if self.constants[index].is_some() { "#" } else { "" };
        format!("{}={mark}{bits:#x}", &INPUTS[index][1..])
    }

    /// A block that reads its row at an offset from `%row` or `%block_row`, and writes each output
    /// at an offset from `%result`.
    pub fn ptx(&self, inputs_at: usize, output_at: impl Fn(usize) -> usize) -> String {
        let (mut before, mut text, mut after) =
            (String::new(), self.form.text.clone(), String::new());
        for (index, (name, &ty)) in zip(INPUTS, &self.form.inputs).enumerate() {
            let (register, declared) = (name.replace('$', "%in_"), ty.register());
            let statement = match self.constants[index] {
                Some(bits) if takes_literal(ty, bits) && !needs_register(&text, name) => {
                    text = text.replace(name, &literal(ty, bits));
                    continue;
                }
                Some(bits) => format!("mov.{declared} {register}, {bits:#x}"),
                None if self.uniform => load_uniform(declared, &register, inputs_at + index * SLOT),
                None => load(declared, &register, inputs_at + index * SLOT),
            };
            before += &format!(".reg .{declared} {register}; {statement};\n");
            text = text.replace(name, &register);
        }
        for (index, (name, ty)) in zip(OUTPUTS, &self.form.outputs).enumerate() {
            let register = name.replace('$', "%out_");
            before += &format!(".reg .{} {register};\n", ty.register());
            after += &store(ty.register(), &register, output_at(index));
            text = text.replace(name, &register);
        }
        format!("{{\n{before}{text};\n{after}}}\n")
    }
}

/// Predicates, 16-bit floats and pairs go through a register, as do counts too large for some
/// instructions to take as literals.
fn takes_literal(ty: Type, bits: u64) -> bool {
    match ty {
        PRED => false,
        Type::Count => bits < 32,
        _ => ty.register() == ty,
    }
}

/// Only a register takes a selector or a sign.
fn needs_register(text: &str, input: &str) -> bool {
    text.contains(&format!("{input}.")) || text.contains(&format!("-{input}"))
}

fn literal(ty: Type, bits: u64) -> String {
    match ty {
        F32 => format!("0f{bits:08X}"),
        F64 => format!("0d{bits:016X}"),
        Type::Signed(_) => ty.value(bits).to_string(),
        _ => format!("{bits:#x}"),
    }
}

fn load(ty: Type, register: &str, offset: usize) -> String {
    match ty {
        PRED => format!("ld.global.b32 %r0, [%row+{offset}]; setp.ne.b32 {register}, %r0, 0"),
        _ => format!("ld.global.{ty} {register}, [%row+{offset}]"),
    }
}

/// A scalar unit loads only whole words, and only from memory that nothing writes.
fn load_uniform(ty: Type, register: &str, offset: usize) -> String {
    let word = format!("ld.global.nc.b32 %r0, [%block_row+{offset}]");
    match ty.bits() {
        1 => format!("{word}; setp.ne.b32 {register}, %r0, 0"),
        bits @ (8 | 16) => format!("{word}; cvt.u{bits}.u32 {register}, %r0"),
        _ => format!("ld.global.nc.{ty} {register}, [%block_row+{offset}]"),
    }
}

fn store(ty: Type, register: &str, offset: usize) -> String {
    match ty {
        PRED => format!("selp.b32 %r0, 1, 0, {register}; st.global.b32 [%result+{offset}], %r0;\n"),
        _ => format!("st.global.{ty} [%result+{offset}], {register};\n"),
    }
}
