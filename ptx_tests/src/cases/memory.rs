//! `ld`, `st`, `cvta` and `isspacep` on the spaces that a kernel can write.

use itertools::{Itertools, iproduct};

use crate::cells::Cell;
use crate::form::{Form, INPUTS, OUTPUTS};
use crate::types::{
    B8, B16, B32, B64, F32, F64, PRED, S8, S16, S32, Type, U8, U16, U32, UNTYPED, low_bits,
};

const CELLS: [Cell; 5] =
    [Cell::Global, Cell::Shared, Cell::SharedNarrow, Cell::Local, Cell::Anywhere];

pub fn forms() -> Vec<Form> {
    let mut forms = windows();
    let types = [B8, U8, S8, B16, U16, S16, B32, U32, S32, B64];
    for (cell, ty, register) in iproduct!(CELLS, types, UNTYPED) {
        if register.bits() >= ty.bits() {
            forms.push(load(cell, "", ty, register));
            if matches!(ty, Type::Bits(_)) {
                forms.push(store(cell, "", ty, register));
            }
        }
    }
    for cell in CELLS {
        forms.extend([(F32, F32), (F32, B64), (F64, F64)].map(|(ty, to)| load(cell, "", ty, to)));
        forms.extend([S8, S16, F32].map(|ty| store(cell, "", ty, B32)));
    }
    for (cell, (ty, register), count) in
        iproduct!(CELLS, [(U8, B16), (S8, B32), (S16, B16), (F32, B32), (B64, B64)], [2, 4])
    {
        if count * ty.bytes() as usize <= 16 {
            forms.extend(vectors(cell, "", ty, register, count));
        }
    }
    forms.extend(qualified());
    forms
}

/// Orderings and cache hints, none of which may change what one thread sees.
fn qualified() -> Vec<Form> {
    let mut forms = Vec::new();
    for (cell, ty) in
        iproduct!([Cell::Global, Cell::Shared, Cell::GlobalOrShared], [S8, U16, F32, B64])
    {
        let loads = [".volatile", ".relaxed.cta", ".acquire.gpu", ".acquire.sys"];
        let stores = [".volatile", ".relaxed.sys", ".release.cta", ".release.gpu"];
        forms.extend(loads.map(|ordering| load(cell, ordering, ty, B64)));
        forms.extend(stores.map(|ordering| store(cell, ordering, ty, B64)));
    }
    for (cell, ordering) in iproduct!([Cell::Global, Cell::Shared], [".volatile", ".relaxed.gpu"]) {
        forms.extend(vectors(cell, ordering, U16, B16, 2));
        forms.extend(vectors(cell, ordering, F32, B32, 4));
        forms.extend(vectors(cell, ordering, B64, B64, 2));
    }
    let loads = [
        ".weak",
        ".ca",
        ".cg",
        ".cs",
        ".lu",
        ".cv",
        ".L1::evict_last",
        ".L1::no_allocate",
        ".L2::128B",
    ];
    let stores = [".weak", ".wb", ".cg", ".cs", ".wt", ".L1::evict_first"];
    forms.extend(loads.map(|hint| load(Cell::Global, hint, S16, B32)));
    forms.extend(stores.map(|hint| store(Cell::Global, hint, U16, B32)));
    forms.extend(vectors(Cell::Global, ".cg", F32, B32, 4));
    forms
}

/// Loads the last element of the eight bytes `a`.
fn load(cell: Cell, modifiers: &str, ty: Type, register: Type) -> Form {
    let (space, address, alias, offset) =
        (cell.space(), cell.address(), cell.alias(), 8 - ty.bytes());
    let text = format!(
        "st{space}.b64 [{address}], $a; \
         ld{modifiers}{space}.{ty} $d, [{alias}+{offset}] /* into .{register} */"
    );
    Form::statements(text, &[register], &[B64], move |[a, ..]| {
        [register.wrap(ty.value(a >> (8 * offset)))]
    })
}

/// Stores `b` into the middle of the eight bytes `a`, whose others must stay.
fn store(cell: Cell, modifiers: &str, ty: Type, register: Type) -> Form {
    let (space, address, alias, offset) =
        (cell.space(), cell.address(), cell.alias(), ty.bytes() % 8);
    // Only a register can be wider than the type, so a constant goes through one.
    let text = format!(
        ".reg .{register} %value; mov.{register} %value, $b; st{space}.b64 [{address}], $a; \
         st{modifiers}{space}.{ty} [{alias}+{offset}], %value; ld{space}.b64 $d, [{address}]"
    );
    Form::statements(text, &[B64], &[B64, register], move |[a, b, ..]| {
        let mask = low_bits(ty.bits());
        [a & !(mask << (8 * offset)) | (b & mask) << (8 * offset)]
    })
}

/// A vector store read back by elements, and the reverse.
fn vectors(cell: Cell, modifiers: &str, ty: Type, register: Type, count: usize) -> [Form; 2] {
    let (space, address, alias) = (cell.space(), cell.address(), cell.alias());
    let offset = |index: usize| index * ty.bytes() as usize;
    let values = (0..count).map(|index| format!("%value{index}")).collect_vec();
    let copies =
        (0..count).map(|index| format!("mov.{register} {}, {}", values[index], INPUTS[index]));
    let setup = format!(".reg .{register} %value<{count}>; {}", copies.format("; "));
    let mut loads =
        (0..count).map(|i| format!("ld{space}.{ty} {}, [{alias}+{}]", OUTPUTS[i], offset(i)));
    let mut stores =
        (0..count).map(|i| format!("st{space}.{ty} [{address}+{}], {}", offset(i), values[i]));
    let vector = format!("{modifiers}{space}.v{count}.{ty}");
    let texts = [
        format!("{setup}; st{vector} [{address}], {{{}}}; {}", values.join(", "), loads.join("; ")),
        format!(
            "{setup}; {}; ld{vector} {{{}}}, [{alias}]",
            stores.join("; "),
            OUTPUTS[..count].join(", ")
        ),
    ];
    let registers = vec![register; count];
    texts.map(|text| {
        Form::statements(text, &registers, &registers, move |row| {
            row.into_iter().take(count).map(move |bits| register.wrap(ty.value(bits)))
        })
    })
}

/// Generic addresses lie in the window of their space, and convert back to where they came from.
fn windows() -> Vec<Form> {
    let mut forms = Vec::new();
    for space in [".global", ".shared", ".shared::cta", ".shared::cluster", ".local"] {
        let cell = Cell::in_space(space).in_lane(0);
        let (address, alias) = (cell.address(), cell.alias());
        let text = format!("isspacep{space} $d, {}", Cell::Anywhere.alias());
        forms.push(Form::across_warp(text, &[PRED], &[B64], move |_, lane| {
            [Cell::Anywhere.in_lane(lane) == cell]
        }));
        let text = format!(
            "cvta{space}.u64 %rd0, {address}; add.u64 %rd0, %rd0, %zero; st.b64 [%rd0], $a; \
             cvta.to{space}.u64 %rd1, %rd0; ld{space}.b64 $d, [%rd1]; setp.eq.u64 $q, %rd1, {alias}"
        );
        forms.push(Form::statements(text, &[B64, PRED], &[B64], |[a, ..]| [a, 1]));
    }
    forms
}
