//! Asks `llvm-mc`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use cuprous_soft_gpu::machine::Processor;
use object::{Object, ObjectSection};
use test_support::{Outcome, Sandbox, decode_log};

fn llvm_mc(processor: Processor, input: &str, flags: &[&str]) -> Outcome {
    let sandbox = Sandbox::new();
    let input = sandbox.write("input.s", input);
    let outcome = Outcome::of(decode_log::assembler(processor.name()).args(flags).arg(input));
    assert!(outcome.status.code().is_some(), "llvm-mc crashes for {processor:?} with {flags:?}");
    outcome
}

/// The bytes on each line of a listing.
fn encodings(listing: &str) -> Vec<Vec<u8>> {
    let lists = listing.lines().filter_map(|line| line.split_once("; encoding: ["));
    let byte = |text: &str| u8::from_str_radix(&text[2..4], 16).unwrap();
    lists.map(|(_, list)| list.split(',').map(byte).collect()).collect()
}

/// The machine code of `source`, in which `;` separates instructions as a new line does.
pub fn assemble(processor: Processor, source: &str) -> Vec<u8> {
    let sandbox = Sandbox::new();
    let object = sandbox.path("code.o");
    llvm_mc(
        processor,
        &source.replace(';', "\n"),
        &["-filetype=obj", "-o", object.to_str().unwrap()],
    )
    .assert_success();
    code_of(&object)
}

pub fn code_of(object: &Path) -> Vec<u8> {
    let image = fs::read(object).unwrap();
    let file = object::File::parse(image.as_slice()).unwrap();
    file.section_by_name(".text").unwrap().data().unwrap().to_vec()
}

/// Those that LLVM both disassembles and assembles again, as it encodes them.
pub fn valid_among(processor: Processor, candidates: &BTreeSet<Vec<u8>>) -> Vec<Vec<u8>> {
    let lines: String = candidates.iter().map(|bytes| format!("{bytes:?}\n")).collect();
    encodings(
        &llvm_mc(processor, &llvm_mc(processor, &lines, &["-disassemble"]).stdout, &[]).stdout,
    )
}

/// Checks lines in the form of the decode log.
pub fn assert_agrees(log: &str) {
    decode_log::check(&Sandbox::new().write("decoded.s", log)).unwrap();
}
