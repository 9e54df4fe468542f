//! Places: positions in a kernel's text that stay the same wherever its pieces stand in a module, as
//! those in a cached kernel must. A place counts the bytes of the pieces alone, from 1.

use std::ops::Range;

use ptx_parser::ast::{self, Item, Statement};
use ptx_parser::{Diagnostic, Span};

use crate::refusal::invalid;

/// The header and the top-level items of a text.
#[derive(Debug, Default)]
pub struct Places {
    /// Each piece, with the place of its first byte.
    pieces: Vec<(Range<usize>, usize)>,
}

impl Places {
    pub(crate) fn new(pieces: impl Iterator<Item = Range<usize>>) -> Self {
        let mut next = 1;
        let numbered = |piece: Range<usize>| {
            next += piece.len();
            (piece.clone(), next - piece.len())
        };
        Self { pieces: pieces.map(numbered).collect() }
    }

    pub(crate) fn of_module(module: &ast::Module) -> Self {
        let spans = module.items.iter().map(|item| item.span);
        Self::new([module.header.span].into_iter().chain(spans).map(Span::range))
    }

    /// 0, for a span outside the pieces.
    pub fn of(&self, span: Span) -> u32 {
        let offset = span.range().start;
        let piece = self.pieces.get(self.pieces.partition_point(|(piece, _)| piece.end <= offset));
        let inside = piece.filter(|(piece, _)| piece.contains(&offset) && !span.range().is_empty());
        inside.map_or(0, |(piece, first)| (first + offset - piece.start) as u32)
    }

    pub(crate) fn offset(&self, place: u32) -> Option<usize> {
        let (piece, first) = self.pieces.iter().rfind(|(_, first)| *first <= place as usize)?;
        Some(piece.start + place as usize - first).filter(|offset| piece.contains(offset))
    }
}

/// Points at the statement around `offset`, and names its source line if a `.loc` gives that.
pub(crate) fn point_at(text: &str, offset: usize, message: &str) -> Option<Diagnostic> {
    let module = ptx_parser::parse_module(text).ok()?;
    let body = module.items.iter().find_map(|item| match &item.value {
        Item::Function(function) => function.body.filter(|body| body.range().contains(&offset)),
        _ => None,
    })?;
    let mut statements = ptx_parser::parse_body(text, body).ok()?;
    statements.retain(|statement| statement.span.range().start <= offset);
    let source = statements.iter().rev().find_map(|statement| match statement.value {
        Statement::Location { file, line, .. } => Some((file, line)),
        _ => None,
    });
    let source = source.and_then(|(file, line)| {
        module.items.iter().find_map(|item| match item.value {
            Item::File { index, path } if index == file && line != 0 => {
                Some(format!("the instruction comes from {}:{line}", path.trim_matches('"')))
            }
            _ => None,
        })
    });
    Some(Diagnostic { help: source, ..invalid(statements.last()?.span, message) })
}
