//! What `printf`, `assert` and `malloc` in a kernel need of their context.
//!
//! A kernel gets the address of a control block when it is loaded. The memory behind that comes at
//! the first launch, since a program may set the limits in between.

mod format;
mod output;

use kernel_abi::{Service, Slot, heap};
use once_cell::sync::OnceCell;

use super::Context;
use super::limits::{HEAP_SIZE, PRINTF_SIZE};
use crate::error::{Error, Result};
use crate::hip::{Address, Buffer, MemoryKind};
use output::Ring;

#[derive(Default)]
pub(super) struct Services {
    /// By service.
    controls: [OnceCell<Buffer>; 2],
    ring: OnceCell<Ring>,
    heap: OnceCell<Buffer>,
}

impl Services {
    pub fn control(&self, service: Service, context: &Context) -> Result<&Buffer> {
        let size = match service {
            Service::Output => kernel_abi::output::CONTROL_BYTES,
            Service::Heap => heap::CONTROL_BYTES,
        };
        let allocate = || Buffer::new(context.gpu, MemoryKind::Device, size);
        self.controls[service as usize].get_or_try_init(allocate)
    }

    /// Readies what a kernel with these slots uses.
    pub fn start(&self, slots: &[Slot], context: &Context) -> Result {
        for slot in slots {
            let &Slot::Service(service) = slot else { continue };
            let control = self.control(service, context)?;
            match service {
                Service::Output => {
                    let new = || Ring::new(control, context.limit(PRINTF_SIZE)?);
                    self.ring.get_or_try_init(new)?.show();
                }
                Service::Heap => {
                    self.heap.get_or_try_init(|| new_heap(control, context.limit(HEAP_SIZE)?))?;
                }
            }
        }
        Ok(())
    }

    /// Whether a launch has fixed the size that this limit sets.
    pub fn has_fixed(&self, limit: i32) -> bool {
        (limit == PRINTF_SIZE && self.ring.get().is_some())
            || (limit == HEAP_SIZE && self.heap.get().is_some())
    }

    /// Prints what kernels have finished writing.
    pub fn show_output(&self) {
        self.ring.get().inspect(|ring| ring.show());
    }
}

/// One free chunk that can hold `limit` bytes.
fn new_heap(control: &Buffer, limit: usize) -> Result<Buffer> {
    use heap::*;
    let size = (limit as u64).saturating_add(LEAST_CHUNK + HEADER_BYTES) & ALIGNMENT.wrapping_neg();
    let total = size.saturating_add(HEADER_BYTES) as usize;
    let memory = Buffer::new(control.gpu, MemoryKind::Device, total).map_err(|error| {
        Error::new(error.code, format_args!("cannot allocate a heap of {limit} bytes for `malloc`"))
    })?;
    let address = |place: Address| place.0 as u64;
    let (start, head) = (address(memory.start), address(control.start.plus(FIRST_FREE)));
    initialize(&memory, [(SIZE, size), (REFERRER, head), (size as usize + SIZE, IN_USE)])?;
    initialize(control, [(FIRST_FREE, start), (START, start), (BYTES, size)])?;
    Ok(memory)
}

/// Zeroes the buffer, but for these words at their offsets.
fn initialize<const N: usize>(buffer: &Buffer, words: [(usize, u64); N]) -> Result {
    let words = words.map(|(offset, word)| (offset, word.to_le_bytes()));
    buffer.initialize(words.iter().map(|(offset, bytes)| (*offset, &bytes[..])))
}
