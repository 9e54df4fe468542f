//! Branches, loops and exits, with lanes that disagree.

use crate::program::{Program, UNWRITTEN};

pub fn programs() -> Vec<Program> {
    vec![
        nested_branches(),
        collatz(),
        nested_loops(),
        irreducible_loop(),
        swap_in_a_loop(),
        jump_table(),
        default_of_a_switch(),
        loops_with_one_header(),
        early_exits(),
        long_run_of_exits(),
        unreachable_code(),
    ]
}

fn nested_branches() -> Program {
    Program::new(
        "nested divergent branches",
        "and.b32 %r0, %index, 1; setp.eq.u32 %p0, %r0, 0; setp.lt.u32 %p1, %index, 20;
         @%p0 bra EVEN;
         @!%p1 bra ODD_HIGH;
         mov.u32 %out0, 1; bra JOIN;
         ODD_HIGH: mul.lo.u32 %out0, %index, 3; bra.uni JOIN;
         EVEN: mov.u32 %out0, 2;
         @%p1 bra JOIN;
         ld.global.u32 %out0, [%memory];
         JOIN:",
        |thread| match (thread.index % 2, thread.index < 20) {
            (1, true) => [1],
            (1, false) => [3 * thread.index],
            (_, true) => [2],
            (_, false) => [99],
        },
    )
    .given_memory([99])
}

fn collatz() -> Program {
    Program::new(
        "a loop whose length differs by lane",
        "add.u32 %r0, %id, 1; mov.u32 %out0, 0;
         STEP: setp.eq.u32 %p0, %r0, 1; @%p0 bra DONE;
         and.b32 %r1, %r0, 1; setp.eq.u32 %p1, %r1, 1;
         @%p1 mad.lo.u32 %r0, %r0, 3, 1;
         @!%p1 shr.u32 %r0, %r0, 1;
         add.u32 %out0, %out0, 1; bra STEP;
         DONE:",
        |thread| {
            let next = |&n: &u32| (n != 1).then_some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
            [std::iter::successors(Some(thread.id + 1), next).count() as u32 - 1]
        },
    )
    .launching(2, 50)
}

/// The counters are uniform inside the loops, yet differ by lane after them.
fn nested_loops() -> Program {
    Program::new(
        "a jump out of two loops",
        "mov.u32 %out0, 2;
         OUTER: mov.u32 %out1, 2;
         INNER: mul.lo.u32 %r0, %out0, %out1;
         setp.eq.u32 %p0, %r0, %index; @%p0 bra DONE;
         setp.gt.u32 %p0, %r0, %index; @%p0 bra NEXT;
         add.u32 %out1, %out1, 1; bra INNER;
         NEXT: add.u32 %out0, %out0, 1; setp.lt.u32 %p0, %out0, 8; @%p0 bra OUTER;
         mov.u32 %out1, 0;
         DONE:",
        |thread| {
            let n = thread.index;
            (2..8).find(|factor| n % factor == 0 && n / factor >= 2).map_or([8, 0], |f| [f, n / f])
        },
    )
}

fn irreducible_loop() -> Program {
    Program::new(
        "a loop with two entries",
        "mov.u32 %out0, 1; shr.u32 %r0, %index, 1; and.b32 %r1, %index, 1;
         setp.eq.u32 %p0, %r1, 1; @%p0 bra ADD;
         TRIPLE: mul.lo.u32 %out0, %out0, 3;
         setp.eq.u32 %p0, %r0, 0; @%p0 bra DONE; sub.u32 %r0, %r0, 1;
         ADD: add.u32 %out0, %out0, 5;
         setp.eq.u32 %p0, %r0, 0; sub.u32 %r0, %r0, 1; @!%p0 bra TRIPLE;
         DONE:",
        |thread| {
            let first = thread.index % 2;
            let steps = first..=first + thread.index / 2;
            [steps.fold(1, |value, step| if step % 2 == 0 { value * 3 } else { value + 5 })]
        },
    )
}

fn swap_in_a_loop() -> Program {
    Program::new(
        "registers and predicates that swap in a loop",
        "mov.u32 %out0, 1; mov.u32 %out1, 2; mov.pred %p1, 0; mov.u32 %r0, 0;
         ROUND: mov.u32 %r1, %out0; mov.u32 %out0, %out1; mov.u32 %out1, %r1; not.pred %p1, %p1;
         setp.lt.u32 %p0, %r0, %index; add.u32 %r0, %r0, 1; @%p0 bra ROUND;
         selp.u32 %out2, 1, 0, %p1;",
        |thread| if thread.index % 2 == 0 { [2, 1, 1] } else { [1, 2, 0] },
    )
}

fn jump_table() -> Program {
    Program::new(
        "brx.idx, divergent, guarded and uniform",
        "rem.u32 %r0, %index, 4; setp.lt.u32 %p0, %index, 50;
         first: .branchtargets A, B, A, C;
         @%p0 brx.idx %r0, first;
         mov.u32 %out0, 9; bra SECOND;
         A: mov.u32 %out0, 10; bra SECOND;
         B: mov.u32 %out0, 11; bra SECOND;
         C: mov.u32 %out0, 12;
         SECOND: mov.u32 %r0, %ctaid.x;
         second: .branchtargets D, E;
         brx.idx.uni %r0, second;
         D: mov.u32 %out1, 20; bra DONE;
         E: mov.u32 %out1, 21;
         DONE:",
        |thread| {
            let chosen = [10, 11, 10, 12][thread.index as usize % 4];
            [if thread.index < 50 { chosen } else { 9 }, 20 + thread.block]
        },
    )
    .launching(2, 64)
}

