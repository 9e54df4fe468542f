//! `hip_api`'s constants and layouts against HIP's headers, and the library's exports.

use std::fs;
use std::mem::offset_of;
use std::process::Command;

use hip_api::*;
use object::{Object, ObjectSymbol};
use test_support::{Outcome, Sandbox, soft_gpu_library, tools};

/// Has the C++ compiler check that each expression has its value.
#[track_caller]
fn assert_in_headers(facts: impl IntoIterator<Item = (String, i64)>) {
    let mut text = String::from("#include <hip/hip_runtime_api.h>\n#include <cstddef>\n");
    for (expression, value) in facts {
        // Folding, unlike a constant expression, can turn a pointer into a number.
        let folded = format!("__builtin_constant_p(0) ? (long long)({expression}) : 0");
        text += &format!("static_assert(({folded}) == {value});\n");
    }
    let sandbox = Sandbox::new();
    let mut clang = Command::new(tools::llvm("clang++"));
    clang.args(["-fsyntax-only", "-D__HIP_PLATFORM_AMD__"]).arg(sandbox.write("facts.cpp", text));
    Outcome::of(clang.arg("-I").arg(tools::hip_include_dir())).assert_success();
}

#[test]
fn enumerations_match() {
    macro_rules! constants_of {
        ($($type:ident),*) => {
            [$($type::ALL.iter().map(|(value, name)| (*name, value.0)).collect::<Vec<_>>()),*]
        };
    }
    let constants = constants_of!(Status, DeviceAttribute, FunctionAttribute, Limit, CopyKind);
    assert_in_headers(
        constants
            .concat()
            .iter()
            .map(|(name, value)| (name.to_str().unwrap().into(), (*value).into())),
    );
}

#[test]
fn flags_and_special_values_match() {
    macro_rules! facts {
        ($($expression:literal = $value:expr,)*) => { [$(($expression.into(), $value as i64)),*] };
    }
    assert_in_headers(facts! {
        "hipStreamNonBlocking" = STREAM_NON_BLOCKING,
        "hipStreamPerThread" = Stream::PER_THREAD.0,
        "hipEventBlockingSync" = EVENT_BLOCKING_SYNC,
        "hipEventDisableTiming" = EVENT_DISABLE_TIMING,
        "hipEventInterprocess" = EVENT_INTERPROCESS,
        "hipHostMallocPortable" = HOST_MALLOC_PORTABLE,
        "hipHostMallocMapped" = HOST_MALLOC_MAPPED,
        "hipHostMallocWriteCombined" = HOST_MALLOC_WRITE_COMBINED,
        "hipHostMallocCoherent" = HOST_MALLOC_COHERENT,
        "hipHostRegisterPortable" = HOST_REGISTER_PORTABLE,
        "hipHostRegisterMapped" = HOST_REGISTER_MAPPED,
        "hipMemAttachGlobal" = MEM_ATTACH_GLOBAL,
        "hipMemAttachHost" = MEM_ATTACH_HOST,
        "HIP_LAUNCH_PARAM_BUFFER_POINTER" = LAUNCH_PARAM_BUFFER_POINTER,
        "HIP_LAUNCH_PARAM_BUFFER_SIZE" = LAUNCH_PARAM_BUFFER_SIZE,
        "HIP_LAUNCH_PARAM_END" = LAUNCH_PARAM_END,
        "HIP_VERSION - HIP_VERSION_PATCH" = runtime_version(7, 1),
        "sizeof(hipError_t)" = size_of::<Status>(),
        "sizeof(hipStream_t)" = size_of::<Stream>(),
        "sizeof(hipDeviceProp_tR0600)" = size_of::<DeviceProperties>(),
        "alignof(hipDeviceProp_tR0600)" = align_of::<DeviceProperties>(),
    });
}

#[test]
fn device_properties_match() {
    macro_rules! fields {
        ($($c_name:literal = $field:ident,)*) => {
            [$((
                $c_name,
                offset_of!(DeviceProperties, $field),
                size_of_val(&DeviceProperties::ZEROED.$field),
            )),*]
        };
    }
    let fields = fields! {
        "name" = name,
        "uuid" = uuid,
        "totalGlobalMem" = total_memory,
        "sharedMemPerBlock" = shared_memory_per_block,
        "regsPerBlock" = registers_per_block,
        "warpSize" = warp_size,
        "memPitch" = max_pitch,
        "maxThreadsPerBlock" = max_threads_per_block,
        "maxThreadsDim" = max_block,
        "maxGridSize" = max_grid,
        "clockRate" = clock_rate,
        "major" = major,
        "minor" = minor,
        "multiProcessorCount" = multiprocessor_count,
        "canMapHostMemory" = can_map_host_memory,
        "pciBusID" = pci_bus_id,
        "unifiedAddressing" = unified_addressing,
        "memoryClockRate" = memory_clock_rate,
        "memoryBusWidth" = memory_bus_width,
        "l2CacheSize" = l2_cache_size,
        "maxThreadsPerMultiProcessor" = max_threads_per_multiprocessor,
        "managedMemory" = managed_memory,
        "gcnArchName" = architecture,
    };
    assert_in_headers(fields.into_iter().flat_map(|(name, offset, size)| {
        [
            (format!("offsetof(hipDeviceProp_tR0600, {name})"), offset as i64),
            (format!("sizeof(hipDeviceProp_tR0600::{name})"), size as i64),
        ]
    }));
}

#[test]
fn the_library_exports_what_the_driver_needs_and_only_hip_functions() {
    let library = fs::read(soft_gpu_library()).unwrap();
    let library = object::File::parse(&*library).unwrap();
    let defined = library.dynamic_symbols().filter(|symbol| symbol.is_definition());
    let exports: Vec<_> = defined.map(|symbol| symbol.name().unwrap()).collect();
    for name in Functions::NAMES {
        assert!(exports.contains(name), "{name} is not exported");
    }
    let header =
        fs::read_to_string(tools::hip_include_dir().join("hip/hip_runtime_api.h")).unwrap();
    // Clang itself declares the calls of its start-up code.
    for name in exports.iter().filter(|name| !name.starts_with("__hip") && **name != DESCRIBE_FAULT)
    {
        let declared = name.strip_suffix("R0600").unwrap_or(name);
        assert!(header.contains(&format!(" {declared}(")), "{name} is not HIP's");
    }
}
