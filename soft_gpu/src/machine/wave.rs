//! The state of one wave.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use fastrand::Rng;
use rustc_hash::FxHasher;

use super::exec::{LatestProduct, LocalMemory, MemoryPort};
use super::garbage::litter;
use super::isa::{AGPR_BASE, EXEC, M0, Operand, Place, TTMP, VGPR_BASE};
use super::lanes::{LANES, LaneMask, Row};
use super::launch::Launch;
use super::mode::Mode;
use super::pending::{Pending, Queue};
use super::{Counts, FaultKind, Processor};

/// Rows at the start of [`Wave::rows`] in which operands and results are staged.
pub const STAGING_ROWS: usize = 12;

const SGPRS: usize = VGPR_BASE as usize;
/// Beyond the real scalar registers: a pair that is always zero, a pair that takes the results
/// that nothing wants, a mask of the lanes that an instruction writes, a mask that it yields, a
/// mask of lane 0 alone, gfx10's FLAT_SCRATCH, and a pair for each source.
pub const ZERO_SGPRS: u8 = SGPRS as u8;
pub const DISCARDED_SGPRS: u8 = ZERO_SGPRS + 2;
pub const WRITTEN_LANES: u8 = DISCARDED_SGPRS + 2;
pub const STAGED_MASK: u8 = WRITTEN_LANES + 2;
pub const ONE_LANE: u8 = STAGED_MASK + 2;
pub const HIDDEN_FLAT_SCRATCH: u8 = ONE_LANE + 1;
pub const STAGING_SGPRS: u8 = HIDDEN_FLAT_SCRATCH + 2;

const FIRST_AGPR_ROW: usize = STAGING_ROWS + (AGPR_BASE - VGPR_BASE) as usize;

/// How far a wave has got with the block's barrier.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Barrier {
    Ahead,
    Signalled,
    /// All the waves have signalled, and this one has yet to wait.
    Open,
}

/// The register to which a step writes a scalar result.
pub fn sgpr_for(result: &Operand) -> u8 {
    if result.place == Place::Scalar { result.index } else { DISCARDED_SGPRS }
}

/// The first row of a vector operand.
pub fn row_of(operand: &Operand) -> u16 {
    STAGING_ROWS as u16 + operand.vgpr()
}

pub struct Wave {
    /// The index of the next instruction in the program.
    pub pc: usize,
    pub scc: bool,
    pub mode: Mode,
    /// Any byte is an index, so none has to be checked.
    pub sgprs: [u32; 256],
    /// The current half's staging rows, then its vector registers.
    pub rows: Vec<Row>,
    /// Those of the other half, in a wave of 64 lanes.
    other_rows: Vec<Row>,
    /// Which 32 lanes vector steps work on. Between passages it is 0.
    half: u8,
    /// The bits of a mask that stand for lanes.
    all_lanes: u64,
    /// How many vector registers it has, and how many accumulation registers.
    pub allocated: [u32; 2],
    pub barrier: Barrier,
    pub pending: Pending,
    /// How many operations the LDS queue had been given when the passage began.
    pub lds_operations_before: u64,
    /// How many vector ALU instructions it had executed when the passage began.
    pub vector_operations_before: u64,
    pub latest_product: LatestProduct,
    pub port: MemoryPort,
    pub counts: Counts,
    /// The block-relative number of the thread in lane 0.
    pub first_thread: u32,
}

impl Wave {
    pub fn new(launch: &Launch, lds: &LocalMemory, first_thread: u32) -> Self {
        let (program, descriptor) = (launch.program, &launch.dispatch.descriptor);
        let agprs = if program.uses_agprs { descriptor.agpr_count } else { 0 };
        let rows = match agprs {
            0 => STAGING_ROWS + descriptor.vgpr_count as usize,
            _ => FIRST_AGPR_ROW + agprs as usize,
        };
        let mut sgprs = [0; _];
        sgprs[usize::from(ONE_LANE)] = 1;
        Self {
            pc: 0,
            scc: false,
            mode: Mode::ORDINARY,
            sgprs,
            rows: vec![Row::default(); rows],
            other_rows: vec![Row::default(); rows * usize::from(program.processor.halves() - 1)],
            half: 0,
            all_lanes: u64::MAX >> (64 - program.processor.wave_size()),
            allocated: [descriptor.vgpr_count, agprs],
            barrier: Barrier::Ahead,
            pending: Pending::default(),
            lds_operations_before: 0,
            vector_operations_before: 0,
            latest_product: LatestProduct::default(),
            port: MemoryPort::new(launch, lds),
            counts: Counts::default(),
            first_thread,
        }
    }

