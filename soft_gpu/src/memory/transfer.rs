//! Copies and fills: what they may touch, and which of them the caller waits for.

use std::sync::Arc;
use std::{ptr, slice};

use hip_api::{CopyKind, Status, Stream};

use super::{Allocation, Table, pages};
use crate::device::Device;
use crate::error::{Result, require};

/// An upload from pageable memory of up to this size is staged, and does not block.
const STAGED_UPLOAD_BYTES: usize = 64 << 10;

/// `height` rows of `width` bytes, whose starts are `pitch` apart.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub(crate) start: usize,
    pub(crate) pitch: usize,
    pub(crate) width: usize,
    pub(crate) height: usize,
}

impl Rows {
    pub(crate) fn single(start: usize, len: usize) -> Self {
        Self { start, pitch: len, width: len, height: 1 }
    }

    fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0
    }

    fn end(self) -> Option<usize> {
        self.pitch.checked_mul(self.height - 1)?.checked_add(self.width)?.checked_add(self.start)
    }

    fn starts(self) -> impl Iterator<Item = *mut u8> {
        (0..self.height)
            .map(move |row| ptr::with_exposed_provenance_mut(self.start + row * self.pitch))
    }
}

/// Which form of the call was used.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Plain,
    Async(Stream),
}

/// One side of a transfer, checked against the table.
struct Side {
    rows: Rows,
    /// `None` for the application's pageable memory.
    allocation: Option<Arc<Allocation>>,
}

impl Side {
    fn check(table: &Table, rows: Rows, must_be_allocated: bool) -> Result<Self> {
        require(rows.width <= rows.pitch, Status::INVALID_PITCH_VALUE)?;
        let end = rows.end().ok_or(Status::INVALID_VALUE)?;
        let allocation = table.containing(rows.start).cloned();
        let valid = match &allocation {
            Some(allocation) => end <= table.end_of_run(allocation),
            None => !must_be_allocated && rows.start != 0 && !pages::in_arena(rows.start),
        };
        require(valid, Status::INVALID_VALUE)?;
        Ok(Self { rows, allocation })
    }

    fn is_pageable(&self) -> bool {
        self.allocation.is_none()
    }

    fn is_host_visible(&self) -> bool {
        self.allocation.as_ref().is_none_or(|allocation| allocation.kind.is_host_visible())
    }

    /// # Safety
    /// The sides have one shape, and one that is pageable is valid memory.
    unsafe fn copy_from(&self, from: &Self) {
        for (to, from) in self.rows.starts().zip(from.rows.starts()) {
            // SAFETY: the contract above; an allocated side was checked, and keeps its pages.
            unsafe { ptr::copy(from, to, self.rows.width) };
        }
    }

    /// # Safety
    /// The side is allocated.
    unsafe fn fill<const N: usize>(&self, element: [u8; N]) {
        for row in self.rows.starts() {
            // SAFETY: the row lies inside the allocation, which keeps its pages.
            unsafe { slice::from_raw_parts_mut(row.cast(), self.rows.width / N) }.fill(element);
        }
    }
}

impl Device {
    /// # Safety
    /// The sides have one shape. One that is in no allocation is valid memory of the caller's.
    pub(crate) unsafe fn copy(
        &'static self,
        to: Rows,
        from: Rows,
        kind: CopyKind,
        form: Form,
    ) -> Result {
        let (from_device, to_device) = match kind {
            CopyKind::DEFAULT | CopyKind::HOST_TO_HOST => (false, false),
            CopyKind::HOST_TO_DEVICE => (false, true),
            CopyKind::DEVICE_TO_HOST => (true, false),
            CopyKind::DEVICE_TO_DEVICE => (true, true),
            _ => return Err(Status::INVALID_MEMCPY_DIRECTION),
        };
        if to.is_empty() {
            return Ok(());
        }
        let table = self.memory.table();
        let (to, from) =
            (Side::check(&table, to, to_device)?, Side::check(&table, from, from_device)?);
        drop(table);

        let small = from.rows.height == 1 && from.rows.width <= STAGED_UPLOAD_BYTES;
        if matches!(form, Form::Async(_)) && from.is_pageable() && small && !to.is_host_visible() {
            // SAFETY: the caller's memory is valid until this call returns.
            let staged =
                unsafe { slice::from_raw_parts(from.rows.start as *const u8, from.rows.width) }
                    .to_vec();
            return self.transfer(form, false, move || {
                let rows = Rows::single(staged.as_ptr() as usize, staged.len());
                // SAFETY: `staged` is one row of the right width, and `to` is allocated.
                unsafe { to.copy_from(&Side { rows, allocation: None }) }
            });
        }

        let blocks = match form {
            Form::Plain => to.is_host_visible() || from.is_host_visible(),
            Form::Async(_) => to.is_pageable() || from.is_pageable(),
        };
        // SAFETY: with a pageable side, the caller is still waiting in this call.
        self.transfer(form, blocks, move || unsafe { to.copy_from(&from) })
    }

    /// Repeats `element` over `to`, which is a whole number of elements wide.
    pub(crate) fn fill<const N: usize>(
        &'static self,
        to: Rows,
        element: [u8; N],
        form: Form,
    ) -> Result {
        if to.is_empty() {
            return Ok(());
        }
        require(to.start.is_multiple_of(N), Status::INVALID_VALUE)?;
        let to = Side::check(&self.memory.table(), to, true)?;
        let blocks = matches!(form, Form::Plain) && to.is_host_visible();
        // SAFETY: the side is allocated.
        self.transfer(form, blocks, move || unsafe { to.fill(element) })
    }

    fn transfer(
        &'static self,
        form: Form,
        blocks: bool,
        work: impl FnOnce() + Send + 'static,
    ) -> Result {
        let stream = match form {
            Form::Plain => Stream::NULL,
            Form::Async(stream) => stream,
        };
        let done = self.queues.submit(stream, move || {
            work();
            Ok(())
        })?;
        if blocks { self.queues.wait(&[done]) } else { Ok(()) }
    }
}
