//! Hints about managed memory. They are checked and can be read back, and move nothing.

use std::ffi::{c_int, c_uint};
use std::ops::Range;
use std::sync::Arc;

use hip_api::{MEM_ATTACH_GLOBAL, MEM_ATTACH_HOST};

use super::batch::runs;
use super::location::{self, CPU, Location, NO_DEVICE};
use crate::code::Code;
use crate::driver::advice::Topic;
use crate::driver::graph::Operation;
use crate::driver::{Allocation, Handle, Stream};
use crate::edge::{In, Out, Started, entry_points};
use crate::error::{Result, require};
use crate::hip::{Address, MemoryKind};

const MEM_ATTACH_SINGLE: c_uint = 4;

/// `CUmem_advise`.
const SET_READ_MOSTLY: c_int = 1;
const UNSET_READ_MOSTLY: c_int = 2;
const SET_PREFERRED_LOCATION: c_int = 3;
const UNSET_PREFERRED_LOCATION: c_int = 4;
const SET_ACCESSED_BY: c_int = 5;
const UNSET_ACCESSED_BY: c_int = 6;

/// `CUmem_range_attribute`.
const READ_MOSTLY: c_int = 1;
const PREFERRED_LOCATION: c_int = 2;
const ACCESSED_BY: c_int = 3;
const LAST_PREFETCH_LOCATION: c_int = 4;
const PREFERRED_LOCATION_TYPE: c_int = 5;
const PREFERRED_LOCATION_ID: c_int = 6;
const LAST_PREFETCH_LOCATION_TYPE: c_int = 7;
const LAST_PREFETCH_LOCATION_ID: c_int = 8;

entry_points!(
    #[export(cuMemPrefetchAsync, 8000, ptsz)]
    fn prefetch_to_device(
        driver: Started,
        start: Address,
        bytes: usize,
        device: c_int,
        stream: Handle,
    ) -> Result {
        prefetch(driver, start, bytes, location::of(device), 0, stream)
    }

    #[export(cuMemPrefetchAsync_v2, 12020, ptsz)]
    fn prefetch(
        driver: Started,
        start: Address,
        bytes: usize,
        to: Location,
        flags: c_uint,
        stream: Handle,
    ) -> Result {
        let stream = Stream::find(stream)?;
        require(flags == 0)?;
        location::check(driver, to)?;
        let (allocation, range) = managed(start, bytes)?;
        allocation.advice.lock().set(Topic::LastPrefetch, range, Some(to));
        stream.captures(|| Ok(Operation::Empty)).map(drop)
    }

    /// What is discarded may keep its value.
    #[export(cuMemPrefetchBatchAsync, 13000, ptsz)]
    #[export(cuMemDiscardAndPrefetchBatchAsync, 13000, ptsz)]
    fn prefetch_batch(
        driver: Started,
        starts: In<Address>,
        sizes: In<usize>,
        count: usize,
        locations: In<Location>,
        firsts: In<usize>,
        location_count: usize,
        flags: u64,
        stream: Handle,
    ) -> Result {
        require(flags == 0)?;
        runs(firsts.slice(location_count)?, count)?.try_for_each(|(index, run)| {
            prefetch(driver, starts.at(index)?, sizes.at(index)?, locations.at(run)?, 0, stream)
        })
    }

    /// What is discarded may keep its value.
    #[export(cuMemDiscardBatchAsync, 13000, ptsz)]
    fn discard_batch(
        _: Started,
        starts: In<Address>,
        sizes: In<usize>,
        count: usize,
        flags: u64,
        stream: Handle,
    ) -> Result {
        Stream::find(stream)?;
        require(flags == 0 && count > 0)?;
        (0..count).try_for_each(|index| managed(starts.at(index)?, sizes.at(index)?).map(drop))
    }

    #[export(cuMemAdvise, 8000)]
    fn advise_for_device(
        driver: Started,
        start: Address,
        bytes: usize,
        advice: c_int,
        device: c_int,
    ) -> Result {
        advise(driver, start, bytes, advice, location::of(device))
    }

    #[export(cuMemAdvise_v2, 12020)]
    fn advise(
        driver: Started,
        start: Address,
        bytes: usize,
        advice: c_int,
        place: Location,
    ) -> Result {
        let checked = || location::check(driver, place).map(|()| place);
        let accessor = || checked().map(|place| Topic::AccessedBy(location::ordinal(place)));
        let (topic, value) = match advice {
            SET_READ_MOSTLY => (Topic::ReadMostly, Some(location::of(CPU))),
            UNSET_READ_MOSTLY => (Topic::ReadMostly, None),
            SET_PREFERRED_LOCATION => (Topic::PreferredLocation, Some(checked()?)),
            UNSET_PREFERRED_LOCATION => (Topic::PreferredLocation, None),
            SET_ACCESSED_BY => (accessor()?, Some(location::of(CPU))),
            UNSET_ACCESSED_BY => (accessor()?, None),
            _ => return Err(Code::INVALID_VALUE.into()),
        };
        let (allocation, range) = managed(start, bytes)?;
        allocation.advice.lock().set(topic, range, value);
        Ok(())
    }

    #[export(cuMemRangeGetAttribute, 8000)]
    fn range_attribute(
        driver: Started,
        values: Out<c_int>,
        room: usize,
        attribute: c_int,
        start: Address,
        bytes: usize,
    ) -> Result {
        let (allocation, range) = managed(start, bytes)?;
        let said = |topic| allocation.advice.lock().get(topic, range.clone());
        let id = |it: Location| {
            if it.kind == location::HOST_NODE { it.id } else { location::ordinal(it) }
        };
        let (preferred, prefetched) = (said(Topic::PreferredLocation), said(Topic::LastPrefetch));
        let value = match attribute {
            READ_MOSTLY => said(Topic::ReadMostly).is_some().into(),
            PREFERRED_LOCATION => preferred.map_or(NO_DEVICE, location::ordinal),
            PREFERRED_LOCATION_TYPE => preferred.map_or(0, |it| it.kind),
            PREFERRED_LOCATION_ID => preferred.map_or(NO_DEVICE, id),
            LAST_PREFETCH_LOCATION => prefetched.map_or(NO_DEVICE, location::ordinal),
            LAST_PREFETCH_LOCATION_TYPE => prefetched.map_or(0, |it| it.kind),
            LAST_PREFETCH_LOCATION_ID => prefetched.map_or(NO_DEVICE, id),
            ACCESSED_BY => {
                require(room > 0 && room.is_multiple_of(size_of::<c_int>()))?;
                let everyone = (0..driver.devices.len() as c_int).chain([CPU]);
                let mut accessors =
                    everyone.filter(|&it| said(Topic::AccessedBy(it)).is_some()).fuse();
                return (0..room / size_of::<c_int>()).try_for_each(|index| {
                    values.at(index).set(accessors.next().unwrap_or(NO_DEVICE))
                });
            }
            _ => return Err(Code::INVALID_VALUE.into()),
        };
        require(room == size_of::<c_int>())?;
        values.set(value)
    }

    #[export(cuMemRangeGetAttributes, 8000)]
    fn range_attributes(
        driver: Started,
        values: In<Out<c_int>>,
        rooms: In<usize>,
        attributes: In<c_int>,
        count: usize,
        start: Address,
        bytes: usize,
    ) -> Result {
        require(count > 0)?;
        (0..count).try_for_each(|index| {
            let (place, room) = (values.at(index)?, rooms.at(index)?);
            range_attribute(driver, place, room, attributes.at(index)?, start, bytes)
        })
    }

    /// Only a promise by the program to use the memory less widely than it may.
    #[export(cuStreamAttachMemAsync, 6000, ptsz)]
    fn attach(_: Started, stream: Handle, start: Address, bytes: usize, flags: c_uint) -> Result {
        Stream::find(stream)?;
        require(matches!(flags, MEM_ATTACH_GLOBAL | MEM_ATTACH_HOST | MEM_ATTACH_SINGLE))?;
        let buffer = &managed(start, bytes.max(1))?.0.buffer;
        require(start == buffer.start && (bytes == 0 || bytes == buffer.size))
    }
);