    /// Puts the wave at the kernel's entry, in block `block_id`. What the descriptor does not ask
    /// for is garbage.
    pub fn start(&mut self, launch: &Launch, block_id: [u32; 3], rng: &mut Rng) {
        let dispatch = launch.dispatch;
        let (descriptor, processor) = (&dispatch.descriptor, launch.program.processor);
        self.pc = launch.entry;
        self.scc = rng.bool();
        self.mode = Mode(descriptor.initial_mode);
        self.counts = Counts::default();
        self.latest_product = LatestProduct::default();
        self.pending.wait_for_all();
        self.barrier = Barrier::Ahead;
        self.port.litter_scratch(rng);
        litter(&mut self.sgprs[..SGPRS], rng);
        self.set_pair(HIDDEN_FLAT_SCRATCH, 0);
        self.sgprs[..launch.user_sgprs.len()].copy_from_slice(&launch.user_sgprs);
        self.set_system_sgprs(launch, block_id, rng);

        let threads = (launch.threads_per_block - self.first_thread).min(processor.wave_size());
        self.set_pair(EXEC, u64::MAX >> (64 - threads));
        let mut thread_ids = launch.thread_ids[self.first_thread as usize / LANES..].iter();
        for half in 0..processor.halves() {
            self.enter_half(half);
            for rows in self.register_rows() {
                litter(Row::words_mut(&mut self.rows[rows]), rng);
            }
            let (Some(ids), exec) = (thread_ids.next(), self.exec()) else { continue };
            if processor.packs_thread_ids() {
                self.vgpr_mut(0).merge(ids, exec);
            } else {
                for axis in 0..descriptor.thread_id_dimensions.min(3) as u16 {
                    let id = Row::from_fn(|lane| ids[lane] >> (10 * axis) & 0x3ff);
                    self.vgpr_mut(axis).merge(&id, exec);
                }
            }
        }
        self.enter_half(0);
    }

    /// The block's id, and the wave's place in the block and in scratch.
    fn set_system_sgprs(&mut self, launch: &Launch, block_id: [u32; 3], rng: &mut Rng) {
        let (descriptor, processor) = (&launch.dispatch.descriptor, launch.program.processor);
        let wanted = descriptor.wants_block_id;
        if processor == Processor::Gfx1201 {
            let [x, y, z] = block_id;
            let wave_in_block = self.first_thread / processor.wave_size();
            if wanted[1] || wanted[2] {
                self.set_sgpr(TTMP + 7, y | if wanted[2] { z << 16 } else { 0 });
            }
            self.set_sgpr(TTMP + 8, self.sgpr(TTMP + 8) & !(31 << 25) | wave_in_block << 25);
            return self.set_sgpr(TTMP + 9, x);
        }
        let has_offset = descriptor.scratch_enabled && !processor.sets_up_scratch();
        let scratch_offset = has_offset.then(|| self.port.place_scratch(rng));
        let ids = block_id.into_iter().zip(wanted).filter_map(|(id, wanted)| wanted.then_some(id));
        for (register, value) in
            (descriptor.user_sgpr_count as usize..).zip(ids.chain(scratch_offset))
        {
            self.sgprs[register] = value;
        }
    }

    /// The rows of the vector registers, and of the accumulation registers if there are any.
    fn register_rows(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let files = [STAGING_ROWS, FIRST_AGPR_ROW].into_iter().zip(self.allocated);
        files.map(|(first, count)| first..first + count as usize).filter(|rows| !rows.is_empty())
    }

    #[inline(always)]
    pub fn half(&self) -> u8 {
        self.half
    }

    #[inline(always)]
    pub fn enter_half(&mut self, half: u8) {
        if half != self.half {
            std::mem::swap(&mut self.rows, &mut self.other_rows);
            self.half = half;
        }
    }

    /// The rows of either half, whichever is current.
    #[inline(always)]
    pub fn rows_of(&self, half: usize) -> &[Row] {
        if half == usize::from(self.half) { &self.rows } else { &self.other_rows }
    }

    #[inline(always)]
    pub fn rows_of_mut(&mut self, half: usize) -> &mut [Row] {
        if half == usize::from(self.half) { &mut self.rows } else { &mut self.other_rows }
    }

