//! Loads, stores and atomics.
//!
//! `port` checks an instruction's addresses and splits its lanes into [`Span`]s, each within one
//! piece of host memory. What then happens to a span is the same in every address space.
//! `quick` finds the span of the usual instruction with wide vectors, and leaves the rest to that.

mod atomic;
mod buffer;
mod held;
mod port;
mod quick;
mod scalar_load;
mod span;

pub use buffer::scratch_descriptor;
pub use port::{Apertures, LocalMemory, MemoryPort, SCRATCH_BASE};

use self::atomic::Atomic;
use self::port::{Request, Space};
use self::span::Span;
use super::steps::{Step, Uniform};
use super::{Outcome, Steps};
use crate::machine::host::WideVectors;
use crate::machine::isa::{
    Action, FLAT_SCRATCH, Form, Format, Instruction, Operation, RegisterRange,
};
use crate::machine::lanes::{LANES, Row};
use crate::machine::launch::Launch;
use crate::machine::pending::Queue;
use crate::machine::wave::{HIDDEN_FLAT_SCRATCH, Wave, row_of};
use crate::machine::{Access, Class, FaultKind, Processor};

#[derive(Clone, Copy)]
pub enum Direction {
    Load,
    Store,
    Atomic(&'static Atomic),
}

/// The part of a register that a transfer of less than a word uses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Whole,
    LowHalf,
    HighHalf,
}

impl Part {
    #[inline(always)]
    fn bits(self) -> u32 {
        match self {
            Self::Whole => u32::MAX,
            Self::LowHalf => 0xffff,
            Self::HighHalf => 0xffff << 16,
        }
    }
}

/// What a memory instruction does at each lane's address.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub direction: Direction,
    pub bytes: u8,
    signed: bool,
    part: Part,
}

impl Transfer {
    #[inline(always)]
    pub fn dwords(&self) -> u8 {
        self.bytes.div_ceil(4)
    }

    fn request(&self, alignment_mask: u8, processor: Processor) -> Request {
        let access = match self.direction {
            Direction::Load => Access::Read,
            Direction::Store => Access::Write,
            Direction::Atomic(_) => Access::Atomic,
        };
        let needs_coarse_grain = !processor.has_fine_grained_float_atomics()
            && matches!(self.direction, Direction::Atomic(atomic) if atomic.is_float);
        // Compute queues run in unaligned-access mode, which leaves out only the atomics.
        let needed = if access == Access::Atomic { self.bytes - 1 } else { 0 };
        let alignment_mask = (alignment_mask | needed).into();
        Request { access, size: self.bytes.into(), alignment_mask, needs_coarse_grain }
    }
}

pub fn operations() -> Vec<Operation> {
    let mut operations = scalar_load::operations();
    let mut add = |name: String, direction, element: &str, part| {
        let bytes = element[1..].parse::<u8>().expect("a type's name ends in its width") / 8;
        let transfer = Transfer { direction, bytes, signed: element.starts_with('i'), part };
        operations.push(Operation::new(name, Class::Global, None, &[], Action::Transfer(transfer)));
    };
    let families = [
        ("load", Direction::Load, Part::Whole, "u8 i8 u16 i16 b32 b64 b96 b128"),
        ("load_d16", Direction::Load, Part::LowHalf, "u8 i8 b16"),
        ("load_d16_hi", Direction::Load, Part::HighHalf, "u8 i8 b16"),
        ("store", Direction::Store, Part::Whole, "b8 b16 b32 b64 b96 b128"),
        ("store_d16_hi", Direction::Store, Part::HighHalf, "b8 b16"),
    ];
    for (stem, direction, part, elements) in families {
        elements.split(' ').for_each(|it| add(format!("{stem}_{it}"), direction, it, part));
    }
    for atomic in atomic::ATOMICS {
        for element in atomic.elements.split(' ') {
            add(
                format!("{}_{element}", atomic.name),
                Direction::Atomic(atomic),
                element,
                Part::Whole,
            );
        }
    }
    operations
}

/// One address of a memory instruction, with what its executions have in common worked out.
#[derive(Clone, Copy)]
struct Plan {
    transfer: Transfer,
    request: Request,
    format: Format,
    base: Uniform,
    offset: i32,
    /// The first row of the vector address, and how many it has.
    address_row: u16,
    address_dwords: u8,
    /// The first row of what is loaded or stored.
    data_row: u16,
    /// Its place on the LDS queue, counted from the start of the passage.
    lds_ticket: u64,
    /// Whether the counter of stores counts it, which happens once for both halves of a wave.
    is_counted: bool,
    is_last_half: bool,
    processor: Processor,
}

