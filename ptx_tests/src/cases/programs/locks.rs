//! Lanes that wait, through memory, for other lanes of their own warp.

use itertools::iproduct;

use crate::program::Program;

/// Adds 1 to the word after the lock at `%rd0`, in a way that only the lock makes safe.
const INCREMENT: &str =
    "ld.volatile.u32 %r1, [%rd0+4]; add.u32 %r1, %r1, 1; st.volatile.u32 [%rd0+4], %r1;";

/// Ways to run `WORK` under the lock at `%rd0`.
const LOCKS: [(&str, &str); 5] = [
    (
        "a lock released after its loop",
        "SPIN: atom.cas.b32 %r0, [%rd0], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra SPIN;
         membar.gl; WORK membar.gl; atom.exch.b32 %r0, [%rd0], 0;",
    ),
    (
        "a lock released inside its loop",
        "SPIN: atom.cas.b32 %r0, [%rd0], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra AGAIN;
         membar.gl; WORK membar.gl; atom.exch.b32 %r0, [%rd0], 0;
         AGAIN: @%p0 bra SPIN;",
    ),
    (
        "a lock that is read before it is tried, with sleep",
        "SPIN: atom.acquire.gpu.exch.b32 %r0, [%rd0], 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra HELD;
         READ: nanosleep.u32 8; ld.relaxed.gpu.u32 %r0, [%rd0]; setp.ne.u32 %p0, %r0, 0; @%p0 bra READ;
         bra SPIN;
         HELD: WORK st.release.gpu.u32 [%rd0], 0;",
    ),
    (
        "a ticket lock",
        "atom.add.u32 %r2, [%rd0+8], 1;
         SPIN: ld.acquire.gpu.u32 %r0, [%rd0]; setp.ne.u32 %p0, %r0, %r2; @%p0 bra SPIN;
         WORK add.u32 %r2, %r2, 1; st.release.gpu.u32 [%rd0], %r2;",
    ),
    ("a lock taken and released in functions", "call lock, (%rd0); WORK call unlock, (%rd0);"),
];

const FUNCTIONS: &str = "
    .func lock(.reg .b64 word)
    {
        .reg .b32 old; .reg .pred taken;
        SPIN: atom.acquire.gpu.cas.b32 old, [word], 0, 1; setp.ne.u32 taken, old, 0; @taken bra SPIN;
        ret;
    }
    .func unlock(.reg .b64 word) { st.release.gpu.u32 [word], 0; ret; }";

pub fn programs() -> Vec<Program> {
    let mut programs: Vec<_> = iproduct!(LOCKS, ["global", "shared"]).map(counting).collect();
    programs.extend([locks_in_a_loop(), relay(), ping_pong(), maximum_by_swapping()]);
    let polls = ["ld.volatile.global", "ld.acquire.gpu.global", "ld.global.cv", "ld.global.cg"];
    programs.extend(iproduct!(polls, ["", "!"]).map(flag_between_arms));
    programs
}

/// After the lock, all lanes must be able to meet again.
fn counting(((name, lock), space): ((&str, &str), &str)) -> Program {
    let place = if space == "global" { "%memory" } else { "words" };
    let body = format!(
        ".shared .align 16 .u32 words[4];
         st.shared.v4.u32 [words], {{0, 0, 0, 0}}; cvta.{space}.u64 %rd0, {place}; bar.sync 0;
         {}
         shfl.sync.bfly.b32 %out0, %index, 1, 31, -1;
         bar.sync 0; ld.u32 %out1, [%rd0+4];",
        lock.replace("WORK", INCREMENT)
    );
    Program::new(format!("{name}, in {space} memory"), body, |thread| [thread.index ^ 1, 40])
        .declaring(FUNCTIONS)
        .launching(1, 40)
}

