//! `cuprous compile`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use test_support::{Cuda, Outcome, Sandbox, build, program_source, tools};

use crate::cuprous;

fn ptx_of(file: &str) -> PathBuf {
    build::nvcc(Cuda::V13, &program_source(file), &["-ptx"])
}

/// Writes to `out` in the sandbox.
fn compile(sandbox: &Sandbox, file: &Path, flags: &[&str]) -> Outcome {
    let mut command = cuprous(sandbox, &["compile"]);
    Outcome::of(command.arg(file).arg("-o").arg(sandbox.path("out")).args(flags))
}

/// What one of LLVM's own tools says about the gfx1100 code object of `file`.
fn inspect(file: &str, flags: &[&str], tool: &str, option: &str) -> Outcome {
    let sandbox = Sandbox::new();
    compile(&sandbox, &ptx_of(file), &[&["--gpu", "gfx1100"], flags].concat()).assert_success();
    Outcome::of(Command::new(tools::llvm(tool)).arg(option).arg(sandbox.path("out")))
}

#[test]
fn the_result_is_a_version_5_code_object_for_the_target() {
    inspect("saxpy.cu", &[], "llvm-readelf", "--file-header")
        .assert_stdout_has("DYN (Shared object file)")
        .assert_stdout_has("ABI Version:                       3")
        .assert_stdout_has("gfx1100");
}

#[test]
fn every_kernel_is_compiled_unless_one_is_named() {
    let kernels = |flags| {
        let symbols = inspect("saxpy.cu", flags, "llvm-nm", "--just-symbol-name").stdout;
        symbols.lines().filter_map(|name| name.strip_suffix(".kd")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(kernels(&[]), "saxpy saxpy4");
    assert_eq!(kernels(&["--kernel", "saxpy4"]), "saxpy4");
}

#[test]
fn known_address_spaces_reach_the_machine_code() {
    let listing = inspect("sgemm.cu", &[], "llvm-objdump", "--disassemble");
    listing.assert_stdout_has("s_load_").assert_stdout_has("global_load_").assert_stdout_has("ds_");
    assert!(!listing.stdout.contains("flat_"), "{listing}");
}

#[test]
fn each_stage_can_be_emitted_as_text() {
    let sandbox = Sandbox::new();
    for (stage, text) in [("ir", "fma"), ("llvm", "amdgpu_kernel"), ("asm", "s_endpgm")] {
        let flags = ["--gpu", "gfx1100", "--emit", stage];
        compile(&sandbox, &ptx_of("saxpy.cu"), &flags).assert_success();
        assert!(fs::read_to_string(sandbox.path("out")).unwrap().contains(text), "{stage}");
    }
}

#[test]
fn bad_input_is_an_error_that_leaves_the_old_output() {
    let sandbox = Sandbox::new();
    let out = sandbox.write("out", "old");
    let broken = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bad_input/broken.ptx");
    let cases: [(_, &[_], _); 4] = [
        (broken, &["--gpu", "gfx1100"], "broken.ptx:8:"),
        (sandbox.path("absent.ptx"), &["--gpu", "gfx1100"], "absent.ptx"),
        (ptx_of("saxpy.cu"), &["--gpu", "gfx11"], "gfx1100"),
        (ptx_of("saxpy.cu"), &["--gpu", "gfx1100", "--kernel", "daxpy"], "daxpy"),
    ];
    for (file, flags, cause) in cases {
        let outcome = compile(&sandbox, &file, flags);
        assert!(!outcome.status.success() && outcome.stderr.starts_with("error:"), "{outcome}");
        outcome.assert_stderr_has(cause);
        assert_eq!(fs::read_to_string(&out).unwrap(), "old");
    }
}

#[test]
fn the_input_is_never_overwritten() {
    let sandbox = Sandbox::new();
    let ptx = fs::read(ptx_of("saxpy.cu")).unwrap();
    let file = sandbox.write("out", &ptx);
    compile(&sandbox, &file, &["--gpu", "gfx1100"]).assert_stderr_has("would overwrite");
    assert_eq!(fs::read(file).unwrap(), ptx);
}
