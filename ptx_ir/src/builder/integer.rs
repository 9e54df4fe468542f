//! Integer, vector and warp operations.

use super::{Argument, Builder};
use crate::ir::Signedness::Unsigned;
use crate::ir::*;

macro_rules! literals {
    ($($ty:ty),+) => {$(
        impl Argument for $ty {
            fn typed(self, builder: &Builder, ty: Ty) -> Value {
                builder.constant(ty, self as u128)
            }
        }
    )+};
}
literals!(i32, u32, i64, u64, i128);

macro_rules! binary {
    ($($name:ident = $op:expr;)+) => {$(
        pub fn $name(&self, a: Value, b: impl Argument) -> Value {
            self.binary($op, a, b)
        }
    )+};
}

macro_rules! unsigned_comparisons {
    ($($name:ident = $comparison:ident;)+) => {$(
        pub fn $name(&self, a: Value, b: impl Argument) -> Value {
            self.compare(Comparison::$comparison, Unsigned, a, b)
        }
    )+};
}

impl Builder<'_> {
    binary! {
        add = IntOp::Add;
        sub = IntOp::Sub;
        mul = IntOp::Mul;
        and = IntOp::And;
        or = IntOp::Or;
        xor = IntOp::Xor;
        shl = IntOp::Shl;
        shr = IntOp::Shr(Unsigned);
        at_most = IntOp::Min(Unsigned);
    }

    unsigned_comparisons! {
        eq = Eq;
        ne = Ne;
        below = Lt;
    }

    pub fn i32(&self, value: u32) -> Value {
        self.constant(Ty::I32, value.into())
    }

    pub fn i64(&self, value: u64) -> Value {
        self.constant(Ty::I64, value.into())
    }

    pub fn truth(&self, value: bool) -> Value {
        self.constant(Ty::BOOL, value.into())
    }

    /// Clamps a signed value to the range of an integer of `width` bits.
    pub fn saturate(&self, value: Value, width: u32, sign: Signedness) -> Value {
        let least = if sign == Unsigned { 0 } else { -1_i128 << (width - 1) };
        let raised = self.binary(IntOp::Max(Signedness::Signed), value, least);
        self.binary(IntOp::Min(Signedness::Signed), raised, least + (1 << width) - 1)
    }

    pub fn int(&self, op: IntOp, args: &[Value]) -> Value {
        self.emit(Op::Int(op), args, self.ty(args[0]))
    }

    pub fn binary(&self, op: IntOp, a: Value, b: impl Argument) -> Value {
        self.int(op, &[a, self.like(a, b)])
    }

    /// `argument` with the type of `peer`.
    pub fn like(&self, peer: Value, argument: impl Argument) -> Value {
        argument.typed(self, self.ty(peer))
    }

    pub fn not(&self, a: Value) -> Value {
        self.xor(a, -1)
    }

    pub fn negate(&self, a: Value) -> Value {
        self.sub(self.like(a, 0), a)
    }

    pub fn compare(&self, test: Comparison, sign: Signedness, a: Value, b: impl Argument) -> Value {
        let ty = self.ty(a).with(Scalar::Int(1));
        self.emit(Op::Compare(test, sign), &[a, self.like(a, b)], ty)
    }

    /// Whether the top bit is set, in an integer or a float.
    pub fn is_negative(&self, a: Value) -> Value {
        self.compare(Comparison::Lt, Signedness::Signed, self.bits_of(a), 0)
    }

    /// Whether bit number `bit` of `mask` is set.
    pub fn has_bit(&self, mask: Value, bit: impl Argument) -> Value {
        self.ne(self.and(self.shr(mask, bit), 1), 0)
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: impl Argument) -> Value {
        self.emit(Op::Select, &[condition, then, self.like(then, otherwise)], self.ty(then))
    }

    pub fn cast(&self, cast: Cast, value: Value, ty: Ty) -> Value {
        if self.ty(value) == ty { value } else { self.emit(Op::Cast(cast), &[value], ty) }
    }

    pub fn bitcast(&self, value: Value, ty: Ty) -> Value {
        self.cast(Cast::Bits, value, ty)
    }

    /// The integer of the same shape and bits.
    pub fn bits_of(&self, value: Value) -> Value {
        self.bitcast(value, self.ty(value).as_int())
    }

    /// The bits of all lanes, as one integer.
    pub fn flatten(&self, value: Value) -> Value {
        self.bitcast(value, Ty::int(self.ty(value).bits()))
    }

    /// Cuts or extends an integer to `width` bits.
    pub fn resize(&self, value: Value, width: u32, sign: Signedness) -> Value {
        let ty = self.ty(value);
        let cast = if width < ty.width() { Cast::Truncate } else { Cast::Extend(sign) };
        self.cast(cast, value, ty.with(Scalar::Int(width)))
    }

    /// Cuts an integer to `width` bits, or extends it with zeros.
    pub fn fit(&self, value: Value, width: u32) -> Value {
        self.resize(value, width, Unsigned)
    }

    pub fn lanes(&self, value: Value) -> Vec<Value> {
        match self.ty(value) {
            Ty { lanes: 1, .. } => vec![value],
            ty => (0..ty.lanes).map(|i| self.emit(Op::Lane(i), &[value], ty.element())).collect(),
        }
    }

    pub fn pack(&self, lanes: &[Value]) -> Value {
        match *lanes {
            [only] => only,
            _ => self.emit(Op::Pack, lanes, self.ty(lanes[0]).times(lanes.len() as u32)),
        }
    }

    pub fn map_lanes(&self, value: Value, map: impl Fn(Value) -> Value) -> Value {
        self.pack(&self.lanes(value).into_iter().map(map).collect::<Vec<_>>())
    }

    pub fn query(&self, query: Query) -> Value {
        self.emit(Op::Query(query), &[], query.ty())
    }

    pub fn lane_id(&self) -> Value {
        self.emit(Op::Warp(WarpOp::LaneId), &[], Ty::I32)
    }

    pub fn ballot(&self, condition: Value) -> Value {
        self.emit(Op::Warp(WarpOp::Ballot), &[condition], Ty::I32)
    }

    pub fn in_neighbour(&self, condition: Value) -> Value {
        self.emit(Op::Warp(WarpOp::InNeighbour), &[condition], Ty::BOOL)
    }

    pub fn active_lanes(&self) -> Value {
        self.ballot(self.constant(Ty::BOOL, 1))
    }

    /// The lowest lane of a mask that is not empty.
    pub fn first_lane(&self, mask: Value) -> Value {
        self.and(self.int(IntOp::TrailingZeros, &[mask]), 31)
    }

    /// True in one of the active lanes.
    pub fn is_leader(&self) -> Value {
        self.eq(self.lane_id(), self.first_lane(self.active_lanes()))
    }

    /// The active lanes that hold the same value as this one. Each turn settles one distinct value,
    /// and all lanes stay in the loop, since a lane that had left could not be read.
    pub fn equal_lanes(&self, value: Value) -> Value {
        let (unsettled, result) = (self.mutable(self.active_lanes()), self.mutable(self.i32(0)));
        self.repeat(|| {
            let first = self.read_lane(value, self.first_lane(self.get(unsettled)));
            let is_equal = self.eq(value, first);
            let group = self.ballot(is_equal);
            self.set(result, self.select(is_equal, group, self.get(result)));
            self.set(unsettled, self.and(self.get(unsettled), self.not(group)));
            self.ne(self.get(unsettled), 0)
        });
        self.get(result)
    }

    /// Another lane's copy of an i32 or an i64.
    pub fn read_lane(&self, value: Value, lane: Value) -> Value {
        let ty = self.ty(value);
        let words = self.bitcast(value, Ty::I32.times(ty.bits() / 32));
        let read = |word| self.emit(Op::Warp(WarpOp::Read), &[word, lane], Ty::I32);
        self.bitcast(self.map_lanes(words, read), ty)
    }
}
