//! Devices and their primary contexts.

use std::ffi::{c_char, c_int, c_uint};

use crate::code::Code;
use crate::driver::Handle;
use crate::edge::{Out, Started, Text, entry_points};
use crate::error::{Result, require};

entry_points!(
    #[export(cuDeviceGetCount, 2000)]
    fn count(driver: Started, count: Out<c_int>) -> Result {
        count.set(driver.devices.len() as c_int)
    }

    #[export(cuDeviceGet, 2000)]
    fn get(driver: Started, device: Out<c_int>, ordinal: c_int) -> Result {
        device.set_with(|| Ok(driver.device(ordinal)?.gpu.ordinal))
    }

    #[export(cuDeviceGetName, 2000)]
    fn name(driver: Started, name: Out<c_char>, capacity: c_int, device: c_int) -> Result {
        name.set_text(capacity.max(0) as usize, &driver.device(device)?.gpu.info.name).map(drop)
    }

    #[export(cuDeviceGetUuid, 9020)]
    #[export(cuDeviceGetUuid_v2, 11040)]
    fn uuid(driver: Started, uuid: Out<[u8; 16]>, device: c_int) -> Result {
        uuid.set(driver.device(device)?.gpu.info.uuid)
    }

    #[export(cuDeviceTotalMem_v2, 3020)]
    fn total_memory(driver: Started, bytes: Out<usize>, device: c_int) -> Result {
        bytes.set(driver.device(device)?.gpu.info.total_memory)
    }

    #[export(cuDeviceGetAttribute, 2000)]
    fn attribute(driver: Started, value: Out<c_int>, attribute: c_int, device: c_int) -> Result {
        value.set(driver.device(device)?.attribute(attribute)?)
    }

    #[export(cuDeviceComputeCapability, 2000)]
    fn capability(driver: Started, major: Out<c_int>, minor: Out<c_int>, device: c_int) -> Result {
        driver.device(device)?;
        major.set(driver.capability.major())?;
        minor.set(driver.capability.minor())
    }

    #[export(cuDeviceGetPCIBusId, 4010)]
    fn pci_bus_id(driver: Started, id: Out<c_char>, capacity: c_int, device: c_int) -> Result {
        let [domain, bus, slot] = driver.device(device)?.pci_location()?;
        id.set_text(capacity.max(0) as usize, &format!("{domain:04X}:{bus:02X}:{slot:02X}.0"))?;
        Ok(())
    }

    #[export(cuDeviceGetByPCIBusId, 4010)]
    fn by_pci_bus_id(driver: Started, device: Out<c_int>, id: Text) -> Result {
        let wanted = parse_pci_bus_id(id.bytes()?).ok_or(Code::INVALID_VALUE)?;
        let is_wanted = |location| location == wanted;
        let found = driver.devices.iter().find(|each| each.pci_location().is_ok_and(is_wanted));
        device.set(found.ok_or(Code::INVALID_DEVICE)?.gpu.ordinal)
    }

    #[export(cuDeviceGetProperties, 2000)]
    fn properties(driver: Started, properties: Out<[c_int; 14]>, device: c_int) -> Result {
        // The attributes that are the fields of `CUdevprop`.
        const FIELDS: [c_int; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14];
        let (device, mut values) = (driver.device(device)?, FIELDS);
        for value in &mut values {
            *value = device.attribute(*value)?;
        }
        properties.set(values)
    }

    #[export(cuDeviceGetExecAffinitySupport, 11040)]
    fn has_affinity(driver: Started, has: Out<c_int>, kind: c_int, device: c_int) -> Result {
        driver.device(device)?;
        require(kind == 0).and_then(|()| has.set(0))
    }

    #[export(cuDevicePrimaryCtxRetain, 7000)]
    fn retain_primary(driver: Started, context: Out<Handle>, device: c_int) -> Result {
        let primary = &driver.device(device)?.primary;
        context.set_with(|| primary.retain().map(|()| primary.handle))
    }

    #[export(cuDevicePrimaryCtxRelease, 7000)]
    #[export(cuDevicePrimaryCtxRelease_v2, 11000)]
    fn release_primary(driver: Started, device: c_int) -> Result {
        driver.device(device)?.primary.release()
    }

    #[export(cuDevicePrimaryCtxReset, 7000)]
    #[export(cuDevicePrimaryCtxReset_v2, 11000)]
    fn reset_primary(driver: Started, device: c_int) -> Result {
        driver.device(device)?.primary.reset();
        Ok(())
    }

    #[export(cuDevicePrimaryCtxSetFlags, 7000)]
    #[export(cuDevicePrimaryCtxSetFlags_v2, 11000)]
    fn set_primary_flags(driver: Started, device: c_int, flags: c_uint) -> Result {
        driver.device(device)?.primary.set_flags(flags)
    }

    #[export(cuDevicePrimaryCtxGetState, 7000)]
    fn primary_state(
        driver: Started,
        device: c_int,
        flags: Out<c_uint>,
        active: Out<c_int>,
    ) -> Result {
        let primary = &driver.device(device)?.primary;
        flags.set(primary.settings.lock().flags)?;
        active.set(primary.is_active().into())
    }
);

/// Reads `[domain:]bus:device[.function]`, in hexadecimal.
fn parse_pci_bus_id(id: &[u8]) -> Option<[c_int; 3]> {
    let location = str::from_utf8(id).ok()?.split('.').next()?;
    let parts = location.split(':').map(|part| c_int::from_str_radix(part, 16).ok());
    match parts.collect::<Option<Vec<_>>>()?[..] {
        [bus, device] => Some([0, bus, device]),
        [domain, bus, device] => Some([domain, bus, device]),
        _ => None,
    }
}