fn managed(start: Address, bytes: usize) -> Result<(Arc<Allocation>, Range<usize>)> {
    let allocation = Allocation::holding(start, bytes)?;
    let allocation = allocation.filter(|it| it.buffer.kind == MemoryKind::Managed && bytes > 0);
    Ok((allocation.ok_or(Code::INVALID_VALUE)?, start.0..start.0 + bytes))
}

crate::edge::as_in_cuda_h! {
    constants: MEM_ATTACH_GLOBAL => CU_MEM_ATTACH_GLOBAL, MEM_ATTACH_HOST => CU_MEM_ATTACH_HOST,
        MEM_ATTACH_SINGLE => CU_MEM_ATTACH_SINGLE, SET_READ_MOSTLY => CU_MEM_ADVISE_SET_READ_MOSTLY,
        UNSET_READ_MOSTLY => CU_MEM_ADVISE_UNSET_READ_MOSTLY,
        SET_PREFERRED_LOCATION => CU_MEM_ADVISE_SET_PREFERRED_LOCATION,
        UNSET_PREFERRED_LOCATION => CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION,
        SET_ACCESSED_BY => CU_MEM_ADVISE_SET_ACCESSED_BY,
        UNSET_ACCESSED_BY => CU_MEM_ADVISE_UNSET_ACCESSED_BY,
        READ_MOSTLY => CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY,
        PREFERRED_LOCATION => CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION,
        ACCESSED_BY => CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY,
        LAST_PREFETCH_LOCATION => CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION,
        PREFERRED_LOCATION_TYPE => CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE,
        PREFERRED_LOCATION_ID => CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID,
        LAST_PREFETCH_LOCATION_TYPE => CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE,
        LAST_PREFETCH_LOCATION_ID => CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID;
}
