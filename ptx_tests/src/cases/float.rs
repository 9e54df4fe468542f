//! Floating-point arithmetic whose results are exact or correctly rounded.

use itertools::iproduct;

use super::{optional, optional_if};
use crate::form::Form;
use crate::reference::float::{self, Clamp, Extremum, Mode, Operation, PROPERTIES};
use crate::reference::{Format, Rounding};
use crate::target::Target;
use crate::types::{F16, F32, F64, HALVES, PRED, Type};

/// These may omit their rounding modifier.
const BASIC: [(&str, Operation); 3] =
    [("add", Operation::Add), ("sub", Operation::Sub), ("mul", Operation::Mul)];

pub fn full_precision() -> Vec<Form> {
    let mut forms = Vec::new();
    for (ty, format) in [(F32, Format::F32), (F64, Format::F64)] {
        let clamps: &[_] = if ty == F32 { &[Clamp::None, Clamp::Sat] } else { &[Clamp::None] };
        let any_rounding = [&[Rounding::OMITTED], &Rounding::TO_FLOAT[..]].concat();
        let fused = [("fma", Operation::Fma), ("mad", Operation::Fma)];
        let unclamped =
            [("div", Operation::Div), ("rcp", Operation::Rcp), ("sqrt", Operation::Sqrt)];
        forms.extend(rounded(ty, &BASIC, &any_rounding, clamps));
        forms.extend(rounded(ty, &fused, &Rounding::TO_FLOAT, clamps));
        forms.extend(rounded(ty, &unclamped, &Rounding::TO_FLOAT, &[Clamp::None]));
        forms.extend(exact(ty));
        forms.push(Form::elementwise(format!("copysign.{ty}"), ty, 2, move |[a, b, ..]| {
            float::copysign(format, a, b)
        }));
        forms.extend(PROPERTIES.map(|(name, holds)| {
            Form::instruction(format!("testp.{name}.{ty}"), PRED, &[ty], move |[a, ..]| {
                holds(format, a)
            })
        }));
    }
    forms
}

pub fn half_precision() -> Vec<Form> {
    let mut forms = Vec::new();
    for ty in HALVES {
        let clamps: &[_] =
            if ty.element() == F16 { &[Clamp::None, Clamp::Sat] } else { &[Clamp::None] };
        forms.extend(rounded(ty, &BASIC, &[Rounding::OMITTED, Rounding::RN], clamps));
        let clamps = [clamps, &[Clamp::Relu]].concat();
        forms.extend(rounded(ty, &[("fma", Operation::Fma)], &[Rounding::RN], &clamps));
        forms.extend(exact(ty));
    }
    forms
}

/// Arithmetic on pairs of `.f32`, and `min` and `max` of three.
pub fn of_sm_100() -> Vec<Form> {
    let format = Format::F32;
    let mut forms = Vec::new();
    let basic = iproduct!(BASIC, [Rounding::OMITTED].into_iter().chain(Rounding::TO_FLOAT));
    let fused = iproduct!([("fma", Operation::Fma)], Rounding::TO_FLOAT);
    for (((name, operation), rounding), (ftz, _)) in iproduct!(basic.chain(fused), flushing(F32)) {
        let mode = Mode { ftz, ..Mode::plain(rounding) };
        let text = format!(
            "mov.b64 %rd0, {{$a, $b}}; mov.b64 %rd1, {{$b, $c}}; mov.b64 %rd2, {{$c, $a}}; \
             {name}{mode}.f32x2 %rd3, {}; mov.b64 {{$d, $q}}, %rd3",
            ["%rd0", "%rd1", "%rd2"][..operation.arity()].join(", ")
        );
        forms.push(Form::statements(text, &[F32; 2], &[F32; 3], move |[a, b, c, _]| {
            [[a, b, c, 0], [b, c, a, 0]].map(|row| operation.expected(format, mode, row))
        }));
    }
    for (name, (ftz, flush), (propagate_nan, nan), (of_magnitudes, abs)) in
        iproduct!(["min", "max"], flushing(F32), optional(".NaN"), optional(".abs"))
    {
        let extremum = Extremum { greatest: name == "max", ftz, propagate_nan, xorsign_abs: false };
        forms.push(Form::elementwise(format!("{name}{flush}{nan}{abs}.f32"), F32, 3, move |row| {
            let operands =
                row.map(|bits| if of_magnitudes { format.magnitude(bits) } else { bits });
            extremum.expected(format, &operands[..3])
        }));
    }
    forms.into_iter().map(|form| form.on(Target::Sm100)).collect()
}

/// `.ftz`, absent and, where `ty` takes it, present.
pub(super) fn flushing(ty: Type) -> Vec<(bool, &'static str)> {
    optional_if(matches!(ty.element(), F16 | F32), ".ftz")
}

fn rounded(
    ty: Type,
    operations: &[(&str, Operation)],
    roundings: &[Rounding],
    clamps: &[Clamp],
) -> Vec<Form> {
    let format = ty.format().expect("the type is a float");
    iproduct!(operations, roundings, flushing(ty), clamps)
        .map(|(&(name, operation), &rounding, (ftz, _), &clamp)| {
            let mode = Mode { rounding, ftz, clamp };
            Form::elementwise(format!("{name}{mode}.{ty}"), ty, operation.arity(), move |row| {
                operation.expected(format, mode, row)
            })
        })
        .collect()
}

/// `abs`, `neg`, `min` and `max`.
fn exact(ty: Type) -> Vec<Form> {
    let format = ty.format().expect("the type is a float");
    let signs = [("abs", float::abs as fn(_, _, _) -> _), ("neg", float::neg)];
    let signs = iproduct!(signs, flushing(ty)).map(|((name, model), (ftz, flush))| {
        Form::elementwise(format!("{name}{flush}.{ty}"), ty, 1, move |[a, ..]| {
            model(format, ftz, a)
        })
    });
    let (nan, xorsign) = (optional_if(ty != F64, ".NaN"), optional_if(ty != F64, ".xorsign.abs"));
    let extrema = iproduct!(["min", "max"], flushing(ty), nan, xorsign).map(
        |(name, (ftz, flush), (propagate_nan, nan), (xorsign_abs, xorsign))| {
            let extremum = Extremum { greatest: name == "max", ftz, propagate_nan, xorsign_abs };
            Form::elementwise(
                format!("{name}{flush}{nan}{xorsign}.{ty}"),
                ty,
                2,
                move |[a, b, ..]| extremum.expected(format, &[a, b]),
            )
        },
    );
    signs.chain(extrema).collect()
}
