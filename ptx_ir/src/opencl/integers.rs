//! Leaves only the integers and operations that SPIR-V has.
//!
//! An integer of 128 bits becomes two of 64. One of an odd width, which is the last piece of a
//! parameter, gets zeros above it.
//!
//! Expects: no phis.

use ptx_parser::{Diagnostic, Fault};

use super::registers::retype;
use crate::builder::Builder;
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::*;
use crate::passes::Outcome;
use crate::refusal::{invalid, none_of};

const WIDE: Ty = Ty::int(128);
const BYTE: Ty = Ty::int(8);

fn container(ty: Ty) -> Ty {
    match ty.scalar {
        Scalar::Int(128) => Ty::I64.times(2),
        Scalar::Int(bits @ 2..) => ty.with(Scalar::Int(bits.next_power_of_two().max(8))),
        _ => ty,
    }
}

pub(super) fn run(module: &mut Module) -> Outcome {
    let mut faults = Vec::new();
    for function in module.functions.values_mut() {
        let old = retype(function, container);
        let b = &Builder::new(function, &mut module.variables);
        b.rewrite(|mut inst| {
            let types: Vec<_> = inst.args.iter().chain(&inst.results).map(|&it| old(it)).collect();
            for arg in inst.args.iter_mut().filter(|arg| old(**arg) == WIDE) {
                if let Some(bits) = b.as_constant(*arg) {
                    *arg = b.pack(&[b.i64(bits as u64), b.i64((bits >> 64) as u64)]);
                }
            }
            let only_moves = matches!(inst.op, Op::Get(_) | Op::Set(_) | Op::Select | Op::Call(_));
            let is_legal = only_moves || types.iter().all(|&ty| container(ty) == ty);
            let done = match inst.op {
                Op::Int(op) if is_legal => expand(b, op, &inst.args).map(Some),
                _ if is_legal => None,
                Op::Load(_) | Op::Store(_) | Op::Cast(Cast::Bits) if types.contains(&WIDE) => None,
                _ => {
                    let done = match types.contains(&WIDE) {
                        true => wide(b, &inst, &types).map(Some),
                        false => odd(b, &inst, &types),
                    };
                    if done.is_none() {
                        let message =
                            format!("a fault in cuprous: {:?} on {types:?} is left", inst.op);
                        faults.push(Diagnostic {
                            kind: Fault::Internal,
                            ..invalid(inst.span, message)
                        });
                    }
                    done
                }
            };
            match done {
                Some(result) => result.into_iter().for_each(|it| b.replace(inst.results[0], it)),
                None => b.keep(inst),
            }
        });
    }
    none_of(faults)
}

fn expand(b: &Builder, op: IntOp, args: &[Value]) -> Option<Value> {
    let (x, width) = (args[0], b.ty(args[0]).width());
    let byte = |word, n: u32| b.fit(b.shr(word, 8 * n), 8);
    Some(match op {
        IntOp::FunnelLeft | IntOp::FunnelRight => {
            let amount = b.and(args[2], width - 1);
            let rest = b.xor(amount, width - 1);
            match op {
                IntOp::FunnelLeft => b.or(b.shl(x, amount), b.shr(b.shr(args[1], 1), rest)),
                _ => b.or(b.shl(b.shl(x, 1), rest), b.shr(args[1], amount)),
            }
        }
        IntOp::ReverseBits => (0..width.ilog2()).fold(x, |x, step| {
            let distance = 1_u32 << step;
            let mask = u64::MAX / ((1 << distance) + 1);
            b.or(b.shl(b.and(x, mask), distance), b.and(b.shr(x, distance), mask))
        }),
        IntOp::PickBytes => {
            let pair = b.or(b.shl(b.fit(x, 64), 32), b.fit(args[1], 64));
            let pick = |n| b.fit(b.shr(pair, b.shl(b.fit(byte(args[2], n), 64), 3)), 8);
            (0..4).fold(b.i32(0), |word, n| b.or(word, b.shl(b.fit(pick(n), 32), 8 * n)))
        }
        IntOp::DotBytes(first, second) => (0..4).fold(args[2], |sum, n| {
            let factor = |word, sign| b.resize(byte(word, n), 32, sign);
            b.add(sum, b.mul(factor(x, first), factor(args[1], second)))
        }),
        _ => return None,
    })
}

