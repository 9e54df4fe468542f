//! A module's header and its top-level declarations.

use winnow::ascii::digit1;
use winnow::combinator::{alt, opt, preceded, repeat, separated, separated_pair};
use winnow::prelude::*;

use super::statement::pragma;
use super::variable::{attributes, parameters, variables};
use crate::Spanned;
use crate::ast::{Directive, Function, Header, Item, Linkage};
use crate::lexer::{
    Input, Parsed, choice, count, directive, dotted, eat, expect, name, number, require,
    skip_braces, spanned, string, symbol,
};
use crate::operand::Constant;

pub(super) fn header<'a>(input: &mut Input<'a>) -> Parsed<Header<'a>> {
    expect("`.version`, with which PTX begins", directive("version")).parse_next(input)?;
    let version = spanned(separated_pair(digit1.parse_to(), '.', digit1.parse_to()));
    let version = expect("a version such as 8.0", version).parse_next(input)?.value;

    expect("`.target`", directive("target")).parse_next(input)?;
    let architecture = name.verify_map(|name| {
        let number = name.value.strip_prefix("sm_").or(name.value.strip_prefix("compute_"))?;
        number.trim_end_matches(['a', 'f']).parse().ok()
    });
    let sm = expect("an architecture such as `sm_75`", architecture).parse_next(input)?;
    let options = repeat(0.., preceded(symbol(','), name)).parse_next(input)?;

    let address_size = opt(preceded(directive("address_size"), count)).parse_next(input)?;
    Ok(Header { version, sm, options, address_size: address_size.unwrap_or(32) })
}

pub(super) fn item<'a>(input: &mut Input<'a>) -> Parsed<Item<'a>> {
    let section = (expect("a section name", dotted), expect("`{`", skip_braces));
    let unlinked = alt((
        preceded(directive("file"), file),
        preceded(directive("alias"), alias),
        preceded(directive("pragma"), pragma).value(Item::Hint),
        preceded(directive("section"), section).value(Item::Hint),
    ));
    if let Some(item) = opt(unlinked).parse_next(input)? {
        return Ok(item);
    }
    let linkage = opt(choice).parse_next(input)?;
    let is_kernel = alt((directive("entry").value(true), directive("func").value(false)));
    match opt(is_kernel).parse_next(input)? {
        Some(is_kernel) => function(input, linkage, is_kernel).map(Item::Function),
        None => variables(input, linkage).map(Item::Variables),
    }
}

/// The directives after a function's parameters.
pub(super) fn directives<'a>(input: &mut Input<'a>) -> Parsed<Vec<Spanned<Directive<'a>>>> {
    let each = |input: &mut Input<'a>| {
        let name = dotted(input)?.value;
        let values = match name {
            "pragma" => pragma(input).map(|_| Vec::new())?,
            _ => separated(0.., number.verify_map(Constant::integer), symbol(','))
                .parse_next(input)?,
        };
        Ok(Directive { name, values })
    };
    repeat(0.., spanned(each)).parse_next(input)
}

fn file<'a>(input: &mut Input<'a>) -> Parsed<Item<'a>> {
    let time_and_size = repeat::<_, _, (), _, _>(0..=2, (symbol(','), count));
    let (index, path, ()) = (count, expect("a path", string), time_and_size).parse_next(input)?;
    Ok(Item::File { index, path })
}

fn alias<'a>(input: &mut Input<'a>) -> Parsed<Item<'a>> {
    let names = separated_pair(name, symbol(','), name);
    let (alias, target) = expect("two function names", names).parse_next(input)?;
    require(input, ';').map(|()| Item::Alias { alias, target })
}

fn function<'a>(
    input: &mut Input<'a>,
    linkage: Option<Linkage>,
    is_kernel: bool,
) -> Parsed<Function<'a>> {
    opt((directive("attribute"), attributes)).parse_next(input)?;
    let results = if is_kernel { Vec::new() } else { parameters(input)? };
    let name = expect("a name", name).parse_next(input)?;
    let parameters = parameters(input)?;
    let directives = directives(input)?;
    let body = match eat(input, ';') {
        true => None,
        false => Some(expect("`{` or `;`", skip_braces).parse_next(input)?),
    };
    Ok(Function { linkage, is_kernel, name, results, parameters, directives, body })
}