/// Each thread takes some of three locks in turn, as the insertions into a hash table do.
fn locks_in_a_loop() -> Program {
    let body = format!(
        "and.b32 %r3, %id, 3; mov.u32 %out0, 0;
         NEXT: setp.eq.u32 %p1, %out0, %r3; @%p1 bra DONE;
         add.u32 %r4, %id, %out0; rem.u32 %r4, %r4, 3;
         mad.wide.u32 %rd0, %r4, 8, %memory; cvta.global.u64 %rd0, %rd0;
         {}
         add.u32 %out0, %out0, 1; bra NEXT;
         DONE:",
        LOCKS[0].1.replace("WORK", INCREMENT)
    );
    let taken = (0..96).flat_map(|id| (0..id % 4).map(move |turn| (id + turn) % 3));
    let counts = (0..3).flat_map(|lock| [0, taken.clone().filter(|&n| n == lock).count() as u32]);
    Program::new("locks in a loop whose length differs by lane", body, |thread| [thread.id % 4])
        .launching(2, 48)
        .leaving_memory(counts)
}

/// Each thread waits for the one above it.
fn relay() -> Program {
    Program::new(
        "a value relayed from the last lane to the first",
        "mad.wide.u32 %rd0, %index, 4, %memory;
         POLL: ld.volatile.global.u32 %out0, [%rd0+4]; setp.eq.u32 %p0, %out0, 0; @%p0 bra POLL;
         add.u32 %out0, %out0, 2; st.volatile.global.u32 [%rd0], %out0;",
        |thread| [1 + 2 * (64 - thread.index)],
    )
    .given_memory([vec![0; 64], vec![1]].concat())
}

/// Neither arm can finish before the other has started.
fn ping_pong() -> Program {
    let player = |name: &str, step: &str| {
        format!(
            "{name}: ld.volatile.global.u32 %r1, [%rd0]; setp.ne.u32 %p0, %r1, %r0; @%p0 bra {name};
             {step}; add.u32 %r1, %r1, 1; st.volatile.global.u32 [%rd0], %r1;
             add.u32 %r0, %r0, 2; setp.lt.u32 %p0, %r0, 8; @%p0 bra {name};"
        )
    };
    let body = format!(
        "shr.u32 %r0, %index, 1; mad.wide.u32 %rd0, %r0, 4, %memory; mov.u32 %out0, 1;
         and.b32 %r0, %index, 1; setp.eq.u32 %p0, %r0, 1; @%p0 bra PONG;
         {} bra DONE;
         {}
         DONE:",
        player("PING", "add.u32 %out0, %out0, %r1"),
        player("PONG", "mul.lo.u32 %out0, %out0, %r1"),
    );
    Program::new("two arms of a branch take turns", body, |thread| {
        [if thread.index % 2 == 0 { 1 + 2 + 4 + 6 } else { 3 * 5 * 7 }]
    })
    .leaving_memory([8; 32])
}

/// The guard's negation decides whether the arm that waits comes first in the text.
fn flag_between_arms((poll, not): (&str, &str)) -> Program {
    let mut arms = [
        format!(
            "POLL: {poll}.u32 %r0, [%memory]; setp.eq.u32 %p1, %r0, 0; @%p1 bra POLL;
             membar.gl; ld.volatile.global.u32 %out0, [%memory+4];"
        ),
        "mov.u32 %out0, 42; st.global.u32 [%memory+4], 42; membar.gl;
         st.volatile.global.u32 [%memory], 1;"
            .to_owned(),
    ];
    arms.rotate_left(not.len());
    let [first, second] = arms;
    let body = format!(
        "setp.eq.u32 %p0, %index, 17; @{not}%p0 bra SECOND; {first} bra DONE; SECOND: {second} DONE:"
    );
    let order = if not.is_empty() { "after" } else { "before" };
    Program::new(format!("{poll} polls for a lane whose code comes {order}"), body, |_| [42])
}

/// This is how Numba finds the maximum of floats.
fn maximum_by_swapping() -> Program {
    Program::new(
        "a maximum by swapping, which some lanes skip",
        "mov.u32 %out0, %index; ld.volatile.global.u32 %r0, [%memory];
         setp.ge.u32 %p0, %r0, %index; @%p0 bra DONE;
         AGAIN: atom.global.cas.b32 %r0, [%memory], %r0, %index;
         setp.gt.u32 %p0, %index, %r0; @%p0 bra AGAIN;
         DONE:",
        |thread| [thread.index],
    )
    .launching(1, 32)
    .given_memory([9])
    .leaving_memory([31])
}
