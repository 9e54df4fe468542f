//! What graphs hold: user objects and device memory.

use std::ffi::{c_int, c_uint, c_void};

use crate::code::Code;
use crate::driver::Handle;
use crate::driver::graph::{Graph, HostFunction, Reference, Usage, UserObject};
use crate::edge::{In, Out, Started, UserData, entry_points};
use crate::error::{Result, require};

/// `CUgraphMem_attribute`.
const USED_CURRENT: c_int = 0;
const USED_HIGH: c_int = 1;
const RESERVED_CURRENT: c_int = 2;
const RESERVED_HIGH: c_int = 3;

entry_points!(
    #[export(cuUserObjectCreate, 11030)]
    fn create(
        _: Started,
        object: Out<Handle>,
        data: UserData,
        destroy: Option<HostFunction>,
        count: c_uint,
        flags: c_uint,
    ) -> Result {
        const NO_DESTRUCTOR_SYNC: c_uint = 1;
        let destroy = destroy.filter(|_| flags == NO_DESTRUCTOR_SYNC).ok_or(Code::INVALID_VALUE)?;
        object.set_with(|| UserObject::create(destroy, data, count))
    }

    #[export(cuUserObjectRetain, 11030)]
    fn retain(_: Started, object: Handle, count: c_uint) -> Result {
        UserObject::find(object)?.retain(count)
    }

    #[export(cuUserObjectRelease, 11030)]
    fn release(_: Started, object: Handle, count: c_uint) -> Result {
        UserObject::find(object)?.release(count)
    }

    #[export(cuGraphRetainUserObject, 11030)]
    fn retain_for(
        _: Started,
        graph: Handle,
        object: Handle,
        count: c_uint,
        flags: c_uint,
    ) -> Result {
        const MOVE: c_uint = 1;
        require(flags <= MOVE)?;
        let (graph, object) = (Graph::find(graph)?, UserObject::find(object)?);
        let reference = Reference::new(object.clone(), count)?;
        if flags == MOVE {
            object.release(count)?;
        }
        graph.keep(reference);
        Ok(())
    }

    #[export(cuGraphReleaseUserObject, 11030)]
    fn release_for(_: Started, graph: Handle, object: Handle, count: c_uint) -> Result {
        Graph::find(graph)?.let_go(&*UserObject::find(object)?, count)
    }

    #[export(cuDeviceGetGraphMemAttribute, 11040)]
    fn memory_use(driver: Started, device: c_int, attribute: c_int, value: Out<c_void>) -> Result {
        let usage = Usage::of(driver.device(device)?.gpu, |usage| *usage);
        value.cast().set(match attribute {
            USED_CURRENT | RESERVED_CURRENT => usage.bytes,
            USED_HIGH => usage.most_used,
            RESERVED_HIGH => usage.most_reserved,
            _ => return Err(Code::INVALID_VALUE.into()),
        })
    }

    #[export(cuDeviceSetGraphMemAttribute, 11040)]
    fn reset_high_mark(
        driver: Started,
        device: c_int,
        attribute: c_int,
        value: In<c_void>,
    ) -> Result {
        require(value.cast::<u64>().get()? == 0 && matches!(attribute, USED_HIGH | RESERVED_HIGH))?;
        Usage::of(driver.device(device)?.gpu, |usage| match attribute {
            USED_HIGH => usage.most_used = usage.bytes,
            _ => usage.most_reserved = usage.bytes,
        });
        Ok(())
    }

    /// Memory that no graph refers to is never kept.
    #[export(cuDeviceGraphMemTrim, 11040)]
    fn trim(driver: Started, device: c_int) -> Result {
        driver.device(device).map(drop)
    }
);

crate::edge::as_in_cuda_h! {
    constants: USED_CURRENT => CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT,
        USED_HIGH => CU_GRAPH_MEM_ATTR_USED_MEM_HIGH,
        RESERVED_CURRENT => CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT,
        RESERVED_HIGH => CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH;
}