/// Two comparisons lead to the default, whose conversion costs nothing. Left to itself, LLVM 22
/// hoists the conversion and gives its result to the lanes from only one of them.
fn default_of_a_switch() -> Program {
    Program::new(
        "a value widened in the default of a switch",
        "ld.volatile.global.u32 %r1, [%memory]; add.u32 %r1, %r1, %index;
         mul.wide.u32 %rd1, %index, 4; add.u64 %rd1, %rd1, %memory; st.global.u32 [%rd1+32], %r1;
         rem.u32 %r0, %index, 5;
         setp.eq.u32 %p0, %r0, 0; @%p0 bra ZERO;
         setp.eq.u32 %p0, %r0, 1; @%p0 bra ONE;
         setp.eq.u32 %p0, %r0, 3; @%p0 bra THREE;
         cvt.u64.u32 %rd0, %r1; st.global.u32 [%rd1+288], %r1; bra JOIN;
         ZERO: red.global.add.u32 [%memory+4], 1;
         ONE: ld.global.u64 %rd0, [%memory+8]; bra JOIN;
         THREE: ld.volatile.global.u64 %rd0, [%memory+16];
         JOIN: mov.b64 {%out0, %out1}, %rd0;",
        |thread| match thread.index % 5 {
            0 | 1 => [11, 12],
            3 => [31, 32],
            _ => [1000 + thread.index, 0],
        },
    )
    .given_memory([1000, 0, 11, 12, 31, 32])
}

/// LLVM 22's structuriser makes two nested loops of the two ways back, with one header. Left to
/// itself, it then overwrites the predicates of the lanes that have left the inner one.
/// `activemask` keeps the optimiser from giving each loop a header first.
fn loops_with_one_header() -> Program {
    Program::new(
        "a predicate that outlives the inner of two loops with one header",
        "setp.lt.u32 %p0, %index, 9; not.pred %p1, %p0; mov.u32 %out0, 0;
         TOP: activemask.b32 %r0; red.global.or.b32 [%memory], %r0; @%p0 bra SKIP;
         @!%p1 bra DONE;
         red.global.add.u32 [%memory+4], 1; add.u32 %out0, %out0, 10;
         setp.lt.u32 %p1, %out0, %index; bra TOP;
         SKIP: setp.ne.u32 %p0, 0, 0; mov.pred %p1, %p0; bra TOP;
         DONE:",
        |thread| [if thread.index < 9 { 0 } else { thread.index.next_multiple_of(10) }],
    )
}

/// Long enough to be cut into stages, with values that live through them all.
fn long_run_of_exits() -> Program {
    const STEPS: u32 = 150;
    let step = |number| {
        let leave = match number % 3 {
            0 => format!(
                "@!%p0 bra STAY{number}; st.global.u32 [%memory], 7; bra END; STAY{number}:"
            ),
            _ => "@%p0 bra END;".to_owned(),
        };
        let keep = if number == 40 { "xor.b32 %r1, %out0, %index;" } else { "" };
        format!(
            "setp.eq.u32 %p0, %r0, {number}; {leave} mad.lo.u32 %out0, %out0, 3, %r1; {keep}
             ld.volatile.global.u32 %r2, [%memory+4]; add.u32 %out0, %out0, %r2;"
        )
    };
    let steps: String = (0..STEPS).map(step).collect();
    let body = format!(
        "mul.lo.u32 %r0, %index, 37; rem.u32 %r0, %r0, 191; mov.u32 %out0, %index; mov.u32 %r1, 1;
         {steps} END: shfl.sync.bfly.b32 %out0, %out0, 1, 31, -1;"
    );
    Program::new("a long run of exits to one place", body, |thread| {
        let index = thread.index ^ 1;
        let (mut sum, mut kept) = (index, 1);
        for number in 0..STEPS.min(index * 37 % 191) {
            sum = sum.wrapping_mul(3).wrapping_add(kept);
            kept = if number == 40 { sum ^ index } else { kept };
            sum = sum.wrapping_add(5);
        }
        [sum]
    })
    .launching(1, 192)
    .given_memory([0, 5])
    .leaving_memory([7, 5])
}

fn early_exits() -> Program {
    Program::new(
        "exit and ret end one thread",
        "setp.eq.u32 %p0, %index, 0; @%p0 exit;
         setp.eq.u32 %p0, %index, 33; @%p0 ret;
         mov.u32 %out0, 0;
         ROUND: add.u32 %out0, %out0, 10;
         setp.ne.u32 %p0, %out0, %index; @%p0 bra STAY;
         red.global.add.u32 [%memory], 1; exit;
         STAY: setp.lt.u32 %p0, %out0, %index; @%p0 bra ROUND;",
        |thread| match thread.index {
            index if index == 33 || index % 10 == 0 => [UNWRITTEN],
            index => [index.next_multiple_of(10)],
        },
    )
    .leaving_memory([6])
}

fn unreachable_code() -> Program {
    Program::new(
        "code that nothing reaches, and labels in a row",
        "mov.u32 %out0, 1; bra FIRST;
         mov.u32 %out0, 2;
         ORPHAN: add.u32 %out0, %out0, 1; bra ORPHAN;
         FIRST: SECOND: setp.eq.u64 %p0, %zero, 0; @%p0 bra THIRD;
         THIRD: @!%p0 bra SECOND;",
        |_| [1],
    )
}
