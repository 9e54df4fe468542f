//! Lanes of one warp that meet at different instructions, or in different turns of a loop.

use crate::program::{Program, Thread, UNWRITTEN};

/// Statements that make `%out0` of `%r0`, and what they give a thread when every thread's `%r0` is
/// `value` of its index.
type Meeting = (&'static str, &'static str, fn(u32, &dyn Fn(u32) -> u32) -> u32);

fn warp_of(index: u32) -> std::ops::Range<u32> {
    index & !31..(index | 31) + 1
}

const MEETINGS: [Meeting; 8] = [
    ("shfl.sync", "shfl.sync.bfly.b32 %out0, %r0, 1, 31, -1;", |index, value| value(index ^ 1)),
    (
        "vote.sync",
        "and.b32 %r0, %r0, 4; setp.ne.u32 %p7, %r0, 0; vote.sync.ballot.b32 %out0, %p7, -1;",
        |index, value| warp_of(index).map(|other| (value(other) >> 2 & 1) << (other % 32)).sum(),
    ),
    ("match.sync", "and.b32 %r0, %r0, 12; match.any.sync.b32 %out0, %r0, -1;", |index, value| {
        let equal = warp_of(index).filter(|&other| value(other) & 12 == value(index) & 12);
        equal.map(|other| 1 << (other % 32)).sum()
    }),
    ("redux.sync", "redux.sync.add.u32 %out0, %r0, -1;", |index, value| {
        warp_of(index).map(value).sum()
    }),
    (
        "elect.sync",
        "elect.sync _|%p7, -1; selp.u32 %r0, 1, 0, %p7; redux.sync.add.u32 %out0, %r0, -1;",
        |_, _| 1,
    ),
    (
        "bar.warp.sync",
        "st.shared.u32 [%r10], %r0; bar.warp.sync -1; ld.shared.u32 %out0, [%r11];",
        |index, value| value(index ^ 1),
    ),
    (
        "barrier.sync",
        "st.shared.u32 [%r10], %r0; barrier.sync 0; ld.shared.u32 %out0, [%r12];",
        |index, value| value(index ^ 33),
    ),
    (
        "barrier.red",
        "and.b32 %r0, %r0, 4; setp.ne.u32 %p7, %r0, 0; barrier.red.popc.u32 %out0, 0, %p7;",
        |_, value| (0..64).map(|other| value(other) >> 2 & 1).sum(),
    ),
];

/// The thread's own word, its neighbour's, and that of a thread in the other warp.
const WORDS: &str = ".shared .u32 words[64]; mov.u32 %r9, words; mad.lo.u32 %r10, %index, 4, %r9;
                     xor.b32 %r11, %index, 1; mad.lo.u32 %r11, %r11, 4, %r9;
                     xor.b32 %r12, %index, 33; mad.lo.u32 %r12, %r12, 4, %r9;";

pub fn programs() -> Vec<Program> {
    let mut programs = Vec::from(MEETINGS.map(in_two_arms));
    programs.extend(MEETINGS.map(in_three_arms));
    programs.extend([
        under_opposite_guards(),
        in_different_turns(),
        after_an_unrolled_loop(),
        in_a_function_called_from_both_arms(),
        in_a_function_and_in_its_caller(),
        halves_with_their_own_masks(),
        with_a_lane_that_exits_instead(),
        at_a_counted_barrier(),
        one_keeps_a_size_and_one_an_address(),
    ]);
    programs
}

fn in_two_arms((name, meeting, result): Meeting) -> Program {
    let body = format!(
        "{WORDS} and.b32 %r1, %index, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra EVEN;
         mul.lo.u32 %r0, %index, 3; {meeting} not.b32 %out1, %out0; bra DONE;
         EVEN: add.u32 %r0, %index, 100; {meeting} neg.s32 %out1, %out0;
         DONE:"
    );
    Program::new(
        format!("{name} in both arms of a branch"),
        body,
        move |Thread { index, .. }| {
            let got = result(index, &|index| if index % 2 == 0 { index + 100 } else { index * 3 });
            [got, if index % 2 == 0 { got.wrapping_neg() } else { !got }]
        },
    )
}

