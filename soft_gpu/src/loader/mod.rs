//! Loads a code object, and refuses one that HIP or ROCm's loader would refuse.

pub(crate) mod container;
mod image;
mod metadata;
mod refusal;

use std::collections::BTreeMap;
use std::sync::Arc;

use hip_api::{AccessSite, SITES_SECTION};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{
    LittleEndian as Le, Object, ObjectSection, ObjectSymbol, SymbolKind, SymbolScope, elf,
};

use image::Image;
use metadata::Metadata;
pub(crate) use metadata::{Argument, ArgumentKind, KernelMetadata};
pub(crate) use refusal::Refusal;

use crate::machine::{KernelDescriptor, Processor, Program};
use crate::memory::Allocation;
use crate::properties::{LDS_BYTES, MAX_THREADS_PER_BLOCK};
use crate::target::Target;

type Elf<'data> = ElfFile64<'data, Le>;

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;
const TRIPLE: &str = "amdgcn-amd-amdhsa--";
const ENTRY_ALIGNMENT: u64 = 256;
/// What HIP's pool of argument memory holds.
const MAX_KERNARG_BYTES: u32 = 1 << 20;

pub(crate) struct CodeObject {
    pub(crate) image: Allocation,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) variables: BTreeMap<String, Variable>,
}

pub(crate) struct Kernel {
    pub(crate) processor: Processor,
    pub(crate) metadata: KernelMetadata,
    pub(crate) descriptor: KernelDescriptor,
    pub(crate) descriptor_address: u64,
    pub(crate) program: Arc<Program>,
    /// By a memory instruction's address, where its compiler says that it comes from.
    pub(crate) places: Arc<BTreeMap<u64, u32>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub(crate) address: usize,
    pub(crate) size: usize,
}

impl CodeObject {
    pub(crate) fn load(file: &[u8], gpu: &Target) -> Result<Self, Refusal> {
        let elf = Elf::parse(file)?;
        let (metadata_version, id) = check_header(&elf, gpu)?;
        let hardware = gpu.hardware.name();
        let processor =
            gpu.runs_as().ok_or_else(|| Refusal::OtherFamily { id: id.clone(), hardware })?;
        let Metadata { version, target, kernels } = read_metadata(&elf)?;
        if version != metadata_version || id_in(&target) != Some(&id) {
            return Err(Refusal::MetadataMismatch { version, target });
        }
        let mut objects = exported_objects(&elf)?;
        let mut image = Image::map(&elf)?;
        let (mut program, mut places) = (image.decode(processor)?, BTreeMap::new());
        let sites = elf.section_by_name(SITES_SECTION).map_or(Ok(&[][..]), |it| it.data())?;
        for site in AccessSite::all_in(sites) {
            program.require_alignment(image.device_address(site.address), site.alignment);
            places.insert(image.device_address(site.address), site.place);
        }
        let code = (Arc::new(program), Arc::new(places));

        let kernels = kernels
            .into_iter()
            .map(|metadata| {
                let descriptor = objects.remove(metadata.symbol.as_str());
                Kernel::load(processor, metadata, descriptor, &mut image, code.clone())
            })
            .collect::<Result<_, _>>()?;
        let variables = objects
            .into_iter()
            .map(|(name, Symbol { address, size })| {
                image.bytes(address, size, name)?;
                let address = image.device_address(address) as usize;
                Ok((name.to_owned(), Variable { address, size }))
            })
            .collect::<Result<_, Refusal>>()?;
        Ok(Self { image: image.into_allocation(), kernels, variables })
    }
}

