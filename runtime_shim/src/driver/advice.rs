//! What a program has said about ranges of managed memory. It is kept to be read back, and moves
//! nothing: managed memory can be used wherever it lies.

use std::ffi::c_int;
use std::ops::Range;

use hip_api::MemoryLocation;

const PAGE_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    ReadMostly,
    PreferredLocation,
    /// By this device, or by the host, which is -1.
    AccessedBy(c_int),
    LastPrefetch,
}

/// Later entries override earlier ones. An entry with no location takes advice back.
#[derive(Default)]
pub struct Advice(Vec<(Topic, Range<usize>, Option<MemoryLocation>)>);

fn pages(bytes: Range<usize>) -> Range<usize> {
    bytes.start / PAGE_BYTES..bytes.end.div_ceil(PAGE_BYTES)
}

impl Advice {
    pub fn set(&mut self, topic: Topic, bytes: Range<usize>, location: Option<MemoryLocation>) {
        let pages = pages(bytes);
        let is_covered =
            |other: &Range<usize>| pages.start <= other.start && other.end <= pages.end;
        self.0.retain(|(other, range, _)| *other != topic || !is_covered(range));
        self.0.push((topic, pages, location));
    }

    /// What holds for every page of the range, if they agree.
    pub fn get(&self, topic: Topic, bytes: Range<usize>) -> Option<MemoryLocation> {
        let pages = pages(bytes);
        let entries = || self.0.iter().filter(|(other, ..)| *other == topic);
        let at = |page| entries().rfind(|(_, range, _)| range.contains(&page)).and_then(|it| it.2);
        let borders = entries().flat_map(|(_, range, _)| [range.start, range.end]);
        let first = at(pages.start)?;
        borders
            .filter(|page| pages.contains(page))
            .all(|page| at(page) == Some(first))
            .then_some(first)
    }
}
