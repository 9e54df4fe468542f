//! Approximate instructions.

use itertools::iproduct;

use super::optional;
use crate::form::Form;
use crate::reference::approximate::{Function, div_approx, div_full};
use crate::types::{BF16, F32, F64, HALVES, Type};

pub fn forms() -> Vec<Form> {
    let flushable = [
        ("rcp", Function::Rcp),
        ("sqrt", Function::Sqrt),
        ("rsqrt", Function::Rsqrt),
        ("sin", Function::Sin),
        ("cos", Function::Cos),
        ("lg2", Function::Lg2),
        ("ex2", Function::Ex2),
    ];
    let mut forms = vec![
        unary("tanh", Function::Tanh, false, F32),
        unary("rcp", Function::Rcp, true, F64),
        unary("rsqrt", Function::Rsqrt, true, F64),
        unary("rsqrt", Function::Rsqrt, false, F64),
    ];
    for ((name, function), ftz) in iproduct!(flushable, [false, true]) {
        forms.push(unary(name, function, ftz, F32));
    }
    for ty in HALVES {
        forms.push(unary("tanh", Function::Tanh, false, ty));
        forms.push(unary("ex2", Function::Ex2, ty.element() == BF16, ty));
    }
    let divisions = [("approx", div_approx as fn(_, _, _) -> _), ("full", div_full)];
    for ((kind, model), (ftz, flush)) in iproduct!(divisions, optional(".ftz")) {
        let opcode = format!("div.{kind}{flush}.f32");
        forms.push(Form::elementwise(opcode, F32, 2, move |[a, b, ..]| model(ftz, a, b)));
    }
    forms
}

fn unary(name: &str, function: Function, ftz: bool, ty: Type) -> Form {
    let format = ty.format().expect("the type is a float");
    let opcode = format!("{name}.approx{}.{ty}", if ftz { ".ftz" } else { "" });
    Form::elementwise(opcode, ty, 1, move |[a, ..]| function.expected(format, ftz, a))
}
