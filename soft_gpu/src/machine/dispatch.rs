//! Runs the blocks of one kernel launch on all cores.
//!
//! Each core takes the next block in order and runs it to its end, so a block that waits for an
//! earlier one always finishes. A core whose blocks all spin takes on more, up to what the real
//! GPU holds, so that blocks which would be resident together there can wait for each other.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use super::block::Block;
use super::host::DefaultFloatEnvironment;
use super::launch::Launch;
use super::{AddressMap, Counts, Fault, KernelDescriptor, Program, decode_log};

/// The most that the 48 workgroup processors of the largest gfx1100 hold at once, in waves of 32
/// lanes. It serves for every processor.
const RESIDENT_BLOCKS: usize = 48 * 32;
const RESIDENT_WAVES: usize = 48 * 64;

/// How many instructions a block runs between two looks at whether it is getting anywhere, and
/// how many once it has been found to spin.
const STRETCH: u64 = 1 << 17;
const SPINNING_STRETCH: u64 = 1 << 10;
/// Starting threads costs about as much as this many instructions.
const WORTH_THREADS: u64 = 1 << 13;
/// How long spinning waves wait for the host when nothing on the device makes progress.
const PATIENCE: Duration = Duration::from_secs(5);

/// Counts signs of progress in all dispatches, since any of them may end another's wait.
static PROGRESS: AtomicU64 = AtomicU64::new(0);
static CORES: LazyLock<u64> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get) as u64);

/// One kernel launch.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    pub descriptor: KernelDescriptor,
    /// The device address of the descriptor, from which the entry point is measured.
    pub descriptor_address: u64,
    /// Blocks in each dimension.
    pub grid: [u32; 3],
    /// Threads of a block in each dimension, 1024 at most in all.
    pub block: [u32; 3],
    /// The argument segment. It must be in the address map, as must the packet and the image.
    pub kernarg_address: u64,
    /// The 64-byte HSA dispatch packet.
    pub packet_address: u64,
    /// Static and dynamic LDS together.
    pub lds_bytes: u32,
    /// Scratch for each lane, the dynamic stack included.
    pub scratch_bytes: u32,
    /// Chooses the garbage, the order of waves and the apertures.
    pub seed: u64,
}

/// Runs every block of `dispatch` to its end, or up to the first fault.
pub fn run(program: &Program, dispatch: &Dispatch, memory: &AddressMap) -> Result<Counts, Fault> {
    let grid = Grid {
        launch: Launch::new(program, dispatch, memory)?,
        blocks: dispatch.grid.iter().map(|&size| u64::from(size)).fold(1, u64::saturating_mul),
        next_block: AtomicU64::new(0),
        resident: AtomicUsize::new(0),
        fault: OnceLock::new(),
    };
    let counts = thread::scope(|scope| {
        let mut helpers = Vec::new();
        let mut counts = grid.work(|| {
            let wanted = grid.blocks.saturating_sub(grid.next_block.load(Relaxed)).min(*CORES - 1);
            // With fewer threads than were asked for, the work only takes longer.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, || grid.work(|| ())).ok();
            helpers.extend((0..wanted).map_while(spawn));
        });
        for helper in helpers {
            counts += helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        counts
    });
    decode_log::append(program);
    grid.fault.into_inner().map_or(Ok(counts), Err)
}

struct Grid<'a> {
    launch: Launch<'a>,
    blocks: u64,
    next_block: AtomicU64,
    resident: AtomicUsize,
    fault: OnceLock<Fault>,
}

/// What one core holds.
#[derive(Default)]
struct Core {
    /// Each resident block, and how many instructions it runs next.
    resident: Vec<(Block, u64)>,
    /// A block that has ended, kept for its allocations.
    spare: Option<Block>,
    counts: Counts,
}

impl Grid<'_> {
    /// Runs blocks until none is left. Calls `recruit` once the work proves worth sharing.
    fn work(&self, recruit: impl FnOnce()) -> Counts {
        let _environment = DefaultFloatEnvironment::enter();
        let mut core = Core::default();
        let mut recruit = Some(recruit);
        let mut last_progress = None;
        while self.fault.get().is_none()
            && (!core.resident.is_empty() || self.admit(&mut core, STRETCH))
        {
            let moved_on = self.advance(&mut core, recruit.is_some()).unwrap_or_else(|fault| {
                self.fault.get_or_init(|| fault);
                true
            });
            if !core.resident.is_empty() || core.counts.total() > WORTH_THREADS {
                recruit.take().into_iter().for_each(|recruit| recruit());
            }
            if moved_on || self.admit_more(&mut core) {
                PROGRESS.fetch_add(1, Relaxed);
            } else if has_waited_too_long(&mut last_progress) {
                self.fault.get_or_init(|| core.resident[0].0.hang(&self.launch));
            }
        }
        core.counts
    }

    /// Makes the next block resident, if one is left.
    fn admit(&self, core: &mut Core, stretch: u64) -> bool {
        let index = self.next_block.fetch_add(1, Relaxed);
        if index < self.blocks {
            let mut block = core.spare.take().unwrap_or_else(|| Block::new(&self.launch));
            block.start(&self.launch, index);
            core.resident.push((block, stretch));
            self.resident.fetch_add(1, Relaxed);
        }
        index < self.blocks
    }

    /// Doubles the core's blocks as far as there is room. Says if it could add any.
    fn admit_more(&self, core: &mut Core) -> bool {
        let room = RESIDENT_BLOCKS.min(RESIDENT_WAVES / self.launch.thread_ids.len());
        let held = core.resident.len();
        let admit =
            |_: &usize| self.resident.load(Relaxed) < room && self.admit(core, SPINNING_STRETCH);
        (0..held).take_while(admit).count() > 0
    }

    /// Gives each resident block a stretch, a short one if `is_trial`. Says if any got somewhere.
    fn advance(&self, core: &mut Core, is_trial: bool) -> Result<bool, Fault> {
        let mut moved_on = false;
        for (block, stretch) in &mut core.resident {
            block.advance(&self.launch, if is_trial { WORTH_THREADS } else { *stretch })?;
            let is_spinning = !block.has_ended() && !block.has_moved_on();
            *stretch = if is_spinning { SPINNING_STRETCH } else { STRETCH.min(*stretch * 2) };
            moved_on |= !is_spinning;
        }
        for (block, _) in core.resident.extract_if(.., |(block, _)| block.has_ended()) {
            core.counts += block.counts();
            core.spare = Some(block);
            self.resident.fetch_sub(1, Relaxed);
        }
        Ok(moved_on)
    }
}

/// Lets other threads run. `last` is the value of [`PROGRESS`] last seen, and when it first was.
fn has_waited_too_long(last: &mut Option<(u64, Instant)>) -> bool {
    thread::sleep(Duration::from_micros(200));
    let progress = PROGRESS.load(Relaxed);
    last.take_if(|(seen, _)| *seen != progress);
    last.get_or_insert_with(|| (progress, Instant::now())).1.elapsed() > PATIENCE
}
