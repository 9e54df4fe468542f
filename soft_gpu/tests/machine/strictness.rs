//! Each rule, with a kernel that breaks it and, where the line is fine, one that keeps it.

use cuprous_soft_gpu::machine::{Access, FaultKind, KernelDescriptor, Processor};

use crate::kernel::Kernel;

const BREAK: &str = "s_branch 0";

fn fault_of(body: &str) -> FaultKind {
    Kernel::new(body).fault().kind
}

/// `loads`, then `wait`, then `usage`: the wait `too_lax` leaves `register` pending.
#[track_caller]
fn assert_needs_wait(loads: &str, [too_lax, enough]: [&str; 2], usage: &str, register: &str) {
    // A branch ends what the machine prepares as one piece, and must change nothing.
    for [first, second] in [["", ""], [BREAK, ""], ["", BREAK]] {
        let body = |wait| format!("{loads}; {first}; s_waitcnt {wait}; {second}; {usage}");
        assert_eq!(fault_of(&body(too_lax)), FaultKind::MissingWait { register: register.into() });
        Kernel::new(&body(enough)).words();
    }
}

#[test]
fn vector_loads_come_back_in_order() {
    let loads = "global_load_b64 v[1:2], v15, s[0:1]; scratch_load_b32 v3, off, off";
    assert_needs_wait(loads, ["vmcnt(2) lgkmcnt(0)", "vmcnt(1)"], "v_mov_b32 v4, v2", "v2");
    assert_needs_wait(loads, ["vmcnt(1)", "vmcnt(0)"], "v_mov_b32 v3, 0", "v3");
}

#[test]
fn lds_stores_and_permutes_count_too() {
    let loads = "ds_load_b32 v1, v15; ds_store_b32 v15, v0; ds_bpermute_b32 v2, v15, v0";
    assert_needs_wait(loads, ["vmcnt(0) lgkmcnt(3)", "lgkmcnt(2)"], "v_mov_b32 v4, v1", "v1");
    assert_needs_wait(loads, ["lgkmcnt(1)", "lgkmcnt(0)"], "v_mov_b32 v4, v2", "v2");
}

#[test]
fn only_a_wait_for_zero_covers_a_scalar_load() {
    let loads = "s_load_b32 vcc_lo, s[0:1]; s_load_b32 s5, s[0:1]";
    assert_needs_wait(loads, ["lgkmcnt(1)", "lgkmcnt(0)"], "s_cbranch_vccz 0", "s106");
}

#[test]
fn a_flat_load_needs_the_counter_of_the_space_that_it_reaches() {
    let load = |base| {
        format!(
            "s_mov_b64 s[4:5], {base}; v_mov_b32 v2, s4; v_mov_b32 v3, s5; flat_load_b32 v1, v[2:3]"
        )
    };
    let usage = "v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, v1";
    assert_needs_wait(&load("s[0:1]"), ["lgkmcnt(0)", "vmcnt(0)"], usage, "v1");
    assert_needs_wait(&load("src_shared_base"), ["vmcnt(0)", "lgkmcnt(0)"], usage, "v1");
}

#[test]
fn a_load_may_overwrite_only_a_load_of_its_own_queue() {
    let twice = "global_load_b32 v1, v15, s[0:1]; global_load_b32 v1, v15, s[0:1]";
    assert_needs_wait(twice, ["vmcnt(1)", "vmcnt(0)"], "ds_load_b32 v1, v15", "v1");
}

#[test]
fn a_full_counter_stalls_until_the_oldest_load_is_back() {
    for between in ["", BREAK] {
        let body = |later: usize| {
            let later = "global_load_b32 v2, v15, s[0:1];".repeat(later);
            format!("global_load_b32 v1, v15, s[0:1]; {between}; {later} v_mov_b32 v3, v1")
        };
        assert_eq!(fault_of(&body(62)), FaultKind::MissingWait { register: "v1".into() });
        Kernel::new(&body(63)).words();
    }
}

