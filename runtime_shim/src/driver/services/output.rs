//! The host's end of the ring that `kernel_abi::output` describes.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use kernel_abi::output::*;
use parking_lot::Mutex;

use super::format;
use crate::edge::stdio;
use crate::error::Result;
use crate::hip::{Buffer, SharedWords};

/// A record holds its format and its strings, where NVIDIA's point to them.
const LIMIT_SCALE: usize = 4;
const CAPACITIES: std::ops::RangeInclusive<usize> = 1 << 16..=1 << 31;
const WORD: usize = size_of::<u32>();

pub(super) struct Ring(Mutex<SharedWords>);

impl Ring {
    pub fn new(control: &Buffer, limit: usize) -> Result<Self> {
        let wanted =
            limit.saturating_mul(LIMIT_SCALE).clamp(*CAPACITIES.start(), *CAPACITIES.end());
        let capacity = wanted.next_power_of_two();
        let words = SharedWords::zeroed(control.gpu, (RECORDS + capacity) / WORD)?;
        let address = words.device_address().0 as u64;
        super::initialize(control, [(RING, address), (CAPACITY, capacity as u64)])?;
        Ok(Self(Mutex::new(words)))
    }

    pub fn show(&self) {
        let ring = self.0.lock();
        let (shown, records) = (&ring[SHOWN / WORD], &ring[RECORDS / WORD..]);
        loop {
            let start = shown.load(Relaxed);
            let word = |index: usize| &records[(start as usize / WORD + index) % records.len()];
            let header = word(0).load(Acquire);
            let (kind, bytes) = (header % HEADER_BYTES, header - header % HEADER_BYTES);
            if bytes == 0 {
                break;
            }
            let words =
                (0..records.len().min(bytes as usize / WORD)).map(|i| word(i).swap(0, Relaxed));
            let record: Vec<_> = words.flat_map(u32::to_le_bytes).skip(WORD).collect();
            shown.store(start.wrapping_add(bytes), Release);
            match kind == Kind::Assertion as u32 {
                true => stdio::write_error(&format::assertion(&record)),
                false => stdio::write_output(&format::print(&record)),
            }
        }
        stdio::flush_output();
        if ring[LOST / WORD].swap(0, Relaxed) != 0 {
            tracing::warn!(
                "some output of `printf` in a kernel was lost, because its buffer was full; raise \
                 CU_LIMIT_PRINTF_FIFO_SIZE (cudaLimitPrintfFifoSize) before the first launch"
            );
        }
    }
}
