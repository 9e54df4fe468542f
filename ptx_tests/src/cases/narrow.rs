//! Conversions to and from floats of eight bits, and `cvt.pack`.

use itertools::iproduct;

use super::optional;
use crate::form::Form;
use crate::reference::Format;
use crate::reference::float::Clamp;
use crate::reference::narrow::{Byte, pack};
use crate::target::Target;
use crate::types::{B8X2, B16, B32, BF16X2, F16X2, F32, S32, Type};

pub fn forms() -> Vec<Form> {
    let mut forms = Vec::new();
    for ((pair, byte), (relu, modifier)) in iproduct!(Byte::PAIRS, optional(".relu")) {
        let narrowing = format!("cvt.rn.satfinite{modifier}.{pair}");
        let clamp = if relu { Clamp::Relu } else { Clamp::None };
        let from_pair = |ty: Type| {
            let format = ty.format().expect("the type is a float");
            Form::instruction(format!("{narrowing}.{ty}"), B16, &[ty], move |[a, ..]| {
                byte.narrow_pair(format, relu, a & 0xffff, a >> 16)
            })
        };
        forms.extend([
            Form::instruction(format!("{narrowing}.f32"), B16, &[F32; 2], move |[a, b, ..]| {
                byte.narrow_pair(Format::F32, relu, b, a)
            }),
            from_pair(F16X2),
            from_pair(BF16X2).on(Target::Sm100),
            Form::instruction(
                format!("cvt.rn{modifier}.f16x2.{pair}"),
                F16X2,
                &[B8X2],
                move |row| byte.widen_pair(clamp, row[0]),
            ),
        ]);
    }
    for (bits, ty) in iproduct!([2, 4, 8, 16], [Type::Unsigned, Type::Signed]) {
        let to = ty(bits);
        let (rest, inputs): (_, &[_]) =
            if bits == 16 { ("", &[S32; 2]) } else { (".b32", &[S32, S32, B32]) };
        let opcode = format!("cvt.pack.sat.{to}.s32{rest}");
        forms.push(Form::instruction(opcode, B32, inputs, move |[a, b, c, _]| pack(to, a, b, c)));
    }
    forms
}
