//! The instructions that random programs compute with: those of the suite's forms that have one
//! right result, NaNs apart.

use std::ops::{Div, Rem};

use itertools::iproduct;

use crate::cases::{Cases, Family};
use crate::form::Form;
use crate::reference::integer::divide;
use crate::target::Target;
use crate::types::{S32, S64, Type, U32, U64};

thread_local! {
    /// A group is drawn first, so that no family wins by its size.
    static GROUPS: Vec<Vec<Form>> = groups();
}

/// Only the last of its statements writes an output.
pub fn with<T>((group, member): (usize, usize), apply: impl FnOnce(&Form) -> T) -> T {
    GROUPS.with(|groups| {
        let group = &groups[group % groups.len()];
        apply(&group[member % group.len()])
    })
}

fn groups() -> Vec<Vec<Form>> {
    let of = |family| Cases::of(&[family]).forms.into_iter().filter(is_determinate).collect();
    let [integer, bits, compare, float, half, convert]: [Vec<Form>; 6] = [
        Family::Integer,
        Family::Bits,
        Family::Compare,
        Family::Float,
        Family::Half,
        Family::Convert,
    ]
    .map(of);
    let on_words = |forms: &[Form]| {
        forms.iter().filter(|form| form.outputs[0].bits() == 32).cloned().collect::<Vec<_>>()
    };
    let common = [on_words(&integer), on_words(&bits)];
    let others = [[integer, divisions()].concat(), bits, compare, [float, half].concat(), convert];
    common.into_iter().chain(others).collect()
}

fn is_determinate(form: &Form) -> bool {
    let (opcode, output) = (form.opcode(), form.outputs[0]);
    let begins = |names: &[&str]| names.iter().any(|name| opcode.starts_with(name));
    let has_registers = form.inputs.iter().chain(&form.outputs).all(|ty| ty.bits() != 8);
    let is_open = match output.format() {
        Some(_) if matches!(output, Type::Pair(_)) => true,
        Some(_) => {
            let may_fuse = begins(&["add", "sub", "mul"]) && !opcode.contains(".r");
            may_fuse || opcode.contains(".relu") || opcode == "abs.f64"
        }
        None => {
            begins(&["div", "rem"])
                || [".tf32", ".e4m3", ".e5m2"].iter().any(|to| opcode.contains(to))
        }
    };
    !form.brief
        && form.target == Target::Sm90
        && !form.text.contains([';', '/'])
        && has_registers
        && !is_open
}

/// By an odd divisor.
fn divisions() -> Vec<Form> {
    iproduct!([("div", i128::div as fn(_, _) -> _), ("rem", i128::rem)], [U32, S32, U64, S64])
        .map(|((name, operation), ty)| {
            let (bits, odd) = (ty.bits(), if ty.bits() == 32 { "%r0" } else { "%rd0" });
            let text = format!("or.b{bits} {odd}, $b, 1; {name}.{ty} $d, $a, {odd}");
            Form::statements(text, &[ty], &[ty; 2], move |[a, b, ..]| {
                [divide(ty, operation, a, b | 1)]
            })
        })
        .collect()
}
