//! Threads that meet at an `mbarrier`, and copies that it tracks.

use crate::program::{Program, UNWRITTEN};

pub fn programs() -> Vec<Program> {
    let mut programs = Vec::new();
    for threads in [1, 32, 100] {
        programs.push(rotation(threads, "test_wait", "%rd1"));
        programs.push(rotation(threads, "test_wait.parity", "%r5"));
    }
    programs.extend([
        dropping_out(),
        pending_counts(),
        tracked_copies(""),
        tracked_copies(".noinc"),
    ]);
    programs.extend([pipeline(), unread_sources()]);
    programs.extend([("%lane", "within a warp"), ("%r9", "between warps")].map(producers));
    programs
}

/// Declares `meeting`, a barrier for `count` arrivals.
fn init(count: u32) -> String {
    format!(
        ".shared .align 8 .b64 meeting;
         setp.eq.u32 %p0, %index, 0; @%p0 mbarrier.init.shared.b64 [meeting], {count};
         bar.sync 0;"
    )
}

/// Arrives, and polls until the phase is over.
const MEET: &str = "{ mbarrier.arrive.shared.b64 %rd1, [meeting];
                      POLL: mbarrier.test_wait.shared.b64 %p1, [meeting], %rd1; @!%p1 bra POLL; }";

/// Passes values round the block, with two phases to a round.
fn rotation(threads: u32, wait: &str, phase: &str) -> Program {
    let meet = format!(
        "{{ mbarrier.arrive.shared.b64 %rd1, [meeting];
            POLL: mbarrier.{wait}.shared.b64 %p1, [meeting], {phase};
            @!%p1 nanosleep.u32 20; @!%p1 bra POLL; xor.b32 %r5, %r5, 1; }}"
    );
    let body = format!(
        ".shared .u32 words[{threads}]; {}
         add.u32 %r0, %index, 37; rem.u32 %r0, %r0, {threads};
         mov.u32 %r1, words; mad.lo.u32 %r2, %r0, 4, %r1; mad.lo.u32 %r1, %index, 4, %r1;
         mov.u32 %out0, %index; mov.u32 %r4, 0; mov.u32 %r5, 0;
         ROUND: st.shared.u32 [%r1], %out0; {meet} ld.shared.u32 %out0, [%r2]; {meet}
         add.u32 %r4, %r4, 1; setp.lt.u32 %p0, %r4, 5; @%p0 bra ROUND;",
        init(threads)
    );
    Program::new(format!("mbarrier.{wait} among {threads} threads"), body, move |thread| {
        [(thread.index + 5 * 37) % threads]
    })
    .launching(2, threads)
}

/// In each of three rounds a quarter of the threads leave, and the rest count themselves.
fn dropping_out() -> Program {
    let body = format!(
        "{} and.b32 %r0, %index, 3; mov.u32 %r1, 0; mov.u32 %out0, 0; mov.u64 %rd0, %memory;
         ROUND: setp.eq.u32 %p0, %r0, %r1;
         @%p0 mbarrier.arrive_drop.shared.b64 _, [meeting]; @%p0 exit;
         red.global.add.u32 [%rd0], 1; {MEET}
         ld.global.u32 %r2, [%rd0]; mad.lo.u32 %out0, %out0, 100, %r2;
         add.u64 %rd0, %rd0, 4; add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 3; @%p0 bra ROUND;",
        init(64)
    );
    Program::new("mbarrier.arrive_drop lowers the count of later phases", body, |thread| {
        [if thread.index % 4 == 3 { (48 * 100 + 32) * 100 + 16 } else { UNWRITTEN }]
    })
}

/// Lanes that arrive together each see a different count.
fn pending_counts() -> Program {
    let body = format!(
        "{} mbarrier.arrive.noComplete.shared.b64 %rd1, [meeting], 1;
         mbarrier.pending_count.b64 %r0, %rd1;
         mad.wide.u32 %rd0, %r0, 4, %memory; red.global.add.u32 [%rd0], 1;
         mbarrier.test_wait.shared.b64 %p1, [meeting], %rd1; selp.u32 %out0, 1, 0, %p1;",
        init(65)
    );
    Program::new("mbarrier.pending_count of lanes that arrive together", body, |_| [0])
        .leaving_memory([vec![0; 2], vec![1; 64], vec![0]].concat())
}

