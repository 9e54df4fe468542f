//! Calls through pointers, and threads that exit inside a call.

use itertools::Itertools;

use crate::program::{Program, UNWRITTEN};

/// Three functions of one signature.
const FUNCTIONS: &str = "
    .func (.param .b32 y) twice(.param .b32 x)
    { .reg .b32 v; ld.param.b32 v, [x]; add.u32 v, v, v; st.param.b32 [y], v; ret; }
    .func (.param .b32 y) square(.param .b32 x)
    { .reg .b32 v; ld.param.b32 v, [x]; mul.lo.u32 v, v, v; st.param.b32 [y], v; ret; }
    .func (.param .f32 y) biased(.param .f32 x)
    {
        .reg .b32 v, w; ld.param.f32 v, [x]; ld.global.u32 w, [bias]; add.u32 v, v, w;
        mov.u32 w, %tid.x; add.u32 v, v, w; st.param.f32 [y], v; ret;
    }";

fn declaring_functions(program: Program, more: &str) -> Program {
    program.declaring(format!(".global .u32 bias = 1000;{FUNCTIONS}\n{more}"))
}

/// What the function numbered `which` makes of the thread's index.
fn applied(which: u32, index: u32) -> u32 {
    [2 * index, index * index, 2 * index + 1000][which as usize % 3]
}

/// `%out0 = %rd0(argument)`
fn call(argument: &str) -> String {
    format!(
        "{{ .param .b32 p; st.param.b32 [p], {argument}; .param .b32 r;
            signature: .callprototype (.param .b32 _) _ (.param .b32 _);
            call (r), %rd0, (p), signature; ld.param.b32 %out0, [r]; }}"
    )
}

/// Points `%rd0` at the entry of `table` for this thread.
fn pick(space: &str) -> String {
    format!(
        "rem.u32 %r0, %index, 3; mov.u64 %rd0, table; mad.wide.u32 %rd0, %r0, 8, %rd0;
         ld.{space}.u64 %rd0, [%rd0];"
    )
}

pub fn programs() -> Vec<Program> {
    vec![
        by_lane(),
        from_a_table("global"),
        from_a_table("const"),
        with_a_list_of_targets(),
        from_single_bytes(),
        stored_by_an_earlier_launch(),
        compared(),
        virtual_methods(),
        recursion_through_a_pointer(),
        flushing_in_a_target(),
        shared_memory_and_barriers_in_a_target(),
        exit_in_a_callee("call leave, (%index)"),
        exit_in_a_callee("mov.u64 %rd0, leave; call %rd0, (%index), signature"),
        exit_in_a_recursion(),
    ]
}

fn by_lane() -> Program {
    let body = format!(
        "and.b32 %r0, %index, 1; setp.eq.u32 %p0, %r0, 0;
         mov.u64 %rd1, twice; mov.u64 %rd2, square; selp.b64 %rd0, %rd1, %rd2, %p0; {}",
        call("%index")
    );
    let program = Program::new("a call whose target differs by lane", body, |thread| {
        [applied(thread.index % 2, thread.index)]
    });
    declaring_functions(program, "")
}

fn from_a_table(space: &str) -> Program {
    let name = format!("a call through a table in .{space}");
    let program = Program::new(name, pick(space) + &call("%index"), |thread| {
        [applied(thread.index, thread.index)]
    });
    declaring_functions(program, &format!(".{space} .u64 table[3] = {{twice, square, biased}};"))
}

fn with_a_list_of_targets() -> Program {
    let program = Program::new(
        "calls with .calltargets, and with a table for a list",
        "mov.u32 %r0, %ctaid.x; mov.u64 %rd0, table; mad.wide.u32 %rd0, %r0, 8, %rd0;
         ld.global.u64 %rd0, [%rd0]; mov.u32 %out1, 7; setp.lt.u32 %p0, %index, 9;
         { .param .b32 p; st.param.b32 [p], %index; .param .b32 r; some: .calltargets twice, square;
           call.uni (r), %rd0, (p), some; ld.param.b32 %out0, [r]; }
         @!%p0 bra DONE;
         { .param .b32 p; st.param.b32 [p], 5; .param .b32 r;
           call (r), %rd0, (p), table; ld.param.b32 %out1, [r]; }
         DONE:",
        |thread| {
            let guarded = if thread.index < 9 { applied(thread.block, 5) } else { 7 };
            [applied(thread.block, thread.index), guarded]
        },
    );
    declaring_functions(program.launching(2, 64), ".global .u64 table[2] = {twice, square};")
}