/// The lanes change arms from one round to the next.
fn in_three_arms((name, meeting, result): Meeting) -> Program {
    let arm =
        |label, factor| format!("{label}: mul.lo.u32 %r0, %index, {factor}; {meeting} bra JOIN;");
    let body = format!(
        "{WORDS} mov.u32 %r2, 0; mov.u32 %out1, 0; arms: .branchtargets A, B, C;
         ROUND: add.u32 %r1, %index, %r2; rem.u32 %r1, %r1, 3; brx.idx %r1, arms;
         {} {} {}
         JOIN: xor.b32 %out1, %out1, %out0; barrier.sync 1;
         add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 2; @%p0 bra ROUND;",
        arm("A", 1),
        arm("B", 5),
        arm("C", 9)
    );
    Program::new(format!("{name} in three arms, in a loop"), body, move |thread| {
        let [first, second] = [0, 1]
            .map(|round| result(thread.index, &|index| index * (1 + (index + round) % 3 * 4)));
        [second, first ^ second]
    })
}

fn under_opposite_guards() -> Program {
    Program::new(
        "shfl.sync under opposite guards",
        "setp.lt.u32 %p0, %lane, 16; add.u32 %r0, %index, 100;
         @%p0 shfl.sync.bfly.b32 %out0, %index, 16, 31, -1;
         @!%p0 shfl.sync.bfly.b32 %out0, %r0, 17, 31, -1;",
        |thread| [if thread.lane() < 16 { (thread.index ^ 16) + 100 } else { thread.index ^ 17 }],
    )
}

fn in_different_turns() -> Program {
    Program::new(
        "one shfl.sync in different turns of a loop",
        "and.b32 %r1, %lane, 3; mov.u32 %r0, 0;
         TURN: setp.ne.u32 %p0, %r0, %r1; @%p0 bra SKIP;
         mad.lo.u32 %r2, %r0, 100, %index; shfl.sync.bfly.b32 %out0, %r2, 1, 31, -1;
         SKIP: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 4; @%p0 bra TURN;",
        |thread| [(thread.index ^ 1) % 4 * 100 + (thread.index ^ 1)],
    )
}

/// As a compiler unrolls a loop of four turns for which lanes have different starting points.
fn after_an_unrolled_loop() -> Program {
    let turn =
        "redux.sync.add.u32 %r2, %r0, -1; mad.lo.u32 %out0, %out0, 3, %r2; add.u32 %r0, %r0, 1;";
    let body = format!(
        "and.b32 %r0, %lane, 1; add.u32 %r1, %r0, 4; mov.u32 %out0, 0;
         setp.eq.u32 %p0, %r0, 0; @%p0 bra TWICE;
         {turn}
         TWICE: {turn} {turn} add.u32 %r3, %r0, 2; setp.le.u32 %p0, %r3, %r1; @%p0 bra TWICE;
         setp.eq.u32 %p0, %r0, %r1; @%p0 bra DONE;
         {turn}
         DONE:"
    );
    Program::new("redux.sync in an unrolled loop that lanes enter apart", body, |_| {
        [(0..4).fold(0, |total, turn| total * 3 + 16 + 32 * turn)]
    })
}

const NEIGHBOUR: &str = ".func (.reg .b32 got) neighbour(.reg .b32 value)
                         { shfl.sync.bfly.b32 got, value, 1, 31, -1; ret; }";

fn even_and_odd(name: &str, even: &str) -> Program {
    let body = format!(
        "and.b32 %r1, %index, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra EVEN;
         mul.lo.u32 %r0, %index, 3; call (%out0), neighbour, (%r0); bra DONE;
         EVEN: {even}; add.u32 %out0, %out0, 1000;
         DONE:"
    );
    Program::new(name, body, |Thread { index, .. }| {
        [if index % 2 == 0 { 3 * (index + 1) + 1000 } else { index - 1 }]
    })
    .declaring(NEIGHBOUR)
}

fn in_a_function_called_from_both_arms() -> Program {
    even_and_odd("shfl.sync in a function that both arms call", "call (%out0), neighbour, (%index)")
}

