//! What the benchmark's kernels cost, through cuprous and as clang's native HIP builds.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};
use serde::Deserialize;

use crate::{
    Cuda, Outcome, Sandbox, USUAL_PROCESSOR, build, dist, program_source, target_dir, tools,
    workspace_dir,
};

pub const CUDA: Cuda = Cuda::V13;

/// The test programs that also build as HIP.
const PORTABLE_PROGRAMS: [&str; 5] =
    ["saxpy.cu", "sgemm.cu", "reduce.cu", "softmax.cu", "layernorm.cu"];

pub struct Kernel {
    pub name: String,
    pub ours: Cost,
    pub native: Cost,
}

impl Kernel {
    /// Both lists must be of the same launches.
    pub fn pairs(ours: Vec<Cost>, native: Vec<Cost>) -> impl Iterator<Item = Self> {
        assert!(ours.iter().map(|it| &it.kernel).eq(native.iter().map(|it| &it.kernel)));
        let pairs = ours.into_iter().zip(native);
        pairs.map(|(ours, native)| Self { name: ours.kernel.clone(), ours, native })
    }
}

/// One launch, as the software GPU reports it.
#[derive(Deserialize)]
pub struct Cost {
    pub kernel: String,
    pub wave_instructions: u64,
    pub classes: BTreeMap<String, u64>,
    pub vector_registers: u32,
    pub scratch_bytes: u32,
}

impl Cost {
    pub const MOST_WAVES: u32 = 16;

    pub fn flat_accesses(&self) -> u64 {
        self.classes["flat"]
    }

    /// The waves for which one SIMD of a gfx1100 has vector registers.
    pub fn occupancy(&self) -> u32 {
        const REGISTERS: u32 = 1536;
        const GRANULE: u32 = 24;
        Self::MOST_WAVES.min(REGISTERS / self.vector_registers.max(1).next_multiple_of(GRANULE))
    }
}

/// Runs every kernel both ways on the software GPU. Only runs with right results count.
pub fn count() -> Vec<Kernel> {
    count_on(USUAL_PROCESSOR)
}

pub fn count_on(processor: &str) -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for source in PORTABLE_PROGRAMS.map(program_source).into_iter().chain([main_source()]) {
        let sandbox = Sandbox::on(processor);
        let ours = costs(sandbox.preloaded(build::nvcc(CUDA, &source, &[])));
        let native = costs(sandbox.command(build::hip_program_for(processor, &source)));
        kernels.extend(Kernel::pairs(ours, native));
    }
    kernels
}

/// Each kernel's best time in milliseconds, through cuprous and natively, on the first GPU of the
/// HIP library at `hip`. Every problem is `scale` times as large as it is for [`count`].
pub fn time(hip: &Path, scale: u32, rounds: u32) -> Vec<(String, [f64; 2])> {
    let sandbox = Sandbox::new();
    let mut ours = sandbox.preloaded(build::nvcc(CUDA, &main_source(), &[]));
    ours.env("CUPROUS_DEVICE", "hip").env("CUPROUS_HIP_LIBRARY", hip);
    let native = sandbox.command(build::hip_program_on(hip, &main_source()));
    let [ours, native] = [ours, native].map(|mut program| {
        let outcome = Outcome::of(program.args([scale, rounds].map(|number| number.to_string())));
        let lines = outcome.assert_passed().stdout.lines().filter_map(|line| line.split_once(' '));
        let times = lines.filter_map(|(name, time)| Some((name.to_owned(), time.parse().ok()?)));
        times.collect::<BTreeMap<String, f64>>()
    });
    ours.iter().map(|(name, &time)| (name.clone(), [time, native[name]])).collect()
}

/// Runs and checks Triton's matmul and attention as its `backend`, `cuda` or `hip`, builds them.
pub fn triton_products(sandbox: &Sandbox, backend: &str, stages: u32, listings: &Path) -> Command {
    with_triton("triton_products.py", sandbox, backend, stages, listings)
}

/// One of the benchmark's Python programs, which all take these arguments.
pub fn with_triton(
    program: &str,
    sandbox: &Sandbox,
    backend: &str,
    stages: u32,
    listings: &Path,
) -> Command {
    let library = if backend == "hip" { dist().soft_gpu() } else { dist().libcuda() };
    let mut python = sandbox.command(tools::installed("producers/bin/python"));
    python.arg("-B").arg(workspace_dir().join("xtask/src/bench/programs").join(program));
    python.arg(backend).arg(library).arg(listings).arg(stages.to_string());
    python.env("PYTHONPATH", workspace_dir().join("xtask/corpus"));
    python.env("TRITON_HOME", target_dir().join("producer-caches"));
    python
}

fn main_source() -> PathBuf {
    workspace_dir().join("system_tests/benchmark/main.cu")
}

/// Each launch of a program that has to pass.
pub fn costs(mut program: Command) -> Vec<Cost> {
    let sandbox = Sandbox::new();
    let statistics = sandbox.path("statistics");
    on_one_core(program.env("CUPROUS_STATS", &statistics)).assert_passed();
    read_costs(&statistics)
}

/// From the file that `CUPROUS_STATS` named.
pub fn read_costs(statistics: &Path) -> Vec<Cost> {
    let lines = fs::read_to_string(statistics).expect("the program launches a kernel");
    lines.lines().map(|line| serde_json::from_str(line).expect("a line is JSON")).collect()
}

/// Blocks that ran at once would retry their compare-and-swap loops a varying number of times.
fn on_one_core(program: &mut Command) -> Outcome {
    let pinned = || {
        let mut core = CpuSet::new();
        core.set(sched_getcpu());
        sched_setaffinity(None, &core).expect("a thread may stay where it runs");
        Outcome::of(program)
    };
    thread::scope(|scope| scope.spawn(pinned).join()).expect("the program starts")
}
