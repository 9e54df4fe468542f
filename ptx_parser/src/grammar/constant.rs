//! Constant expressions, evaluated as they are read, by the manual's rules for 64-bit values.

use winnow::combinator::{alt, delimited, opt};
use winnow::prelude::*;
use winnow::stream::Stream;

use crate::error::MOST_NESTING;
use crate::lexer::{self, Input, Parsed, eat, expect, here, peek, require, spanned, symbol};
use crate::operand::Constant::{self, F64, Signed, Unsigned};
use crate::{ErrorKind, Spanned};

/// The one predefined constant.
pub(super) const WARP_SIZE: (&str, i64) = ("WARP_SZ", 32);

/// Binary operators and their precedence. Each stands before any that is a prefix of it.
const OPERATORS: [(&str, u8); 18] = [
    ("||", 1),
    ("&&", 2),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("==", 6),
    ("!=", 6),
    ("<<", 8),
    (">>", 8),
    ("<=", 7),
    (">=", 7),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

const MIXED: &str = "it mixes an integer and a float";
const INTEGERS_ONLY: &str = "the operator takes integers";

pub(super) fn constant(input: &mut Input) -> Parsed<Constant> {
    conditional(input, 0)
}

pub(super) fn integer(input: &mut Input) -> Parsed<i64> {
    let Spanned { value, span } = spanned(constant).parse_next(input)?;
    let bits = value.integer().ok_or_else(|| ErrorKind::Expected("an integer").cut(span))?;
    Ok(bits as i64)
}

/// The depth one level further in.
pub(super) fn deeper(input: &mut Input, depth: u32) -> Parsed<u32> {
    if depth < MOST_NESTING { Ok(depth + 1) } else { Err(here(input, ErrorKind::TooDeep)) }
}

/// Runs `parse`, and reports the text that it read if its value is an error.
fn evaluate<'a>(
    input: &mut Input<'a>,
    parse: impl FnMut(&mut Input<'a>) -> Parsed<Result<Constant, &'static str>>,
) -> Parsed<Constant> {
    let Spanned { value, span } = spanned(parse).parse_next(input)?;
    value.map_err(|why| ErrorKind::BadConstant(why).cut(span))
}

fn conditional(input: &mut Input, depth: u32) -> Parsed<Constant> {
    let condition = binary(input, 0, depth)?;
    if peek(input) != Some('?') {
        return Ok(condition);
    }
    let depth = deeper(input, depth)?;
    evaluate(input, |input| {
        require(input, '?')?;
        let then = conditional(input, depth)?;
        require(input, ':')?;
        let otherwise = conditional(input, depth)?;
        Ok(condition.integer().ok_or(INTEGERS_ONLY).and_then(|condition| {
            let (then, otherwise) = convert(then, otherwise)?;
            Ok(if condition != 0 { then } else { otherwise })
        }))
    })
}

fn binary(input: &mut Input, above: u8, depth: u32) -> Parsed<Constant> {
    let mut left = unary(input, depth)?;
    loop {
        // Most constants are one literal.
        if input.starts_with([',', ';', ']']) {
            return Ok(left);
        }
        let before = input.checkpoint();
        lexer::skip_trivia(input);
        let next = OPERATORS.into_iter().find(|(operator, _)| input.starts_with(operator));
        let Some((operator, precedence)) = next.filter(|&(_, precedence)| precedence > above)
        else {
            input.reset(&before);
            return Ok(left);
        };
        left = evaluate(input, |input| {
            input.next_slice(operator.len());
            Ok(apply(operator, left, binary(input, precedence, depth + 1)?))
        })?;
    }
}

fn unary(input: &mut Input, depth: u32) -> Parsed<Constant> {
    let Some(operator @ ('+' | '-' | '!' | '~' | '(')) = peek(input) else {
        let predefined = lexer::name.verify(|name| name.value == WARP_SIZE.0);
        let literal = alt((lexer::number, predefined.value(Signed(WARP_SIZE.1))));
        return expect("a constant", literal).parse_next(input);
    };
    let depth = deeper(input, depth)?;
    let signed = alt((lexer::directive("s64").value(true), lexer::directive("u64").value(false)));
    let cast = opt(delimited(symbol('('), signed, symbol(')'))).parse_next(input)?;
    if cast.is_none() && eat(input, '(') {
        let value = conditional(input, depth)?;
        return require(input, ')').map(|()| value);
    }
    evaluate(input, |input| {
        if cast.is_none() {
            input.next_token();
        }
        let value = unary(input, depth)?;
        let bits = value.integer().ok_or(INTEGERS_ONLY);
        Ok(match (operator, value) {
            ('+', _) => Ok(value),
            ('-', Signed(value)) => Ok(Signed(value.wrapping_neg())),
            ('-', Unsigned(value)) => Ok(Unsigned(value.wrapping_neg())),
            ('-', F64(bits)) => Ok(F64(bits ^ (1 << 63))),
            ('-', _) => Err("a `0f` literal cannot be part of an expression"),
            ('!', _) => bits.map(|bits| truth(bits == 0)),
            ('~', _) => bits.map(|bits| Unsigned(!bits)),
            _ if cast == Some(true) => bits.map(|bits| Signed(bits as i64)),
            _ => bits.map(Unsigned),
        })
    })
}

fn truth(value: bool) -> Constant {
    Signed(value.into())
}

/// The usual arithmetic conversions.
fn convert(a: Constant, b: Constant) -> Result<(Constant, Constant), &'static str> {
    match (a, b, a.integer(), b.integer()) {
        (Signed(_), Signed(_), ..) | (.., None, None) => Ok((a, b)),
        (.., Some(a), Some(b)) => Ok((Unsigned(a), Unsigned(b))),
        _ => Err(MIXED),
    }
}

fn compare<T: PartialOrd>(operator: &str, a: T, b: T) -> Option<Constant> {
    Some(truth(match operator {
        "==" => a == b,
        "!=" => a != b,
        "<" => a < b,
        "<=" => a <= b,
        ">" => a > b,
        ">=" => a >= b,
        _ => return None,
    }))
}

fn apply(operator: &str, left: Constant, right: Constant) -> Result<Constant, &'static str> {
    if let (Some(a), Some(b)) = (left.float(), right.float()) {
        let value = match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a / b,
            _ => return compare(operator, a, b).ok_or(INTEGERS_ONLY),
        };
        return Ok(F64(value.to_bits()));
    }
    let (a, b) = left.integer().zip(right.integer()).ok_or(MIXED)?;
    let is_shift = matches!(operator, "<<" | ">>");
    let signed = matches!(left, Signed(_)) && (is_shift || matches!(right, Signed(_)));
    let amount = (b % 64) as u32;
    let bits = match operator {
        "/" | "%" if b == 0 => return Err("it divides by zero"),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" if signed => (a as i64).wrapping_div(b as i64) as u64,
        "/" => a / b,
        "%" => return Ok(Unsigned(a % b)),
        "<<" => a << amount,
        ">>" if signed => (a as i64 >> amount) as u64,
        ">>" => a >> amount,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "&&" => return Ok(truth(a != 0 && b != 0)),
        "||" => return Ok(truth(a != 0 || b != 0)),
        _ if signed => return compare(operator, a as i64, b as i64).ok_or(INTEGERS_ONLY),
        _ => return compare(operator, a, b).ok_or(INTEGERS_ONLY),
    };
    Ok(if signed { Signed(bits as i64) } else { Unsigned(bits) })
}
