//! What can be wrong with PTX text.

use winnow::error::{ErrMode, ParserError};
use winnow::stream::Location;

use crate::lexer::Input;
use crate::{Diagnostic, Fault, Span};

/// How deep parentheses and initialiser braces may nest.
pub(crate) const MOST_NESTING: u32 = 256;
/// The longest module, in bytes.
pub(crate) const MOST_TEXT: usize = 1 << 30;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct ParseError {
    pub span: Span,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(test, derive(strum::VariantNames))]
pub enum ErrorKind {
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("expected `{0}`")]
    ExpectedSymbol(char),
    #[error("this {0} is never closed")]
    Unclosed(&'static str),
    #[error("`{0}` is not a valid number")]
    BadNumber(String),
    #[error("cannot evaluate this constant: {0}")]
    BadConstant(&'static str),
    #[error("nesting is deeper than the limit of {MOST_NESTING}")]
    TooDeep,
    #[error("the module is longer than the limit of {MOST_TEXT} bytes")]
    TooLong,
    #[error("unrecognized statement: {0}")]
    Statement(Box<ErrorKind>),
    #[error("unknown instruction `{opcode}`")]
    UnknownOpcode { opcode: String, nearest: Option<&'static str> },
    #[error("`{opcode}` has no modifier `.{modifier}`")]
    UnknownModifier { opcode: String, modifier: String, nearest: Option<&'static str> },
    #[error("`{written}` lacks a modifier")]
    MissingModifier { written: String, choices: String },
    #[error("the modifiers of `{written}` do not go together")]
    ConflictingModifiers { written: String, forms: String },
    #[error("wrong operands for `{written}`")]
    WrongOperands { written: String, expected: &'static str },
}

impl ErrorKind {
    pub(crate) fn at(self, span: Span) -> ParseError {
        ParseError { span, kind: self }
    }

    /// The error as a failure from which the parser does not backtrack.
    pub(crate) fn cut(self, span: Span) -> ErrMode<ParseError> {
        ErrMode::Cut(self.at(span))
    }

    fn help(&self) -> Option<String> {
        match self {
            Self::Statement(cause) => cause.help(),
            Self::UnknownOpcode { nearest: Some(word), .. } => {
                Some(format!("did you mean `{word}`?"))
            }
            Self::UnknownModifier { nearest: Some(word), .. } => {
                Some(format!("did you mean `.{word}`?"))
            }
            Self::MissingModifier { choices, .. } => Some(format!("it needs one of {choices}")),
            Self::ConflictingModifiers { forms, .. } => Some(format!("the forms are\n{forms}")),
            Self::WrongOperands { expected: "", .. } => Some("it takes none".to_owned()),
            Self::WrongOperands { expected, .. } => Some(format!("it takes `{expected}`")),
            _ => None,
        }
    }
}

impl From<ParseError> for Diagnostic {
    fn from(ParseError { span, kind }: ParseError) -> Self {
        Diagnostic { span, kind: Fault::Invalid, message: kind.to_string(), help: kind.help() }
    }
}

impl ParserError<Input<'_>> for ParseError {
    type Inner = Self;

    fn from_input(input: &Input) -> Self {
        let at = input.current_token_start();
        ErrorKind::Expected("something else").at((at..at).into())
    }

    fn into_inner(self) -> Result<Self, Self> {
        Ok(self)
    }
}
