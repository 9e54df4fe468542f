//! `alloca`, `stacksave` and `stackrestore`.

use crate::program::Program;

pub fn programs() -> Vec<Program> {
    let widths = [("u32", "%r"), ("u64", "%rd")];
    let mut programs = Vec::from(widths.map(two_blocks));
    programs.extend(widths.map(restored_in_a_loop));
    programs.extend([freed_by_returning(), in_a_recursion(), many_blocks_then_a_call()]);
    programs
}

/// The sizes differ by lane. The second block and a variable must lie clear of the first.
fn two_blocks((ty, r): (&str, &str)) -> Program {
    let body = format!(
        ".local .u32 fixed; st.local.u32 [fixed], 9;
         and.b32 %r0, %index, 15; mad.lo.u32 %r0, %r0, 4, 4; cvt.{ty}.u32 {r}1, %r0;
         alloca.{ty} {r}2, {r}1; alloca.{ty} {r}3, 12, 64;
         add.{ty} {r}4, {r}2, {r}1;
         st.local.u32 [{r}2], 1; st.local.u32 [{r}4+-4], %index;
         st.local.v2.u32 [{r}3], {{2, 3}}; st.local.u32 [{r}3+8], 4;
         ld.local.u32 %out0, [{r}2]; ld.local.u32 %out1, [{r}4+-4]; ld.local.u32 %out2, [fixed];
         cvt.u64.{ty} %rd8, {r}3; cvta.local.u64 %rd8, %rd8; add.u64 %rd8, %rd8, %zero;
         ld.u32 %out3, [%rd8+8];
         alloca.{ty} {r}5, 4; cvt.u32.{ty} %r9, {r}5; and.b32 %out6, %r9, 7;
         cvt.u32.{ty} %r9, {r}2; and.b32 %out4, %r9, 7; cvt.u32.{ty} %r9, {r}3; and.b32 %out5, %r9, 63;"
    );
    Program::new(format!("alloca.{ty} with sizes that differ by lane"), body, |thread| {
        [if thread.index % 16 == 0 { thread.index } else { 1 }, thread.index, 9, 4, 0, 0, 0]
    })
}

/// Without the restore, the loop would need far more stack than there is.
fn restored_in_a_loop((ty, r): (&str, &str)) -> Program {
    let body = format!(
        "alloca.{ty} {r}1, 8; st.local.u32 [{r}1], 0;
         mov.u32 %r8, 0; add.u32 %r10, %lane, 1200; cvt.{ty}.u64 {r}4, %zero; add.{ty} {r}4, {r}4, 256;
         ROUND: stacksave.{ty} {r}2; alloca.{ty} {r}3, {r}4, 16;
         st.local.u32 [{r}3], %r8; st.local.u32 [{r}3+252], 1;
         ld.local.u32 %r9, [{r}3]; ld.local.u32 %r11, [{r}1];
         add.u32 %r11, %r11, %r9; st.local.u32 [{r}1], %r11;
         stackrestore.{ty} {r}2;
         add.u32 %r8, %r8, 1; setp.lt.u32 %p0, %r8, %r10; @%p0 bra ROUND;
         ld.local.u32 %out0, [{r}1];"
    );
    Program::new(format!("stackrestore.{ty} in a loop"), body, |thread| {
        [(0..1200 + thread.lane()).sum()]
    })
}

fn freed_by_returning() -> Program {
    Program::new(
        "alloca in a function that is called many times",
        "mov.u32 %out0, %index; mov.u32 %r0, 0; add.u64 %rd0, %zero, 256;
         ROUND: call (%out0), increment, (%out0, %rd0);
         add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 1200; @%p0 bra ROUND;",
        |thread| [thread.index + 1200],
    )
    .declaring(
        ".func (.reg .b32 y) increment(.reg .b32 x, .reg .b64 size)
         {
             .reg .b64 block, end;
             alloca.u64 block, size; add.u64 end, block, size;
             st.local.u32 [end+-4], x; ld.local.u32 y, [block+252]; add.u32 y, y, 1;
             ret;
         }",
    )
}

/// The blocks fill most of the default stack, and the callee's frame must lie clear of them.
fn many_blocks_then_a_call() -> Program {
    Program::new(
        "many blocks from alloca, and then a call",
        "mov.u32 %r0, 0; mov.u32 %r2, 0; cvt.u32.u64 %r1, %zero; add.u32 %r1, %r1, 40;
         PUSH: alloca.u32 %r3, %r1; st.local.u32 [%r3+32], %r2; st.local.u32 [%r3+36], %r0;
         mov.u32 %r2, %r3; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 15; @%p0 bra PUSH;
         { .param .b32 p; st.param.b32 [p], 1; call scribble, (p); }
         mov.u32 %out0, 0;
         POP: ld.local.u32 %r3, [%r2+36]; mad.lo.u32 %out0, %out0, 3, %r3; ld.local.u32 %r2, [%r2+32];
         sub.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra POP;",
        |_| [(0..15).rev().fold(0, |sum, block| sum * 3 + block)],
    )
    .declaring(
        ".global .u64 escaped;
         .func scribble(.param .b32 levels)
         {
             .local .align 16 .b8 own[64]; .reg .b32 n; .reg .b64 place; .reg .pred last;
             st.local.v2.b64 [own], {-1, -1}; st.local.v2.b64 [own+16], {-1, -1};
             st.local.v2.b64 [own+32], {-1, -1}; st.local.v2.b64 [own+48], {-1, -1};
             cvta.local.u64 place, own; st.volatile.global.u64 [escaped], place; membar.cta;
             ld.param.b32 n, [levels]; setp.eq.u32 last, n, 0; @last ret;
             sub.u32 n, n, 1; { .param .b32 p; st.param.b32 [p], n; call scribble, (p); }
             membar.cta;
             ret;
         }",
    )
}

/// Each level's block must outlast the levels below it. All fit in NVIDIA's default stack of 1 KiB.
fn in_a_recursion() -> Program {
    Program::new(
        "alloca at each level of a recursion",
        "rem.u32 %r0, %index, 5;
         { .param .b32 p; st.param.b32 [p], %r0; .param .b32 r;
           call (r), digits, (p); ld.param.b32 %out0, [r]; }",
        |thread| [(0..=thread.index % 5).fold(0, |below, level| below * 10 + level)],
    )
    .declaring(
        ".func (.param .b32 result) digits(.param .b32 argument)
         {
             .reg .b32 n, m, below; .reg .b64 size, block; .reg .pred last;
             ld.param.b32 n, [argument]; mad.wide.u32 size, n, 32, 8; alloca.u64 block, size;
             mad.wide.u32 block, n, 4, block; st.local.u32 [block], n;
             mov.u32 below, 0; setp.eq.u32 last, n, 0; @last bra DONE;
             sub.u32 m, n, 1;
             { .param .b32 p; st.param.b32 [p], m; .param .b32 r;
               call (r), digits, (p); ld.param.b32 below, [r]; }
             DONE: ld.local.u32 m, [block]; mad.lo.u32 m, below, 10, m; st.param.b32 [result], m;
             ret;
         }",
    )
}
