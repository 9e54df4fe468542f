//! Stores that their wave has issued but no other wave can see yet.
//!
//! Holding them back until a wait covers them makes a missing fence give stale data, as it may on
//! hardware. The wave's own later accesses release whatever they could observe.

use std::collections::VecDeque;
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
    dwords: usize,
}

#[derive(Default)]
pub struct HeldStores {
    stores: VecDeque<Store>,
    /// The data of all the stores, oldest first.
    rows: Vec<Row>,
}

impl HeldStores {
    #[inline(always)]
    pub fn hold(&mut self, span: &Span, rows: &[Row], ticket: u64) {
        if self.stores.len() == CAPACITY {
            self.release_oldest(CAPACITY / 2);
        }
        self.stores.push_back(Store { span: *span, ticket, hull: span.hull(), dwords: rows.len() });
        self.rows.extend_from_slice(rows);
    }

    #[inline(always)]
    pub fn release_up_to(&mut self, ticket: u64) {
        if !self.stores.is_empty() {
            self.release_oldest(self.stores.partition_point(|store| store.ticket <= ticket));
        }
    }

    /// Releases every store that `span` might observe, and all before them.
    #[inline(always)]
    pub fn release_under(&mut self, span: &Span) {
        if !self.stores.is_empty() {
            let hull = span.hull();
            let overlaps =
                |store: &Store| store.hull.start < hull.end && hull.start < store.hull.end;
            self.release_oldest(self.stores.iter().rposition(overlaps).map_or(0, |last| last + 1));
        }
    }

    pub fn writes_to(&self, range: &Range<u64>) -> bool {
        self.stores.iter().any(|store| store.span.touches(range))
    }

    fn release_oldest(&mut self, count: usize) {
        let mut used = 0;
        for store in self.stores.drain(..count) {
            store.span.store(&self.rows[used..][..store.dwords]);
            used += store.dwords;
        }
        self.rows.drain(..used);
    }
}
