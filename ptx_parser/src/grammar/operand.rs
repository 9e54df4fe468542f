//! Operands.

use winnow::combinator::{opt, preceded, separated};
use winnow::prelude::*;

use super::constant::{WARP_SIZE, constant, integer};
use crate::lexer::{self, Input, Parsed, dotted, eat, expect, peek, require, spanned, symbol};
use crate::operand::{Operand, OperandKind};

/// One operand. `(` opens a list if the instruction `takes_lists`, and else an expression.
pub(super) fn operand<'a>(input: &mut Input<'a>, takes_lists: bool) -> Parsed<Operand<'a>> {
    let kind = |input: &mut Input<'a>| match peek(input) {
        Some('[') => address(input),
        Some('{') => group(input, '{', '}').map(OperandKind::Vector),
        Some('(') if takes_lists => group(input, '(', ')').map(OperandKind::List),
        _ => scalar(input),
    };
    spanned(kind).parse_next(input)
}

/// A name that is not the predefined constant.
pub(super) fn symbol_name<'a>(input: &mut Input<'a>) -> Parsed<&'a str> {
    lexer::name.map(|name| name.value).verify(|name: &str| name != WARP_SIZE.0).parse_next(input)
}

/// `+constant`, or nothing.
pub(super) fn offset(input: &mut Input) -> Parsed<i64> {
    opt(preceded(symbol('+'), integer)).map(Option::unwrap_or_default).parse_next(input)
}

fn group<'a>(input: &mut Input<'a>, open: char, close: char) -> Parsed<Vec<Operand<'a>>> {
    require(input, open)?;
    if eat(input, close) {
        return Ok(Vec::new());
    }
    let items = separated(1.., spanned(scalar), symbol(',')).parse_next(input)?;
    require(input, close).map(|()| items)
}

fn address<'a>(input: &mut Input<'a>) -> Parsed<OperandKind<'a>> {
    require(input, '[')?;
    let base = opt(symbol_name).parse_next(input)?;
    let offset = if base.is_some() { offset(input)? } else { integer(input)? };
    require(input, ']').map(|()| OperandKind::Address { base, offset })
}

fn scalar<'a>(input: &mut Input<'a>) -> Parsed<OperandKind<'a>> {
    if let Some(name) = opt(preceded(symbol('!'), symbol_name)).parse_next(input)? {
        return Ok(OperandKind::Not(name));
    }
    let Some(name) = opt(symbol_name).parse_next(input)? else {
        let starts_constant = |c: char| c.is_ascii_digit() || "W.+-!~(".contains(c);
        let start = winnow::combinator::peek(winnow::token::one_of(starts_constant));
        lexer::skip_trivia(input);
        expect("an operand", start).parse_next(input)?;
        return constant(input).map(OperandKind::Constant);
    };
    if name == "_" {
        return Ok(OperandKind::Sink);
    }
    if opt(symbol('[')).parse_next(input)?.is_some() {
        let index = integer(input)?;
        return require(input, ']').map(|()| OperandKind::Element { name, index });
    }
    let component = if input.starts_with('.') { opt(dotted).parse_next(input)? } else { None };
    Ok(OperandKind::Name { name, component: component.map(|c| c.value), offset: offset(input)? })
}
