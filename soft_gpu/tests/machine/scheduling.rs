//! How waves and blocks take turns, wait for each other, and see each other's stores.

use std::collections::BTreeSet;

use cuprous_soft_gpu::machine::{Class, FaultKind};

use crate::kernel::Kernel;

/// Leaves one lane active, with zero in v2 and one in v3.
const ONE_LANE: &str = "s_mov_b32 exec_lo, 1; v_mov_b32 v2, 0; v_mov_b32 v3, 1";

/// Loops until the buffer's first word equals `value`.
fn spin_until(value: &str) -> String {
    format!(
        "spin: global_load_b32 v1, v2, s[0:1] glc; s_waitcnt vmcnt(0)
        v_cmp_ne_u32 vcc_lo, {value}, v1; s_cbranch_vccnz spin"
    )
}

/// Each thread stores its number, meets the others, and reads that of the other wave's thread.
fn exchanges_correctly(store: &str, wait: &str, load: &str) -> bool {
    let body = format!("{store}; {wait}; s_barrier; v_xor_b32 v2, 128, v15; {load}; s_waitcnt 0");
    let words = Kernel::storing_v1(&body).shaped(1, 64).words();
    (0..64).all(|thread| words[thread] == thread as u32 ^ 32)
}

#[test]
fn a_barrier_without_a_wait_gives_stale_data() {
    let cases = [
        ("ds_store_b32 v15, v0", "s_waitcnt lgkmcnt(0)", "ds_load_b32 v1, v2"),
        (
            "global_store_b32 v15, v0, s[0:1] offset:512",
            "s_waitcnt_vscnt null, 0",
            "global_load_b32 v1, v2, s[0:1] offset:512",
        ),
    ];
    for (store, wait, load) in cases {
        assert!(exchanges_correctly(store, wait, load), "{store}");
        assert!(!exchanges_correctly(store, "s_waitcnt vmcnt(0)", load), "{store}");
    }
}

#[test]
fn a_wave_sees_its_own_stores_at_once() {
    let body =
        "global_store_b32 v15, v15, s[0:1] offset:512; global_store_b32 v15, v0, s[0:1] offset:512
        v_xor_b32 v2, 4, v15; global_load_b32 v1, v2, s[0:1] offset:512; s_waitcnt vmcnt(0)";
    assert_eq!(Kernel::storing_v1(body).words()[..4], [1, 0, 3, 2]);
}

#[test]
fn a_barrier_counts_waves_and_leaves_out_those_that_have_ended() {
    let body = "v_cmp_gt_u32 vcc_lo, 32, v0; s_cbranch_vccz stay; s_endpgm
        stay: s_mov_b32 exec_lo, 0; s_barrier; s_mov_b32 exec_lo, -1; v_mov_b32 v1, 7";
    let words = Kernel::storing_v1(body).shaped(1, 96).words();
    assert_eq!([words[31], words[32], words[95]], [0, 7, 7]);
}

#[test]
fn the_seed_orders_the_waves() {
    let body = "s_mov_b32 exec_lo, 1; v_mov_b32 v2, 0; global_atomic_swap_b32 v2, v0, s[0:1]";
    let mut kernel = Kernel::new(body).shaped(1, 128);
    let last_writer = |seed| {
        kernel.seed = seed;
        kernel.words()[0]
    };
    assert_eq!((0..40).map(last_writer).collect::<BTreeSet<_>>(), [0, 32, 64, 96].into());
}

#[test]
fn a_partial_wave_has_only_its_threads_active() {
    let words = Kernel::new("v_mov_b32 v1, exec_lo; global_store_b32 v15, v1, s[0:1]")
        .shaped(1, 35)
        .words();
    assert_eq!(words[31..36], [!0, 7, 7, 7, 0]);
}

#[test]
fn atomics_from_all_cores_add_up_and_are_counted() {
    let kernel =
        Kernel::new("v_mov_b32 v2, 0; global_atomic_add_u32 v2, v0, s[0:1]").shaped(3000, 64);
    let (words, counts) = kernel.run().unwrap();
    assert_eq!(words[0], 3000 * (0..64).sum::<u32>());
    assert_eq!([counts.of(Class::Global), counts.total()], [6000, 4 * 6000]);
}

#[test]
fn a_block_may_wait_for_the_one_before() {
    let body = format!("{ONE_LANE}; {}; global_atomic_add_u32 v2, v3, s[0:1]", spin_until("s2"));
    assert_eq!(Kernel::new(&body).shaped(50, 32).words()[0], 50);
}

#[test]
fn resident_blocks_may_wait_for_each_other() {
    let arrive = "global_atomic_add_u32 v2, v3, s[0:1]";
    let body = format!("{ONE_LANE}; {arrive}; {}; {arrive} offset:4", spin_until("5"));
    assert_eq!(Kernel::new(&body).shaped(5, 32).words()[..2], [5, 5]);
}

/// The lane that holds the lock cannot leave the loop before the others do.
#[test]
fn a_lock_among_the_lanes_of_one_wave_hangs() {
    let body = "v_mov_b32 v2, 0; v_mov_b32 v3, 1
        take: global_atomic_swap_b32 v1, v2, v3, s[0:1] glc; s_waitcnt vmcnt(0)
        v_cmpx_ne_u32 0, v1; s_cbranch_execnz take";
    assert_eq!(Kernel::new(body).fault().kind, FaultKind::Hang);
}
