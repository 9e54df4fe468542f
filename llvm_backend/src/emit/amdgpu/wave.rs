//! A warp's operations, in a wave that holds one warp or two.

use ptx_ir::ir::{Cast, Comparison, Signedness, Ty, WarpOp};

use crate::emit::function::Emitter;
use crate::llvm::Opcode::*;
use crate::llvm::Value;
use crate::target::Design;

const WARP_LANES: u32 = 32;

pub(super) struct Wave<'e, 'u, 'm> {
    e: &'e Emitter<'u, 'm>,
    lanes: u32,
}

impl<'e, 'u, 'm> Wave<'e, 'u, 'm> {
    pub fn new(e: &'e Emitter<'u, 'm>, design: &Design) -> Self {
        Self { e, lanes: design.wave_lanes() }
    }

    pub fn warp(&self, op: WarpOp, args: &[Value<'m>]) -> Value<'m> {
        let e = self.e;
        match op {
            WarpOp::LaneId => e.b.binary(LLVMAnd, self.lane(), e.code.i32(WARP_LANES - 1)),
            WarpOp::Ballot => self.ballot_from(self.first_lane(), args[0]),
            WarpOp::InNeighbour => {
                let other = e.b.binary(LLVMXor, self.first_lane(), e.code.i32(WARP_LANES));
                let votes = self.ballot_from(other, args[0]);
                e.compare(Comparison::Ne, Signedness::Unsigned, votes, e.code.i32(0))
            }
            WarpOp::Read => {
                let source = e.b.binary(LLVMOr, args[1], self.first_lane());
                e.native("ds.bpermute", &[e.b.binary(LLVMShl, source, e.code.i32(2)), args[0]])
            }
            WarpOp::Meet => e.native("wave.barrier", &[]),
        }
    }

    fn holds_two(&self) -> bool {
        self.lanes > WARP_LANES && self.e.unit.source.signature.max_threads_per_block > WARP_LANES
    }

    /// The lane's number in the wave.
    fn lane(&self) -> Value<'m> {
        let e = self.e;
        let count = |half, start| e.native(half, &[e.code.i32(u32::MAX), start]);
        let in_lower_half = count("mbcnt.lo", e.code.i32(0));
        match self.holds_two() {
            true => e.in_range(count("mbcnt.hi", in_lower_half), 32, 0..self.lanes),
            false => e.in_range(in_lower_half, 32, 0..WARP_LANES),
        }
    }

    /// Where the warp begins in the wave.
    fn first_lane(&self) -> Value<'m> {
        let e = self.e;
        match self.holds_two() {
            true => e.b.binary(LLVMAnd, self.lane(), e.code.i32(WARP_LANES)),
            false => e.code.i32(0),
        }
    }

    fn ballot_from(&self, first_lane: Value<'m>, condition: Value<'m>) -> Value<'m> {
        let (e, mask) = (self.e, Ty::int(self.lanes));
        let votes = e.b.intrinsic("amdgcn.ballot", &[e.ty(mask)], &[condition]);
        if mask == Ty::I32 {
            return votes;
        }
        let distance = e.cast(Cast::Extend(Signedness::Unsigned), first_lane, mask);
        e.cast(Cast::Truncate, e.b.binary(LLVMLShr, votes, distance), Ty::I32)
    }
}
