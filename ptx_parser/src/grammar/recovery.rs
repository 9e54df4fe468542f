//! Finds where a statement or a declaration that failed to parse ends.

use winnow::prelude::*;
use winnow::stream::{Location, Stream};

use crate::ast::{Broken, Name};
use crate::lexer::{Input, dotted, name, peek, skip_braces, starts_name, string};
use crate::{ErrorKind, ParseError};

/// The directives with which a function's or a variable's declaration can begin.
const DECLARATIONS: [&str; 10] =
    ["visible", "extern", "weak", "common", "entry", "func", "global", "const", "shared", "local"];

/// Skips a statement that `error` is about, from its start. Braces stay balanced: those of a vector
/// go with the statement, and one that closes the enclosing scope is left.
pub(super) fn skip_statement(input: &mut Input, error: &ParseError) {
    let before_fault = &input[..error.span.range().start - input.current_token_start()];
    let fault_begins_line = before_fault.trim_end_matches([' ', '\t']).ends_with('\n');
    let lacks_semicolon = matches!(error.kind, ErrorKind::ExpectedSymbol(';'));
    if fault_begins_line && (lacks_semicolon || input.starts_with(".loc ")) {
        input.next_slice(before_fault.len());
        return;
    }
    let (mut depth, mut holds_statements) = (0_usize, false);
    while let Some(next) = peek(input) {
        if next == '}' && depth == 0 {
            return;
        }
        skip_token(input);
        match next {
            '{' => depth += 1,
            '}' => depth -= 1,
            ';' => holds_statements = true,
            _ => {}
        }
        if depth == 0 && holds_statements {
            return;
        }
    }
}

/// Skips a top-level item that `error` is about, from its start.
pub(super) fn skip_item<'a>(input: &mut Input<'a>, error: ParseError) -> Broken<'a> {
    let (mut directives, mut declared) = (Vec::new(), None::<Name>);
    let (mut parentheses, mut is_closed) = (0_usize, true);
    while let Some(next) = peek(input) {
        // A missing semicolon is reported at the next declaration itself.
        let is_past_fault = input.current_token_start() + usize::from(declared.is_some())
            > error.span.range().start;
        match next {
            '.' if is_past_fault && parentheses == 0 && begins_declaration(input) => break,
            '.' if declared.is_none() && dotted.parse_peek(*input).is_ok() => {
                directives.extend(dotted(input).map(|directive| directive.value));
            }
            '{' => {
                is_closed = skip_braces(input).is_ok();
                if !is_closed {
                    input.finish();
                } else if peek(input) == Some(';') {
                    continue;
                }
                break;
            }
            _ if starts_name(next) && parentheses == 0 && declared.is_none() => {
                declared = name(input).ok()
            }
            _ => {
                skip_token(input);
                match next {
                    '(' => parentheses += 1,
                    ')' => parentheses = parentheses.saturating_sub(1),
                    ';' => break,
                    _ => {}
                }
            }
        }
    }
    let is_declaration = directives.first().is_some_and(|first| DECLARATIONS.contains(first));
    let name = declared.filter(|_| is_declaration && is_closed);
    Broken { name, is_kernel: directives.contains(&"entry"), error }
}

fn begins_declaration(input: &Input) -> bool {
    dotted.parse_peek(*input).is_ok_and(|(_, directive)| DECLARATIONS.contains(&directive.value))
}

/// Skips a string, a comment that is never closed, or one character.
fn skip_token(input: &mut Input) {
    if input.starts_with('"') {
        _ = string(input);
    } else if input.starts_with("/*") {
        input.finish();
    } else {
        input.next_token();
    }
}
