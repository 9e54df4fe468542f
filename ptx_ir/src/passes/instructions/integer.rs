//! Integer arithmetic.

use ptx_parser::Type;
use ptx_parser::instructions::integer::*;
use ptx_parser::modifiers::{Extremum, SignOp};

use crate::builder::Builder;
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{IntOp, Operand, Register, Signedness, Ty, Value};

pub(super) fn lower(b: &Builder, instruction: Integer<Operand>, carry: Register) {
    match instruction {
        Integer::Add(Add { opcode, sat, ty: _, d, a: x, b: y }) => {
            let op = match (opcode, sat) {
                (AddOpcode::Add, false) => IntOp::Add,
                (AddOpcode::Add, true) => IntOp::AddSat,
                (AddOpcode::Sub, false) => IntOp::Sub,
                (AddOpcode::Sub, true) => IntOp::SubSat,
            };
            b.write(&d, b.binary(op, b.read(&x), b.read(&y)));
        }
        // After a subtraction the flag holds "no borrow", as on NVIDIA's hardware: it is the
        // carry of `x + !y + 1`.
        Integer::AddCarry(AddCarry { opcode, cc, ty: _, d, a: x, b: y }) => {
            let (x, y) = (b.read(&x), b.read(&y));
            let (y, carry_in) = match opcode {
                CarryOpcode::Add => (y, b.constant(Ty::BOOL, 0)),
                CarryOpcode::AddCarry => (y, b.get(carry)),
                CarryOpcode::Sub => (b.not(y), b.constant(Ty::BOOL, 1)),
                CarryOpcode::SubCarry => (b.not(y), b.get(carry)),
            };
            b.write(&d, add_with_carry(b, x, y, carry_in, cc.then_some(carry)));
        }
        Integer::MadCarry(MadCarry { opcode, part, cc, ty, d, a: x, b: y, c }) => {
            let product = multiply(b, b.read(&x), b.read(&y), part, ty.into());
            let carry_in = match opcode {
                MadCarryOpcode::Mad => b.constant(Ty::BOOL, 0),
                MadCarryOpcode::MadCarry => b.get(carry),
            };
            b.write(&d, add_with_carry(b, product, b.read(&c), carry_in, cc.then_some(carry)));
        }
        Integer::Mul(Mul { part, sat, ty, d, a: x, b: y, c }) => {
            let product = multiply(b, b.read(&x), b.read(&y), part, ty.into());
            b.write(&d, accumulate(b, product, c, sat));
        }
        Integer::Mul24(Mul24 { part, sat, ty, d, a: x, b: y, c }) => {
            let [x, y] = [x, y].map(|o| b.binary(IntOp::Shr(ty.into()), b.shl(b.read(&o), 8), 8));
            let product = match part {
                Part::High => b.fit(b.shr(multiply(b, x, y, Part::Wide, ty.into()), 16), 32),
                _ => b.mul(x, y),
            };
            b.write(&d, accumulate(b, product, c, sat));
        }
        Integer::Sad(Sad { ty, d, a: x, b: y, c }) => {
            let pair = [b.read(&x), b.read(&y)];
            let difference =
                b.sub(b.int(IntOp::Max(ty.into()), &pair), b.int(IntOp::Min(ty.into()), &pair));
            b.write(&d, b.add(difference, b.read(&c)));
        }
        Integer::Divide(Divide { opcode, ty, d, a: x, b: y }) => {
            b.write(&d, divide(b, opcode, b.read(&x), b.read(&y), ty.into()));
        }
        Integer::Sign(Sign { opcode, ty: _, d, a }) => match opcode {
            SignOp::Abs => b.write(&d, b.int(IntOp::Abs, &[b.read(&a)])),
            SignOp::Neg => b.write(&d, b.negate(b.read(&a))),
        },
        Integer::MinMax(MinMax { opcode, relu, ty, d, a: x, b: y }) => {
            let op = if opcode == Extremum::Min { IntOp::Min } else { IntOp::Max };
            let result = b.binary(op(ty.into()), b.read(&x), b.read(&y));
            b.write(&d, if relu { b.binary(IntOp::Max(Signed), result, 0) } else { result });
        }
        Integer::Dot(Dot { part: None, a_type, b_type, d, a: x, b: y, c }) => {
            let op = IntOp::DotBytes(a_type.into(), b_type.into());
            b.write(&d, b.int(op, &b.read_each(&[x, y, c])));
        }
        Integer::Dot(Dot { part: Some(part), a_type, b_type, d, a: x, b: y, c }) => {
            let elements = |operand, ty: Type, width| {
                let vector = b.bitcast(b.read(operand), Ty::int(width).times(32 / width));
                b.lanes(vector).into_iter().map(move |lane| b.resize(lane, 32, ty.into()))
            };
            let skipped = if part == Part::High { 2 } else { 0 };
            let left = elements(&x, a_type, 16);
            let pairs = left.zip(elements(&y, b_type, 8).skip(skipped));
            b.write(&d, pairs.fold(b.read(&c), |sum, (x, y)| b.add(b.mul(x, y), sum)));
        }
    }
}

fn multiply(b: &Builder, x: Value, y: Value, part: Part, sign: Signedness) -> Value {
    let width = b.ty(x).width();
    let wide = || b.mul(b.resize(x, 2 * width, sign), b.resize(y, 2 * width, sign));
    match part {
        Part::Low => b.mul(x, y),
        Part::High => b.fit(b.shr(wide(), width), width),
        Part::Wide => wide(),
    }
}

fn accumulate(b: &Builder, product: Value, addend: Option<Operand>, sat: bool) -> Value {
    let op = if sat { IntOp::AddSat } else { IntOp::Add };
    addend.map_or(product, |addend| b.binary(op, product, b.read(&addend)))
}

/// The carry covers both additions, and is unsigned for every type.
fn add_with_carry(
    b: &Builder,
    x: Value,
    y: Value,
    carry_in: Value,
    out: Option<Register>,
) -> Value {
    let partial = b.add(x, y);
    let sum = b.add(partial, b.fit(carry_in, b.ty(x).width()));
    if let Some(carry) = out {
        b.set(carry, b.or(b.below(partial, x), b.below(sum, partial)));
    }
    sum
}

/// Division by zero, and of the lowest value by -1, give some value and go on. So a divisor that
/// is not a harmless constant is kept from zero, and the division is done on magnitudes.
fn divide(b: &Builder, opcode: DivideOpcode, x: Value, y: Value, sign: Signedness) -> Value {
    let op = if opcode == DivideOpcode::Div { IntOp::Div } else { IntOp::Rem };
    let minus_one = u128::MAX >> (128 - b.ty(y).width());
    if b.as_constant(y).is_some_and(|divisor| divisor != 0 && divisor != minus_one) {
        return b.binary(op(sign), x, y);
    }
    let unsigned = |x, y| b.binary(op(Unsigned), x, b.binary(IntOp::Max(Unsigned), y, 1));
    if sign == Unsigned {
        return unsigned(x, y);
    }
    let magnitude = unsigned(b.int(IntOp::Abs, &[x]), b.int(IntOp::Abs, &[y]));
    let signs = if opcode == DivideOpcode::Div { b.xor(x, y) } else { x };
    let mask = b.binary(IntOp::Shr(Signed), signs, b.ty(x).width() - 1);
    b.sub(b.xor(magnitude, mask), mask)
}
