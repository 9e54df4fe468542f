//! Runs the differential suite on a CUDA driver.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use itertools::Itertools;
use ptx_tests::cases::{Cases, Family};
use ptx_tests::recording::Recording;
use ptx_tests::report::{Report, Verdict};
use ptx_tests::runner::{Driver, OpenCl, Sampling, Suite, Sweep, TRAP_ERROR, replay};
use ptx_tests::target::Target;

/// Holds what a CUDA driver computes to the PTX manual. Prints one line for each failure.
#[derive(Parser)]
struct Arguments {
    /// Run only the cases whose names contain this text, such as `cvt.rz`
    filter: Option<String>,
    /// The driver to test: cuprous's or NVIDIA's
    #[arg(long, default_value = "libcuda.so.1")]
    driver: PathBuf,
    /// Instead of a driver, test this `cuprous` command's SPIR-V on the first OpenCL device
    #[arg(long, value_name = "CUPROUS", conflicts_with_all = ["driver", "record", "replay", "sweep"])]
    opencl: Option<PathBuf>,
    /// One more argument for `cuprous compile --gpu spirv`
    #[arg(long, value_name = "OPTION", requires = "opencl", allow_hyphen_values = true)]
    compile_with: Vec<String>,
    /// Run each form once, on 256 loaded inputs
    #[arg(long, conflicts_with_all = ["depth", "replay", "sweep"])]
    brief: bool,
    /// Run only these families [default: all]
    #[arg(long)]
    family: Vec<Family>,
    /// Leave out the cases for later targets, which a GPU of NVIDIA's would refuse
    #[arg(long, value_name = "TARGET")]
    up_to: Option<Target>,
    /// Chooses the random inputs and programs
    #[arg(long, default_value_t = Sampling::default().seed)]
    seed: u64,
    /// Multiplies the number of inputs
    #[arg(long, default_value_t = Sampling::default().depth)]
    depth: NonZeroUsize,
    /// Run only one case in so many, which the seed chooses
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::MIN)]
    one_in: NonZeroUsize,
    /// The numbers of the random programs: from FIRST, and below END
    #[arg(long, num_args = 2, value_names = ["FIRST", "END"])]
    programs: Vec<u32>,
    /// Print the names of the cases instead of running them
    #[arg(long, group = "mode")]
    list: bool,
    /// Print the names of the families
    #[arg(long, group = "mode")]
    list_families: bool,
    /// Print the modules instead of running them
    #[arg(long, group = "mode")]
    ptx: bool,
    /// Also store the driver's outputs, in a file that does not exist yet
    #[arg(long, group = "mode", value_name = "FILE")]
    record: Option<PathBuf>,
    /// Hold the model and the driver to stored outputs
    #[arg(long, group = "mode", value_name = "FILE", conflicts_with_all = SELECTION)]
    replay: Option<PathBuf>,
    /// Try every input of some unary forms
    #[arg(long, group = "mode", conflicts_with_all = SELECTION)]
    sweep: Option<Sweep>,
    /// Have a sweep try only one input in so many
    #[arg(long, requires = "sweep")]
    stride: Option<NonZeroU32>,
}

