# Compiles a Julia function for the GPU as the program runs, and adds two matrices with it.
# Usage: cuprous run -- julia add.jl PATH/TO/libdevice.10.bc

include("compiler.jl")
include("driver.jl")

thread() = Int(ccall("llvm.nvvm.read.ptx.sreg.tid.x", llvmcall, Int32, ())) + 1

# libdevice asks `__nvvm_reflect` whether its addition should flush subnormals.
plus(a, b) = ccall("extern __nv_fadd_rn", llvmcall, Float32, (Float32, Float32), a, b)

function add!(c, a, b)
    i = thread()
    c[i] = plus(a[i], b[i])
    nothing
end

function main(libdevice)
    target = Compiler.choose_target(Driver.start()...)
    println("compiling for compute capability $(target.sm.major).$(target.sm.minor)")
    types = ntuple(_ -> Driver.DeviceMatrix{Float32}, 3)
    kernel = Driver.load(Compiler.ptx(add!, types, target, libdevice), "entry")

    a = Float32.(reshape(1:12, 3, 4))
    b = a ./ 8
    a[1] = b[1] = floatmin(Float32) / 4
    expected = a + b
    expected[1] = 0
    matrices = map(Driver.upload, (zero(a) .- 1, a, b))
    Driver.launch(kernel, length(a), matrices...)
    sum = Driver.download(first(matrices))
    sum == expected || error("got $sum, expected $expected")

    failure = try
        Driver.launch(kernel, length(a) + 1, matrices...)
    catch thrown
        thrown
    end
    failure == Driver.CudaError(719) || error("a thread out of bounds gave $failure")
    println("PASS julia")
end

main(only(ARGS))
