//! Errors as users see them, with the file, line, column and source line.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::Span;
use crate::advice::advice;

/// How many diagnostics are shown in full.
pub const MOST_SHOWN: usize = 20;
/// Longer words get no suggestion: comparing two costs the product of their lengths.
const LONGEST_MISSPELLING: usize = 128;

/// A fault at one place in the source, from any stage of translation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub span: Span,
    pub kind: Fault,
    pub message: String,
    pub help: Option<String>,
}

/// Whose fault it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The text is not valid PTX.
    Invalid,
    /// The PTX is valid, but cuprous cannot translate it exactly.
    Unsupported,
    /// cuprous has caught a mistake of its own.
    Internal,
}

impl Diagnostic {
    /// The line, and the column in characters, both counted from 1.
    pub fn position(&self, text: &str) -> (usize, usize) {
        let before = &text[..self.span.range().start];
        let line = 1 + before.bytes().filter(|&byte| byte == b'\n').count();
        (line, 1 + before[line_start(before)..].chars().count())
    }

    /// Shows the line on which the span starts. The renderer cuts a long line to an excerpt.
    fn render(&self, source_name: &str, text: &str) -> String {
        let span = self.span.range();
        let start = line_start(&text[..span.start]);
        let end =
            text[span.start..].find(['\r', '\n']).map_or(text.len(), |rest| span.start + rest);
        let snippet = Snippet::source(&text[start..end])
            .line_start(self.position(text).0)
            .path(source_name)
            .annotation(
                AnnotationKind::Primary.span(span.start - start..span.end.min(end) - start),
            );
        let help = self.help.clone().or_else(|| advice(self, text));
        let report = Level::ERROR
            .primary_title(&self.message)
            .element(snippet)
            .elements(help.map(|help| Level::HELP.message(help)));
        Renderer::plain().render(&[report])
    }
}

fn line_start(before: &str) -> usize {
    before.rfind('\n').map_or(0, |line_break| line_break + 1)
}

/// The diagnostics as text, each beginning `error:`.
pub fn render(diagnostics: &[Diagnostic], source_name: &str, text: &str) -> String {
    let shown = diagnostics.iter().take(MOST_SHOWN);
    let mut reports: Vec<_> = shown.map(|each| each.render(source_name, text)).collect();
    if diagnostics.len() > MOST_SHOWN {
        reports
            .push(format!("error: {} more errors are not shown", diagnostics.len() - MOST_SHOWN));
    }
    reports.join("\n\n")
}

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn nearest<T: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let allowed = (word.len() / 3).max(1);
    let score = |candidate: T| {
        let spelling = candidate.as_ref();
        if word.len() > LONGEST_MISSPELLING || word.len().abs_diff(spelling.len()) > allowed {
            return None;
        }
        let distance = strsim::osa_distance(&word.to_lowercase(), &spelling.to_lowercase());
        let shared_start = word.bytes().zip(spelling.bytes()).take_while(|(a, b)| a == b).count();
        let rank = (distance, usize::MAX - shared_start, spelling.to_owned());
        (distance <= allowed && distance < word.len()).then_some((rank, candidate))
    };
    candidates.into_iter().filter_map(score).min_by(|a, b| a.0.cmp(&b.0)).map(|(_, best)| best)
}
