//! Memory for forms to work on: each thread has a cell of its own in every writable space.

/// The size and the alignment of a cell.
pub const BYTES: usize = 32;

/// What `fixed_global`, `fixed_const` and `fixed_param` hold, for loads of what nothing writes.
pub const FIXED: [u64; BYTES / 8] =
    [0x8172_63d4_c5b6_2798, 0x19ea_0bfc_dd4e_bf30, 0xf1e2_53c4_a536_9788, 0x89fa_6bdc_3dae_9f80];
pub const FIXED_PARAMETER: &str = ".align 16 .b8 fixed_param[32]";

/// One way to address a thread's cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    Global,
    Shared,
    /// Through a 32-bit register.
    SharedNarrow,
    Local,
    /// A generic address of global memory.
    GenericGlobal,
    /// A generic address: of global memory in even lanes, of shared memory in odd ones.
    GlobalOrShared,
    /// As `GlobalOrShared`, but of local memory in every fourth lane.
    Anywhere,
}

impl Cell {
    /// A cell for an instruction with this modifier, or with none.
    pub fn in_space(space: &str) -> Cell {
        match space {
            "" => Cell::GlobalOrShared,
            ".global" => Cell::Global,
            ".local" => Cell::Local,
            ".shared" => Cell::Shared,
            _ => Cell::SharedNarrow,
        }
    }

    /// The state space, as a modifier.
    pub fn space(self) -> &'static str {
        match self {
            Cell::Global => ".global",
            Cell::Shared | Cell::SharedNarrow => ".shared",
            Cell::Local => ".local",
            Cell::GenericGlobal | Cell::GlobalOrShared | Cell::Anywhere => "",
        }
    }

    /// The register that holds the address.
    pub fn address(self) -> &'static str {
        match self {
            Cell::Global => "%global_cell",
            Cell::Shared => "%shared_cell",
            Cell::SharedNarrow => "%narrow_cell",
            Cell::Local => "%local_cell",
            Cell::GenericGlobal => "%far_cell",
            Cell::GlobalOrShared => "%generic_cell",
            Cell::Anywhere => "%any_cell",
        }
    }

    /// Another register with the same address. A compiler cannot know that, so it cannot forward
    /// a store through one to a load through the other.
    pub fn alias(self) -> String {
        format!("{}_alias", self.address())
    }

    /// The space in which the cell of `lane` lies: `Global`, `Shared` or `Local`.
    pub fn in_lane(self, lane: usize) -> Cell {
        match (self, lane % 4) {
            (Cell::GenericGlobal, _) => Cell::Global,
            (Cell::Anywhere, 0) => Cell::Local,
            (Cell::Anywhere | Cell::GlobalOrShared, 0 | 2) => Cell::Global,
            (Cell::Anywhere | Cell::GlobalOrShared | Cell::SharedNarrow, _) => Cell::Shared,
            (cell, _) => cell,
        }
    }
}

pub fn are_used_by(statements: &str) -> bool {
    statements.contains("_cell")
}

/// The module's copies of `FIXED`, and a function that returns its argument.
pub fn declarations() -> String {
    let words = FIXED.map(|word| format!("{word:#x}")).join(", ");
    format!(
        ".global .align {BYTES} .b64 fixed_global[4] = {{{words}}};
.const .align {BYTES} .b64 fixed_const[4] = {{{words}}};
.func (.param .align 16 .b8 out[32]) fixed_echo(.param .align 16 .b8 in[32])
{{
.reg .b64 a, b;
ld.param.v2.b64 {{a, b}}, [in]; st.param.v2.b64 [out], {{a, b}};
ld.param.v2.b64 {{a, b}}, [in+16]; st.param.v2.b64 [out+16], {{a, b}};
ret;
}}
"
    )
}

/// Declares the cells and their registers. The global ones start `offset` bytes into `%memory`.
pub fn setup(block: usize, offset: usize) -> String {
    let shared_bytes = block * BYTES;
    let wide = [
        Cell::Global,
        Cell::Shared,
        Cell::Local,
        Cell::GenericGlobal,
        Cell::GlobalOrShared,
        Cell::Anywhere,
    ];
    let registers = wide.map(|cell| format!(".reg .b64 {}, {};\n", cell.address(), cell.alias()));
    let aliases =
        wide.map(|cell| format!("add.u64 {}, {}, %zero;\n", cell.alias(), cell.address()));
    format!(
        "{}.reg .b32 %narrow_cell, %narrow_cell_alias;
.shared .align {BYTES} .b8 shared_cells[{shared_bytes}];
.local .align {BYTES} .b8 local_cell[{BYTES}];
mad.wide.u32 %global_cell, %id, {BYTES}, %memory;
add.u64 %global_cell, %global_cell, {offset};
mov.u64 %shared_cell, shared_cells;
mad.wide.u32 %shared_cell, %index, {BYTES}, %shared_cell;
mov.u32 %narrow_cell, shared_cells;
mad.lo.u32 %narrow_cell, %index, {BYTES}, %narrow_cell;
mov.u64 %local_cell, local_cell;
cvta.global.u64 %far_cell, %global_cell;
cvta.shared.u64 %rd1, %shared_cell;
cvta.local.u64 %rd2, %local_cell;
and.b32 %r0, %lane, 1; setp.eq.u32 %p0, %r0, 0;
selp.b64 %generic_cell, %far_cell, %rd1, %p0;
and.b32 %r0, %lane, 3; setp.eq.u32 %p0, %r0, 0;
selp.b64 %any_cell, %rd2, %generic_cell, %p0;
{}cvt.u32.u64 %r0, %zero; add.u32 %narrow_cell_alias, %narrow_cell, %r0;
",
        registers.concat(),
        aliases.concat(),
    )
}
