//! `printf` and `assert`. They copy what is to be shown to a ring in host memory, in the form that
//! `kernel_abi::output` describes, and the driver formats it.

use kernel_abi::output::*;
use kernel_abi::{Service, Stop};

use crate::builder::Builder;
use crate::ir::*;

const BYTE: Ty = Ty::int(8);
const NO_LIMIT: u32 = u32::MAX;

/// Gives the number of arguments that the format asks for, or -1 if there is no format.
pub(super) fn print(b: &Builder, args: &[Value]) -> Option<Value> {
    let (format, arguments) = (args[0], args[1]);
    let count = b.mutable(b.i32(u32::MAX));
    b.when(b.ne(format, 0), || {
        Record::write(b, Kind::Print, |record| {
            b.set(count, copy_format(record, format, arguments))
        });
    });
    Some(b.get(count))
}

pub(super) fn fail_assertion(b: &Builder, args: &[Value]) -> Option<Value> {
    let &[message, file, line, function, _character_size] = args else { unreachable!() };
    Record::write(b, Kind::Assertion, |record| {
        record.string(file, b.i32(NO_LIMIT));
        record.number(line);
        record.string(function, b.i32(NO_LIMIT));
        for id in [Query::BlockId, Query::ThreadId] {
            [Axis::X, Axis::Y, Axis::Z]
                .into_iter()
                .for_each(|axis| record.number(b.query(id(axis))));
        }
        record.string(message, b.i32(NO_LIMIT));
    });
    b.diverge(Terminator::Stop(Stop::Assertion));
    None
}

/// Copies the format, with each argument after the character that asks for it. Gives their number.
fn copy_format(record: &Record, format: Value, arguments: Value) -> Value {
    let b = record.b;
    let (next, cursor) = (b.mutable(format), b.mutable(arguments));
    let [count, precision] = [0, NO_LIMIT].map(|start| b.mutable(b.i32(start)));
    let [in_conversion, is_long] = [false; 2].map(|start| b.mutable(b.truth(start)));
    // Arguments lie at their own alignment.
    let take = |ty: Ty| {
        let size = u64::from(ty.bits() / 8);
        let address = b.and(b.add(b.get(cursor), size - 1), size.wrapping_neg());
        b.set(cursor, b.add(address, size));
        b.update(count, |count| b.add(count, 1));
        b.fit(b.load(b.pointer(address, Space::Generic), ty), 64)
    };
    b.repeat(|| {
        let c = b.load(b.pointer(b.get(next), Space::Generic), BYTE);
        b.update(next, |next| b.add(next, 1));
        record.byte(c);
        let is_in = |set: &str| {
            let bits = set.bytes().fold(0, |bits, member| bits | 1 << member);
            b.has_bit(b.constant(Ty::int(128), bits), b.fit(b.at_most(c, 127), 128))
        };
        let was_in_conversion = b.get(in_conversion);
        b.when(was_in_conversion, || {
            let (so_far, digit) = (b.get(precision), b.fit(b.sub(c, u32::from(b'0')), 32));
            let has_precision = b.ne(so_far, NO_LIMIT);
            b.when(is_in("."), || b.set(precision, b.i32(0)));
            b.when(b.and(has_precision, b.below(digit, 10)), || {
                b.set(precision, b.add(b.mul(so_far, 10), digit));
            });
            b.update(is_long, |is_long| b.or(is_long, is_in(LONG)));
            b.when(b.or(is_in(INTEGERS), b.or(is_in(FLOATS), is_in("*cps"))), || {
                let is_wide =
                    b.or(b.and(b.get(is_long), is_in(INTEGERS)), b.or(is_in(FLOATS), is_in("ps")));
                let value = b.either(is_wide, || take(Ty::I64), || take(Ty::I32));
                b.when(b.and(has_precision, is_in("*")), || b.set(precision, b.fit(value, 32)));
                b.when(is_in("s"), || record.string(value, b.get(precision)));
                b.when(b.not(is_in("s")), || record.number(value));
            });
        });
        b.when(b.not(was_in_conversion), || {
            b.set(precision, b.i32(NO_LIMIT));
            b.set(is_long, b.truth(false));
        });
        let goes_on = b.or(is_in(OPTIONS), is_in(LONG));
        b.set(in_conversion, b.select(was_in_conversion, goes_on, is_in("%")));
        b.ne(c, 0)
    });
    b.get(count)
}

