//! The decoder against `llvm-mc`, which must assemble what the decoder prints to the same bytes.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use cuprous_soft_gpu::machine::{DECODE_LOG_VARIABLE, Decoding, Processor, Program, mnemonics};
use test_support::{Cuda, Outcome, Sandbox, build, dist, program_source};

use crate::{depth, llvm, samples, source};

/// Of each opcode, for a processor that does not get all the cases.
const FEW_SAMPLES: usize = 20;

const KERNEL_PROGRAMS: [&str; 5] =
    ["saxpy.cu", "sgemm.cu", "reduce.cu", "softmax.cu", "layernorm.cu"];

fn first_decoding(processor: Processor, bytes: &[u8]) -> Decoding {
    Program::new(processor, bytes, 0).decodings().next().unwrap()
}

/// The mnemonics in an instruction's text, without the suffixes that name its encoding.
fn mnemonics_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(" :: ").map(|part| {
        let word = part.split(' ').next().unwrap();
        ["_sdwa", "_dpp", "_e32", "_e64"]
            .iter()
            .fold(word, |word, suffix| word.trim_end_matches(suffix))
    })
}

#[test]
fn every_opcode_of_gfx9_agrees_with_llvm() {
    let features = "_sdwa sext( UNUSED_PRESERVE row_bcast: wave_ror: op_sel: offset:- offen";
    check_every_opcode(Processor::Gfx900, "v_mad_mixhi_f16");
    check_every_opcode(Processor::Gfx906, &format!("{features} flat_scratch glc"));
    check_every_opcode(Processor::Gfx90a, &format!("{features} a[ cbsz: blgp: row_newbcast:"));
    check_every_opcode(Processor::Gfx942, &format!("{features} a[ abid: sc0 sc1 nt"));
}

#[test]
fn every_opcode_of_gfx10_agrees_with_llvm() {
    check_every_opcode(Processor::Gfx1030, "_sdwa sext( dpp8: row_xmask: fi: op_sel: null m0 dlc");
}

#[test]
fn every_opcode_of_gfx11_agrees_with_llvm() {
    let features = "-|v neg( .h op_sel: op_sel_hi: neg_lo: neg_hi: clamp mul:4 _e64_dpp dpp8: row_shr: \
        row_xmask: bound_ctrl: fi: offset1: offset:- offen glc :: src_shared_base 0.15915494 exec_hi";
    check_every_opcode(Processor::Gfx1100, features);
    check_every_opcode(Processor::Gfx1151, "s_fmac_f16");
}

#[test]
fn every_opcode_of_gfx12_agrees_with_llvm() {
    check_every_opcode(Processor::Gfx1201, ".h _e64_dpp :: ttmp th: scope: offset:- offen");
}

/// The samples have to include each of `features`.
fn check_every_opcode(processor: Processor, features: &str) {
    let decode = |bytes: &[u8]| first_decoding(processor, bytes);
    let wanted = if depth::gets_all_cases(processor.name()) { usize::MAX } else { FEW_SAMPLES };
    let has_opcode = |it: &Decoding| !it.text.as_ref().is_err_and(|why| why.contains(" opcode "));
    let candidates = samples::random_instructions(processor).flat_map(|samples| {
        let decoded = samples.map(|bytes| decode(&bytes)).take_while(has_opcode);
        decoded.filter(|it| it.text.is_ok()).take(wanted)
    });
    let candidates: BTreeSet<_> = candidates.map(|it| it.bytes).collect();
    let decodings: Vec<_> =
        llvm::valid_among(processor, &candidates).iter().map(|it| decode(it)).collect();
    let log: String = decodings.iter().filter_map(Decoding::log_line).collect();
    llvm::assert_agrees(&log);

    let missed: Vec<_> = features.split(' ').filter(|text| !log.contains(text)).collect();
    assert!(missed.is_empty(), "no sample for {processor:?} has {missed:?}");

    let texts = decodings.iter().filter_map(|decoding| decoding.text.as_deref().ok());
    let covered: BTreeSet<_> = texts.flat_map(mnemonics_in).collect();
    let missed: BTreeSet<_> = mnemonics(processor).filter(|name| !covered.contains(name)).collect();
    assert!(missed.is_empty(), "LLVM accepts no sample of {missed:?} for {processor:?}");
}

#[test]
fn what_is_not_modelled_is_refused_by_name() {
    let cases = [
        ("v_cubeid_f32 v0, v1, v2, v3", "VOP3 opcode 524"),
        (
            "v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[16:23], 0 op_sel:[1,0,0]",
            "op_sel of a whole matrix on v_wmma_f16_16x16x16_f16",
        ),
        ("image_load v0, v0, s[0:7] dmask:1 dim:SQ_RSRC_IMG_1D", "an image instruction"),
        ("buffer_load_b32 v0, v1, s[0:3], 0 idxen", "tfe, idxen or a literal on buffer_load_b32"),
        ("ds_add_u32 v0, v1 gds", "gds on ds_add_u32"),
        ("s_mov_b32 s0, ttmp3", "scalar operand 111 of 1 registers on s_mov_b32"),
        ("v_cmp_lt_f32_e64 s0, v0, v1 clamp", "clamp on v_cmp_lt_f32"),
    ];
    for (text, refusal) in cases {
        let bytes = llvm::assemble(Processor::Gfx1100, text);
        assert_eq!(first_decoding(Processor::Gfx1100, &bytes).text.unwrap_err(), refusal);
    }
}

fn assert_whole_object_agrees(path: &Path) {
    let program = Program::new(Processor::Gfx1100, &llvm::code_of(path), 0);
    // The linker fills the gaps between functions with zeros.
    let lines = program.decodings().filter(|it| it.bytes != [0; 4]).map(|it| {
        it.log_line().unwrap_or_else(|| panic!("{}: the decoder refuses {it:x?}", path.display()))
    });
    llvm::assert_agrees(&lines.collect::<String>());
}

#[test]
fn compiled_kernels_agree_with_llvm() {
    for name in KERNEL_PROGRAMS {
        assert_whole_object_agrees(&build::hip_code_object(&program_source(name), &[]));
    }
}

#[test]
fn translated_kernels_agree_with_llvm() {
    let sandbox = Sandbox::new();
    for name in KERNEL_PROGRAMS {
        let ptx = build::nvcc(Cuda::V13, &program_source(name), &["-ptx"]);
        let object = sandbox.path("translated.o");
        let mut compile = sandbox.command(dist().cuprous());
        compile.arg("compile").arg(ptx).args(["--gpu", "gfx1100", "-o"]).arg(&object);
        Outcome::of(&mut compile).assert_success();
        assert_whole_object_agrees(&object);
    }
}

/// AMD's maths library uses far more of the instruction set than any one program.
#[test]
fn the_maths_library_agrees_with_llvm() {
    assert_whole_object_agrees(&build::hip_code_object(&source("maths.hip"), &[]));
}

#[test]
fn the_decode_log_holds_what_ran() {
    let sandbox = Sandbox::new();
    let log = sandbox.path("decoded.s");
    let program = build::hip_program(&program_source("softmax.cu"));
    Outcome::of(sandbox.command(program).env(DECODE_LOG_VARIABLE, &log)).assert_passed();
    let lines = fs::read_to_string(&log).unwrap();
    assert!(lines.contains("v_exp_f32") && !lines.contains("s_code_end"), "{lines}");
    llvm::assert_agrees(&lines);
}
