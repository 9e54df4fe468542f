//! Direct calls.

use crate::program::Program;

pub fn programs() -> Vec<Program> {
    vec![
        in_registers(),
        in_parameters(),
        structures(),
        large_structures(131, 0),
        large_structures(131, 3),
        large_structures(32000, 0),
        address_of_a_parameter(),
        pointers_to_every_space(),
        recursion(),
        mutual_recursion_with_frames(),
        guarded_calls(),
        collectives_in_a_function(),
        flushing_across_calls("", ".ftz"),
        flushing_across_calls(".ftz", ""),
        rounding_across_calls(),
        library_names(),
    ]
}

fn in_registers() -> Program {
    Program::new(
        "a call with .reg arguments",
        "mov.u32 %out1, %index; mov.u64 %rd0, 0x500000000; mov.u16 %h0, 3;
         call (%out0), mix, (%out1, %rd0, %h0);
         call.uni (%out2), mix, (100, %rd0, %h0);",
        |thread| [thread.index * 3 + 5, thread.index, 305],
    )
    .declaring(
        ".func (.reg .b32 result) mix(.reg .b32 word, .reg .b64 long, .reg .b16 short)
         {
             .reg .b32 high, factor;
             mov.b64 {_, high}, long; cvt.u32.u16 factor, short;
             mad.lo.u32 result, word, factor, high;
             ret.uni;
         }",
    )
}

/// The caller and the callee agree on sizes, and on nothing else.
fn in_parameters() -> Program {
    Program::new(
        "a call with .param arguments",
        "cvt.rn.f32.u32 %r0, %index;
         {
             .param .b32 param0; st.param.b32 [param0], %r0;
             .param .b64 param1; st.param.f64 [param1], 0d4000000000000000;
             .param .b32 param2; st.param.b32 [param2], 0x180;
             .param .b64 retval0;
             call.uni (retval0), scale, (param0, param1, param2);
             ld.param.f64 %rd0, [retval0];
         }
         cvt.rzi.s32.f64 %out0, %rd0;",
        |thread| [(2 * thread.index).wrapping_sub(128)],
    )
    .declaring(
        ".func (.param .f64 result) scale(.param .f32 value, .param .f64 factor, .param .b32 byte)
         {
             .reg .f32 narrow; .reg .f64 x, y, z; .reg .s32 addend;
             ld.param.f32 narrow, [value]; cvt.f64.f32 x, narrow;
             ld.param.f64 y, [factor];
             ld.param.s8 addend, [byte]; cvt.rn.f64.s32 z, addend;
             fma.rn.f64 x, x, y, z;
             st.param.f64 [result], x;
             ret;
         }",
    )
}

/// Fields are written and read in pieces of different sizes, and padding is never written.
fn structures() -> Program {
    Program::new(
        "structures as argument and result",
        "{
             .param .align 16 .b8 argument[32];
             st.param.b8 [argument], 0x11; st.param.b8 [argument+1], %index;
             st.param.b64 [argument+8], 0x0000000700000006;
             st.param.v4.b32 [argument+16], {1, 2, 3, %index};
             .param .align 8 .b8 result[14];
             call.uni (result), rearrange, (argument);
             ld.param.v2.b32 {%out0, %out1}, [result];
             ld.param.u16 %out2, [result+8];
             ld.param.u8 %out3, [result+13];
         }",
        |thread| [3, thread.index, thread.index << 8 | 0x11, 7],
    )
    .declaring(
        ".func (.param .align 8 .b8 out[14]) rearrange(.param .align 16 .b8 in[32])
         {
             .reg .b16 short; .reg .b32 word; .reg .b64 long;
             ld.param.b64 long, [in+24]; st.param.b64 [out], long;
             ld.param.b16 short, [in]; st.param.b16 [out+8], short;
             ld.param.b32 word, [in+12]; st.param.b8 [out+13], word;
             ret;
         }",
    )
}

/// Each level adds 100 to a word of its own copy, which a second call shows to be apart from the
/// caller's.
fn large_structures(bytes: u32, levels: u32) -> Program {
    let last = bytes - 1;
    let deeper = format!(
        "setp.eq.u32 done, levels, 0; @done bra DONE;
         {{
             .param .align 8 .b8 down[{bytes}]; .param .align 8 .b8 up[{bytes}];
             st.param.b32 [down], word; st.param.b8 [down+{last}], byte;
             sub.u32 below, levels, 1; call (up), bump, (below, down);
             ld.param.b32 word, [up+120];
         }}
         DONE:"
    );
    let deeper = if levels > 0 { &deeper } else { "" };
    Program::new(
        format!("structures of {bytes} bytes as argument and result, {levels} levels down"),
        format!(
            "{{
                 .param .align 8 .b8 argument[{bytes}]; .param .align 8 .b8 result[{bytes}];
                 st.param.b32 [argument], %index; st.param.b8 [argument+{last}], 0x5a;
                 call (result), bump, ({levels}, argument);
                 ld.param.b32 %out0, [result+120]; ld.param.u8 %out1, [result+{last}];
                 call (result), bump, (0, argument);
                 ld.param.b32 %out2, [result+120];
             }}"
        ),
        move |thread| [thread.index + 100 * (levels + 1), 0x5a, thread.index + 100],
    )
    .declaring(format!(
        ".func (.param .align 8 .b8 out[{bytes}]) bump(.reg .b32 levels, .param .align 8 .b8 in[{bytes}])
         {{
             .reg .b64 own; .reg .b32 word, byte, below; .reg .pred done;
             mov.b64 own, in;
             ld.local.u32 word, [own]; add.u32 word, word, 100; st.local.u32 [own], word;
             ld.local.u8 byte, [own+{last}];
             {deeper}
             st.param.b32 [out+120], word; st.param.b8 [out+{last}], byte;
             ret;
         }}"
    ))
}