/// The lower half goes first, so that of lanes which share an address the highest writes last.
pub fn lower(instruction: &Instruction, transfer: Transfer, steps: &mut Steps) {
    steps.enter_half(0);
    steps.for_each_half(|steps, half| lower_half(instruction, transfer, half, steps));
}

fn lower_half(instruction: &Instruction, transfer: Transfer, half: u8, steps: &mut Steps) {
    let Instruction { sources: [address, data, second, base], result, format, .. } = instruction;
    let processor = instruction.processor;
    // gfx9 has one counter for loads and stores.
    let is_counted = *format != Format::Ds && (!result.is_present() || processor.is_gfx9());
    let loads = matches!(transfer.direction, Direction::Load);
    let first = Plan {
        transfer,
        request: transfer.request(instruction.alignment_mask, processor),
        format: *format,
        base: steps.uniform(base, 0),
        offset: instruction.offsets[0],
        address_row: row_of(address),
        address_dwords: address.dwords,
        data_row: row_of(if loads { result } else { data }),
        lds_ticket: steps.lds_operations + 1,
        is_counted: is_counted && half == 0,
        is_last_half: half + 1 == steps.halves,
        processor,
    };
    if *format == Format::Mubuf {
        return buffer::lower(instruction, first, steps);
    }
    steps.may_hold_lds_stores |=
        matches!((format, transfer.direction), (Format::Ds | Format::Flat, Direction::Store));
    let wide = steps.wide;
    let step = |plan: Plan| quick::before(plan.general_step(instruction), plan, wide);
    if !matches!(instruction.opcode.form, Form::TwoAddresses { .. }) {
        return steps.push_boxed(step(first));
    }

    let data_row =
        if loads { first.data_row + u16::from(transfer.dwords()) } else { row_of(second) };
    let second = Plan { offset: instruction.offsets[1], data_row, ..first };
    // A load that overwrites the address has to be the last.
    let is_reversed = loads && (first.data_row..data_row).contains(&first.address_row);
    let [earlier, later] = if is_reversed { [second, first] } else { [first, second] }.map(step);
    match first.joined_with(&second) {
        Some(joined) => {
            let apart: Step = Box::new(move |wave, launch| {
                earlier(wave, launch).and_then(|()| later(wave, launch))
            });
            steps.push_boxed(quick::before(apart, joined, wide));
        }
        None => [earlier, later].into_iter().for_each(|step| steps.push_boxed(step)),
    }
}

impl Plan {
    /// The one load that does what two from neighbouring addresses do.
    fn joined_with(&self, next: &Self) -> Option<Self> {
        let Self { transfer, request, .. } = *self;
        let is_one = request.access == Access::Read
            && next.offset - self.offset == i32::from(transfer.bytes)
            && request.alignment_mask < request.size;
        is_one.then_some(Self {
            transfer: Transfer { bytes: 2 * transfer.bytes, ..transfer },
            request: Request { size: 2 * request.size, ..request },
            ..*self
        })
    }

    /// The step for any addresses on any host.
    fn general_step(self, instruction: &Instruction) -> Step {
        let instruction = instruction.clone();
        Box::new(move |wave, launch| {
            wave.port.count_store(self.is_counted);
            match self.format {
                Format::Ds => self.reach_local(wave, &instruction, Space::Lds, 0),
                Format::Scratch => {
                    self.check_flat_scratch(wave)?;
                    self.reach_local(wave, &instruction, Space::Scratch, self.base.word(wave))
                }
                _ => self.reach_each_memory(wave, &instruction, launch),
            }
        })
    }

    /// Where the kernel has to set FLAT_SCRATCH itself, checks that it has.
    fn check_flat_scratch(&self, wave: &Wave) -> Outcome {
        let register = if self.processor.is_gfx9() { FLAT_SCRATCH } else { HIDDEN_FLAT_SCRATCH };
        if self.processor.sets_up_scratch() || wave.pair(register) == wave.port.scratch_address {
            return Ok(());
        }
        Err(FaultKind::ScratchNotSetUp("FLAT_SCRATCH").into())
    }

    fn reach_local(
        &self,
        wave: &mut Wave,
        instruction: &Instruction,
        space: Space,
        base: u32,
    ) -> Outcome {
        if wave.exec() != 0 {
            let addresses = wave.row(&instruction.sources[0]);
            let offset = base.wrapping_add_signed(self.offset);
            let offsets = Row::from_fn(|lane| addresses[lane].wrapping_add(offset));
            let span =
                wave.port.local_span(space, &offsets, wave.half(), wave.exec(), self.request)?;
            self.perform(wave, instruction, space, &span);
        }
        Ok(())
    }

