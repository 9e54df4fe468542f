//! An instruction's words and operands, which the declared syntax then gives a meaning.

use winnow::combinator::repeat;
use winnow::prelude::*;

use super::operand::operand;
use crate::Instruction;
use crate::ast::Name;
use crate::lexer::{Failure, Input, Parsed, dotted, eat, peek, require};
use crate::operand::Operand;
use crate::syntax::{Mnemonic, WrittenOperand};

/// What follows `opcode`, up to and including the semicolon.
pub(super) fn instruction<'a>(
    input: &mut Input<'a>,
    opcode: Name<'a>,
) -> Parsed<Instruction<Operand<'a>>> {
    let modifiers: Vec<_> = repeat(0.., dotted).parse_next(input)?;
    let mnemonic = Mnemonic { opcode, modifiers: &modifiers };
    // Before the operands, so that an unsupported instruction is named whatever they look like.
    let candidates = mnemonic.candidates().map_err(Failure::Cut)?;

    let mut operands = Vec::new();
    let mut after_bar = false;
    while !matches!(peek(input), Some(';') | None) || !operands.is_empty() {
        let operand = operand(input, candidates.take_lists())?;
        operands.push(WrittenOperand { operand, after_bar });
        after_bar = eat(input, '|');
        if !after_bar && !eat(input, ',') {
            break;
        }
    }
    require(input, ';')?;
    candidates.build(&mnemonic, operands).map_err(Failure::Cut)
}
