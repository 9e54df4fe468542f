//! Sequences that LLVM 22 compiles wrongly for AMD GPUs unless it is steered around them. Some go
//! wrong only with uniform operands, which the runner supplies for every form.

use crate::expected::Expected;
use crate::form::Form;
use crate::program::Program;
use crate::reference::float::{Mode, Operation};
use crate::reference::{Format, Rounding};
use crate::types::{B16, B64, F16, F32, F64, U32, U64};

const NEAREST: Mode = Mode::plain(Rounding::RN);

pub fn forms() -> Vec<Form> {
    let mut forms =
        vec![or_with_a_half_of_ones(), narrow_leading_zeros(), negative_zero_in_a_pair()];
    forms.extend(subtractions_from_zero());
    forms.extend(small_quotients());
    forms.extend(overflows_after_a_product());
    forms
}

/// It goes wrong on gfx900, in a kernel that flushes.
pub fn half_product_in_a_sum() -> Program {
    let body = "add.u32 %r0, %index, 0x3c01; cvt.u16.u32 %h0, %r0; mul.rn.f16 %h0, %h0, %h0;
                cvt.f32.f16 %r0, %h0; cvt.rn.f32.u32 %r1, %lane; add.rn.ftz.f32 %out0, %r0, %r1;";
    Program::new("a product of halves in a sum of singles", body, |thread| {
        let half = u64::from(0x3c01 + thread.index);
        let product = Operation::Mul.rounded(Format::F16, NEAREST, [half, half, 0, 0]);
        [(Format::F16.decode(product) as f32 + thread.lane() as f32).to_bits()]
    })
}

fn or_with_a_half_of_ones() -> Form {
    let text = "cvt.rn.f64.u32 %rd0, $a; cvt.u64.u32 $d, $b; not.b64 $d, $d; or.b64 $d, $d, %rd0";
    Form::statements(text.to_owned(), &[B64], &[U32, U32], |[a, b, ..]| [(a as f64).to_bits() | !b])
}

/// The other operand has no high word.
fn overflows_after_a_product() -> [Form; 3] {
    let form = |test: &str, model: fn(u64, u64) -> (u64, bool)| {
        let text = format!(
            "mul.lo.u64 %rd0, $a, $b; cvt.u64.u32 %rd1, $c; \
             {{ .reg .pred over; {test} selp.u32 $q, 1, 0, over; }} mov.b64 $d, %rd2"
        );
        Form::statements(text, &[U64, U32], &[U64, U64, U32], move |[a, b, c, ..]| {
            let (result, overflows) = model(a.wrapping_mul(b), c);
            [result, overflows.into()]
        })
    };
    [
        form("add.u64 %rd2, %rd0, %rd1; setp.lt.u64 over, %rd2, %rd0;", u64::overflowing_add),
        form("sub.u64 %rd2, %rd0, %rd1; setp.gt.u64 over, %rd2, %rd0;", u64::overflowing_sub),
        form("add.u64 %rd2, %rd0, 1; setp.eq.u64 over, %rd2, 0;", |x, _| x.overflowing_add(1)),
    ]
}

fn narrow_leading_zeros() -> Form {
    let text = "cvt.u32.u16 %r0, $a; clz.b32 %r0, %r0; sub.s32 %r0, %r0, 16; cvt.u16.u32 %h0, %r0; \
                { .reg .pred zero; setp.eq.b16 zero, $a, 0; selp.b16 $d, -1, %h0, zero; } mov.b16 $d, $d";
    Form::statements(text.to_owned(), &[B16], &[B16], |[a, ..]| {
        [if a == 0 { 0xffff } else { u64::from((a as u16).leading_zeros()) }]
    })
}

fn negative_zero_in_a_pair() -> Form {
    const NEGATIVE_ZERO: u64 = 0x8000;
    let text = "mov.b32 %r0, {$a, 0x8000}; \
                { .reg .b32 other; mov.b32 other, {$b, $a}; mul.rn.f16x2 %r0, %r0, other; } mov.b32 {$d, $q}, %r0";
    let product = |x, y| Operation::Mul.expected(Format::F16, NEAREST, [x, y, 0, 0]);
    Form::statements(text.to_owned(), &[F16, F16], &[F16, F16], move |[a, b, ..]| {
        [product(a, b), product(NEGATIVE_ZERO, a)]
    })
}

fn subtractions_from_zero() -> [Form; 2] {
    [(F32, Format::F32), (F64, Format::F64)].map(|(ty, format)| {
        let text = format!("sub.rn.{ty} $d, 0.0, $a; mul.rn.{ty} $d, $d, $b");
        Form::statements(text, &[ty], &[ty; 2], move |[a, b, ..]| {
            let difference = Operation::Sub.rounded(format, NEAREST, [0, a, 0, 0]);
            [Operation::Mul.expected(format, NEAREST, [difference, b, 0, 0])]
        })
    })
}

/// Dividends just below 2^24, such as 16777214, by small divisors, such as 3.
fn small_quotients() -> [Form; 2] {
    [U32, U64].map(|ty| {
        let bits = ty.bits();
        let text = format!(
            "{{ .reg .b{bits} x; and.b{bits} x, $a, 0xff; xor.b{bits} x, x, 0xffffff; \
             and.b{bits} $d, $b, 0xe; or.b{bits} $d, $d, 1; div.{ty} $d, x, $d; }} mov.b{bits} $d, $d"
        );
        Form::statements(text, &[ty], &[ty; 2], |[a, b, ..]| [Expected::Bits((a & 0xff ^ 0xff_ffff) / (b & 0xe | 1))])
    })
}
