//! Loads, stores and addresses. Cache policies, eviction priorities and prefetches are hints.

use ptx_parser::Type;
use ptx_parser::instructions::memory::{
    CacheOperator, ConvertAddress, IsInSpace, Load, Memory, Store,
};
use ptx_parser::modifiers::{self as ptx, Semantics, StateSpace, Vector};

use super::atomic;
use crate::builder::Builder;
use crate::ir::*;
use crate::refusal::{Result, invalid, unsupported};

/// The widest access that LLVM can make atomic, in bits.
const WIDEST_ATOMIC: u32 = 64;

pub(super) fn lower(
    b: &Builder,
    instruction: Memory<Operand>,
    in_kernel: bool,
    argument_bytes: u32,
    options: Options,
) -> Result<()> {
    match instruction {
        Memory::Load(Load {
            opcode: _,
            mmio,
            semantics,
            scope,
            space,
            cache,
            nc,
            vector,
            ty,
            d,
            address,
            l1: _,
            l2: _,
            hint: _,
            prefetch: _,
            policy: _,
        }) => {
            let pointer = pointer(b, &address, space, in_kernel)?;
            // The manual calls these hints, but older programs poll with them.
            let uncached = match cache {
                Some(CacheOperator::GlobalLevel) if !nc => {
                    Some(Order(Ordering::Relaxed, Scope::Device))
                }
                Some(CacheOperator::FetchAgain) => Some(Order(Ordering::Relaxed, Scope::System)),
                _ => None,
            };
            let transfer = Transfer::new(b, ty, vector, semantics, scope, uncached, mmio)?;
            b.write_extended(&d, transfer.load(b, pointer, nc), ty.into());
        }
        Memory::Store(Store {
            mmio,
            semantics,
            scope,
            space,
            vector,
            ty,
            address,
            value,
            cache: _,
            l1: _,
            l2: _,
            hint: _,
            policy: _,
        }) => {
            let is_indirect = matches!(&address, Operand::Memory(a) if !matches!(**a, Operand::Variable { .. } | Operand::Indexed { .. }));
            if in_kernel && is_indirect && space == Some(StateSpace::Param) {
                return Err(unsupported(b.span(), "in a kernel, `st.param` through a register"));
            }
            let pointer = writable(b, pointer(b, &address, space, in_kernel)?)?;
            Transfer::new(b, ty, vector, semantics, scope, None, mmio)?.store(
                b,
                pointer,
                b.read(&value),
            );
        }
        Memory::Atomic(instruction) => {
            let pointer = pointer(b, &instruction.address, instruction.space, in_kernel)?;
            atomic::lower(b, options, instruction, writable(b, pointer)?)?;
        }
        Memory::Prefetch(_) => {}
        Memory::ConvertAddress(ConvertAddress { to, space, ty, d, a }) => {
            if ty != Type::U64 {
                return Err(unsupported(b.span(), "`cvta` of a 32-bit generic address"));
            }
            // Only a kernel's parameters have a generic window.
            let own = if space == StateSpace::Param { StateSpace::EntryParam } else { space };
            let converted = match to {
                true => b.in_space(pointer_at(b, &a, None, in_kernel)?, space_of(own, in_kernel)),
                false => b.in_space(pointer_at(b, &a, Some(own), in_kernel)?, Space::Generic),
            };
            b.write(&d, b.address(converted));
        }
        Memory::IsInSpace(IsInSpace { space, p, a }) => {
            let address = b.read(&a);
            let in_window = |space| {
                b.emit(Op::InWindow(space), &[b.pointer(address, Space::Generic)], Ty::BOOL)
            };
            let is_constant = || {
                let holds =
                    |id| b.below(b.sub(address, b.address(b.address_of(id))), b.variable(id).size);
                let constants = b.variables_where(|storage| storage == Storage::Const);
                constants.into_iter().fold(b.truth(false), |others, id| b.or(others, holds(id)))
            };
            let truth = match space {
                StateSpace::Const => is_constant(),
                StateSpace::Param | StateSpace::EntryParam => {
                    b.below(b.sub(address, b.query(Query::Arguments)), argument_bytes)
                }
                StateSpace::Global => b.not(
                    b.or(is_constant(), b.or(in_window(Space::Shared), in_window(Space::Local))),
                ),
                window => in_window(space_of(window, in_kernel)),
            };
            b.write(&p, truth);
        }
    }
    Ok(())
}

/// The space of an address that is not a variable's name. With no cluster launches, a block is its
/// own cluster.
fn space_of(space: StateSpace, in_kernel: bool) -> Space {
    match space {
        StateSpace::Global => Space::Global,
        StateSpace::Shared | StateSpace::CtaShared | StateSpace::ClusterShared => Space::Shared,
        StateSpace::Const | StateSpace::EntryParam => Space::Const,
        StateSpace::Param if in_kernel => Space::Const,
        StateSpace::Param | StateSpace::FuncParam | StateSpace::Local | StateSpace::Reg => {
            Space::Local
        }
    }
}

pub(super) fn pointer(
    b: &Builder,
    memory: &Operand,
    space: Option<StateSpace>,
    in_kernel: bool,
) -> Result<Value> {
    let Operand::Memory(address) = memory else {
        unreachable!("the operand is declared an address")
    };
    pointer_at(b, address, space, in_kernel)
}

