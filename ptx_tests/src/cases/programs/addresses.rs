//! Addresses that a compiler takes apart: sums that may wrap, and local arrays that share one variable.

use itertools::{Itertools, iproduct};

use crate::program::{Program, Thread, UNWRITTEN};

/// PTX, and what it computes.
type Step<From, To> = (&'static str, fn(From) -> To);

/// From `%index` to `%r1`. Several wrap, or change sign, between one lane and the next.
const NARROW: [Step<u32, u32>; 9] = [
    ("mov.u32 %r1, %index;", |n| n),
    ("sub.u32 %r1, %index, 5;", |n| n.wrapping_sub(5)),
    ("add.u32 %r1, %index, 0x7ffffff0;", |n| n + 0x7fff_fff0),
    ("or.b32 %r1, %index, 0x80000000;", |n| n | 0x8000_0000),
    ("mad.lo.u32 %r1, %index, -3, 40;", |n| 40u32.wrapping_sub(3 * n)),
    ("shl.b32 %r1, %index, 27;", |n| n << 27),
    ("and.b32 %r1, %index, 7; mad.lo.u32 %r1, %r1, 12, 100;", |n| n % 8 * 12 + 100),
    ("cvt.u32.u64 %r1, %zero; add.u32 %r1, %r1, -9; add.u32 %r1, %r1, %index;", |n| {
        n.wrapping_sub(9)
    }),
    ("add.u32 %r1, %index, 100; cvt.s32.s8 %r1, %r1;", |n| (n + 100) as i8 as u32),
];

const WIDENINGS: [Step<u32, u64>; 2] =
    [("cvt.u64.u32 %rd1, %r1;", u64::from), ("cvt.s64.s32 %rd1, %r1;", |n| n as i32 as u64)];

/// On `%rd1`. The first two take some lanes just past 32 bits.
const WIDE: [Step<u64, u64>; 5] = [
    ("add.u64 %rd1, %rd1, 0xfffffff0;", |n| n.wrapping_add(0xffff_fff0)),
    ("mul.lo.u64 %rd1, %rd1, 0x8000000;", |n| n.wrapping_mul(1 << 27)),
    ("shl.b64 %rd1, %rd1, 2;", |n| n << 2),
    ("mad.lo.u64 %rd1, %rd1, -7, 3;", |n| 3u64.wrapping_sub(n.wrapping_mul(7))),
    ("add.u64 %rd2, %zero, 11; add.u64 %rd1, %rd1, %rd2; mul.lo.u64 %rd1, %rd1, 6;", |n| {
        n.wrapping_add(11).wrapping_mul(6)
    }),
];

const BYTES: u64 = 4096;

pub fn programs() -> Vec<Program> {
    let sums = iproduct!(WIDE, [0, 63]).map(|(wide, centre)| sums(wide, centre));
    sums.chain([arrays_apart(), arrays_that_one_pointer_joins(), many_stores()]).collect()
}

fn word_at(index: u32) -> u32 {
    index.wrapping_mul(0x9e37_79b1)
}

/// The base is set so that the thread `centre` reads the middle of the buffer. A thread whose sum
/// lies outside the buffer reads nothing.
fn sums(wide: Step<u64, u64>, centre: u32) -> Program {
    let offset = move |narrow: Step<u32, u32>, widening: Step<u32, u64>, index| {
        wide.1(widening.1(narrow.1(index)))
    };
    let bias = move |narrow, widening| (BYTES / 2).wrapping_sub(offset(narrow, widening, centre));
    let loads = iproduct!(NARROW, WIDENINGS).enumerate().map(|(out, (narrow, widening))| {
        format!(
            "{} {} {} add.u64 %rd3, %zero, {:#x};
             add.u64 %rd4, %rd3, %rd1; setp.lt.u64 %p0, %rd4, {BYTES};
             add.u64 %rd5, %memory, %rd3; add.u64 %rd5, %rd5, 8; add.u64 %rd5, %rd5, %rd1;
             mov.u32 %out{out}, {UNWRITTEN}; @%p0 ld.global.u8 %out{out}, [%rd5+-8];\n",
            narrow.0,
            widening.0,
            wide.0,
            bias(narrow, widening)
        )
    });
    let expected = move |thread: Thread| {
        let byte = |(narrow, widening)| match bias(narrow, widening).wrapping_add(offset(
            narrow,
            widening,
            thread.index,
        )) {
            at @ 0..BYTES => word_at(at as u32 / 4).to_le_bytes()[at as usize % 4].into(),
            _ => UNWRITTEN,
        };
        iproduct!(NARROW, WIDENINGS).map(byte).collect_vec()
    };
    let name = format!("addresses about thread {centre} after {}", wide.0);
    let memory = || (0..BYTES as u32 / 4).map(word_at);
    Program::new(name, loads.collect::<String>(), expected).given_memory(memory())
}

/// Fills a variable of 16 words, and leaves its address in `%rd0`.
fn filled_depot() -> String {
    let stores = (0..16).map(|word| {
        format!("add.u32 %r1, %index, {}; st.local.u32 [depot+{}], %r1;", word_at(word), 4 * word)
    });
    format!(".local .align 16 .b8 depot[64]; mov.u64 %rd0, depot; {}", stores.format("\n"))
}

fn depot(thread: Thread) -> Vec<u8> {
    (0..16).flat_map(|word| word_at(word).wrapping_add(thread.index).to_le_bytes()).collect()
}

fn read(depot: &[u8], at: u32, length: usize) -> u32 {
    depot[at as usize..][..length].iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))
}

