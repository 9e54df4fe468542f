//! A wave's view of memory: its address spaces, and the checks on every access.

use std::ops::Range;
use std::sync::atomic::{Ordering, fence};

use fastrand::Rng;

use super::held::HeldStores;
use super::span::Span;
use crate::machine::exec::{Outcome, Violation};
use crate::machine::garbage::litter;
use crate::machine::lanes::{LANES, LaneMask, Row, first_lane, lanes_where};
use crate::machine::launch::Launch;
use crate::machine::{Access, AddressMap, FaultKind, Region};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Global,
    Lds,
    Scratch,
}

/// What each lane wants to do at its address.
#[derive(Clone, Copy)]
pub struct Request {
    pub access: Access,
    pub size: u32,
    /// The bits that must be zero in each address. Hardware takes almost any address, but a
    /// program that has promised an alignment must keep it.
    pub alignment_mask: u32,
    /// A floating-point atomic that the processor does not promise for fine-grained memory.
    pub needs_coarse_grain: bool,
}

/// The starts of the two 4 GiB ranges in which flat addresses mean LDS and scratch.
#[derive(Clone, Copy)]
pub struct Apertures {
    pub shared: u64,
    pub private: u64,
}

impl Apertures {
    /// They vary with the seed, and lie above every host address.
    pub fn choose(rng: &mut Rng) -> Self {
        let [shared, private] = [1, 2].map(|top: u64| top << 60 | u64::from(rng.u16(..)) << 32);
        Self { shared, private }
    }
}

/// A block's LDS, or the scratch of a wave's lanes. Waves reach it by its address.
pub struct LocalMemory {
    rows: Vec<Row>,
    base: u64,
}

impl LocalMemory {
    pub fn new(bytes: usize) -> Self {
        let mut rows = vec![Row::default(); bytes.div_ceil(size_of::<Row>())];
        Self { base: rows.as_mut_ptr().expose_provenance() as u64, rows }
    }

    pub fn litter(&mut self, rng: &mut Rng) {
        litter(Row::words_mut(&mut self.rows), rng);
        // The borrow above has ended the earlier pointer's right to the memory.
        self.rows.as_mut_ptr().expose_provenance();
    }
}

/// Where a kernel that sets up its own scratch is told that all waves' lies. Nothing is there, and
/// adding a wave's offset often carries into the upper word.
pub const SCRATCH_BASE: u64 = 0xf5c0_f800_0000;

const RECENT_REGIONS: usize = 8;

pub struct MemoryPort {
    pub apertures: Apertures,
    /// How many stores and effective atomics the wave has made.
    pub changes: u64,
    /// Where the kernel has to find the wave's scratch, if it sets that up itself.
    pub scratch_address: u64,
    /// The spaces that the current flat instruction has reached so far.
    pub reached_by_lower_half: [bool; 3],
    lds_base: u64,
    lds_bytes: u32,
    scratch: LocalMemory,
    /// For each lane. A lane's bytes are contiguous: no program can tell that they are not
    /// interleaved.
    scratch_bytes: u32,
    /// The regions last looked up, and how many ever were.
    recent_regions: [Region; RECENT_REGIONS],
    regions_found: usize,
    /// How many operations the store counter has counted.
    stores_counted: u64,
    /// What `changes` was at the last fence on the host.
    changes_fenced: u64,
    global_stores: HeldStores,
    lds_stores: HeldStores,
}

impl MemoryPort {
    /// The port must not be used once `lds` is gone.
    pub fn new(launch: &Launch, lds: &LocalMemory) -> Self {
        let dispatch = launch.dispatch;
        let scratch_bytes =
            if dispatch.descriptor.scratch_enabled { dispatch.scratch_bytes } else { 0 };
        let lanes = launch.program.processor.wave_size() as usize;
        Self {
            scratch_address: SCRATCH_BASE,
            reached_by_lower_half: [false; 3],
            apertures: launch.apertures,
            changes: 0,
            lds_base: lds.base,
            lds_bytes: dispatch.lds_bytes,
            scratch: LocalMemory::new(lanes * scratch_bytes.next_multiple_of(8) as usize),
            scratch_bytes,
            recent_regions: Default::default(),
            regions_found: 0,
            stores_counted: 0,
            changes_fenced: 0,
            global_stores: HeldStores::default(),
            lds_stores: HeldStores::default(),
        }
    }

    pub fn litter_scratch(&mut self, rng: &mut Rng) {
        self.scratch.litter(rng);
    }

