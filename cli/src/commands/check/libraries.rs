//! Knows which of NVIDIA's libraries cannot work on cuprous.

/// How the file names begin, and the products' names. These libraries bring machine code of their
/// own, or go around `libcuda.so.1`. The CUDA runtime, NVRTC, nvJitLink and NVTX do neither.
const NOT_REPLACED: &[(&str, &str)] = &[
    ("libcublas", "cuBLAS"),
    ("libcudnn", "cuDNN"),
    ("libcudss", "cuDSS"),
    ("libcufft", "cuFFT"),
    ("libcufile", "cuFile"),
    ("libcupti", "CUPTI"),
    ("libcurand", "cuRAND"),
    ("libcusolver", "cuSOLVER"),
    ("libcusparse", "cuSPARSE"),
    ("libcustatevec", "cuStateVec"),
    ("libcutensor", "cuTENSOR"),
    ("libnccl", "NCCL"),
    ("libnpp", "NPP"),
    ("libnvblas", "NVBLAS"),
    ("libnvcomp", "nvCOMP"),
    ("libnvcuvid", "NVDEC"),
    ("libnvidia-encode", "NVENC"),
    ("libnvidia-ml", "NVML"),
    ("libnvidia-opticalflow", "Optical Flow"),
    ("libnvinfer", "TensorRT"),
    ("libnvjpeg", "nvJPEG"),
    ("libnvoptix", "OptiX"),
    ("libnvshmem", "NVSHMEM"),
];

/// The product of which this library is a part, if cuprous does not replace it.
pub fn unreplaced_product(library: &str) -> Option<&'static str> {
    let file_name = library.rsplit('/').next()?;
    NOT_REPLACED.iter().find(|(start, _)| file_name.starts_with(start)).map(|(_, name)| *name)
}
