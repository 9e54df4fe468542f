//! Logic, shifts and bit fields.

use ptx_parser::instructions::bits::*;
use ptx_parser::modifiers::{BoolOp, Overflow};

use crate::builder::Builder;
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{IntOp, Operand, Signedness, Ty, Value};
use crate::refusal::{Result, invalid};

pub(super) fn lower(b: &Builder, instruction: Bits<Operand>) -> Result<()> {
    match instruction {
        Bits::Logic(Logic { opcode, ty: _, d, a: x, b: y }) => {
            b.write(&d, b.binary(logic(opcode), b.read(&x), b.read(&y)));
        }
        Bits::Not(Not { opcode, ty, d, a }) => match opcode {
            NotOpcode::Not => b.write(&d, b.not(b.read(&a))),
            NotOpcode::LogicalNot => b.write(&d, b.fit(b.eq(b.read(&a), 0), ty.bits())),
        },
        Bits::Lop3(Lop3 { op, d, p, a: x, b: y, c: z, table, q }) => {
            let Operand::Constant { bits: table, .. } = table else {
                return Err(invalid(b.span(), "the table of `lop3` must be a constant"));
            };
            let result = from_truth_table(b, &b.read_each(&[x, y, z]), (table & 0xff) as u32);
            if let (Some(op), Some(p), Some(q)) = (op, p, q) {
                b.write(&p, b.binary(logic(op), b.ne(result, 0), b.read(&q)));
            }
            b.write(&d, result);
        }
        Bits::Shift(Shift { opcode, ty, d, a, b: amount }) => {
            let op = if opcode == ShiftOpcode::Left { IntOp::Shl } else { IntOp::Shr(ty.into()) };
            b.write(&d, shift(b, op, b.read(&a), b.read(&amount)));
        }
        Bits::FunnelShift(FunnelShift { side, mode, d, a: low, b: high, c: amount }) => {
            let [low, high, amount] = [low, high, amount].map(|operand| b.read(&operand));
            let (op, whole_word) = match side {
                Side::Left => (IntOp::FunnelLeft, low),
                Side::Right => (IntOp::FunnelRight, high),
            };
            let wrapped = b.int(op, &[high, low, amount]);
            let clamped = || b.select(b.below(amount, 32), wrapped, whole_word);
            b.write(&d, if mode == Overflow::Clamp { clamped() } else { wrapped });
        }
        Bits::Count(Count { opcode, ty: _, d, a }) => {
            let op =
                if opcode == CountOpcode::Ones { IntOp::CountOnes } else { IntOp::LeadingZeros };
            b.write(&d, b.fit(b.int(op, &[b.read(&a)]), 32));
        }
        Bits::FindHighest(FindHighest { shiftamt, ty, d, a }) => {
            let (mut value, top) = (b.read(&a), ty.bits() - 1);
            if ty.is_signed() {
                value = b.xor(value, b.binary(IntOp::Shr(Signed), value, top));
            }
            let zeros = b.fit(b.int(IntOp::LeadingZeros, &[value]), 32);
            let found = if shiftamt { zeros } else { b.sub(b.like(zeros, top), zeros) };
            b.write(&d, b.select(b.ne(value, 0), found, -1));
        }
        Bits::FindNth(FindNth { d, mask, base, offset }) => {
            b.write(&d, find_nth(b, b.read(&mask), b.read(&base), b.read(&offset)));
        }
        Bits::Reverse(Reverse { ty: _, d, a }) => {
            b.write(&d, b.int(IntOp::ReverseBits, &[b.read(&a)]))
        }
        Bits::Extract(Extract { ty, d, a, start, length }) => {
            let [start, length] = field(b, [start, length], ty.bits());
            let moved = shift(b, IntOp::Shr(ty.into()), b.read(&a), start);
            b.write(&d, extend(b, moved, length, ty.into()));
        }
        Bits::Insert(Insert { ty, d, a: source, b: target, start, length }) => {
            let [start, length] = field(b, [start, length], ty.bits());
            let mask = run_of_ones(b, ty.into(), start, length);
            let moved = shift(b, IntOp::Shl, b.read(&source), start);
            b.write(&d, b.or(b.and(moved, mask), b.and(b.read(&target), b.not(mask))));
        }
        Bits::Extend(Extend { mode, ty, d, a, length }) => {
            b.write(&d, extend(b, b.read(&a), limited(b, &length, mode), ty.into()));
        }
        Bits::Mask(Mask { mode, d, start, length }) => {
            b.write(
                &d,
                run_of_ones(b, Ty::I32, limited(b, &start, mode), limited(b, &length, mode)),
            );
        }
        Bits::Permute(Permute { mode, d, a: low, b: high, selector }) => {
            b.write(&d, permute(b, b.read(&low), b.read(&high), b.read(&selector), mode));
        }
    }
    Ok(())
}

pub(super) fn logic(op: BoolOp) -> IntOp {
    match op {
        BoolOp::And => IntOp::And,
        BoolOp::Or => IntOp::Or,
        BoolOp::Xor => IntOp::Xor,
    }
}