/// Words, then bytes, then halves, then pairs of words. Each is written in one width and read in another.
fn arrays_apart() -> Program {
    let body = filled_depot()
        + "and.b32 %r1, %index, 3; mad.wide.u32 %rd1, %r1, 4, %rd0; ld.local.u32 %out0, [%rd1];
           st.local.u32 [%rd1], 7; ld.local.u32 %out1, [depot+12];
           and.b32 %r1, %index, 15; mad.wide.u32 %rd1, %r1, 1, %rd0; ld.local.u8 %out2, [%rd1+16];
           st.local.u8 [%rd1+16], 9; ld.local.u32 %out3, [depot+28];
           and.b32 %r1, %index, 7; mad.wide.u32 %rd1, %r1, 2, %rd0; ld.local.u16 %out4, [%rd1+32];
           and.b32 %r1, %index, 1; mad.wide.u32 %rd1, %r1, 8, %rd0;
           ld.local.v2.u32 {%out5, %out6}, [%rd1+48];";
    Program::new("local arrays of several widths in one variable", body, |thread| {
        let (mut depot, n) = (depot(thread), thread.index);
        let (word, byte) = (read(&depot, n % 4 * 4, 4), read(&depot, 16 + n % 16, 1));
        depot[n as usize % 4 * 4..][..4].copy_from_slice(&[7, 0, 0, 0]);
        depot[16 + n as usize % 16] = 9;
        let at = |at, length| read(&depot, at, length);
        let pair = 48 + n % 2 * 8;
        [word, at(12, 4), byte, at(28, 4), at(32 + n % 8 * 2, 2), at(pair, 4), at(pair + 4, 4)]
    })
}

/// One pointer is chosen from two, and another walks backwards from the end.
fn arrays_that_one_pointer_joins() -> Program {
    let body = filled_depot()
        + "setp.lt.u32 %p0, %lane, 9; add.u64 %rd1, %rd0, 40; selp.u64 %rd1, %rd1, %rd0, %p0;
           and.b32 %r1, %index, 3; mad.wide.u32 %rd1, %r1, 4, %rd1; ld.local.u32 %out0, [%rd1];
           add.u64 %rd2, %rd0, 64; and.b32 %r2, %index, 15; mov.u32 %out1, 0;
           BACK: ld.local.u32 %r3, [%rd2+-4]; xor.b32 %out1, %out1, %r3; sub.u64 %rd2, %rd2, 4;
           setp.ne.u32 %p1, %r2, 0; sub.u32 %r2, %r2, 1; @%p1 bra BACK;";
    Program::new("local arrays that one pointer joins", body, |thread| {
        let word = |index| read(&depot(thread), 4 * index, 4);
        let chosen = if thread.lane() < 9 { 10 } else { 0 } + thread.index % 4;
        [word(chosen), (15 - thread.index % 16..16).map(word).fold(0, |a, b| a ^ b)]
    })
}

/// A block that is long enough to be compiled in pieces. Each load needs the store before it.
fn many_stores() -> Program {
    const STEPS: u32 = 300;
    let step =
        "st.global.u32 [%rd1], %out0; ld.global.u32 %r1, [%rd2]; mad.lo.u32 %out0, %r1, 3, 1;";
    let start =
        "mad.wide.u32 %rd1, %index, 4, %memory; add.u64 %rd2, %rd1, %zero; mov.u32 %out0, %index;";
    Program::new(
        "hundreds of stores in one block",
        start.to_owned() + &step.repeat(STEPS as usize),
        |thread| [(0..STEPS).fold(thread.index, |n, _| n.wrapping_mul(3).wrapping_add(1))],
    )
}
