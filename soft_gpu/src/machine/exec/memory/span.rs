//! Checked lane addresses within one piece of host memory: the only way to that memory.

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::machine::lanes::{ALL_LANES, LANES, LaneMask, Row, first_lane, has_lane, lanes_in};

#[derive(Clone, Copy)]
pub struct Span {
    /// An inactive lane repeats an active lane's offset, so that all can be read.
    offsets: Row,
    base: u64,
    lanes: LaneMask,
    size: u32,
}

/// Lets one access of the host read or write a value at any address.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

impl Span {
    /// # Safety
    /// `lanes` is not empty. For each of them, `size` bytes at `base` plus its offset stay valid
    /// for reads while the span is used; for writes too, if it is stored to; and are also aligned
    /// to `size`, if it is updated. No reference to those bytes exists meanwhile.
    #[inline(always)]
    pub unsafe fn new(base: u64, offsets: &Row, lanes: LaneMask, size: u32) -> Self {
        let spare = offsets[first_lane(lanes)];
        let offsets =
            Row::from_fn(|lane| if has_lane(lanes, lane) { offsets[lane] } else { spare });
        Self { offsets, base, lanes, size }
    }

    #[inline(always)]
    pub fn lanes(&self) -> LaneMask {
        self.lanes
    }

    #[inline(always)]
    fn address(&self, lane: usize) -> u64 {
        self.base + u64::from(self.offsets[lane])
    }

    /// The least range that holds every lane's bytes.
    #[inline(always)]
    pub fn hull(&self) -> Range<u64> {
        let (least, most) = self
            .offsets
            .iter()
            .fold((u32::MAX, 0), |(least, most), &at| (least.min(at), most.max(at)));
        self.base + u64::from(least)..self.base + u64::from(most) + u64::from(self.size)
    }

    pub fn touches(&self, range: &Range<u64>) -> bool {
        let mut starts = lanes_in(self.lanes).map(|lane| self.address(lane));
        starts.any(|start| start < range.end && range.start < start + u64::from(self.size))
    }

    /// Other cores race for the same memory, so every access is volatile and none is split.
    #[inline(always)]
    fn pointer<T>(&self, lane: usize, offset: usize) -> *mut Unaligned<T> {
        debug_assert!(offset + size_of::<T>() <= self.size as usize);
        with_exposed_provenance_mut(self.address(lane) as usize + offset)
    }

    /// Reads into the span's lanes of `rows`, a word to each. Less than a word is zero-extended.
    #[inline(always)]
    pub fn load(&self, rows: &mut [Row]) {
        assert_eq!(rows.len(), self.size.div_ceil(4) as usize);
        for (index, pair) in rows.chunks_mut(2).enumerate() {
            let at = 8 * index;
            // SAFETY: each read ends within the `size` bytes that `new` was promised.
            let (low, high) = unsafe {
                match (self.size, pair.len()) {
                    (1, _) => self.gather::<u8>(at),
                    (2, _) => self.gather::<u16>(at),
                    (_, 1) => self.gather::<u32>(at),
                    _ => self.gather::<u64>(at),
                }
            };
            for (register, loaded) in pair.iter_mut().zip([&low, &high]) {
                match self.lanes {
                    ALL_LANES => *register = *loaded,
                    lanes => register.merge(loaded, lanes),
                }
            }
        }
    }

    /// # Safety
    /// A `T` at `offset` lies within the span's size.
    #[inline(always)]
    unsafe fn gather<T: Copy + Into<u64>>(&self, offset: usize) -> (Row, Row) {
        let (mut low, mut high) = (Row::default(), Row::default());
        for lane in 0..LANES {
            // SAFETY: the contracts of this function and of `new`.
            let value: u64 = unsafe { self.pointer::<T>(lane, offset).read_volatile() }.0.into();
            (low[lane], high[lane]) = (value as u32, (value >> 32) as u32);
        }
        (low, high)
    }

    /// Writes the span's lanes of `rows`. Where lanes share an address, the highest wins.
    pub fn store(&self, rows: &[Row]) {
        assert_eq!(rows.len(), self.size.div_ceil(4) as usize);
        for (index, pair) in rows.chunks(2).enumerate() {
            let (at, low) = (8 * index, &pair[0]);
            // SAFETY: each write ends within the `size` bytes that `new` was promised.
            unsafe {
                match (self.size, pair.get(1)) {
                    (1, _) => self.scatter(at, |lane| low[lane] as u8),
                    (2, _) => self.scatter(at, |lane| low[lane] as u16),
                    (_, None) => self.scatter(at, |lane| low[lane]),
                    (_, Some(high)) => {
                        self.scatter(at, |lane| u64::from(high[lane]) << 32 | u64::from(low[lane]))
                    }
                }
            }
        }
    }

    /// # Safety
    /// A `T` at `offset` lies within the span's size.
    #[inline(always)]
    unsafe fn scatter<T>(&self, offset: usize, value: impl Fn(usize) -> T) {
        for lane in lanes_in(self.lanes) {
            // SAFETY: the contracts of this function and of `new`.
            unsafe { self.pointer(lane, offset).write_volatile(Unaligned(value(lane))) };
        }
    }

    /// Atomically replaces `lane`'s word or double word, and gives its old value.
    pub fn update(&self, lane: usize, new: impl Fn(u64) -> u64) -> u64 {
        if self.size == 8 {
            // SAFETY: `new` was promised that these bytes are writable and aligned.
            let cell = unsafe { AtomicU64::from_ptr(self.pointer::<u64>(lane, 0).cast()) };
            return cell.update(SeqCst, SeqCst, new);
        }
        assert_eq!(self.size, 4);
        // SAFETY: as above.
        let cell = unsafe { AtomicU32::from_ptr(self.pointer::<u32>(lane, 0).cast()) };
        cell.update(SeqCst, SeqCst, |old| new(old.into()) as u32).into()
    }
}
