//! What the allocation table knows about an address, `CUpointer_attribute`.

use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::location::{MemoryAccess, NO_DEVICE};
use crate::code::Code;
use crate::driver::transfer::MemoryType;
use crate::driver::{Allocation, Context, Origin, current, mapping};
use crate::edge::{In, Out, Started, entry_points};
use crate::error::{Error, Result, require};
use crate::hip::{Address, MemoryKind};

const CONTEXT: c_int = 1;
const MEMORY_TYPE: c_int = 2;
const DEVICE_POINTER: c_int = 3;
const HOST_POINTER: c_int = 4;
const P2P_TOKENS: c_int = 5;
const SYNC_MEMOPS: c_int = 6;
const BUFFER_ID: c_int = 7;
const IS_MANAGED: c_int = 8;
const DEVICE_ORDINAL: c_int = 9;
const IS_IPC_CAPABLE: c_int = 10;
const RANGE_START_ADDR: c_int = 11;
const RANGE_SIZE: c_int = 12;
const MAPPED: c_int = 13;
const ALLOWED_HANDLE_TYPES: c_int = 14;
const IS_RDMA_CAPABLE: c_int = 15;
const ACCESS_FLAGS: c_int = 16;
const MEMPOOL_HANDLE: c_int = 17;
const MAPPING_SIZE: c_int = 18;
const MAPPING_BASE_ADDR: c_int = 19;
const MEMORY_BLOCK_ID: c_int = 20;
const CAN_DECOMPRESS: c_int = 21;

entry_points!(
    #[export(cuPointerGetAttribute, 4000)]
    fn one(_: Started, value: Out<c_void>, attribute: c_int, address: Address) -> Result {
        let found = Allocation::containing(address).ok_or(Code::INVALID_VALUE)?;
        require(attribute != HOST_POINTER || !found.0.buffer.is_on_device())?;
        write(value, attribute, Some(&found))
    }

    /// Unlike the call for one attribute, this answers for any address.
    #[export(cuPointerGetAttributes, 7000)]
    fn many(
        _: Started,
        count: u32,
        attributes: In<c_int>,
        values: In<Out<c_void>>,
        address: Address,
    ) -> Result {
        require(!attributes.is_null() && !values.is_null())?;
        let found = Allocation::containing(address);
        (0..count as usize)
            .try_for_each(|index| write(values.at(index)?, attributes.at(index)?, found.as_ref()))
    }

    #[export(cuPointerSetAttribute, 6000)]
    fn set(_: Started, value: In<c_void>, attribute: c_int, address: Address) -> Result {
        require(attribute == SYNC_MEMOPS)?;
        let (allocation, _) = Allocation::containing(address).ok_or(Code::INVALID_VALUE)?;
        allocation.is_synchronous.store(value.cast::<c_int>().get()? != 0, Ordering::Relaxed);
        Ok(())
    }
);

