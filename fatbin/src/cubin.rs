//! Reads the ELF structure of a cubin, for the PTX that `-lineinfo` and `-G` leave in it.

use object::LittleEndian as Le;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};

use crate::Error;

pub(crate) type Header = FileHeader64<Le>;

/// A linked cubin has one such section for each input, with a number after the name.
const PTX_SECTION: &[u8] = b".nv_debug_ptx_txt";

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::DamagedCubin(error.to_string())
    }
}

/// The length of the cubin that begins with these bytes. One of its two tables comes last.
pub(crate) fn length(start: &[u8]) -> Result<usize, Error> {
    let header = Header::parse(start)?;
    let end = |offset: u64, count: u16, size: u16| {
        u32::try_from(offset).ok()?.checked_add(u32::from(count) * u32::from(size))
    };
    let sections = end(header.e_shoff(Le), header.e_shnum(Le), header.e_shentsize(Le));
    let segments = end(header.e_phoff(Le), header.e_phnum(Le), header.e_phentsize(Le));
    let length = sections.zip(segments).map(|(sections, segments)| sections.max(segments) as usize);
    length.ok_or_else(|| Error::DamagedCubin("its size is impossible".to_owned()))
}

/// 75 for `sm_75`.
pub(crate) fn architecture(cubin: &[u8]) -> Result<u32, Error> {
    let header = Header::parse(cubin)?;
    let [old_place, new_place, ..] = header.e_flags(Le).0.to_le_bytes();
    Ok(if header.e_ident.abi_version < 8 { old_place } else { new_place }.into())
}

pub(crate) fn embedded_ptx(cubin: &[u8]) -> Result<Option<String>, Error> {
    let header = Header::parse(cubin)?;
    if header.e_machine(Le) != object::elf::EM_CUDA {
        return Err(Error::UnknownFormat);
    }
    let sections = header.sections(Le, cubin)?;
    let mut modules = sections.iter().filter(|section| {
        sections.section_name(Le, section).is_ok_and(|name| name.starts_with(PTX_SECTION))
    });
    match (modules.next(), modules.next()) {
        (None, _) => Ok(None),
        // A NUL ends each line.
        (Some(only), None) => {
            Ok(Some(String::from_utf8_lossy(only.data(Le, cubin)?).replace('\0', "\n")))
        }
        (Some(_), Some(_)) => Err(Error::SeparateCompilation),
    }
}
