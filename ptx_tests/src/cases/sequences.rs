//! Floating-point instructions in sequence, which an optimiser may be tempted to merge or drop.

use itertools::iproduct;

use super::float::{self, flushing};
use crate::expected::Expected;
use crate::form::Form;
use crate::reference::convert::float_to_float;
use crate::reference::float::{Mode, Operation};
use crate::reference::{Format, Rounding};
use crate::types::{BF16, F16, F32, F64, Type};

const NEAREST: Mode = Mode::plain(Rounding::RN);

pub fn forms() -> Vec<Form> {
    [products_then_sums(), narrowed_results(), identities(), pairs()].concat()
}

/// A working register as wide as `ty`.
fn temporary(ty: Type) -> &'static str {
    match ty.bits() {
        16 => "%h0",
        32 => "%r0",
        _ => "%rd0",
    }
}

/// Each instruction keeps its own rounding, and only those that name none may fuse.
fn products_then_sums() -> Vec<Form> {
    use Rounding as R;
    let nearest =
        [(R::OMITTED, R::OMITTED), (R::RN, R::RN), (R::RN, R::OMITTED), (R::OMITTED, R::RN)];
    let directed = [(R::RP, R::RN), (R::RN, R::RM), (R::RZ, R::RP)];
    iproduct!([F16, BF16, F32, F64], nearest)
        .chain(iproduct!([F32, F64], directed))
        .map(|(ty, (first, second))| {
            let (format, product) = (ty.format().expect("the type is a float"), temporary(ty));
            let [first, second] = [first, second].map(Mode::plain);
            let may_fuse = first.rounding == R::OMITTED && second.rounding == R::OMITTED;
            let text =
                format!("mul{first}.{ty} {product}, $a, $b; add{second}.{ty} $d, {product}, $c");
            Form::statements(text, &[ty], &[ty; 3], move |row| {
                let product = Operation::Mul.rounded(format, first, row);
                let apart = Operation::Add.expected(format, second, [product, row[2], 0, 0]);
                [if may_fuse {
                    apart.or(Operation::Fma.expected(format, NEAREST, row))
                } else {
                    apart
                }]
            })
        })
        .collect()
}

/// A result is rounded to its own type before `cvt` rounds it again.
fn narrowed_results() -> Vec<Form> {
    let operations =
        [("add", Operation::Add, ""), ("mul", Operation::Mul, ""), ("fma", Operation::Fma, ", $c")];
    let formats =
        [(Format::F16, Format::F32), (Format::BF16, Format::F32), (Format::F32, Format::F64)];
    iproduct!(operations, formats)
        .map(|((name, operation, addend), (to, from))| {
            let (narrow, wide) = (Type::Float(to), Type::Float(from));
            let result = temporary(wide);
            let text = format!(
                "{name}.rn.{wide} {result}, $a, $b{addend}; cvt.rn.{narrow}.{wide} $d, {result}"
            );
            Form::statements(text, &[narrow], &[wide; 3], move |row| {
                [float_to_float(to, from, NEAREST, operation.rounded(from, NEAREST, row))]
            })
        })
        .collect()
}

/// Constants for which an instruction nearly, but not quite, copies or clears its operand.
fn identities() -> Vec<Form> {
    let format = Format::F32;
    let operations = [
        ("add", Operation::Add, 0.0),
        ("add", Operation::Add, -0.0),
        ("sub", Operation::Sub, 0.0),
        ("mul", Operation::Mul, 0.0),
        ("mul", Operation::Mul, 1.0),
        ("mul", Operation::Mul, -1.0),
        ("mul", Operation::Mul, 2.0),
        ("div", Operation::Div, 1.0),
        ("div", Operation::Div, 2.0),
        ("div", Operation::Div, 3.0),
    ];
    iproduct!(operations, [Rounding::RN, Rounding::RM], flushing(F32))
        .map(|((name, operation, constant), rounding, (ftz, _))| {
            let (mode, constant) =
                (Mode { ftz, ..Mode::plain(rounding) }, format.nearest(constant));
            let text = format!("{name}{mode}.f32 $d, $a, 0f{constant:08X}");
            Form::statements(text, &[F32], &[F32], move |[a, ..]| {
                [operation.expected(format, mode, [a, constant, 0, 0])]
            })
        })
        .collect()
}

/// Every ordered pair of some instructions that a compiler merges into one, or after which it
/// may take a value for flushed or quiet.
fn pairs() -> Vec<Form> {
    let singles = [
        "mul.rn.f32",
        "mul.rn.ftz.f32",
        "add.rn.sat.f32",
        "sub.rn.f32",
        "add.rm.ftz.f32",
        "neg.f32",
        "neg.ftz.f32",
        "abs.f32",
        "min.f32",
        "max.f32",
        "max.ftz.f32",
    ];
    let halves = ["mul.rn.f16", "sub.rn.ftz.sat.f16", "neg.f16", "min.f16", "max.f16"];
    let all = [float::full_precision(), float::half_precision()].concat();
    let find = |opcode| all.iter().find(|form| form.opcode() == opcode).expect("the form exists");
    (iproduct!(singles, singles).chain(iproduct!(halves, halves)))
        .map(|(first, second)| pair(find(first).clone(), find(second).clone()))
        .collect()
}

/// `second(first(a, b), c)`
fn pair(first: Form, second: Form) -> Form {
    let (ty, between) = (first.outputs[0], temporary(first.outputs[0]));
    let then = second.text.replace("$a", between).replace("$b", "$c");
    let text = format!("{}; {then}", first.text.replace("$d", between));
    Form::statements(text, &[ty], &[ty; 3], move |row| {
        let value = match first.expected(&[row], 0)[0] {
            Expected::Bits(bits) => bits,
            // None of these instructions tells one NaN from another.
            Expected::Nan(format) => format.infinity() | 1,
            ref open => unreachable!("{} gives {open}", first.text),
        };
        second.expected(&[[value, row[2], 0, 0]], 0)
    })
}
