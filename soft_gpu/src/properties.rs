//! What a GPU says about itself: each processor has the limits of one card that is built on it.

use std::ffi::c_int;

use hip_api::{DeviceAttribute, DeviceProperties, FunctionAttribute, Status};

use crate::error::{Result, require};
use crate::loader::Kernel;
use crate::machine::Processor;
use crate::target::Target;

pub(crate) const NAME: &str = "cuprous software GPU";
pub(crate) const MAX_THREADS_PER_BLOCK: u32 = 1024;
pub(crate) const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65536, 65536];
pub(crate) const LDS_BYTES: u32 = 64 << 10;
/// Few, since programs size their grids by this count and the host has to run them.
pub(crate) const MULTIPROCESSORS: u32 = 4;

const LDS_GRANULE: usize = 512;
const GFX9_SGPRS_PER_SIMD: u32 = 800;
const SIMDS_PER_MULTIPROCESSOR: u32 = 4;

struct Card {
    waves_per_simd: u32,
    vgprs_per_simd: u32,
    vgpr_granule: u32,
    megahertz: c_int,
    memory_megahertz: c_int,
    bus_bits: c_int,
    l2_mebibytes: c_int,
}

/// Radeon VII, Instinct MI210 and MI300X, Radeon RX 6900 XT, RX 7900 XTX and RX 9070 XT.
fn card(processor: Processor) -> Card {
    let ([waves_per_simd, vgprs_per_simd, vgpr_granule], clocks_bus_and_cache) = match processor {
        Processor::Gfx900 | Processor::Gfx906 => ([10, 256, 4], [1800, 1000, 4096, 4]),
        Processor::Gfx90a => ([8, 512, 8], [1700, 1600, 4096, 8]),
        Processor::Gfx942 => ([8, 512, 8], [2100, 1300, 8192, 4]),
        Processor::Gfx1030 => ([16, 1024, 16], [2250, 1000, 256, 4]),
        Processor::Gfx1100 | Processor::Gfx1151 => ([16, 1536, 24], [2500, 1250, 384, 6]),
        Processor::Gfx1201 => ([16, 1536, 24], [2400, 1250, 256, 8]),
    };
    let [megahertz, memory_megahertz, bus_bits, l2_mebibytes] = clocks_bus_and_cache;
    Card {
        waves_per_simd,
        vgprs_per_simd,
        vgpr_granule,
        megahertz,
        memory_megahertz,
        bus_bits,
        l2_mebibytes,
    }
}

pub(crate) fn properties(target: &Target, slot: u8, total_memory: usize) -> DeviceProperties {
    let (card, wave_size) = (card(target.hardware), target.hardware.wave_size());
    let architecture = target.to_string();
    let mut it = DeviceProperties::ZEROED;
    it.name[..NAME.len()].copy_from_slice(NAME.as_bytes());
    it.architecture[..architecture.len()].copy_from_slice(architecture.as_bytes());
    it.uuid = *b"cuprous-soft-gpu";
    it.uuid[15] += slot;
    (it.major, it.minor) = target.version();
    it.pci_bus_id = 1 + c_int::from(slot);

    it.warp_size = wave_size as c_int;
    it.max_threads_per_block = MAX_THREADS_PER_BLOCK as c_int;
    it.max_block = [it.max_threads_per_block; 3];
    it.max_grid = MAX_GRID.map(|blocks| blocks as c_int);
    it.shared_memory_per_block = LDS_BYTES as usize;
    it.registers_per_block = 64 << 10;
    it.max_threads_per_multiprocessor =
        (SIMDS_PER_MULTIPROCESSOR * card.waves_per_simd * wave_size) as c_int;
    it.multiprocessor_count = MULTIPROCESSORS as c_int;
    it.clock_rate = 1000 * card.megahertz;

    it.total_memory = total_memory;
    it.max_pitch = c_int::MAX as usize;
    it.memory_clock_rate = 1000 * card.memory_megahertz;
    it.memory_bus_width = card.bus_bits;
    it.l2_cache_size = card.l2_mebibytes << 20;
    (it.can_map_host_memory, it.unified_addressing, it.managed_memory) = (1, 1, 1);
    it
}

