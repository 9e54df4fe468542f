//! A code object's instructions, decoded once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Processor;
use super::approximation::exempt_divisions;
use super::decode::{Refusal, decode};
use super::exec::Passage;
use super::host::WideVectors;
use super::isa::Instruction;

/// The decoded instructions of one loaded code object.
pub struct Program {
    pub(super) processor: Processor,
    /// Whether any instruction names an accumulation register.
    pub(super) uses_agprs: bool,
    address: u64,
    words: Vec<u32>,
    pub(super) slots: Vec<Slot>,
    /// For each word, the index of the slot that starts there.
    starts: Vec<Option<u32>>,
    pub(super) wide_vectors: Option<WideVectors>,
}

pub(super) struct Slot {
    pub decoded: Result<Instruction, Refusal>,
    /// The passage that begins here, once a wave has begun one here.
    pub passage: OnceLock<Box<Passage>>,
    executed: AtomicBool,
    reported: AtomicBool,
    first_word: usize,
    length: usize,
}

impl Slot {
    pub fn mark_executed(&self) {
        self.executed.store(true, Relaxed);
    }
}

/// One instruction's bytes, and what the decoder makes of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decoding {
    pub processor: Processor,
    pub bytes: Vec<u8>,
    /// The instruction in LLVM's syntax, or the name of what the decoder refuses.
    pub text: Result<String, String>,
}

impl Program {
    /// Decodes `code`, the executable segment, which is loaded at device address `address`.
    /// Words that do not decode fault only if a wave reaches them.
    pub fn new(processor: Processor, code: &[u8], address: u64) -> Self {
        let words: Vec<_> = code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let (mut slots, mut starts) = (Vec::new(), vec![None; words.len()]);
        let mut add = |decoded, first_word, length| {
            let [executed, reported] = [false; 2].map(AtomicBool::new);
            let passage = OnceLock::new();
            slots.push(Slot { decoded, passage, executed, reported, first_word, length });
            slots.len() as u32 - 1
        };
        let mut at = 0;
        while at < words.len() {
            let (decoded, length) = decode(processor, &words[at..], address + 4 * at as u64);
            starts[at] = Some(add(decoded, at, length));
            at += length;
        }
        add(Err("running past the end of the code".into()), at, 0);
        exempt_divisions(slots.iter_mut().filter_map(|slot| slot.decoded.as_mut().ok()));
        let instructions = slots.iter().filter_map(|slot| slot.decoded.as_ref().ok());
        let uses_agprs = instructions.flat_map(Instruction::operands).any(|it| it.is_agpr);
        let wide_vectors = WideVectors::detect();
        Self { processor, uses_agprs, address, words, slots, starts, wide_vectors }
    }

    /// Makes it run as it would on a host that has nothing beyond SSE2.
    pub fn without_wide_vectors(mut self) -> Self {
        self.wide_vectors = None;
        self.slots.iter_mut().for_each(|slot| _ = slot.passage.take());
        self
    }

    /// Makes it a fault for the instruction at `address` to get a less aligned address. Call it
    /// before the program first runs.
    pub fn require_alignment(&mut self, address: u64, bytes: u32) {
        if let Some(index) = self.index_of(address)
            && let Ok(instruction) = &mut self.slots[index].decoded
        {
            instruction.alignment_mask = bytes.saturating_sub(1) as u8;
        }
    }

    /// Every instruction, in order.
    pub fn decodings(&self) -> impl Iterator<Item = Decoding> {
        self.slots.iter().filter(|slot| slot.length > 0).map(|slot| self.decoding(slot))
    }

    /// The instructions that waves have executed for the first time since the last call.
    pub fn newly_executed(&self) -> impl Iterator<Item = Decoding> {
        let is_new =
            |slot: &&Slot| slot.executed.load(Relaxed) && !slot.reported.swap(true, Relaxed);
        self.slots.iter().filter(is_new).map(|slot| self.decoding(slot))
    }

    fn decoding(&self, slot: &Slot) -> Decoding {
        let words = &self.words[slot.first_word..][..slot.length];
        Decoding {
            processor: self.processor,
            bytes: words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            text: slot.decoded.as_ref().map(Instruction::to_string).map_err(String::clone),
        }
    }

    /// The index of the instruction that starts at `address`.
    #[inline(always)]
    pub(super) fn index_of(&self, address: u64) -> Option<usize> {
        let offset = address.wrapping_sub(self.address);
        let start = (*self.starts.get((offset / 4) as usize)?)?;
        offset.is_multiple_of(4).then_some(start as usize)
    }

    /// The address and text of instruction `index`, for a fault.
    pub(super) fn describe(&self, index: usize) -> (u64, String) {
        let slot = &self.slots[index];
        let Decoding { bytes, text, .. } = self.decoding(slot);
        let text = text.unwrap_or_else(|_| format!("bytes {bytes:02x?}"));
        (self.address + 4 * slot.first_word as u64, text)
    }
}
