//! Stores that their wave has issued but no other wave can see yet.
//!
//! Holding them back until a wait covers them makes a missing fence give stale data, as it may on
//! hardware. The wave's own later accesses release whatever they could observe.

use std::ops::Range;

use super::span::Span;
use crate::machine::lanes::Row;

/// Beyond this many, the oldest store arrives. It bounds the search that each load makes.
const CAPACITY: usize = 8;

struct Store {
    span: Span,
    /// Its place among the operations that its wait counter has counted.
    ticket: u64,
    hull: Range<u64>,
    rows: [Row; 4],
}

/// A ring whose places are filled where they lie, since a store is large and mostly unused.
#[derive(Default)]
pub struct HeldStores {
    ring: Vec<Store>,
    oldest: usize,
    len: usize,
}

impl HeldStores {
    /// A load within `hull` might observe the store.
    #[inline(always)]
    pub fn hold(&mut self, span: &Span, rows: &[Row], ticket: u64, hull: Range<u64>) {
        if self.len == CAPACITY {
            self.release_oldest(CAPACITY / 2);
        }
        let place = (self.oldest + self.len) % CAPACITY;
        if place == self.ring.len() {
            self.grow(*span);
        }
        let store = &mut self.ring[place];
        (store.span, store.ticket, store.hull) = (*span, ticket, hull);
        store.rows[..rows.len()].copy_from_slice(rows);
        self.len += 1;
    }

    #[cold]
    fn grow(&mut self, span: Span) {
        self.ring.push(Store { span, ticket: 0, hull: 0..0, rows: Default::default() });
    }

    #[inline(always)]
    pub fn release_up_to(&mut self, ticket: u64) {
        if self.len > 0 {
            self.release_oldest(self.stores().take_while(|store| store.ticket <= ticket).count());
        }
    }

    /// Releases every store that `span` might observe, and all before them.
    #[inline(always)]
    pub fn release_under(&mut self, span: &Span) {
        if self.len > 0 {
            self.release_within(span.hull());
        }
    }

    fn release_within(&mut self, hull: Range<u64>) {
        let overlaps = |store: &Store| store.hull.start < hull.end && hull.start < store.hull.end;
        let last = self.stores().rposition(overlaps);
        self.release_oldest(last.map_or(0, |last| last + 1));
    }

    #[inline(always)]
    pub fn writes_to(&self, range: &Range<u64>) -> bool {
        self.stores().any(|store| store.span.touches(range))
    }

    /// Oldest first.
    #[inline(always)]
    fn stores(&self) -> impl DoubleEndedIterator<Item = &Store> + ExactSizeIterator {
        (0..self.len).map(|age| &self.ring[(self.oldest + age) % CAPACITY])
    }

    fn release_oldest(&mut self, count: usize) {
        for store in self.stores().take(count) {
            store.span.store(&store.rows[..store.span.dwords()]);
        }
        self.len -= count;
        self.oldest = if self.len == 0 { 0 } else { (self.oldest + count) % CAPACITY };
    }
}
