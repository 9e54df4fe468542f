//! Special registers, literals and scopes.

use std::iter::zip;

use crate::program::Program;

pub fn programs() -> Vec<Program> {
    vec![
        ids([3, 1, 1], [64, 1, 1]),
        ids([2, 3, 2], [8, 8, 1]),
        ids([1, 2, 3], [5, 3, 7]),
        ids([1, 1, 1], [1024, 1, 1]),
        lanes([64, 1, 1]),
        lanes([7, 3, 5]),
        literals(),
        scopes(),
        unwritten_registers(),
    ]
}

/// The x, y and z of a linear index.
fn position(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}

fn ids(grid: [u32; 3], block: [u32; 3]) -> Program {
    let registers = itertools::iproduct!(["tid", "ntid", "ctaid", "nctaid"], ["x", "y", "z"]);
    let moves =
        zip(0.., registers).map(|(n, (name, axis))| format!("mov.u32 %out{n}, %{name}.{axis};\n"));
    let body = moves.collect::<String>() + "mov.u16 %h0, %tid.x; cvt.u32.u16 %out12, %h0;";
    let program = Program::new(format!("ids in grid {grid:?} of {block:?}"), body, move |thread| {
        let tid = position(thread.index, block);
        [&tid[..], &block, &position(thread.block, grid), &grid, &tid[..1]].concat()
    });
    Program { grid, block, ..program }
}

fn lanes(block: [u32; 3]) -> Program {
    let program = Program::new(
        format!("lane registers in a block of {block:?}"),
        "mov.u32 %out0, %laneid;
         mov.u32 %out1, %lanemask_eq;
         mov.u32 %out2, %lanemask_lt;
         mov.u32 %out3, %lanemask_le;
         mov.u32 %out4, %lanemask_gt;
         mov.u32 %out5, %lanemask_ge;
         mov.u32 %out6, WARP_SZ;
         // The manual leaves the number of a warp open, but its lanes share it.
         mov.u32 %r0, %warpid;
         activemask.b32 %r1;
         match.all.sync.b32 %r1|%p0, %r0, %r1;
         selp.u32 %out7, 1, 0, %p0;",
        |thread| {
            let (own, below) = (1 << thread.lane(), (1 << thread.lane()) - 1);
            [thread.lane(), own, below, own | below, !(own | below), !below, 32, 1]
        },
    );
    Program { block, ..program }
}

fn literals() -> Program {
    let words = [
        ("mov.b32 OUT, 0f7f800001", 0x7f80_0001),
        ("mov.f32 OUT, 0f7f800001", 0x7f80_0001),
        ("mov.u32 OUT, 010", 8),
        ("mov.u32 OUT, 0b101", 5),
        ("mov.u32 OUT, 0XfFU", 255),
        ("mov.s32 OUT, -2147483648", 0x8000_0000),
        ("mov.u32 OUT, 0x123456789", 0x2345_6789),
        ("mov.u32 OUT, (1 << 4) + 3 * 2 - (7 > 2 ? 1 : 0)", 21),
        ("mov.u32 OUT, 1 << 65", 2),
        ("mov.f32 OUT, 0.1", 0x3dcc_cccd),
        ("mov.f32 OUT, -1.5e2", 0xc316_0000),
        ("mov.f32 OUT, 0d3FF8000000000000", 0x3fc0_0000),
        ("mov.f64 %rd0, 0.1; mov.b64 {OUT, _}, %rd0", 0x9999_999a),
        ("mov.u64 %rd0, 0xffffffffffffffff; mov.b64 {_, OUT}, %rd0", u32::MAX),
        ("mov.s64 %rd0, -1; mov.b64 {_, OUT}, %rd0", u32::MAX),
        ("mov.u64 %rd0, 0xffffffff; mov.b64 {_, OUT}, %rd0", 0),
    ];
    let statements =
        zip(0.., words).map(|(n, (text, _))| text.replace("OUT", &format!("%out{n}")) + ";\n");
    Program::new("literals", statements.collect::<String>(), move |_| words.map(|(_, word)| word))
}

fn scopes() -> Program {
    Program::new(
        "names in nested scopes",
        ".reg .b32 x;
         mov.u32 x, 1;
         { .reg .b32 x; mov.u32 x, 2; bra L; mov.u32 x, 9; L: mov.u32 %out0, x; }
         { .reg .b32 x; mov.u32 x, 3; { .reg .pred x; mov.pred x, 1; @x bra L; } mov.u32 x, 9;
           L: mov.u32 %out1, x; }
         mov.u32 %out2, x;",
        |_| [2, 3, 1],
    )
}

/// Such a register holds some value; the code around its use must stay.
fn unwritten_registers() -> Program {
    Program::new(
        "registers that were never written",
        "st.global.u32 [%memory], 5;
         mov.u32 %out0, 7;
         @%p7 bra SKIP;
         add.u32 %r14, %r15, 1;
         SKIP: and.b32 %out1, %r15, 0;",
        |_| [7, 0],
    )
    .leaving_memory([5])
}