/// As nvcc writes a pointer in a packed structure.
fn from_single_bytes() -> Program {
    let bytes = (0..8).map(|byte| format!("{:#X}(square)", 0xff_u64 << (8 * byte))).join(", ");
    let loads = (1..=8).rev().map(|offset| {
        format!("ld.global.u8 %rd1, [packed+{offset}]; shl.b64 %rd0, %rd0, 8; or.b64 %rd0, %rd0, %rd1;\n")
    });
    let body = format!("mov.u64 %rd0, 0;\n{}{}", loads.collect::<String>(), call("%index"));
    let program = Program::new("a function's address initialised byte by byte", body, |thread| {
        [applied(1, thread.index)]
    });
    declaring_functions(program, &format!(".global .u8 packed[9] = {{1, {bytes}}};"))
}

/// The kernel that calls names none of the functions.
fn stored_by_an_earlier_launch() -> Program {
    let program = Program::new(
        "a call through pointers that an earlier launch stored",
        pick("global") + &call("%index"),
        |thread| [applied(thread.index, thread.index)],
    );
    declaring_functions(program, ".global .u64 table[3];").after_launching(
        "mov.u64 %rd0, twice; st.global.u64 [table], %rd0;
         mov.u64 %rd0, square; st.global.u64 [table+8], %rd0;
         mov.u64 %rd0, biased; st.global.u64 [table+16], %rd0;",
    )
}

fn compared() -> Program {
    let body = format!(
        "{} mov.u64 %rd1, square; setp.eq.u64 %p0, %rd0, %rd1; selp.u32 %out0, 1, 0, %p0;
         setp.eq.u64 %p0, %rd0, 0; selp.u32 %out1, 1, 0, %p0;
         ld.global.u64 %rd2, [%memory]; setp.eq.u64 %p0, %rd2, %rd1; selp.u32 %out2, 1, 0, %p0;",
        pick("global")
    );
    let program = Program::new("a function has one address, which is not 0", body, |thread| {
        [(thread.index % 3 == 1).into(), (thread.index % 3 == 2).into(), 1]
    });
    declaring_functions(program, ".global .u64 table[3] = {twice, square, 0};")
        .after_launching("mov.u64 %rd0, square; st.global.u64 [%memory], %rd0;")
}

/// An object on the stack points at its class's table, and the method returns a structure.
fn virtual_methods() -> Program {
    let method = |name: &str, operation: &str| {
        format!(
            ".func (.param .align 8 .b8 out[24]) {name}(.param .b64 this, .param .align 4 .b8 in[12])
             {{
                 .reg .b64 object; .reg .b32 field, operand;
                 ld.param.b64 object, [this]; ld.u32 field, [object+8]; ld.param.b32 operand, [in+8];
                 {operation} field, field, operand;
                 st.u32 [object+8], operand; st.param.b32 [out+20], field;
                 ret;
             }}
             .global .u64 {name}_table[3] = {{0, 0, {name}}};\n"
        )
    };
    Program::new(
        "virtual methods of an object in local memory",
        ".local .align 8 .b8 object[16];
         cvta.global.u64 %rd1, sum_table; cvta.global.u64 %rd2, product_table;
         setp.lt.u32 %p0, %lane, 11; selp.b64 %rd1, %rd1, %rd2, %p0;
         st.local.u64 [object], %rd1; st.local.u32 [object+8], %index;
         cvta.local.u64 %rd3, object; add.u64 %rd3, %rd3, %zero;
         ld.u64 %rd0, [%rd3]; ld.u64 %rd0, [%rd0+16];
         { .param .b64 p; st.param.b64 [p], %rd3; .param .align 4 .b8 q[12]; st.param.b32 [q+8], 7;
           .param .align 8 .b8 r[24];
           method: .callprototype (.param .align 8 .b8 _[24]) _ (.param .b64 _, .param .align 4 .b8 _[12]);
           call (r), %rd0, (p, q), method; ld.param.b32 %out0, [r+20]; }
         ld.local.u32 %out1, [object+8];",
        |thread| [if thread.lane() < 11 { thread.index + 7 } else { thread.index * 7 }, 7],
    )
    .declaring(method("sum", "add.u32") + &method("product", "mul.lo.u32"))
}

fn recursion_through_a_pointer() -> Program {
    let body = format!("ld.global.u64 %rd0, [next]; rem.u32 %r0, %index, 6; {}", call("%r0"));
    Program::new("recursion through a pointer", body, |thread| [(1..=thread.index % 6).product()])
        .declaring(format!(
            ".func (.param .b32 y) factorial(.param .b32 x);
             .global .u64 next = factorial;
             .func (.param .b32 y) factorial(.param .b32 x)
             {{
                 .reg .b32 n, m, %out0; .reg .b64 %rd0; .reg .pred last;
                 ld.param.b32 n, [x]; mov.u32 %out0, 1; setp.eq.u32 last, n, 0; @last bra DONE;
                 ld.global.u64 %rd0, [next]; sub.u32 m, n, 1; {} mul.lo.u32 %out0, %out0, n;
                 DONE: st.param.b32 [y], %out0; ret;
             }}",
            call("m")
        ))
}

