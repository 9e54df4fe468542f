//! Variables, parameters, and the memory that a kernel only reads.

use itertools::Itertools;

use crate::program::Program;
use crate::types::{B64, F32, S8, S16, Type, U8, U16, U32};

pub fn programs() -> Vec<Program> {
    let mut programs = read_only();
    programs.extend([
        initialisers(),
        addresses_in_initialisers(),
        address_in_single_bytes(),
        variables_written_by_the_host(),
        variable_shared_by_threads(),
        parameter_layout(),
        dynamic_shared_arrays(),
        shared_layout(),
        local_array(),
        load_over_its_address(),
        guarded_null_accesses(),
        windows(),
        variables_in_functions(),
        largest_parameters(),
        discarded_lines(),
        negative_offsets(),
    ]);
    programs
}

/// 64 different bytes, about half of them negative.
fn table() -> Vec<u8> {
    (0..64_u8).map(|index| index.wrapping_mul(167).wrapping_add(0x85)).collect()
}

/// Loads every shape from the table through `address`, which `setup` points at its start. Each
/// lane reads at its own offset unless the load demands a `uniform` one.
fn reading(load: &str, setup: &str, address: &str, uniform: bool) -> Program {
    let shapes: [(Type, u32); 9] =
        [(U8, 1), (S8, 1), (U16, 1), (S16, 1), (F32, 1), (B64, 1), (S8, 4), (S16, 2), (U32, 4)];
    let offset = move |lane: u32| if uniform { 16 } else { lane % 3 * 16 };
    let mut body = format!("{setup}\n");
    if uniform {
        body += &format!("add.u64 {address}, {address}, 16;\n");
    } else {
        let mad = if address.starts_with("%rd") { "wide" } else { "lo" };
        body += &format!("rem.u32 %r0, %lane, 3; mad.{mad}.u32 {address}, %r0, 16, {address};\n");
    }
    // Each word that is read: where it starts after the lane's offset, and its type.
    let mut words: Vec<(u32, Type)> = Vec::new();
    for (ty, count) in shapes {
        let (start, first) = (16 - ty.bytes() * count, words.len());
        let (element, count) = if ty == B64 { (U32, 2) } else { (ty, count) };
        words.extend((0..count).map(|index| (start + index * element.bytes(), element)));
        let outputs = (first..words.len()).map(|n| format!("%out{n}")).join(", ");
        let source = format!("[{address}+{start}]");
        body += &match (ty, count) {
            (B64, _) => format!("{load}.b64 %rd9, {source}; mov.b64 {{{outputs}}}, %rd9;\n"),
            (_, 1) => format!("{load}.{ty} {outputs}, {source};\n"),
            _ => format!("{load}.v{count}.{ty} {{{outputs}}}, {source};\n"),
        };
    }
    let bytes = table();
    Program::new(format!("{load} after {setup}"), body, move |thread| {
        let word = |&(start, ty): &(u32, Type)| {
            let from = &bytes[(offset(thread.lane()) + start) as usize..];
            let bits = u32::from_le_bytes(*from.first_chunk().expect("the table has room"));
            ty.value(bits.into()) as u32
        };
        words.iter().map(word).collect_vec()
    })
}

