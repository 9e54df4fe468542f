//! Warps that are partial, divergent or partly exited.

use crate::program::{Program, UNWRITTEN};
use crate::reference::warp::ballot;

pub fn programs() -> Vec<Program> {
    vec![
        partial_warp(),
        exited_lanes(),
        result_used_by_one_lane(),
        divergent_loop(),
        merged_loops(),
        reconvergence(),
        warp_barrier(),
    ]
}

/// Collective operations with a full mask, whose members are therefore the `live` lanes.
const OVER_LIVE_LANES: &str = "
    mov.pred %p1, 1;
    vote.sync.ballot.b32 %out0, %p1, -1;
    vote.sync.all.pred %p2, %p1, -1; selp.u32 %out1, 1, 0, %p2;
    vote.sync.uni.pred %p2, %p1, -1; selp.u32 %out2, 1, 0, %p2;
    match.all.sync.b32 %out3|%p2, 5, -1;
    match.any.sync.b32 %out4, 5, -1;
    redux.sync.add.u32 %out5, 1, -1;
    redux.sync.and.b32 %out6, 0xf0, -1;
    shfl.sync.idx.b32 %out7, %index, 1, 31, -1;";

fn over_live_lanes(live: u32, index: u32) -> [u32; 8] {
    [live, 1, 1, live, live, live.count_ones(), 0xf0, index / 32 * 32 + 1]
}

fn partial_warp() -> Program {
    Program::new("a partial last warp", OVER_LIVE_LANES, |thread| {
        over_live_lanes(if thread.index < 32 { u32::MAX } else { 0xff }, thread.index)
    })
    .launching(2, 40)
}

fn exited_lanes() -> Program {
    let body =
        format!("rem.u32 %r0, %lane, 3; setp.eq.u32 %p0, %r0, 0; @%p0 exit;{OVER_LIVE_LANES}");
    Program::new("exited lanes take no part", body, |thread| match thread.lane() % 3 {
        0 => [UNWRITTEN; 8],
        _ => over_live_lanes(ballot(u32::MAX, |lane| lane % 3 != 0), thread.index),
    })
}

/// The operations must not sink into the branch, where the other lanes are inactive.
fn result_used_by_one_lane() -> Program {
    Program::new(
        "a shuffle whose result one lane uses",
        "mul.lo.u32 %r0, %index, 7;
         shfl.sync.down.b32 %r1, %r0, 1, 31, -1;
         setp.gt.u32 %p1, %lane, 27; vote.sync.ballot.b32 %r2, %p1, -1;
         mov.u32 %out0, 0;
         setp.ne.u32 %p0, %lane, 0; @%p0 bra DONE;
         st.global.u32 [%memory], %r2; mov.u32 %out0, %r1;
         DONE:",
        |thread| [if thread.lane() == 0 { 7 * (thread.index + 1) } else { 0 }],
    )
    .leaving_memory([0xf000_0000])
}

/// Lanes leave in different rounds, and each keeps the values of its own last round.
fn divergent_loop() -> Program {
    Program::new(
        "collectives in a loop that lanes leave one by one",
        "mov.u32 %r0, 0; mov.u32 %out0, -1; mov.u32 %out1, 0;
         ROUND: setp.le.u32 %p0, %r0, %lane;
         vote.sync.ballot.b32 %r1, %p0, %out0;
         @!%p0 bra DONE;
         mov.u32 %out0, %r1;
         shfl.sync.idx.b32 %r2, %lane, %r0, 31, %r1; add.u32 %out1, %out1, %r2;
         add.u32 %r0, %r0, 1; bra ROUND;
         DONE:",
        |thread| [u32::MAX << thread.lane(), (0..=thread.lane()).sum()],
    )
}

/// As nvcc writes a loop whose length differs by lane inside a loop that shuffles: with one header.
fn merged_loops() -> Program {
    Program::new(
        "a shuffle after an inner loop that shares its header",
        "mov.u32 %out0, 0; mov.u32 %r0, 0; mov.u32 %r1, 0; and.b32 %r2, %lane, 3;
         HEAD: add.u32 %out0, %out0, %r1; setp.lt.u32 %p0, %r1, %r2; add.u32 %r1, %r1, 1; @%p0 bra HEAD;
         shfl.sync.bfly.b32 %out0, %out0, 1, 31, -1;
         mov.u32 %r1, 0; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 3; @%p0 bra HEAD;",
        |thread| {
            let added = |lane: u32| (0..=lane % 4).sum::<u32>();
            [2 * added(thread.lane() ^ 1) + added(thread.lane())]
        },
    )
}

fn reconvergence() -> Program {
    Program::new(
        "lanes meet again after a branch",
        "and.b32 %r0, %lane, 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra EVEN;
         shfl.sync.bfly.b32 %out0, %lane, 2, 31, 0xaaaaaaaa; bra JOIN;
         EVEN: redux.sync.max.u32 %out0, %lane, 0x55555555;
         JOIN: shfl.sync.bfly.b32 %out1, %out0, 1, 31, -1;
         // The second test of the same predicate must not pull the shuffle into the arms.
         @%p0 bra DONE; add.u32 %out1, %out1, 100;
         DONE:",
        |thread| match thread.lane() {
            lane if lane % 2 == 0 => [30, lane ^ 3],
            lane => [lane ^ 2, 130],
        },
    )
}

fn warp_barrier() -> Program {
    Program::new(
        "bar.warp.sync orders shared memory",
        ".shared .u32 words[64];
         mov.u32 %r0, words; mad.lo.u32 %r1, %index, 4, %r0;
         xor.b32 %r2, %index, 1; mad.lo.u32 %r2, %r2, 4, %r0;
         st.shared.u32 [%r1], %index;
         bar.warp.sync -1;
         ld.shared.u32 %out0, [%r2];
         bar.warp.sync -1;
         mov.u32 %out1, 0;
         setp.ge.u32 %p0, %lane, 16; @%p0 bra DONE;
         add.u32 %r3, %index, 100; st.shared.u32 [%r1], %r3;
         bar.warp.sync 0xffff;
         ld.shared.u32 %out1, [%r2];
         DONE:",
        |thread| [thread.index ^ 1, if thread.lane() < 16 { (thread.index ^ 1) + 100 } else { 0 }],
    )
}