/// All that the kernel itself computes flushes, but its target does not.
fn flushing_in_a_target() -> Program {
    let body = format!(
        "ld.global.f32 %r0, [%memory]; add.ftz.f32 %out1, %r0, %r0; ld.global.u64 %rd0, [pointer]; {}",
        call("%r0")
    );
    Program::new("a target that keeps subnormals, in a kernel that flushes", body, |_| {
        [0x80_0000, 0]
    })
    .declaring(
        ".func (.param .b32 y) sum(.param .b32 x)
             { .reg .f32 v; ld.param.f32 v, [x]; add.f32 v, v, v; st.param.f32 [y], v; ret; }
             .global .u64 pointer = sum;",
    )
    .given_memory([0x40_0000])
}

fn shared_memory_and_barriers_in_a_target() -> Program {
    let body = format!(
        ".shared .u32 own; st.shared.u32 [own], 9; ld.global.u64 %rd0, [pointer]; {}
         ld.shared.u32 %out1, [own];",
        call("%id")
    );
    Program::new("shared memory and a counted barrier in a target", body, |thread| {
        [thread.id ^ 63, 9]
    })
    .declaring(
        ".func (.param .b32 y) mirror(.param .b32 x)
             {
                 .shared .u32 words[128];
                 .reg .b32 base, index, place, value, id;
                 mov.u32 base, words; mov.u32 index, %tid.x; ld.param.b32 value, [x];
                 mad.lo.u32 place, index, 4, base; st.shared.u32 [place], value;
                 shr.u32 id, index, 6; bar.sync id, 64;
                 xor.b32 index, index, 63; mad.lo.u32 place, index, 4, base;
                 ld.shared.u32 value, [place]; st.param.b32 [y], value;
                 ret;
             }
             .global .u64 pointer = mirror;",
    )
    .launching(2, 128)
}

/// Some lanes and one whole warp exit two calls down. The rest vote and meet without them.
fn exit_in_a_callee(call: &str) -> Program {
    let stays = |index: u32| index < 64 && !index.is_multiple_of(5);
    let body = format!(
        "signature: .callprototype _ (.reg .b32 _); {call};
         red.global.add.u32 [%memory+8], 1; setp.eq.u64 %p0, %zero, 0;
         vote.sync.ballot.b32 %out0, %p0, -1; bar.red.popc.u32 %out1, 0, %p0;"
    );
    Program::new(format!("exit two levels below {call}"), body, move |thread| {
        let first = thread.index - thread.lane();
        let live = (0..32).filter(|lane| stays(first + lane)).map(|lane| 1 << lane).sum();
        if stays(thread.index) { [live, 51] } else { [UNWRITTEN; 2] }
    })
    .declaring(
        ".func leave_if(.reg .b32 wanted)
         { .reg .pred leaves; setp.eq.u32 leaves, wanted, 0; @leaves exit; ret; }
         .func leave(.reg .b32 index)
         {
             .reg .b32 rest; .reg .pred high;
             rem.u32 rest, index, 5; call leave_if, (rest);
             setp.lt.u32 high, index, 64; @high ret;
             exit;
         }",
    )
    .launching(1, 96)
    .leaving_memory([0, 0, 51])
}

/// No level runs the code after its call in a thread that has exited.
fn exit_in_a_recursion() -> Program {
    let depth = |index: u32| index % 7;
    Program::new(
        "exit at the bottom of a recursion",
        "rem.u32 %r0, %index, 7; and.b32 %r1, %index, 1;
         { .param .b32 p; st.param.b32 [p], %r0; .param .b32 q; st.param.b32 [q], %r1;
           call descend, (p, q); }
         bar.sync 0; ld.global.u32 %out0, [returns];",
        move |thread| match thread.index % 2 {
            0 => [(0..64).step_by(2).map(depth).sum()],
            _ => [UNWRITTEN],
        },
    )
    .declaring(
        ".global .u32 returns;
         .func descend(.param .b32 levels, .param .b32 leaving)
         {
             .reg .b32 n, leaves; .reg .pred deeper, stays;
             ld.param.b32 n, [levels]; ld.param.b32 leaves, [leaving];
             setp.ne.u32 deeper, n, 0; @deeper bra DOWN;
             setp.eq.u32 stays, leaves, 0; @stays ret;
             exit;
             DOWN: sub.u32 n, n, 1;
             { .param .b32 p; st.param.b32 [p], n; .param .b32 q; st.param.b32 [q], leaves;
               call descend, (p, q); }
             red.global.add.u32 [returns], 1;
             ret;
         }",
    )
}
