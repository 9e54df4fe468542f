//! The statements of a function's body.

use winnow::combinator::{opt, preceded, separated};
use winnow::prelude::*;
use winnow::stream::Stream;

use super::instruction::Instructions;
use super::item::directives;
use super::operand::offset;
use super::variable::{parameters, variables};
use crate::ErrorKind;
use crate::ast::{Guard, Name, Statement};
use crate::lexer::{
    Input, Parsed, choice, count, directive, eat, expect, here, name, peek, require, skip_trivia,
    string, symbol,
};

pub(super) fn statement<'a>(
    input: &mut Input<'a>,
    instructions: &mut Instructions<'a>,
) -> Parsed<Statement<'a>> {
    match peek(input) {
        Some(brace @ ('{' | '}')) => {
            input.next_token();
            Ok(if brace == '{' { Statement::OpenScope } else { Statement::CloseScope })
        }
        Some('.') if input.starts_with(".reg") => variables(input, None).map(Statement::Variables),
        Some('.') => directive_statement(input),
        _ => {
            let guard = if eat(input, '@') { Some(guard(input)?) } else { None };
            skip_trivia(input);
            let whole: &'a str = input;
            let word = name(input).map_err(|_| {
                here(input, ErrorKind::Expected("an instruction, a label or a directive"))
            })?;
            if guard.is_none()
                && !input.starts_with('.')
                && opt(symbol(':')).parse_next(input)?.is_some()
            {
                return labelled(input, word);
            }
            Ok(Statement::Instruction {
                guard,
                instruction: instructions.parse(input, word, whole)?,
            })
        }
    }
}

/// What follows `.pragma`.
pub(super) fn pragma<'a>(input: &mut Input<'a>) -> Parsed<Vec<&'a str>> {
    let hints = separated(1.., expect("a string", string), symbol(',')).parse_next(input)?;
    require(input, ';').map(|()| hints)
}

fn guard<'a>(input: &mut Input<'a>) -> Parsed<Guard<'a>> {
    let negated = eat(input, '!');
    Ok(Guard { negated, predicate: expect("a predicate", name).parse_next(input)? })
}

fn directive_statement<'a>(input: &mut Input<'a>) -> Parsed<Statement<'a>> {
    if let Some(hints) = opt(preceded(directive("pragma"), pragma)).parse_next(input)? {
        return Ok(Statement::Pragma(hints));
    }
    if let Some((file, line, column)) =
        opt(preceded(directive("loc"), (count, count, count))).parse_next(input)?
    {
        let inlined = (name, name, offset, symbol(','), name, count, count, count);
        opt((symbol(','), expect("`function_name` and `inlined_at`", inlined)))
            .parse_next(input)?;
        return Ok(Statement::Location { file, line, column });
    }
    let linkage = opt(choice).parse_next(input)?;
    variables(input, linkage).map(Statement::Variables)
}

/// A label, or the name of a directive that follows it.
fn labelled<'a>(input: &mut Input<'a>, label: Name<'a>) -> Parsed<Statement<'a>> {
    let names = |word| opt(preceded(directive(word), separated(1.., name, symbol(','))));
    let statement = if let Some(labels) = names("branchtargets").parse_next(input)? {
        Statement::BranchTargets { name: label, labels }
    } else if let Some(functions) = names("calltargets").parse_next(input)? {
        Statement::CallTargets { name: label, functions }
    } else if opt(directive("callprototype")).parse_next(input)?.is_some() {
        let (results, _, parameters, _) =
            (parameters, expect("`_`", name), parameters, directives).parse_next(input)?;
        Statement::Prototype { name: label, results, parameters }
    } else {
        return Ok(Statement::Label(label));
    };
    require(input, ';').map(|()| statement)
}
