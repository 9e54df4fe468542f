//! Access to the memory of another device. Copies between devices need none.

use std::ffi::{c_int, c_uint};

use crate::code::Code;
use crate::driver::{Context, Handle};
use crate::edge::{Current, Out, Started, entry_points};
use crate::error::{Result, require};

/// `CUdevice_P2PAttribute`. The others are about atomics and arrays, of which nothing is promised.
const PERFORMANCE_RANK: c_int = 1;
const ACCESS_SUPPORTED: c_int = 2;
const LAST: c_int = 5;

entry_points!(
    #[export(cuDeviceCanAccessPeer, 4000)]
    fn can_access(driver: Started, can: Out<c_int>, device: c_int, peer: c_int) -> Result {
        can.set(driver.device(device)?.gpu.can_access(driver.device(peer)?.gpu)?.into())
    }

    #[export(cuDeviceGetP2PAttribute, 8000)]
    fn attribute(
        driver: Started,
        value: Out<c_int>,
        attribute: c_int,
        device: c_int,
        peer: c_int,
    ) -> Result {
        driver.device(device).and(driver.device(peer))?;
        match attribute {
            _ if device == peer => Err(Code::INVALID_DEVICE.into()),
            ACCESS_SUPPORTED => can_access(driver, value, device, peer),
            PERFORMANCE_RANK..=LAST => value.set(0),
            _ => Err(Code::INVALID_VALUE.into()),
        }
    }

    #[export(cuCtxEnablePeerAccess, 4000)]
    fn enable(context: Current, peer: Handle, flags: c_uint) -> Result {
        require(flags == 0)?;
        context.enable_peer(&*Context::find(peer)?)
    }

    #[export(cuCtxDisablePeerAccess, 4000)]
    fn disable(context: Current, peer: Handle) -> Result {
        context.disable_peer(&*Context::find(peer)?)
    }
);

crate::edge::as_in_cuda_h! {
    constants: PERFORMANCE_RANK => CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK,
        ACCESS_SUPPORTED => CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED,
        LAST => CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED;
}
