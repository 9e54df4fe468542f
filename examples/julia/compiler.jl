# Takes a Julia function to PTX, through the C API of the LLVM that Julia itself uses.
module Compiler

using InteractiveUtils: code_llvm

const LLVM = Base.libllvm_path()
const Handle = Ptr{Cvoid}
const TRIPLE = "nvptx64-nvidia-cuda"
const INTERNAL_LINKAGE = 8

# Each target with the first PTX version, driver and LLVM that have it.
const TARGETS = [
    (sm=v"5.2", ptx=v"4.1", driver=v"6.5", llvm=v"4"),
    (sm=v"6.0", ptx=v"5.0", driver=v"8.0", llvm=v"4"),
    (sm=v"7.0", ptx=v"6.0", driver=v"9.0", llvm=v"6"),
    (sm=v"7.5", ptx=v"6.3", driver=v"10.0", llvm=v"8"),
    (sm=v"8.0", ptx=v"7.0", driver=v"11.0", llvm=v"11"),
    (sm=v"8.6", ptx=v"7.1", driver=v"11.1", llvm=v"13"),
    (sm=v"9.0", ptx=v"7.8", driver=v"11.8", llvm=v"16"),
    (sm=v"10.0", ptx=v"8.6", driver=v"12.7", llvm=v"20"),
]

"The newest target that the device, the driver and LLVM all support."
function choose_target(capability, driver)
    suits(it) = it.sm <= capability && it.driver <= driver && it.llvm <= Base.libllvm_version
    last(filter(suits, TARGETS))
end

"Gives `call` a place for LLVM's message, and throws that if the call fails."
function checked(call)
    message = Ref{Cstring}(C_NULL)
    call(message) == 0 || error(unsafe_string(message[]))
end

function parse_module(context, bytes)
    buffer = @ccall LLVM.LLVMCreateMemoryBufferWithMemoryRangeCopy(
        bytes::Ptr{UInt8}, sizeof(bytes)::Csize_t, "input"::Cstring)::Handle
    parsed = Ref{Handle}()
    checked(message -> @ccall LLVM.LLVMParseIRInContext(
        context::Handle, buffer::Handle, parsed::Ref{Handle}, message::Ref{Cstring})::Cint)
    parsed[]
end

"Julia's IR for `f`, with a kernel named `entry` that passes its structures on to it."
function kernel_ir(f, types)
    params = Base.CodegenParams(
        safepoint_on_entry=false, gcstack_arg=false, use_jlplt=false, debug_info_kind=Cint(0))
    ir = sprint(io -> code_llvm(io, f, types; raw=true, dump_module=true, debuginfo=:none, params))
    callee = match(r"^define void (@\"?julia_[^(]+)\("m, ir)[1]
    formals = ["ptr byval([$(sizeof(T)) x i8]) align 8 %a$i" for (i, T) in enumerate(types)]
    actuals = ["ptr %a$i" for i in eachindex(types)]
    # Whatever throws is only declared, and on a GPU it traps.
    ir = replace(ir, r"^declare (void @(j_throw|ijl_throw|ijl_bounds)\w*\(.*\)).*$"m =>
        s"define \1 { call void @llvm.trap() unreachable }")
    ir = replace(ir, r"^target .*$"m => "", "\"probe-stack\"=\"inline-asm\"" => "")
    occursin("declare void @llvm.trap", ir) || (ir *= "declare void @llvm.trap()\n")
    ir * """
    define ptx_kernel void @entry($(join(formals, ", "))) {
      call void $callee($(join(actuals, ", ")))
      ret void
    }
    """
end

function target_machine(target)
    for part in (:TargetInfo, :Target, :TargetMC, :AsmPrinter)
        @eval @ccall LLVM.$(Symbol(:LLVMInitializeNVPTX, part))()::Cvoid
    end
    backend = Ref{Handle}()
    checked(message -> @ccall LLVM.LLVMGetTargetFromTriple(
        TRIPLE::Cstring, backend::Ref{Handle}, message::Ref{Cstring})::Cint)
    cpu = "sm_$(target.sm.major)$(target.sm.minor)"
    features = "+ptx$(target.ptx.major)$(target.ptx.minor)"
    @ccall LLVM.LLVMCreateTargetMachine(
        backend[]::Handle, TRIPLE::Cstring, cpu::Cstring, features::Cstring,
        2::Cint, 0::Cint, 0::Cint)::Handle
end

function retarget!(code, machine)
    layout = @ccall LLVM.LLVMCreateTargetDataLayout(machine::Handle)::Handle
    @ccall LLVM.LLVMSetModuleDataLayout(code::Handle, layout::Handle)::Cvoid
    @ccall LLVM.LLVMSetTarget(code::Handle, TRIPLE::Cstring)::Cvoid
    code
end

"Hides every function but the kernel, so that what it does not reach can go."
function internalize!(code)
    kernel = @ccall LLVM.LLVMGetNamedFunction(code::Handle, "entry"::Cstring)::Handle
    f = @ccall LLVM.LLVMGetFirstFunction(code::Handle)::Handle
    while f != C_NULL
        if f != kernel && 0 == @ccall LLVM.LLVMIsDeclaration(f::Handle)::Cint
            @ccall LLVM.LLVMSetLinkage(f::Handle, INTERNAL_LINKAGE::Cint)::Cvoid
        end
        f = @ccall LLVM.LLVMGetNextFunction(f::Handle)::Handle
    end
end

function run_passes!(code, machine, passes)
    options = @ccall LLVM.LLVMCreatePassBuilderOptions()::Handle
    failure = @ccall LLVM.LLVMRunPasses(
        code::Handle, passes::Cstring, machine::Handle, options::Handle)::Handle
    failure == C_NULL || error(unsafe_string(@ccall LLVM.LLVMGetErrorMessage(failure::Handle)::Cstring))
end

const FLUSH_SUBNORMALS = """
!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nvvm-reflect-ftz", i32 1}
"""

"The PTX of a kernel named `entry` that calls `f`. `libdevice` is the path of NVIDIA's bitcode."
function ptx(f, types, target, libdevice)
    context = @ccall LLVM.LLVMContextCreate()::Handle
    machine = target_machine(target)
    code, libraries... = [
        retarget!(parse_module(context, input), machine)
        for input in (kernel_ir(f, types), read(libdevice), FLUSH_SUBNORMALS)
    ]
    for library in libraries
        failed = @ccall LLVM.LLVMLinkModules2(code::Handle, library::Handle)::Cint
        failed == 0 || error("cannot link libdevice")
    end
    internalize!(code)
    run_passes!(code, machine, "globaldce,function(nvvm-reflect),default<O2>")

    buffer = Ref{Handle}()
    checked(message -> @ccall LLVM.LLVMTargetMachineEmitToMemoryBuffer(
        machine::Handle, code::Handle, 0::Cint, message::Ref{Cstring}, buffer::Ref{Handle})::Cint)
    unsafe_string(@ccall(LLVM.LLVMGetBufferStart(buffer[]::Handle)::Ptr{UInt8}),
        @ccall(LLVM.LLVMGetBufferSize(buffer[]::Handle)::Csize_t))
end

end