    /// Chooses the wave's offset from [`SCRATCH_BASE`].
    pub fn place_scratch(&mut self, rng: &mut Rng) -> u32 {
        let offset = rng.u32(1..1 << 18) << 10;
        self.scratch_address = SCRATCH_BASE + u64::from(offset);
        offset
    }

    /// Checks `offsets` into LDS or scratch. `lanes`, which are of the wave's `half`, is not empty.
    pub fn local_span(
        &self,
        space: Space,
        offsets: &Row,
        half: u8,
        lanes: LaneMask,
        request: Request,
    ) -> Outcome<Span> {
        let limit = if space == Space::Lds { self.lds_bytes } else { self.scratch_bytes };
        let Request { access, size, alignment_mask, .. } = request;
        let mut offsets = offsets.filled(lanes);
        if offsets.reduce(|a, b| a | b) & alignment_mask != 0 {
            check_alignment(|lane| offsets[lane].into(), lanes, alignment_mask, request)?;
        }
        let starts = (limit + 1).saturating_sub(size);
        let outside = lanes & lanes_where(|lane| offsets[lane] >= starts);
        if outside != 0 {
            let offset = offsets[first_lane(outside)];
            return Err(at_lane(
                outside,
                match space {
                    Space::Lds => FaultKind::LdsOutOfBounds { access, offset, size, limit },
                    _ => FaultKind::ScratchOutOfBounds { access, offset, size, limit },
                },
            ));
        }
        let mut base = self.lds_base;
        if space == Space::Scratch {
            let stride = limit.next_multiple_of(8);
            offsets = Row::from_fn(|lane| offsets[lane] + stride * lane as u32);
            base = self.scratch.base + u64::from(half) * LANES as u64 * u64::from(stride);
        }
        // SAFETY: every lane was checked against the size of its memory, which is 8-byte aligned,
        // lives as long as the block and is only ever reached by its address while waves run.
        Ok(unsafe { Span::new(base, offsets, lanes, size, false) })
    }

    /// Where the block's LDS is, and its size.
    #[inline(always)]
    pub fn lds(&self) -> (u64, u32) {
        (self.lds_base, self.lds_bytes)
    }

    /// Checks the first of `lanes`, and with it all the others that lie in the same memory.
    /// `flat_offset` is the offset that a flat instruction has added: hardware picks the space
    /// from the address without it.
    pub fn next_span(
        &mut self,
        addresses: &[u64; LANES],
        half: u8,
        lanes: LaneMask,
        flat_offset: Option<i32>,
        request: Request,
        memory: &AddressMap,
    ) -> Outcome<(Space, Span)> {
        let first = addresses[first_lane(lanes)];
        let mut lanes = lanes;
        if let Some(offset) = flat_offset {
            let aperture = |address: u64| address.wrapping_sub(offset as u64) >> 32 << 32;
            let Apertures { shared, private } = self.apertures;
            if aperture(first) == shared || aperture(first) == private {
                let space = if aperture(first) == shared { Space::Lds } else { Space::Scratch };
                lanes &= lanes_where(|lane| aperture(addresses[lane]) == aperture(first));
                let offsets = Row::from_fn(|lane| addresses[lane] as u32);
                return Ok((space, self.local_span(space, &offsets, half, lanes, request)?));
            }
        }

        let region = self.region(first, request, memory).map_err(|kind| at_lane(lanes, kind))?;
        // Offsets have 32 bits, so only the part of a huge region around the first lane is used.
        const REACH: u64 = 1 << 30;
        let base = region.start.max(first.saturating_sub(REACH));
        let last_start =
            (region.start + region.len - u64::from(request.size) - base).min(2 * REACH - 1);
        let distance = |lane: usize| addresses[lane].wrapping_sub(base);
        lanes &= lanes_where(|lane| distance(lane) <= last_start);
        check_alignment(|lane| addresses[lane], lanes, request.alignment_mask, request)?;
        let offsets = Row::from_fn(|lane| distance(lane) as u32).filled(lanes);
        // SAFETY: the lanes, of which the first is one, lie in a region that allows the access,
        // and the address map's maker vouches for its regions until the dispatch ends.
        Ok((Space::Global, unsafe { Span::new(base, offsets, lanes, request.size, false) }))
    }

    /// The region that holds the requested bytes at `address` and allows the access.
    #[inline(always)]
    pub fn region(
        &mut self,
        address: u64,
        request: Request,
        memory: &AddressMap,
    ) -> Result<Region, FaultKind> {
        self.allowing_region(address, request, memory)
            .ok_or_else(|| refusal(address, request, memory))
    }

