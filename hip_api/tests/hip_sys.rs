//! Holds our declarations against those of `hip-sys`, as far as its HIP 5.4 has them.

use hip_api::*;
use hip_sys::hiprt;

trait Signature {
    fn sizes() -> Vec<usize>;
}

macro_rules! signatures {
    ($($first:ident $($rest:ident)*)?) => {
        impl<$($first, $($rest),*)?> Signature
            for unsafe extern "C" fn($($first, $($rest),*)?) -> hiprt::hipError_t
        {
            fn sizes() -> Vec<usize> {
                vec![$(size_of::<$first>(), $(size_of::<$rest>()),*)?]
            }
        }
        $(signatures!($($rest)*);)?
    };
}

signatures!(A B C D E F G H I J K);

/// The closure is never called, so nothing links to HIP.
fn sizes<S: Signature>(_: impl Fn() -> S) -> Vec<usize> {
    S::sizes()
}

#[test]
fn parameters_have_the_same_sizes() {
    macro_rules! declared {
        ($($name:ident($($parameter:ty)*))*) => {[$((
            stringify!($name),
            sizes(|| hiprt::$name as unsafe extern "C" fn($($parameter),*) -> _),
        )),*]};
    }
    let theirs = declared! {
        hipInit(_) hipRuntimeGetVersion(_) hipGetDeviceCount(_) hipDeviceGetAttribute(_ _ _)
        hipSetDevice(_) hipDeviceSynchronize() hipDeviceSetLimit(_ _) hipDeviceCanAccessPeer(_ _ _)
        hipDeviceEnablePeerAccess(_ _) hipDeviceDisablePeerAccess(_) hipMalloc(_ _)
        hipMallocManaged(_ _ _) hipFree(_) hipMemGetInfo(_ _) hipHostMalloc(_ _ _) hipHostFree(_)
        hipHostRegister(_ _ _) hipHostUnregister(_) hipHostGetDevicePointer(_ _ _)
        hipMemGetAllocationGranularity(_ _ _) hipMemAddressReserve(_ _ _ _ _) hipMemAddressFree(_ _)
        hipMemCreate(_ _ _ _) hipMemRelease(_) hipMemMap(_ _ _ _ _) hipMemUnmap(_ _)
        hipMemSetAccess(_ _ _ _) hipMemcpyAsync(_ _ _ _ _) hipMemcpy2DAsync(_ _ _ _ _ _ _ _)
        hipMemsetD8Async(_ _ _ _) hipMemsetD16Async(_ _ _ _) hipMemsetD32Async(_ _ _ _)
        hipMemset2DAsync(_ _ _ _ _ _) hipDeviceGetStreamPriorityRange(_ _)
        hipStreamCreateWithPriority(_ _ _) hipStreamDestroy(_) hipStreamSynchronize(_)
        hipStreamQuery(_) hipStreamWaitEvent(_ _ _) hipLaunchHostFunc(_ _ _)
        hipEventCreateWithFlags(_ _) hipEventDestroy(_) hipEventRecord(_ _) hipEventQuery(_)
        hipEventSynchronize(_) hipEventElapsedTime(_ _ _) hipModuleLoadData(_ _) hipModuleUnload(_)
        hipModuleGetFunction(_ _ _) hipFuncGetAttribute(_ _ _)
        hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(_ _ _ _)
        hipModuleLaunchKernel(_ _ _ _ _ _ _ _ _ _ _)
    };
    let newer = ["hipGetDevicePropertiesR0600", "hipModuleLaunchCooperativeKernel"];
    let ours = Functions::NAMES.iter().zip(Functions::PARAMETER_SIZES);
    let ours =
        ours.filter(|(name, _)| !newer.contains(name)).map(|(name, it)| (*name, it.to_vec()));
    assert_eq!(ours.collect::<Vec<_>>(), theirs);
}

#[test]
fn constants_have_the_same_values() {
    macro_rules! same {
        ($($ours:ident $theirs:ident: $($name:ident)*;)*) => {$($(
            let name = $ours(hiprt::$theirs::$name as i32).c_name();
            assert_eq!(name.map(|name| name.to_str()), Some(Ok(stringify!($name))));
        )*)*};
    }
    same! {
        Status hipError_t:
            hipSuccess hipErrorInvalidValue hipErrorOutOfMemory hipErrorNotInitialized
            hipErrorDeinitialized hipErrorInvalidConfiguration hipErrorInvalidPitchValue
            hipErrorInvalidSymbol hipErrorInvalidDevicePointer hipErrorInvalidMemcpyDirection
            hipErrorMissingConfiguration hipErrorInvalidDeviceFunction hipErrorNoDevice
            hipErrorInvalidDevice hipErrorInvalidImage hipErrorNoBinaryForGpu
            hipErrorUnsupportedLimit hipErrorInvalidKernelFile hipErrorFileNotFound
            hipErrorSharedObjectInitFailed hipErrorInvalidHandle hipErrorNotFound hipErrorNotReady
            hipErrorIllegalAddress hipErrorLaunchOutOfResources hipErrorLaunchTimeOut
            hipErrorPeerAccessAlreadyEnabled hipErrorPeerAccessNotEnabled hipErrorAssert
            hipErrorHostMemoryAlreadyRegistered hipErrorHostMemoryNotRegistered
            hipErrorLaunchFailure hipErrorCooperativeLaunchTooLarge hipErrorNotSupported
            hipErrorUnknown;
        DeviceAttribute hipDeviceAttribute_t:
            hipDeviceAttributeClockRate hipDeviceAttributeConcurrentManagedAccess
            hipDeviceAttributeCooperativeLaunch hipDeviceAttributeHostNativeAtomicSupported
            hipDeviceAttributeIntegrated hipDeviceAttributeL2CacheSize
            hipDeviceAttributeManagedMemory hipDeviceAttributeMaxThreadsPerBlock
            hipDeviceAttributeMaxThreadsPerMultiProcessor hipDeviceAttributeMemoryBusWidth
            hipDeviceAttributeMemoryClockRate hipDeviceAttributeMultiprocessorCount
            hipDeviceAttributePageableMemoryAccess hipDeviceAttributePciBusId
            hipDeviceAttributePciDeviceId hipDeviceAttributePciDomainID
            hipDeviceAttributeMaxRegistersPerBlock hipDeviceAttributeMaxSharedMemoryPerBlock
            hipDeviceAttributeWarpSize hipDeviceAttributeMemoryPoolsSupported
            hipDeviceAttributeVirtualMemoryManagementSupported hipDeviceAttributeImageSupport
            hipDeviceAttributeWallClockRate;
        FunctionAttribute hipFunction_attribute:
            HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
            HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES
            HIP_FUNC_ATTRIBUTE_NUM_REGS;
        Limit hipLimit_t:
            hipLimitStackSize hipLimitPrintfFifoSize hipLimitMallocHeapSize;
        CopyKind hipMemcpyKind:
            hipMemcpyHostToHost hipMemcpyHostToDevice hipMemcpyDeviceToHost hipMemcpyDeviceToDevice
            hipMemcpyDefault;
        MemoryAccess hipMemAccessFlags:
            hipMemAccessFlagsProtNone hipMemAccessFlagsProtRead hipMemAccessFlagsProtReadWrite;
    }
}