#[test]
fn where_the_branches_are_changes_no_verdict_on_waits() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut faults = 0;
    const PROGRAMS: usize = 80;
    for _ in 0..PROGRAMS {
        let mut instruction = || {
            let (register, count) = (rng.u8(4..8), rng.u8(..3));
            match rng.u8(..9) {
                0 => format!("global_load_b32 v{register}, v15, s[0:1]"),
                1 => format!("ds_load_b32 v{register}, v15"),
                2 => format!("s_load_b32 s{register}, s[0:1]"),
                3 => "ds_store_b32 v15, v0".to_owned(),
                4 | 5 => format!("s_waitcnt vmcnt({count})"),
                6 | 7 => format!("s_waitcnt lgkmcnt({count})"),
                _ => format!("v_add_nc_u32 v1, s{register}, v{}", 4 + count),
            }
        };
        let instructions: Vec<_> = (0..16).map(|_| instruction()).collect();
        let mut verdict = |share_of_branches: f32| {
            let mut after = || if rng.f32() < share_of_branches { BREAK } else { "s_nop 0" };
            let body: String =
                instructions.iter().map(|it| format!("{it}; {};", after())).collect();
            Kernel::new(&body).run().err()
        };
        let one_by_one = verdict(1.0);
        assert_eq!(verdict(0.25), one_by_one, "{instructions:#?}");
        faults += usize::from(one_by_one.is_some());
    }
    assert!((PROGRAMS / 8..PROGRAMS * 7 / 8).contains(&faults), "{faults} programs fault");
}

#[test]
fn the_first_fault_is_the_one_reported() {
    let body = "ds_load_b32 v1, v15; s_branch 0; ds_store_b32 v15, v0 offset:256; v_mov_b32 v2, v1";
    assert!(matches!(fault_of(body), FaultKind::LdsOutOfBounds { .. }));
}

#[test]
fn every_lane_is_checked_in_both_words_of_its_address() {
    for (word, change) in [("v2", "1024"), ("v2", "-1024"), ("v3", "1")] {
        let body = format!(
            "v_add_co_u32 v2, vcc_lo, s0, v15; v_add_co_ci_u32 v3, null, s1, 0, vcc_lo
            s_mov_b32 exec_lo, 0x200; v_add_nc_u32 {word}, {change}, {word}
            s_mov_b32 exec_lo, -1; global_load_b32 v1, v[2:3], off"
        );
        let fault = Kernel::new(&body).fault();
        assert!(matches!(fault.kind, FaultKind::OutOfBounds { .. }), "{fault}");
        assert_eq!(fault.location.thread, [9, 0, 0]);
    }
}

#[test]
fn a_barrier_waits_for_no_load() {
    let kind = fault_of("ds_load_b32 v1, v15; s_barrier; v_mov_b32 v2, v1");
    assert_eq!(kind, FaultKind::MissingWait { register: "v1".into() });
}

#[test]
fn a_fault_names_the_thread_and_the_instruction() {
    let body = "v_lshl_add_u32 v1, s2, 7, v15; global_store_b32 v1, v0, s[0:1] offset:1";
    let fault = Kernel::new(body).shaped(7, 64).fault();
    let FaultKind::OutOfBounds {
        access: Access::Write,
        address,
        size: 4,
        below: Some((start, 1024)),
    } = fault.kind
    else {
        panic!("{fault}");
    };
    assert_eq!(address - start, 1021);
    let place =
        "block (6,0,0), thread (63,0,0), pc 0x100c: global_store_b32 v1, v0, s[0:1] offset:1";
    assert_eq!(fault.location.to_string(), place);
}

#[test]
fn inactive_lanes_access_nothing() {
    Kernel::new("s_mov_b32 exec_lo, 1; global_load_b32 v1, v15, s[0:1] offset:1020").words();
    Kernel::new("s_mov_b32 exec_lo, 0; ds_store_b32 v15, v0 offset:4096").words();
}

#[test]
fn lds_and_scratch_end_where_the_dispatch_says() {
    let (access, size) = (Access::Read, 4);
    Kernel::new(
        "ds_load_2addr_b32 v[1:2], v15 offset1:32; scratch_load_b32 v3, off, off offset:12",
    )
    .words();
    let kind = fault_of("ds_load_2addr_b32 v[1:2], v15 offset1:33");
    assert_eq!(kind, FaultKind::LdsOutOfBounds { access, offset: 256, size, limit: 256 });
    let kind = fault_of("ds_load_2addr_b32 v[1:2], v15 offset0:32 offset1:33");
    assert_eq!(kind, FaultKind::LdsOutOfBounds { access, offset: 256, size, limit: 256 });
    let kind = fault_of("scratch_load_b32 v1, off, off offset:13");
    assert_eq!(kind, FaultKind::ScratchOutOfBounds { access, offset: 13, size, limit: 16 });
}

