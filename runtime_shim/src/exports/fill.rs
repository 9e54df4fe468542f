//! Fills in one and two dimensions. Counts and widths are in elements.

use crate::driver::Handle;
use crate::driver::transfer::When::{InStream, Now};
use crate::driver::transfer::fill;
use crate::edge::{Started, entry_points};
use crate::error::Result;
use crate::hip::Pattern::{Byte, Half, Word};
use crate::hip::{Address, Rows};

entry_points!(
    #[export(cuMemsetD8_v2, 3020, ptds)]
    fn bytes(_: Started, start: Address, value: u8, count: usize) -> Result {
        fill(Now, Rows { start, pitch: 0 }, Byte(value), count, 1)
    }

    #[export(cuMemsetD8Async, 3020, ptsz)]
    fn bytes_async(_: Started, start: Address, value: u8, count: usize, stream: Handle) -> Result {
        fill(InStream(stream), Rows { start, pitch: 0 }, Byte(value), count, 1)
    }

    #[export(cuMemsetD2D8_v2, 3020, ptds)]
    fn bytes_2d(
        _: Started,
        start: Address,
        pitch: usize,
        value: u8,
        width: usize,
        height: usize,
    ) -> Result {
        fill(Now, Rows { start, pitch }, Byte(value), width, height)
    }

    #[export(cuMemsetD2D8Async, 3020, ptsz)]
    fn bytes_2d_async(
        _: Started,
        start: Address,
        pitch: usize,
        value: u8,
        width: usize,
        height: usize,
        stream: Handle,
    ) -> Result {
        fill(InStream(stream), Rows { start, pitch }, Byte(value), width, height)
    }

    #[export(cuMemsetD16_v2, 3020, ptds)]
    fn halves(_: Started, start: Address, value: u16, count: usize) -> Result {
        fill(Now, Rows { start, pitch: 0 }, Half(value), count, 1)
    }

    #[export(cuMemsetD16Async, 3020, ptsz)]
    fn halves_async(
        _: Started,
        start: Address,
        value: u16,
        count: usize,
        stream: Handle,
    ) -> Result {
        fill(InStream(stream), Rows { start, pitch: 0 }, Half(value), count, 1)
    }

    #[export(cuMemsetD2D16_v2, 3020, ptds)]
    fn halves_2d(
        _: Started,
        start: Address,
        pitch: usize,
        value: u16,
        width: usize,
        height: usize,
    ) -> Result {
        fill(Now, Rows { start, pitch }, Half(value), width, height)
    }

    #[export(cuMemsetD2D16Async, 3020, ptsz)]
    fn halves_2d_async(
        _: Started,
        start: Address,
        pitch: usize,
        value: u16,
        width: usize,
        height: usize,
        stream: Handle,
    ) -> Result {
        fill(InStream(stream), Rows { start, pitch }, Half(value), width, height)
    }

    #[export(cuMemsetD32_v2, 3020, ptds)]
    fn words(_: Started, start: Address, value: u32, count: usize) -> Result {
        fill(Now, Rows { start, pitch: 0 }, Word(value), count, 1)
    }

    #[export(cuMemsetD32Async, 3020, ptsz)]
    fn words_async(_: Started, start: Address, value: u32, count: usize, stream: Handle) -> Result {
        fill(InStream(stream), Rows { start, pitch: 0 }, Word(value), count, 1)
    }

    #[export(cuMemsetD2D32_v2, 3020, ptds)]
    fn words_2d(
        _: Started,
        start: Address,
        pitch: usize,
        value: u32,
        width: usize,
        height: usize,
    ) -> Result {
        fill(Now, Rows { start, pitch }, Word(value), width, height)
    }

    #[export(cuMemsetD2D32Async, 3020, ptsz)]
    fn words_2d_async(
        _: Started,
        start: Address,
        pitch: usize,
        value: u32,
        width: usize,
        height: usize,
        stream: Handle,
    ) -> Result {
        fill(InStream(stream), Rows { start, pitch }, Word(value), width, height)
    }
);
