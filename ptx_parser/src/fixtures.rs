//! Holds each `.ptx` in `tests/fixtures/` to the rendered diagnostics in the `.snap` beside it.
//! `INSTA_UPDATE=always cargo test -p ptx_parser` rewrites those.

use std::collections::BTreeSet;
use std::fs;

use strum::VariantNames;

use crate::ast::Item;
use crate::error::MOST_TEXT;
use crate::{Diagnostic, ErrorKind, ParseError, parse_body, parse_module, render};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn errors(text: &str) -> Vec<ParseError> {
    let in_item = |item: Item| match item {
        Item::Broken(broken) => vec![broken.error],
        Item::Function(function) => {
            function.body.and_then(|body| parse_body(text, body).err()).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    match parse_module(text) {
        Ok(module) => module.items.into_iter().flat_map(|item| in_item(item.value)).collect(),
        Err(error) => vec![error],
    }
}

fn rendered(name: &str, text: &str) -> String {
    render(&errors(text).into_iter().map(Diagnostic::from).collect::<Vec<_>>(), name, text)
}

fn fixtures() -> impl Iterator<Item = (String, String)> {
    let names =
        fs::read_dir(FOLDER).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    names.filter_map(|name| {
        Some((
            name.strip_suffix(".ptx")?.to_owned(),
            fs::read_to_string(format!("{FOLDER}/{name}")).unwrap(),
        ))
    })
}

#[test]
fn each_fixture_gives_its_diagnostics_whatever_its_line_ends() {
    for (name, text) in fixtures() {
        let [plain, windows] =
            ["\n", "\r\n"].map(|end| rendered(&format!("{name}.ptx"), &text.replace('\n', end)));
        assert_eq!(plain, windows);
        insta::with_settings!(
            { snapshot_path => FOLDER, prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(name, plain) }
        );
    }
}

#[test]
fn every_kind_of_error_is_covered() {
    // The one text that is too large to keep as a file.
    let too_long = String::from_utf8(vec![0; MOST_TEXT + 1]).unwrap();
    let texts = fixtures().map(|(_, text)| text).chain([too_long]);
    let kinds: String =
        texts.flat_map(|text| errors(&text)).map(|error| format!("{:?} ", error.kind)).collect();
    let seen: BTreeSet<_> = crate::words(&kinds).collect();
    let missing: Vec<_> = ErrorKind::VARIANTS.iter().filter(|kind| !seen.contains(*kind)).collect();
    assert!(missing.is_empty(), "no fixture gives {missing:?}");
}

#[test]
fn a_long_line_is_shown_as_an_excerpt() {
    let numbers = "1, ".repeat(5000);
    let text =
        format!(".version 8.0 .target sm_75\n.global .b8 v[] = {{{numbers}0x, {numbers}1}};");
    let report = rendered("long.ptx", &text);
    assert!(report.contains("long.ptx:2:15020") && report.contains("1, 0x, 1"), "{report}");
    assert!(report.len() < 600, "{report}");
}
