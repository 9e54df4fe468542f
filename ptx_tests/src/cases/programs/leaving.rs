//! Lanes that wait for lanes which leave, or which come to one instruction with other masks.

use crate::program::{Program, UNWRITTEN};

pub fn programs() -> Vec<Program> {
    let in_one_warp = [
        Program::new(
            "a poll with bar.warp.sync, for a lane that writes and exits",
            "setp.ne.u32 %p0, %lane, 0; @%p0 bra POLL; st.volatile.global.u32 [%memory], 5; ret;
             POLL: bar.warp.sync -1; ld.volatile.global.u32 %out0, [%memory];
             setp.eq.u32 %p0, %out0, 0; @%p0 bra POLL;",
            |thread| [if thread.lane() == 0 { UNWRITTEN } else { 5 }],
        ),
        Program::new(
            "a lock whose losers meet, and whose winner exits",
            "SPIN: atom.acquire.gpu.global.cas.b32 %r0, [%memory], 0, 1; setp.eq.u32 %p0, %r0, 0;
             @%p0 bra HELD; bar.warp.sync -1; bra SPIN;
             HELD: ld.global.u32 %r1, [%memory+4]; add.u32 %r1, %r1, 1; st.global.u32 [%memory+4], %r1;
             st.release.gpu.global.u32 [%memory], 0; mov.u32 %out0, 1;",
            |_| [1],
        )
        .leaving_memory([0, 32]),
        Program::new(
            "one shfl.sync with masks that overlap but differ",
            "setp.lt.u32 %p0, %lane, 16; selp.b32 %r0, 0xffff, -1, %p0; selp.b32 %r1, 0, 16, %p0;
             shfl.sync.bfly.b32 %out0, %lane, %r1, 31, %r0;
             @%p0 add.u32 %r2, %out0, 100; @%p0 shfl.sync.bfly.b32 %out0, %r2, 16, 31, -1;",
            |thread| [if thread.lane() < 16 { thread.lane() + 16 } else { thread.lane() - 16 + 100 }],
        ),
        Program::new(
            "a value swapped along a chain of pairs",
            "sub.s32 %r0, %lane, 1; max.s32 %r0, %r0, 0; min.s32 %r1, %lane, 30; mov.u32 %out0, %lane;
             NEXT: shl.b32 %r2, 3, %r0; mad.lo.s32 %r3, %r0, 2, 1; sub.s32 %r3, %r3, %lane;
             shfl.sync.idx.b32 %out0, %out0, %r3, 31, %r2;
             add.s32 %r0, %r0, 1; setp.le.s32 %p0, %r0, %r1; @%p0 bra NEXT;",
            |thread| [(thread.lane() + 1) % 32],
        ),
    ];
    let after_exits = ["barrier.sync 0", "bar.warp.sync -1"].map(|meeting| {
        Program::new(
            format!("{meeting} waits for lanes that write and then exit"),
            format!(
                "setp.lt.u32 %p0, %lane, 16; @%p0 bra WRITE;
                 {meeting}; ld.volatile.global.u32 %out0, [%memory]; bra DONE;
                 WRITE: st.volatile.global.u32 [%memory], 7; membar.gl; ret; DONE:"
            ),
            |thread| [if thread.lane() < 16 { UNWRITTEN } else { 7 }],
        )
    });
    let programs =
        in_one_warp.into_iter().chain(after_exits).map(|program| program.launching(1, 32));
    programs.chain([rows_in_both_arms(), stack_in_a_function_that_locks()]).collect()
}

fn rows_in_both_arms() -> Program {
    let program = Program::new(
        "shfl.sync in both arms of a branch on the row",
        "mov.u32 %r0, %tid.y; and.b32 %r0, %r0, 1; setp.eq.u32 %p0, %r0, 1; @%p0 bra ODD;
         shfl.sync.bfly.b32 %out0, %index, 16, 31, -1; bra DONE;
         ODD: shfl.sync.bfly.b32 %r1, %index, 16, 31, -1; add.u32 %out0, %r1, 100; DONE:",
        |thread| [(thread.index ^ 16) + thread.index / 16 % 2 * 100],
    );
    Program { block: [16, 4, 1], ..program }
}

/// Each call must give its stack back, or the later ones overflow.
fn stack_in_a_function_that_locks() -> Program {
    Program::new(
        "alloca in a function that takes a lock, called many times",
        "mov.u32 %out0, 0;
         AGAIN: call add_one, (%memory); add.u32 %out0, %out0, 1; setp.lt.u32 %p0, %out0, 40; @%p0 bra AGAIN;",
        |_| [40],
    )
    .declaring(
        ".func add_one(.reg .b64 lock) {
             .reg .b32 old, cell; .reg .pred taken;
             alloca.u32 cell, 400; st.local.u32 [cell+396], 1;
             SPIN: atom.acquire.gpu.global.cas.b32 old, [lock], 0, 1; setp.ne.u32 taken, old, 0; @taken bra SPIN;
             ld.local.u32 cell, [cell+396];
             ld.global.u32 old, [lock+4]; add.u32 old, old, cell; st.global.u32 [lock+4], old;
             st.release.gpu.global.u32 [lock], 0;
         }",
    )
    .launching(1, 4)
    .leaving_memory([0, 160])
}
