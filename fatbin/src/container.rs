//! Reads a fat binary: a header, then entries that lie end to end, each perhaps compressed.

use std::borrow::Cow;
use std::io::Read;

use object::{LittleEndian as Le, U16, U32, U64, pod};
use ruzstd::decoding::StreamingDecoder;

use crate::{Error, Format, MOST_BYTES, check_size};

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
/// The targets written with `a` or `f`, such as `compute_90a`.
const NOT_PORTABLE: u64 = 0x10_0000 | 0x20_0000;

/// No byte of an LZ4 block stands for more than this many.
const LZ4_GREATEST_RATIO: usize = 255;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Header {
    magic: U32<Le>,
    version: U16<Le>,
    header_size: U16<Le>,
    entries_size: U64<Le>,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct EntryHeader {
    kind: U16<Le>,
    version: U16<Le>,
    header_size: U32<Le>,
    padded_size: U64<Le>,
    compressed_size: U32<Le>,
    options_offset: U32<Le>,
    code_version: U32<Le>,
    architecture: U32<Le>,
    name_offset: U32<Le>,
    name_size: U32<Le>,
    flags: U64<Le>,
    reserved: U64<Le>,
    decompressed_size: U64<Le>,
}

// SAFETY: both are made of byte arrays alone, so they have no padding and no invalid value.
#[allow(unsafe_code)]
unsafe impl pod::Pod for Header {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl pod::Pod for EntryHeader {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ptx,
    Cubin,
    /// Such as the input of link-time optimisation.
    Other,
}

/// One form of the module, for one architecture.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    fields: &'a EntryHeader,
    header: &'a [u8],
    payload: &'a [u8],
}

pub(crate) fn damaged(problem: impl ToString) -> Error {
    Error::DamagedContainer(problem.to_string())
}

/// The length of the fat binary that begins with these bytes.
pub(crate) fn length(start: &[u8]) -> Result<usize, Error> {
    let header = header(start)?;
    let length = header.entries_size.get(Le).checked_add(header.header_size.get(Le).into());
    // No address space is larger.
    let plausible = length.filter(|length| *length < 1 << 47);
    plausible.map(|length| length as usize).ok_or_else(|| damaged("its size is impossible"))
}

fn header(image: &[u8]) -> Result<&Header, Error> {
    let (header, _) =
        pod::from_bytes::<Header>(image).map_err(|()| damaged("its header is cut short"))?;
    match (header.version.get(Le), usize::from(header.header_size.get(Le))) {
        (1, size) if size >= size_of::<Header>() => Ok(header),
        (1, _) => Err(damaged("its header is too small")),
        (version, _) => Err(damaged(format_args!("its version is {version}, not 1"))),
    }
}

/// The fat binary with which `bytes` begin.
fn first(bytes: &[u8]) -> Result<&[u8], Error> {
    bytes.get(..length(bytes)?).ok_or_else(|| damaged("it is shorter than its header says"))
}

/// The fat binaries that lie end to end in `bytes`, with zeros between them, and what follows.
pub(crate) fn split(mut bytes: &[u8]) -> Result<(Vec<&[u8]>, &[u8]), Error> {
    let mut found = Vec::new();
    loop {
        bytes = &bytes[bytes.iter().take_while(|byte| **byte == 0).count()..];
        if Format::of(bytes) != Format::FatBinary {
            return Ok((found, bytes));
        }
        let fat_binary = first(bytes)?;
        bytes = &bytes[fat_binary.len()..];
        found.push(fat_binary);
    }
}

/// The entries of the fat binary with which `image` begins.
pub fn entries(image: &[u8]) -> Result<Vec<Entry<'_>>, Error> {
    let mut rest = &first(image)?[header(image)?.header_size.get(Le).into()..];
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let entry = Entry::split_off(&mut rest);
        let number = entries.len();
        entries.push(entry.ok_or_else(|| damaged(format_args!("entry {number} does not fit")))?);
    }
    Ok(entries)
}

impl<'a> Entry<'a> {
    fn split_off(rest: &mut &'a [u8]) -> Option<Self> {
        let (fields, _) = pod::from_bytes::<EntryHeader>(rest).ok()?;
        let header = rest.split_off(..fields.header_size.get(Le) as usize)?;
        let payload = rest.split_off(..fields.padded_size.get(Le) as usize)?;
        (header.len() >= size_of::<EntryHeader>()).then_some(Self { fields, header, payload })
    }

    pub fn kind(&self) -> Kind {
        match self.fields.kind.get(Le) {
            1 => Kind::Ptx,
            2 => Kind::Cubin,
            _ => Kind::Other,
        }
    }

    /// 75 for `compute_75` or `sm_75`.
    pub fn architecture(&self) -> u32 {
        self.fields.architecture.get(Le)
    }

    /// Whether the code is also meant for later architectures.
    pub fn is_portable(&self) -> bool {
        self.fields.flags.get(Le) & NOT_PORTABLE == 0
    }

    pub fn source_name(&self) -> Option<String> {
        let name = self.header.get(self.fields.name_offset.get(Le) as usize..)?;
        let name = name.get(..self.fields.name_size.get(Le) as usize)?;
        (!name.is_empty()).then(|| String::from_utf8_lossy(name).into_owned())
    }

    /// The payload, decompressed.
    pub fn contents(&self) -> Result<Cow<'a, [u8]>, Error> {
        let decompress = match self.fields.flags.get(Le) & (LZ4 | ZSTD) {
            0 => return Ok(self.payload.into()),
            LZ4 => decompress_lz4,
            ZSTD => decompress_zstd,
            _ => return Err(damaged("an entry claims two kinds of compression")),
        };
        let compressed = self.payload.get(..self.fields.compressed_size.get(Le) as usize);
        let compressed = compressed.ok_or_else(|| damaged("compressed data overruns its entry"))?;
        let size = self.fields.decompressed_size.get(Le);
        check_size(size)?;
        let size = size as usize;
        let contents = decompress(compressed, size)
            .map_err(|cause| damaged(format_args!("an entry does not decompress ({cause})")))?;
        if contents.len() != size {
            return Err(damaged("an entry decompresses to another size than it states"));
        }
        Ok(contents.into())
    }
}

// A damaged size must not decide how much either of these allocates.

fn decompress_lz4(block: &[u8], size: usize) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    Ok(lz4_flex::block::decompress(block, size.min(block.len() * LZ4_GREATEST_RATIO))?)
}

fn decompress_zstd(frame: &[u8], size: usize) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let mut contents = Vec::new();
    // A frame's window can be as large as its contents.
    StreamingDecoder::new_with_max_window_size(frame, MOST_BYTES)?
        .take(size as u64 + 1)
        .read_to_end(&mut contents)?;
    Ok(contents)
}
