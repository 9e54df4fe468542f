//! What `atom` and `red` leave in memory.

use std::cmp::Ordering;

use super::Rounding;
use super::compare::order;
use super::float::{Mode, Operation};
use crate::expected::Expected;
use crate::form::per_element;
use crate::types::{F32, Type};

/// An integer operation on the old value and the operands `b` and `c`.
pub type Update = fn(i128, i128, i128) -> i128;

pub const ADD: Update = |old, b, _| old + b;
pub const MIN: Update = |old, b, _| old.min(b);
pub const MAX: Update = |old, b, _| old.max(b);
pub const AND: Update = |old, b, _| old & b;
pub const OR: Update = |old, b, _| old | b;
pub const XOR: Update = |old, b, _| old ^ b;
pub const INC: Update = |old, b, _| if old >= b { 0 } else { old + 1 };
pub const DEC: Update = |old, b, _| if old == 0 || old > b { b } else { old - 1 };
pub const EXCH: Update = |_, b, _| b;
pub const CAS: Update = |old, b, c| if old == b { c } else { old };

/// Only `.f32` flushes, and only in global memory.
pub fn add_floats(ty: Type, in_global_memory: bool, old: u64, b: u64) -> Expected {
    let format = ty.format().expect("the type is a float");
    let mode = Mode { ftz: ty == F32 && in_global_memory, ..Mode::plain(Rounding::RN) };
    per_element(ty, [old, b, 0, 0], |row| Operation::Add.expected(format, mode, row))
}

/// The manual does not say what becomes of a NaN, or of two zeros.
pub fn extremum_of_halves(ty: Type, greatest: bool, old: u64, b: u64) -> Expected {
    let format = ty.format().expect("the type is a float");
    per_element(ty, [old, b, 0, 0], |[old, b, ..]| match order(ty.element(), false, old, b) {
        Some(Ordering::Equal) => Expected::Bits(old).or(b.into()),
        Some(outcome) => Expected::Bits(if outcome.is_gt() == greatest { old } else { b }),
        None => Expected::Nan(format).or(old.into()).or(b.into()),
    })
}
