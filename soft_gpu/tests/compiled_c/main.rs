//! C that clang compiles for both the host and gfx1100 must give the same results on both.
//!
//! The cases are in `cases/`, and `case.h` says how they are written. Every expected value comes
//! from the host's processor or its maths library.

#[path = "../common/mod.rs"]
mod common;
mod gpu;
mod types;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libloading::Library;
use object::{Object, ObjectSymbol, SymbolKind};
use test_support::{build, tools};

use gpu::CodeObject;
use types::Type;

/// As in `case.h`.
const BLOCK: usize = 80;
const THREADS: usize = 128 * BLOCK;

/// Makes signed overflow, conversion to an integer and each rounding mean the same on both sides.
const SEMANTICS: [&str; 6] = [
    "-std=gnu23",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-strict-float-cast-overflow",
    "-ffp-contract=off",
    "-w",
];

/// `struct Case` of `case.h`.
#[repr(C)]
struct Case {
    expected: unsafe extern "C" fn(operands: *const [u64; 3], tid: u32) -> u64,
    operand: Type,
    result: Type,
    ulps: u32,
}

impl Case {
    /// The first thread whose result is wrong, as a line for the report.
    fn judge(&self, operands: &[[u64; 3]], results: &[u64]) -> Option<String> {
        results.iter().enumerate().find_map(|(thread, &got)| {
            let tid = thread % BLOCK;
            // SAFETY: the function reads the operands of one block.
            let want = unsafe { (self.expected)(operands[thread - tid..].as_ptr(), tid as u32) };
            (!self.result.agree(got, want, self.ulps)).then(|| {
                format!("thread {thread} on {:x?} gives {got:x}, not {want:x}", operands[thread])
            })
        })
    }
}

fn host_library(source: &Path) -> PathBuf {
    let mut clang = Command::new(tools::llvm("clang"));
    clang
        .args(SEMANTICS)
        .args(["-shared", "-fPIC", "-fexcess-precision=16"])
        .arg(source)
        .arg("-lm");
    build::compile(&mut clang, source)
}

fn check(family: &str, gpu_flags: &[&str]) {
    let source = common::source(&format!("compiled_c/cases/{family}.c"));
    let mut clang = common::gpu_compiler(&source);
    clang.args(SEMANTICS).args(common::NO_SERVICES).args(gpu_flags);
    let image = fs::read(build::compile(&mut clang, &source)).unwrap();
    let on_gpu = CodeObject::load(&image);
    // SAFETY: the library has no initialisers.
    let on_host = unsafe { Library::new(host_library(&source)) }.unwrap();

    let file = object::File::parse(&*image).unwrap();
    let descriptors = file.dynamic_symbols().filter(|symbol| symbol.kind() == SymbolKind::Data);
    let names: Vec<_> =
        descriptors.filter_map(|it| it.name().unwrap().strip_suffix(".kd")).collect();
    assert!(!names.is_empty());

    let mut operands_by_type = HashMap::new();
    let mut failures = Vec::new();
    for name in names {
        // SAFETY: for each kernel, the host's build defines a `struct Case` of the same name.
        let case = unsafe { &**on_host.get::<*const Case>(name).unwrap() };
        let operands =
            operands_by_type.entry(case.operand).or_insert_with(|| case.operand.operands(THREADS));
        let failure = case.judge(operands, &on_gpu.run(name, operands));
        failures.extend(failure.map(|failure| format!("{name}: {failure}")));
    }
    failures.sort();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn integers() {
    check("integer", &[]);
}

#[test]
fn floats() {
    check("float", &[]);
}

#[test]
fn control_flow() {
    check("control", &[]);
}

#[test]
fn sharing() {
    check("sharing", &[]);
}

#[test]
fn builtins() {
    check("builtins", &[]);
}

#[test]
fn rounding_and_denormal_modes() {
    check("modes", &[]);
}

#[test]
fn single_instructions() {
    check("assembly", &[]);
}

/// Unoptimised code keeps everything on the stack, and spills lane masks around each branch.
#[test]
fn unoptimised() {
    // With 16-bit registers, LLVM 22 at -O0 gives a 64-bit byte swap only half of each word.
    let flags = ["-O0", "-Xclang=-target-feature", "-Xclang=-real-true16"];
    for family in ["control", "integer", "float", "sharing"] {
        check(family, &flags);
    }
}

#[test]
fn amds_maths_library() {
    let libraries = [
        "ocml",
        "oclc_isa_version_1100",
        "oclc_finite_only_off",
        "oclc_unsafe_math_off",
        "oclc_daz_opt_off",
        "oclc_correctly_rounded_sqrt_on",
    ];
    let link = |library| {
        let bitcode = tools::rocm_device_libs().join(format!("{library}.bc"));
        ["-Xclang=-mlink-builtin-bitcode".into(), format!("-Xclang={}", bitcode.display())]
    };
    let flags = libraries.map(link);
    check("maths", &flags.as_flattened().iter().map(String::as_str).collect::<Vec<_>>());
}