const SELECTION: [&str; 6] = ["filter", "family", "up_to", "depth", "one_in", "programs"];

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let mut out = io::stdout().lock();
    let passed = if arguments.list_families {
        let mut names = Family::value_variants().iter().filter_map(ValueEnum::to_possible_value);
        names.try_for_each(|family| writeln!(out, "{}", family.get_name())).map(|()| true)?
    } else if arguments.list {
        arguments.cases()?.names().try_for_each(|name| writeln!(out, "{name}")).map(|()| true)?
    } else if arguments.ptx {
        let suite = arguments.suite(arguments.cases()?);
        suite.modules().try_for_each(|module| writeln!(out, "{module}")).map(|()| true)?
    } else if let Some(path) = &arguments.replay {
        let recording =
            read_recording(path).with_context(|| format!("cannot read {}", path.display()))?;
        let [model, driver] =
            replay(&recording, Cases::all(), &mut Driver::open(&arguments.driver)?);
        writeln!(
            out,
            "recorded on {}, driver version {}",
            recording.gpu, recording.driver_version
        )?;
        writeln!(out, "The model:\n{model}\nThe driver:\n{driver}")?;
        model.failed_cases() + driver.failed_cases() == 0
    } else {
        let report = arguments.run()?;
        writeln!(out, "{report}")?;
        report.failed_cases() == 0
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn read_recording(path: &Path) -> Result<Recording> {
    Ok(Recording::read(&fs::read(path)?)?)
}

impl Arguments {
    fn sampling(&self) -> Sampling {
        Sampling { seed: self.seed, depth: self.depth }
    }

    fn suite(&self, cases: Cases) -> Suite {
        if self.brief {
            Suite::brief(cases, self.sampling())
        } else {
            Suite::new(cases, self.sampling())
        }
    }

    fn cases(&self) -> Result<Cases> {
        let families = if self.family.is_empty() { Family::value_variants() } else { &self.family };
        let mut cases = Cases::of(families);
        if let [first, end] = self.programs[..] {
            let kinds = cases.random.iter().map(|&(kind, _)| kind).dedup();
            cases.random = kinds.cartesian_product(first..end).collect();
        }
        let filter = self.filter.as_deref().unwrap_or_default();
        let cases = cases.matching(filter).up_to(self.up_to.unwrap_or(Target::NEWEST));
        let cases = cases.sample(self.one_in, self.seed);
        ensure!(cases.names().next().is_some(), "no case's name contains {filter:?}: see --list");
        Ok(cases)
    }

    fn run(&self) -> Result<Report> {
        if let Some(sweep) = self.sweep {
            let stride = self.stride.unwrap_or(NonZeroU32::MIN);
            return Ok(sweep.run(self.seed, stride, &mut Driver::open(&self.driver)?));
        }
        let mut cases = self.cases()?;
        if let Some(cuprous) = &self.opencl {
            // The other errors are a CUDA driver's to find, and no kernel's to report.
            cases.programs.retain(|program| program.error.is_none_or(|error| error == TRAP_ERROR));
            let mut device = OpenCl::open(cuprous.clone(), self.compile_with.clone())?;
            return Ok(self.suite(cases).run(&mut device));
        }
        let several = cases.names().count() > 1;
        let faulting: Vec<_> =
            cases.programs.extract_if(.., |program| several && program.error.is_some()).collect();
        let (suite, mut driver) = (self.suite(cases), Driver::open(&self.driver)?);
        let mut report = match &self.record {
            Some(path) => record(&suite, &mut driver, path)
                .with_context(|| format!("cannot record to {}", path.display()))?,
            None => suite.run(&mut driver),
        };
        for program in faulting {
            self.run_apart(&program.name, report.case(&program.name))?;
        }
        Ok(report)
    }

    /// After a fault, a driver may serve nothing more in the same process.
    fn run_apart(&self, case: &str, verdict: &mut Verdict) -> Result<()> {
        let mut child = Command::new(env::current_exe()?);
        let output = child.arg("--driver").arg(&self.driver).args(["--", case]).output()?;
        if output.status.success() {
            verdict.count_as_right(1);
        } else {
            let said =
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            verdict.fail_with(&format!("{}: {said}", output.status));
        }
        Ok(())
    }
}

fn record(suite: &Suite, driver: &mut Driver, path: &Path) -> Result<Report> {
    let (gpu, driver_version) = driver.identity()?;
    let file = File::create_new(path)?;
    let mut recording = Recording { gpu, driver_version, ..Recording::default() };
    let report = suite.record(driver, &mut recording);
    recording.write(file)?;
    Ok(report)
}
