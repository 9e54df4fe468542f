//! The rules of execution in which processors differ, each with a kernel that breaks it and one
//! that keeps it.

use cuprous_soft_gpu::machine::FaultKind;
use cuprous_soft_gpu::machine::Processor::{self, *};

use crate::kernel::Kernel;

#[track_caller]
fn fault_of(processor: Processor, body: &str) -> FaultKind {
    Kernel::on(processor, body).fault().kind
}

fn missing_wait(register: &str) -> FaultKind {
    FaultKind::MissingWait { register: register.into() }
}

#[test]
fn gfx9_counts_stores_together_with_loads() {
    let body = |wait: &str| {
        format!(
            "global_load_dword v1, v15, s[0:1]; global_store_dword v15, v0, s[0:1];
             s_waitcnt vmcnt({wait}); v_mov_b32 v2, v1"
        )
    };
    for processor in [Gfx906, Gfx90a, Gfx942] {
        Kernel::on(processor, &body("1")).words();
        assert_eq!(fault_of(processor, &body("2")), missing_wait("v1"));
        // The count's two highest bits lie apart from the others.
        assert_eq!(fault_of(processor, &body("16")), missing_wait("v1"));
    }
    Kernel::on(Gfx1030, &body("0")).words();
    assert_eq!(fault_of(Gfx1030, &body("1")), missing_wait("v1"));
}

#[test]
fn gfx12_has_a_counter_for_each_kind_of_load() {
    let waits = ["s_wait_loadcnt 0", "s_wait_dscnt 0", "s_wait_kmcnt 0", "s_wait_storecnt 0"];
    let loads = [
        ("global_load_b32 v1, v15, s[0:1]", "v1"),
        ("ds_load_b32 v1, v15", "v1"),
        ("s_load_b32 s4, s[0:1], 0", "s4"),
    ];
    for (own, (load, register)) in loads.into_iter().enumerate() {
        let body =
            |waits: &[&str]| format!("{load}; {}; v_mov_b32 v2, {register}", waits.join(";"));
        Kernel::on(Gfx1201, &body(&[waits[own]])).words();
        let others = [&waits[..own], &waits[own + 1..]].concat();
        assert_eq!(fault_of(Gfx1201, &body(&others)), missing_wait(register));
    }
    let both = |counts| {
        format!(
            "{}; {}; s_wait_loadcnt_dscnt {counts}; v_add_f32 v3, v1, v2",
            loads[0].0, "ds_load_b32 v2, v15"
        )
    };
    Kernel::on(Gfx1201, &both("0")).words();
    assert_eq!(fault_of(Gfx1201, &both("0x100")), missing_wait("v1"));
    assert_eq!(fault_of(Gfx1201, &both("0x001")), missing_wait("v2"));
}

#[test]
fn a_flat_load_is_awaited_where_either_half_of_the_wave_reached() {
    let body = |wait| {
        format!(
            "s_mov_b64 s[4:5], src_shared_base; v_cmp_gt_u32 vcc, 32, v0; v_mov_b32 v2, s0;
             v_mov_b32 v3, s1; v_mov_b32 v4, s5; v_cndmask_b32 v2, v2, v15, vcc;
             v_cndmask_b32 v3, v3, v4, vcc; flat_load_dword v1, v[2:3]; s_waitcnt {wait};
             v_mov_b32 v2, v1"
        )
    };
    Kernel::on(Gfx942, &body("vmcnt(0) lgkmcnt(0)")).words();
    for wait in ["vmcnt(0)", "lgkmcnt(0)"] {
        assert_eq!(fault_of(Gfx942, &body(wait)), missing_wait("v1"));
    }
}

#[test]
fn a_fault_names_a_thread_in_the_upper_half_of_a_wave() {
    let fault = Kernel::on(Gfx906, "ds_write_b32 v15, v0 offset:80").fault();
    assert!(matches!(fault.kind, FaultKind::LdsOutOfBounds { offset: 256, .. }), "{fault}");
    assert_eq!(fault.location.thread, [44, 0, 0]);
}

#[test]
fn accumulation_registers_are_allocated_and_awaited_like_the_others() {
    Kernel::on(Gfx90a, "v_accvgpr_write_b32 a7, v0").words();
    let beyond = FaultKind::AgprOutOfRange { register: 8, allocated: 8 };
    assert_eq!(fault_of(Gfx90a, "v_accvgpr_write_b32 a8, v0"), beyond);
    let beyond = FaultKind::VgprOutOfRange { register: 16, allocated: 16 };
    assert_eq!(fault_of(Gfx90a, "v_accvgpr_read_b32 v16, a0"), beyond);
    Kernel::on(Gfx90a, "ds_read_b32 a1, v15; v_mov_b32 v2, v1").words();
    assert_eq!(
        fault_of(Gfx90a, "ds_read_b32 a1, v15; v_accvgpr_read_b32 v2, a1"),
        missing_wait("a1")
    );
}

#[test]
fn scratch_has_to_be_set_up_where_the_hardware_does_not_do_it() {
    let store = "scratch_store_dword off, v0, s4";
    for processor in [Gfx906, Gfx90a, Gfx1030] {
        let fault = fault_of(processor, &format!("s_mov_b32 s4, 0; {store}"));
        assert_eq!(fault, FaultKind::ScratchNotSetUp("FLAT_SCRATCH"));
        let swizzled = "s_mov_b64 s[4:5], -1; buffer_store_dword v0, off, s[4:7], 0";
        assert_eq!(
            fault_of(processor, swizzled),
            FaultKind::ScratchNotSetUp("a buffer descriptor")
        );
    }
    Kernel::on(Gfx942, &format!("s_mov_b32 s4, 0; {store}")).words();
}