/// Gives the result, if the operation has one. `types` are those of its arguments and result.
fn odd(b: &Builder, inst: &Inst, types: &[Ty]) -> Option<Option<Value>> {
    let (x, ty) = (inst.args[0], types[1]);
    let bytes = || (0..ty.bits() / 8).map(|n| (b.offset(x, n.into()), 8 * n));
    let width = container(ty).width();
    Some(Some(match inst.op {
        Op::Load(_) => bytes().fold(b.constant(container(ty), 0), |value, (at, shift)| {
            b.or(value, b.shl(b.fit(b.load(at, BYTE), width), shift))
        }),
        Op::Store(_) => {
            bytes().for_each(|(at, shift)| b.store(at, b.fit(b.shr(inst.args[1], shift), 8)));
            return Some(None);
        }
        Op::Cast(Cast::Truncate) => b.and(b.fit(x, width), (1_u64 << ty.width()) - 1),
        Op::Cast(Cast::Extend(Unsigned)) => b.fit(x, width),
        _ => return None,
    }))
}

/// The low and the high half.
type Pair = [Value; 2];

fn wide(b: &Builder, inst: &Inst, types: &[Ty]) -> Option<Value> {
    let pair = |index: usize| -> Pair {
        b.lanes(inst.args[index]).try_into().expect("a wide integer has two halves")
    };
    let below = |sign, [x_low, x_high]: Pair, [y_low, y_high]: Pair| {
        let by_high = b.compare(Comparison::Lt, sign, x_high, y_high);
        b.select(b.eq(x_high, y_high), b.below(x_low, y_low), by_high)
    };
    let op = match inst.op {
        Op::Cast(Cast::Truncate) => return Some(b.fit(pair(0)[0], types[1].width())),
        Op::Cast(Cast::Extend(sign)) => {
            let low = b.resize(inst.args[0], 64, sign);
            return Some(b.pack(&[low, filling(b, low, sign)]));
        }
        Op::Compare(test @ (Comparison::Eq | Comparison::Ne), sign) => {
            let [low, high] = [0, 1].map(|half| b.xor(pair(0)[half], pair(1)[half]));
            return Some(b.compare(test, sign, b.or(low, high), 0));
        }
        Op::Int(op) if inst.args.len() == 2 => op,
        _ => return None,
    };
    let (x @ [x_low, x_high], y @ [y_low, y_high]) = (pair(0), pair(1));
    Some(b.pack(&match op {
        IntOp::And | IntOp::Or | IntOp::Xor => [0, 1].map(|half| b.binary(op, x[half], y[half])),
        IntOp::Add => {
            let low = b.add(x_low, y_low);
            [low, b.add(b.add(x_high, y_high), b.fit(b.below(low, x_low), 64))]
        }
        IntOp::Mul => {
            let crossed = b.add(b.mul(x_low, y_high), b.mul(x_high, y_low));
            [b.mul(x_low, y_low), b.add(high_product(b, x_low, y_low), crossed)]
        }
        IntOp::Min(sign) => choose(b, below(sign, x, y), x, y),
        IntOp::Max(sign) => choose(b, below(sign, x, y), y, x),
        IntOp::Shl => {
            let amount = b.and(y_low, 63);
            let (low, high) =
                (b.shl(x_low, amount), expand(b, IntOp::FunnelLeft, &[x_high, x_low, amount])?);
            choose(b, b.below(y_low, 64), [low, high], [b.i64(0), low])
        }
        IntOp::Shr(sign) => {
            let amount = b.and(y_low, 63);
            let low = expand(b, IntOp::FunnelRight, &[x_high, x_low, amount])?;
            let high = b.binary(op, x_high, amount);
            choose(b, b.below(y_low, 64), [low, high], [high, filling(b, x_high, sign)])
        }
        _ => return None,
    }))
}

/// What goes above a half when it is extended.
fn filling(b: &Builder, half: Value, sign: Signedness) -> Value {
    if sign == Signed { b.binary(IntOp::Shr(Signed), half, 63) } else { b.i64(0) }
}

fn choose(b: &Builder, condition: Value, then: Pair, otherwise: Pair) -> Pair {
    [0, 1].map(|half| b.select(condition, then[half], otherwise[half]))
}

fn high_product(b: &Builder, x: Value, y: Value) -> Value {
    let halves = |value| [b.and(value, u32::MAX), b.shr(value, 32)];
    let ([x_low, x_high], [y_low, y_high]) = (halves(x), halves(y));
    let [middle, carry] = halves(b.add(b.mul(x_high, y_low), b.shr(b.mul(x_low, y_low), 32)));
    b.add(b.add(b.mul(x_high, y_high), carry), b.shr(b.add(b.mul(x_low, y_high), middle), 32))
}
