//! Contexts, and each thread's current one.

use std::ffi::{c_int, c_uint, c_void};

use crate::code::Code;
use crate::driver::{Context, Handle, current};
use crate::edge::{Current, In, Out, Started, entry_points};
use crate::error::{Error, Result, require};

/// What every context made through the 64-bit API reports.
const API_VERSION: c_uint = 3020;

/// `CUctxCreateParams`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CreateParameters {
    affinities: In<c_void>,
    affinity_count: c_int,
    graphics: In<u8>,
}

entry_points!(
    #[export(cuCtxCreate_v2, 3020)]
    fn create(driver: Started, context: Out<Handle>, flags: c_uint, device: c_int) -> Result {
        context.set_with(|| {
            let context = Context::create(driver.device(device)?.gpu, flags)?;
            current::push(&context);
            Ok(context.handle)
        })
    }

    #[export(cuCtxCreate_v3, 11040)]
    fn create_with_affinities(
        driver: Started,
        context: Out<Handle>,
        _affinities: In<c_void>,
        affinity_count: c_int,
        flags: c_uint,
        device: c_int,
    ) -> Result {
        if affinity_count != 0 {
            return Err(Code::UNSUPPORTED_EXEC_AFFINITY.into());
        }
        create(driver, context, flags, device)
    }

    #[export(cuCtxCreate_v4, 12050)]
    fn create_with_parameters(
        driver: Started,
        context: Out<Handle>,
        parameters: In<CreateParameters>,
        flags: c_uint,
        device: c_int,
    ) -> Result {
        let Ok(CreateParameters { affinities, affinity_count, graphics }) = parameters.get() else {
            return create(driver, context, flags, device);
        };
        if !graphics.is_null() {
            return Err(Error::unsupported("contexts that are shared with graphics"));
        }
        create_with_affinities(driver, context, affinities, affinity_count, flags, device)
    }

    #[export(cuCtxAttach, 2000)]
    fn attach(context: Current, handle: Out<Handle>, flags: c_uint) -> Result {
        require(flags == 0)?;
        handle.set(context.handle).map(|()| context.settings.lock().attachments += 1)
    }

    /// The last user destroys it.
    #[export(cuCtxDetach, 2000)]
    fn detach(driver: Started, handle: Handle) -> Result {
        let context = Context::find(handle)?;
        let mut settings = context.settings.lock();
        if settings.attachments > 0 {
            settings.attachments -= 1;
            return Ok(());
        }
        drop(settings);
        destroy(driver, handle)
    }

    #[export(cuCtxDestroy, 2000)]
    #[export(cuCtxDestroy_v2, 4000)]
    fn destroy(_: Started, context: Handle) -> Result {
        require(context != Handle::NULL)?;
        Context::find(context)?.destroy()
    }

    #[export(cuCtxPushCurrent, 2000)]
    #[export(cuCtxPushCurrent_v2, 4000)]
    fn push(_: Started, context: Handle) -> Result {
        require(context != Handle::NULL)?;
        Context::find(context).map(|context| current::push(&context))
    }

    #[export(cuCtxPopCurrent, 2000)]
    #[export(cuCtxPopCurrent_v2, 4000)]
    fn pop(_: Started, popped: Out<Handle>) -> Result {
        popped.offer(current::pop().ok_or(Code::INVALID_CONTEXT)?);
        Ok(())
    }

    #[export(cuCtxSetCurrent, 4000)]
    fn set_current(_: Started, context: Handle) -> Result {
        let context = (context != Handle::NULL).then(|| Context::find(context)).transpose()?;
        current::pop();
        context.inspect(|context| current::push(context));
        Ok(())
    }

    #[export(cuCtxGetCurrent, 4000)]
    fn get_current(_: Started, context: Out<Handle>) -> Result {
        context.set(current::handle())
    }

    #[export(cuCtxGetDevice, 2000)]
    fn current_device(driver: Started, device: Out<c_int>) -> Result {
        device_of(driver, device, Handle::NULL)
    }

    #[export(cuCtxGetDevice_v2, 13000)]
    fn device_of(_: Started, device: Out<c_int>, context: Handle) -> Result {
        device.set(current::unless_given(context)?.gpu.ordinal)
    }

    #[export(cuCtxSynchronize, 2000)]
    fn synchronize_current(driver: Started) -> Result {
        synchronize(driver, Handle::NULL)
    }

    #[export(cuCtxSynchronize_v2, 13000)]
    fn synchronize(_: Started, context: Handle) -> Result {
        let context = current::unless_given(context)?;
        context.forbid_capture()?;
        context.synchronize().map(|()| context.release_spare_memory())
    }

    /// The CUDA runtime learns from this call that it has to retain the primary context again.
    #[export(cuCtxGetApiVersion, 3020)]
    fn api_version(_: Started, context: Handle, version: Out<c_uint>) -> Result {
        if !current::unless_given(context)?.is_active() {
            return Err(Code::INVALID_CONTEXT.into());
        }
        version.set(API_VERSION)
    }

    #[export(cuCtxGetId, 12000)]
    fn id(_: Started, context: Handle, id: Out<u64>) -> Result {
        id.set(current::unless_given(context)?.id()?)
    }

    #[export(cuCtxGetFlags, 7000)]
    fn flags(_: Started, flags: Out<c_uint>) -> Result {
        flags.set(current::context()?.settings.lock().flags)
    }

    #[export(cuCtxSetFlags, 12010)]
    fn set_flags(context: Current, flags: c_uint) -> Result {
        context.set_flags(flags)
    }

    #[export(cuCtxGetLimit, 3010)]
    fn limit(context: Current, value: Out<usize>, limit: c_int) -> Result {
        value.set(context.limit(limit)?)
    }

    #[export(cuCtxSetLimit, 3010)]
    fn set_limit(context: Current, limit: c_int, value: usize) -> Result {
        context.set_limit(limit, value)
    }

    #[export(cuCtxGetCacheConfig, 3020)]
    fn cache_preference(context: Current, preference: Out<c_int>) -> Result {
        preference.set(context.settings.lock().cache_preference)
    }

    #[export(cuCtxSetCacheConfig, 3020)]
    fn set_cache_preference(context: Current, preference: c_int) -> Result {
        check_cache_preference(preference)?;
        context.settings.lock().cache_preference = preference;
        Ok(())
    }

    #[export(cuCtxGetSharedMemConfig, 4020)]
    fn bank_size(_: Current, size: Out<c_int>) -> Result {
        const FOUR_BYTES: c_int = 1;
        size.set(FOUR_BYTES)
    }

    /// CUDA defines this to do nothing where the size of a bank is fixed.
    #[export(cuCtxSetSharedMemConfig, 4020)]
    fn set_bank_size(_: Current, size: c_int) -> Result {
        require((0..=2).contains(&size))
    }

    #[export(cuCtxGetStreamPriorityRange, 5050)]
    fn priority_range(context: Current, least: Out<c_int>, greatest: Out<c_int>) -> Result {
        least.offer(0);
        greatest.offer(context.gpu.greatest_priority()?);
        Ok(())
    }

    /// No line of the cache is ever set aside.
    #[export(cuCtxResetPersistingL2Cache, 11000)]
    fn reset_persisting_cache(_: Current) -> Result {
        Ok(())
    }

    /// CUDA defines these to do nothing while no profiler is attached.
    #[export(cuProfilerStart, 4000)]
    #[export(cuProfilerStop, 4000)]
    fn switch_profiler(_: Current) -> Result {
        Ok(())
    }
);

/// A `CUfunc_cache` is only a hint, but it must be one of the four.
pub(super) fn check_cache_preference(preference: c_int) -> Result {
    require((0..=3).contains(&preference))
}

crate::edge::as_in_cuda_h! {
    constants:;
    CreateParameters => CUctxCreateParams: affinity_count => numExecAffinityParams,
        graphics => cigParams;
}
