//! The table of compilers that write PTX, and of what each is given.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use test_support::{Cuda, program_source, target_dir, tools, workspace_dir};

use super::Recipe;
use crate::setup::{Needs, catalog};

pub struct Producer {
    /// Also its folder in the corpus.
    pub name: &'static str,
    pub needs: fn() -> Needs,
    /// Finds a source by the name that a batch gives it.
    pub source: fn(&str) -> PathBuf,
    /// Compiles a source to an output, once a variant's words are added.
    pub compiler: fn(&Path, &Path) -> Command,
    /// One that knows the `.version` that this producer writes.
    pub ptxas: fn() -> PathBuf,
    pub batches: &'static [Batch],
}

/// Every source in every variant.
pub struct Batch {
    /// Whether the test command makes it too.
    pub quick: bool,
    pub sources: &'static [&'static str],
    pub variants: &'static [&'static str],
}

const fn full(sources: &'static [&'static str], variants: &'static [&'static str]) -> Batch {
    Batch { quick: false, sources, variants }
}

const fn quick(sources: &'static [&'static str], variants: &'static [&'static str]) -> Batch {
    Batch { quick: true, sources, variants }
}

pub static PRODUCERS: [&Producer; 10] =
    [&CANDLE, &GGML, &NVCC_12, &NVCC_13, &CLANG, &ZIG, &OLD_ZIG, &TRITON, &NUMBA, &WARP];

pub static LARGEST: Recipe =
    Recipe { producer: &CANDLE, source: "quantized.cu", variant: "-arch=sm_86" };

/// One very long kernel: for `sm_75`, Triton unrolls its matrix products into scalar code.
pub static ATTENTION: Recipe =
    Recipe { producer: &TRITON, source: "triton_kernels.py", variant: "attention fp16 75" };

/// What both nvcc and clang compile.
const PROGRAMS: &[&str] = &[
    "async_copy.cu",
    "cooperative.cu",
    "cub_sort.cu",
    "histogram.cu",
    "intrinsics.cu",
    "layernorm.cu",
    "libm_tour.cu",
    "reduce.cu",
    "saxpy.cu",
    "sgemm.cu",
    "softmax.cu",
    "virtual_calls.cu",
    "wmma_gemm.cu",
];

const NVCC_BATCHES: &[Batch] = &[
    quick(&["virtual_calls.cu"], &["-arch=sm_75 -G", "-arch=sm_75 -rdc=true"]),
    quick(&["intrinsics.cu"], &["-arch=sm_86 -lineinfo"]),
    quick(&["softmax.cu"], &["-arch=sm_90 --use_fast_math"]),
    full(PROGRAMS, &["-arch=sm_75"]),
    full(&["thrust_algorithms.cu"], &["-arch=sm_75"]),
    full(&["atomics_and_barriers.cu"], &["-arch=sm_75", "-arch=sm_86", "-arch=sm_90"]),
    full(&["async_copy.cu", "cooperative.cu", "wmma_gemm.cu"], &["-arch=sm_86"]),
    full(&["cooperative.cu", "intrinsics.cu"], &["-arch=sm_75 -G", "-arch=sm_90 -rdc=true"]),
    full(&["libm_tour.cu"], &["-arch=sm_75 --use_fast_math", "-arch=sm_75 -lineinfo"]),
    full(&["cub_sort.cu"], &["-arch=sm_90 -lineinfo"]),
];

const NVCC_12: Producer = Producer {
    name: "nvcc12",
    needs: || catalog::cuda(&[Cuda::V12]),
    source: own_source,
    compiler: |source, output| with_own_headers(nvcc(Cuda::V12, source, output)),
    ptxas: || Cuda::V12.ptxas(),
    batches: NVCC_BATCHES,
};

const NVCC_13: Producer = Producer {
    name: "nvcc13",
    needs: || catalog::cuda(&[Cuda::V13]),
    compiler: |source, output| with_own_headers(nvcc(Cuda::V13, source, output)),
    ptxas: || Cuda::V13.ptxas(),
    ..NVCC_12
};

const CLANG: Producer = Producer {
    name: "clang",
    needs: || catalog::cuda(&[Cuda::V12]).and(catalog::clang()),
    compiler: |source, output| with_own_headers(clang(source, output)),
    batches: &[
        quick(&["virtual_calls.cu"], &["-O0 -g"]),
        quick(&["intrinsics.cu"], &["-O3 -gline-tables-only"]),
        quick(&["softmax.cu"], &["-O3 -ffast-math"]),
        full(PROGRAMS, &["-O3"]),
        full(&["cooperative.cu", "intrinsics.cu"], &["-O0 -g"]),
    ],
    ..NVCC_12
};

const CANDLE: Producer = Producer {
    name: "candle",
    needs: || catalog::cuda(&[Cuda::V12]).and(catalog::candle()),
    source: |name| tools::installed("candle/src").join(name),
    compiler: |source, output| {
        let mut nvcc = nvcc(Cuda::V12, source, output);
        nvcc.args(["-O3", "--expt-relaxed-constexpr"]);
        nvcc
    },
    batches: &[full(
        &[
            "quantized.cu",
            "affine.cu",
            "binary.cu",
            "cast.cu",
            "conv.cu",
            "fill.cu",
            "indexing.cu",
            "moe/moe_wmma.cu",
            "reduce.cu",
            "sort.cu",
            "ternary.cu",
            "unary.cu",
        ],
        &["-arch=sm_86"],
    )],
    ..NVCC_12
};