/// A shift by a 32-bit amount, where any amount above the width acts as the width.
fn shift(b: &Builder, op: IntOp, value: Value, amount: Value) -> Value {
    let width = b.ty(value).width();
    match b.as_constant(amount) {
        Some(amount) if amount < width.into() => b.binary(op, value, amount as u32),
        _ if op == IntOp::Shr(Signed) => {
            b.binary(op, value, b.fit(b.at_most(amount, width - 1), width))
        }
        _ => b.select(b.below(amount, width), b.binary(op, value, b.fit(amount, width)), 0),
    }
}

/// The start and length of a bit field. The manual cuts both to 8 bits; NVIDIA's hardware does so
/// only in the 32-bit forms, and the manual allows no larger values.
fn field(b: &Builder, operands: [Operand; 2], width: u32) -> [Value; 2] {
    operands
        .map(|operand| if width == 32 { b.and(b.read(&operand), 0xff) } else { b.read(&operand) })
}

/// Clamping needs no code, since [`shift`] does it.
fn limited(b: &Builder, operand: &Operand, mode: Overflow) -> Value {
    if mode == Overflow::Wrap { b.and(b.read(operand), 31) } else { b.read(operand) }
}

fn run_of_ones(b: &Builder, ty: Ty, start: Value, length: Value) -> Value {
    let low = b.not(shift(b, IntOp::Shl, b.constant(ty, u128::MAX), length));
    shift(b, IntOp::Shl, low, start)
}

/// Extends the low `length` bits of `value`. None give 0.
fn extend(b: &Builder, value: Value, length: Value, sign: Signedness) -> Value {
    let width = b.ty(value).width();
    let spare = b.sub(b.like(length, width), b.at_most(length, width));
    shift(b, IntOp::Shr(sign), shift(b, IntOp::Shl, value, spare), spare)
}

/// Expands on the first input, which is the top bit of the table's index.
fn from_truth_table(b: &Builder, inputs: &[Value], table: u32) -> Value {
    let Some((&first, rest)) = inputs.split_first() else {
        return b.constant(Ty::I32, if table == 0 { 0 } else { u128::MAX });
    };
    let half = 1 << rest.len();
    let if_clear = table & ((1 << half) - 1);
    let change = from_truth_table(b, rest, if_clear ^ (table >> half));
    b.xor(from_truth_table(b, rest, if_clear), b.and(first, change))
}

/// A search downwards is one upwards in the reversed mask.
fn find_nth(b: &Builder, mask: Value, base: Value, offset: Value) -> Value {
    let (base, down) = (b.and(base, 31), b.is_negative(offset));
    let mirrored = |position| b.select(down, b.xor(position, 31), position);
    let start = mirrored(base);
    let ahead =
        b.shl(b.shr(b.select(down, b.int(IntOp::ReverseBits, &[mask]), mask), start), start);
    let wanted = b.int(IntOp::Abs, &[offset]);
    // The highest position that has fewer than `wanted` set bits below it.
    let position = [16, 8, 4, 2, 1].into_iter().fold(b.like(base, 0), |position, step: u32| {
        let next = b.add(position, step);
        let below = b.and(ahead, b.not(b.shl(b.like(base, -1), next)));
        b.select(b.below(b.int(IntOp::CountOnes, &[below]), wanted), next, position)
    });
    let exists = b.not(b.below(b.int(IntOp::CountOnes, &[ahead]), wanted));
    let at_base = b.select(b.has_bit(mask, base), base, -1);
    b.select(b.eq(offset, 0), at_base, b.select(exists, mirrored(position), -1))
}

fn permute(
    b: &Builder,
    low: Value,
    high: Value,
    control: Value,
    mode: Option<PermuteMode>,
) -> Value {
    let nibbles = mode.map_or(control, |mode| {
        // The four selectors of a mode, the one for a control of 0 lowest.
        let table: u64 = match mode {
            PermuteMode::Forward => 0x6543_5432_4321_3210,
            PermuteMode::Backward => 0x0123_7012_6701_5670,
            PermuteMode::ReplicateByte => 0x3333_2222_1111_0000,
            PermuteMode::ClampLeft => 0x3333_3222_3211_3210,
            PermuteMode::ClampRight => 0x3210_2210_1110_0000,
            PermuteMode::ReplicateHalf => 0x3232_1010_3232_1010,
        };
        let position = b.fit(b.shl(b.and(control, 3), 4), 64);
        b.fit(b.binary(IntOp::Shr(Unsigned), b.constant(Ty::I64, table.into()), position), 32)
    });
    let pairs = b.or(b.and(nibbles, 0xff), b.shl(b.and(nibbles, 0xff00), 8));
    let selectors = b.or(pairs, b.shl(pairs, 4));
    let picked = b.int(IntOp::PickBytes, &[high, low, b.and(selectors, 0x0707_0707)]);
    // A selector's top bit asks for the byte's sign in place of the byte.
    let bytes_with = |value, bit: u32| b.mul(b.and(b.shr(value, bit), 0x0101_0101), 0xff);
    let signed = bytes_with(selectors, 3);
    b.or(b.and(bytes_with(picked, 7), signed), b.and(picked, b.not(signed)))
}
