//! `malloc` and `free`: first fit from a list of free chunks, which merge with their neighbours.
//! `kernel_abi::heap` has the layout. One thread at a time works on it.

use kernel_abi::heap::*;
use kernel_abi::{Service, Stop};

use crate::builder::Builder;
use crate::ir::*;

/// No heap is this large, and adding a header to it cannot overflow.
const TOO_LARGE: u64 = 1 << 62;

pub(super) fn allocate(b: &Builder, args: &[Value]) -> Option<Value> {
    let heap = Heap::new(b);
    let payload =
        b.and(b.add(b.at_most(args[0], TOO_LARGE), ALIGNMENT - 1), ALIGNMENT.wrapping_neg());
    let needed =
        b.binary(IntOp::Max(Signedness::Unsigned), b.add(payload, HEADER_BYTES), LEAST_CHUNK);
    let result = b.mutable(b.i64(0));
    heap.exclusively(|| {
        let chunk = b.mutable(heap.get(heap.control, FIRST_FREE));
        let exists = || b.ne(b.get(chunk), 0);
        let is_too_small = || b.below(heap.get(b.get(chunk), SIZE), needed);
        b.repeat_while(
            || b.either(exists(), is_too_small, || b.truth(false)),
            || b.update(chunk, |chunk| heap.get(chunk, NEXT)),
        );
        b.when(exists(), || {
            let (chunk, size) = (b.get(chunk), heap.get(b.get(chunk), SIZE));
            let spare = b.sub(size, needed);
            let take_all = || {
                heap.unlist(chunk);
                b.i64(0)
            };
            let take_end = || {
                heap.resize(chunk, spare, 0);
                spare
            };
            let left = b.either(b.below(spare, LEAST_CHUNK), take_all, take_end);
            heap.resize(b.add(chunk, left), b.sub(size, left), IN_USE);
            b.set(result, b.add(b.add(chunk, left), HEADER_BYTES));
        });
    });
    Some(b.get(result))
}

pub(super) fn free(b: &Builder, args: &[Value]) -> Option<Value> {
    let heap = Heap::new(b);
    b.when(b.ne(args[0], 0), || {
        let own = b.sub(args[0], HEADER_BYTES);
        let is_inside =
            b.below(b.sub(own, heap.get(heap.control, START)), heap.get(heap.control, BYTES));
        b.stop_if(b.not(b.and(is_inside, b.eq(b.and(own, ALIGNMENT - 1), 0))), Stop::WildFree);
        let is_free = |chunk| b.eq(b.and(heap.get(chunk, SIZE), IN_USE), 0);
        b.stop_if(is_free(own), Stop::WildFree);
        heap.exclusively(|| {
            let size = b.xor(heap.get(own, SIZE), IN_USE);
            let (before, after) = (b.sub(own, heap.get(own, SIZE_BEFORE)), b.add(own, size));
            let (start, end) = (b.mutable(own), b.mutable(after));
            // The first chunk is its own neighbour, and is still in use.
            b.when(is_free(before), || {
                heap.unlist(before);
                b.set(start, before);
            });
            b.when(is_free(after), || {
                heap.unlist(after);
                b.set(end, b.add(after, heap.get(after, SIZE)));
            });
            heap.set(own, SIZE, size);
            heap.resize(b.get(start), b.sub(b.get(end), b.get(start)), 0);
            heap.list(b.get(start));
        });
    });
    None
}

struct Heap<'b, 'f> {
    b: &'b Builder<'f>,
    control: Value,
}

impl<'b, 'f> Heap<'b, 'f> {
    fn new(b: &'b Builder<'f>) -> Self {
        Self { b, control: b.query(Query::Service(Service::Heap)) }
    }

    fn field(&self, base: Value, offset: usize) -> Value {
        self.b.offset(self.b.pointer(base, Space::Global), offset as i64)
    }

    fn get(&self, base: Value, offset: usize) -> Value {
        self.b.load(self.field(base, offset), Ty::I64)
    }

    fn set(&self, base: Value, offset: usize, value: Value) {
        self.b.store(self.field(base, offset), value);
    }

    /// One lane of a warp at a time tries the lock, once a turn, so that none spins on its own wave.
    fn exclusively(&self, body: impl FnOnce()) {
        let (b, lock) = (self.b, self.field(self.control, LOCK));
        let (waiting, is_done) = (b.mutable(b.active_lanes()), b.mutable(b.truth(false)));
        b.repeat(|| {
            b.when(b.eq(b.lane_id(), b.first_lane(b.get(waiting))), || {
                let acquire = Order(Ordering::Acquire, Scope::Device);
                let work = || {
                    body();
                    b.atomic_store(lock, b.i32(0), Order(Ordering::Release, Scope::Device));
                    b.truth(true)
                };
                let rest = || {
                    b.effect(Op::Sleep, &[]);
                    b.truth(false)
                };
                let is_free = b.eq(b.compare_exchange(lock, b.i32(0), 1, acquire), 0);
                b.set(is_done, b.either(is_free, work, rest));
            });
            b.set(waiting, b.ballot(b.not(b.get(is_done))));
            b.ne(b.get(waiting), 0)
        });
    }

    fn resize(&self, chunk: Value, size: Value, flags: u64) {
        self.set(chunk, SIZE, self.b.or(size, flags));
        self.set(self.b.add(chunk, size), SIZE_BEFORE, size);
    }

    fn list(&self, chunk: Value) {
        let head = self.b.add(self.control, FIRST_FREE as u64);
        self.link(self.b.add(chunk, NEXT as u64), self.get(head, 0));
        self.link(head, chunk);
    }

    fn unlist(&self, chunk: Value) {
        self.link(self.get(chunk, REFERRER), self.get(chunk, NEXT));
    }

    /// Makes the word at `referrer` point to `chunk`, which may be null.
    fn link(&self, referrer: Value, chunk: Value) {
        self.set(referrer, 0, chunk);
        self.b.when(self.b.ne(chunk, 0), || self.set(chunk, REFERRER, referrer));
    }
}