#[test]
fn a_scalar_load_may_overrun_only_by_what_widening_adds() {
    Kernel::new("s_load_b128 s[4:7], s[0:1], 1012").words();
    let kind = fault_of("s_load_b128 s[4:7], s[0:1], 1016");
    assert!(matches!(kind, FaultKind::OutOfBounds { size: 16, .. }), "{kind}");
}

#[test]
fn atomics_and_scalar_loads_must_be_aligned() {
    let cases = [
        "global_atomic_add_u32 v15, v0, s[0:1] offset:2",
        "ds_add_u64 v15, v[0:1]",
        "s_load_b32 s4, s[0:1], 2",
    ];
    for body in cases {
        assert!(matches!(fault_of(body), FaultKind::Misaligned { .. }), "{body}");
    }
}

#[test]
fn a_region_s_flags_are_obeyed() {
    let mut kernel = Kernel::new("global_atomic_add_f32 v15, v0, s[0:1]");
    kernel.words();
    kernel.region.fine_grained = true;
    assert!(matches!(kernel.fault().kind, FaultKind::FineGrainedFloatAtomic { .. }));
    kernel.region.read_only = true;
    assert!(matches!(kernel.fault().kind, FaultKind::ReadOnly { access: Access::Atomic, .. }));
}

#[test]
fn a_scalar_load_does_not_see_an_unfinished_store() {
    let body =
        |offset| format!("global_store_b32 v15, v0, s[0:1]; s_load_b32 s4, s[0:1], {offset}");
    assert!(matches!(fault_of(&body(124)), FaultKind::StaleScalarLoad { .. }));
    Kernel::new(&body(128)).words();
}

#[test]
fn registers_end_where_the_descriptor_says() {
    for body in [
        "v_mov_b32 v1, v16",
        "v_lshlrev_b64 v[15:16], 1, 1",
        "s_mov_b32 m0, 6; v_movrels_b32 v1, v10",
    ] {
        assert_eq!(fault_of(body), FaultKind::VgprOutOfRange { register: 16, allocated: 16 });
    }
}

#[test]
fn unwritten_state_is_seeded_garbage() {
    let reads = [
        "v_mov_b32 v1, v9",
        "v_mov_b32 v1, s9",
        "ds_load_b32 v1, v15",
        "scratch_load_b32 v1, off, off",
    ];
    for read in reads {
        let mut kernel = Kernel::storing_v1(&format!("{read}; s_waitcnt 0"));
        let first = kernel.words();
        assert!(!first[..32].contains(&0), "{read}");
        assert_eq!(kernel.words(), first);
        kernel.seed += 1;
        assert_ne!(kernel.words(), first, "{read}");
    }
}

#[test]
fn what_is_not_modelled_faults_only_when_reached() {
    Kernel::new("s_branch 1; s_ttracedata").words();
    let cases = [
        ("s_ttracedata", "SOPP opcode 58"),
        ("s_getreg_b32 s4, hwreg(HW_REG_TRAPSTS)", "reading hardware register 3"),
        ("s_sendmsg sendmsg(MSG_INTERRUPT)", "message 1"),
        (
            "v_add_f32_e64 v1, v0, v0 mul:2",
            "an output modifier in a mode in which hardware may ignore it",
        ),
    ];
    for (body, what) in cases {
        assert_eq!(fault_of(body), FaultKind::Unsupported(what.into()));
    }
}

#[test]
fn traps_and_wild_jumps_fault() {
    assert_eq!(fault_of("s_trap 2"), FaultKind::Trap { id: 2 });
    let into_a_literal = "s_branch 1; s_mov_b32 s4, 0x12345678";
    assert_eq!(fault_of(into_a_literal), FaultKind::BadJump { target: 0x100c });
}

#[test]
fn a_descriptor_for_waves_of_64_is_refused() {
    let error = KernelDescriptor::parse(Processor::Gfx1100, &[0; 64]).unwrap_err();
    assert!(error.to_string().contains("waves of 64 lanes"), "{error}");
}
