//! Says what an image defines without its PTX, from the ELF tables of its cubins.

use crate::{Error, Format, Kind, cubin, entries};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub kernels: Vec<String>,
    /// It has no kernel, function or variable, so no program has a reason to load it. nvcc links
    /// one such image into every executable.
    pub is_empty: bool,
}

/// The outline of an image's first cubin, if it has one.
pub fn outline(image: &[u8]) -> Result<Option<Outline>, Error> {
    match Format::of(image) {
        Format::Elf => cubin::outline(image).map(Some),
        Format::FatBinary => {
            let entries = entries(image)?;
            if entries.is_empty() {
                return Ok(Some(Outline { kernels: Vec::new(), is_empty: true }));
            }
            let first = entries.into_iter().find(|entry| entry.kind() == Kind::Cubin);
            first.map(|entry| cubin::outline(&entry.contents()?)).transpose()
        }
        Format::Text | Format::Wrapper => Ok(None),
    }
}
