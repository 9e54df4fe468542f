//! `malloc` and `free` on the device.

use crate::program::Program;

const DECLARATIONS: &str = ".extern .func (.param .b64 block) malloc(.param .b64 bytes);
                            .extern .func free(.param .b64 block);";

/// `%rd0 = malloc(%rd1)`
const MALLOC: &str = "{ .param .b64 p, r; st.param.b64 [p], %rd1;
                        call (r), malloc, (p); ld.param.b64 %rd0, [r]; }";
const FREE: &str = "{ .param .b64 p; st.param.b64 [p], %rd0; call free, (p); }";

pub fn programs() -> Vec<Program> {
    [across_launches(), reuse(), too_much()].map(|program| program.declaring(DECLARATIONS)).into()
}

/// The sizes differ by lane, and each block is marked at both ends.
fn across_launches() -> Program {
    let own = "mad.wide.u32 %rd2, %id, 8, %memory; mad.wide.u32 %rd1, %lane, 12, 8;";
    let body = format!(
        "{own} ld.global.u64 %rd0, [%rd2]; add.u64 %rd3, %rd0, %rd1;
         ld.u32 %out0, [%rd0]; ld.u32 %out1, [%rd3+-4];
         cvt.u32.u64 %r0, %rd0; and.b32 %out2, %r0, 15; {FREE}"
    );
    Program::new("blocks from malloc are aligned, apart, and outlast a launch", body, |thread| {
        [thread.id, thread.index, 0]
    })
    .launching(2, 48)
    .after_launching(&format!(
        "{own} {MALLOC} st.global.u64 [%rd2], %rd0; add.u64 %rd3, %rd0, %rd1;
         st.u32 [%rd0], %id; st.u32 [%rd3+-4], %index;"
    ))
}

/// In all, this takes three times the default heap of 8 MiB.
fn reuse() -> Program {
    let body = format!(
        "mov.u32 %out0, 0; mov.u32 %r0, 0; mov.u64 %rd1, 65536;
         ROUND: {MALLOC} setp.ne.u64 %p0, %rd0, 0; @%p0 add.u32 %out0, %out0, 1; {FREE}
         add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 48; @%p0 bra ROUND;"
    );
    Program::new("free gives memory back to malloc", body, |_| [48]).launching(1, 8)
}

fn too_much() -> Program {
    let body = format!(
        "mad.wide.u32 %rd1, %lane, 0x40000000, 0x40000000; {MALLOC}
         setp.eq.u64 %p0, %rd0, 0; selp.u32 %out0, 1, 0, %p0; {FREE}"
    );
    Program::new("malloc beyond the heap gives 0, which free ignores", body, |_| [1])
}
