//! Finds the code object behind a pointer that comes without a length.

use std::slice;

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};

use super::{Refusal, TRIPLE};
use crate::target::Target;

const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// The magic number, then the marks for 64 bits and for little-endian.
const ELF_MAGIC: &[u8] = b"\x7fELF\x02\x01";

/// The ELF file at `image`, or the one for `target` in the offload bundle there.
///
/// # Safety
/// `image` points to something that lives for `'a` and is as long as its headers say.
pub(crate) unsafe fn code_object<'a>(
    image: *const u8,
    target: &Target,
) -> Result<&'a [u8], Refusal> {
    // SAFETY: the contract above; the search stops at the first byte that differs.
    let begins_with = |magic: &[u8]| (0..magic.len()).all(|i| unsafe { *image.add(i) } == magic[i]);
    let read = |offset: u64, len: u64| {
        // SAFETY: the contract above; every range that is asked for comes from the headers.
        unsafe { slice::from_raw_parts(image.add(offset as usize), len as usize) }
    };
    if begins_with(BUNDLE_MAGIC) {
        bundle_entry(read, target)
    } else if begins_with(ELF_MAGIC) {
        whole_elf(read)
    } else {
        Err(Refusal::UnknownFormat)
    }
}

/// After the magic come a count and, for each entry, its offset, its size and its counted name.
fn bundle_entry<'a>(
    read: impl Fn(u64, u64) -> &'a [u8],
    target: &Target,
) -> Result<&'a [u8], Refusal> {
    let word = |offset| u64::from_le_bytes(read(offset, 8).try_into().expect("eight bytes"));
    let count_at = BUNDLE_MAGIC.len() as u64;
    let mut entry = count_at + 8;
    for _ in 0..word(count_at) {
        let name = read(entry + 24, word(entry + 16));
        let triple = name.strip_prefix(b"hipv4-").or(name.strip_prefix(b"hip-"));
        let id = triple.and_then(|it| it.strip_prefix(TRIPLE.as_bytes()));
        if target.accepted().iter().any(|(_, accepted)| id == Some(accepted.as_bytes())) {
            return Ok(read(word(entry), word(entry + 8)));
        }
        entry += 24 + name.len() as u64;
    }
    Err(Refusal::NoBundleEntry(target.to_string()))
}

/// As in HIP, the file ends with its last section or with its section table.
fn whole_elf<'a>(read: impl Fn(u64, u64) -> &'a [u8]) -> Result<&'a [u8], Refusal> {
    let header = FileHeader64::<Le>::parse(read(0, size_of::<FileHeader64<Le>>() as u64))?;
    let table_bytes = u64::from(header.e_shnum(Le)) * size_of::<SectionHeader64<Le>>() as u64;
    if table_bytes == 0 {
        return Err(Refusal::Missing("section headers"));
    }
    let end_of = |offset: u64, size| {
        let end = offset.checked_add(size).filter(|&end| u32::try_from(end).is_ok());
        end.ok_or_else(|| Refusal::OutsideImage("the section table or a section".into()))
    };
    let mut end = end_of(header.e_shoff(Le), table_bytes)?;
    for section in header.section_headers(Le, read(0, end))? {
        if section.sh_type(Le) != elf::SHT_NOBITS {
            end = end.max(end_of(section.sh_offset(Le), section.sh_size(Le))?);
        }
    }
    Ok(read(0, end))
}