/// `found` is the allocation and the address's offset in it.
fn write(place: Out<c_void>, attribute: c_int, found: Option<&(Arc<Allocation>, usize)>) -> Result {
    let buffer = found.map(|(allocation, _)| &allocation.buffer);
    let allocation = found.map(|(allocation, _)| allocation);
    let mapped = allocation.and_then(|allocation| allocation.mapping());
    // The range of a mapping is its whole reservation.
    let range = buffer.map(|buffer| {
        let reservation = mapped.and_then(|_| mapping::reservation_at(buffer.start));
        reservation.unwrap_or((buffer.start, buffer.size))
    });
    let offset = found.map_or(0, |(_, offset)| *offset);
    let wide = |value: Option<usize>| place.cast().set(value.unwrap_or(0));
    let narrow = |value: Option<c_int>| place.cast().set(value.unwrap_or(0));
    match attribute {
        CONTEXT => wide(found.map(|(allocation, _)| allocation.context_handle().0)),
        MEMORY_TYPE => narrow(buffer.map(|buffer| {
            if buffer.is_on_host() { MemoryType::HOST.0 } else { MemoryType::DEVICE.0 }
        })),
        DEVICE_POINTER => wide(buffer.map(|buffer| buffer.device_start.0 + offset)),
        HOST_POINTER => {
            let reachable = buffer.filter(|buffer| !buffer.is_on_device());
            wide(reachable.map(|buffer| buffer.start.0 + offset))
        }
        BUFFER_ID => wide(found.map(|(allocation, _)| allocation.id.0)),
        IS_MANAGED => narrow(buffer.map(|buffer| (buffer.kind == MemoryKind::Managed).into())),
        DEVICE_ORDINAL => narrow(Some(buffer.map_or(NO_DEVICE, |buffer| buffer.gpu.ordinal))),
        RANGE_START_ADDR => wide(range.map(|(start, _)| start.0)),
        RANGE_SIZE => wide(range.map(|(_, size)| size)),
        MAPPING_BASE_ADDR => wide(buffer.map(|buffer| buffer.start.0)),
        MAPPING_SIZE => wide(buffer.map(|buffer| buffer.size)),
        MEMORY_BLOCK_ID => {
            wide(allocation.map(|it| mapped.map_or(it.id, |it| it.physical.handle).0))
        }
        MAPPED => narrow(Some(buffer.is_some().into())),
        SYNC_MEMOPS => {
            narrow(allocation.map(|it| it.is_synchronous.load(Ordering::Relaxed).into()))
        }
        MEMPOOL_HANDLE => wide(allocation.and_then(|it| match &it.origin {
            Origin::Pool(pool) => Some(pool.handle.0),
            _ => None,
        })),
        ACCESS_FLAGS => {
            let context = current::context()?;
            narrow(allocation.map(|allocation| access(allocation, &context).0))
        }
        IS_IPC_CAPABLE | ALLOWED_HANDLE_TYPES | IS_RDMA_CAPABLE | CAN_DECOMPRESS => narrow(None),
        P2P_TOKENS => Err(Error::unsupported("peer-to-peer tokens")),
        _ => Err(Code::INVALID_VALUE.into()),
    }
}

/// What the kernels of `context` may do with an allocation.
fn access(allocation: &Allocation, context: &Context) -> MemoryAccess {
    let is_open = match &allocation.origin {
        Origin::Mapping(mapping) => return mapping.access(context.gpu),
        Origin::Pool(pool) => pool.is_open_to(context.gpu),
        _ => {
            !allocation.buffer.is_on_device()
                || allocation.buffer.gpu.ordinal == context.gpu.ordinal
                || context.has_peer(allocation.context_handle())
        }
    };
    if is_open { MemoryAccess::READ_WRITE } else { MemoryAccess::NONE }
}

crate::edge::as_in_cuda_h! {
    constants: CONTEXT => CU_POINTER_ATTRIBUTE_CONTEXT,
        MEMORY_TYPE => CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        DEVICE_POINTER => CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        HOST_POINTER => CU_POINTER_ATTRIBUTE_HOST_POINTER,
        P2P_TOKENS => CU_POINTER_ATTRIBUTE_P2P_TOKENS,
        SYNC_MEMOPS => CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
        BUFFER_ID => CU_POINTER_ATTRIBUTE_BUFFER_ID, IS_MANAGED => CU_POINTER_ATTRIBUTE_IS_MANAGED,
        DEVICE_ORDINAL => CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        IS_IPC_CAPABLE => CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
        RANGE_START_ADDR => CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        RANGE_SIZE => CU_POINTER_ATTRIBUTE_RANGE_SIZE, MAPPED => CU_POINTER_ATTRIBUTE_MAPPED,
        ALLOWED_HANDLE_TYPES => CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES,
        IS_RDMA_CAPABLE => CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE,
        ACCESS_FLAGS => CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,
        MEMPOOL_HANDLE => CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
        MAPPING_SIZE => CU_POINTER_ATTRIBUTE_MAPPING_SIZE,
        MAPPING_BASE_ADDR => CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
        MEMORY_BLOCK_ID => CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID,
        CAN_DECOMPRESS => CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE;
}