    /// The active lanes of the current half.
    #[inline(always)]
    pub fn exec(&self) -> LaneMask {
        self.sgpr(EXEC | self.half)
    }

    #[inline(always)]
    pub fn set_exec(&mut self, exec: LaneMask) {
        self.set_sgpr(EXEC | self.half, exec);
    }

    #[inline(always)]
    pub fn whole_exec(&self) -> u64 {
        self.pair(EXEC) & self.all_lanes
    }

    /// The lowest active lane of the whole wave, or 0 if there is none.
    #[inline(always)]
    pub fn first_active_lane(&self) -> usize {
        self.whole_exec().trailing_zeros() as usize % 64
    }

    #[inline(always)]
    pub fn pair(&self, first: u8) -> u64 {
        u64::from(self.sgpr(first.wrapping_add(1))) << 32 | u64::from(self.sgpr(first))
    }

    #[inline(always)]
    pub fn set_pair(&mut self, first: u8, value: u64) {
        self.set_sgpr(first, value as u32);
        self.set_sgpr(first.wrapping_add(1), (value >> 32) as u32);
    }

    #[inline(always)]
    pub fn sgpr(&self, index: u8) -> u32 {
        self.sgprs[usize::from(index)]
    }

    #[inline(always)]
    pub fn set_sgpr(&mut self, index: u8, value: u32) {
        self.sgprs[usize::from(index)] = value;
    }

    pub fn m0(&self) -> u32 {
        self.sgprs[usize::from(M0)]
    }

    #[inline(always)]
    pub fn vgpr(&self, index: u16) -> &Row {
        &self.rows[STAGING_ROWS + usize::from(index)]
    }

    #[inline(always)]
    pub fn vgpr_mut(&mut self, index: u16) -> &mut Row {
        &mut self.rows[STAGING_ROWS + usize::from(index)]
    }

    /// The value of an operand that is the same for all lanes. An absent one is zero.
    #[inline(always)]
    pub fn scalar(&self, operand: &Operand) -> u64 {
        if operand.place == Place::Scalar {
            let word = |offset| u64::from(self.sgpr(operand.index.wrapping_add(offset)));
            return if operand.dwords == 1 { word(0) } else { word(1) << 32 | word(0) };
        }
        match operand.place {
            Place::Scc => self.scc.into(),
            Place::SharedBase => self.port.apertures.shared,
            Place::PrivateBase => self.port.apertures.private,
            _ => operand.value,
        }
    }

    #[inline(always)]
    pub fn set_scalar(&mut self, operand: &Operand, value: u64) {
        if operand.place == Place::Scalar {
            self.set_sgpr(operand.index, value as u32);
            if operand.dwords == 2 {
                self.set_sgpr(operand.index.wrapping_add(1), (value >> 32) as u32);
            }
        }
    }

    /// Each lane's value of a 32-bit operand.
    #[inline(always)]
    pub fn row(&self, operand: &Operand) -> Row {
        match operand.place {
            Place::Vector => *self.vgpr(operand.vgpr()),
            _ => Row::splat(self.scalar(operand) as u32),
        }
    }

    /// Checks that an instruction may touch `register`. See [`Pending::awaits`].
    pub fn check_register(
        &self,
        register: u32,
        ordered_after: Option<Queue>,
    ) -> Result<(), FaultKind> {
        let [vgprs, agprs] = self.allocated;
        let [agpr, vgpr] = [AGPR_BASE, VGPR_BASE].map(|base| register.checked_sub(base.into()));
        let name = match (agpr, vgpr) {
            (Some(register), _) if register >= agprs => {
                return Err(FaultKind::AgprOutOfRange { register, allocated: agprs });
            }
            (None, Some(register)) if register >= vgprs => {
                return Err(FaultKind::VgprOutOfRange { register, allocated: vgprs });
            }
            _ if !self.pending.awaits(register as u16, ordered_after) => return Ok(()),
            (Some(agpr), _) => format!("a{agpr}"),
            (None, Some(vgpr)) => format!("v{vgpr}"),
            (None, None) => format!("s{register}"),
        };
        Err(FaultKind::MissingWait { register: name })
    }

    /// Equal at two moments only if the wave has got nowhere in between.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        (self.pc, self.scc, self.mode, &self.sgprs[..SGPRS], self.port.changes).hash(&mut hasher);
        for half in [&self.rows, &self.other_rows] {
            self.register_rows().for_each(|rows| half.get(rows).hash(&mut hasher));
        }
        hasher.finish()
    }
}