const GGML: Producer = Producer {
    name: "ggml",
    needs: || catalog::cuda(&[Cuda::V12]).and(catalog::ggml()),
    source: |name| tools::installed("llama/ggml/src/ggml-cuda").join(name),
    compiler: |source, output| {
        let mut nvcc = nvcc(Cuda::V12, source, output);
        nvcc.args(["-O3", "-DNDEBUG", "--use_fast_math", "--extended-lambda"]);
        for headers in
            ["llama/ggml/include", "llama/ggml/src", "cublas/targets/x86_64-linux/include"]
        {
            nvcc.arg("-I").arg(tools::installed(headers));
        }
        nvcc
    },
    batches: &[
        full(
            &[
                "argmax.cu",
                "binbcast.cu",
                "convert.cu",
                "cpy.cu",
                "getrows.cu",
                "im2col.cu",
                "norm.cu",
                "quantize.cu",
                "rope.cu",
                "scale.cu",
                "softmax.cu",
                "unary.cu",
                "template-instances/fattn-mma-f16-instance-ncols1_8-ncols2_1.cu",
                "template-instances/fattn-vec-instance-f16-f16.cu",
                "template-instances/mmq-instance-q4_0.cu",
            ],
            &["-arch=sm_86"],
        ),
        full(&["norm.cu"], &["-arch=sm_90"]),
    ],
    ..NVCC_12
};

const ZIG: Producer = Producer {
    name: "zig0.17",
    needs: || catalog::cuda(&[Cuda::V12]).and(catalog::zig()),
    compiler: |source, output| zig("zig0.17", source, output),
    batches: &[full(&["zig_kernels.zig"], &["-ODebug", "-OReleaseFast", "-OReleaseSafe"])],
    ..NVCC_12
};

/// Its LLVM is old enough to have floating-point registers.
const OLD_ZIG: Producer =
    Producer { name: "zig0.15", compiler: |source, output| zig("zig0.15", source, output), ..ZIG };

const TRITON: Producer = Producer {
    name: "triton",
    needs: catalog::python_producers,
    source: own_source,
    compiler: python_script,
    ptxas: || tools::installed("ptxas13.4/bin/ptxas-blackwell"),
    batches: &[full(
        &["triton_kernels.py"],
        &[
            "attention fp16 75",
            "attention fp16 86",
            "attention fp16 90",
            "matmul bf16 86",
            "matmul bf16 90",
            "matmul fp16 75",
            "matmul fp16 86",
            "matmul fp16 90",
            "matmul fp32 75",
            "matmul fp32 86",
            "matmul fp32 90",
            "softmax fp32 75",
            "softmax fp32 86",
            "softmax fp32 90",
        ],
    )],
};

const NUMBA: Producer = Producer {
    name: "numba",
    batches: &[full(
        &["numba_kernels.py"],
        &["histogram debug", "histogram release", "ripple debug", "ripple release"],
    )],
    ..TRITON
};

const WARP: Producer =
    Producer { name: "warp", batches: &[full(&["warp_kernels.py"], &[""])], ..TRITON };

fn own_sources_dir() -> PathBuf {
    workspace_dir().join("xtask/corpus")
}

/// One of the system tests' programs, or else a source that only the corpus uses.
fn own_source(name: &str) -> PathBuf {
    let program = program_source(name);
    if program.exists() { program } else { own_sources_dir().join(name) }
}

fn with_own_headers(mut compiler: Command) -> Command {
    compiler.arg("-I").arg(program_source("")).arg("-I").arg(own_sources_dir());
    compiler
}

fn nvcc(cuda: Cuda, source: &Path, output: &Path) -> Command {
    let mut nvcc = Command::new(cuda.nvcc());
    nvcc.args(["-ptx", "-std=c++17"]).arg(source).arg("-o").arg(output);
    nvcc
}

fn clang(source: &Path, output: &Path) -> Command {
    let mut clang = Command::new(tools::llvm("clang++"));
    clang.args(["-S", "-std=c++17", "--cuda-device-only", "--cuda-gpu-arch=sm_86"]);
    clang.arg(joined("--cuda-path=", &Cuda::V12.include_dir().join("..")));
    clang.arg(source).arg("-o").arg(output);
    clang
}

fn zig(environment: &str, source: &Path, output: &Path) -> Command {
    let mut zig = python(environment);
    zig.args(["-m", "ziglang", "build-obj", "-target", "nvptx64-cuda", "-mcpu", "sm_75"]);
    zig.arg(source).arg("-fno-emit-bin").arg(joined("-femit-asm=", output));
    zig
}

fn python_script(script: &Path, output: &Path) -> Command {
    let mut python = python("producers");
    python.arg(script).arg(output);
    python
}

fn python(environment: &str) -> Command {
    let mut python = Command::new(tools::installed(environment).join("bin/python"));
    // Zig and Triton would otherwise fill the user's home folder.
    let caches = target_dir().join("producer-caches");
    python.env("XDG_CACHE_HOME", &caches).env("TRITON_HOME", &caches);
    python
}

fn joined(flag: &str, path: &Path) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_os_str()])
}
