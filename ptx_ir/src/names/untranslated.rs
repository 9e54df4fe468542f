//! Refuses the instructions that cuprous does not translate, once their operands are checked.

use ptx_parser::operand::{Operand as Written, OperandKind};
use ptx_parser::{Diagnostic, Fault, Instruction, OperandType, Span, Type, Usage};

use super::body::Resolver;
use super::special::special;
use crate::refusal::{Result, unsupported};

impl Resolver<'_, '_> {
    /// The first thing that makes the instruction invalid, or else that it is not supported.
    pub fn refuse(&mut self, instruction: &Instruction<Written>, span: Span) -> Diagnostic {
        let mut first_fault = None;
        instruction.visit(|operand, usage| {
            let fault = self.operand(operand, usage).err();
            first_fault = first_fault.take().or(fault.filter(|fault| fault.kind == Fault::Invalid));
        });
        let mnemonic = instruction.mnemonic();
        first_fault.unwrap_or_else(|| unsupported(span, format!("the instruction `{mnemonic}`")))
    }

    /// Checks an operand of a kind that only untranslated instructions have.
    pub fn check_loosely(&mut self, operand: &Written, usage: Usage) -> Result<()> {
        let span = operand.span;
        match (&operand.value, usage.ty) {
            (OperandKind::Minus(inner) | OperandKind::Unified(inner), _) => {
                self.check_loosely(inner, usage)
            }
            (
                &OperandKind::Name { name, component: Some(selector), offset },
                OperandType::Selected,
            ) if is_selector(selector) => {
                let value = OperandKind::Name { name, component: None, offset };
                self.check_loosely(&Written { value, span }, usage)
            }
            (_, OperandType::Selected) => {
                self.operand(operand, Usage { ty: Type::U32.into(), ..usage }).map(drop)
            }
            (
                OperandKind::Vector(items)
                | OperandKind::Coordinates(items)
                | OperandKind::List(items),
                _,
            ) => items.iter().try_for_each(|item| self.check_loosely(item, usage)),
            (
                OperandKind::Name { name, .. }
                | OperandKind::Element { name, .. }
                | OperandKind::Not(name)
                | OperandKind::Address { base: Some(name), .. },
                _,
            ) => self.check_declared(name, span),
            (
                OperandKind::Constant(_)
                | OperandKind::Address { base: None, .. }
                | OperandKind::Sink,
                _,
            ) => Ok(()),
        }
    }

    pub fn check_declared(&self, name: &str, span: Span) -> Result<()> {
        let is_known = self.local(name).is_some()
            || self.linker.declarations.get(name).is_some()
            || special(name, None, span).is_some();
        if is_known { Ok(()) } else { Err(self.undeclared(name, span)) }
    }
}

/// Whether `word` picks bytes or halves, as `b3210` and `h1` do.
fn is_selector(word: &str) -> bool {
    let picks = |letter, most, last| {
        word.strip_prefix(letter).is_some_and(|digits: &str| {
            (1..=most).contains(&digits.len()) && digits.chars().all(|d| ('0'..=last).contains(&d))
        })
    };
    picks('b', 4, '7') || picks('h', 2, '3')
}
