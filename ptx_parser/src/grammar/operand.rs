//! Operands.

use winnow::combinator::{opt, preceded, separated};
use winnow::prelude::*;
use winnow::stream::{Location, Stream};

use super::constant::{WARP_SIZE, constant, integer};
use crate::Spanned;
use crate::lexer::{self, Input, Parsed, dotted, eat, expect, peek, require, spanned, symbol};
use crate::operand::{Constant, Operand, OperandKind};

/// A short cut for nearly all that compilers write: `%r1`, `16`, `[%rd1]` or `[%rd1+16]`, with the
/// separator right after it. [`operand`] reads these too.
#[inline(always)]
pub(super) fn common_operand<'a>(input: &mut Input<'a>) -> Option<Operand<'a>> {
    lexer::skip_trivia(input);
    let (text, start): (&'a str, _) = (input, input.current_token_start());
    let register = |text: &'a str| text.split_at(lexer::name_length(text));
    let (value, rest) = match text.as_bytes() {
        [b'%', ..] => {
            let (name, rest) = register(text);
            (OperandKind::Name { name, component: None, offset: 0 }, rest)
        }
        [b'[', b'%', ..] => {
            let (base, rest) = register(&text[1..]);
            let (offset, rest) = rest.strip_prefix('+').map_or(Some((0, rest)), small_decimal)?;
            (OperandKind::Address { base: Some(base), offset }, rest.strip_prefix(']')?)
        }
        _ => small_decimal(text)
            .map(|(n, rest)| (OperandKind::Constant(Constant::Signed(n)), rest))?,
    };
    let length = text.len() - rest.len();
    matches!(rest.as_bytes(), [b',' | b';' | b'}', ..]).then(|| {
        input.next_slice(length);
        Operand { value, span: (start..start + length).into() }
    })
}

/// A number that is not octal, and the text after it.
fn small_decimal(text: &str) -> Option<(i64, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    (digits.len() == 1 || !digits.starts_with('0')).then_some((digits.parse().ok()?, rest))
}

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
    let item = |input: &mut Input<'a>| match peek(input) {
        Some('%') => common_operand(input).map_or_else(|| spanned(scalar).parse_next(input), Ok),
        _ => spanned(scalar).parse_next(input),
    };
    let items = separated(1.., item, symbol(',')).parse_next(input)?;
    require(input, close).map(|()| items)
}

fn address<'a>(input: &mut Input<'a>) -> Parsed<OperandKind<'a>> {
    let inside = |input: &mut Input<'a>| {
        require(input, '[')?;
        let base = opt(spanned(symbol_name)).parse_next(input)?;
        let kind = match base {
            Some(handle) if peek(input) == Some(',') => coordinates(input, handle)?,
            Some(base) => OperandKind::Address { base: Some(base.value), offset: offset(input)? },
            None => OperandKind::Address { base: None, offset: integer(input)? },
        };
        require(input, ']').map(|()| kind)
    };
    let address = spanned(inside).parse_next(input)?;
    Ok(match opt(lexer::directive("unified")).parse_next(input)? {
        Some(()) => OperandKind::Unified(Box::new(address)),
        None => address.value,
    })
}

/// What follows the handle of a texture, a surface or a tensor.
fn coordinates<'a>(input: &mut Input<'a>, handle: Spanned<&'a str>) -> Parsed<OperandKind<'a>> {
    let value = OperandKind::Name { name: handle.value, component: None, offset: 0 };
    let mut items = vec![Operand { value, span: handle.span }];
    while eat(input, ',') {
        let item = |input: &mut Input<'a>| match peek(input) {
            Some('{') => group(input, '{', '}').map(OperandKind::Vector),
            _ => scalar(input),
        };
        items.push(spanned(item).parse_next(input)?);
    }
    Ok(OperandKind::Coordinates(items))
}

fn scalar<'a>(input: &mut Input<'a>) -> Parsed<OperandKind<'a>> {
    let with_name = match peek(input) {
        Some('!') => opt(preceded('!', symbol_name.map(OperandKind::Not))).parse_next(input)?,
        Some('-') => {
            let negated = spanned(named).map(Box::new).map(OperandKind::Minus);
            opt(preceded('-', negated)).parse_next(input)?
        }
        _ => opt(named).parse_next(input)?,
    };
    if let Some(operand) = with_name {
        return Ok(operand);
    }
    let starts_constant = |c: char| c.is_ascii_digit() || "W.+-!~(".contains(c);
    let start = winnow::combinator::peek(winnow::token::one_of(starts_constant));
    expect("an operand", start).parse_next(input)?;
    constant(input).map(OperandKind::Constant)
}

/// An operand that begins with a name.
fn named<'a>(input: &mut Input<'a>) -> Parsed<OperandKind<'a>> {
    let name = symbol_name(input)?;
    if name == "_" {
        return Ok(OperandKind::Sink);
    }
    if opt(symbol('[')).parse_next(input)?.is_some() {
        let register = opt(symbol_name).parse_next(input)?;
        let index = if register.is_some() { offset(input)? } else { integer(input)? };
        return require(input, ']').map(|()| OperandKind::Element { name, register, index });
    }
    let component = opt(dotted).parse_next(input)?.map(|component| component.value);
    Ok(OperandKind::Name { name, component, offset: offset(input)? })
}