pub(crate) fn attribute(
    hardware: Processor,
    it: &DeviceProperties,
    attribute: DeviceAttribute,
) -> Result<c_int> {
    Ok(match attribute {
        DeviceAttribute::CLOCK_RATE => it.clock_rate,
        DeviceAttribute::L2_CACHE_SIZE => it.l2_cache_size,
        DeviceAttribute::MANAGED_MEMORY => it.managed_memory,
        DeviceAttribute::MAX_REGISTERS_PER_BLOCK => it.registers_per_block,
        DeviceAttribute::MAX_SHARED_MEMORY_PER_BLOCK => it.shared_memory_per_block as c_int,
        DeviceAttribute::MAX_THREADS_PER_BLOCK => it.max_threads_per_block,
        DeviceAttribute::MAX_THREADS_PER_MULTIPROCESSOR => it.max_threads_per_multiprocessor,
        DeviceAttribute::MEMORY_BUS_WIDTH => it.memory_bus_width,
        DeviceAttribute::MEMORY_CLOCK_RATE => it.memory_clock_rate,
        DeviceAttribute::MULTIPROCESSOR_COUNT => it.multiprocessor_count,
        DeviceAttribute::PCI_BUS_ID => it.pci_bus_id,
        DeviceAttribute::WALL_CLOCK_RATE => hardware.wall_clock_kilohertz() as c_int,
        DeviceAttribute::ECC_ENABLED => hardware.has_ecc_on().into(),
        DeviceAttribute::WARP_SIZE => it.warp_size,
        DeviceAttribute::CONCURRENT_MANAGED_ACCESS
        | DeviceAttribute::HOST_NATIVE_ATOMIC_SUPPORTED
        | DeviceAttribute::IMAGE_SUPPORT
        | DeviceAttribute::INTEGRATED
        | DeviceAttribute::MEMORY_POOLS_SUPPORTED
        | DeviceAttribute::PAGEABLE_MEMORY_ACCESS
        | DeviceAttribute::PCI_DEVICE_ID
        | DeviceAttribute::PCI_DOMAIN_ID => 0,
        DeviceAttribute::COOPERATIVE_LAUNCH | DeviceAttribute::VIRTUAL_MEMORY_SUPPORTED => 1,
        _ => return Err(Status::INVALID_VALUE),
    })
}

pub(crate) fn function_attribute(kernel: &Kernel, attribute: FunctionAttribute) -> Result<c_int> {
    let value = match attribute {
        FunctionAttribute::MAX_THREADS_PER_BLOCK => kernel.metadata.max_threads,
        FunctionAttribute::SHARED_SIZE_BYTES => kernel.metadata.static_lds_bytes,
        FunctionAttribute::CONST_SIZE_BYTES => 0,
        FunctionAttribute::LOCAL_SIZE_BYTES => kernel.metadata.scratch_bytes,
        FunctionAttribute::NUM_REGS => kernel.metadata.vgpr_count,
        _ => return Err(Status::INVALID_VALUE),
    };
    Ok(value as c_int)
}

/// How many blocks of a kernel one multiprocessor of the real chip can hold at once.
pub(crate) fn occupancy(
    kernel: &Kernel,
    threads: c_int,
    dynamic_lds_bytes: usize,
) -> Result<c_int> {
    require(threads > 0, Status::INVALID_VALUE)?;
    let threads = threads as u32;
    let lds_bytes = dynamic_lds_bytes.saturating_add(kernel.metadata.static_lds_bytes as usize);
    if threads > kernel.metadata.max_threads || lds_bytes > LDS_BYTES as usize {
        return Ok(0);
    }
    let (card, descriptor) = (card(kernel.processor), &kernel.descriptor);
    let vgprs = (descriptor.vgpr_count + descriptor.agpr_count).next_multiple_of(card.vgpr_granule);
    // Only gfx9's waves share out a file of scalar registers.
    let by_sgprs = match kernel.processor.wave_size() {
        64 => GFX9_SGPRS_PER_SIMD / kernel.metadata.sgpr_count.clamp(1, 112).next_multiple_of(16),
        _ => u32::MAX,
    };
    let waves = (card.vgprs_per_simd / vgprs).min(by_sgprs).min(card.waves_per_simd);
    let by_waves =
        waves * SIMDS_PER_MULTIPROCESSOR / threads.div_ceil(kernel.processor.wave_size());
    let by_lds = LDS_BYTES.checked_div(lds_bytes.next_multiple_of(LDS_GRANULE) as u32);
    Ok(by_waves.min(by_lds.unwrap_or(u32::MAX)) as c_int)
}