fn pointer_at(
    b: &Builder,
    address: &Operand,
    written: Option<StateSpace>,
    in_kernel: bool,
) -> Result<Value> {
    let space = written.map_or(Space::Generic, |space| space_of(space, in_kernel));
    if let Operand::Indexed { array, index, stride } = address {
        let start = pointer_at(b, array, written, in_kernel)?;
        return Ok(b.advance(start, b.scaled(index, *stride, b.ty(start).as_int())));
    }
    if let Operand::Variable { variable, offset, .. } = *address {
        let Variable { name, storage, .. } = b.variable(variable);
        let is_call_parameter = written == Some(StateSpace::Param) && storage == Storage::Local;
        return match written {
            Some(written) if storage.space() != space && !is_call_parameter => {
                Err(invalid(b.span(), format!("`{name}` is not in the `{written}` space")))
            }
            _ => Ok(b.offset(b.address_of(variable), offset)),
        };
    }
    let (base, offset) = match *address {
        Operand::Register { register, offset, ty } => {
            (b.read(&Operand::Register { register, offset: 0, ty }), offset)
        }
        _ => (b.read(address), 0),
    };
    match space {
        _ if b.ty(base).width() >= space.address_ty().width() => {
            Ok(b.offset(b.pointer(base, space), offset))
        }
        Space::Const => Ok(widen(b, b.add(base, offset), written == Some(StateSpace::Const))),
        _ => Err(unsupported(b.span(), "a 32-bit global or generic address")),
    }
}

/// NVIDIA's constant and parameter addresses fit in 32 bits. Ours do not, so the high half comes
/// from the variable that the low half falls in.
fn widen(b: &Builder, low_half: Value, is_constant: bool) -> Value {
    let candidates = b.variables_where(|storage| match storage {
        Storage::Const => is_constant,
        Storage::Argument(_) => !is_constant,
        _ => false,
    });
    let within = |variable| {
        let start = b.address_of(variable);
        let distance = b.sub(low_half, b.fit(b.address(start), 32));
        let pointer = b.emit(Op::Offset, &[start, b.fit(distance, 64)], b.ty(start));
        (b.below(distance, b.variable(variable).size), pointer)
    };
    let nowhere = b.pointer(b.constant(Ty::I64, 0), Space::Const);
    candidates
        .into_iter()
        .map(within)
        .fold(nowhere, |other, (is_inside, pointer)| b.select(is_inside, pointer, other))
}

fn writable(b: &Builder, pointer: Value) -> Result<Value> {
    match b.ty(pointer).space() {
        Some(Space::Const) => {
            Err(invalid(b.span(), "a kernel cannot write its parameters or `.const` memory"))
        }
        _ => Ok(pointer),
    }
}

pub(super) fn order(semantics: Semantics, scope: ptx::Scope) -> Order {
    let ordering = match semantics {
        Semantics::Weak | Semantics::Volatile | Semantics::Relaxed => Ordering::Relaxed,
        Semantics::Acquire => Ordering::Acquire,
        Semantics::Release => Ordering::Release,
        Semantics::AcquireRelease => Ordering::AcquireRelease,
        Semantics::Sequential => Ordering::Sequential,
    };
    let scope = match scope {
        ptx::Scope::Cta => Scope::Block,
        ptx::Scope::Cluster | ptx::Scope::Gpu => Scope::Device,
        ptx::Scope::Sys => Scope::System,
    };
    Order(ordering, scope)
}

/// What a load or store moves, and how.
struct Transfer {
    ty: Ty,
    order: Option<Order>,
    volatile: bool,
}

impl Transfer {
    fn new(
        b: &Builder,
        ty: Type,
        vector: Option<Vector>,
        semantics: Option<Semantics>,
        scope: Option<ptx::Scope>,
        if_weak: Option<Order>,
        mmio: bool,
    ) -> Result<Self> {
        let strong = semantics.filter(|&semantics| semantics != Semantics::Weak);
        if ty == Type::B128 && vector.is_some() {
            return Err(unsupported(b.span(), "a vector of `.b128`"));
        }
        // `.volatile` is relaxed at the scope of the system.
        let order =
            strong.map(|semantics| order(semantics, scope.unwrap_or(ptx::Scope::Sys))).or(if_weak);
        let ty = Ty::from(ty).times(vector.map_or(1, Vector::count));
        Ok(Self { ty, order, volatile: mmio || semantics == Some(Semantics::Volatile) })
    }

    /// The type and kind of the access, and the fence that it needs beside it. A vector too wide
    /// to be atomic is one volatile access, which is atomic in each element.
    fn plan(&self, b: &Builder, pointer: Value) -> (Ty, Access, Option<Order>) {
        let plain = Access { volatile: self.volatile, ..Access::aligned(self.ty.bits() / 8) };
        let is_private = matches!(b.ty(pointer).space(), Some(Space::Local | Space::Const));
        match self.order {
            Some(order @ Order(ordering, _)) if !is_private => match self.ty.bits() {
                bits @ ..=WIDEST_ATOMIC => {
                    (Ty::int(bits), Access { order: Some(order), ..plain }, None)
                }
                _ => (
                    self.ty,
                    Access { volatile: true, ..plain },
                    (ordering != Ordering::Relaxed).then_some(order),
                ),
            },
            _ => (self.ty, plain, None),
        }
    }

    fn load(&self, b: &Builder, pointer: Value, invariant: bool) -> Value {
        let (ty, access, fence) = self.plan(b, pointer);
        let value = b.emit(Op::Load(Access { invariant, ..access }), &[pointer], ty);
        fence.into_iter().for_each(|order| b.effect(Op::Fence(order), &[]));
        b.bitcast(value, self.ty)
    }

    fn store(&self, b: &Builder, pointer: Value, value: Value) {
        let (ty, access, fence) = self.plan(b, pointer);
        fence.into_iter().for_each(|order| b.effect(Op::Fence(order), &[]));
        b.effect(Op::Store(access), &[pointer, b.bitcast(value, ty)]);
    }
}
