//! Atomics under contention, and fences. Every result holds in any order of execution.

use crate::program::{Placement, Program};

const BLOCKS: u32 = 3;
const THREADS: u32 = 100;
const ALL: u32 = BLOCKS * THREADS;

pub fn programs() -> Vec<Program> {
    let fences = [
        "membar.gl",
        "membar.sys",
        "fence.sc.gpu",
        "fence.acq_rel.gpu",
        "fence.acq_rel.sys",
        "fence.gpu",
    ];
    let mut programs =
        vec![global_totals(), shared_totals(), tickets(), float_rounding(), neighbouring_halves()];
    programs.extend([(Placement::Managed, "managed"), (Placement::MappedHost, "mapped host")].map(
        |(placement, kind)| Program {
            name: format!("contended atomics in {kind} memory"),
            placement,
            ..global_totals()
        },
    ));
    programs.extend(fences.map(last_block_sums));
    programs.extend(["membar.cta", "fence.sc.cta", "fence.acq_rel.cta"].map(|fence| {
        message_between_warps(&format!("{fence}; st.volatile"), "ld.volatile", &format!("{fence};"))
    }));
    programs.push(message_between_warps("st.release.cta", "ld.acquire.cta", ""));
    programs.extend(["membar.gl", "fence.sc.gpu"].map(store_buffering));
    programs
}

/// Statements that update the words from `%rd0` on, with operands made from `%r0`.
fn updates(space: &str) -> String {
    format!(
        "atom{space}.add.u32 %r2, [%rd0], %r0;
         red{space}.add.u32 [%rd0+4], 3;
         sub.s32 %r1, 7, %r0; atom{space}.min.s32 %r2, [%rd0+8], %r1;
         red{space}.max.u32 [%rd0+12], %r0;
         shl.b32 %r1, 1, %lane; red{space}.or.b32 [%rd0+16], %r1;
         mul.lo.u32 %r1, %r0, %r0; atom{space}.xor.b32 %r2, [%rd0+20], %r1;
         atom{space}.inc.u32 %r2, [%rd0+24], 16;
         red{space}.dec.u32 [%rd0+28], 16;
         red{space}.add.u64 [%rd0+32], 0xc0000000;
         cvt.rn.f64.u32 %rd1, %r0; atom{space}.add.f64 %rd1, [%rd0+40], %rd1;
         red{space}.add.f32 [%rd0+48], 0f3F000000;
         ld.volatile{space}.u32 %r2, [%rd0+52];
         RETRY: mov.u32 %r3, %r2; add.u32 %r1, %r3, 2; atom{space}.cas.b32 %r2, [%rd0+52], %r3, %r1;
         setp.ne.u32 %p0, %r2, %r3; @%p0 bra RETRY;"
    )
}

/// What `updates` leaves of zeros, once `%r0` has been every number below `count`.
fn totals(count: u32) -> [u32; 14] {
    let sum: u32 = (0..count).sum();
    let (wide, double) = (0xc000_0000 * u64::from(count), f64::from(sum).to_bits());
    [
        sum,
        3 * count,
        8_u32.wrapping_sub(count),
        count - 1,
        u32::MAX,
        (0..count).fold(0, |bits, n| bits ^ (n * n)),
        count % 17,
        (17 - count % 17) % 17,
        wide as u32,
        (wide >> 32) as u32,
        double as u32,
        (double >> 32) as u32,
        (count as f32 / 2.0).to_bits(),
        2 * count,
    ]
}

fn global_totals() -> Program {
    let body = format!(
        "mov.u32 %r0, %id; mov.u64 %rd0, %memory;\n{}\nmov.u32 %out0, %id;",
        updates(".global")
    );
    Program::new("contended atomics in global memory", body, |thread| [thread.id])
        .launching(BLOCKS, THREADS)
        .leaving_memory(totals(ALL))
}

fn shared_totals() -> Program {
    let body = format!(
        ".shared .align 8 .u32 words[14];
         mov.u64 %rd0, words; rem.u32 %r0, %index, 14; mad.wide.u32 %rd2, %r0, 4, %rd0;
         st.shared.u32 [%rd2], 0;
         bar.sync 0;
         mov.u32 %r0, %index;
         {}
         bar.sync 0;
         ld.shared.u32 %out0, [%rd2];",
        updates(".shared")
    );
    Program::new("contended atomics in shared memory", body, |thread| {
        [totals(THREADS)[thread.index as usize % 14]]
    })
    .launching(BLOCKS, THREADS)
}