struct Record<'b, 'f> {
    b: &'b Builder<'f>,
    ring: Value,
    capacity: Value,
    start: Register,
    /// The bytes reserved, or 0.
    room: Register,
    length: Register,
}

impl<'b, 'f> Record<'b, 'f> {
    /// Runs `fill` once to measure the record, and if the ring has room, again to write it.
    fn write(b: &'b Builder<'f>, kind: Kind, fill: impl FnOnce(&Self)) {
        let control = b.pointer(b.query(Query::Service(Service::Output)), Space::Global);
        let field = |offset: usize| b.offset(control, offset as i64);
        let ring = b.pointer(b.load(field(RING), Ty::I64), Space::Global);
        let [start, room, length] = [0; 3].map(|zero| b.mutable(b.i32(zero)));
        let record =
            Self { b, ring, capacity: b.load(field(CAPACITY), Ty::I32), start, room, length };
        b.repeat(|| {
            b.set(length, b.i32(HEADER_BYTES));
            fill(&record);
            let is_measured = b.eq(b.get(room), 0);
            b.when(is_measured, || record.reserve(field(RESERVED)));
            b.and(is_measured, b.ne(b.get(room), 0))
        });
        b.when(b.ne(b.get(room), 0), || {
            let header = b.or(b.get(room), kind as u32);
            b.atomic_store(record.at(b.i32(0)), header, Order(Ordering::Release, Scope::System));
        });
    }

    fn reserve(&self, reserved: Value) {
        let b = self.b;
        let size = b.and(b.add(b.get(self.length), HEADER_BYTES - 1), HEADER_BYTES.wrapping_neg());
        let (from_host, relaxed) =
            (Order(Ordering::Acquire, Scope::System), Order(Ordering::Relaxed, Scope::Device));
        b.repeat(|| {
            let shown = b.atomic_load(b.offset(self.ring, SHOWN as i64), Ty::I32, from_host);
            let start = b.atomic_load(reserved, Ty::I32, relaxed);
            let is_full =
                b.below(b.sub(self.capacity, b.at_most(b.sub(start, shown), self.capacity)), size);
            let give_up = || {
                b.atomic_store(
                    b.offset(self.ring, LOST as i64),
                    b.i32(1),
                    Order(Ordering::Relaxed, Scope::System),
                );
                b.set(self.room, b.i32(0));
                b.truth(false)
            };
            let try_to_take = || {
                b.set(self.start, start);
                b.set(self.room, size);
                b.ne(b.compare_exchange(reserved, start, b.add(start, size), relaxed), start)
            };
            b.either(is_full, give_up, try_to_take)
        });
    }

    fn at(&self, offset: Value) -> Value {
        let b = self.b;
        let position = b.and(b.add(b.get(self.start), offset), b.sub(self.capacity, 1));
        b.advance(b.offset(self.ring, RECORDS as i64), position)
    }

    fn byte(&self, byte: Value) {
        let (b, length) = (self.b, self.b.get(self.length));
        b.when(b.below(length, b.get(self.room)), || b.store(self.at(length), byte));
        b.set(self.length, b.add(length, 1));
    }

    fn number(&self, value: Value) {
        let (b, shift) = (self.b, self.b.mutable(self.b.i64(0)));
        b.repeat(|| {
            self.byte(b.fit(b.shr(b.fit(value, 64), b.get(shift)), 8));
            b.update(shift, |shift| b.add(shift, 8));
            b.below(b.get(shift), 64)
        });
    }

    /// With a precision, the string need have no NUL.
    fn string(&self, address: Value, most: Value) {
        let (b, index) = (self.b, self.b.mutable(self.b.i32(0)));
        let exists = b.ne(address, 0);
        self.byte(b.fit(exists, 8));
        b.repeat(|| {
            let read = || b.load(b.advance(b.pointer(address, Space::Generic), b.get(index)), BYTE);
            let c =
                b.either(b.and(exists, b.below(b.get(index), most)), read, || b.constant(BYTE, 0));
            self.byte(c);
            b.update(index, |index| b.add(index, 1));
            b.ne(c, 0)
        });
    }
}
