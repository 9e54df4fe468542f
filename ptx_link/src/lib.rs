//! Links PTX modules into one, as text.
//!
//! The result is the modules end to end under one header. A private name that would meet another
//! gets a suffix, and of several definitions of a public name one is kept. A name that nothing
//! defines stays `.extern`, and breaks only the kernels that reach it.

#![forbid(unsafe_code)]

mod symbols;

use std::ops::Range;

use ptx_parser::ast::{Item, Module};

use crate::symbols::{Symbols, definitions};

/// Target options that leave the meaning of other modules' instructions as it is.
const HARMLESS_OPTIONS: [&str; 3] = ["debug", "texmode_unified", "texmode_independent"];

#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What messages call it.
    pub name: &'a str,
    pub text: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("there is no PTX to link")]
    NoInput,
    /// A diagnostic that is ready to show.
    #[error("{0}")]
    Malformed(String),
    #[error("cannot link: `{symbol}` is defined in both {first} and {second}")]
    DefinedTwice { symbol: String, first: String, second: String },
    #[error("cannot link {input}, which has {what}")]
    Incompatible { input: String, what: String },
}

/// Text that takes the place of a range.
type Edit = (Range<usize>, String);

pub fn link(inputs: &[Input<'_>]) -> Result<String, Error> {
    let modules = inputs.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    if let [only] = inputs {
        return Ok(only.text.to_owned());
    }
    let symbols = Symbols::new(inputs, &modules)?;
    let mut linked = header(inputs, &modules)?;
    let mut files_before = 0;
    for (number, (input, module)) in inputs.iter().zip(&modules).enumerate() {
        let mut edits = edits(input.text, module, number, &symbols, files_before);
        edits.sort_by_key(|(range, _)| range.start);
        let mut copied = module.header.span.range().end;
        for (range, replacement) in edits {
            linked.extend([&input.text[copied..range.start], &replacement]);
            copied = range.end;
        }
        linked.extend([&input.text[copied..], "\n"]);
        let files = module.items.iter().filter_map(|item| match item.value {
            Item::File { index, .. } => Some(index),
            _ => None,
        });
        files_before =
            files.max().map_or(files_before, |last| last.saturating_add(files_before + 1));
    }
    Ok(linked)
}

/// Adds what cuprous has of CUDA's device runtime to a module that calls it and does not define it.
/// NVIDIA's linker takes that from machine code, and leaves no PTX of it in a cubin.
pub fn add_device_runtime(text: &mut String) {
    const PREFIX: &str = "cudaCG";
    let lacks_it = |module: Module| {
        let mut functions = module.items.iter().filter_map(|item| match &item.value {
            Item::Function(function) if function.name.value.starts_with(PREFIX) => Some(function),
            _ => None,
        });
        functions.all(|function| function.body.is_none())
    };
    if text.contains(PREFIX) && ptx_parser::parse_module(text).is_ok_and(lacks_it) {
        text.push_str(include_str!("device_runtime.ptx"));
    }
}

/// Fails if the module is too malformed to link.
pub fn check(input: &Input<'_>) -> Result<(), Error> {
    parse(input).map(drop)
}

fn parse<'a>(input: &Input<'a>) -> Result<Module<'a>, Error> {
    let malformed = |error: ptx_parser::ParseError| {
        let rendered = ptx_parser::render(&[error.into()], input.name, input.text);
        Error::Malformed(rendered.strip_prefix("error: ").unwrap_or(&rendered).to_owned())
    };
    let module = ptx_parser::parse_module(input.text).map_err(malformed)?;
    for item in &module.items {
        if let Item::Broken(broken) = &item.value
            && broken.name.is_none()
        {
            return Err(malformed(broken.error.clone()));
        }
    }
    Ok(module)
}

/// The newest version and the newest target.
fn header(inputs: &[Input<'_>], modules: &[Module<'_>]) -> Result<String, Error> {
    for (input, module) in inputs.iter().zip(modules) {
        let header = &module.header.value;
        let option = header.options.iter().find(|it| !HARMLESS_OPTIONS.contains(&it.value));
        let what = match option {
            Some(option) => format!("the target option `{option}`"),
            None if header.address_size != 64 => "32-bit addresses".to_owned(),
            None => continue,
        };
        return Err(Error::Incompatible { input: input.name.to_owned(), what });
    }
    let (major, minor) = modules.iter().map(|it| it.header.value.version).max().unzip();
    let newest = inputs.iter().zip(modules).max_by_key(|(_, module)| module.header.value.sm);
    let ((input, module), (major, minor)) = newest.zip(major.zip(minor)).ok_or(Error::NoInput)?;
    let written = &input.text[module.header.span.range()];
    let target = written.find(".target").map_or(written, |start| &written[start..]);
    Ok(format!(".version {major}.{minor}\n{target}\n"))
}

fn edits(
    text: &str,
    module: &Module<'_>,
    number: usize,
    symbols: &Symbols<'_>,
    files_before: u64,
) -> Vec<Edit> {
    let mut edits = Vec::new();
    for item in &module.items {
        let (range, defined) = (item.span.range(), definitions(&item.value));
        let lost = defined.iter().filter(|it| symbols.is_superseded(number, it));
        match item.value {
            // Debug sections repeat from module to module, and nothing reads them.
            Item::Hint => edits.push((range, String::new())),
            Item::Function(_) if lost.clone().count() > 0 => edits.push((range, String::new())),
            _ => {
                // Other variables may share the declaration, so it stays under a name that nothing uses.
                edits
                    .extend(lost.map(|it| (it.name.span.range(), suffixed(it.name.value, number))));
                for word in ptx_parser::words(&text[range]) {
                    let start = word.as_ptr().addr() - text.as_ptr().addr();
                    let (before, after) = (&text[..start], &text[start + word.len()..]);
                    if before.ends_with('.') && matches!(word, "file" | "loc")
                        || word == "inlined_at"
                    {
                        edits.extend(renumber_file(text, start + word.len(), files_before));
                    } else if symbols.must_rename(number, word)
                        && !before.ends_with(['.', ':'])
                        && !after.starts_with('.')
                        && !matches!(item.value, Item::File { .. })
                    {
                        edits.push((start..start + word.len(), suffixed(word, number)));
                    }
                }
            }
        }
    }
    edits
}

fn suffixed(name: &str, module: usize) -> String {
    format!("{name}$linked{module}")
}

/// Moves the file number that follows `position` past those of the earlier modules.
fn renumber_file(text: &str, position: usize, files_before: u64) -> Option<Edit> {
    let rest = text[position..].trim_start();
    let digits = &rest[..rest.find(|c: char| !c.is_ascii_digit())?];
    let start = text.len() - rest.len();
    let number = digits.parse::<u64>().ok()?.checked_add(files_before)?;
    Some((start..start + digits.len(), number.to_string()))
}
