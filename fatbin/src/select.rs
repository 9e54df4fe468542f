//! Chooses the one PTX module to run out of an image.

use std::cmp::Reverse;

use crate::{Entry, Error, Format, Kind, Ptx, cubin, entries};

/// The best PTX in `image` for a device of this compute capability (75 for 7.5).
pub fn select_ptx(image: &[u8], capability: u32) -> Result<Ptx, Error> {
    let unnamed = |text| Ptx { text, source_name: None };
    match Format::of(image) {
        Format::FatBinary => from_entries(entries(image)?, capability),
        Format::Cubin => match cubin::embedded_ptx(image)? {
            Some(text) => Ok(unnamed(text)),
            None => Err(Error::NoPtx { architectures: vec![cubin::architecture(image)?] }),
        },
        Format::Text => Ok(unnamed(text_before_nul(image))),
        // Its pointers mean nothing outside the process: `image_at` follows them.
        Format::Wrapper => Err(Error::UnknownFormat),
    }
}

fn from_entries(mut entries: Vec<Entry<'_>>, capability: u32) -> Result<Ptx, Error> {
    entries.sort_by_key(|entry| rank(entry, capability));
    let mut architectures = Vec::new();
    for entry in entries {
        let text = match entry.kind() {
            Kind::Ptx => Some(text_before_nul(&entry.contents()?)),
            Kind::Cubin => cubin::embedded_ptx(&entry.contents()?)?,
            Kind::Other => continue,
        };
        match text {
            Some(text) => return Ok(Ptx { text, source_name: entry.source_name() }),
            None => architectures.push(entry.architecture()),
        }
    }
    architectures.sort_unstable();
    architectures.dedup();
    Err(Error::NoPtx { architectures })
}

/// Lower is better. NVIDIA's driver takes the newest PTX that is not above the device. Some
/// packages carry only newer PTX, and the oldest of that is the likeliest to translate.
fn rank(entry: &Entry<'_>, capability: u32) -> impl Ord + use<> {
    let architecture = entry.architecture();
    let suits = entry.is_portable() && architecture <= capability;
    (Reverse(suits), entry.kind() != Kind::Ptx, architecture.abs_diff(capability))
}

fn text_before_nul(bytes: &[u8]) -> String {
    let text = bytes.split(|byte| *byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).into_owned()
}
