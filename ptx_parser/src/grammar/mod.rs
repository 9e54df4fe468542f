//! The grammar, from modules down to constants.

mod constant;
mod instruction;
mod item;
mod operand;
mod recovery;
mod statement;
mod variable;

use winnow::prelude::*;
use winnow::stream::{Location, Stream};

use crate::ast::{Item, Module, Statement};
use crate::error::MOST_TEXT;
use crate::lexer::{Failure, Input, peek, spanned};
use crate::{ErrorKind, ParseError, Span, Spanned};

/// Reads a module's header and declarations. Function bodies are only delimited. Only a bad header
/// is an error: a bad declaration becomes an [`Item::Broken`], and parsing resumes after it.
pub fn parse_module(text: &str) -> Result<Module<'_>, ParseError> {
    if text.len() > MOST_TEXT {
        return Err(ErrorKind::TooLong.at(Span::default()));
    }
    let input = &mut Input::new(text);
    let header = spanned(item::header).parse_next(input).map_err(into_error)?;
    let mut items = Vec::new();
    while peek(input).is_some() {
        let start = *input;
        let value = item::item(input).unwrap_or_else(|failure| {
            *input = start;
            Item::Broken(recovery::skip_item(input, into_error(failure)))
        });
        items.push(Spanned { value, span: span_between(&start, input) });
    }
    Ok(Module { header, items })
}

/// Reads, one by one, the statements of the body that [`parse_module`] found at `body` in `text`.
/// A bad statement gives one error, and parsing resumes after it.
pub fn statements(
    text: &str,
    body: Span,
) -> impl Iterator<Item = Result<Spanned<Statement<'_>>, Spanned<ParseError>>> {
    let mut input = Input::new(&text[..body.range().end]);
    input.next_slice(body.range().start);
    let mut instructions = instruction::Instructions::default();
    std::iter::from_fn(move || {
        peek(&mut input)?;
        let start = input;
        Some(match statement::statement(&mut input, &mut instructions) {
            Ok(value) => Ok(Spanned { value, span: span_between(&start, &input) }),
            Err(failure) => {
                let error = into_error(failure);
                input = start;
                recovery::skip_statement(&mut input, &error);
                // A semicolon that is missing belongs on the statement's own line, not on the next.
                let written = text[..error.span.range().start].trim_end();
                let span = match error.kind == ErrorKind::ExpectedSymbol(';') {
                    true if text[written.len()..error.span.range().start].contains('\n') => {
                        (written.len()..written.len()).into()
                    }
                    _ => error.span,
                };
                let value = ErrorKind::Statement(Box::new(error.kind)).at(span);
                Err(Spanned { value, span: span_between(&start, &input) })
            }
        })
    })
}

/// All [`statements`] of a body, or all its errors.
pub fn parse_body(text: &str, body: Span) -> Result<Vec<Spanned<Statement<'_>>>, Vec<ParseError>> {
    let (mut parsed, mut errors) = (Vec::new(), Vec::new());
    for statement in statements(text, body) {
        match statement {
            Ok(statement) => parsed.push(statement),
            Err(error) => errors.push(error.value),
        }
    }
    if errors.is_empty() { Ok(parsed) } else { Err(errors) }
}

fn span_between(start: &Input, end: &Input) -> Span {
    (start.current_token_start()..end.previous_token_end()).into()
}

fn into_error(failure: Failure) -> ParseError {
    failure.into_inner().expect("the input is complete, so no parser asks for more")
}
