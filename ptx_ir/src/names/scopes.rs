//! The names that a function declares, scope by scope.

use std::collections::HashMap;

use ptx_parser::Type;
use ptx_parser::ast::{Name, Variable};

use crate::ir::{Block, VariableId};
use crate::refusal::{Result, invalid};

/// The digits of the largest number that a range can hold.
const MOST_DIGITS: usize = 20;

/// A `.reg` declaration. Its registers come into being when they are used, so a range such as
/// `%r<1000000>` costs nothing.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    /// Tells it from a declaration of the same name in another scope.
    pub position: usize,
    pub ty: Type,
    pub lanes: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Symbol<'a> {
    /// One register, or one vector of them, with its number in a range.
    Register(Registers, u64),
    Variable {
        id: VariableId,
        stride: u64,
    },
    Label(Block),
    BranchTargets(&'a [Name<'a>]),
    /// A function of the module, by its address.
    Function(u64),
    CallTargets(&'a [Name<'a>]),
    Prototype {
        results: &'a [Variable<'a>],
        parameters: &'a [Variable<'a>],
    },
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    symbols: HashMap<&'a str, Symbol<'a>>,
    /// Ranges of registers and their lengths, by the text before the number.
    ranges: HashMap<&'a str, (Registers, u64)>,
}

impl<'a> Scope<'a> {
    pub fn declare(&mut self, name: Name<'a>, symbol: Symbol<'a>) -> Result<()> {
        unique(name, self.symbols.insert(name.value, symbol).is_none())
    }

    pub fn declare_range(
        &mut self,
        name: Name<'a>,
        registers: Registers,
        length: u64,
    ) -> Result<()> {
        unique(name, self.ranges.insert(name.value, (registers, length)).is_none())
    }

    /// The names that `name` may be a misspelling of.
    pub fn spellings(&self, name: &str) -> impl Iterator<Item = String> {
        let number = &name[without_number(name).len()..];
        let in_ranges = self.ranges.keys().map(move |prefix| format!("{prefix}{number}"));
        let declared = self.symbols.keys().map(|&symbol| symbol.to_owned());
        in_ranges.filter(|spelling| self.get(spelling).is_some()).chain(declared)
    }

    /// The length of the range that `name` would be in if its number were low enough.
    pub fn range_length(&self, name: &str) -> Option<u64> {
        self.ranges.get(without_number(name)).map(|&(_, length)| length)
    }

    pub fn get(&self, name: &str) -> Option<Symbol<'a>> {
        let digits = (name.len() - without_number(name).len()).min(MOST_DIGITS);
        // The range's own name may end in digits too.
        let in_range = |split| {
            let (prefix, number) = name.split_at(split);
            let &(registers, length) = self.ranges.get(prefix)?;
            let number = number.parse().ok().filter(|&number| number < length)?;
            Some(Symbol::Register(registers, number))
        };
        self.symbols
            .get(name)
            .copied()
            .or_else(|| (name.len() - digits..name.len()).find_map(in_range))
    }
}

pub(super) fn without_number(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

fn unique(name: Name, is_new: bool) -> Result<()> {
    if is_new { Ok(()) } else { Err(invalid(name.span, format!("`{name}` is declared twice"))) }
}
