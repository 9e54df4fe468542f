//! Streams, and host functions that run in their order.

use std::ffi::{c_int, c_uint};

use crate::code::Code;
use crate::driver::{Event, Handle, Stream};
use crate::edge::{Current, Out, Started, UserData, entry_points};
use crate::error::{Result, require};

type HostFunction = extern "C" fn(UserData);
type Callback = extern "C" fn(Handle, Code, UserData);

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
        Stream::find(stream)?.synchronize()
    }

    #[export(cuStreamQuery, 2000, ptsz)]
    fn query(_: Started, stream: Handle) -> Result {
        Stream::find(stream)?.query()
    }

    #[export(cuStreamWaitEvent, 3020, ptsz)]
    fn wait_for(_: Started, stream: Handle, event: Handle, flags: c_uint) -> Result {
        require(flags == 0)?;
        Event::find(event)?.hold_back(&Stream::find(stream)?)
    }

    #[export(cuStreamGetFlags, 5050, ptsz)]
    fn flags(_: Started, stream: Handle, flags: Out<c_uint>) -> Result {
        flags.set(Stream::find(stream)?.flags())
    }

    #[export(cuStreamGetPriority, 5050, ptsz)]
    fn priority(_: Started, stream: Handle, priority: Out<c_int>) -> Result {
        priority.set(Stream::find(stream)?.priority())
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
        context.offer(Stream::find(stream)?.context.handle);
        green.offer(Handle::NULL);
        Ok(())
    }

    /// No capture can begin. The later forms have more results, all valid only during one.
    #[export(cuStreamIsCapturing, 10000, ptsz)]
    #[export(cuStreamGetCaptureInfo, 10010, ptsz)]
    #[export(cuStreamGetCaptureInfo_v2, 11030, ptsz)]
    #[export(cuStreamGetCaptureInfo_v3, 12030, ptsz)]
    fn capture_status(_: Started, stream: Handle, status: Out<c_int>) -> Result {
        const NONE: c_int = 0;
        Stream::find(stream)?;
        status.set(NONE)
    }

    /// The function does not run after a kernel has failed.
    #[export(cuLaunchHostFunc, 10000, ptsz)]
    fn run_function(
        _: Started,
        stream: Handle,
        function: Option<HostFunction>,
        data: UserData,
    ) -> Result {
        let function = function.ok_or(Code::INVALID_VALUE)?;
        Stream::find(stream)?.run_on_host(move |health| health.map_or((), |()| function(data)))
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
