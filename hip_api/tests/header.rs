//! Has a C++ compiler check our constants, layouts and signatures against HIP's real header.

use std::fmt::Write;
use std::mem::offset_of;
use std::process::Command;

use hip_api::*;
use test_support::{Outcome, Sandbox, tools};

const PRELUDE: &str = "
#include <stddef.h>
#include <hip/hip_runtime_api.h>
template <size_t... Sizes> struct Takes {
  template <class... P> requires(sizeof...(P) == sizeof...(Sizes))
  static constexpr bool of(hipError_t (*)(P...)) { return ((sizeof(P) == Sizes) && ...); }
};
";

#[test]
fn constants_layouts_and_signatures_are_those_of_the_header() {
    let mut source = PRELUDE.to_owned();
    let mut expect = |expression: &str, value: usize| {
        writeln!(
            source,
            "static_assert(__builtin_constant_p(0) ? (size_t)({expression}) == {value} : 0);"
        )
        .unwrap();
    };
    macro_rules! enumerations {
        ($($type:ident),*) => {$(
            for (value, name) in $type::ALL {
                expect(name.to_str().unwrap(), value.0 as usize);
            }
        )*};
    }
    enumerations!(Status, DeviceAttribute, FunctionAttribute, Limit, CopyKind, MemoryAccess);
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
    expect("hipMemLocationTypeDevice", MemoryLocation::device(0).kind as usize);
    expect("hipMemAllocationTypePinned", AllocationProperties::PINNED as usize);
    expect("sizeof(hipMemAllocationProp)", size_of::<AllocationProperties>());
    expect("offsetof(hipMemAllocationProp, location)", offset_of!(AllocationProperties, location));
    expect("sizeof(hipMemAccessDesc)", size_of::<AccessGrant>());
    expect("offsetof(hipMemAccessDesc, flags)", offset_of!(AccessGrant, access));
    for (name, sizes) in Functions::NAMES.iter().zip(Functions::PARAMETER_SIZES) {
        let sizes: Vec<_> = sizes.iter().map(usize::to_string).collect();
        expect(&format!("Takes<{}>::of({name})", sizes.join(", ")), 1);
    }

    let sandbox = Sandbox::new();
    let mut clang = Command::new(tools::llvm("clang++"));
    clang.args([
        "-std=gnu++20",
        "-D__HIP_DISABLE_CPP_FUNCTIONS__",
        "-fsyntax-only",
        "-D__HIP_PLATFORM_AMD__",
        "-I",
    ]);
    clang.arg(tools::hip_include_dir()).arg(sandbox.write("check.cpp", source));
    Outcome::of(&mut clang).assert_success();
}
