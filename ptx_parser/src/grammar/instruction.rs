//! An instruction's words and operands, which the declared syntax then gives a meaning.

use rustc_hash::FxHashMap;
use winnow::combinator::repeat;
use winnow::prelude::*;
use winnow::stream::{Location, Stream};

use super::operand::{common_operand, operand};
use crate::Instruction;
use crate::ast::Name;
use crate::lexer::{Failure, Input, Parsed, dotted, eat, modifiers_ahead, peek, require};
use crate::operand::Operand;
use crate::syntax::{Candidates, Mnemonic, WrittenOperand};

/// Reads the instructions of one body. They repeat a few dozen mnemonics, so each of those is
/// matched against the declared forms only once.
#[derive(Default)]
pub(super) struct Instructions<'a> {
    /// Places in `candidates`, by the text of the opcode and its modifiers.
    known: FxHashMap<&'a str, usize>,
    candidates: Vec<Candidates>,
    /// Kept only for its allocation.
    operands: Vec<WrittenOperand<'a>>,
}

impl<'a> Instructions<'a> {
    /// What follows `opcode`, up to and including the semicolon. `whole` begins with the opcode.
    pub fn parse(
        &mut self,
        input: &mut Input<'a>,
        opcode: Name<'a>,
        whole: &'a str,
    ) -> Parsed<Box<Instruction<Operand<'a>>>> {
        let place = self.mnemonic(input, opcode, whole)?;
        let span = (opcode.span.range().start..input.previous_token_end()).into();
        let candidates = &self.candidates[place];

        self.operands.clear();
        let mut after_bar = false;
        while !matches!(peek(input), Some(';') | None) || !self.operands.is_empty() {
            let operand = match common_operand(input) {
                Some(operand) => operand,
                None => operand(input, candidates.take_lists)?,
            };
            self.operands.push(WrittenOperand { operand, after_bar });
            if eat(input, ',') {
                after_bar = false;
            } else if eat(input, '|') {
                after_bar = true;
            } else {
                break;
            }
        }
        require(input, ';')?;
        candidates.build(span, &mut self.operands).map_err(Failure::Cut)
    }

    fn mnemonic(
        &mut self,
        input: &mut Input<'a>,
        opcode: Name<'a>,
        whole: &'a str,
    ) -> Parsed<usize> {
        let read_until = |end: &Input| &whole[..whole.len() - end.eof_offset()];
        let mut after = *input;
        after.next_slice(modifiers_ahead(input));
        if let Some(&place) = self.known.get(read_until(&after))
            && peek(&mut { after }) != Some('.')
        {
            *input = after;
            return Ok(place);
        }
        let modifiers: Vec<_> = repeat(0.., dotted).parse_next(input)?;
        let candidates =
            Mnemonic { opcode, modifiers: &modifiers }.candidates().map_err(Failure::Cut)?;
        Ok(*self.known.entry(read_until(input)).or_insert_with(|| {
            self.candidates.push(candidates);
            self.candidates.len() - 1
        }))
    }
}