fn read_only() -> Vec<Program> {
    let in_variable = [
        ("global", "ld.global", "mov.u64 %rd1, table;", "%rd1", false),
        ("global", "ld.global.nc", "mov.u64 %rd1, table;", "%rd1", false),
        ("global", "ld.global.nc.L2::128B", "mov.u64 %rd1, table;", "%rd1", true),
        ("global", "ldu.global", "mov.u64 %rd1, table;", "%rd1", true),
        ("global", "ldu", "cvta.global.u64 %rd1, table;", "%rd1", true),
        ("const", "ld.const", "mov.u64 %rd1, table;", "%rd1", false),
        ("const", "ld.const", "mov.u64 %rd2, table;", "%rd2", true),
        ("const", "ld.const", "mov.u32 %r1, table;", "%r1", false),
        ("const", "ld", "cvta.const.u64 %rd1, table; add.u64 %rd1, %rd1, %zero;", "%rd1", false),
        (
            "const",
            "ld.const",
            "cvta.const.u64 %rd1, table; cvta.to.const.u64 %rd1, %rd1;",
            "%rd1",
            false,
        ),
    ];
    let in_parameter = [
        ("ld.param", "mov.u64 %rd1, table;", "%rd1", false),
        ("ld.param", "mov.u64 %rd2, table;", "%rd2", true),
        ("ld.param", "mov.u32 %r1, table;", "%r1", false),
        ("ld", "mov.u64 %rd1, table; cvta.param.u64 %rd1, %rd1;", "%rd1", false),
        (
            "ld.param",
            "cvta.param.u64 %rd1, table; add.u64 %rd1, %rd1, %zero; cvta.to.param.u64 %rd1, %rd1;",
            "%rd1",
            false,
        ),
        (
            "ld.param::entry",
            "cvta.param::entry.u64 %rd1, table; cvta.to.param::entry.u64 %rd1, %rd1;",
            "%rd1",
            true,
        ),
    ];
    let variables = in_variable.map(|(space, load, setup, address, uniform)| {
        let declaration =
            format!(".{space} .align 16 .b8 table[64] = {{{}}};", table().iter().join(", "));
        reading(load, setup, address, uniform).declaring(declaration)
    });
    let parameters = in_parameter.map(|(load, setup, address, uniform)| {
        reading(load, setup, address, uniform).with_parameter(".align 16 .b8 table[64]", table())
    });
    variables.into_iter().chain(parameters).collect()
}

fn initialisers() -> Program {
    Program::new(
        "initialisers of module variables",
        "ld.global.s8 %out0, [byte];
         ld.global.u16 %out1, [shorts+2];
         ld.global.u16 %out2, [shorts+6];
         ld.const.f32 %out3, [floats+4];
         ld.const.f32 %out4, [floats+8];
         ld.global.v2.u32 {%out5, %out6}, [double];
         ld.global.v2.u32 {%out7, %out8}, [long];
         ld.global.u32 %out9, [blank+396];
         ld.const.u32 %out10, [blank_constant];
         ld.global.u32 %out11, [unsized+8];
         ld.global.u32 %out12, [matrix+12];
         mov.u64 %rd0, aligned; cvt.u32.u64 %r0, %rd0; and.b32 %out13, %r0, 255;",
        |_| {
            let floats = [0xbf00_0000, 0x7f80_0001];
            [-3_i32 as u32, 0xfffe, 0, floats[0], floats[1], 0, 0x4004_0000, 2, 1, 0, 0, 30, 4, 0]
        },
    )
    .declaring(
        ".global .s8 byte = -3;
         .global .align 256 .b8 aligned[3];
         .global .u16 shorts[4] = {1, 0xfffe};
         .const .f32 floats[3] = {1.0, -0.5, 0f7f800001};
         .global .f64 double = 2.5;
         .visible .global .u64 long = 0x100000002;
         .global .u32 blank[100];
         .const .u32 blank_constant;
         .global .u32 unsized[] = {10, 20, 30};
         .global .u32 matrix[2][2] = {{1, 2}, {3, 4}};",
    )
}

fn addresses_in_initialisers() -> Program {
    Program::new(
        "addresses in initialisers",
        "ld.global.u64 %rd0, [pointers]; ld.u32 %out0, [%rd0];
         ld.global.u64 %rd0, [pointers+8]; ld.u32 %out1, [%rd0];
         ld.const.u64 %rd0, [in_space]; ld.global.u32 %out2, [%rd0+4];",
        |_| [13, 21, 12],
    )
    .declaring(
        ".global .u32 words[3] = {11, 12, 13};
         .const .u32 constant = 21;
         .global .u64 pointers[2] = {generic(words)+8, generic(constant)};
         .const .u64 in_space = words;",
    )
}

/// As nvcc writes a pointer in a packed structure.
fn address_in_single_bytes() -> Program {
    let bytes = (0..8).map(|byte| format!("{:#X}(generic(word))", 0xff_u64 << (8 * byte)));
    let loads = (1..=8).rev().map(|offset| {
        format!("ld.global.u8 %rd1, [packed+{offset}]; shl.b64 %rd0, %rd0, 8; or.b64 %rd0, %rd0, %rd1;\n")
    });
    let body = format!("mov.u64 %rd0, 0;\n{}ld.u32 %out0, [%rd0];", loads.collect::<String>());
    Program::new("an address initialised byte by byte", body, |_| [11]).declaring(format!(
        ".global .u32 word = 11;\n.global .u8 packed[9] = {{1, {}}};",
        bytes.format(", ")
    ))
}

