//! Checked lane addresses within one piece of host memory: the only way to that memory.

use std::arch::x86_64::*;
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
        let offsets = match lanes {
            ALL_LANES => *offsets,
            _ => Row::from_fn(|lane| if has_lane(lanes, lane) { offsets[lane] } else { spare }),
        };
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
        let (least, most) = (self.offsets.reduce(u32::min), self.offsets.reduce(u32::max));
        self.base + u64::from(least)..self.base + u64::from(most) + u64::from(self.size)
    }

    pub fn touches(&self, range: &Range<u64>) -> bool {
        let mut starts = lanes_in(self.lanes).map(|lane| self.address(lane));
        starts.any(|start| start < range.end && range.start < start + u64::from(self.size))
    }

    /// Other cores race for the same memory, so no access of up to eight bytes may be split.
    #[inline(always)]
    fn pointer<T>(&self, lane: usize, offset: usize) -> *mut T {
        debug_assert!(offset + size_of::<T>() <= self.size as usize);
        with_exposed_provenance_mut(self.address(lane) as usize + offset)
    }

    /// Reads into the span's lanes of `rows`, a word to each. Less than a word is zero-extended.
    #[inline(always)]
    pub fn load(&self, rows: &mut [Row]) {
        // SAFETY: each arm reads the `size` bytes that `new` was promised. Every host has SSE2.
        unsafe {
            let word = |lane, offset| {
                _mm_cvtsi32_si128(self.pointer::<i32>(lane, offset).read_unaligned())
            };
            let pair = |lane| _mm_loadl_epi64(self.pointer::<u64>(lane, 0).cast());
            match self.size {
                1 => self.gather::<1>(rows, |lane| {
                    _mm_cvtsi32_si128(self.pointer::<u8>(lane, 0).read().into())
                }),
                2 => self.gather::<1>(rows, |lane| {
                    _mm_cvtsi32_si128(self.pointer::<u16>(lane, 0).read_unaligned().into())
                }),
                4 if self.is_contiguous() => {
                    let first: *const [u32; LANES] = self.pointer::<u32>(0, 0).cast();
                    rows[0] = Row(first.read_unaligned());
                }
                4 => self.gather::<1>(rows, |lane| word(lane, 0)),
                8 => self.gather::<2>(rows, pair),
                12 => self.gather::<3>(rows, |lane| _mm_unpacklo_epi64(pair(lane), word(lane, 8))),
                16 => self.gather::<4>(rows, |lane| _mm_loadu_si128(self.pointer(lane, 0))),
                size => unreachable!("no transfer has {size} bytes"),
            }
        }
    }

    /// Whether all lanes are active, and each one's bytes follow those of the one before.
    #[inline(always)]
    fn is_contiguous(&self) -> bool {
        let expected = |lane: usize| self.offsets[0].wrapping_add(lane as u32 * self.size);
        let differences = Row::from_fn(|lane| self.offsets[lane] ^ expected(lane));
        self.lanes == ALL_LANES && differences.reduce(u32::max) == 0
    }

    /// `read` gives a lane's words. They are turned into rows four lanes at a time.
    #[inline(always)]
    fn gather<const WORDS: usize>(&self, registers: &mut [Row], read: impl Fn(usize) -> __m128i) {
        let registers: &mut [Row; WORDS] = registers.try_into().expect("a register for each word");
        let kept = if self.lanes == ALL_LANES { None } else { Some(*registers) };
        for first in (0..LANES).step_by(4) {
            let words = transpose([read(first), read(first + 1), read(first + 2), read(first + 3)]);
            for word in 0..WORDS {
                registers[word][first..first + 4].copy_from_slice(&words[word]);
            }
        }
        for (register, kept) in registers.iter_mut().zip(kept.iter().flatten()) {
            register.merge(kept, !self.lanes);
        }
    }

    /// Writes the span's lanes of `rows`. Where lanes share an address, the highest wins.
    pub fn store(&self, rows: &[Row]) {
        assert_eq!(rows.len(), self.size.div_ceil(4) as usize);
        if self.size == 4 && self.is_contiguous() {
            // SAFETY: these are the lanes' bytes, which `new` was promised.
            return unsafe {
                self.pointer::<u32>(0, 0).cast::<[u32; LANES]>().write_unaligned(rows[0].0)
            };
        }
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
            unsafe {
                self.pointer::<Unaligned<T>>(lane, offset).write_volatile(Unaligned(value(lane)))
            };
        }
    }

    /// Atomically replaces `lane`'s word or double word, and gives its old value.
    pub fn update(&self, lane: usize, new: impl Fn(u64) -> u64) -> u64 {
        if self.size == 8 {
            // SAFETY: `new` was promised that these bytes are writable and aligned.
            let cell = unsafe { AtomicU64::from_ptr(self.pointer(lane, 0)) };
            return cell.update(SeqCst, SeqCst, new);
        }
        assert_eq!(self.size, 4);
        // SAFETY: as above.
        let cell = unsafe { AtomicU32::from_ptr(self.pointer(lane, 0)) };
        cell.update(SeqCst, SeqCst, |old| new(old.into()) as u32).into()
    }
}

#[inline(always)]
fn transpose([a, b, c, d]: [__m128i; 4]) -> [[u32; 4]; 4] {
    // SAFETY: every host has SSE2, and a vector is four words.
    unsafe {
        let (ab_low, ab_high) = (_mm_unpacklo_epi32(a, b), _mm_unpackhi_epi32(a, b));
        let (cd_low, cd_high) = (_mm_unpacklo_epi32(c, d), _mm_unpackhi_epi32(c, d));
        std::mem::transmute::<[__m128i; 4], _>([
            _mm_unpacklo_epi64(ab_low, cd_low),
            _mm_unpackhi_epi64(ab_low, cd_low),
            _mm_unpacklo_epi64(ab_high, cd_high),
            _mm_unpackhi_epi64(ab_high, cd_high),
        ])
    }
}
