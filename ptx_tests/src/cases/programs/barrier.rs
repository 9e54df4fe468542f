//! Barriers for a whole block.

use crate::program::{Program, UNWRITTEN};

pub fn programs() -> Vec<Program> {
    let spellings = [
        "bar.sync 0",
        "bar.sync 15",
        "bar.cta.sync 1",
        "barrier.sync 0",
        "barrier.sync.aligned 2",
        "barrier.cta.sync.aligned 0",
    ];
    let mut programs = Vec::from(spellings.map(|barrier| rotation(barrier, 96)));
    programs.extend([
        rotation("bar.sync 0", 1024),
        rotation("bar.sync 0", 33),
        in_a_function(),
        after_exits(),
    ]);
    programs.extend([1, 32, 40, 96, 1024].map(|threads| reductions("bar.red", threads)));
    programs.push(reductions("barrier.red", 96));
    programs
}

/// Passes values round the block, through shared and global memory in turn.
fn rotation(barrier: &str, threads: u32) -> Program {
    let body = format!(
        ".shared .u32 words[{threads}];
         add.u32 %r0, %index, 37; rem.u32 %r0, %r0, {threads};
         mov.u32 %r1, words; mad.lo.u32 %r2, %r0, 4, %r1; mad.lo.u32 %r1, %index, 4, %r1;
         sub.u32 %r3, %id, %index; add.u32 %r3, %r3, %r0;
         mad.wide.u32 %rd1, %id, 4, %memory; mad.wide.u32 %rd2, %r3, 4, %memory;
         mov.u32 %out0, %index; mov.u32 %r4, 0;
         ROUND: st.shared.u32 [%r1], %out0; {barrier}; ld.shared.u32 %out0, [%r2];
         st.global.u32 [%rd1], %out0; {barrier}; ld.global.u32 %out0, [%rd2];
         add.u32 %r4, %r4, 1; setp.lt.u32 %p0, %r4, 3; @%p0 bra ROUND;"
    );
    Program::new(format!("{barrier} among {threads} threads"), body, move |thread| {
        [(thread.index + 6 * 37) % threads]
    })
    .launching(2, threads)
}

/// Several in a row, so that a fast warp's next one would spoil a slow warp's result.
fn reductions(opcode: &str, threads: u32) -> Program {
    let last = threads - 1;
    let body = format!(
        "setp.lt.u32 %p0, %index, 40; setp.eq.u32 %p1, %index, {last}; setp.eq.u64 %p2, %zero, 0;
         {opcode}.popc.u32 %out0, 0, %p0;
         {opcode}.popc.u32 %out1, 0, %p0;
         {opcode}.popc.u32 %out2, 1, !%p0;
         {opcode}.or.pred %p3, 0, %p1; selp.u32 %out3, 1, 0, %p3;
         {opcode}.or.pred %p3, 0, !%p2; selp.u32 %out4, 1, 0, %p3;
         {opcode}.and.pred %p3, 0, !%p1; selp.u32 %out5, 1, 0, %p3;
         {opcode}.and.pred %p3, 0, %p2; selp.u32 %out6, 1, 0, %p3;
         mov.u32 %r0, 0; mov.u32 %out7, 0;
         ROUND: setp.le.u32 %p0, %index, %r0; {opcode}.popc.u32 %r1, 0, %p0;
         add.u32 %out7, %out7, %r1; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 5; @%p0 bra ROUND;"
    );
    Program::new(format!("{opcode} among {threads} threads"), body, move |_| {
        let low = threads.min(40);
        [low, low, threads - low, 1, 0, 0, 1, (1..=5).map(|count| threads.min(count)).sum()]
    })
    .launching(2, threads)
}

fn in_a_function() -> Program {
    Program::new(
        "barriers and shared memory in a function",
        "call (%out0), mirror, (%index); add.u32 %r0, %out0, 100; call (%out1), mirror, (%r0);",
        |thread| [63 - thread.index, thread.index + 100],
    )
    .declaring(
        ".func (.reg .b32 mirrored) mirror(.reg .b32 value)
         {
             .shared .u32 words[64];
             .reg .b32 base, index, place, count;
             mov.u32 base, words; mov.u32 index, %tid.x;
             mad.lo.u32 place, index, 4, base; st.shared.u32 [place], value;
             .reg .pred always; mov.pred always, 1; bar.red.popc.u32 count, 0, always;
             sub.u32 index, count, index; mad.lo.u32 place, index, 4, base;
             ld.shared.u32 mirrored, [place+-4];
             bar.sync 0;
             ret;
         }",
    )
}

/// A whole warp and part of another have exited, and are not waited for.
fn after_exits() -> Program {
    Program::new(
        "barriers after some threads have exited",
        ".shared .u32 word;
         setp.lt.u32 %p0, %index, 40; @%p0 exit;
         setp.eq.u32 %p1, %index, 95; @%p1 st.shared.u32 [word], 7;
         bar.sync 0;
         ld.shared.u32 %out0, [word];
         bar.red.and.pred %p2, 0, !%p0; selp.u32 %out1, 1, 0, %p2;
         bar.red.popc.u32 %out2, 0, !%p0;",
        |thread| if thread.index < 40 { [UNWRITTEN; 3] } else { [7, 1, 56] },
    )
    .launching(1, 96)
}
