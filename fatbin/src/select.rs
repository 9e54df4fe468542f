//! Chooses the one PTX module to run out of an image.

use std::cmp::Reverse;
use std::ffi::CStr;

use ptx_link::Input;

use crate::{Entry, Error, Format, Kind, Ptx, check_size, cubin, entries, outline};

/// The best PTX in `image` for a device of this compute capability (75 for 7.5).
pub fn select_ptx(image: &[u8], capability: u32) -> Result<Ptx, Error> {
    let unnamed = |text| Ptx { text, source_name: None };
    match Format::of(image) {
        Format::FatBinary => from_entries(entries(image)?, capability),
        Format::Elf => match cubin::embedded_ptx(image)? {
            Some(text) => Ok(unnamed(text)),
            None => Err(Error::NoPtx { architectures: vec![cubin::architecture(image)?] }),
        },
        Format::Text => Ok(unnamed(decode(image)?)),
        // Its pointers mean nothing outside the process: `images_at` follows them.
        Format::Wrapper => Err(Error::UnknownFormat),
    }
}

/// The best PTX of each of the `images`, linked into one module with the device runtime.
pub fn link_ptx(images: &[&[u8]], capability: u32) -> Result<Ptx, Error> {
    let mut ptx = link_each(images, capability)?;
    ptx_link::add_device_runtime(&mut ptx.text);
    Ok(ptx)
}

fn link_each(images: &[&[u8]], capability: u32) -> Result<Ptx, Error> {
    if let [only] = images {
        return select_ptx(only, capability);
    }
    let mut modules = Vec::new();
    for image in images {
        match select_ptx(image, capability) {
            Err(Error::NoPtx { .. }) if outline(image)?.is_some_and(|it| it.is_empty) => {}
            selected => modules.push(selected?),
        }
    }
    let inputs: Vec<_> = (modules.iter())
        .map(|it| Input { name: it.source_name.as_deref().unwrap_or("<PTX>"), text: &it.text })
        .collect();
    let names: Vec<_> = modules.iter().filter_map(|it| it.source_name.as_deref()).collect();
    let source_name = (!names.is_empty()).then(|| names.join(" + "));
    Ok(Ptx { text: ptx_link::link(&inputs)?, source_name })
}

fn from_entries(mut entries: Vec<Entry<'_>>, capability: u32) -> Result<Ptx, Error> {
    entries.sort_by_key(|entry| rank(entry, capability));
    let mut architectures = Vec::new();
    for entry in entries {
        let text = match entry.kind() {
            Kind::Ptx => Some(decode(before_nul(&entry.contents()?))?),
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

fn before_nul(bytes: &[u8]) -> &[u8] {
    CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes)
}

/// PTX is ASCII, so what does not decode is in a comment, or is a fault that the parser reports.
fn decode(bytes: &[u8]) -> Result<String, Error> {
    check_size(bytes.len() as u64)?;
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    Ok(text.trim_end_matches('\0').to_owned())
}
