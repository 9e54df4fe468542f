//! The tables that `instructions!` generates, from which instructions are parsed and printed.

mod matching;
mod print;
mod superfluous;

pub(crate) use matching::{Candidates, Mnemonic, Operands, WrittenOperand};

use crate::Instruction;
use crate::operand::Operand;

/// The most modifier fields, and the most operands, that one instruction declares.
pub(crate) const MOST_FIELDS: usize = 16;

/// The word given for each modifier field.
pub(crate) type Words = [Option<&'static str>; MOST_FIELDS];

/// Every way to write one instruction.
pub(crate) struct Syntax {
    pub forms: &'static [Form],
    /// Fails only if a form disagrees with the fields, which a test rules out.
    pub build: for<'a> fn(&Words, &mut Operands<'_, 'a>) -> Option<Box<Instruction<Operand<'a>>>>,
}

/// Every form of every instruction.
pub fn forms() -> impl Iterator<Item = &'static Form> {
    crate::instructions::all_syntax().flat_map(|syntax| syntax.forms)
}

/// One line of an instruction's syntax.
pub struct Form {
    pub opcodes: &'static [&'static str],
    pub opcode_field: Option<usize>,
    pub modifiers: &'static [ModifierSlot],
    pub operands: &'static [OperandSlot],
    pub operand_text: &'static str,
}

pub struct ModifierSlot {
    /// A fixed word fills no field.
    pub field: Option<usize>,
    pub words: &'static [&'static str],
    pub optional: bool,
    /// The slot that must be written before this one.
    pub follows: Option<usize>,
}

pub struct OperandSlot {
    pub field: usize,
    pub shape: Shape,
    /// Whether `|` and not a comma comes before it.
    pub after_bar: bool,
    pub optional: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Plain,
    Negatable,
    Signed,
    Address,
    Coordinates,
    List,
}

/// How a modifier field shows in the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Written {
    Absent,
    /// By the one word that the form has for it.
    Flag,
    Word(&'static str),
}

/// The type of a modifier field.
pub(crate) trait Field: Copy {
    const WORDS: &'static [&'static str];

    fn from_word(word: Option<&str>) -> Option<Self>;

    fn written(self) -> Written;
}

impl Field for bool {
    const WORDS: &'static [&'static str] = &[];

    fn from_word(word: Option<&str>) -> Option<Self> {
        Some(word.is_some())
    }

    fn written(self) -> Written {
        if self { Written::Flag } else { Written::Absent }
    }
}

impl<T: Field> Field for Option<T> {
    const WORDS: &'static [&'static str] = T::WORDS;

    fn from_word(word: Option<&str>) -> Option<Self> {
        if word.is_some() { T::from_word(word).map(Some) } else { Some(None) }
    }

    fn written(self) -> Written {
        self.map_or(Written::Absent, T::written)
    }
}

/// An instruction taken apart for printing, field by field.
pub(crate) struct Parts<'a, O> {
    pub syntax: &'static Syntax,
    pub modifiers: Vec<Written>,
    pub operands: Vec<Option<&'a O>>,
}

#[cfg(test)]
mod tests;