#[test]
fn only_some_processors_have_float_atomics_on_fine_grained_memory() {
    for (processor, works) in [(Gfx90a, false), (Gfx942, true), (Gfx1201, true)] {
        let mut kernel =
            Kernel::on(processor, "v_mov_b32 v1, 2.0; global_atomic_add_f32 v15, v1, s[0:1]");
        kernel.region.fine_grained = true;
        match kernel.run() {
            Ok((words, _)) => assert!(works && words[9] == 2f32.to_bits()),
            Err(fault) => {
                assert!(!works && matches!(fault.kind, FaultKind::FineGrainedFloatAtomic { .. }));
            }
        }
    }
}

#[test]
fn a_split_barrier_holds_a_wave_only_at_its_wait() {
    // The first wave signals, and then lets the second get to its own signal.
    let body = "v_mov_b32 v2, 0; v_mov_b32 v3, 1; v_readfirstlane_b32 s4, v0; s_cmp_eq_u32 s4, 0;
        s_cbranch_scc0 second;
        s_barrier_signal -1; global_store_b32 v2, v3, s[0:1] offset:512; s_wait_storecnt 0;
        s_barrier_wait -1; ds_load_b32 v1, v2; s_wait_dscnt 0; global_store_b32 v15, v1, s[0:1];
        s_endpgm;
        second: global_load_b32 v1, v2, s[0:1] offset:512; s_wait_loadcnt 0; v_cmp_eq_u32 vcc_lo, 0, v1;
        s_cbranch_vccnz second;
        v_mov_b32 v3, 77; ds_store_b32 v2, v3; s_wait_dscnt 0; s_barrier_signal -1; s_barrier_wait -1";
    let mut kernel = Kernel::on(Gfx1201, body).shaped(1, 64);
    for seed in 0..8 {
        kernel.seed = seed;
        assert_eq!(kernel.words()[..32], [77; 32]);
    }
    for unpaired in ["s_barrier_wait -1", "s_barrier_signal -1; s_barrier_signal -1"] {
        assert_eq!(fault_of(Gfx1201, unpaired), FaultKind::UnpairedBarrier);
    }
}

#[test]
fn mfma_reads_and_writes_inactive_lanes() {
    let body = |exec| {
        format!(
            "v_mov_b32 v1, 2.0; v_cvt_f32_u32 v2, v0; s_mov_b64 exec, {exec};
             v_mfma_f32_4x4x1f32 v[4:7], v1, v2, 1.0; s_mov_b64 exec, -1; s_nop 7;
             v_cvt_u32_f32 v1, v7; global_store_dword v15, v1, s[0:1]"
        )
    };
    let expected: Vec<u32> = (0..64).map(|lane| 2 * lane + 1).collect();
    assert_eq!(Kernel::on(Gfx90a, &body(1)).words()[..64], expected);
    assert_eq!(fault_of(Gfx90a, &body(0)), FaultKind::MatrixWithoutLanes);
}

#[test]
fn only_gfx90a_flushes_the_denormal_halves_of_an_mfma() {
    let body = "v_mov_b32 v2, 1; v_mov_b32 v3, 0; v_mov_b32 v8, 0x3c00; v_mov_b32 v9, 0;
        v_mfma_f32_4x4x4f16 v[4:7], v[2:3], v[8:9], 0; s_nop 7; global_store_dword v15, v4, s[0:1]";
    assert_eq!(Kernel::on(Gfx90a, body).words()[0], 0);
    assert_eq!(Kernel::on(Gfx942, body).words()[0], 2f32.powi(-24).to_bits());
}

#[test]
fn an_indexed_move_stays_within_the_allocation() {
    let body = |index, instruction| {
        format!("s_set_gpr_idx_on {index}, gpr_idx(SRC0); {instruction}; s_set_gpr_idx_off")
    };
    let stored = format!("{}; global_store_dword v15, v1, s[0:1]", body(13, "v_mov_b32 v1, v2"));
    assert_eq!(Kernel::on(Gfx906, &stored).words()[50], 200);
    let beyond = FaultKind::VgprOutOfRange { register: 16, allocated: 16 };
    assert_eq!(fault_of(Gfx906, &body(14, "v_mov_b32 v1, v2")), beyond);
    assert!(matches!(fault_of(Gfx906, &body(1, "v_not_b32 v1, v2")), FaultKind::Unsupported(_)));
}

#[test]
fn gfx900_rounds_the_product_in_a_mixed_multiply_add() {
    let (factor, addend) = (1.0 + 2f32.powi(-13), -1.0 - 2f32.powi(-12));
    let result = |processor, mnemonic| {
        let body = format!(
            "v_mov_b32 v1, {:#x}; v_mov_b32 v2, {:#x}; {mnemonic} v1, v1, v1, v2;
             global_store_dword v15, v1, s[0:1]",
            factor.to_bits(),
            addend.to_bits()
        );
        f32::from_bits(Kernel::on(processor, &body).words()[0])
    };
    assert_eq!(result(Gfx900, "v_mad_mix_f32"), 0.0);
    assert_eq!(result(Gfx906, "v_fma_mix_f32"), 2f32.powi(-26));
}
