//! Has a C compiler check our constants and layouts against HIP's real header.

use std::fmt::Write;
use std::mem::offset_of;
use std::process::Command;

use hip_api::*;
use test_support::{Outcome, Sandbox, tools};

#[test]
fn constants_and_layouts_are_those_of_the_header() {
    let mut source = "#include <stddef.h>\n#include <hip/hip_runtime_api.h>\n".to_owned();
    let mut expect = |expression: &str, value: usize| {
        writeln!(source, "static_assert((size_t)({expression}) == {value});").unwrap();
    };
    macro_rules! enumerations {
        ($($type:ident),*) => {$(
            for (value, name) in $type::ALL {
                expect(name.to_str().unwrap(), value.0 as usize);
            }
        )*};
    }
    enumerations!(Status, DeviceAttribute, FunctionAttribute, Limit, CopyKind);
    for (name, flag) in [
        ("hipStreamNonBlocking", STREAM_NON_BLOCKING),
        ("hipEventBlockingSync", EVENT_BLOCKING_SYNC),
        ("hipEventDisableTiming", EVENT_DISABLE_TIMING),
        ("hipEventInterprocess", EVENT_INTERPROCESS),
        ("hipHostMallocPortable", HOST_MALLOC_PORTABLE),
        ("hipHostMallocMapped", HOST_MALLOC_MAPPED),
        ("hipHostMallocWriteCombined", HOST_MALLOC_WRITE_COMBINED),
        ("hipHostMallocCoherent", HOST_MALLOC_COHERENT),
        ("hipHostRegisterPortable", HOST_REGISTER_PORTABLE),
        ("hipHostRegisterMapped", HOST_REGISTER_MAPPED),
        ("hipMemAttachGlobal", MEM_ATTACH_GLOBAL),
        ("hipMemAttachHost", MEM_ATTACH_HOST),
    ] {
        expect(name, flag as usize);
    }
    expect("hipStreamPerThread", Stream::PER_THREAD.0);
    expect("HIP_LAUNCH_PARAM_BUFFER_POINTER", LAUNCH_PARAM_BUFFER_POINTER);
    expect("HIP_LAUNCH_PARAM_BUFFER_SIZE", LAUNCH_PARAM_BUFFER_SIZE);
    expect("HIP_LAUNCH_PARAM_END", LAUNCH_PARAM_END);
    expect("sizeof(hipDeviceProp_tR0600)", size_of::<DeviceProperties>());
    for (field, offset) in [
        ("name", offset_of!(DeviceProperties, name)),
        ("uuid", offset_of!(DeviceProperties, uuid)),
        ("totalGlobalMem", offset_of!(DeviceProperties, total_memory)),
        ("warpSize", offset_of!(DeviceProperties, warp_size)),
        ("gcnArchName", offset_of!(DeviceProperties, architecture)),
    ] {
        expect(&format!("offsetof(hipDeviceProp_tR0600, {field})"), offset);
    }
    for name in Functions::NAMES {
        expect(&format!("sizeof(&{name})"), size_of::<usize>());
    }

    let sandbox = Sandbox::new();
    let mut clang = Command::new(tools::llvm("clang"));
    clang.args(["-std=gnu23", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-I"]);
    clang.arg(tools::hip_include_dir()).arg(sandbox.write("check.c", source));
    Outcome::of(&mut clang).assert_success();
}
