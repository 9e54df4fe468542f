//! Checked lane addresses within one piece of host memory: the only way to that memory.

use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::machine::host::WideVectors;
use crate::machine::lanes::{ALL_LANES, LANES, LaneMask, Row, lanes_in};

#[derive(Clone, Copy)]
pub struct Span {
    /// Those of inactive lanes are valid too, so that all can be read.
    offsets: Row,
    base: u64,
    lanes: LaneMask,
    size: u32,
    /// All lanes are active, and each one's bytes follow those of the one before.
    is_contiguous: bool,
}

/// Lets one access of the host read or write a value at any address.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

impl Span {
    /// # Safety
    /// For every lane, active or not, `size` bytes at `base` plus its offset stay valid for reads
    /// while the span is used; for writes too, if it is stored to; and are also aligned to `size`,
    /// if it is updated. No reference to those bytes exists meanwhile. `is_contiguous` is false
    /// unless it is as that field says.
    #[inline(always)]
    pub unsafe fn new(
        base: u64,
        offsets: Row,
        lanes: LaneMask,
        size: u32,
        is_contiguous: bool,
    ) -> Self {
        Self { offsets, base, lanes, size, is_contiguous }
    }

    #[inline(always)]
    pub fn size(&self) -> u32 {
        self.size
    }

    #[inline(always)]
    pub fn dwords(&self) -> usize {
        self.size.div_ceil(4) as usize
    }

    #[inline(always)]
    pub fn lanes(&self) -> LaneMask {
        self.lanes
    }

    #[inline(always)]
    fn address(&self, lane: usize) -> u64 {
        // Left to itself, the compiler picks each offset out of a vector, which costs more.
        // SAFETY: the pointer comes from a reference.
        let offset = unsafe { std::ptr::read_volatile(&self.offsets[lane]) };
        self.base.wrapping_add(offset.into())
    }

    /// The least range that holds every lane's bytes.
    #[inline(always)]
    pub fn hull(&self) -> Range<u64> {
        let (least, most) = match self.is_contiguous {
            true => (self.offsets[0], self.offsets[LANES - 1]),
            false => extremes(&self.offsets),
        };
        self.base.wrapping_add(least.into())
            ..self.base.wrapping_add(most.into()) + u64::from(self.size)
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

    /// Reads one or more words into the span's lanes of `rows`, a word to each.
    #[inline(always)]
    pub fn load(&self, rows: &mut [Row], wide: Option<WideVectors>) {
        // SAFETY: each arm reads the `size` bytes that `new` was promised. Every host has SSE2.
        unsafe {
            let word = |lane, offset| {
                _mm_cvtsi32_si128(self.pointer::<i32>(lane, offset).read_unaligned())
            };
            let pair = |lane| _mm_loadl_epi64(self.pointer::<u64>(lane, 0).cast());
            match self.size {
                4 if self.is_contiguous => {
                    let first: *const [u32; LANES] = self.pointer::<u32>(0, 0).cast();
                    rows[0] = Row(first.read_unaligned());
                }
                4 => self.gather::<1>(rows, wide, |lane| word(lane, 0)),
                8 => self.gather::<2>(rows, wide, pair),
                12 => self
                    .gather::<3>(rows, wide, |lane| _mm_unpacklo_epi64(pair(lane), word(lane, 8))),
                16 => self.gather::<4>(rows, wide, |lane| _mm_loadu_si128(self.pointer(lane, 0))),
                size => unreachable!("no transfer of words has {size} bytes"),
            }
        }
    }

    /// Reads each lane's one or two bytes, zero-extended.
    #[inline(always)]
    pub fn load_narrow(&self) -> Row {
        // SAFETY: each arm reads the `size` bytes that `new` was promised.
        unsafe {
            match self.size {
                1 => Row::from_fn(|lane| self.pointer::<u8>(lane, 0).read().into()),
                2 => Row::from_fn(|lane| self.pointer::<u16>(lane, 0).read_unaligned().into()),
                size => unreachable!("no narrow transfer has {size} bytes"),
            }
        }
    }

    /// `read` gives a lane's words. They are turned into rows eight lanes at a time.
    #[inline(always)]
    fn gather<const WORDS: usize>(
        &self,
        registers: &mut [Row],
        wide: Option<WideVectors>,
        read: impl Fn(usize) -> __m128i,
    ) {
        let registers: &mut [Row; WORDS] = registers.try_into().expect("a register for each word");
        let mut staged = MaybeUninit::uninit();
        let kept = if self.lanes == ALL_LANES { None } else { Some(staged.write(*registers)) };
        for eighth in 0..LANES / 8 {
            let at = 8 * eighth;
            let words = transpose(
                [read(at), read(at + 1), read(at + 2), read(at + 3)],
                [read(at + 4), read(at + 5), read(at + 6), read(at + 7)],
                wide,
            );
            for word in 0..WORDS {
                registers[word].as_chunks_mut().0[eighth] = words[word];
            }
        }
        if let Some(kept) = kept {
            for word in 0..WORDS {
                registers[word].merge_bits(&kept[word], !self.lanes, u32::MAX);
            }
        }
    }

    /// Writes the span's lanes of `rows`. Where lanes share an address, the highest wins.
    pub fn store(&self, rows: &[Row]) {
        assert_eq!(rows.len(), self.dwords());
        if self.size == 4 && self.is_contiguous {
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
        // SAFETY: the contracts of this function and of `new`.
        let write = |lane| unsafe {
            self.pointer::<Unaligned<T>>(lane, offset).write_volatile(Unaligned(value(lane)))
        };
        match self.lanes {
            ALL_LANES => (0..LANES).for_each(write),
            lanes => lanes_in(lanes).for_each(write),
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

#[inline(never)]
fn extremes(row: &Row) -> (u32, u32) {
    (row.reduce(u32::min), row.reduce(u32::max))
}

/// Four words of each of eight lanes, to eight lanes of each of four words.
#[inline(always)]
fn transpose(first: [__m128i; 4], last: [__m128i; 4], wide: Option<WideVectors>) -> [[u32; 8]; 4] {
    if wide.is_none() {
        // SAFETY: a vector is four words.
        let lanes = unsafe { transmute::<[[__m128i; 4]; 2], [[u32; 4]; 8]>([first, last]) };
        return std::array::from_fn(|word| lanes.map(|lane| lane[word]));
    }
    // SAFETY: `wide` proves that the host has AVX2, and a vector is eight words.
    unsafe {
        let (a, b) = (_mm256_set_m128i(last[0], first[0]), _mm256_set_m128i(last[1], first[1]));
        let (c, d) = (_mm256_set_m128i(last[2], first[2]), _mm256_set_m128i(last[3], first[3]));
        let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
        let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
        transmute::<[__m256i; 4], _>([
            _mm256_unpacklo_epi64(ab_low, cd_low),
            _mm256_unpackhi_epi64(ab_low, cd_low),
            _mm256_unpacklo_epi64(ab_high, cd_high),
            _mm256_unpackhi_epi64(ab_high, cd_high),
        ])
    }
}