fn variables_written_by_the_host() -> Program {
    let program = Program::new(
        "variables that the host overwrites",
        "ld.const.u32 %out0, [constant]; ld.global.u32 %out1, [words]; ld.global.u32 %out2, [words+4];",
        |_| [9, 8, 7],
    )
    .declaring(".visible .const .u32 constant = 5;\n.visible .global .u32 words[2] = {6, 7};");
    let host_writes = vec![("constant", vec![9, 0, 0, 0]), ("words", vec![8, 0, 0, 0])];
    Program { host_writes, ..program }
}

fn variable_shared_by_threads() -> Program {
    Program::new(
        "a global variable written by the kernel",
        "mov.u64 %rd0, slots;
         mad.wide.u32 %rd1, %index, 4, %rd0; st.global.u32 [%rd1], %index;
         bar.sync 0;
         xor.b32 %r0, %index, 63;
         cvta.global.u64 %rd0, slots;
         mad.wide.u32 %rd1, %r0, 4, %rd0; ld.u32 %out0, [%rd1];",
        |thread| [thread.index ^ 63],
    )
    .declaring(".global .u32 slots[64];")
}

fn parameter_layout() -> Program {
    Program::new(
        "parameters of every size and alignment",
        "ld.param.s8 %out0, [byte];
         ld.param.v2.u32 {%out1, %out2}, [block+8];
         ld.param.u16 %out3, [short];
         ld.param.f32 %out4, [float];
         ld.param.u64 %rd0, [pointer]; mov.b64 {%out5, %out6}, %rd0;
         ld.param.u8 %out7, [odd+2];
         ld.param.f64 %rd0, [double]; mov.b64 {_, %out8}, %rd0;
         ld.param.u8 %out9, [large+2999];",
        |_| {
            let words = [0x0b0a_0908, 0x0f0e_0d0c, 0xbeef, 0x7f80_0001];
            [0xffff_ff80, words[0], words[1], words[2], words[3], 2, 1, 3, 0x4004_0000, 2999 % 251]
        },
    )
    .with_parameter(".u8 byte", [0x80])
    .with_parameter(".align 16 .b8 block[16]", (0..16).collect_vec())
    .with_parameter(".u16 short", 0xbeef_u16.to_le_bytes())
    .with_parameter(".f32 float", 0x7f80_0001_u32.to_le_bytes())
    .with_parameter(".align 1 .b8 odd[3]", [1, 2, 3])
    .with_parameter(".u64 .ptr .global .align 1 pointer", 0x1_0000_0002_u64.to_le_bytes())
    .with_parameter(".f64 double", 2.5_f64.to_le_bytes())
    .with_parameter(".align 4 .b8 large[3000]", (0..3000).map(|n| (n % 251) as u8).collect_vec())
}

/// All unsized arrays start at one address, which lies clear of the static data.
fn dynamic_shared_arrays() -> Program {
    let program = Program::new(
        "dynamic shared arrays",
        ".shared .b8 fixed[3];
         st.shared.u8 [fixed+2], 77;
         mov.u32 %r0, first; mad.lo.u32 %r0, %index, 4, %r0;
         mov.u32 %r1, second; mad.lo.u32 %r1, %index, 4, %r1;
         st.shared.u32 [%r0], 1; st.shared.u32 [%r1], %id; ld.shared.u32 %out0, [%r0];
         bar.sync 0;
         ld.shared.v4.u32 {%r2, %r3, %r4, %out1}, [second+240];
         ld.shared.u8 %out2, [fixed+2];
         mov.u32 %r0, second; and.b32 %out3, %r0, 15;",
        |thread| [thread.id, thread.block * 64 + 63, 77, 0],
    )
    .declaring(".extern .shared .align 4 .b8 first[];\n.extern .shared .align 16 .b8 second[];")
    .launching(2, 64);
    Program { dynamic_shared_bytes: 256, ..program }
}

