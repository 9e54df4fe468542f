//! The 64-byte kernel descriptor, which says how to start a kernel's waves.

use super::Processor;
use super::mode::Mode;

/// A descriptor that asks for something that this processor does not provide.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the kernel descriptor asks for {0}, which the software GPU does not provide")]
pub struct DescriptorError(&'static str);

/// The fields of a kernel descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelDescriptor {
    pub static_lds_bytes: u32,
    /// Per lane. With a dynamic stack it is only a lower bound.
    pub scratch_bytes: u32,
    pub kernarg_bytes: u32,
    /// From the descriptor's own address to the first instruction.
    pub entry_offset: i64,
    pub uses_dynamic_stack: bool,
    /// How many vector registers each lane has.
    pub vgpr_count: u32,
    /// How many accumulation registers it has besides.
    pub agpr_count: u32,
    pub(super) initial_mode: u32,
    pub(super) scratch_enabled: bool,
    pub(super) user_sgpr_count: u32,
    pub(super) wants_scratch_descriptor: bool,
    pub(super) wants_packet: bool,
    pub(super) wants_queue: bool,
    pub(super) wants_kernarg: bool,
    pub(super) wants_dispatch_id: bool,
    pub(super) wants_scratch_base: bool,
    pub(super) wants_scratch_size: bool,
    /// The first word of the arguments that waves find in registers, and how many words.
    pub(super) preloaded_arguments: [u32; 2],
    pub(super) wants_block_id: [bool; 3],
    /// How many of the thread id's x, y and z are set at launch.
    pub(super) thread_id_dimensions: u32,
}

impl KernelDescriptor {
    pub const SIZE: usize = 64;

    pub fn parse(processor: Processor, bytes: &[u8; Self::SIZE]) -> Result<Self, DescriptorError> {
        let (words, _) = bytes.as_chunks();
        let word = |offset: usize| u32::from_le_bytes(words[offset / 4]);
        let [rsrc3, rsrc1, rsrc2, properties] = [44, 48, 52, 56].map(word);
        let bit = |word: u32, index: u32| word >> index & 1 == 1;

        let refusals = [
            (!bit(properties, 10) && !processor.is_gfx9(), "waves of 64 lanes"),
            (bit(properties, 10) && processor.is_gfx9(), "waves of 32 lanes"),
            (bit(properties, 0) && processor.sets_up_scratch(), "a scratch buffer descriptor"),
            (bit(properties, 5) && processor.sets_up_scratch(), "a flat scratch base"),
            (properties >> 16 != 0 && !processor.is_cdna(), "preloaded arguments"),
            (bit(rsrc3, 16) && processor.is_cdna(), "blocks split between compute units"),
            (bit(rsrc1, 26), "saturating half-precision overflow"),
            (bit(rsrc2, 10), "workgroup information"),
            (rsrc2 >> 24 != 0, "arithmetic exceptions"),
        ];
        if let Some(&(_, what)) = refusals.iter().find(|(asked, _)| *asked) {
            return Err(DescriptorError(what));
        }

        let granule = if processor <= Processor::Gfx906 { 4 } else { 8 };
        let registers = ((rsrc1 & 63) + 1) * granule;
        let first_agpr = if processor.is_cdna() { ((rsrc3 & 63) + 1) * 4 } else { registers };
        let nan_handling = match processor {
            Processor::Gfx1201 => Mode::NAN_HANDLING,
            _ => (rsrc1 >> 21 & 1) << 8 | (rsrc1 >> 23 & 1) << 9,
        };
        Ok(Self {
            static_lds_bytes: word(0),
            scratch_bytes: word(4),
            kernarg_bytes: word(8),
            entry_offset: i64::from(word(20) as i32) << 32 | i64::from(word(16)),
            uses_dynamic_stack: bit(properties, 11),
            vgpr_count: registers.min(first_agpr).min(256),
            agpr_count: registers.saturating_sub(first_agpr).min(256),
            initial_mode: rsrc1 >> 12 & 0xff | nan_handling,
            scratch_enabled: bit(rsrc2, 0),
            user_sgpr_count: rsrc2 >> 1 & 31,
            wants_scratch_descriptor: bit(properties, 0),
            wants_packet: bit(properties, 1),
            wants_queue: bit(properties, 2),
            wants_kernarg: bit(properties, 3),
            wants_dispatch_id: bit(properties, 4),
            wants_scratch_base: bit(properties, 5),
            wants_scratch_size: bit(properties, 6),
            preloaded_arguments: [properties >> 23, properties >> 16 & 127],
            wants_block_id: [7, 8, 9].map(|index| bit(rsrc2, index)),
            thread_id_dimensions: (rsrc2 >> 11 & 3) + 1,
        })
    }
}
