//! Warps that go their own ways. Where a wave has 64 lanes, two of them share a program counter.

use crate::program::{Program, UNWRITTEN};

pub fn programs() -> Vec<Program> {
    let mut programs = vec![
        unequal_arms(),
        one_writes_and_exits(),
        in_different_turns(),
        counting_in_both_arms(),
        by_a_vote(),
        polling_with_votes(),
        through_a_third_warp(),
        each_at_its_own_barrier(),
        one_exits_while_the_other_waits(),
    ];
    for parting in PARTINGS {
        programs.extend([entering_a_loop_apart(parting), polling_through_one_lane(parting)]);
        programs.extend(LAST_WRITES.map(|shape| writing_last(parting, shape)));
    }
    programs.extend([64, 96, 1024].map(own_lanes));
    programs.extend([64, 160, 1024].map(equal_arms));
    programs
}

/// What parts in two, the lanes of each part, what all meet at, and what one part meets at.
type Parting = (&'static str, u32, &'static str, &'static str);

const PARTINGS: [Parting; 2] = [
    ("a block", 32, "bar.sync 0;", "bar.warp.sync -1;"),
    (
        "a warp",
        16,
        "bar.warp.sync -1;",
        "selp.b32 %r9, 0xffff0000, 0xffff, %p0; bar.warp.sync %r9;",
    ),
];

/// How the second part gets round `WAIT`, and whether the first then writes too. `%p1` is false.
const LAST_WRITES: [(&str, &str, &str); 3] = [
    ("after the join", "@%p0 bra WRITE;", ""),
    ("by the first of two tests", "@%p0 bra WRITE; @%p1 bra WRITE;", "bra DONE;"),
    ("by the second of two tests", "@!%p0 bra WAIT; @!%p1 bra WRITE;", "bra DONE;"),
];

/// `%r1` becomes the thread's word of `words`, `%r2` that of the same lane of the warp before it,
/// and `%r3` the warp's number. `%p0` says whether that is odd.
fn words(threads: u32) -> String {
    format!(
        ".shared .u32 words[{threads}];
         mov.u32 %r0, words; mad.lo.u32 %r1, %index, 4, %r0;
         add.u32 %r2, %index, {}; rem.u32 %r2, %r2, {threads}; mad.lo.u32 %r2, %r2, 4, %r0;
         shr.u32 %r3, %index, 5; and.b32 %r4, %r3, 1; setp.eq.u32 %p0, %r4, 1;",
        threads - 32
    )
}

/// The same lane, so many warps before.
fn before(index: u32, warps: u32, threads: u32) -> u32 {
    (index + warps * (threads - 32)) % threads
}

fn entering_a_loop_apart((whole, part, all_meet, _): Parting) -> Program {
    let body = format!(
        ".shared .u32 words[64]; mov.u32 %r0, words; mad.lo.u32 %r1, %index, 4, %r0;
         xor.b32 %r2, %index, {part}; mad.lo.u32 %r2, %r2, 4, %r0;
         cvt.u32.u64 %r3, %zero; mov.u32 %out0, 0; setp.ge.u32 %p0, %index, {part};
         selp.u32 %r5, 2, 1, %p0; @%p0 bra MIDDLE;
         TOP: st.shared.u32 [%r1], %r5; {all_meet} ld.shared.u32 %r6, [%r2]; {all_meet}
         mad.lo.u32 %out0, %out0, 100, %r6; add.u32 %r3, %r3, 1;
         MIDDLE: add.u32 %r5, %r5, 10; setp.lt.u32 %p1, %r3, 3; @%p1 bra TOP;"
    );
    Program::new(
        format!("the halves of {whole} enter a loop at different places"),
        body,
        move |thread| [if thread.index < part { 122_232 } else { 11_121 }],
    )
    .launching(1, 2 * part)
}

/// The second part goes first.
fn polling_through_one_lane((whole, part, _, part_meets): Parting) -> Program {
    let body = format!(
        ".shared .u32 words[2]; setp.ge.u32 %p0, %index, {part}; selp.u32 %out0, 0, 1, %p0;
         mov.u32 %r0, words; mad.lo.u32 %r0, %out0, 4, %r0;
         rem.u32 %r1, %index, {part}; setp.eq.u32 %p1, %r1, 0;
         POLL: @%p1 ld.acquire.gpu.global.u32 %r1, [%memory]; @%p1 st.shared.u32 [%r0], %r1;
         {part_meets} ld.shared.u32 %r2, [%r0]; {part_meets}
         setp.ne.u32 %p2, %r2, %out0; @%p2 bra POLL;
         add.u32 %r2, %r2, 1; @%p1 st.release.gpu.global.u32 [%memory], %r2;"
    );
    Program::new(
        format!("each half of {whole} has one lane poll for the other"),
        body,
        move |thread| [u32::from(thread.index < part)],
    )
    .launching(1, 2 * part)
    .leaving_memory([2])
}

fn writing_last(
    (whole, part, all_meet, _): Parting,
    (how, round, then): (&str, &str, &str),
) -> Program {
    let body = format!(
        "mad.wide.u32 %rd1, %index, 4, %memory; setp.ge.u32 %p0, %index, {part};
         setp.ne.u64 %p1, %zero, 0; mov.u32 %out0, 7; {round}
         WAIT: {all_meet} ld.volatile.global.u32 %out0, [%rd1+{}]; {then}
         WRITE: st.volatile.global.u32 [%rd1], 7; membar.gl; DONE:",
        4 * part
    );
    Program::new(format!("half {whole} waits for the other to write {how} and exit"), body, |_| [7])
        .launching(1, 2 * part)
}

fn own_lanes(threads: u32) -> Program {
    let body = format!(
        "{} mov.u32 %out0, %laneid; mov.u32 %out1, %lanemask_lt;
         setp.le.u32 %p1, %lane, %r3; vote.sync.ballot.b32 %out2, %p1, -1;
         vote.sync.any.pred %p2, %p0, -1; selp.u32 %out3, 1, 0, %p2;
         shfl.sync.idx.b32 %out4, %index, %r3, 31, -1;
         shfl.sync.down.b32 %out5, %index, 1, 31, -1;
         match.any.sync.b32 %out6, %r4, -1; redux.sync.add.u32 %out7, %r3, -1;
         mov.u32 %out8, 0; @%p0 activemask.b32 %out8;",
        words(threads)
    );
    Program::new(
        format!("each warp of {threads} threads sees only its own lanes"),
        body,
        |thread| {
            let (warp, lane) = (thread.index / 32, thread.lane());
            let (first, odd) = (32 * warp, warp % 2);
            let voters = u32::MAX >> (31 - warp);
            let next = first + (lane + 1).min(31);
            [
                lane,
                (1 << lane) - 1,
                voters,
                odd,
                first + warp,
                next,
                u32::MAX,
                first,
                odd * u32::MAX,
            ]
        },
    )
    .launching(2, threads)
}

/// Three arms of two barriers each, with a value that only its own arm has, in a loop.
fn equal_arms(threads: u32) -> Program {
    let arm = |own: u32| {
        format!(
            "shfl.sync.idx.b32 %r6, %lane, {own}, 31, -1; st.shared.u32 [%r1], %out0; bar.sync 0;
             ld.shared.u32 %out0, [%r2]; bar.sync 0; add.u32 %out1, %out1, %r6; bra JOIN;"
        )
    };
    let body = format!(
        "{} mov.u32 %out0, %index; mov.u32 %out1, 0; mov.u32 %r5, 0; setp.eq.u32 %p1, %r3, 2;
         ROUND: @%p0 bra ODD; @%p1 bra THIRD; {} ODD: {} THIRD: {}
         JOIN: add.u32 %r5, %r5, 1; setp.lt.u32 %p2, %r5, 3; @%p2 bra ROUND;",
        words(threads),
        arm(1),
        arm(2),
        arm(3)
    );
    Program::new(
        format!("warps of {threads} threads pass barriers in arms of their own"),
        body,
        move |thread| {
            let warp = thread.index / 32;
            let own = if warp == 2 { 3 } else { 1 + warp % 2 };
            [before(thread.index, 3, threads), 3 * own]
        },
    )
    .launching(2, threads)
}

/// The odd warp's first barrier pairs with the one that all reach.
fn unequal_arms() -> Program {
    let body = format!(
        "{} st.shared.u32 [%r1], %index; mov.u32 %out0, 0;
         @!%p0 bra ALL; bar.sync 0; ld.shared.u32 %out0, [%r2]; st.shared.u32 [%r1], %out0;
         ALL: bar.sync 0; @%p0 bra DONE; bar.sync 0; ld.shared.u32 %out0, [%r2]; DONE:",
        words(128)
    );
    Program::new("one warp passes a barrier before the one that all reach", body, |thread| {
        [before(thread.index, 2 - thread.index / 32 % 2, 128)]
    })
    .launching(2, 128)
}

fn one_writes_and_exits() -> Program {
    let body = format!(
        "{} @%p0 bra WRITE; bar.sync 0; ld.volatile.shared.u32 %out0, [%r2]; bra DONE;
         WRITE: st.volatile.shared.u32 [%r1], %index; membar.cta; exit; DONE:",
        words(64)
    );
    Program::new("a barrier waits for a warp that writes and exits", body, |thread| {
        [if thread.index < 32 { thread.index + 32 } else { UNWRITTEN }]
    })
}

/// One instruction, which the odd warps reach two turns later.
fn in_different_turns() -> Program {
    let body = format!(
        "{} mul.lo.u32 %r4, %r4, 2; mov.u32 %r5, 0; cvt.u32.u64 %r6, %zero; add.u32 %r6, %r6, 4;
         TURN: setp.ne.u32 %p1, %r5, %r4; @%p1 bra NEXT;
         st.shared.u32 [%r1], %index; bar.sync 0; ld.shared.u32 %out0, [%r2];
         NEXT: add.u32 %r5, %r5, 1; setp.lt.u32 %p2, %r5, %r6; @%p2 bra TURN;",
        words(128)
    );
    Program::new("warps reach one barrier in different turns of a loop", body, |thread| {
        [before(thread.index, 1, 128)]
    })
    .launching(2, 128)
}

fn counting_in_both_arms() -> Program {
    let body = format!(
        "{} @%p0 bra ODD; setp.lt.u32 %p1, %lane, 5; bar.red.popc.u32 %out0, 0, %p1; bra DONE;
         ODD: setp.lt.u32 %p1, %lane, 9; bar.red.popc.u32 %out0, 0, %p1; add.u32 %out0, %out0, 100;
         DONE:",
        words(96)
    );
    Program::new("warps count at different barriers", body, |thread| {
        [19 + 100 * (thread.index / 32 % 2)]
    })
    .launching(2, 96)
}

/// A vote is the same in all of a warp, and that is all.
fn by_a_vote() -> Program {
    let body = format!(
        "{} vote.sync.any.pred %p1, %p0, -1; @%p1 bra.uni ODD;
         st.shared.u32 [%r1], %index; bar.sync 0; ld.shared.u32 %out0, [%r2]; bra.uni DONE;
         ODD: add.u32 %r5, %index, 100; st.shared.u32 [%r1], %r5; bar.sync 0;
         ld.shared.u32 %out0, [%r2]; DONE:",
        words(64)
    );
    Program::new("warps part by a vote, for different barriers", body, |thread| {
        [if thread.index < 32 { thread.index + 132 } else { thread.index - 32 }]
    })
}

/// Each warp waits for the one after it, in a loop that its lanes leave together.
fn polling_with_votes() -> Program {
    let body = "shr.u32 %r3, %index, 5; shfl.sync.idx.b32 %r3, %r3, 0, 31, -1; sub.u32 %r3, 3, %r3;
         POLL: ld.volatile.global.u32 %out0, [%memory]; setp.ne.u32 %p0, %out0, %r3;
         vote.sync.any.pred %p0, %p0, -1; @%p0 bra.uni POLL;
         add.u32 %r3, %r3, 1; st.volatile.global.u32 [%memory], %r3;";
    Program::new("each warp polls for the next, and votes on it", body, |thread| {
        [3 - thread.index / 32]
    })
    .launching(1, 128)
    .leaving_memory([4])
}

/// The first warp polls for the third, which waits for the second to arrive.
fn through_a_third_warp() -> Program {
    let body = "shr.u32 %r3, %index, 5; mov.u32 %out0, 7;
         setp.eq.u32 %p0, %r3, 1; @%p0 bra ARRIVE; setp.eq.u32 %p0, %r3, 2; @%p0 bra WAIT;
         POLL: ld.volatile.global.u32 %out0, [%memory]; setp.eq.u32 %p0, %out0, 0; @%p0 bra POLL;
         bra DONE;
         ARRIVE: bar.arrive 1, 64; bra DONE;
         WAIT: bar.sync 1, 64; st.volatile.global.u32 [%memory], 7; DONE:";
    Program::new("a warp polls for what its neighbour's arrival brings about", body, |_| [7])
        .launching(1, 96)
}

/// The first two wait at one instruction. The third releases the first, which releases the second.
fn each_at_its_own_barrier() -> Program {
    let body = format!(
        "{} setp.eq.u32 %p1, %r3, 2; mov.u32 %out0, %lane; add.u32 %r5, %r3, 1; @%p1 bra PASS;
         barrier.sync %r5, 64; ld.shared.u32 %out0, [%r2]; @%p0 bra DONE;
         PASS: add.u32 %r6, %out0, 100; st.shared.u32 [%r1], %r6;
         selp.u32 %r5, 1, 2, %p1; barrier.arrive %r5, 64; DONE:",
        words(96)
    );
    Program::new("two warps wait at one instruction for different barriers", body, |thread| {
        [thread.lane() + [100, 200, 0][thread.index as usize / 32]]
    })
    .launching(1, 96)
}

/// The thread count makes barrier 1 a counted one, though its second use is for all that are left.
fn one_exits_while_the_other_waits() -> Program {
    let body = format!(
        "{} st.shared.u32 [%r1], %index; bar.sync 1, 128; @%p0 exit;
         setp.ne.u64 %p1, %zero, 0; @%p1 bar.sync 1, 32;
         ld.shared.u32 %out0, [%r2]; bar.sync 1;",
        words(128)
    );
    Program::new("a counted barrier goes on without warps that have exited", body, |thread| {
        [if thread.index / 32 % 2 == 1 { UNWRITTEN } else { before(thread.index, 1, 128) }]
    })
    .launching(2, 128)
}