    /// As `region`, with no reason given.
    #[inline(always)]
    pub fn allowing_region(
        &mut self,
        address: u64,
        request: Request,
        memory: &AddressMap,
    ) -> Option<Region> {
        let holds = |region: &Region| region.holds(address, request.size.into());
        let region = match self.recent_regions.iter().copied().find(holds) {
            Some(region) => region,
            None => self.look_up(address, memory).filter(holds)?,
        };
        let is_refused = region.read_only & (request.access != Access::Read)
            | region.fine_grained & request.needs_coarse_grain;
        (!is_refused).then_some(region)
    }

    #[inline(never)]
    fn look_up(&mut self, address: u64, memory: &AddressMap) -> Option<Region> {
        let region = memory.at_or_below(address).filter(|region| region.holds(address, 1))?;
        self.recent_regions[self.regions_found % RECENT_REGIONS] = region;
        self.regions_found += 1;
        Some(region)
    }

    #[inline(always)]
    pub fn count_store(&mut self, is_counted: bool) {
        self.stores_counted += u64::from(is_counted);
    }

    /// `lds_ticket` is the instruction's place on the LDS queue.
    #[inline(always)]
    pub fn store(&mut self, space: Space, span: &Span, rows: &[Row], lds_ticket: u64) {
        self.changes += 1;
        match space {
            Space::Global => self.global_stores.hold(span, rows, self.stores_counted, span.hull()),
            Space::Lds => self.lds_stores.hold(span, rows, lds_ticket, 0..u64::MAX),
            Space::Scratch => span.store(rows),
        }
    }

    /// Releases the stores that a load or an atomic has to come after. In LDS that is all of
    /// them, because every wave sees LDS operations in one order.
    #[inline(always)]
    pub fn release_before(&mut self, space: Space, span: &Span) {
        match space {
            Space::Global => self.global_stores.release_under(span),
            Space::Lds => self.release_lds_stores(u64::MAX),
            Space::Scratch => {}
        }
    }

    /// Releases the stores up to place `ticket` on the LDS queue.
    #[inline(always)]
    pub fn release_lds_stores(&mut self, ticket: u64) {
        self.lds_stores.release_up_to(ticket);
    }

    /// Releases all but the last `left` operations on the store counter.
    pub fn release_global_stores(&mut self, left: u64) {
        self.global_stores.release_up_to(self.stores_counted.saturating_sub(left));
    }

    /// A sequentially consistent fence comes down to this wait, so later loads must not pass it.
    pub fn wait_for_stores(&mut self, left: u64) {
        self.release_global_stores(left);
        if left == 0 && std::mem::replace(&mut self.changes_fenced, self.changes) != self.changes {
            fence(Ordering::SeqCst);
        }
    }

    #[inline(always)]
    pub fn release_all(&mut self) {
        self.release_lds_stores(u64::MAX);
        self.release_global_stores(0);
    }

    pub fn holds_store_to(&self, range: &Range<u64>) -> bool {
        self.global_stores.writes_to(range)
    }
}

/// Why no region allows `request` at `address`.
#[cold]
fn refusal(address: u64, request: Request, memory: &AddressMap) -> FaultKind {
    let Request { access, size, .. } = request;
    let nearest = memory.at_or_below(address);
    match nearest.filter(|region| region.holds(address, size.into())) {
        Some(region) if region.read_only => FaultKind::ReadOnly { access, address, size },
        Some(_) => FaultKind::FineGrainedFloatAtomic { address },
        None => {
            let below = nearest.map(|region| (region.start, region.len));
            FaultKind::OutOfBounds { access, address, size, below }
        }
    }
}

pub fn check_alignment(
    address: impl Fn(usize) -> u64,
    lanes: LaneMask,
    mask: u32,
    Request { access, size, .. }: Request,
) -> Outcome {
    match lanes & lanes_where(|lane| address(lane) as u32 & mask != 0) {
        0 => Ok(()),
        odd => Err(at_lane(
            odd,
            FaultKind::Misaligned { access, address: address(first_lane(odd)), size },
        )),
    }
}

/// Blames the first of `lanes`.
#[cold]
fn at_lane(lanes: LaneMask, kind: FaultKind) -> Box<Violation> {
    Box::new(Violation { kind, lane: Some(first_lane(lanes)) })
}