/// Every thread that draws must get a different old value, also where only some lanes draw.
fn tickets() -> Program {
    let draws = (0..ALL).filter(|id| id % 3 != 0).count();
    Program::new(
        "atom.add gives each lane its own old value",
        "rem.u32 %out0, %id, 3; setp.eq.u32 %p0, %out0, 0; @%p0 bra DONE;
         atom.global.add.u32 %r0, [%memory], 1;
         mad.wide.u32 %rd0, %r0, 4, %memory; red.global.add.u32 [%rd0+4], 1;
         DONE:",
        |thread| [thread.id % 3],
    )
    .launching(BLOCKS, THREADS)
    .leaving_memory([vec![draws as u32], vec![1; draws], vec![0]].concat())
}

/// 2^24 + 1 rounds back to 2^24 in each lane; a sum over the warp would not.
fn float_rounding() -> Program {
    let large = 16_777_216_f32.to_bits();
    Program::new(
        "each lane's atom.add.f32 rounds on its own",
        "atom.global.add.f32 %out0, [%memory], 0f3F800000; red.global.add.f32 [%memory+4], 0f3F800000;",
        move |_| [large],
    )
    .given_memory([large; 2])
    .leaving_memory([large; 2])
}

fn neighbouring_halves() -> Program {
    Program::new(
        "16-bit atomics on both halves of a word",
        "and.b32 %out0, %index, 1; mad.wide.u32 %rd0, %out0, 2, %memory;
         mov.b16 %h0, 0x3c00; red.global.add.noftz.f16 [%rd0], %h0;
         mov.b16 %h0, 0x3f80; atom.global.add.noftz.bf16 %h1, [%rd0+4], %h0;
         mov.b32 %r0, 0x3c000001; red.global.add.noftz.f16x2 [%memory+8], %r0;",
        |thread| [thread.index % 2],
    )
    .leaving_memory([0x5000_5000, 0x4200_4200, 0x5400_0040])
}

/// Each block publishes a word. The last to finish must see them all.
fn last_block_sums(fence: &str) -> Program {
    let body = format!(
        "add.u32 %out0, %id, 10;
         mad.wide.u32 %rd0, %id, 4, %memory; st.global.u32 [%rd0+16], %out0;
         {fence};
         atom.global.add.u32 %r0, [%memory], 1; setp.ne.u32 %p0, %r0, 3; @%p0 bra DONE;
         {fence};
         ld.volatile.global.v4.u32 {{%r0, %r1, %r2, %r3}}, [%memory+16];
         add.u32 %r0, %r0, %r1; add.u32 %r2, %r2, %r3; add.u32 %r0, %r0, %r2;
         st.global.u32 [%memory+4], %r0;
         DONE:"
    );
    Program::new(format!("{fence} publishes to the last block"), body, |thread| [thread.id + 10])
        .launching(4, 1)
        .leaving_memory([4, 10 + 11 + 12 + 13])
}

/// The first warp polls until the last one has published its data.
fn message_between_warps(publish: &str, poll: &str, after_poll: &str) -> Program {
    let body = format!(
        "mov.u32 %out0, 42;
         setp.eq.u32 %p0, %index, 127; @!%p0 bra READ;
         st.global.u32 [%memory+4], 42; {publish}.global.u32 [%memory], 1;
         READ: setp.ge.u32 %p0, %index, 32; @%p0 bra DONE;
         POLL: {poll}.global.u32 %r0, [%memory]; setp.eq.u32 %p0, %r0, 0; @%p0 bra POLL;
         {after_poll} ld.global.u32 %out0, [%memory+4];
         DONE:"
    );
    Program::new(format!("{publish} publishes to a polling warp"), body, |_| [42]).launching(1, 128)
}

/// Two threads each store to their own word and load the other's: one of them must see a store.
fn store_buffering(fence: &str) -> Program {
    let body = format!(
        "xor.b32 %r0, %index, 32; mad.wide.u32 %rd0, %index, 4, %memory;
         mad.wide.u32 %rd1, %r0, 4, %memory;
         st.volatile.global.u32 [%rd0], 1; {fence}; ld.volatile.global.u32 %r1, [%rd1];
         st.global.u32 [%rd0+256], %r1; bar.sync 0;
         ld.global.u32 %r2, [%rd1+256]; or.b32 %out0, %r1, %r2;"
    );
    Program::new(format!("{fence} orders a store before a load"), body, |_| [1])
}
