//! Code between products that could mislead an optimiser.

use std::ops::Range;

use super::vector;
use crate::expected::Expected;
use crate::program::{Program, UNWRITTEN};

pub(super) fn programs() -> Vec<Program> {
    vec![
        sums_scaled_by_their_neighbours(),
        sums_that_few_lanes_set(),
        sums_stored_each_turn(),
        rows_that_few_lanes_name(),
        rows_that_a_loop_steps(0),
        rows_that_a_loop_steps(16),
    ]
}

/// With ones in `%r0`.
fn add_sixteen(outputs: Range<usize>) -> String {
    let sums = vector("out", outputs);
    format!(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
         {sums}, {{%r0, %r0, %r0, %r0}}, {{%r0, %r0}}, {sums};"
    )
}

/// One multiplication of all the sums at once would need its own result.
fn sums_scaled_by_their_neighbours() -> Program {
    let products = add_sixteen(0..4) + &add_sixteen(4..8);
    let starts: String = (0..8).map(|n| format!("cvt.rn.f32.u32 %out{n}, %lane;")).collect();
    let scale =
        |n| format!("mul.rn.f32 %out{n}, %out{n}, {};", if n == 1 { "%out0" } else { "2.0" });
    let scales: String = (0..8).map(scale).collect();
    let body = format!("mov.b32 %r0, 0x3c003c00; {starts} {products} {scales} {products}");
    Program::new("sums that are scaled by their neighbours", body, |thread| {
        let sum = thread.lane() as f32 + 16.0;
        let factor = |n| if n == 1 { 2.0 * sum } else { 2.0 };
        (0..8).map(|n| (sum * factor(n) + 16.0).to_bits()).collect::<Vec<_>>()
    })
}

/// The lanes that load a value all load the same, and yet the others do not have it.
fn sums_that_few_lanes_set() -> Program {
    let copies: String = (0..4).map(|n| format!("mov.b32 %out{n}, %bias;")).collect();
    let body = format!(
        ".reg .b32 %bias; setp.lt.u32 %p0, %lane, 4; @%p0 ld.global.b32 %bias, [%memory];
         mov.b32 %r0, 0x3c003c00; {copies} {}",
        add_sixteen(0..4)
    );
    let sum = |lane| {
        if lane < 4 { Expected::Bits(116_f32.to_bits().into()) } else { Expected::Unspecified }
    };
    Program::allowing("sums that few lanes set", body, move |thread| vec![sum(thread.lane()); 4])
        .given_memory([100_f32.to_bits()])
}

/// The first warp leaves the loop, and the kernel, two turns before the second.
fn sums_stored_each_turn() -> Program {
    let body = format!(
        "mov.b32 %r0, 0x3c003c00; mov.b32 %out0, 0; mov.b32 %out1, 0; mov.b32 %out2, 0;
         mov.b32 %out3, 0; shr.u32 %r1, %index, 5; mad.lo.u32 %r1, %r1, 2, 1;
         mad.wide.u32 %rd1, %index, 4, %memory;
         TURN: {} st.global.b32 [%rd1], %out0;
         sub.u32 %r1, %r1, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra TURN; ret;",
        add_sixteen(0..4)
    );
    Program::new("sums that are stored each turn", body, |_| [UNWRITTEN; 4])
        .leaving_memory((0..64).map(|index| if index < 32 { 16_f32 } else { 48.0 }.to_bits()))
}

fn rows_that_few_lanes_name() -> Program {
    let body = ".reg .b32 %start; .shared .align 16 .b32 words[64];
        mov.u32 %r1, words; mad.lo.u32 %r0, %index, 4, %r1; st.shared.b32 [%r0], %index; bar.sync 0;
        setp.lt.u32 %p0, %lane, 8; @%p0 ld.global.b32 %start, [%memory];
        mad.lo.u32 %r0, %lane, 16, %r1; add.u32 %r0, %r0, %start;
        ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%out0}, [%r0];";
    Program::new("rows that few lanes name", body, |thread| [32 + thread.lane()])
        .given_memory([128])
}

/// Each turn moves every lane's row on by 128 bytes, and the odd lanes' by `further` more.
fn rows_that_a_loop_steps(further: u32) -> Program {
    let step = match further {
        0 => "add.u32 %r0, %r0, 128;".to_owned(),
        _ => format!(
            "and.b32 %r2, %lane, 1; mad.lo.u32 %r2, %r2, {further}, 128; add.u32 %r0, %r0, %r2;"
        ),
    };
    let body = format!(
        ".shared .align 16 .b32 words[256]; mov.u32 %r1, words;
         mad.lo.u32 %r0, %index, 4, %r1; st.shared.b32 [%r0], %index; bar.sync 0;
         and.b32 %r0, %lane, 7; xor.b32 %r0, %r0, 5; mad.lo.u32 %r0, %r0, 16, %r1;
         ld.global.u32 %out1, [%memory]; mov.u32 %out0, 0;
         TURN: ldmatrix.sync.aligned.m8n8.x1.shared.b16 {{%r2}}, [%r0]; add.u32 %out0, %out0, %r2;
         {step} sub.u32 %out1, %out1, 1; setp.ne.u32 %p0, %out1, 0; @%p0 bra TURN;"
    );
    Program::new(format!("rows that a loop steps by 128 and {further}"), body, move |thread| {
        let (row, word) = (thread.lane() / 4, thread.lane() % 4);
        let in_turn = |turn| 4 * (row ^ 5) + word + turn * (128 + row % 2 * further) / 4;
        [(0..3).map(in_turn).sum(), 0]
    })
    .launching(1, 256)
    .given_memory([3])
}
