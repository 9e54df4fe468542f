//! `atom` and `red`, each thread on a cell of its own.

use itertools::iproduct;

use crate::cells::Cell;
use crate::expected::Expected;
use crate::form::{Form, Row};
use crate::reference::atomic::{self, Update, add_floats};
use crate::types::{B16, B32, B64, F32, F64, HALVES, S32, S64, Type, U32, U64};

const INTEGER_OPERATIONS: [(&str, Update, &[Type]); 10] = [
    ("add", atomic::ADD, &[U32, S32, U64]),
    ("min", atomic::MIN, &[U32, S32, U64, S64]),
    ("max", atomic::MAX, &[U32, S32, U64, S64]),
    ("and", atomic::AND, &[B32, B64]),
    ("or", atomic::OR, &[B32, B64]),
    ("xor", atomic::XOR, &[B32, B64]),
    ("inc", atomic::INC, &[U32]),
    ("dec", atomic::DEC, &[U32]),
    ("exch", atomic::EXCH, &[B32, B64]),
    ("cas", atomic::CAS, &[B16, B32, B64]),
];

pub fn forms() -> Vec<Form> {
    let mut forms = Vec::new();
    for cell in [Cell::Global, Cell::Shared, Cell::GlobalOrShared] {
        for (name, update, types) in INTEGER_OPERATIONS {
            forms.extend(types.iter().flat_map(|&ty| on_integers(cell, "", name, update, ty)));
        }
        for ty in [F32, F64].into_iter().chain(HALVES) {
            let name = if HALVES.contains(&ty) { "add.noftz" } else { "add" };
            forms.extend(atom_and_red(cell, "", name, ty, move |[old, b, ..], lane| {
                add_floats(ty, cell.in_lane(lane) == Cell::Global, old, b)
            }));
        }
    }
    let orderings = [".relaxed", ".acquire", ".release", ".acq_rel"];
    for (ordering, scope) in iproduct!(orderings, [".cta", ".cluster", ".gpu", ".sys"]) {
        forms.extend(on_integers(
            Cell::Global,
            &format!("{ordering}{scope}"),
            "add",
            atomic::ADD,
            U32,
        ));
    }
    forms
}

fn on_integers(cell: Cell, ordering: &str, name: &str, update: Update, ty: Type) -> Vec<Form> {
    atom_and_red(cell, ordering, name, ty, move |row, _| {
        let [old, b, c, _] = row.map(|bits| ty.value(bits));
        ty.wrap(update(old, b, c)).into()
    })
}

/// The cell holds `a` at an offset, after a neighbour that must not change. `new_value` also gets
/// the lane.
fn atom_and_red(
    cell: Cell,
    ordering: &str,
    name: &str,
    ty: Type,
    new_value: impl Fn(Row, usize) -> Expected + Copy + 'static,
) -> Vec<Form> {
    let (space, register) = (cell.space(), ty.register());
    let neighbour = format!("[{}]", cell.address());
    let [place, alias] =
        [cell.address(), &cell.alias()].map(|base| format!("[{base}+{}]", ty.bytes()));
    let before = format!("st{space}.{register} {neighbour}, $b; st{space}.{register} {place}, $a");
    let after = format!("ld{space}.{register} $d, {place}; ld{space}.{register} $q, {neighbour}");
    let (operands, arity) = if name == "cas" { ("$b, $c", 3) } else { ("$b", 2) };
    let (opcode, inputs) = (format!("{ordering}{space}.{name}.{ty}"), vec![ty; arity]);

    let text = format!("{before}; atom{opcode} $r, {alias}, {operands}; {after}");
    let mut forms = vec![Form::across_warp(text, &[ty; 3], &inputs, move |warp, lane| {
        [new_value(warp[lane], lane), warp[lane][1].into(), warp[lane][0].into()]
    })];
    if !["cas", "exch"].contains(&name) && !ordering.starts_with(".acq") {
        let text = format!("{before}; red{opcode} {alias}, {operands}; {after}");
        forms.push(Form::across_warp(text, &[ty; 2], &inputs, move |warp, lane| {
            [new_value(warp[lane], lane), warp[lane][1].into()]
        }));
    }
    forms
}