    fn reach_each_memory(
        &self,
        wave: &mut Wave,
        instruction: &Instruction,
        launch: &Launch,
    ) -> Outcome {
        let base = self.base.pair(wave).wrapping_add_signed(self.offset.into());
        let words = &wave.rows[self.address_row.into()..][..self.address_dwords.into()];
        let addresses: [u64; LANES] = std::array::from_fn(|lane| {
            let high = words.get(1).map_or(0, |high| u64::from(high[lane]));
            (high << 32 | u64::from(words[0][lane])).wrapping_add(base)
        });
        let (mut remaining, mut reached) = (wave.exec(), [false; 3]);
        let promised = instruction.alignment_mask.into();
        port::check_alignment(|lane| addresses[lane], remaining, promised, self.request)?;
        let flat_offset = (self.format == Format::Flat).then_some(self.offset);
        while remaining != 0 {
            let (space, span) = wave.port.next_span(
                &addresses,
                wave.half(),
                remaining,
                flat_offset,
                self.request,
                launch.memory,
            )?;
            if space == Space::Scratch {
                self.check_flat_scratch(wave)?;
            }
            self.perform(wave, instruction, space, &span);
            reached[space as usize] = true;
            remaining &= !span.lanes();
        }
        if self.format == Format::Flat {
            self.count_flat(wave, instruction.result.registers(), reached);
        }
        Ok(())
    }

    fn perform(&self, wave: &mut Wave, instruction: &Instruction, space: Space, span: &Span) {
        match self.transfer.direction {
            Direction::Load => self.load(wave, space, span, None),
            Direction::Store => self.store(wave, space, span),
            Direction::Atomic(atomic) => {
                wave.port.release_before(space, span);
                atomic.execute(wave, instruction, span);
            }
        }
    }

    #[inline(always)]
    fn load(&self, wave: &mut Wave, space: Space, span: &Span, wide: Option<WideVectors>) {
        wave.port.release_before(space, span);
        let rows = &mut wave.rows[self.data_row.into()..][..span.dwords()];
        match span.size() {
            4.. => span.load(rows, wide),
            _ => self.load_narrow(span, &mut rows[0]),
        }
    }

    #[inline(always)]
    fn store(&self, wave: &mut Wave, space: Space, span: &Span) {
        let mut rows = &wave.rows[self.data_row.into()..][..span.dwords()];
        let shifted;
        if span.size() < 4 && self.transfer.part == Part::HighHalf {
            shifted = [Row::from_fn(|lane| rows[0][lane] >> 16)];
            rows = &shifted;
        }
        wave.port.store(space, span, rows, wave.lds_operations_before + self.lds_ticket);
    }

    /// A flat instruction counts on both load queues, but its data comes back only from the spaces
    /// that either half of the wave `reached`.
    fn count_flat(&self, wave: &mut Wave, result: RegisterRange, reached: [bool; 3]) {
        if !self.is_last_half {
            wave.port.reached_by_lower_half = reached;
            return;
        }
        let earlier = wave.port.reached_by_lower_half;
        let [global, lds, scratch] = std::array::from_fn(|space| reached[space] | earlier[space]);
        let blocked = |is_source| if is_source { result.clone() } else { 0..0 };
        wave.pending.issue(Queue::Lds, blocked(lds));
        if !result.is_empty() || self.processor.is_gfx9() {
            wave.pending.issue(Queue::VectorMemory, blocked(global || scratch));
        }
    }

    /// The bits of its register that a load writes.
    #[inline(always)]
    fn written_bits(&self) -> u32 {
        if self.processor.has_ecc_on() { u32::MAX } else { self.transfer.part.bits() }
    }

    #[inline(always)]
    fn load_narrow(&self, span: &Span, register: &mut Row) {
        let (transfer, loaded) = (&self.transfer, span.load_narrow());
        let spare = if transfer.signed { 32 - 8 * u32::from(transfer.bytes) } else { 0 };
        let bits = transfer.part.bits();
        let shift = bits.trailing_zeros();
        let extended = |lane: usize| ((loaded[lane] << spare) as i32 >> spare) as u32;
        let placed = Row::from_fn(|lane| extended(lane) << shift & bits);
        register.merge_bits(&placed, span.lanes(), self.written_bits());
    }
}
