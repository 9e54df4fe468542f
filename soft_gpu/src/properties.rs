//! What the device says about itself: a gfx1100 with a Radeon RX 7900 XTX's limits.

use std::ffi::c_int;

use hip_api::{DeviceAttribute, DeviceProperties, FunctionAttribute, Status};

use crate::error::{Result, require};
use crate::loader::Kernel;

pub(crate) const NAME: &str = "cuprous software GPU";
pub(crate) const PROCESSOR: &str = "gfx1100";
pub(crate) const TARGET: &str = "amdgcn-amd-amdhsa--gfx1100";
/// The processor's number. It has neither xnack nor sramecc, so no other bit may be set.
pub(crate) const ELF_FLAGS: u32 = 0x41;

pub(crate) const WAVE_SIZE: u32 = 32;
pub(crate) const MAX_THREADS_PER_BLOCK: u32 = 1024;
pub(crate) const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65536, 65536];
pub(crate) const LDS_BYTES: u32 = 64 << 10;
/// Few, since programs size their grids by this count and the host has to run them.
pub(crate) const MULTIPROCESSORS: u32 = 4;

const LDS_GRANULE: usize = 512;
const SIMDS_PER_MULTIPROCESSOR: u32 = 4;
const WAVES_PER_SIMD: u32 = 16;
const VGPRS_PER_SIMD: u32 = 1536;
const VGPR_GRANULE: u32 = 24;
const WALL_CLOCK_KILOHERTZ: c_int = 100_000;

pub(crate) fn properties(slot: u8, total_memory: usize) -> DeviceProperties {
    let mut it = DeviceProperties::ZEROED;
    it.name[..NAME.len()].copy_from_slice(NAME.as_bytes());
    it.architecture[..PROCESSOR.len()].copy_from_slice(PROCESSOR.as_bytes());
    it.uuid = *b"cuprous-soft-gpu";
    it.uuid[15] += slot;
    (it.major, it.minor) = (11, 0);
    it.pci_bus_id = 1 + c_int::from(slot);

    it.warp_size = WAVE_SIZE as c_int;
    it.max_threads_per_block = MAX_THREADS_PER_BLOCK as c_int;
    it.max_block = [it.max_threads_per_block; 3];
    it.max_grid = MAX_GRID.map(|blocks| blocks as c_int);
    it.shared_memory_per_block = LDS_BYTES as usize;
    it.registers_per_block = 64 << 10;
    it.max_threads_per_multiprocessor =
        (SIMDS_PER_MULTIPROCESSOR * WAVES_PER_SIMD * WAVE_SIZE) as c_int;
    it.multiprocessor_count = MULTIPROCESSORS as c_int;
    it.clock_rate = 2_500_000;

    it.total_memory = total_memory;
    it.max_pitch = c_int::MAX as usize;
    it.memory_clock_rate = 1_250_000;
    it.memory_bus_width = 384;
    it.l2_cache_size = 6 << 20;
    (it.can_map_host_memory, it.unified_addressing, it.managed_memory) = (1, 1, 1);
    it
}

pub(crate) fn attribute(it: &DeviceProperties, attribute: DeviceAttribute) -> Result<c_int> {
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
        DeviceAttribute::WALL_CLOCK_RATE => WALL_CLOCK_KILOHERTZ,
        DeviceAttribute::WARP_SIZE => it.warp_size,
        DeviceAttribute::CONCURRENT_MANAGED_ACCESS
        | DeviceAttribute::ECC_ENABLED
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
    let vgprs = kernel.descriptor.vgpr_count.next_multiple_of(VGPR_GRANULE);
    let waves = (VGPRS_PER_SIMD / vgprs).min(WAVES_PER_SIMD) * SIMDS_PER_MULTIPROCESSOR;
    let by_waves = waves / threads.div_ceil(WAVE_SIZE);
    let by_lds = LDS_BYTES.checked_div(lds_bytes.next_multiple_of(LDS_GRANULE) as u32);
    Ok(by_waves.min(by_lds.unwrap_or(u32::MAX)) as c_int)
}
