# The few calls of the CUDA driver API that the example needs.
module Driver

const CUDA = "libcuda.so.1"
const Handle = Ptr{Cvoid}

struct CudaError <: Exception
    code::Cint
end

check(code) = code == 0 || throw(CudaError(code))

"Makes a context current. Gives the device's compute capability and the driver's version."
function start()
    context, major, minor, version = Ref{Handle}(), Ref{Cint}(), Ref{Cint}(), Ref{Cint}()
    check(@ccall CUDA.cuInit(0::Cuint)::Cint)
    check(@ccall CUDA.cuDevicePrimaryCtxRetain(context::Ref{Handle}, 0::Cint)::Cint)
    check(@ccall CUDA.cuCtxSetCurrent(context[]::Handle)::Cint)
    check(@ccall CUDA.cuDeviceComputeCapability(major::Ref{Cint}, minor::Ref{Cint}, 0::Cint)::Cint)
    check(@ccall CUDA.cuDriverGetVersion(version::Ref{Cint})::Cint)
    VersionNumber(major[], minor[]), VersionNumber(version[] ÷ 1000, version[] % 1000 ÷ 10)
end

"A matrix in device memory, which only kernels may index."
struct DeviceMatrix{T} <: AbstractMatrix{T}
    start::Ptr{T}
    size::Tuple{Int,Int}
end

Base.size(a::DeviceMatrix) = a.size
Base.IndexStyle(::Type{<:DeviceMatrix}) = IndexLinear()
@inline Base.getindex(a::DeviceMatrix, i::Int) = (checkbounds(a, i); unsafe_load(a.start, i))
@inline Base.setindex!(a::DeviceMatrix, x, i::Int) = (checkbounds(a, i); unsafe_store!(a.start, x, i))

function upload(host::Matrix{T}) where {T}
    start, bytes = Ref{Ptr{T}}(), sizeof(host)
    check(@ccall CUDA.cuMemAlloc_v2(start::Ref{Ptr{T}}, bytes::Csize_t)::Cint)
    check(@ccall CUDA.cuMemcpyHtoD_v2(start[]::Ptr{T}, host::Ptr{T}, bytes::Csize_t)::Cint)
    DeviceMatrix(start[], size(host))
end

function download(a::DeviceMatrix{T}) where {T}
    host = Matrix{T}(undef, size(a))
    check(@ccall CUDA.cuMemcpyDtoH_v2(host::Ptr{T}, a.start::Ptr{T}, sizeof(host)::Csize_t)::Cint)
    host
end

function load(ptx, name)
    code, kernel = Ref{Handle}(), Ref{Handle}()
    check(@ccall CUDA.cuModuleLoadData(code::Ref{Handle}, ptx::Cstring)::Cint)
    check(@ccall CUDA.cuModuleGetFunction(kernel::Ref{Handle}, code[]::Handle, name::Cstring)::Cint)
    kernel[]
end

"Runs one block, and waits for it."
function launch(kernel, threads, arguments...)
    boxes = map(Ref, arguments)
    GC.@preserve boxes begin
        pointers = Handle[pointer_from_objref(box) for box in boxes]
        check(@ccall CUDA.cuLaunchKernel(
            kernel::Handle, 1::Cuint, 1::Cuint, 1::Cuint, threads::Cuint, 1::Cuint, 1::Cuint,
            0::Cuint, C_NULL::Handle, pointers::Ptr{Handle}, C_NULL::Handle)::Cint)
    end
    check(@ccall CUDA.cuCtxSynchronize()::Cint)
end

end
