//! Loads, stores and atomics.
//!
//! `port` checks an instruction's addresses and splits its lanes into [`Span`]s, each within one
//! piece of host memory. What then happens to a span is the same in every address space.

mod alignment;
mod atomic;
mod held;
mod port;
mod scalar_load;
mod span;

pub use port::{Apertures, LocalMemory, MemoryPort};

use self::atomic::Atomic;
use self::port::{Request, Space};
use self::span::Span;
use super::Outcome;
use crate::machine::isa::{Action, Form, Format, Instruction, Operand, Operation};
use crate::machine::lanes::{LANES, Row};
use crate::machine::launch::Launch;
use crate::machine::pending::Queue;
use crate::machine::wave::{STAGING_ROWS, Wave};
use crate::machine::{Access, Class};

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

    #[inline(always)]
    fn request(&self) -> Request {
        let access = match self.direction {
            Direction::Load => Access::Read,
            Direction::Store => Access::Write,
            Direction::Atomic(_) => Access::Atomic,
        };
        let is_float_atomic =
            matches!(self.direction, Direction::Atomic(atomic) if atomic.is_float);
        Request { access, size: self.bytes.into(), is_float_atomic }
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

#[inline(always)]
pub fn execute(
    wave: &mut Wave,
    instruction: &Instruction,
    transfer: &Transfer,
    launch: &Launch,
) -> Outcome {
    let (request, exec) = (transfer.request(), wave.exec());
    let kind = (request.access, request.size);
    let [address, _, _, base] = &instruction.sources;
    let base = wave.scalar(base);
    if instruction.format != Format::Ds && !instruction.result.is_present() {
        wave.port.count_store();
    }

    // The addresses are copied first, since a result may overwrite their registers.
    let mut reached = [false; 3];
    if matches!(instruction.format, Format::Ds | Format::Scratch) {
        let space = if instruction.format == Format::Ds { Space::Lds } else { Space::Scratch };
        let addresses = wave.row(address);
        let is_pair = matches!(instruction.opcode.form, Form::TwoAddresses { .. });
        for element in 0..usize::from(exec != 0) << u8::from(is_pair) {
            let offset = (base as u32).wrapping_add_signed(instruction.offsets[element]);
            let offsets = Row::from_fn(|lane| addresses[lane].wrapping_add(offset));
            alignment::check(wave, launch, exec, kind, |lane| offsets[lane].into())?;
            let span = wave.port.local_span(space, &offsets, exec, request)?;
            perform(wave, instruction, transfer, space, &span, element);
        }
    } else {
        let addresses =
            wide_addresses(wave, address, base.wrapping_add_signed(instruction.offsets[0].into()));
        let flat_offset = (instruction.format == Format::Flat).then_some(instruction.offsets[0]);
        alignment::check(wave, launch, exec, kind, |lane| addresses[lane])?;
        let mut remaining = exec;
        while remaining != 0 {
            let (space, span) =
                wave.port.next_span(&addresses, remaining, flat_offset, request, launch.memory)?;
            perform(wave, instruction, transfer, space, &span, 0);
            reached[space as usize] = true;
            remaining &= !span.lanes();
        }
    }
    block_result(wave, instruction, reached);
    Ok(())
}

#[inline(always)]
fn wide_addresses(wave: &Wave, address: &Operand, base: u64) -> [u64; LANES] {
    let low = wave.vgpr(address.index);
    let high = if address.dwords == 2 { wave.vgpr(address.index + 1) } else { &Row([0; LANES]) };
    let mut addresses = [0; LANES];
    for lane in 0..LANES {
        addresses[lane] = (u64::from(high[lane]) << 32 | u64::from(low[lane])).wrapping_add(base);
    }
    addresses
}

/// Counts the instruction on the load queues and blocks its result. A flat instruction counts on
/// both, but its data comes back only from the spaces that it `reached`.
#[inline(always)]
fn block_result(wave: &mut Wave, instruction: &Instruction, reached: [bool; 3]) {
    let result = |is_source| if is_source { instruction.result.registers() } else { 0..0 };
    let [global, lds, scratch] = reached;
    let is_flat = instruction.format == Format::Flat;
    if instruction.format == Format::Ds || is_flat {
        wave.pending.issue(Queue::Lds, result(!is_flat || lds));
    }
    if instruction.format != Format::Ds && instruction.result.is_present() {
        wave.pending.issue(Queue::VectorMemory, result(!is_flat || global || scratch));
    }
}

/// `element` is 1 for the second address of a two-address instruction.
#[inline(always)]
fn perform(
    wave: &mut Wave,
    instruction: &Instruction,
    transfer: &Transfer,
    space: Space,
    span: &Span,
    element: usize,
) {
    let dwords = usize::from(transfer.dwords());
    let registers = |operand: &Operand, skipped| {
        let first = STAGING_ROWS + usize::from(operand.index) + skipped;
        first..first + dwords
    };
    match transfer.direction {
        Direction::Load => {
            wave.port.release_before(space, span);
            let rows = &mut wave.rows[registers(&instruction.result, element * dwords)];
            match transfer.bytes {
                4.. => span.load(rows),
                _ => load_narrow(transfer, span, &mut rows[0]),
            }
        }
        Direction::Store => {
            let mut rows = &wave.rows[registers(&instruction.sources[1 + element], 0)];
            let shifted;
            if transfer.part == Part::HighHalf {
                shifted = [Row::from_fn(|lane| rows[0][lane] >> 16)];
                rows = &shifted;
            }
            wave.port.store(space, span, rows, wave.pending.issued(Queue::Lds) + 1);
        }
        Direction::Atomic(atomic) => {
            wave.port.release_before(space, span);
            atomic.execute(wave, instruction, span);
        }
    }
}

#[inline(always)]
fn load_narrow(transfer: &Transfer, span: &Span, register: &mut Row) {
    let mut loaded = [Row::default()];
    span.load(&mut loaded);
    let spare = if transfer.signed { 32 - 8 * u32::from(transfer.bytes) } else { 0 };
    let (shift, bits) = match transfer.part {
        Part::Whole => (0, u32::MAX),
        Part::LowHalf => (0, 0xffff),
        Part::HighHalf => (16, 0xffff << 16),
    };
    let placed =
        Row::from_fn(|lane| (((loaded[0][lane] << spare) as i32 >> spare) << shift) as u32);
    register.merge_bits(&placed, span.lanes(), bits);
}
