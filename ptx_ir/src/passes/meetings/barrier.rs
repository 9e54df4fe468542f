//! Barriers.
//!
//! The hardware has one, which waits for the whole block. Those that count threads are kept in shared
//! memory instead, and only a kernel that uses them has that memory. Each is a word to which one
//! lane of each warp adds its arrival. The warp that completes it clears it, and posts the result to
//! each warp that waits, so that the barrier can be used again before those have looked.

use super::fenced;
use crate::builder::Builder;
use crate::ir::*;
use crate::passes::instructions::BARRIERS;

const RELAXED: Order = Order(Ordering::Relaxed, Scope::Block);
const SYNCHRONIZING: Order = Order(Ordering::AcquireRelease, Scope::Block);

/// Offsets in the shared memory, which begins with the barriers' words.
const MAILBOXES: i64 = 8 * BARRIERS as i64;
const ENDED_WARPS: i64 = MAILBOXES + 4 * 32;
const HAS_STOPPED: i64 = ENDED_WARPS + 4;
const BYTES: u32 = (HAS_STOPPED as u32 + 4).next_multiple_of(16);

/// Where the fields of a barrier's word begin. Below them is a bit for each warp that waits.
const ARRIVALS: u32 = 32;
const TALLY: u32 = 40;

fn counts(b: &Builder, offset: i64) -> Value {
    b.offset(b.own_shared("barrier.counts", BYTES.into(), 16), offset)
}

/// Clears the memory as a block starts, and notes there each warp that ends.
pub(super) fn keep_counts(module: &mut Module) {
    for (id, function) in &mut module.functions {
        let stops = |&block: &Block| matches!(function.blocks[block].end, Terminator::Stop(_));
        let stopping: Vec<_> = function.blocks.keys().filter(stops).collect();
        let b = &Builder::new(function, &mut module.variables);
        for block in stopping {
            let end = b.extend(block);
            b.atomic_store(counts(b, HAS_STOPPED), b.i32(1), RELAXED);
            b.end(end);
        }
        if id == Module::KERNEL {
            b.prepend(Function::ENTRY, || {
                let zeros = b.constant(Ty::I32.times(BYTES / 4), 0);
                b.when(b.and(b.eq(b.warp_id(), 0), b.is_leader()), || {
                    b.effect(Op::Store(Access::aligned(16)), &[counts(b, 0), zeros]);
                });
                fenced(b, Op::Barrier, Scope::Block);
            });
            b.before_return(|_| note_end(b));
        }
    }
}

/// Each warp has a bit, so it may do this twice.
fn note_end(b: &Builder) {
    b.when(b.is_leader(), || {
        let own = b.shl(b.i32(1), b.warp_id());
        b.atomic(AtomicOp::Or, counts(b, ENDED_WARPS), own, SYNCHRONIZING);
    });
}

pub(super) fn expand(
    b: &Builder,
    role: BarrierRole,
    kind: BarrierKind,
    args: &[Value],
) -> Vec<Value> {
    let &[id, threads, predicate] = args else { unreachable!("the verifier counts the arguments") };
    let votes = || b.int(IntOp::CountOnes, &[b.ballot(predicate)]);
    match (kind, role) {
        (BarrierKind::Whole, BarrierRole::Count) => vec![sum_over_block(b, votes())],
        (BarrierKind::Whole, _) => {
            fenced(b, Op::Barrier, Scope::Block);
            Vec::new()
        }
        (BarrierKind::Counted, BarrierRole::Leave) => {
            note_end(b);
            Vec::new()
        }
        (BarrierKind::Counted, _) => {
            let word = b.advance(counts(b, 0), b.mul(b.and(id, BARRIERS - 1), 8));
            let barrier = Counted { b, word, threads };
            let own = b.shl(b.i64(1), b.fit(b.warp_id(), 64));
            let arrival = b.or(b.shl(b.fit(votes(), 64), TALLY), 1_u64 << ARRIVALS);
            let (leader, tally) = (b.first_lane(b.active_lanes()), b.mutable(b.i32(0)));
            fenced(b, Op::Warp(WarpOp::Meet), Scope::Block);
            b.when(b.eq(b.lane_id(), leader), || match role {
                BarrierRole::Arrive => barrier.add(arrival),
                BarrierRole::Enter => barrier.add(b.or(arrival, own)),
                BarrierRole::Look => b.set(tally, barrier.look()),
                _ => {
                    barrier.add(b.or(arrival, own));
                    b.repeat(|| {
                        let letter = barrier.look();
                        b.set(tally, b.sub(letter, 1));
                        b.eq(letter, 0)
                    });
                }
            });
            fenced(b, Op::Warp(WarpOp::Meet), Scope::Block);
            vec![b.read_lane(b.get(tally), leader)]
        }
    }
}

