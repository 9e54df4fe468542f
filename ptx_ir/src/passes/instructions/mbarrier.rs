//! `mbarrier`. The object is one word of counters, and each operation adds to it atomically.
//!
//! The thread that empties the counters starts the next phase with a second addition. Nothing can
//! arrive in between, since a thread must see a phase end before it arrives in the next.

use ptx_parser::instructions::mbarrier::*;
use ptx_parser::modifiers::{self as ptx, Semantics, StateSpace};

use super::memory::{order, pointer};
use crate::builder::Builder;
use crate::ir::*;
use crate::refusal::{Result, unsupported};

/// Where each field begins. The pending arrivals are lowest.
const EXPECTED: u32 = 20;
const BYTES: u32 = 40;
const PHASE: u32 = 63;
const COUNT_MASK: u64 = (1 << EXPECTED) - 1;
const BYTES_MASK: u64 = (1 << PHASE) - (1 << BYTES);
/// The bytes may go below zero, so they count from the middle of their field.
const NO_BYTES: u64 = 1 << (PHASE - 1);

pub(super) fn lower(b: &Builder, instruction: Mbarrier<Operand>) -> Result<()> {
    let object = |address: &Operand, space: Option<StateSpace>| {
        pointer(b, address, space, false).and_then(|pointer| match b.ty(pointer).space() {
            Some(Space::Shared | Space::Generic) => Ok(b.in_space(pointer, Space::Shared)),
            _ => Err(unsupported(b.span(), "an `mbarrier` outside shared memory")),
        })
    };
    let ordered = |semantics, scope: Option<_>| order(semantics, scope.unwrap_or(ptx::Scope::Cta));
    let read = |count: Option<Operand>| count.map_or_else(|| b.i64(1), |c| b.fit(b.read(&c), 64));
    match instruction {
        Mbarrier::Update(Update { action, semantics: _, scope, space, barrier, count }) => {
            let (object, count) = (object(&barrier, space)?, read(count));
            let relaxed = ordered(Semantics::Relaxed, scope);
            match action {
                Change::Init => {
                    let word = b.or(b.or(count, b.shl(count, EXPECTED)), NO_BYTES);
                    b.atomic_store(object, word, relaxed);
                }
                Change::Invalidate => {}
                Change::Expect => _ = change(b, object, b.shl(count, BYTES), relaxed),
                Change::Complete => _ = change(b, object, b.negate(b.shl(count, BYTES)), relaxed),
            }
        }
        Mbarrier::Arrive(Arrive {
            action,
            variant,
            semantics,
            scope,
            space,
            state,
            barrier,
            count,
        }) => {
            let (arrivals, bytes) = match variant {
                Some(ArrivalVariant::Expect) => (b.i64(1), read(count)),
                Some(ArrivalVariant::NoComplete) | None => (read(count), b.i64(0)),
            };
            let each: u64 = if action == Arrival::Drop { 1 | 1 << EXPECTED } else { 1 };
            let delta = b.sub(b.shl(bytes, BYTES), b.mul(arrivals, each));
            let order = ordered(semantics.unwrap_or(Semantics::Release), scope);
            b.write(&state, change(b, object(&barrier, space)?, delta, order));
        }
        // The copies are done. Without `.noinc`, the arrival and the increment cancel.
        Mbarrier::ArriveAfterCopies(ArriveAfterCopies { noinc, space, barrier }) => {
            let delta = b.i64(if noinc { u64::MAX } else { 0 });
            let (object, order) = (object(&barrier, space)?, ordered(Semantics::Release, None));
            match noinc {
                true => _ = change(b, object, delta, order),
                false => _ = b.atomic(AtomicOp::Add, object, delta, order),
            }
        }
        Mbarrier::Wait(Wait { report: Some(_), .. }) => {
            return Err(unsupported(b.span(), "a second result of a wait for an `mbarrier`"));
        }
        // `try_wait` may give up at once, which makes it `test_wait`.
        Mbarrier::Wait(Wait {
            action: _,
            parity,
            semantics,
            scope,
            space,
            done,
            report: None,
            barrier,
            phase,
            patience: _,
        }) => {
            let awaited = b.has_bit(b.read(&phase), if parity { 0 } else { PHASE });
            let order = ordered(semantics.unwrap_or(Semantics::Acquire), scope);
            let word = b.atomic_load(object(&barrier, space)?, Ty::I64, order);
            b.write(&done, b.xor(b.has_bit(word, PHASE), awaited));
        }
        Mbarrier::PendingCount(PendingCount { count, state }) => {
            b.write(&count, b.fit(b.and(b.read(&state), COUNT_MASK), 32));
        }
    }
    Ok(())
}

/// Adds `delta`, and ends the phase if it now waits for nothing. Gives the word as it was.
fn change(b: &Builder, object: Value, delta: Value, order: Order) -> Value {
    let old = b.atomic(AtomicOp::Add, object, delta, order);
    let new = b.add(old, delta);
    b.when(b.eq(b.and(new, COUNT_MASK | BYTES_MASK), NO_BYTES), || {
        let next_phase = b.or(b.and(b.shr(new, EXPECTED), COUNT_MASK), 1_u64 << PHASE);
        b.atomic(AtomicOp::Add, object, next_phase, Order(Ordering::Relaxed, order.1));
    });
    old
}