/// In a function, that address is a local one.
fn address_of_a_parameter() -> Program {
    Program::new(
        "a function's parameter indexed at run time",
        "and.b32 %r0, %index, 3;
         {
             .param .align 16 .b8 words[16]; st.param.v4.b32 [words], {10, 20, 30, %index};
             call (%out0), pick, (words, %r0);
         }",
        |thread| [2 * [10, 20, 30, thread.index][thread.index as usize % 4]],
    )
    .declaring(
        ".func (.reg .b32 twice) pick(.param .align 16 .b8 array[16], .reg .b32 index)
         {
             .reg .b64 address; .reg .b32 word;
             mov.b64 address, array; mad.wide.u32 address, index, 4, address;
             ld.local.u32 word, [address];
             cvta.local.u64 address, address; ld.u32 twice, [address];
             add.u32 twice, twice, word;
             ret;
         }",
    )
}

fn pointers_to_every_space() -> Program {
    Program::new(
        "generic pointers passed to a function",
        ".shared .u32 words[64]; .local .u32 own;
         mad.wide.u32 %rd0, %index, 4, %memory;
         cvta.global.u64 %rd1, %rd0; call put, (%rd1, 1); ld.global.u32 %out0, [%rd0];
         mov.u64 %rd0, words; mad.wide.u32 %rd0, %index, 4, %rd0;
         cvta.shared.u64 %rd1, %rd0; call put, (%rd1, 2); ld.shared.u32 %out1, [%rd0];
         cvta.local.u64 %rd1, own; call put, (%rd1, 3); ld.local.u32 %out2, [own];",
        |thread| [1, 2, 3].map(|value| value + thread.index + 500),
    )
    .declaring(
        ".const .u32 bias = 500;
         .func put(.reg .b64 address, .reg .b32 value)
         {
             .reg .b32 sum, term;
             mov.u32 term, %tid.x; add.u32 sum, value, term;
             ld.const.u32 term, [bias]; add.u32 sum, sum, term;
             st.u32 [address], sum;
             ret;
         }",
    )
}

fn recursion() -> Program {
    fn fibonacci(n: u32) -> u32 {
        if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
    }
    Program::new(
        "recursion to a depth that differs by lane",
        "rem.u32 %r0, %index, 9;
         { .param .b32 n; st.param.b32 [n], %r0; .param .b32 f;
           call (f), fibonacci, (n); ld.param.b32 %out0, [f]; }",
        |thread| [fibonacci(thread.index % 9)],
    )
    .declaring(
        ".func (.param .b32 result) fibonacci(.param .b32 argument)
         {
             .reg .b32 n, sum, term; .reg .pred small;
             ld.param.b32 n, [argument]; mov.u32 sum, n;
             setp.lt.u32 small, n, 2; @small bra DONE;
             sub.u32 n, n, 1;
             { .param .b32 p; st.param.b32 [p], n; .param .b32 r;
               call (r), fibonacci, (p); ld.param.b32 sum, [r]; }
             sub.u32 n, n, 1;
             { .param .b32 p; st.param.b32 [p], n; .param .b32 r;
               call (r), fibonacci, (p); ld.param.b32 term, [r]; }
             add.u32 sum, sum, term;
             DONE: st.param.b32 [result], sum;
             ret;
         }",
    )
}

/// Each level has a local word of its own, which the next level writes through a pointer.
fn mutual_recursion_with_frames() -> Program {
    let level = |name: &str, next: &str, factor: u32| {
        format!(
            ".func {name}(.param .b64 destination, .param .b32 levels)
             {{
                 .local .u32 slot;
                 .reg .b64 above, own; .reg .b32 depth, value; .reg .pred last;
                 ld.param.b64 above, [destination]; ld.param.b32 depth, [levels];
                 st.local.u32 [slot], 1;
                 setp.eq.u32 last, depth, 0; @last bra DONE;
                 cvta.local.u64 own, slot; sub.u32 value, depth, 1;
                 {{ .param .b64 p; st.param.b64 [p], own; .param .b32 q; st.param.b32 [q], value;
                   call {next}, (p, q); }}
                 DONE: ld.local.u32 value, [slot]; mad.lo.u32 value, value, {factor}, depth;
                 st.u32 [above], value;
                 ret;
             }}\n"
        )
    };
    fn value(depth: u32, factor: u32) -> u32 {
        let below = if depth == 0 { 1 } else { value(depth - 1, 5 - factor) };
        below * factor + depth
    }
    let prototype = ".func triple(.param .b64 destination, .param .b32 levels);\n";
    Program::new(
        "mutual recursion with local variables",
        "rem.u32 %r0, %index, 6; mad.wide.u32 %rd0, %index, 4, %memory; cvta.global.u64 %rd1, %rd0;
         { .param .b64 p; st.param.b64 [p], %rd1; .param .b32 q; st.param.b32 [q], %r0;
           call double, (p, q); }
         ld.global.u32 %out0, [%rd0];",
        |thread| [value(thread.index % 6, 2)],
    )
    .declaring([prototype, &level("double", "triple", 2), &level("triple", "double", 3)].concat())
}

