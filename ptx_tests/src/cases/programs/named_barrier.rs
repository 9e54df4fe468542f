//! Barriers for a part of a block, and warps that arrive without waiting.

use itertools::iproduct;

use crate::program::{Program, UNWRITTEN};

/// The opcode, and what follows the action.
const SPELLINGS: [(&str, &str); 6] = [
    ("bar", ""),
    ("bar.cta", ""),
    ("barrier", ""),
    ("barrier", ".aligned"),
    ("barrier.cta", ""),
    ("barrier.cta", ".aligned"),
];

pub fn programs() -> Vec<Program> {
    let mut programs = vec![
        sixteen_pairs(),
        while_others_poll(),
        changing_counts(),
        partial_warps(),
        a_late_partial_warp(),
        late_exits(),
        in_a_function(),
        warps_at_different_instructions(),
    ];
    programs.extend(SPELLINGS.map(producer_and_consumer));
    programs.extend(SPELLINGS.map(reductions_in_groups));
    programs
}

/// `%r1` becomes the thread's word of `words`, and `%r2` that of the thread `index ^ distance`.
fn words(threads: u32, distance: u32) -> String {
    format!(
        ".shared .u32 words[{threads}];
         mov.u32 %r0, words; mad.lo.u32 %r1, %index, 4, %r0;
         xor.b32 %r2, %index, {distance}; mad.lo.u32 %r2, %r2, 4, %r0;"
    )
}

/// Each pair of warps has a barrier of its own, and a number of rounds of its own.
fn sixteen_pairs() -> Program {
    let body = format!(
        "{} shr.u32 %r3, %index, 6; cvt.u32.u64 %r4, %zero; add.u32 %r4, %r4, 64;
         mov.u32 %out0, %index; mov.u32 %r5, 0;
         ROUND: st.shared.u32 [%r1], %out0; barrier.sync %r3, %r4;
         ld.shared.u32 %out0, [%r2]; add.u32 %out0, %out0, 1000; barrier.sync %r3, 64;
         setp.lt.u32 %p0, %r5, %r3; add.u32 %r5, %r5, 1; @%p0 bra ROUND;",
        words(1024, 32)
    );
    Program::new("sixteen barriers, with ids and counts in registers", body, |thread| {
        let rounds = thread.index / 64 + 1;
        [(thread.index ^ (rounds % 2 * 32)) + 1000 * rounds]
    })
    .launching(2, 1024)
}

fn while_others_poll() -> Program {
    let body = format!(
        "{} setp.ge.u32 %p0, %index, 64; @%p0 bra POLL;
         st.shared.u32 [%r1], %index; bar.sync 1, 64; ld.shared.u32 %out0, [%r2];
         st.volatile.global.u32 [%memory], 7; bra DONE;
         POLL: ld.volatile.global.u32 %out0, [%memory]; setp.eq.u32 %p0, %out0, 0; @%p0 bra POLL;
         DONE:",
        words(128, 32)
    );
    Program::new("two warps pass a barrier while two others poll", body, |thread| {
        [if thread.index < 64 { thread.index ^ 32 } else { 7 }]
    })
    .launching(1, 128)
}

/// One barrier serves four warps, then three, two and one.
fn changing_counts() -> Program {
    Program::new(
        "one barrier with a different count each time",
        "mov.u32 %r0, 128; mov.u64 %rd0, %memory; mov.u32 %out0, 0;
         ROUND: setp.ge.u32 %p0, %index, %r0; @%p0 bra DONE;
         red.global.add.u32 [%rd0], 1; bar.sync 3, %r0;
         ld.global.u32 %r1, [%rd0]; add.u32 %out0, %out0, %r1;
         add.u64 %rd0, %rd0, 4; sub.u32 %r0, %r0, 32; bra ROUND;
         DONE: bar.sync 0;",
        |thread| [[128, 96, 64, 32].into_iter().filter(|&count| thread.index < count).sum()],
    )
    .launching(1, 128)
}

/// A warp counts as 32 threads, however many of them exist or live.
fn partial_warps() -> Program {
    Program::new(
        "partial warps count in full",
        "setp.lt.u32 %p0, %index, 5; @%p0 exit;
         red.global.add.u32 [%memory], 1; bar.sync 2, 64; ld.global.u32 %out0, [%memory];
         bar.red.popc.u32 %out1, 2, 64, !%p0;
         bar.red.and.pred %p1, 2, 64, !%p0; selp.u32 %out2, 1, 0, %p1;",
        |thread| if thread.index < 5 { [UNWRITTEN; 3] } else { [35, 35, 1] },
    )
    .launching(1, 40)
}

/// One barrier serves two warps and then the whole block, whose last warp is partial and slow.
fn a_late_partial_warp() -> Program {
    Program::new(
        "a barrier with and without a count waits for a partial warp",
        "cvt.u32.u64 %r2, %zero; setp.ge.u32 %p0, %index, 64; @%p0 bra SLOW;
         barrier.sync %r2, 64; st.volatile.global.u32 [%memory+8], 1; bra MEET;
         SLOW: ld.volatile.global.u32 %r0, [%memory+8]; setp.eq.u32 %p1, %r0, 0; @%p1 bra SLOW;
         DELAY: nanosleep.u32 100; atom.global.add.u32 %r1, [%memory+4], 1;
         add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 200; @%p1 bra DELAY;
         MEET: red.global.add.u32 [%memory], 1; barrier.sync %r2; ld.global.u32 %out0, [%memory];",
        |_| [72],
    )
    .launching(1, 72)
}

