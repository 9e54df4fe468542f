//! The grammar, from modules down to constants.

mod constant;
mod instruction;
mod item;
mod operand;
mod statement;
mod variable;

use winnow::prelude::*;
use winnow::stream::Stream;

use crate::ast::{Module, Statement};
use crate::error::MOST_TEXT;
use crate::lexer::{Failure, Input, peek, spanned};
use crate::{ErrorKind, ParseError, Span, Spanned};

/// Reads a module's header and declarations. Function bodies are only delimited.
pub fn parse_module(text: &str) -> Result<Module<'_>, ParseError> {
    if text.len() > MOST_TEXT {
        return Err(ErrorKind::TooLong.at(Span::default()));
    }
    let input = &mut Input::new(text);
    let header = spanned(item::header).parse_next(input).map_err(into_error)?;
    let mut items = Vec::new();
    while peek(input).is_some() {
        items.push(spanned(item::item).parse_next(input).map_err(into_error)?);
    }
    Ok(Module { header, items })
}

/// Reads the body that [`parse_module`] found at `body` in `text`. After a bad statement it goes
/// on with the next, so that one run reports them all.
pub fn parse_body(text: &str, body: Span) -> Result<Vec<Spanned<Statement<'_>>>, Vec<ParseError>> {
    let input = &mut Input::new(&text[..body.range().end]);
    input.next_slice(body.range().start);
    let (mut statements, mut errors) = (Vec::new(), Vec::new());
    while peek(input).is_some() {
        let start = input.checkpoint();
        match spanned(statement::statement).parse_next(input) {
            Ok(statement) => statements.push(statement),
            Err(failure) => {
                errors.push(into_error(failure));
                input.reset(&start);
                while peek(input).is_some() && input.next_token() != Some(';') {}
            }
        }
    }
    if errors.is_empty() { Ok(statements) } else { Err(errors) }
}

fn into_error(failure: Failure) -> ParseError {
    failure.into_inner().expect("the input is complete, so no parser asks for more")
}
