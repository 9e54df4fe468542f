//! Compiles test programs, and keeps the results under `target/` for later runs.
//!
//! Every function returns the path of the compiler's output, and may be called from many threads
//! and processes at once.

use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{
    Cuda, Outcome, USUAL_PROCESSOR, lock, process, program_source, soft_gpu_library, target_dir,
    tools,
};

/// `nvcc SOURCE FLAGS…`: with no flags, a program as a user would build it.
pub fn nvcc(cuda: Cuda, source: &Path, flags: &[&str]) -> PathBuf {
    compile(Command::new(cuda.nvcc()).arg(source).args(flags), source)
}

/// A whole CUDA program as clang builds it, with PTX for `sm_86` and the static runtime.
pub fn clang_cuda(cuda: Cuda, source: &Path, flags: &[&str]) -> PathBuf {
    let mut clang = Command::new(tools::llvm("clang"));
    clang.args(["-O3", "-w", "--cuda-gpu-arch=sm_86", "--cuda-include-ptx=all"]).args(flags);
    clang.arg(path_flag("--cuda-path=", cuda.include_dir().join("..")));
    clang
        .arg(path_flag("--ptxas-path=", cuda.ptxas()))
        .arg("-B")
        .arg(cuda.nvcc().with_file_name(""));
    clang.arg("-I").arg(program_source(""));
    clang.arg(source).arg("-L").arg(cuda.lib_dir()).args(["-lcudart_static", "-lstdc++", "-lm"]);
    compile(&mut clang, source)
}

/// `cc SOURCE FLAGS…`
pub fn cc(source: &Path, flags: &[&str]) -> PathBuf {
    compile(Command::new("cc").arg(source).args(flags), source)
}

/// An example target of one of the workspace's packages, brought up to date.
pub fn example(package: &str, name: &str) -> PathBuf {
    let mut build = process::cargo();
    build.args(["build", "--quiet", "--package", package, "--example", name, "--target-dir"]);
    Outcome::of(build.arg(target_dir())).assert_success();
    target_dir().join("debug/examples").join(name)
}

/// A C program on the driver API, linked against NVIDIA's stub of the driver as a user's would be.
pub fn driver_program(source: &Path) -> PathBuf {
    let mut cc = Command::new("cc");
    cc.arg(source).args(["-pthread", "-lcuda", "-I"]).arg(Cuda::V13.include_dir());
    compile(cc.arg("-L").arg(Cuda::V13.lib_dir().join("stubs")), source)
}

/// A C++ program on cuBLAS and the CUDA runtime. It is linked against NVIDIA's stubs, and its
/// `RPATH` names their folder, as a conda package's names that of NVIDIA's library.
pub fn cublas_program(cuda: Cuda, source: &Path, flags: &[&str]) -> PathBuf {
    let stubs = cuda.cublas_dir().join("lib/stubs");
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++20", "-O1", "-pthread"]).args(flags).arg(source);
    compiler.arg("-I").arg(cuda.include_dir()).arg("-I").arg(cuda.cublas_dir().join("include"));
    compiler.arg("-L").arg(cuda.lib_dir()).arg("-L").arg(&stubs);
    compiler
        .args(["-Wl,--disable-new-dtags,--as-needed", "-Xlinker", "-rpath", "-Xlinker"])
        .arg(stubs);
    compile(compiler.args(["-lcublas", "-lcublasLt", "-lcudart_static", "-ldl"]), source)
}

/// A whole HIP program for gfx1100, whose HIP runtime is the software GPU.
pub fn hip_program(source: &Path) -> PathBuf {
    hip_program_on(soft_gpu_library(), source)
}

/// The same for another processor, which `CUPROUS_DEVICE` then has to name.
pub fn hip_program_for(processor: &str, source: &Path) -> PathBuf {
    link_hip_program(hip_compiler(processor, source), soft_gpu_library(), source)
}

/// A gfx1100 program on the HIP runtime `library`, which is a path or a name that the linker finds.
pub fn hip_program_on(library: &Path, source: &Path) -> PathBuf {
    link_hip_program(hip_compiler(USUAL_PROCESSOR, source), library, source)
}

fn link_hip_program(mut clang: Command, library: &Path, source: &Path) -> PathBuf {
    let name = library.file_name().expect("a library is a file");
    clang.arg("-no-hip-rt").arg(path_flag("-l:", name.into()));
    if let Some(folder) = library.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        clang.arg("-L").arg(folder).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder);
    }
    compile(&mut clang, source)
}

/// The gfx1100 code object of a HIP source's kernels.
pub fn hip_code_object(source: &Path, flags: &[&str]) -> PathBuf {
    let device_only = ["--offload-device-only", "--no-gpu-bundle-output"];
    compile(hip_compiler(USUAL_PROCESSOR, source).args(device_only).args(flags), source)
}

fn path_flag(flag: &str, path: PathBuf) -> OsString {
    OsString::from_iter([flag.into(), path.into_os_string()])
}

fn hip_compiler(processor: &str, source: &Path) -> Command {
    let mut clang = Command::new(tools::llvm("clang++"));
    clang.args(["-O3", &format!("--offload-arch={processor}"), "-mcode-object-version=5"]);
    // Without a version, clang declares no device maths functions.
    clang.arg("--hip-version=7.1.0");
    clang.arg(path_flag("--rocm-path=", tools::installed("hip")));
    clang.arg(path_flag("--rocm-device-lib-path=", tools::rocm_device_libs()));
    clang.args(["-x", "hip"]).arg(source);
    clang
}

/// Runs `compiler`, whose arguments already name `source`, with `-o OUTPUT` added. It does not
/// run again while it, its arguments, `source` and the headers beside `source` stay the same.
pub fn compile(compiler: &mut Command, source: &Path) -> PathBuf {
    compile_once(compiler, source)
        .unwrap_or_else(|error| panic!("cannot build {}: {error:#}", source.display()))
}

fn compile_once(compiler: &mut Command, source: &Path) -> Result<PathBuf> {
    let dir = target_dir().join("programs").join(format!("{:016x}", inputs(compiler, source)?));
    let output = dir.join(source.file_stem().context("the source has no name")?);
    let _building = lock(&dir)?;
    if !output.exists() {
        let partial = dir.join("unfinished.out");
        Outcome::of(compiler.arg("-o").arg(&partial)).assert_success();
        fs::rename(&partial, &output)?;
    }
    Ok(output)
}

/// A hash of all that decides the output.
fn inputs(compiler: &Command, source: &Path) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    format!("{compiler:?}").hash(&mut hasher);
    // A compiler that is found through `PATH` is known by its name alone.
    fs::metadata(compiler.get_program()).and_then(|file| file.modified()).ok().hash(&mut hasher);

    let mut files = vec![source.to_owned()];
    for entry in fs::read_dir(source.parent().context("the source has no folder")?)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "h" || extension == "cuh") {
            files.push(path);
        }
    }
    files.sort();
    for file in files {
        fs::read(file)?.hash(&mut hasher);
    }
    Ok(hasher.finish())
}
