//! C that clang compiles for both the host and a GPU must give the same results on both.
//!
//! The cases are in `cases/`, and `case.h` says how they are written. Every expected value comes
//! from the host's processor or its maths library.
//!
//! gfx1100 runs every case. Each other processor runs a seeded sample of those that they all share,
//! unless `CUPROUS_SOFT_ALL_CASES` is set.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/depth.rs"]
mod depth;
mod gpu;
mod types;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hip_api::DeviceChoice;
use libloading::Library;
use object::{Object, ObjectSymbol, SymbolKind};
use test_support::{build, tools};

use gpu::CodeObject;
use types::Type;

/// Of every 64 cases, how many a sample has.
const SAMPLE: usize = 6;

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
    is_chosen: bool,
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

/// `CHOSEN` of `case.h`.
fn sample(processor: &str) -> u64 {
    if depth::gets_all_cases(processor) {
        return u64::MAX;
    }
    let seed = u64::from_str_radix(&processor["gfx".len()..], 16).unwrap();
    let bits = fastrand::Rng::with_seed(seed).choose_multiple(0..64, SAMPLE);
    bits.into_iter().map(|bit| 1 << bit).sum()
}

fn host_library(source: &Path, definitions: &[String]) -> PathBuf {
    let mut clang = Command::new(tools::llvm("clang"));
    clang
        .args(SEMANTICS)
        .args(definitions)
        .args(["-shared", "-fPIC", "-fexcess-precision=16"])
        .arg(source)
        .arg("-lm");
    build::compile(&mut clang, source)
}

fn check(family: &str, gpu_flags: &[&str]) {
    for processor in DeviceChoice::SOFT_PROCESSORS {
        check_on(processor, sample(processor), family, gpu_flags);
    }
}

fn check_on(processor: &str, chosen: u64, family: &str, gpu_flags: &[&str]) {
    let source = common::source(&format!("compiled_c/cases/{family}.c"));
    let definitions = [processor.replace("gfx", "-DGFX=0x"), format!("-DCHOSEN={chosen:#x}ul")];
    let mut clang = common::gpu_compiler(processor, &source);
    clang.args(SEMANTICS).args(&definitions).args(common::NO_SERVICES).args(gpu_flags);
    let image = fs::read(build::compile(&mut clang, &source)).unwrap();
    let on_gpu = CodeObject::load(processor, &image);
    // SAFETY: the library has no initialisers.
    let on_host = unsafe { Library::new(host_library(&source, &definitions)) }.unwrap();

    let file = object::File::parse(&*image).unwrap();
    let descriptors = file.dynamic_symbols().filter(|symbol| symbol.kind() == SymbolKind::Data);
    let names: Vec<_> =
        descriptors.filter_map(|it| it.name().unwrap().strip_suffix(".kd")).collect();

    let mut operands_by_type = HashMap::new();
    let mut failures = Vec::new();
    for name in names {
        // SAFETY: for each kernel, the host's build defines a `struct Case` of the same name.
        let case = unsafe { &**on_host.get::<*const Case>(name).unwrap() };
        if !case.is_chosen {
            continue;
        }
        let operands =
            operands_by_type.entry(case.operand).or_insert_with(|| case.operand.operands(THREADS));
        let failure = case.judge(operands, &on_gpu.run(name, operands));
        failures.extend(failure.map(|failure| format!("{name}: {failure}")));
    }
    assert!(!operands_by_type.is_empty(), "no case of {family} ran on {processor}");
    failures.sort();
    assert!(failures.is_empty(), "on {processor}:\n{}", failures.join("\n"));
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

#[test]
fn what_only_some_processors_have() {
    for processor in DeviceChoice::SOFT_PROCESSORS {
        check_on(processor, u64::MAX, "families", &[]);
    }
}

#[test]
fn matrix_units() {
    for processor in ["gfx90a", "gfx942", "gfx1201"] {
        check_on(processor, u64::MAX, "matrices", &[]);
    }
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
        "oclc_finite_only_off",
        "oclc_unsafe_math_off",
        "oclc_daz_opt_off",
        "oclc_correctly_rounded_sqrt_on",
    ];
    let link = |library: &str| {
        let bitcode = tools::rocm_device_libs().join(format!("{library}.bc"));
        ["-Xclang=-mlink-builtin-bitcode".into(), format!("-Xclang={}", bitcode.display())]
    };
    for processor in DeviceChoice::SOFT_PROCESSORS {
        let version = processor.replace("gfx", "oclc_isa_version_");
        let flags: Vec<String> = libraries.into_iter().chain([&*version]).flat_map(link).collect();
        let flags: Vec<_> = flags.iter().map(String::as_str).collect();
        check_on(processor, sample(processor), "maths", &flags);
    }
}