fn sum_over_block(b: &Builder, in_warp: Value) -> Value {
    let cell = b.own_shared("barrier.tally", 4, 4);
    let barrier = || fenced(b, Op::Barrier, Scope::Block);
    b.atomic_store(cell, b.i32(0), RELAXED);
    barrier();
    b.when(b.is_leader(), || _ = b.atomic(AtomicOp::Add, cell, in_warp, RELAXED));
    barrier();
    let total = b.atomic_load(cell, Ty::I32, RELAXED);
    // No warp may clear the word for the next reduction while another has yet to read it.
    barrier();
    total
}

/// One barrier, as the lane that acts for its warp sees it.
struct Counted<'b, 'f> {
    b: &'b Builder<'f>,
    word: Value,
    /// 0 for all that have not exited.
    threads: Value,
}

impl Counted<'_, '_> {
    fn awaited_warps(&self) -> Value {
        let b = self.b;
        let sizes = [Axis::X, Axis::Y, Axis::Z].map(|axis| b.query(Query::BlockSize(axis)));
        let warps = |threads| b.shr(b.add(threads, 31), 5);
        let ended = b.atomic_load(counts(b, ENDED_WARPS), Ty::I32, RELAXED);
        let all = warps(b.mul(b.mul(sizes[0], sizes[1]), sizes[2]));
        let live = b.sub(all, b.int(IntOp::CountOnes, &[ended]));
        b.select(b.eq(self.threads, 0), live, warps(self.threads))
    }

    /// Adds to the word, and releases the barrier if enough warps have arrived.
    fn add(&self, arrival: Value) {
        let (b, released) = (self.b, self.b.mutable(self.b.i64(0)));
        b.repeat(|| {
            let old = b.atomic_load(self.word, Ty::I64, RELAXED);
            let new = b.add(old, arrival);
            let is_short =
                b.below(b.and(b.fit(b.shr(new, ARRIVALS), 32), 0xff), self.awaited_warps());
            let kept = b.select(is_short, new, 0);
            b.set(released, b.xor(new, kept));
            b.ne(b.compare_exchange(self.word, old, kept, SYNCHRONIZING), old)
        });
        let waiting = b.mutable(b.fit(b.get(released), 32));
        let letter = b.add(b.fit(b.shr(b.get(released), TALLY), 32), 1);
        b.repeat_while(
            || b.ne(b.get(waiting), 0),
            || {
                let mailbox = self.mailbox(b.first_lane(b.get(waiting)));
                b.atomic_store(mailbox, letter, Order(Ordering::Release, Scope::Block));
                b.update(waiting, |warps| b.and(warps, b.sub(warps, 1)));
            },
        );
    }

    /// Gives one more than the tally, or 0 if it is too early. Once a warp has trapped, the launch
    /// has failed and nothing waits for it.
    fn look(&self) -> Value {
        let (b, mailbox) = (self.b, self.mailbox(self.b.warp_id()));
        let is_empty = |word| b.eq(b.atomic_load(word, Ty::I32, RELAXED), 0);
        let rest = || {
            b.effect(Op::Sleep, &[]);
            // The warps that it waits for may have ended since.
            b.when(b.eq(self.threads, 0), || self.add(b.i64(0)));
            b.i32(0)
        };
        let collect = || {
            let letter = b.atomic(AtomicOp::Exchange, mailbox, b.i32(0), SYNCHRONIZING);
            b.binary(IntOp::Max(Signedness::Unsigned), letter, 1)
        };
        b.either(b.and(is_empty(mailbox), is_empty(counts(b, HAS_STOPPED))), rest, collect)
    }

    fn mailbox(&self, warp: Value) -> Value {
        self.b.advance(counts(self.b, MAILBOXES), self.b.mul(warp, 4))
    }
}
