//! What differs between processors compiles for every one, to the instructions that it has.

use std::fs;
use std::process::Command;

use kernel_abi::{CompileError, Variant};
use llvm_backend::{Stage, TARGETS, Target};
use test_support::{OTHER_PROCESSORS, Outcome, USUAL_PROCESSOR, tools, workspace_dir};

use crate::assert_has;

const KERNELS: &str = include_str!("processors.ptx");

fn module(target: &Target, kernel: &str) -> ptx_ir::ir::Module {
    let options = target.options(Variant::default());
    ptx_ir::translate_for(options, "processors.ptx", KERNELS, kernel).unwrap()
}

fn assembly(processor: &str, kernel: &str) -> String {
    let target = Target::named(processor).unwrap();
    let text = llvm_backend::generate(&module(target, kernel), target, Stage::Assembly);
    String::from_utf8(text.unwrap()).unwrap()
}

#[test]
fn the_table_has_all_that_llvm_knows_from_vega_to_rdna_4() {
    let mut llc = Command::new(tools::llvm("llc"));
    let help = Outcome::of(llc.args(["-mtriple=amdgcn-amd-amdhsa", "-mcpu=help"])).stderr;
    let processors = help.lines().filter(|line| line.ends_with(" processor."));
    let mut known: Vec<_> = (processors.filter_map(|line| line.split_whitespace().next()))
        .filter(|name| ["gfx9", "gfx10", "gfx11", "gfx120"].iter().any(|it| name.starts_with(it)))
        .filter(|name| !name.ends_with("-generic"))
        .collect();
    let mut ours: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
    known.sort_unstable();
    ours.sort_unstable();
    assert_eq!(ours, known);
}

#[test]
fn each_kernel_compiles_for_each_processor() {
    let index = ptx_ir::index::ModuleIndex::new("processors.ptx", KERNELS.into()).unwrap();
    assert!(index.kernels().count() > 3);
    for target in TARGETS {
        for kernel in index.kernels() {
            let compiled = llvm_backend::compile(&module(target, kernel), target);
            let code =
                compiled.unwrap_or_else(|error| panic!("{}: {error}", target.name)).code_object;
            let name = format!("amdhsa--{}", target.name);
            assert!(code.windows(name.len()).any(|bytes| bytes == name.as_bytes()), "{name}");
        }
    }
}

#[test]
fn products_use_the_best_that_the_processor_has() {
    for (processor, present, absent) in [
        ("gfx900", &[][..], &["v_dot", "v_mfma", "v_wmma"][..]),
        ("gfx1010", &[], &["v_dot", "v_mfma", "v_wmma"]),
        ("gfx906", &["v_dot2_f32_f16", "v_dot4_i32_i8"], &["v_mfma"]),
        ("gfx1030", &["v_dot2", "v_dot4"], &["v_wmma"]),
        ("gfx908", &["v_mfma_f32_4x4x4f16", "v_mfma_f32_4x4x2bf16", "v_mfma_i32_4x4x4i8"], &[]),
        ("gfx90a", &["v_mfma_f32_4x4x4bf16_1k", "v_mfma_f32_4x4x1f32"], &["v_accvgpr"]),
        ("gfx950", &["v_mfma_f32_4x4x4_16b_f16"], &[]),
        ("gfx1151", &["v_wmma_f32_16x16x16_bf16", "v_wmma_i32_16x16x16_iu4"], &[]),
        ("gfx1200", &["v_wmma_f32_16x16x16_fp8_bf8", "v_wmma_i32_16x16x32_iu4"], &[]),
    ] {
        assert_has(&assembly(processor, "products"), present, absent);
    }
}

#[test]
fn a_product_of_one_warp_spares_the_registers_of_its_neighbour() {
    const WHOLE_WAVE: &str = "s_or_saveexec_b64";
    assert_has(&assembly("gfx942", "product_of_one_warp"), &[WHOLE_WAVE, "v_mfma"], &[]);
    assert_has(&assembly("gfx942", "products"), &["v_mfma"], &[WHOLE_WAVE]);
    assert_has(&assembly("gfx908", "product_of_one_warp"), &[], &["v_mfma"]);
}

#[test]
fn barriers_in_both_arms_become_one() {
    assert_eq!(assembly("gfx942", "barriers_in_both_arms").matches("s_barrier").count(), 1);
    assert!(
        !module(Target::named("gfx942").unwrap(), "barriers_in_both_arms")
            .to_string()
            .contains("deadlock")
    );
}

#[test]
fn an_older_gpu_is_refused_with_the_list() {
    let Err(CompileError::UnsupportedTarget(message)) = Target::named("gfx803") else { panic!() };
    assert_has(
        &message,
        &Vec::from_iter(TARGETS.iter().map(|it| it.name).chain(["`gfx803`"])),
        &[],
    );
}

#[test]
fn the_manual_says_how_far_each_processor_is_tested() {
    let page = fs::read_to_string(workspace_dir().join("docs/gpus.md")).unwrap();
    let row = |target: &Target| {
        let is_run = target.name == USUAL_PROCESSOR || OTHER_PROCESSORS.contains(&target.name);
        let extent = if is_run { "run on the software GPU" } else { "only compiled" };
        format!("| {} | {} | {} | {extent} |\n", target.name, target.family(), target.products)
    };
    assert_has(&page, &[&TARGETS.iter().map(row).collect::<String>()], &[]);
}
