//! The argument segment and the dispatch packet, which a kernel reads from memory.

use std::ffi::c_void;
use std::slice;

use hip_api::{LAUNCH_PARAM_BUFFER_POINTER, LAUNCH_PARAM_BUFFER_SIZE, LAUNCH_PARAM_END};

use super::{BadLaunch, Shape};
use crate::loader::{ArgumentKind, KernelMetadata};
use crate::machine::{Dispatch, Region};

/// Fills all that the metadata does not list. As a pointer it is invalid, and as a count huge.
const POISON: u8 = 0xcd;
/// Scalar loads may run to the end of a cache line.
const CACHE_LINE: usize = 64;
/// HIP always launches in three dimensions.
const DIMENSIONS: u16 = 3;

/// The two forms in which a launch takes its arguments. An unused one is null.
#[derive(Clone, Copy)]
pub(crate) struct Arguments {
    /// A pointer to each argument.
    pub(crate) parameters: *const *const c_void,
    /// One buffer, already laid out.
    pub(crate) extra: *const *const c_void,
}

/// Aligned bytes that a kernel may read.
pub(super) struct Segment {
    storage: Vec<u8>,
    offset: usize,
    len: usize,
}

impl Segment {
    fn poisoned(len: usize, alignment: usize) -> Self {
        let (len, alignment) = (len.next_multiple_of(CACHE_LINE), alignment.max(CACHE_LINE));
        let storage = vec![POISON; len + alignment];
        Self { offset: storage.as_ptr().align_offset(alignment), storage, len }
    }

    /// As in HIP, arguments are copied one by one, at the offsets that the metadata gives.
    ///
    /// # Safety
    /// `arguments` is as `hipModuleLaunchKernel` requires for this kernel.
    pub(super) unsafe fn kernarg(
        kernel: &KernelMetadata,
        shape: &Shape,
        arguments: Arguments,
    ) -> Result<Self, BadLaunch> {
        // SAFETY: the contract above.
        let buffer = unsafe { arguments.buffer() }?;
        let explicit = || kernel.arguments.iter().filter(|argument| argument.is_explicit());
        if let Some(buffer) = buffer.filter(|it| !it.is_empty() && explicit().next().is_none()) {
            return Err(BadLaunch::UnwantedArguments(buffer.len()));
        }

        let mut segment =
            Self::poisoned(kernel.kernarg_bytes as usize, kernel.kernarg_alignment as usize);
        for (index, argument) in explicit().enumerate() {
            let value = match buffer {
                Some(buffer) => buffer.get(argument.range()),
                // SAFETY: the contract above.
                None => unsafe { arguments.parameter(index, argument.size as usize) },
            };
            segment.write(argument.range().start, value.ok_or(BadLaunch::MissingArgument(index))?);
        }
        for argument in &kernel.arguments {
            if let Some(value) = hidden_value(argument.kind, shape) {
                let bytes = u64::from(value).to_le_bytes();
                segment.write(argument.range().start, &bytes[..argument.range().len().min(8)]);
            }
        }
        Ok(segment)
    }

    /// Room for HSA's `hsa_kernel_dispatch_packet_t`.
    pub(super) fn packet() -> Self {
        Self::poisoned(64, 64)
    }

    /// Fills in the packet's fields, but for its header and its completion signal.
    pub(super) fn describe(&mut self, dispatch: &Dispatch) {
        self.write(2, &DIMENSIONS.to_le_bytes());
        // HSA reserves these bytes as zero, and LLVM reads them along with the block's depth.
        self.write(10, &[0; 2]);
        for (axis, (blocks, threads)) in dispatch.grid.iter().zip(dispatch.block).enumerate() {
            self.write(4 + 2 * axis, &(threads as u16).to_le_bytes());
            self.write(12 + 4 * axis, &(blocks * threads).to_le_bytes());
        }
        self.write(24, &dispatch.scratch_bytes.to_le_bytes());
        self.write(28, &dispatch.lds_bytes.to_le_bytes());
        self.write(32, &dispatch.descriptor_address.to_le_bytes());
        self.write(40, &dispatch.kernarg_address.to_le_bytes());
    }

    pub(super) fn region(&self) -> Region {
        let start = self.storage[self.offset..].as_ptr() as u64;
        Region { start, len: self.len as u64, read_only: true, fine_grained: false }
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.storage[self.offset + offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl Arguments {
    /// The buffer that `extra` describes, if that form is used.
    ///
    /// # Safety
    /// `extra` is null or a list that is valid up to its first unexpected key.
    unsafe fn buffer<'a>(self) -> Result<Option<&'a [u8]>, BadLaunch> {
        if self.extra.is_null() {
            return Ok(None);
        }
        if !self.parameters.is_null() {
            return Err(BadLaunch::TwoArgumentForms);
        }
        // SAFETY: the contract above; entries are read in order, up to the first that is wrong.
        let entry = |index| unsafe { *self.extra.add(index) };
        let well_formed = entry(0) as usize == LAUNCH_PARAM_BUFFER_POINTER
            && !entry(1).is_null()
            && entry(2) as usize == LAUNCH_PARAM_BUFFER_SIZE
            && !entry(3).is_null()
            && entry(4) as usize == LAUNCH_PARAM_END;
        if !well_formed {
            return Err(BadLaunch::MalformedExtra);
        }
        // SAFETY: a well-formed list holds a buffer and a pointer to its size.
        Ok(Some(unsafe { slice::from_raw_parts(entry(1).cast(), *entry(3).cast()) }))
    }

    /// # Safety
    /// `parameters` is null, or its entry `index` is null or points to `size` bytes.
    unsafe fn parameter<'a>(self, index: usize, size: usize) -> Option<&'a [u8]> {
        // SAFETY: the contract above.
        let value = (!self.parameters.is_null()).then(|| unsafe { *self.parameters.add(index) })?;
        // SAFETY: the contract above.
        (!value.is_null()).then(|| unsafe { slice::from_raw_parts(value.cast(), size) })
    }
}

fn hidden_value(kind: ArgumentKind, shape: &Shape) -> Option<u32> {
    use ArgumentKind::*;
    Some(match kind {
        ByValue | GlobalBuffer | HiddenNone => return None,
        HiddenBlockCountX => shape.grid[0],
        HiddenBlockCountY => shape.grid[1],
        HiddenBlockCountZ => shape.grid[2],
        HiddenGroupSizeX => shape.block[0],
        HiddenGroupSizeY => shape.block[1],
        HiddenGroupSizeZ => shape.block[2],
        HiddenGridDims => DIMENSIONS.into(),
        HiddenDynamicLdsSize => shape.dynamic_lds_bytes,
        // A HIP grid is a whole number of blocks, and starts at the origin.
        HiddenRemainderX | HiddenRemainderY | HiddenRemainderZ => 0,
        HiddenGlobalOffsetX | HiddenGlobalOffsetY | HiddenGlobalOffsetZ => 0,
        // The device offers none of these services, so a kernel that uses one faults on null.
        HiddenPrintfBuffer | HiddenHostcallBuffer | HiddenHeapV1 | HiddenQueuePtr => 0,
        HiddenDefaultQueue | HiddenCompletionAction | HiddenMultigridSyncArg => 0,
    })
}
