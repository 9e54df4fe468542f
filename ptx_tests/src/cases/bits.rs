//! Logic, shifts, bit fields and permutations.

use itertools::iproduct;

use super::optional;
use crate::form::Form;
use crate::reference::bits::{self, PRMT_MODES, limit};
use crate::reference::compare::BIT_OPERATORS;
use crate::types::{B32, B64, COUNT, INTEGERS, PRED, S32, S64, U32, U64, UNTYPED, low_bits};

const AMOUNT_MODES: [(bool, &str); 2] = [(true, "clamp"), (false, "wrap")];

pub fn forms() -> Vec<Form> {
    [logic(), truth_tables(), shifts(), counts(), fields(), permutations()].concat()
}

fn logic() -> Vec<Form> {
    let mut forms = Vec::new();
    for ty in UNTYPED.into_iter().chain([PRED]) {
        for (name, operator) in BIT_OPERATORS {
            forms.push(Form::elementwise(format!("{name}.{ty}"), ty, 2, move |[a, b, ..]| {
                operator(a, b)
            }));
        }
        forms.push(Form::elementwise(format!("not.{ty}"), ty, 1, move |[a, ..]| {
            a ^ low_bits(ty.bits())
        }));
    }
    forms
        .extend(UNTYPED.map(|ty| Form::elementwise(format!("cnot.{ty}"), ty, 1, |[a, ..]| a == 0)));
    forms
}

fn truth_tables() -> Vec<Form> {
    // Each minterm alone and missing, the constant tables, and some in common use.
    let minterms = (0..8).flat_map(|index| [1 << index, !(1 << index)]);
    let tables = minterms.chain([0x00, 0xff, 0x1a, 0x96, 0xca, 0xe8, 0xea, 0xf0]);
    let mut forms: Vec<_> = tables
        .map(|table: u8| {
            let text = format!("lop3.b32 $d, $a, $b, $c, {table:#04x}");
            Form::statements(text, &[B32], &[B32; 3], move |[a, b, c, _]| {
                [bits::lop3(table, a, b, c)]
            })
        })
        .collect();
    for &(name, operator) in &BIT_OPERATORS[..2] {
        let text = format!("lop3.{name}.b32 $d|$q, $a, $b, $c, 0x40, $e");
        forms.push(Form::statements(
            text,
            &[B32, PRED],
            &[B32, B32, B32, PRED],
            move |[a, b, c, e]| {
                let result = bits::lop3(0x40, a, b, c);
                [result, operator((result != 0).into(), e)]
            },
        ));
    }
    forms
}

fn shifts() -> Vec<Form> {
    let left = UNTYPED.map(|ty| ("shl", ty, bits::shl as fn(_, _, _) -> _));
    let right = UNTYPED.into_iter().chain(INTEGERS).map(|ty| ("shr", ty, bits::shr as _));
    let plain = left.into_iter().chain(right).map(|(name, ty, shift)| {
        Form::instruction(format!("{name}.{ty}"), ty, &[ty, COUNT], move |[a, b, ..]| {
            shift(ty, a, b)
        })
    });
    let funnel = iproduct!(["l", "r"], AMOUNT_MODES).map(|(side, (clamp, mode))| {
        let opcode = format!("shf.{side}.{mode}.b32");
        Form::instruction(opcode, B32, &[B32, B32, COUNT], move |[a, b, c, _]| {
            bits::funnel_shift(side == "l", a, b, limit(clamp, c))
        })
    });
    plain.chain(funnel).collect()
}

fn counts() -> Vec<Form> {
    let mut forms = Vec::new();
    for ty in [B32, B64] {
        forms.extend([
            Form::instruction(format!("popc.{ty}"), U32, &[ty], |[a, ..]| {
                u64::from(a.count_ones())
            }),
            Form::instruction(format!("clz.{ty}"), U32, &[ty], move |[a, ..]| {
                u64::from(a.leading_zeros() - (64 - ty.bits()))
            }),
            Form::elementwise(format!("brev.{ty}"), ty, 1, move |[a, ..]| bits::brev(ty, a)),
        ]);
    }
    for (ty, (shift_amount, modifier)) in iproduct!([U32, U64, S32, S64], optional(".shiftamt")) {
        forms.push(Form::instruction(
            format!("bfind{modifier}.{ty}"),
            U32,
            &[ty],
            move |[a, ..]| bits::bfind(ty, shift_amount, a),
        ));
    }
    // The manual wants a base below 32. Offsets are tried around 0, and at their extremes.
    for (offset, ty, centre) in [("sub.s32 %r1, $c, 16", COUNT, 16), ("mov.s32 %r1, $c", S32, 0)] {
        let text = format!("and.b32 %r0, $b, 31; {offset}; fns.b32 $d, $a, %r0, %r1");
        forms.push(Form::statements(text, &[U32], &[B32, COUNT, ty], move |[a, b, c, _]| {
            [bits::find_nth_set(a, b % 32, S32.value(c.wrapping_sub(centre)))]
        }));
    }
    forms
}

fn fields() -> Vec<Form> {
    let mut forms = Vec::new();
    for ty in [U32, U64, S32, S64] {
        forms.push(Form::instruction(
            format!("bfe.{ty}"),
            ty,
            &[ty, COUNT, COUNT],
            move |[a, b, c, _]| bits::bfe(ty, a, b, c),
        ));
    }
    for ty in [B32, B64] {
        let inputs = [ty, ty, COUNT, COUNT];
        forms.push(Form::instruction(format!("bfi.{ty}"), ty, &inputs, move |[a, b, c, e]| {
            bits::bfi(ty, a, b, c, e)
        }));
    }
    for (clamp, mode) in AMOUNT_MODES {
        forms.push(Form::instruction(
            format!("bmsk.{mode}.b32"),
            B32,
            &[COUNT; 2],
            move |[a, b, ..]| bits::bmsk(limit(clamp, a), limit(clamp, b)),
        ));
        forms.extend([U32, S32].map(|ty| {
            Form::instruction(format!("szext.{mode}.{ty}"), ty, &[ty, COUNT], move |[a, b, ..]| {
                bits::szext(ty, a, limit(clamp, b))
            })
        }));
    }
    forms
}

fn permutations() -> Vec<Form> {
    let general = Form::elementwise("prmt.b32", B32, 3, |[a, b, c, _]| bits::prmt(a, b, c));
    let modes = PRMT_MODES.map(|(mode, selectors)| {
        Form::elementwise(format!("prmt.b32.{mode}"), B32, 3, move |[a, b, c, _]| {
            bits::prmt(a, b, selectors[c as usize % 4])
        })
    });
    [general].into_iter().chain(modes).collect()
}
