//! `cvt`.

use itertools::iproduct;

use super::{optional, optional_if};
use crate::expected::Expected;
use crate::form::Form;
use crate::reference::convert::{
    float_to_float, float_to_integer, integer_to_float, integer_to_integer, to_finite_half, to_tf32,
};
use crate::reference::float::{Clamp, Mode};
use crate::reference::{Format, Rounding};
use crate::target::Target;
use crate::types::{B32, BF16X2, F16X2, F32, S8, S16, S32, S64, Type, U8, U16, U32, U64, UNTYPED};

const INTEGERS: [Type; 8] = [U8, U16, U32, U64, S8, S16, S32, S64];
const FORMATS: [Format; 4] = [Format::F16, Format::BF16, Format::F32, Format::F64];

pub fn forms() -> Vec<Form> {
    [between_integers(), with_integers(), between_floats(), to_halves(), tf32(), wider_registers()]
        .concat()
}

fn cvt<Output: Into<Expected>>(
    modifiers: impl std::fmt::Display,
    to: Type,
    from: Type,
    model: impl Fn(u64) -> Output + 'static,
) -> Form {
    Form::instruction(format!("cvt{modifiers}.{to}.{from}"), to, &[from], move |[a, ..]| model(a))
}

/// The modes of a conversion that involves these formats.
fn modes(roundings: &[Rounding], formats: &[Format]) -> Vec<Mode> {
    let ftz = optional_if(formats.contains(&Format::F32), ".ftz");
    let sat = optional_if(!formats.contains(&Format::BF16), ".sat");
    iproduct!(roundings, ftz, sat)
        .map(|(&rounding, (ftz, _), (sat, _))| Mode {
            rounding,
            ftz,
            clamp: if sat { Clamp::Sat } else { Clamp::None },
        })
        .collect()
}

fn between_integers() -> Vec<Form> {
    let mut forms = Vec::new();
    for (to, from) in iproduct!(INTEGERS, INTEGERS) {
        let ends = [i128::MIN, i128::MAX].map(|end| from.saturate(end));
        let can_overflow = ends.iter().any(|&end| to.saturate(end) != end);
        for (saturate, sat) in optional_if(can_overflow, ".sat") {
            forms.push(cvt(sat, to, from, move |a| integer_to_integer(to, from, saturate, a)));
        }
    }
    forms
}

/// `.sat` is redundant on the way to an integer and leaves only 0 or 1 on the way from one, and
/// `.ftz` has nothing to flush there. Such forms are brief, but for one rounding mode.
fn with_integers() -> Vec<Form> {
    let mut forms = Vec::new();
    for (integer, format) in iproduct!(INTEGERS, FORMATS) {
        let float = Type::Float(format);
        for mode in modes(&Rounding::TO_FLOAT, &[format]) {
            let brief = mode.rounding != Rounding::RN && (mode.ftz || mode.clamp != Clamp::None);
            let form =
                cvt(mode, float, integer, move |a| integer_to_float(format, integer, mode, a));
            forms.push(form.brief_if(brief));
        }
        for mode in modes(&Rounding::TO_INTEGER, &[format]) {
            let brief = mode.rounding.name != ".rzi" && mode.clamp != Clamp::None;
            let form =
                cvt(mode, integer, float, move |a| float_to_integer(integer, format, mode, a));
            forms.push(form.brief_if(brief));
        }
    }
    forms
}

fn between_floats() -> Vec<Form> {
    let mut forms = Vec::new();
    for (to, from) in iproduct!(FORMATS, FORMATS) {
        let roundings = if to == from {
            [&[Rounding::OMITTED], &Rounding::TO_INTEGER[..]].concat()
        } else if to.bits() > from.bits() {
            vec![Rounding::OMITTED]
        } else if to.bits() == from.bits() {
            [&[Rounding::OMITTED], &Rounding::TO_FLOAT[..]].concat()
        } else {
            Rounding::TO_FLOAT.to_vec()
        };
        forms.extend(modes(&roundings, &[to, from]).into_iter().map(|mode| {
            cvt(mode, Type::Float(to), Type::Float(from), move |a| {
                float_to_float(to, from, mode, a)
            })
        }));
    }
    forms
}

/// The modes that come with `.relu`.
fn rectified_modes() -> impl Iterator<Item = Mode> + Clone {
    iproduct!([Rounding::RN, Rounding::RZ], [Clamp::None, Clamp::Relu])
        .map(|(rounding, clamp)| Mode { rounding, ftz: false, clamp })
}

fn to_halves() -> Vec<Form> {
    let mut forms = Vec::new();
    for (pair, mode, (finite, satfinite)) in
        iproduct!([F16X2, BF16X2], rectified_modes(), optional(".satfinite"))
    {
        let to = pair.format().expect("the type is a float");
        let convert = move |a| match finite {
            true => to_finite_half(to, mode, a),
            false => float_to_float(to, Format::F32, mode, a),
        };
        if finite || mode.clamp == Clamp::Relu {
            forms.push(cvt(format!("{mode}{satfinite}"), pair.element(), F32, convert));
        }
        let opcode = format!("cvt{mode}{satfinite}.{pair}.f32");
        forms.push(Form::instruction(opcode, pair, &[F32; 2], move |[a, b, ..]| {
            Expected::halves(convert(b), convert(a))
        }));
    }
    forms
}

fn tf32() -> Vec<Form> {
    iproduct!(rectified_modes().chain([Mode::plain(Rounding::RNA)]), optional(".satfinite"))
        .map(|(mode, (finite, satfinite))| {
            let opcode = format!("cvt{mode}{satfinite}.tf32.f32");
            let is_new = finite && mode.rounding != Rounding::RNA;
            Form::instruction(opcode, B32, &[F32], move |[a, ..]| to_tf32(mode, finite, a))
                .on(if is_new { Target::Sm100 } else { Target::Sm90 })
        })
        .collect()
}

/// A wider source is cut, and a wider destination is extended as the instruction's type says.
fn wider_registers() -> Vec<Form> {
    let [nearest, truncating] = [Rounding::RN, Rounding::TO_INTEGER[1]].map(Mode::plain);
    let mut forms = Vec::new();
    for (wide, ty) in iproduct!(UNTYPED, INTEGERS).filter(|(wide, ty)| wide.bits() > ty.bits()) {
        let text = |opcode: String| format!("{opcode} $d, $a /* .{ty} in .{wide} */");
        let extend = move |bits| [wide.wrap(ty.value(bits))];
        forms.extend([
            Form::statements(text(format!("cvt.s64.{ty}")), &[S64], &[wide], move |[a, ..]| {
                [integer_to_integer(S64, ty, false, a)]
            }),
            Form::statements(text(format!("cvt.rn.f32.{ty}")), &[F32], &[wide], move |[a, ..]| {
                [integer_to_float(Format::F32, ty, nearest, a)]
            }),
            Form::statements(text(format!("cvt.{ty}.s64")), &[wide], &[S64], move |[a, ..]| {
                extend(a)
            }),
            Form::statements(text(format!("cvt.sat.{ty}.s64")), &[wide], &[S64], move |[a, ..]| {
                extend(integer_to_integer(ty, S64, true, a))
            }),
            Form::statements(text(format!("cvt.rzi.{ty}.f32")), &[wide], &[F32], move |[a, ..]| {
                extend(float_to_integer(ty, Format::F32, truncating, a))
            }),
        ]);
    }
    forms
}
