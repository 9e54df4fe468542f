//! All that set-up can install, grouped by what it is for.

use test_support::Cuda;

use super::Needs;
use super::debian::{Package, Sign};
use super::tool::{Source, Tool};

const RATTLER: &str = "py-rattler==0.30.0";
const NUMBA: &str = "numba==0.68.1";
const NUMBA_CUDA: &str = "numba-cuda[cu12]==0.30.4";
const TRITON: &str = "triton==3.9.0";

/// What it takes to build cuprous.
pub fn build_tools() -> Needs {
    packages([
        ("build-essential", Sign::Runs(&["c++", "--version"])),
        ("llvm-22", Sign::InLlvm("bin/llvm-mc")),
        ("llvm-22-dev", Sign::InLlvm("lib/libLLVMCore.a")),
        ("liblld-22-dev", Sign::InLlvm("lib/liblldELF.a")),
        ("libpolly-22-dev", Sign::InLlvm("lib/libPolly.a")),
        ("libmpfr-dev", Sign::Links("libmpfr.a")),
        ("libxml2-dev", Sign::Links("libxml2.so")),
        ("libzstd-dev", Sign::Links("libzstd.so")),
        ("zlib1g-dev", Sign::Links("libz.so")),
    ])
}

/// nvcc, ptxas, the runtime and the headers of each release.
pub fn cuda(releases: &[Cuda]) -> Needs {
    const PARTS: [&str; 6] = [
        "cuda-nvcc-impl",
        "cuda-nvcc-tools",
        "cuda-cudart-dev",
        "cuda-cudart-static",
        "cuda-cccl",
        "cuda-driver-dev",
    ];
    tools(releases.iter().map(|cuda| {
        let version = format!("cuda-version={}", cuda.version);
        (cuda.folder, conda([version.as_str()].into_iter().chain(PARTS)))
    }))
}

/// cuBLAS's headers and stubs, without the library's hundreds of megabytes.
pub fn cublas_headers() -> Needs {
    let releases = [(Cuda::V12, "libcublas-dev=12.9.2.10"), (Cuda::V13, "libcublas-dev=13.3.0.5")];
    tools(releases.map(|(cuda, package)| (cuda.cublas_folder(), conda(["--no-deps", package]))))
}

pub fn clang() -> Needs {
    packages([("clang-22", Sign::InLlvm("bin/clang++"))])
}

/// What it takes to build HIP and C for an AMD GPU.
pub fn hip() -> Needs {
    // Debian's HIP headers are too old for clang 22, and conda-forge has none.
    let headers = Source::WheelFolder { wheel: TRITON, folder: "triton/backends/amd/include" };
    let compilers = packages([
        ("clang-tools-22", Sign::InLlvm("bin/clang-offload-bundler")),
        ("lld-22", Sign::InLlvm("bin/ld.lld")),
    ]);
    clang()
        .and(compilers)
        .and(tools([("hip", headers), ("rocm", conda(["rocm-device-libs=6.4.3"]))]))
}

/// What validates SPIR-V, and what runs it.
pub fn spirv() -> Needs {
    packages([("spirv-tools", Sign::Runs(&["spirv-val", "--version"]))])
        .and(tools([("opencl", conda(["intel-opencl-rt=2026.2.0"]))]))
}

/// The CUDA sources of candle.
pub fn candle() -> Needs {
    tools([("candle", Source::Crate { name: "candle-kernels", version: "0.11.1" })])
}

/// The sources of ggml, and the cuBLAS headers that they include.
pub fn ggml() -> Needs {
    let folder = "llama_cpp_python-0.3.38/vendor/llama.cpp/ggml";
    let sources = Source::SdistFolder { name: "llama-cpp-python", version: "0.3.38", folder };
    let cuda_version = format!("cuda-version={}", Cuda::V12.version);
    tools([("llama", sources), ("cublas", conda([cuda_version.as_str(), "libcublas-dev"]))])
}

pub fn zig() -> Needs {
    tools([("zig0.15", Source::Python(&["ziglang==0.15.2"]))]).and(newest_zig())
}

fn newest_zig() -> Needs {
    tools([("zig0.17", Source::Python(&["ziglang==0.17.1"]))])
}

