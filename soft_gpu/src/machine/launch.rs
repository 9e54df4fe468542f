//! What all the waves of one dispatch share.

use std::ptr::with_exposed_provenance;

use fastrand::Rng;

use super::exec::{Apertures, SCRATCH_BASE, scratch_descriptor};
use super::lanes::{LANES, Row};
use super::{Access, AddressMap, Dispatch, Fault, FaultKind, Location, Program};

/// LLVM asks for the queue's address whenever it cannot see that nothing reads it. There is no
/// queue in memory, so a kernel that does read it faults here.
const NO_QUEUE: u64 = 0x0bad_0000_0000_0000;

/// What a kernel that has its arguments preloaded starts with, for firmware that cannot do that.
const PRELOAD_PROLOGUE_BYTES: i64 = 256;

pub struct Launch<'a> {
    pub program: &'a Program,
    pub dispatch: &'a Dispatch,
    pub memory: &'a AddressMap,
    /// The index of the kernel's first instruction.
    pub entry: usize,
    pub threads_per_block: u32,
    pub user_sgprs: Vec<u32>,
    /// For each 32 threads of a block, their x, y and z in ten bits each.
    pub thread_ids: Vec<Row>,
    pub apertures: Apertures,
}

impl<'a> Launch<'a> {
    pub fn new(
        program: &'a Program,
        dispatch: &'a Dispatch,
        memory: &'a AddressMap,
    ) -> Result<Self, Fault> {
        let descriptor = &dispatch.descriptor;
        let preloads = descriptor.preloaded_arguments[1] > 0;
        let skipped = if preloads { PRELOAD_PROLOGUE_BYTES } else { 0 };
        let target =
            dispatch.descriptor_address.wrapping_add_signed(descriptor.entry_offset + skipped);
        let at_entry = |kind| {
            let instruction = "the kernel's entry".to_owned();
            let location = Location { block: [0; 3], thread: [0; 3], pc: target, instruction };
            Fault { kind, location: Box::new(location) }
        };
        let entry =
            program.index_of(target).ok_or_else(|| at_entry(FaultKind::BadJump { target }))?;

        let mut rng = Rng::with_seed(dispatch.seed);
        let pointers = [
            (descriptor.wants_packet, dispatch.packet_address),
            (descriptor.wants_queue, NO_QUEUE),
            (descriptor.wants_kernarg, dispatch.kernarg_address),
            (descriptor.wants_dispatch_id, rng.u32(..).into()),
            (descriptor.wants_scratch_base, SCRATCH_BASE),
        ];
        let pointers = pointers.into_iter().filter(|(wanted, _)| *wanted);
        let scratch = descriptor.wants_scratch_descriptor;
        let user_sgprs = (scratch.then(|| scratch_descriptor(program.processor)).into_iter())
            .flatten()
            .chain(pointers.flat_map(|(_, value)| [value as u32, (value >> 32) as u32]))
            .chain(descriptor.wants_scratch_size.then_some(dispatch.scratch_bytes))
            .chain(preloaded_arguments(dispatch, memory).map_err(at_entry)?)
            .take(descriptor.user_sgpr_count as usize)
            .collect();

        let threads_per_block: u32 = dispatch.block.iter().product();
        let packed_id = |thread: usize| {
            let [x, y, z] = coordinates(thread as u64, dispatch.block);
            let kept = (1 << (10 * descriptor.thread_id_dimensions.min(3))) - 1;
            (x | y << 10 | z << 20) & kept
        };
        let first_threads = (0..threads_per_block as usize).step_by(LANES);
        Ok(Self {
            program,
            dispatch,
            memory,
            entry,
            threads_per_block,
            user_sgprs,
            thread_ids: first_threads
                .map(|first| Row::from_fn(|lane| packed_id(first + lane)))
                .collect(),
            apertures: Apertures::choose(&mut rng),
        })
    }
}

fn preloaded_arguments(dispatch: &Dispatch, memory: &AddressMap) -> Result<Vec<u32>, FaultKind> {
    let [first, count] = dispatch.descriptor.preloaded_arguments;
    let read = |word: u32| {
        let address = dispatch.kernarg_address + 4 * u64::from(word);
        if !memory.at_or_below(address).is_some_and(|region| region.holds(address, 4)) {
            let access = Access::Read;
            return Err(FaultKind::OutOfBounds { access, address, size: 4, below: None });
        }
        // SAFETY: the word lies in a region, for which the address map's maker vouches.
        Ok(unsafe { with_exposed_provenance::<u32>(address as usize).read_unaligned() })
    };
    (first..first + count).map(read).collect()
}

/// Where item `index` lies in a box of `size` that is numbered with x running fastest.
pub fn coordinates(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [index % width, index / width % height, index / width / height].map(|at| at as u32)
}
