//! Reads and writes the operands of PTX instructions.

use super::Builder;
use crate::ir::Signedness::Unsigned;
use crate::ir::*;

/// The most warps that a multiprocessor holds, as the driver reports it.
const WARP_LIMIT: u128 = 32;
/// No counter of the hardware's is both wide and in cycles, so `%clock` runs at a nominal 2 GHz.
const CYCLES_PER_NANOSECOND: u32 = 2;

impl Builder<'_> {
    /// The operand's value, with the type that its instruction gives it. A list gives a vector.
    pub fn read(&self, operand: &Operand) -> Value {
        match *operand {
            Operand::Register { register, offset, ty } => {
                let value = self.reinterpret(self.get(register), ty, Unsigned);
                if offset == 0 { value } else { self.add(value, offset) }
            }
            Operand::Not(register) => self.not(self.get(register)),
            Operand::Constant { bits, ty } if ty.lanes == 1 => self.constant(ty, bits),
            Operand::Constant { bits, ty } => {
                self.bitcast(self.constant(Ty::int(ty.bits()), bits), ty)
            }
            Operand::Special { special, ty } => {
                self.reinterpret(self.special(special), ty, Unsigned)
            }
            Operand::Variable { variable, offset, ty } => {
                let pointer = self.offset(self.address_of(variable), offset);
                self.fit(self.address(pointer), ty.width())
            }
            Operand::Indexed { ref array, ref index, stride } => {
                let start = self.read(array);
                self.add(start, self.scaled(index, stride, self.ty(start)))
            }
            Operand::List(ref elements) => self.pack(&self.read_each(elements)),
            Operand::Selected { .. }
            | Operand::Sink
            | Operand::Memory(_)
            | Operand::Targets(_)
            | Operand::Callee(_) => {
                unreachable!("name resolution gives no such operand where a value is read")
            }
        }
    }

    pub fn formal(&self, formal: Formal) -> Operand {
        match formal {
            Formal::Register(register) => {
                Operand::Register { register, offset: 0, ty: self.register_ty(register) }
            }
            Formal::Memory(variable) => Operand::Variable { variable, offset: 0, ty: Ty::I64 },
        }
    }

    /// An array index as a number of bytes.
    pub fn scaled(&self, index: &Operand, stride: u64, ty: Ty) -> Value {
        self.mul(self.resize(self.read(index), ty.width(), Signedness::Signed), stride)
    }

    pub fn read_each(&self, operands: &[Operand]) -> Vec<Value> {
        operands.iter().map(|operand| self.read(operand)).collect()
    }

    /// Writes `value`. A wider register gets zeros above it; a list gets equal parts of it.
    pub fn write(&self, operand: &Operand, value: Value) {
        self.write_extended(operand, value, Unsigned);
    }

    pub fn write_extended(&self, operand: &Operand, value: Value, sign: Signedness) {
        match operand {
            &Operand::Register { register, .. } => {
                self.set(register, self.reinterpret(value, self.register_ty(register), sign));
            }
            Operand::List(elements) => {
                let (count, ty) = (elements.len() as u32, self.ty(value));
                let parts =
                    if ty.lanes == count { ty } else { Ty::int(ty.bits() / count).times(count) };
                for (element, part) in elements.iter().zip(self.lanes(self.bitcast(value, parts))) {
                    self.write_extended(element, part, sign);
                }
            }
            Operand::Sink => {}
            _ => unreachable!("name resolution gives no such operand where a value is written"),
        }
    }

    /// The same bits as `ty`, cut or extended if it has another size.
    pub fn reinterpret(&self, value: Value, ty: Ty, sign: Signedness) -> Value {
        let same_size = self.ty(value).bits() == ty.bits();
        let sized =
            if same_size { value } else { self.resize(self.flatten(value), ty.bits(), sign) };
        self.bitcast(sized, ty)
    }

    pub fn address(&self, pointer: Value) -> Value {
        self.cast(Cast::ToAddress, pointer, self.ty(pointer).as_int())
    }

    pub fn pointer(&self, address: Value, space: Space) -> Value {
        self.cast(
            Cast::ToPointer,
            self.fit(address, space.address_ty().width()),
            Ty::pointer(space),
        )
    }

    pub fn warp_id(&self) -> Value {
        self.shr(self.linear(Query::ThreadId, Query::BlockSize), 5)
    }

    /// A place in three dimensions as one number, x fastest.
    pub fn linear(&self, id: fn(Axis) -> Query, size: fn(Axis) -> Query) -> Value {
        let widen =
            |outer, axis| self.add(self.mul(outer, self.query(size(axis))), self.query(id(axis)));
        [Axis::Y, Axis::X].into_iter().fold(self.query(id(Axis::Z)), widen)
    }

    fn special(&self, special: Special) -> Value {
        match special {
            Special::ThreadId(axis) => self.query(Query::ThreadId(axis)),
            Special::BlockSize(axis) => self.query(Query::BlockSize(axis)),
            Special::BlockId(axis) => self.query(Query::BlockId(axis)),
            Special::GridSize(axis) => self.query(Query::GridSize(axis)),
            Special::DynamicSharedBytes => self.query(Query::DynamicSharedBytes),
            Special::Launch(fact, dropped) => self.shr(self.query(Query::Launch(fact)), dropped),
            Special::LaneId => self.lane_id(),
            Special::WarpLimit => self.constant(Ty::I32, WARP_LIMIT),
            Special::WarpId => self.warp_id(),
            Special::Constant(value) => self.i32(value),
            Special::TotalSharedBytes(unit) => {
                let spare = self.declared_shared_bytes().saturating_add(unit - 1);
                self.and(
                    self.add(self.query(Query::DynamicSharedBytes), spare),
                    unit.wrapping_neg(),
                )
            }
            Special::ReservedShared(offset) => {
                let start = self.own_shared("reserved.shared", RESERVED_SHARED_BYTES.into(), 16);
                self.address(self.offset(start, offset.into()))
            }
            Special::Multiprocessors => self.query(Query::Multiprocessors),
            // The hardware's own numbers have gaps, so blocks are dealt out in turn instead.
            Special::Multiprocessor => self.binary(
                IntOp::Rem(Unsigned),
                self.linear(Query::BlockId, Query::GridSize),
                self.query(Query::Multiprocessors),
            ),
            Special::LaneMask(mask) => {
                let from_here =
                    |bits: i32| self.shl(self.constant(Ty::I32, bits as u128), self.lane_id());
                match mask {
                    LaneMask::Eq => from_here(1),
                    LaneMask::Ge => from_here(!0),
                    LaneMask::Gt => from_here(!1),
                    LaneMask::Lt => self.not(from_here(!0)),
                    LaneMask::Le => self.not(from_here(!1)),
                }
            }
            Special::Clock(dropped) => {
                self.shr(self.mul(self.query(Query::Nanoseconds), CYCLES_PER_NANOSECOND), dropped)
            }
            Special::Timer(dropped) => self.shr(self.query(Query::Nanoseconds), dropped),
        }
    }
}