fn tracked_copies(noinc: &str) -> Program {
    let body = format!(
        ".shared .u32 words[64]; {}
         mov.u32 %r0, words; mad.lo.u32 %r1, %index, 4, %r0; mad.wide.u32 %rd0, %index, 4, %memory;
         cp.async.ca.shared.global [%r1], [%rd0], 4;
         cp.async.mbarrier.arrive{noinc}.shared.b64 [meeting];
         cp.async.mbarrier.arrive{noinc}.shared::cta.b64 [meeting];
         cvta.shared.u64 %rd2, meeting; cp.async.mbarrier.arrive{noinc}.b64 [%rd2];
         {MEET}
         xor.b32 %r1, %index, 63; mad.lo.u32 %r1, %r1, 4, %r0; ld.shared.u32 %out0, [%r1];",
        init(if noinc.is_empty() { 64 } else { 4 * 64 })
    );
    Program::new(format!("cp.async.mbarrier.arrive{noinc} tracks copies"), body, |thread| {
        [100 + (thread.index ^ 63)]
    })
    .given_memory(100..164)
}

/// Two buffers: one is filled while the other is read.
fn pipeline() -> Program {
    Program::new(
        "cp.async in two stages",
        ".shared .align 16 .u32 tiles[512];
         mov.u32 %r0, tiles; mad.lo.u32 %r1, %index, 16, %r0; mad.wide.u32 %rd0, %index, 16, %memory;
         xor.b32 %r2, %index, 63; mad.lo.u32 %r2, %r2, 16, %r0;
         cp.async.cg.shared.global [%r1], [%rd0], 16; cp.async.commit_group;
         mov.u32 %out0, 0; mov.u32 %r3, 0; mov.u32 %r4, 0;
         TILE: add.u32 %r7, %r2, %r4; xor.b32 %r4, %r4, 1024; add.u32 %r5, %r1, %r4;
         add.u64 %rd0, %rd0, 1024;
         cp.async.cg.shared.global [%r5], [%rd0], 16; cp.async.commit_group;
         cp.async.wait_group 1; bar.sync 0;
         ld.shared.u32 %r6, [%r7+12]; mad.lo.u32 %out0, %out0, 3, %r6; bar.sync 0;
         add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 4; @%p0 bra TILE;
         cp.async.wait_all;",
        |thread| [(0..4).fold(0, |sum, tile| sum * 3 + 256 * tile + 4 * (thread.index ^ 63) + 3)],
    )
    .given_memory(0..1280)
}

fn unread_sources() -> Program {
    Program::new(
        "cp.async does not touch what it does not read",
        ".shared .align 16 .u32 words[768];
         mov.u32 %r0, words; mad.lo.u32 %r0, %index, 48, %r0;
         st.shared.u32 [%r0+4], 9; st.shared.u32 [%r0+20], 9; st.shared.u32 [%r0+36], 9;
         and.b32 %r1, %index, 1; setp.eq.u32 %p0, %r1, 0; selp.b64 %rd0, %zero, %memory, %p0;
         cp.async.cg.shared.global [%r0], [%rd0], 16, %p0;
         shl.b32 %r2, %r1, 3; cp.async.ca.shared.global [%r0+16], [%rd0], 8, %r2;
         add.u32 %r2, %r1, 4; cp.async.cg.shared.global [%r0+32], [tail], 16, %r2;
         cp.async.wait_all;
         ld.shared.u32 %out0, [%r0+4]; ld.shared.u32 %out1, [%r0+20]; ld.shared.u32 %out2, [%r0+36];",
        |thread| if thread.index % 2 == 0 { [0; 3] } else { [2, 2, 0xff] },
    )
    .declaring(".global .align 16 .b8 tail[5] = {255, 255, 255, 255, 255};")
    .given_memory([1, 2])
}

/// Threads whose `role` is odd only arrive. The others, whose code comes first, only wait.
fn producers((role, place): (&str, &str)) -> Program {
    let body = format!(
        "{} shr.u32 %r9, %index, 5; and.b32 %r0, {role}, 1; setp.eq.u32 %p0, %r0, 1;
         @%p0 bra PRODUCE;
         POLL: mbarrier.test_wait.parity.shared.b64 %p1, [meeting], 0; @!%p1 bra POLL;
         ld.global.u32 %out0, [%memory]; bra DONE;
         PRODUCE: red.global.add.u32 [%memory], 1; mbarrier.arrive.shared.b64 _, [meeting];
         mov.u32 %out0, 32;
         DONE:",
        init(32)
    );
    Program::new(format!("mbarrier with producers and consumers {place}"), body, |_| [32])
}