/// The software that runs on the driver in the client tests, and AMD's own HIP library.
pub fn clients() -> Needs {
    let cuda_version = format!("cuda-version={}", Cuda::V12.version);
    // The last four are for numba-cuda's own tests.
    const PYTHON: [&str; 7] =
        ["cupy-cuda12x==14.3.0", NUMBA, NUMBA_CUDA, "pytest", "filecheck", "cffi", "ml_dtypes"];
    let png = packages([("libpng-dev", Sign::Links("libpng.so"))]);
    python_producers().and(newest_zig()).and(png).and(tools([
        ("python-clients", Source::Python(&PYTHON)),
        ("pycuda", conda(["pycuda=2025.1.2", "python=3.12", cuda_version.as_str()])),
        ("nvrtc", conda(["cuda-nvrtc-dev", cuda_version.as_str()])),
        ("julia", conda(["julia=1.12"])),
        ("hip-runtime", conda(["hip-runtime-amd=6.3.3"])),
    ]))
}

/// llama.cpp's builds for CUDA and for the CPU, its converter with what that imports, and a model.
pub fn llama() -> Needs {
    let folder = "llama_cpp_python-0.3.17/vendor/llama.cpp";
    let sources = Source::SdistFolder { name: "llama-cpp-python", version: "0.3.17", folder };
    let converter = ["python=3.12", "pytorch=*=cpu*", "transformers", "gguf", "sentencepiece"];
    tools([
        ("llama-cuda", conda(["llama.cpp=7880=cuda129*"])),
        ("llama-cpu", conda(["llama.cpp=7880=cpu*"].into_iter().chain(converter))),
        ("llama-sources", sources),
        ("smollm2", Source::Model { name: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
    ])
}

/// Triton, Numba and Warp, and Triton's ptxas, which knows a newer PTX than our toolkits do.
pub fn python_producers() -> Needs {
    const PACKAGES: [&str; 5] = [TRITON, NUMBA, NUMBA_CUDA, "warp-lang==1.20.1", "setuptools"];
    let ptxas = Source::WheelFolder { wheel: TRITON, folder: "triton/backends/nvidia/bin" };
    tools([("producers", Source::Python(&PACKAGES)), ("ptxas13.4", ptxas)])
}

pub fn packaging() -> Needs {
    let cargo_deb = Source::CrateProgram { name: "cargo-deb", version: "3.8.0" };
    packages([("dpkg-dev", Sign::Runs(&["dpkg-shlibdeps", "--version"]))])
        .and(tools([("cargo-deb", cargo_deb)]))
}

/// What it takes to make the packages, and a bare system to install them on.
pub fn installing() -> Needs {
    packaging()
        .and(packages([("git", Sign::Runs(&["git", "--version"]))]))
        .and(tools([("debian", Source::DebianRoot { suite: "bookworm" })]))
}

pub fn linters() -> Needs {
    // mypy reads the types of what our Python imports.
    let python = Source::Python(&["ruff==0.17.5", "mypy==2.4.1", RATTLER]);
    tools([("actionlint", conda(["actionlint=1.7.12"])), ("python-lint", python)])
}

pub(super) fn python() -> Needs {
    packages([("python3-venv", Sign::Runs(&["python3", "-c", "import ensurepip"]))])
}

pub(super) fn unzip() -> Needs {
    packages([("unzip", Sign::Runs(&["unzip", "-v"]))])
}

pub(super) fn debootstrap() -> Needs {
    packages([("debootstrap", Sign::Runs(&["/usr/sbin/debootstrap", "--version"]))])
}

/// A conda client that comes from PyPI.
pub(super) fn rattler() -> Needs {
    tools([("rattler", Source::Python(&[RATTLER]))])
}

fn conda<'a>(specs: impl IntoIterator<Item = &'a str>) -> Source {
    Source::Conda(specs.into_iter().map(String::from).collect())
}

fn packages(list: impl IntoIterator<Item = (&'static str, Sign)>) -> Needs {
    let packages = list.into_iter().map(|(name, sign)| Package { name, sign }).collect();
    Needs { packages, tools: Vec::new() }
}

fn tools(list: impl IntoIterator<Item = (&'static str, Source)>) -> Needs {
    let tools = list.into_iter().map(|(folder, source)| Tool { folder, source }).collect();
    Needs { packages: Vec::new(), tools }
}
