//! Errors as users see them, with the file, line, column and source line.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::Span;

/// How many diagnostics are shown in full.
const MOST_SHOWN: usize = 20;

/// A fault at one place in the source, from any stage of translation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Diagnostic {
    fn render(&self, source_name: &str, text: &str) -> String {
        let snippet = Snippet::source(text)
            .path(source_name)
            .annotation(AnnotationKind::Primary.span(self.span.range()));
        let report = Level::ERROR
            .primary_title(&self.message)
            .element(snippet)
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        Renderer::plain().render(&[report])
    }
}

/// The diagnostics as text, each beginning `error:`.
pub fn render(diagnostics: &[Diagnostic], source_name: &str, text: &str) -> String {
    let shown = diagnostics.iter().take(MOST_SHOWN);
    let mut reports: Vec<_> = shown.map(|each| each.render(source_name, text)).collect();
    if diagnostics.len() > MOST_SHOWN {
        reports.push(format!("error: and {} more", diagnostics.len() - MOST_SHOWN));
    }
    reports.join("\n\n")
}