fn in_a_function_and_in_its_caller() -> Program {
    let shuffle = "shfl.sync.bfly.b32 %out0, %index, 1, 31, -1";
    even_and_odd("shfl.sync in a function and in its caller", shuffle)
}

/// Only lanes with the same mask meet, and the low half meets twice.
fn halves_with_their_own_masks() -> Program {
    let arm = "redux.sync.add.u32 %out0, %lane, %r1; @%p1 redux.sync.add.u32 %out0, %out0, %r1;";
    let body = format!(
        "setp.lt.u32 %p1, %lane, 16; selp.b32 %r1, 0xffff, 0xffff0000, %p1;
         and.b32 %r0, %lane, 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra EVEN;
         {arm} add.u32 %out0, %out0, 1; bra DONE;
         EVEN: {arm}
         DONE: redux.sync.max.u32 %out1, %out0, -1;"
    );
    Program::new("two masks, each in both arms of a branch", body, |thread| {
        [if thread.lane() < 16 { 16 * 120 } else { 376 } + thread.lane() % 2, 16 * 120 + 1]
    })
}

fn with_a_lane_that_exits_instead() -> Program {
    Program::new(
        "vote.sync in two arms, while a third arm exits",
        "rem.u32 %r0, %lane, 3; setp.lt.u32 %p2, %lane, 32;
         setp.eq.u32 %p0, %r0, 1; @%p0 bra ONE; setp.eq.u32 %p0, %r0, 2; @%p0 bra TWO;
         vote.sync.ballot.b32 %out0, %p2, -1; bra DONE;
         ONE: vote.sync.ballot.b32 %out0, %p2, -1; not.b32 %out0, %out0; bra DONE;
         TWO: red.global.add.u32 [%memory], 1; exit;
         DONE:",
        |thread| [[0xdb6d_b6db, 0x2492_4924, UNWRITTEN][thread.lane() as usize % 3]],
    )
    .leaving_memory([20])
}

fn at_a_counted_barrier() -> Program {
    let body = format!(
        "{WORDS} and.b32 %r1, %index, 1; setp.eq.u32 %p0, %r1, 0; mov.u32 %out0, 7;
         setp.ge.u32 %p1, %index, 64; @%p1 bra DONE; @%p0 bra EVEN;
         st.shared.u32 [%r10], %index; barrier.sync 5, 64; ld.shared.u32 %out0, [%r12]; bra DONE;
         EVEN: st.shared.u32 [%r10], 500; barrier.sync 5, 64; ld.shared.u32 %out0, [%r12];
         add.u32 %out0, %out0, 1000;
         DONE: barrier.sync 0;"
    );
    Program::new("a counted barrier.sync in both arms of a branch", body, |thread| {
        match thread.index {
            64.. => [7],
            index if index % 2 == 0 => [(index ^ 33) + 1000],
            _ => [500],
        }
    })
    .launching(1, 96)
}

/// The two may wait in the same register, and the size must not come out of it as an address.
fn one_keeps_a_size_and_one_an_address() -> Program {
    let meet = "shfl.sync.bfly.b32 %r0, %index, 1, 31, -1;";
    let body = format!(
        ".shared .u32 words[4]; .shared .u64 slot;
         cvta.shared.u64 %rd0, words; st.volatile.shared.u64 [slot], %rd0;
         st.shared.u32 [words+8], 77; bar.sync 0;
         and.b32 %r1, %index, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra EVEN;
         {meet} ld.param.u64 %rd1, [size]; {meet}
         ld.volatile.shared.u64 %rd2, [slot]; add.u64 %rd2, %rd2, %rd1; ld.u32 %out0, [%rd2];
         bra DONE;
         EVEN: {meet} cvta.global.u64 %rd3, %memory; add.u64 %rd3, %rd3, 4; {meet}
         ld.u32 %out0, [%rd3];
         DONE:"
    );
    let name = "one arm keeps a size over a meeting, and the other an address";
    Program::new(name, body, |thread| [if thread.index % 2 == 1 { 77 } else { 55 }])
        .with_parameter(".u64 size", 8_u64.to_le_bytes())
        .given_memory([0, 55])
}
