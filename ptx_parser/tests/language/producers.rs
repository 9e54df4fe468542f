//! Syntax that trips parsers: what compilers emit, and oddities that `ptxas` accepts.

use crate::ptxas;

/// A case's first line says what it shows. Its statements follow; `---` ends those of the module,
/// and the rest stand in a kernel.
const CASES: &str = include_str!("producers.txt");

const REGISTERS: &str = ".reg .pred %p<4>; .reg .b16 %rs<4>; .reg .b32 %r<9>; .reg .b64 %rd<4>; \
                         .reg .f32 %f<8>;";

fn module(case: &str) -> String {
    let (outside, inside) = case.split_once("\n---").unwrap_or(("", case));
    let header = match outside.contains(".target") {
        true => "",
        false => ".version 9.2\n.target sm_90a\n.address_size 64\n",
    };
    format!("{header}{outside}\n.entry k(.param .u64 k_param_0) {{ {REGISTERS}\n{inside}\n}}\n")
}

#[test]
fn what_producers_write_is_valid() {
    let mut failures = Vec::new();
    for text in CASES.split("\n\n").map(module) {
        let outcome = ptxas::assemble("90a", &text);
        if !outcome.status.success() {
            failures.push(format!("ptxas refuses\n{text}{}", outcome.stderr));
        }
        let faults = ptx_ir::check::validate(&text).faults;
        if !faults.is_empty() {
            failures.push(ptx_parser::render(&faults, "case.ptx", &text));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