/// Static variables up to the limit of 48 KiB, each block with its own.
fn shared_layout() -> Program {
    Program::new(
        "static shared variables",
        ".shared .align 4 .b8 large[49000];
         .shared .align 8 .u64 pair;
         setp.eq.u32 %p0, %index, 0;
         @%p0 st.shared.u32 [large], %id;
         @%p0 st.shared.u8 [small], 0xab;
         @%p0 st.shared.v2.u32 [pair], {3, 4};
         cvta.shared.u64 %rd0, large; add.u64 %rd0, %rd0, %zero;
         @%p0 st.u32 [%rd0+48996], 5;
         bar.sync 0;
         ld.u32 %out0, [%rd0];
         ld.shared.u8 %out1, [small];
         ld.shared.v2.u32 {%out2, %out3}, [pair];
         ld.shared.u32 %out4, [large+48996];
         setp.ne.u64 %p0, %rd0, 0; selp.u32 %out5, 1, 0, %p0;",
        |thread| [thread.block * 64, 0xab, 3, 4, 5, 1],
    )
    .declaring(".shared .u8 small;")
    .launching(3, 64)
}

fn local_array() -> Program {
    Program::new(
        "a local array indexed at run time",
        ".local .align 8 .b8 depot[1200];
         mov.u64 %rd0, depot; mov.u32 %r0, 0;
         FILL: mad.wide.u32 %rd1, %r0, 4, %rd0; mad.lo.u32 %r1, %r0, 1000, %id; st.local.u32 [%rd1], %r1;
         add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 300; @%p0 bra FILL;
         mad.wide.u32 %rd1, %index, 16, %rd0; ld.local.v2.u32 {%out0, %out1}, [%rd1];
         cvta.local.u64 %rd1, %rd1; ld.u32 %out2, [%rd1+8];
         mov.u32 %r0, depot; mad.lo.u32 %r0, %index, 4, %r0; ld.local.u32 %out3, [%r0];
         ld.local.u32 %out4, [depot+1196];",
        |thread| {
            let index = thread.index;
            [4 * index, 4 * index + 1, 4 * index + 2, index, 299].map(|slot| slot * 1000 + thread.id)
        },
    )
    .launching(2, 64)
}

fn load_over_its_address() -> Program {
    Program::new(
        "a vector load that overwrites its address",
        "mov.u64 %rd1, %memory; ld.global.v2.u64 {%rd1, %rd2}, [%rd1];
         mov.b64 {%out0, %out1}, %rd1; mov.b64 {%out2, %out3}, %rd2;",
        |_| [1, 2, 3, 4],
    )
    .given_memory([1, 2, 3, 4])
}

fn guarded_null_accesses() -> Program {
    Program::new(
        "guards keep lanes from a null address",
        "setp.lt.u32 %p0, %index, 3; selp.b64 %rd0, %memory, %zero, %p0;
         mov.u32 %out0, 9; mov.u32 %out1, 9;
         @%p0 ld.global.u32 %out0, [%rd0];
         @%p0 st.global.u32 [%rd0+4], 6;
         @%p0 atom.global.or.b32 %out1, [%rd0+8], 0;
         @%p0 red.global.add.u32 [%rd0+12], 1;",
        |thread| if thread.index < 3 { [1, 3] } else { [9, 9] },
    )
    .given_memory([1, 2, 3, 4])
    .leaving_memory([1, 6, 3, 7])
}

/// The base alone may lie outside the variable, or even below address 0 of its space.
fn negative_offsets() -> Program {
    Program::new(
        "bases and offsets of opposite signs",
        ".shared .u32 words[64]; .local .u32 own[4];
         add.u64 %rd0, %memory, 8192; ld.global.u32 %out0, [%rd0+-8188];
         sub.u64 %rd0, %memory, 100000; add.u64 %rd0, %rd0, %zero; ld.global.u32 %out1, [%rd0+100008];
         mov.u32 %r0, words; mad.lo.u32 %r0, %index, 4, %r0; cvt.u32.u64 %r9, %zero;
         add.u32 %r1, %r0, 400; st.shared.u32 [%r1+-400], %index;
         sub.u32 %r1, %r0, 4096; xor.b32 %r1, %r1, %r9; ld.shared.u32 %out2, [%r1+4096];
         mov.u64 %rd0, own; and.b32 %r0, %index, 3; mad.wide.u32 %rd0, %r0, 4, %rd0;
         st.local.u32 [%rd0], %index;
         sub.u64 %rd0, %rd0, 64; xor.b64 %rd0, %rd0, %zero; ld.local.u32 %out3, [%rd0+64];",
        |thread| [2, 3, thread.index, thread.index],
    )
    .given_memory([1, 2, 3])
}