/// `count` also ends without `ret`.
fn guarded_calls() -> Program {
    Program::new(
        "guarded calls and early returns",
        "setp.lt.u32 %p0, %index, 10; mov.u32 %out0, 77;
         @%p0 call (%out0), at_least_four, (%index);
         @!%p0 call count;
         bar.sync 0;
         ld.global.u32 %out1, [calls];",
        |thread| [if thread.index < 10 { thread.index.max(4) } else { 77 }, 54],
    )
    .declaring(
        ".global .u32 calls;
         .func count() { red.global.add.u32 [calls], 1; }
         .func (.reg .b32 result) at_least_four(.reg .b32 value)
         {
             .reg .pred small;
             mov.u32 result, 4; setp.lt.u32 small, value, 4; @small ret;
             mov.u32 result, value;
             ret;
         }",
    )
}

/// The function is recursive so that it stays a function, and reads the special registers there.
fn collectives_in_a_function() -> Program {
    Program::new(
        "shuffles and special registers in a recursive function",
        "{ .param .b32 p; st.param.b32 [p], 16; .param .b32 r;
           call.uni (r), butterfly_sum, (p); ld.param.b32 %out0, [r]; }",
        |thread| [(0..32).map(|lane| thread.id / 32 * 32 + lane).sum()],
    )
    .declaring(
        ".func (.param .b32 result) butterfly_sum(.param .b32 argument)
         {
             .reg .b32 distance, sum, x, y; .reg .pred leaf;
             ld.param.b32 distance, [argument];
             mov.u32 x, %ctaid.x; mov.u32 y, %ntid.x; mov.u32 sum, %tid.x; mad.lo.u32 sum, x, y, sum;
             setp.eq.u32 leaf, distance, 0; @leaf bra.uni DONE;
             shr.u32 x, distance, 1;
             { .param .b32 p; st.param.b32 [p], x; .param .b32 r;
               call.uni (r), butterfly_sum, (p); ld.param.b32 sum, [r]; }
             shfl.sync.bfly.b32 x, sum, distance, 31, -1; add.u32 sum, sum, x;
             DONE: st.param.b32 [result], sum;
             ret;
         }",
    )
    .launching(2, 64)
}

/// A function that applies `instruction` to `x`, and a kernel that applies `own` after the call.
fn float_call(instruction: &str, own: &str, input: u32, expected: [u32; 2]) -> Program {
    let body =
        format!("ld.global.f32 %r0, [%memory]; call (%out0), apply, (%r0); {own} %out1, %r0, %r0;");
    Program::new(format!("{instruction} in a function, then {own}"), body, move |_| expected)
        .declaring(format!(
            ".func (.reg .f32 y) apply(.reg .f32 x) {{ {instruction} y, x, x; ret; }}"
        ))
        .given_memory([input])
}

fn flushing_across_calls(in_function: &str, in_kernel: &str) -> Program {
    let sums = [in_function, in_kernel].map(|ftz| if ftz.is_empty() { 0x0080_0000 } else { 0 });
    let [called, own] = [in_function, in_kernel].map(|ftz| format!("add{ftz}.f32"));
    float_call(&called, &own, 0x0040_0000, sums)
}

/// (1 + 2^-23)^2 is just above 1 + 2^-22.
fn rounding_across_calls() -> Program {
    float_call("mul.rp.f32", "mul.rn.f32", 0x3f80_0001, [0x3f80_0003, 0x3f80_0002])
}

/// A name that a compiler knows from a maths library means nothing here: these functions add.
fn library_names() -> Program {
    let names = ["_Z3powff", "powf", "fmaxf"];
    let calls = names.iter().enumerate().map(|(n, name)| {
        format!("ld.global.f32 %r0, [%memory]; call (%out{n}), {name}, (%r0, 0f40000000);\n")
    });
    let functions = names.map(|name| {
        format!(
            ".func (.reg .f32 z) {name}(.reg .f32 x, .reg .f32 y) {{ add.f32 z, x, y; ret; }}\n"
        )
    });
    Program::new("functions with the names of library ones", calls.collect::<String>(), |_| {
        [5_f32.to_bits(); 3]
    })
    .declaring(functions.concat())
    .given_memory([3_f32.to_bits()])
}
