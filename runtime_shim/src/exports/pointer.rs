//! What the allocation table knows about an address, `CUpointer_attribute`.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use crate::code::Code;
use crate::driver::Allocation;
use crate::edge::{In, Out, Started, entry_points};
use crate::error::{Error, Result, require};
use crate::hip::{Address, MemoryKind};

/// `CUmemorytype`.
pub(super) mod memory_type {
    pub const HOST: i32 = 1;
    pub const DEVICE: i32 = 2;
    pub const ARRAY: i32 = 3;
    pub const UNIFIED: i32 = 4;
}

const CONTEXT: c_int = 1;
const MEMORY_TYPE: c_int = 2;
const DEVICE_POINTER: c_int = 3;
const HOST_POINTER: c_int = 4;
const BUFFER_ID: c_int = 7;
const IS_MANAGED: c_int = 8;
const DEVICE_ORDINAL: c_int = 9;
const RANGE_START_ADDR: c_int = 11;
const RANGE_SIZE: c_int = 12;
const MAPPED: c_int = 13;
const MEMPOOL_HANDLE: c_int = 17;
const LAST: c_int = 21;

/// `CU_DEVICE_INVALID`.
const NO_DEVICE: c_int = -2;

entry_points!(
    #[export(cuPointerGetAttribute, 4000)]
    fn one(_: Started, value: Out<c_void>, attribute: c_int, address: Address) -> Result {
        let found = Allocation::containing(address).ok_or(Code::INVALID_VALUE)?;
        require(attribute != HOST_POINTER || found.0.buffer.kind != MemoryKind::Device)?;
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
        let found = Allocation::containing(address);
        (0..count as usize)
            .try_for_each(|index| write(values.at(index)?, attributes.at(index)?, found.as_ref()))
    }
);

/// `found` is the allocation and the address's offset in it.
fn write(place: Out<c_void>, attribute: c_int, found: Option<&(Arc<Allocation>, usize)>) -> Result {
    let buffer = found.map(|(allocation, _)| &allocation.buffer);
    let offset = found.map_or(0, |(_, offset)| *offset);
    let wide = |value: Option<usize>| place.cast().set(value.unwrap_or(0));
    let narrow = |value: Option<c_int>| place.cast().set(value.unwrap_or(0));
    match attribute {
        CONTEXT => wide(found.map(|(allocation, _)| allocation.context_handle().0)),
        MEMORY_TYPE => narrow(buffer.map(|buffer| {
            if buffer.is_on_host() { memory_type::HOST } else { memory_type::DEVICE }
        })),
        DEVICE_POINTER => wide(buffer.map(|buffer| buffer.device_start.0 + offset)),
        HOST_POINTER => {
            let reachable = buffer.filter(|buffer| buffer.kind != MemoryKind::Device);
            wide(reachable.map(|buffer| buffer.start.0 + offset))
        }
        BUFFER_ID => wide(found.map(|(allocation, _)| allocation.id.0)),
        IS_MANAGED => narrow(buffer.map(|buffer| (buffer.kind == MemoryKind::Managed).into())),
        DEVICE_ORDINAL => narrow(Some(buffer.map_or(NO_DEVICE, |buffer| buffer.gpu.ordinal))),
        RANGE_START_ADDR => wide(buffer.map(|buffer| buffer.start.0)),
        RANGE_SIZE => wide(buffer.map(|buffer| buffer.size)),
        MAPPED => narrow(Some(buffer.is_some().into())),
        MEMPOOL_HANDLE => wide(None),
        _ if (1..=LAST).contains(&attribute) => {
            Err(Error::unsupported(format_args!("pointer attribute {attribute}")))
        }
        _ => Err(Code::INVALID_VALUE.into()),
    }
}