/// Each lane has a pointer into another space, and asks for every window.
fn windows() -> Program {
    let spaces = ["global", "shared", "local", "const", "param"];
    let pointers = spaces.iter().enumerate().map(|(n, space)| {
        format!(
            "mov.u64 %rd1, in_{space}; cvta.{space}.u64 %rd1, %rd1;
             setp.eq.u32 %p0, %r0, {n}; @%p0 add.u64 %rd0, %rd1, 4;\n"
        )
    });
    let questions = spaces.iter().chain(&["param::entry", "shared::cta"]).enumerate();
    let answers = questions
        .map(|(n, space)| format!("isspacep.{space} %p0, %rd0; selp.u32 %out{n}, 1, 0, %p0;\n"));
    let body = format!(
        ".shared .u32 in_shared[2]; .local .u32 in_local[2]; rem.u32 %r0, %index, 5;
         {}add.u64 %rd0, %rd0, %zero;\n{}",
        pointers.collect::<String>(),
        answers.collect::<String>()
    );
    Program::new("isspacep for every window", body, |thread| {
        let is = |space| u32::from(thread.index % 5 == space);
        // The window of the kernel's parameters lies inside the global one.
        [is(0) | is(4), is(1), is(2), is(3), is(4), is(4), is(1)]
    })
    .declaring(".global .u32 in_global[2];\n.const .u32 in_const[2];")
    .with_parameter(".align 4 .b8 in_param[8]", [0; 8])
}

/// Each is one variable for all calls and launches, apart from any other of the same name.
fn variables_in_functions() -> Program {
    Program::new(
        ".global and .const variables declared in functions",
        ".global .u32 count = 7; .const .u32 steps[2] = {1, 2};
         { .global .u32 count = 8; ld.global.u32 %out0, [count]; }
         ld.global.u32 %out1, [count]; ld.const.u32 %out2, [steps+4];
         call (%r0), next, (1); bar.sync 0; call (%out3), next, (0);",
        |_| [8, 7, 2, 100 + 2 * 64 * 30],
    )
    .declaring(
        ".func (.reg .b32 old) next(.reg .b32 which)
         {
             .global .u32 count = 100; .const .u32 steps[2] = {0, 30};
             .reg .b64 place; .reg .b32 step;
             mov.u64 place, steps; mad.wide.u32 place, which, 4, place; ld.const.u32 step, [place];
             atom.global.add.u32 old, [count], step;
             ret;
         }",
    )
    .after_launching("call (%r0), next, (1);")
}

/// With the frame's own 24 bytes, the parameters reach the limit of 32,764.
fn largest_parameters() -> Program {
    const WORDS: u32 = (32764 - 24) / 4;
    Program::new(
        "parameters of the greatest size",
        format!(
            "mov.u64 %rd0, words; mad.wide.u32 %rd0, %index, 512, %rd0; ld.param.u32 %out0, [%rd0];
             ld.param.u32 %out1, [words+{}];",
            4 * (WORDS - 1)
        ),
        |thread| [128 * thread.index, WORDS - 1],
    )
    .with_parameter(
        &format!(".align 4 .b8 words[{}]", 4 * WORDS),
        (0..WORDS).flat_map(u32::to_le_bytes).collect_vec(),
    )
}

/// A discarded line may hold anything until it is written. The lines around it stay.
fn discarded_lines() -> Program {
    Program::new(
        "discard",
        "mad.wide.u32 %rd0, %index, 512, %memory; discard.global.L2 [%rd0], 128;
         cvta.global.u64 %rd1, %rd0; discard.L2 [%rd1+256], 128;
         st.global.u32 [%rd0], 5; ld.u32 %out0, [%rd1];
         ld.global.u32 %out1, [%rd0+128]; ld.global.u32 %out2, [%rd0+252];",
        |thread| [5, 128 * thread.index + 32, 128 * thread.index + 63],
    )
    .launching(1, 8)
    .given_memory(0..1024)
}
