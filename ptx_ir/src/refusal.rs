//! How translation says no.

use ptx_parser::{Diagnostic, Fault, Span};

/// Why some PTX cannot be used, rendered for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl Refusal {
    pub(crate) fn new(diagnostics: &[Diagnostic], source_name: &str, text: &str) -> Self {
        Self(ptx_parser::render(diagnostics, source_name, text))
    }

    pub(crate) fn briefly(diagnostic: &Diagnostic, source_name: &str) -> Self {
        Self(format!("error: {}\n --> {source_name}", diagnostic.message))
    }
}

pub(crate) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// The PTX breaks a rule of the manual.
pub(crate) fn invalid(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic { span, kind: Fault::Invalid, message: message.into(), help: None }
}

/// The PTX is valid, but cuprous cannot translate `what` exactly.
pub(crate) fn unsupported(span: Span, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic { kind: Fault::Unsupported, ..invalid(span, format!("{what} is not supported yet")) }
}

/// The module is valid, but needs another that defines `name`.
pub(crate) fn undefined(span: Span, name: &str) -> Diagnostic {
    let message = format!("`{name}` is defined in no module that is linked with this one");
    Diagnostic { kind: Fault::Unsupported, ..invalid(span, message) }
}

/// Success, unless a walk that goes on after each fault has found some.
pub(crate) fn none_of(diagnostics: Vec<Diagnostic>) -> Result<(), Vec<Diagnostic>> {
    if diagnostics.is_empty() { Ok(()) } else { Err(diagnostics) }
}

/// In the order of the source, each once.
pub(crate) fn in_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort();
    diagnostics.dedup_by(|a, b| (a.span, &a.message) == (b.span, &b.message));
    diagnostics
}
