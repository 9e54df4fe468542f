//! Reads the ELF structure of a cubin, for its names and for the PTX that `-lineinfo` and `-G`
//! leave in it.

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use ptx_link::Input;

use crate::{Error, Outline, check_size};

pub(crate) type Header = FileHeader64<Le>;

/// A linked cubin has one such section for each input, with a number after the name.
const PTX_SECTION: &[u8] = b".nv_debug_ptx_txt";

/// How the names of the sections that hold functions and variables begin.
const DEFINING_SECTIONS: [&[u8]; 3] = [b".text.", b".nv.global", b".nv.constant3"];

/// The bit of a symbol's `st_other` that marks a kernel.
const KERNEL: u8 = 0x10;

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

pub(crate) fn is_cubin(elf: &[u8]) -> bool {
    Header::parse(elf).is_ok_and(|header| header.e_machine(Le) == elf::EM_CUDA)
}

fn sections(cubin: &[u8]) -> Result<SectionTable<'_, Header>, Error> {
    let header = Header::parse(cubin)?;
    if is_cubin(cubin) { Ok(header.sections(Le, cubin)?) } else { Err(Error::UnknownFormat) }
}

pub(crate) fn outline(cubin: &[u8]) -> Result<Outline, Error> {
    let sections = sections(cubin)?;
    let mut outline = Outline { kernels: Vec::new(), is_empty: true };
    for section in sections.iter() {
        let name = sections.section_name(Le, section)?;
        outline.is_empty &= !DEFINING_SECTIONS.iter().any(|start| name.starts_with(start));
    }
    let symbols = sections.symbols(Le, cubin, elf::SHT_SYMTAB)?;
    for symbol in symbols.iter() {
        if !symbol.is_undefined(Le) && symbol.st_other().0 & KERNEL != 0 {
            outline.kernels.push(String::from_utf8_lossy(symbols.symbol_name(Le, symbol)?).into());
        }
    }
    Ok(outline)
}

pub(crate) fn embedded_ptx(cubin: &[u8]) -> Result<Option<String>, Error> {
    let sections = sections(cubin)?;
    let mut modules = Vec::new();
    for section in sections.iter() {
        if sections.section_name(Le, section).is_ok_and(|name| name.starts_with(PTX_SECTION)) {
            let lines = section.data(Le, cubin)?;
            check_size(lines.len() as u64)?;
            // A NUL ends each line.
            modules.push(String::from_utf8_lossy(lines).replace('\0', "\n"));
        }
    }
    if modules.len() <= 1 {
        return Ok(modules.pop());
    }
    let inputs = modules.iter().map(|text| Input { name: "a module of the cubin", text });
    Ok(Some(ptx_link::link(&inputs.collect::<Vec<_>>())?))
}
