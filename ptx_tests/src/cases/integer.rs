//! Integer arithmetic.

use std::ops::{Div, Rem};

use itertools::iproduct;

use super::optional_if;
use crate::form::Form;
use crate::reference::integer::{Part, divide, dot_product};
use crate::types::{INTEGERS, S16, S16X2, S32, S64, Type, U16X2, U32};

pub fn forms() -> Vec<Form> {
    [simple(), products(), dot_products()].concat()
}

/// An instruction that is a function of its operands' values, wrapped to the type.
fn arithmetic<const ARITY: usize>(
    opcode: &str,
    ty: Type,
    model: impl Fn([i128; ARITY]) -> i128 + 'static,
) -> Form {
    let element = ty.element();
    Form::elementwise(format!("{opcode}.{ty}"), ty, ARITY, move |row| {
        element.wrap(model(std::array::from_fn(|index| element.value(row[index]))))
    })
}

fn simple() -> Vec<Form> {
    let mut forms = vec![
        arithmetic("add.sat", S32, |[a, b]| S32.saturate(a + b)),
        arithmetic("sub.sat", S32, |[a, b]| S32.saturate(a - b)),
    ];
    for ty in INTEGERS.into_iter().chain([U16X2, S16X2]) {
        forms.push(arithmetic("add", ty, |[a, b]| a + b));
        for (relu, modifier) in optional_if(ty == S32 || ty == S16X2, ".relu") {
            let floor = if relu { 0 } else { i128::MIN };
            forms
                .push(arithmetic(&format!("min{modifier}"), ty, move |[a, b]| a.min(b).max(floor)));
            forms
                .push(arithmetic(&format!("max{modifier}"), ty, move |[a, b]| a.max(b).max(floor)));
        }
    }
    for ty in INTEGERS {
        forms.push(arithmetic("sub", ty, |[a, b]| a - b));
        forms.push(arithmetic("sad", ty, |[a, b, c]| c + (a - b).abs()));
        for (name, operation) in [("div", i128::div as fn(_, _) -> _), ("rem", i128::rem)] {
            let opcode = format!("{name}.{ty}");
            forms.push(Form::elementwise(opcode, ty, 2, move |[a, b, ..]| {
                divide(ty, operation, a, b)
            }));
        }
        // A compiler that takes division by zero for impossible deletes the comparison.
        let text = format!("div.{ty} $d, $a, $b; setp.eq.{ty} $q, $b, 0");
        forms.push(Form::statements(text, &[ty, Type::Pred], &[ty; 2], move |[a, b, ..]| {
            [divide(ty, i128::div, a, b), (b == 0).into()]
        }));
    }
    for ty in [S16, S32, S64] {
        forms.push(arithmetic("abs", ty, |[a]| a.abs()));
        forms.push(arithmetic("neg", ty, |[a]| -a));
    }
    forms
}

type Product = fn(Part, Type, u64, u64) -> i128;

fn products() -> Vec<Form> {
    let whole = iproduct!(INTEGERS, [Part::Lo, Part::Hi, Part::Wide])
        .filter(|&(ty, part)| part.result_type(ty).bits() <= 64)
        .map(|(ty, part)| ("", ty, part, Part::of_product as Product));
    let of_24_bits = iproduct!([U32, S32], [Part::Lo, Part::Hi])
        .map(|(ty, part)| ("24", ty, part, Part::of_product24 as Product));

    let mut forms = Vec::new();
    for (width, ty, part, product) in whole.chain(of_24_bits) {
        let (result, name) = (part.result_type(ty), part.name());
        let opcode = format!("mul{width}.{name}.{ty}");
        forms.push(Form::instruction(opcode, result, &[ty; 2], move |[a, b, ..]| {
            result.wrap(product(part, ty, a, b))
        }));
        for (saturate, sat) in optional_if(ty == S32 && part == Part::Hi, ".sat") {
            let opcode = format!("mad{width}.{name}{sat}.{ty}");
            forms.push(Form::instruction(
                opcode,
                result,
                &[ty, ty, result],
                move |[a, b, c, _]| {
                    let sum = product(part, ty, a, b) + result.value(c);
                    result.wrap(if saturate { result.saturate(sum) } else { sum })
                },
            ));
        }
    }
    forms
}

fn dot_products() -> Vec<Form> {
    let shapes = [("dp4a", 4, 0), ("dp2a.lo", 2, 0), ("dp2a.hi", 2, 16)];
    iproduct!(shapes, [U32, S32], [U32, S32])
        .map(|((name, count, skipped_bits), a_type, b_type)| {
            let opcode = format!("{name}.{a_type}.{b_type}");
            Form::instruction(opcode, U32, &[U32; 3], move |[a, b, c, _]| {
                U32.wrap(dot_product([a_type, b_type], count, a, b >> skipped_bits) + U32.value(c))
            })
        })
        .collect()
}