/// The first warp ends only when the others are about to wait for the whole block.
fn late_exits() -> Program {
    Program::new(
        "a warp that exits releases a barrier, in a kernel with counted ones",
        "setp.ge.u32 %p0, %index, 32; @%p0 bra STAY;
         bar.sync 1, 96; mov.u32 %r0, 0;
         DELAY: atom.global.add.u32 %r1, [%memory+4], 1;
         add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 50; @%p1 bra DELAY;
         exit;
         STAY: bar.arrive 1, 96; red.global.add.u32 [%memory], 1;
         bar.sync 0; ld.global.u32 %out0, [%memory];
         setp.ge.u32 %p1, %index, 72; @%p1 ret;
         bar.red.popc.u32 %out1, 0, %p0;
         bar.red.and.pred %p1, 0, %p0; selp.u32 %out2, 1, 0, %p1;",
        |thread| if (32..72).contains(&thread.index) { [64, 40, 1] } else { [UNWRITTEN; 3] },
    )
    .launching(1, 96)
}

fn in_a_function() -> Program {
    let body = format!(
        "{} shr.u32 %r3, %index, 6; add.u32 %r3, %r3, 1;
         call (%out0), swap, (%r1, %r2, %r3, %index);
         add.u32 %r4, %out0, 500; call (%out1), swap, (%r1, %r2, %r3, %r4);",
        words(128, 63)
    );
    Program::new("counted barriers in a function", body, |thread| {
        [thread.index ^ 63, thread.index + 500]
    })
    .declaring(
        ".func (.reg .b32 got) swap(.reg .b32 own, .reg .b32 other, .reg .b32 id, .reg .b32 value)
         {
             st.shared.u32 [own], value; bar.sync id, 64;
             ld.shared.u32 got, [other]; bar.sync id, 64;
             ret;
         }",
    )
    .launching(2, 128)
}

fn warps_at_different_instructions() -> Program {
    let body = format!(
        "{} setp.lt.u32 %p0, %index, 32; @%p0 bra FIRST;
         st.shared.u32 [%r1], 5; barrier.sync 0; ld.shared.u32 %out0, [%r2]; bra DONE;
         FIRST: st.shared.u32 [%r1], %index; barrier.sync 0; ld.shared.u32 %out0, [%r2];
         add.u32 %out0, %out0, 100;
         DONE:",
        words(64, 32)
    );
    Program::new("two warps meet at different barrier instructions", body, |thread| {
        [if thread.index < 32 { 105 } else { thread.index - 32 }]
    })
}

/// The manual's pattern, through one buffer, while a third warp takes no part.
fn producer_and_consumer((opcode, aligned): (&str, &str)) -> Program {
    let [sync, arrive] = ["sync", "arrive"].map(|action| format!("{opcode}.{action}{aligned}"));
    let body = format!(
        "{} mov.u32 %out0, 0; mov.u32 %r3, 0;
         setp.ge.u32 %p0, %index, 64; @%p0 bra DONE;
         setp.ge.u32 %p0, %index, 32; @%p0 bra PRODUCE;
         CONSUME: {sync} 1, 64; ld.shared.u32 %r4, [%r2]; {arrive} 2, 64;
         mad.lo.u32 %out0, %out0, 3, %r4;
         add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 6; @%p0 bra CONSUME; bra DONE;
         PRODUCE: mul.lo.u32 %r4, %index, %r3; st.shared.u32 [%r1], %r4; {arrive} 1, 64; {sync} 2, 64;
         add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 6; @%p0 bra PRODUCE;
         DONE: {sync} 0;",
        words(96, 32)
    );
    Program::new(format!("{arrive} between a producer and a consumer"), body, |thread| {
        let consumed = (0..6).fold(0, |sum, round| sum * 3 + (thread.index + 32) * round);
        [if thread.index < 32 { consumed } else { 0 }]
    })
    .launching(2, 96)
}

/// Two groups of two warps reduce at once, several times in a row, and then the whole block does.
fn reductions_in_groups((opcode, aligned): (&str, &str)) -> Program {
    let mut body =
        "shr.u32 %r0, %index, 6; add.u32 %r0, %r0, 4; setp.lt.u32 %p0, %index, 80;\n".to_owned();
    for (n, (barrier, not)) in iproduct!(["%r0, 64", "0"], ["", "!"]).enumerate() {
        let [count, all, any] = [0, 1, 2].map(|offset| format!("%out{}", 3 * n + offset));
        body += &format!(
            "{opcode}.red.popc{aligned}.u32 {count}, {barrier}, {not}%p0;
             {opcode}.red.and{aligned}.pred %p1, {barrier}, {not}%p0; selp.u32 {all}, 1, 0, %p1;
             {opcode}.red.or{aligned}.pred %p1, {barrier}, {not}%p0; selp.u32 {any}, 1, 0, %p1;\n"
        );
    }
    Program::new(format!("{opcode}.red{aligned} in two groups"), body, |thread| {
        let ayes = if thread.index < 64 { 64 } else { 16 };
        let votes = [(ayes, 64), (64 - ayes, 64), (80, 128), (48, 128)];
        votes.map(|(ayes, all)| [ayes, (ayes == all).into(), (ayes > 0).into()]).concat()
    })
    .launching(2, 128)
}