impl Kernel {
    fn load(
        processor: Processor,
        metadata: KernelMetadata,
        descriptor: Option<Symbol>,
        image: &mut Image,
        (program, places): (Arc<Program>, Arc<BTreeMap<u64, u32>>),
    ) -> Result<Self, Refusal> {
        let kernel = || metadata.name.clone();
        let refuse = |problem| Refusal::Kernel { kernel: kernel(), problem };
        let address = descriptor.ok_or_else(|| refuse("has no exported descriptor"))?.address;
        let bytes = &*image.bytes(address, KernelDescriptor::SIZE, &metadata.symbol)?;
        let descriptor =
            KernelDescriptor::parse(processor, bytes.try_into().expect("the size asked for"))
                .map_err(|error| Refusal::Descriptor { kernel: kernel(), error })?;

        let entry = address.wrapping_add_signed(descriptor.entry_offset);
        let fits = |argument: &Argument| argument.range().end <= metadata.kernarg_bytes as usize;
        let rules = [
            (address.is_multiple_of(KernelDescriptor::SIZE as u64), "has a misaligned descriptor"),
            (image.is_code(entry), "has its entry point outside the code"),
            (entry.is_multiple_of(ENTRY_ALIGNMENT), "has a misaligned entry point"),
            (metadata.wave_size == processor.wave_size(), "is compiled for waves of another size"),
            (
                (1..=MAX_THREADS_PER_BLOCK).contains(&metadata.max_threads),
                "has an impossible `.max_flat_workgroup_size`",
            ),
            (metadata.static_lds_bytes <= LDS_BYTES, "needs more LDS than a block can have"),
            (metadata.kernarg_bytes <= MAX_KERNARG_BYTES, "has too large an argument segment"),
            (
                metadata.kernarg_alignment.is_power_of_two()
                    && metadata.kernarg_alignment <= MAX_KERNARG_BYTES,
                "has an impossible `.kernarg_segment_align`",
            ),
            (metadata.arguments.iter().all(fits), "has an argument outside its argument segment"),
        ];
        if let Some(&(_, problem)) = rules.iter().find(|(holds, _)| !holds) {
            return Err(refuse(problem));
        }
        let descriptor_address = image.device_address(address);
        Ok(Self { processor, metadata, descriptor, descriptor_address, program, places })
    }
}

/// The processor and features in the metadata's target. LLVM after release 22, which Triton
/// carries, spells a triple such as `amdgpu11.00-amd-amdhsa-unknown`.
fn id_in(target: &str) -> Option<&str> {
    let newer = || Some(target.strip_prefix("amdgpu")?.split_once("-amd-amdhsa-unknown-")?.1);
    target.strip_prefix(TRIPLE).or_else(newer)
}

/// Returns the version of the metadata, and the processor and features, that go with the header.
fn check_header(elf: &Elf<'_>, gpu: &Target) -> Result<([u32; 2], String), Refusal> {
    let header = elf.elf_header();
    let ident = header.e_ident();
    if header.e_machine(Le) != elf::EM_AMDGPU || ident.os_abi.0 != ELFOSABI_AMDGPU_HSA {
        return Err(Refusal::NotAmdgpu);
    }
    if header.e_type(Le) != elf::ET_DYN {
        return Err(Refusal::NotLinked);
    }
    let flags = header.e_flags(Le).0;
    let Some((_, id)) = gpu.accepted().into_iter().find(|(accepted, _)| *accepted == flags) else {
        return Err(Refusal::OtherProcessor { flags, target: gpu.to_string() });
    };
    match ident.abi_version {
        2 => Ok(([1, 1], id)),
        3 | 4 => Ok(([1, 2], id)),
        other => Err(Refusal::AbiVersion(other)),
    }
}

/// Linking several objects leaves several notes, of which HIP reads only one.
fn read_metadata(elf: &Elf<'_>) -> Result<Metadata, Refusal> {
    let mut found = Vec::new();
    for header in elf.elf_program_headers() {
        for note in header.notes(Le, elf.data())?.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(Le).0 == NT_AMDGPU_METADATA {
                found.push(note.desc());
            }
        }
    }
    match found[..] {
        [note] => Ok(rmp_serde::from_slice(note)?),
        _ => Err(Refusal::Missing("single metadata note")),
    }
}

/// A data symbol, at an address of the file's.
struct Symbol {
    address: u64,
    size: usize,
}

/// The kernel descriptors and variables that HIP can look up. Hidden ones it cannot.
fn exported_objects<'data>(elf: &Elf<'data>) -> Result<BTreeMap<&'data str, Symbol>, Refusal> {
    if elf.symbol_table().is_none() {
        return Err(Refusal::Missing("`.symtab`"));
    }
    if let Some(symbol) = elf.symbols().chain(elf.dynamic_symbols()).find(|it| it.is_undefined()) {
        return Err(Refusal::Undefined(symbol.name()?.to_owned()));
    }
    elf.symbols()
        .filter(|it| it.kind() == SymbolKind::Data && it.scope() == SymbolScope::Dynamic)
        .map(|it| Ok((it.name()?, Symbol { address: it.address(), size: it.size() as usize })))
        .collect()
}
