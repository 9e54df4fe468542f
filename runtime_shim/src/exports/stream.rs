//! Streams, and host functions that run in their order.

use std::ffi::{c_int, c_uint};

use super::event::captured;
use crate::code::Code;
use crate::driver::graph::HostFunction;
use crate::driver::{AttributeValue, Event, Handle, Stream};
use crate::edge::{Current, In, Out, Started, UserData, entry_points};
use crate::error::{Result, require};

type Callback = extern "C" fn(Handle, Code, UserData);

/// The attributes that a stream has, all of them hints.
const ATTRIBUTES: [c_int; 5] = [1, SYNCHRONIZATION_POLICY, PRIORITY, 9, 10];
const SYNCHRONIZATION_POLICY: c_int = 3;
const PRIORITY: c_int = 8;
const AUTOMATIC_POLICY: c_uint = 1;

entry_points!(
    #[export(cuStreamCreate, 2000)]
    fn create(context: Current, stream: Out<Handle>, flags: c_uint) -> Result {
        create_with_priority(context, stream, flags, 0)
    }

    #[export(cuStreamCreateWithPriority, 5050)]
    fn create_with_priority(
        context: Current,
        stream: Out<Handle>,
        flags: c_uint,
        priority: c_int,
    ) -> Result {
        stream.set_with(|| Stream::create(context, flags, priority))
    }

    #[export(cuStreamDestroy, 2000)]
    #[export(cuStreamDestroy_v2, 4000)]
    fn destroy(_: Started, stream: Handle) -> Result {
        Stream::destroy(stream)
    }

    #[export(cuStreamSynchronize, 2000, ptsz)]
    fn synchronize(_: Started, stream: Handle) -> Result {
        let stream = Stream::find(stream)?;
        stream.synchronize().map(|()| stream.context.release_spare_memory())
    }

    #[export(cuStreamQuery, 2000, ptsz)]
    fn query(_: Started, stream: Handle) -> Result {
        Stream::find(stream)?.query()
    }

    #[export(cuStreamWaitEvent, 3020, ptsz)]
    fn wait_for(_: Started, stream: Handle, event: Handle, flags: c_uint) -> Result {
        Event::find(event)?.await_in(&Stream::find(stream)?, captured(flags)?)
    }

    #[export(cuStreamGetFlags, 5050, ptsz)]
    fn flags(_: Started, stream: Handle, flags: Out<c_uint>) -> Result {
        flags.set(Stream::find(stream)?.flags())
    }

    #[export(cuStreamGetPriority, 5050, ptsz)]
    fn priority(_: Started, stream: Handle, priority: Out<c_int>) -> Result {
        priority.set(Stream::find(stream)?.priority()?)
    }

    #[export(cuStreamGetId, 12000, ptsz)]
    fn id(_: Started, stream: Handle, id: Out<u64>) -> Result {
        id.set(Stream::find(stream)?.id()?)
    }

    #[export(cuStreamGetDevice, 12080, ptsz)]
    fn device(_: Started, stream: Handle, device: Out<c_int>) -> Result {
        device.set(Stream::find(stream)?.context.gpu.ordinal)
    }

    #[export(cuStreamGetCtx, 9020, ptsz)]
    fn context(_: Started, stream: Handle, context: Out<Handle>) -> Result {
        context.set(Stream::find(stream)?.context.handle)
    }

    #[export(cuStreamGetCtx_v2, 12050, ptsz)]
    fn contexts(_: Started, stream: Handle, context: Out<Handle>, green: Out<Handle>) -> Result {
        require(!context.is_null() || !green.is_null())?;
        context.offer(Stream::find(stream)?.context.handle);
        green.offer(Handle::NULL);
        Ok(())
    }

    #[export(cuStreamGetGreenCtx, 12040)]
    fn green_context(_: Started, stream: Handle, green: Out<Handle>) -> Result {
        Stream::find(stream).and(green.set(Handle::NULL))
    }

    #[export(cuStreamGetAttribute, 11000, ptsz)]
    fn attribute(
        _: Started,
        stream: Handle,
        attribute: c_int,
        value: Out<AttributeValue>,
    ) -> Result {
        let stream = Stream::find(stream)?;
        require(ATTRIBUTES.contains(&attribute))?;
        let mut kept = stream.extras()?.lock().hints.get(attribute);
        match attribute {
            PRIORITY => kept[0] = stream.priority()?.cast_unsigned(),
            SYNCHRONIZATION_POLICY => kept[0] = kept[0].max(AUTOMATIC_POLICY),
            _ => {}
        }
        value.set(kept)
    }

    #[export(cuStreamSetAttribute, 11000, ptsz)]
    fn set_attribute(
        _: Started,
        stream: Handle,
        attribute: c_int,
        value: In<AttributeValue>,
    ) -> Result {
        let (stream, value) = (Stream::find(stream)?, value.get()?);
        require(ATTRIBUTES.contains(&attribute))?;
        if attribute == PRIORITY {
            return stream.set_priority(value[0].cast_signed());
        }
        stream.extras()?.lock().hints.set(attribute, value);
        Ok(())
    }

    #[export(cuStreamCopyAttributes, 11000, ptsz)]
    fn copy_attributes(_: Started, to: Handle, from: Handle) -> Result {
        let (to, from) = (Stream::find(to)?, Stream::find(from)?);
        require(to.context.handle == from.context.handle)?;
        let hints = from.extras()?.lock().hints.clone();
        to.extras()?.lock().hints = hints;
        to.set_priority(from.priority()?)
    }

    #[export(cuLaunchHostFunc, 10000, ptsz)]
    fn run_function(
        _: Started,
        stream: Handle,
        function: Option<HostFunction>,
        data: UserData,
    ) -> Result {
        Stream::find(stream)?.call(function.ok_or(Code::INVALID_VALUE)?, data)
    }

    /// The mode is a hint at how the thread that runs the function should wait.
    #[export(cuLaunchHostFunc_v2, 13010, ptsz)]
    fn run_function_in_mode(
        driver: Started,
        stream: Handle,
        function: Option<HostFunction>,
        data: UserData,
        mode: c_uint,
    ) -> Result {
        require(mode <= 1)?;
        run_function(driver, stream, function, data)
    }

    #[export(cuStreamAddCallback, 5000, ptsz)]
    fn add_callback(
        _: Started,
        stream: Handle,
        callback: Option<Callback>,
        data: UserData,
        flags: c_uint,
    ) -> Result {
        let callback = callback.filter(|_| flags == 0).ok_or(Code::INVALID_VALUE)?;
        Stream::find(stream)?.run_on_host(move |health| callback(stream, Code::of(&health), data))
    }
);

crate::edge::as_in_cuda_h! {
    constants: SYNCHRONIZATION_POLICY => CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY,
        PRIORITY => CU_LAUNCH_ATTRIBUTE_PRIORITY, AUTOMATIC_POLICY => CU_SYNC_POLICY_AUTO,
        hip_api::STREAM_NON_BLOCKING => CU_STREAM_NON_BLOCKING,
        hip_api::EVENT_BLOCKING_SYNC => CU_EVENT_BLOCKING_SYNC,
        hip_api::EVENT_DISABLE_TIMING => CU_EVENT_DISABLE_TIMING,
        hip_api::EVENT_INTERPROCESS => CU_EVENT_INTERPROCESS;
}
