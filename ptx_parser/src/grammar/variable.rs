//! Declarations of variables and parameters, and initialisers.

use winnow::combinator::{delimited, opt, preceded, repeat, separated};
use winnow::prelude::*;

use super::constant::{constant, deeper};
use super::operand::{offset, symbol_name};
use crate::ast::{Initializer, Linkage, Variable};
use crate::lexer::{
    Input, Parsed, choice, count, directive, eat, expect, here, name, peek, require, spanned,
    symbol,
};
use crate::modifiers::StateSpace;
use crate::operand::Constant;
use crate::{ErrorKind, Span, Spanned};

/// A declaration of one or more variables, from its state space to its semicolon.
pub(super) fn variables<'a>(
    input: &mut Input<'a>,
    linkage: Option<Linkage>,
) -> Parsed<Vec<Variable<'a>>> {
    let shared = qualifiers(input, linkage)?;
    let each = |input: &mut Input<'a>| declarator(input, shared.clone());
    let variables = separated(1.., each, symbol(',')).parse_next(input)?;
    require(input, ';').map(|()| variables)
}

/// A list of parameters in parentheses, or nothing.
pub(super) fn parameters<'a>(input: &mut Input<'a>) -> Parsed<Vec<Variable<'a>>> {
    if !eat(input, '(') || eat(input, ')') {
        return Ok(Vec::new());
    }
    let each = |input: &mut Input<'a>| qualifiers(input, None).and_then(|v| declarator(input, v));
    let parameters = separated(1.., each, symbol(',')).parse_next(input)?;
    require(input, ')').map(|()| parameters)
}

/// What follows `.attribute`. Tells whether `.managed` is in the list.
pub(super) fn attributes(input: &mut Input) -> Parsed<bool> {
    let unified = (directive("unified"), symbol('('), count, symbol(','), count, symbol(')'));
    let attribute =
        winnow::combinator::alt((directive("managed").value(true), unified.value(false)));
    let list = separated(1.., expect("`.managed` or `.unified`", attribute), symbol(','));
    let found: Vec<bool> =
        expect("a list of attributes", delimited(symbol('('), list, symbol(')')))
            .parse_next(input)?;
    Ok(found.contains(&true))
}

/// All that stands before the name, as a variable that has no name yet.
fn qualifiers<'a>(input: &mut Input<'a>, linkage: Option<Linkage>) -> Parsed<Variable<'a>> {
    let space = expect("a declaration", choice).parse_next(input)?;
    let (mut managed, mut align, mut vector, mut ty) = (false, None, None, None);
    let mut is_pointer = false;
    while peek(input) == Some('.') {
        if let Some(bytes) = opt(preceded(directive("align"), count)).parse_next(input)? {
            align = Some(bytes);
        } else if opt(directive("attribute")).parse_next(input)?.is_some() {
            managed |= attributes(input)?;
        } else if opt(directive("ptr")).parse_next(input)?.is_some() {
            // Hints about what the parameter points to, not about the parameter.
            let (to, _) = (opt(choice), opt((directive("align"), count))).parse_next(input)?;
            is_pointer = !matches!(to, Some(StateSpace::Shared | StateSpace::Local));
        } else if let Some(found) = opt(choice).parse_next(input)? {
            vector = Some(found);
        } else if ty.is_none() {
            ty = Some(expect("a type", choice).parse_next(input)?);
        } else {
            break;
        }
    }
    Ok(Variable {
        linkage,
        space,
        managed,
        is_pointer,
        align,
        vector,
        ty: ty.ok_or_else(|| here(input, ErrorKind::Expected("a type")))?,
        name: Spanned { value: "", span: Span::default() },
        range: None,
        dimensions: Vec::new(),
        initializer: None,
    })
}

fn declarator<'a>(input: &mut Input<'a>, qualifiers: Variable<'a>) -> Parsed<Variable<'a>> {
    let dimension = |input: &mut Input<'a>| {
        symbol('[').parse_next(input)?;
        if eat(input, ']') {
            return Ok(None);
        }
        let length = super::constant::integer(input)? as u64;
        require(input, ']').map(|()| Some(length))
    };
    let value = |input: &mut Input<'a>| initializer(input, 0);
    Ok(Variable {
        name: expect("a name", name).parse_next(input)?,
        range: opt(delimited(symbol('<'), count, expect("`>`", symbol('>')))).parse_next(input)?,
        dimensions: repeat(0.., dimension).parse_next(input)?,
        initializer: opt(preceded(symbol('='), value)).parse_next(input)?,
        ..qualifiers
    })
}

fn initializer<'a>(input: &mut Input<'a>, depth: u32) -> Parsed<Spanned<Initializer<'a>>> {
    let kind = |input: &mut Input<'a>| {
        if !eat(input, '{') {
            let property = opt((name, symbol('='))).parse_next(input)?;
            let value = element(input)?;
            return Ok(match property {
                Some((name, _)) => Initializer::Property(name.value, value.into()),
                None => value,
            });
        }
        let depth = deeper(input, depth)?;
        if eat(input, '}') {
            return Ok(Initializer::List(Vec::new()));
        }
        let item = |input: &mut Input<'a>| initializer(input, depth);
        let items = separated(1.., item, symbol(',')).parse_next(input)?;
        require(input, '}').map(|()| Initializer::List(items))
    };
    spanned(kind).parse_next(input)
}

fn element<'a>(input: &mut Input<'a>) -> Parsed<Initializer<'a>> {
    if let Some(address) = opt(|input: &mut Input<'a>| address(input, None)).parse_next(input)? {
        return Ok(address);
    }
    let value = constant(input)?;
    let Some(mask) = value.integer() else { return Ok(Initializer::Constant(value)) };
    if opt(symbol('(')).parse_next(input)?.is_none() {
        return Ok(Initializer::Constant(value));
    }
    let masked = match opt(|input: &mut Input<'a>| address(input, Some(mask))).parse_next(input)? {
        Some(address) => address,
        None => {
            let bits = super::constant::integer(input)? as u64 & mask;
            Initializer::Constant(Constant::Unsigned(bits.unbounded_shr(mask.trailing_zeros())))
        }
    };
    require(input, ')').map(|()| masked)
}

fn address<'a>(input: &mut Input<'a>, mask: Option<u64>) -> Parsed<Initializer<'a>> {
    let mut name = symbol_name(input)?;
    let generic = name == "generic" && eat(input, '(');
    if generic {
        name = expect("a variable", symbol_name).parse_next(input)?;
        require(input, ')')?;
    }
    Ok(Initializer::Address { name, generic, offset: offset(input)?, mask })
}
