//! Fills in one and two dimensions. Counts and widths are in elements.

use crate::driver::transfer::{Fill, When};
use crate::edge::entry_points;
use crate::error::Result;
use crate::hip::Pattern::{Byte, Half, Word};
use crate::hip::{Address, Rows};

entry_points!(
    #[export(cuMemsetD8_v2, 3020, ptds)]
    #[export_in_stream(cuMemsetD8Async, 3020)]
    fn bytes(when: When, start: Address, value: u8, count: usize) -> Result {
        Fill { to: Rows { start, pitch: 0 }, pattern: Byte(value), width: count, height: 1 }
            .run(when)
    }

    #[export(cuMemsetD2D8_v2, 3020, ptds)]
    #[export_in_stream(cuMemsetD2D8Async, 3020)]
    fn bytes_2d(
        when: When,
        start: Address,
        pitch: usize,
        value: u8,
        width: usize,
        height: usize,
    ) -> Result {
        Fill { to: Rows { start, pitch }, pattern: Byte(value), width, height }.run(when)
    }

    #[export(cuMemsetD16_v2, 3020, ptds)]
    #[export_in_stream(cuMemsetD16Async, 3020)]
    fn halves(when: When, start: Address, value: u16, count: usize) -> Result {
        Fill { to: Rows { start, pitch: 0 }, pattern: Half(value), width: count, height: 1 }
            .run(when)
    }

    #[export(cuMemsetD2D16_v2, 3020, ptds)]
    #[export_in_stream(cuMemsetD2D16Async, 3020)]
    fn halves_2d(
        when: When,
        start: Address,
        pitch: usize,
        value: u16,
        width: usize,
        height: usize,
    ) -> Result {
        Fill { to: Rows { start, pitch }, pattern: Half(value), width, height }.run(when)
    }

    #[export(cuMemsetD32_v2, 3020, ptds)]
    #[export_in_stream(cuMemsetD32Async, 3020)]
    fn words(when: When, start: Address, value: u32, count: usize) -> Result {
        Fill { to: Rows { start, pitch: 0 }, pattern: Word(value), width: count, height: 1 }
            .run(when)
    }

    #[export(cuMemsetD2D32_v2, 3020, ptds)]
    #[export_in_stream(cuMemsetD2D32Async, 3020)]
    fn words_2d(
        when: When,
        start: Address,
        pitch: usize,
        value: u32,
        width: usize,
        height: usize,
    ) -> Result {
        Fill { to: Rows { start, pitch }, pattern: Word(value), width, height }.run(when)
    }
);
