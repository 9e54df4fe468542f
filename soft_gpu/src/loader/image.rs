//! Lays a code object's segments out in device memory, and relocates them.

use std::ops::Range;

use object::{Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable};
use object::{Relocation, RelocationFlags, RelocationTarget};

use super::{Elf, Refusal};
use crate::machine::{Processor, Program};
use crate::memory::{Allocation, Kind, Pages};

const R_AMDGPU_ABS32_LO: u32 = 1;
const R_AMDGPU_ABS32_HI: u32 = 2;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_ABS32: u32 = 6;
const R_AMDGPU_RELATIVE64: u32 = 13;

/// ROCm's loader allocates in these units, and a scalar load may read to the end of one.
const GRANULE: u64 = 256;

/// All the segments, in one zeroed allocation that spans the first to the last.
pub(super) struct Image {
    pages: Pages,
    /// The addresses, as the file counts them, that the pages stand for.
    span: Range<u64>,
    code: Range<u64>,
    first_writable: u64,
}

impl Image {
    pub(super) fn map(elf: &Elf<'_>) -> Result<Self, Refusal> {
        let ranges = |select: fn(object::Permissions) -> bool| {
            let segments = elf.segments().filter(move |segment| select(segment.permissions()));
            segments.map(|it| it.address()..it.address().saturating_add(it.size()))
        };
        let all = ranges(|_| true).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let all = all.ok_or(Refusal::Missing("loadable segment"))?;
        let end = all.end.checked_next_multiple_of(GRANULE).unwrap_or(u64::MAX);
        let span = all.start - all.start % GRANULE..end;

        // Only what the file holds is code, however large the segment claims to be in memory.
        let mut executable = elf.segments().filter(|it| it.permissions().executable());
        let code = executable.next().map_or(span.start..span.start, |it| {
            it.address()..it.address().saturating_add(it.file_range().1)
        });
        if executable.next().is_some() {
            return Err(Refusal::SplitCode);
        }
        let first_writable = ranges(|it| it.writable()).map(|it| it.start).min().unwrap_or(end);
        let len = span.end - span.start;
        let pages = Pages::new(len as usize).map_err(|_| Refusal::OutOfMemory(len))?;

        let mut image = Self { pages, span, code, first_writable };
        for segment in elf.segments() {
            image.write(segment.address(), segment.data()?, "a segment's contents")?;
        }
        for (place, relocation) in elf.dynamic_relocations().into_iter().flatten() {
            image.relocate(elf, place, &relocation)?;
        }
        Ok(image)
    }

    /// Where an address of the file's is on the device.
    pub(super) fn device_address(&self, address: u64) -> u64 {
        address.wrapping_sub(self.span.start).wrapping_add(self.pages.start() as u64)
    }

    pub(super) fn is_code(&self, address: u64) -> bool {
        self.code.contains(&address)
    }

    /// The `len` bytes at an address of the file's, which a refusal would call `what`.
    pub(super) fn bytes(
        &mut self,
        address: u64,
        len: usize,
        what: &str,
    ) -> Result<&mut [u8], Refusal> {
        let offset = address.wrapping_sub(self.span.start) as usize;
        let bytes = self.pages.bytes_mut().get_mut(offset..).and_then(|rest| rest.get_mut(..len));
        bytes.ok_or_else(|| Refusal::OutsideImage(what.into()))
    }

    pub(super) fn decode(&mut self, processor: Processor) -> Result<Program, Refusal> {
        let Range { start, end } = self.code;
        let address = self.device_address(start);
        Ok(Program::new(processor, self.bytes(start, (end - start) as usize, "the code")?, address))
    }

    pub(super) fn into_allocation(self) -> Allocation {
        let read_only = (self.first_writable - self.span.start) as usize;
        Allocation::new(self.pages, Kind::Image { read_only })
    }

    fn write(&mut self, address: u64, bytes: &[u8], what: &str) -> Result<(), Refusal> {
        self.bytes(address, bytes.len(), what)?.copy_from_slice(bytes);
        Ok(())
    }

    fn relocate(
        &mut self,
        elf: &Elf<'_>,
        place: u64,
        relocation: &Relocation,
    ) -> Result<(), Refusal> {
        let unsupported = || Refusal::Relocation(relocation.flags());
        let RelocationFlags::Elf { r_type } = relocation.flags() else { return Err(unsupported()) };
        let target = match (r_type.0, relocation.target(), elf.dynamic_symbol_table()) {
            (R_AMDGPU_RELATIVE64, ..) => 0,
            (_, RelocationTarget::Symbol(index), Some(symbols)) => {
                symbols.symbol_by_index(index)?.address()
            }
            _ => return Err(unsupported()),
        };
        let value = self.device_address(target).wrapping_add_signed(relocation.addend());
        let value = value.to_le_bytes();
        let bytes = match r_type.0 {
            R_AMDGPU_ABS64 | R_AMDGPU_RELATIVE64 => &value[..],
            R_AMDGPU_ABS32 | R_AMDGPU_ABS32_LO => &value[..4],
            R_AMDGPU_ABS32_HI => &value[4..],
            _ => return Err(unsupported()),
        };
        self.write(place, bytes, "a relocation")
    }
}
