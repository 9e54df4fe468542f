//! Processors other than the usual one, and machines with several.

use std::path::Path;

use system_tests::{any_program, program, program_files};
use test_support::{Cuda, OTHER_PROCESSORS, Outcome, Sandbox, benchmark, build};

const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// `cargo xtask sweep processors` runs each on all.
#[test]
fn each_program_passes_on_one_other_processor() {
    for (file, processor) in program_files().iter().zip(OTHER_PROCESSORS.iter().cycle()) {
        println!("{file} on {processor}");
        Sandbox::on(processor).run(&program(Cuda::V13, file)).assert_passed();
    }
}

#[test]
fn products_reach_each_matrix_unit() {
    // Two kernels of eight warps, which each take three steps of 16×16×16. On CDNA, two warps
    // take a step together, in eight blocks of depth 4 and half the rows.
    for (processor, count) in [("gfx90a", 96), ("gfx942", 96), ("gfx1201", 24), ("gfx1030", 0)] {
        let sandbox = Sandbox::on(processor);
        let costs = benchmark::costs(sandbox.preloaded(program(Cuda::V13, "wmma_gemm.cu")));
        let products: Vec<_> = costs.iter().map(|cost| cost.classes["matrix"]).collect();
        assert_eq!(products, [count; 2], "on {processor}");
    }
}

#[test]
fn one_program_uses_two_different_gpus() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/processors/two_gpus.cu");
    let program = build::nvcc(Cuda::V13, &source, &[]);
    for pair in ["gfx1100,gfx90a", "gfx906,gfx1201"] {
        Sandbox::on(pair).run(&program).assert_passed();
    }
}

/// One cache serves all, so code for one name must not be taken for another's.
#[test]
fn the_name_that_hip_reports_is_the_one_compiled_for() {
    let sandbox = Sandbox::on("gfx1100");
    for (version, name) in [("11.0.0", "gfx1100"), ("11.0.2", "gfx1102"), ("11.0.3", "gfx1103")] {
        let mut command = sandbox.preloaded(any_program());
        let outcome = Outcome::of(command.env(OVERRIDE, version).env("CUPROUS_LOG", "info"));
        outcome.assert_passed().assert_stderr_has(name);
    }
}

#[test]
fn an_older_or_unknown_gpu_is_named_beside_those_that_work() {
    for (version, name) in [("8.0.3", "gfx803"), ("13.0.0", "gfx1300")] {
        let sandbox = Sandbox::new();
        Outcome::of(sandbox.preloaded(any_program()).env(OVERRIDE, version))
            .assert_stdout_has("FAIL")
            .assert_stderr_has(&format!("the GPU `{name}` is not supported"))
            .assert_stderr_has("gfx1200, gfx1201 (RDNA 4)");
    }
}
