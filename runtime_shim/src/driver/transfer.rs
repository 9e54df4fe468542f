//! Copies and fills: their bounds, and whether the host waits for them.

use super::{Allocation, Handle, Stream};
use crate::code::Code;
use crate::error::{Result, require};
use crate::hip::{Address, MemoryKind, Pattern, Queue, Rows};

#[derive(Clone, Copy)]
pub enum When {
    /// In the default stream. The host waits, unless only device memory takes part.
    Now,
    InStream(Handle),
}

/// One end of a transfer.
#[derive(Clone, Copy)]
pub struct Place {
    pub start: Address,
    /// Whether it may be memory that the driver knows nothing of.
    pub may_be_pageable: bool,
    pub row_pitch: usize,
    pub rows_per_layer: usize,
}

#[derive(Clone, Copy)]
pub struct Extent {
    /// In bytes.
    pub width: usize,
    pub height: usize,
    pub depth: usize,
}

impl Extent {
    pub fn line(bytes: usize) -> Self {
        Self { width: bytes, height: 1, depth: 1 }
    }

    fn is_empty(self) -> bool {
        [self.width, self.height, self.depth].contains(&0)
    }
}

impl Place {
    pub fn device(start: Address) -> Self {
        Self { start, may_be_pageable: false, row_pitch: 0, rows_per_layer: 0 }
    }

    pub fn anywhere(start: Address) -> Self {
        Self { may_be_pageable: true, ..Self::device(start) }
    }

    /// The place that begins at byte `x` of row `y` of layer `z` of this one.
    pub fn at(self, x: usize, y: usize, z: usize) -> Result<Self> {
        require(self.start != Address::NULL)?;
        let start = self.offset(x, y, z).and_then(|offset| self.start.0.checked_add(offset));
        Ok(Self { start: Address(start.ok_or(Code::INVALID_VALUE)?), ..self })
    }

    fn offset(self, x: usize, y: usize, z: usize) -> Option<usize> {
        let row = z.checked_mul(self.rows_per_layer)?.checked_add(y)?;
        row.checked_mul(self.row_pitch)?.checked_add(x)
    }

    fn layer(self, z: usize) -> Result<Rows> {
        Ok(Rows { start: self.at(0, 0, z)?.start, pitch: self.row_pitch })
    }

    /// Checks that `extent` fits here, and says whether this is device memory.
    fn check(self, Extent { width, height, depth }: Extent) -> Result<bool> {
        require(height == 1 && depth == 1 || width <= self.row_pitch)?;
        require(depth == 1 || height <= self.rows_per_layer)?;
        let bytes = self.at(width, height - 1, depth - 1)?.start.0 - self.start.0;
        let allocation = Allocation::holding(self.start, bytes)?;
        require(allocation.is_some() || self.may_be_pageable)?;
        Ok(allocation.is_some_and(|allocation| allocation.buffer.kind == MemoryKind::Device))
    }
}

pub fn copy(when: When, to: Place, from: Place, extent: Extent) -> Result {
    transfer(when, &[to, from], extent, |queue| {
        (0..extent.depth).try_for_each(|z| {
            queue.copy_rows(to.layer(z)?, from.layer(z)?, extent.width, extent.height)
        })
    })
}

/// Writes `width` elements in each of `height` rows.
pub fn fill(when: When, to: Rows, pattern: Pattern, width: usize, height: usize) -> Result {
    let size = pattern.size();
    require(to.start.0.is_multiple_of(size) && to.pitch.is_multiple_of(size))?;
    let place = Place { row_pitch: to.pitch, ..Place::device(to.start) };
    let bytes = width.checked_mul(size).ok_or(Code::INVALID_VALUE)?;
    let extent = Extent { height, ..Extent::line(bytes) };
    transfer(when, &[place], extent, |queue| queue.fill_rows(to, pattern, width, height))
}

fn transfer(
    when: When,
    places: &[Place],
    extent: Extent,
    enqueue: impl FnOnce(Queue) -> Result,
) -> Result {
    let stream = Stream::find(match when {
        When::Now => Handle::NULL,
        When::InStream(handle) => handle,
    })?;
    if extent.is_empty() {
        return Ok(());
    }
    let mut all_on_device = true;
    for place in places {
        all_on_device &= place.check(extent)?;
    }
    enqueue(stream.queue())?;
    match when {
        When::Now if !all_on_device => stream.synchronize(),
        _ => Ok(()),
    }
}
