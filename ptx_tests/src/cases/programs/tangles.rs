//! Blocks that jump to each other at random, which gives nested loops with several ways in.

use fastrand::Rng;

use crate::program::Program;

const TANGLES: u64 = 200;
const THREADS: u32 = 64;
/// Every block takes one, so that a thread ends however it is led.
const STEPS: u32 = 40;

#[derive(Clone, Copy)]
struct Block {
    /// One past the last block is the end.
    next: [usize; 2],
    /// Whether lanes that come together leave together.
    is_uniform: bool,
    bit: u32,
}

pub fn programs() -> Vec<Program> {
    (0..TANGLES).map(tangle).collect()
}

fn tangle(seed: u64) -> Program {
    let rng = &mut Rng::with_seed(seed);
    let count = rng.usize(3..10);
    let blocks: Vec<_> = (0..count)
        .map(|number| Block {
            // The first way leads forward, and is taken when the steps run out.
            next: [rng.usize(number + 1..=count.min(number + 2)), rng.usize(0..=count)],
            is_uniform: rng.u8(..3) == 0,
            bit: rng.u32(4..28),
        })
        .collect();
    let text = |(number, Block { next: [forward, any], is_uniform, bit }): (usize, &Block)| {
        let source = if *is_uniform { "%out1" } else { "%out0" };
        format!(
            "B{number}: mad.lo.u32 %out0, %out0, 0x9e3779b1, {number};
             mad.lo.u32 %out1, %out1, 0x85ebca6b, {number}; sub.s32 %r0, %r0, 1;
             bfe.u32 %r1, {source}, {bit}, 1; setp.ne.u32 %p0, %r1, 0;
             setp.gt.and.s32 %p0, %r0, 0, %p0; @%p0 bra B{any}; bra B{forward};\n"
        )
    };
    let body = format!(
        "add.u32 %out0, %index, 1; mov.u32 %out1, %ntid.x; mov.u32 %r0, {STEPS};\n{}B{count}:",
        blocks.iter().enumerate().map(text).collect::<String>()
    );
    Program::new(format!("tangle {seed:03}"), body, move |thread| {
        let (mut own, mut common, mut number, mut steps) = (thread.index + 1, THREADS, 0, 0);
        while let Some(block) = blocks.get(number) {
            own = own.wrapping_mul(0x9e37_79b1).wrapping_add(number as u32);
            common = common.wrapping_mul(0x85eb_ca6b).wrapping_add(number as u32);
            steps += 1;
            let source = if block.is_uniform { common } else { own };
            number = block.next[usize::from(source >> block.bit & 1 == 1 && steps < STEPS)];
        }
        [own, common]
    })
    .launching(1, THREADS)
}
