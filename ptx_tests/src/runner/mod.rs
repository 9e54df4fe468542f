//! Puts cases into kernels, runs them on a device and judges the results.

mod batch;
mod driver;
mod frame;
mod opencl;
mod program;
mod replay;
mod sweep;
mod variant;

pub use driver::{Driver, DriverError};
pub use opencl::{OpenCl, TRAP_ERROR};
pub use replay::replay;
pub use sweep::Sweep;

use std::num::NonZeroUsize;

use crate::cases::Cases;
use crate::image::Image;
use crate::program::{Placement, Program};
use crate::random::Random;
use crate::recording::Recording;
use crate::report::{Report, Verdict};
use batch::Batch;

/// A module, and how to launch its kernels.
pub struct Launch {
    pub ptx: String,
    /// In the order of launching. All get the same arguments.
    pub kernels: Vec<&'static str>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
    pub arguments: Vec<Argument>,
    pub placement: Placement,
    /// Module variables to overwrite first.
    pub variables: Vec<(&'static str, Vec<u8>)>,
}

pub enum Argument {
    /// Device memory that starts with these bytes. The kernel gets its address.
    Buffer(Vec<u8>),
    Value(Vec<u8>),
    /// The kernel gets an array of their handles.
    Images(Vec<Image>),
}

impl Argument {
    fn bytes(&self) -> &[u8] {
        match self {
            Argument::Buffer(bytes) | Argument::Value(bytes) => bytes,
            Argument::Images(_) => &[],
        }
    }
}

/// Something that runs kernels.
pub trait Device {
    /// Runs the kernel and copies its buffers back into `launch`, or says why it cannot.
    fn run(&mut self, launch: &mut Launch) -> Result<(), String>;

    /// Whether a fault has left the device unable to run anything more in this process.
    fn is_lost(&self) -> bool {
        false
    }

    /// Whether the last error names something that this device is not meant to do.
    fn has_refused(&self) -> bool {
        false
    }
}

/// Which inputs are tried, and how many.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub seed: u64,
    /// Multiplies the number of inputs, and of variants with constant operands.
    pub depth: NonZeroUsize,
}

impl Default for Sampling {
    fn default() -> Sampling {
        Sampling { seed: 1, depth: NonZeroUsize::MIN }
    }
}

/// Cases, arranged into kernels.
pub struct Suite {
    batches: Vec<Batch>,
    programs: Vec<Program>,
    random: Vec<Random>,
}

impl Suite {
    pub fn new(cases: Cases, sampling: Sampling) -> Suite {
        let Cases { forms, programs, random } = cases;
        let random =
            random.into_iter().map(|(kind, number)| Random { seed: sampling.seed, kind, number });
        Suite { batches: batch::arrange(&forms, sampling), programs, random: random.collect() }
    }

    /// With each form once, on a few loaded inputs.
    pub fn brief(mut cases: Cases, sampling: Sampling) -> Suite {
        let batches = batch::arrange_briefly(&std::mem::take(&mut cases.forms), sampling.seed);
        Suite { batches, ..Suite::new(cases, sampling) }
    }

    /// The PTX of every kernel.
    pub fn modules(&self) -> impl Iterator<Item = String> {
        let batches = self.batches.iter().map(Batch::ptx);
        let random = self.random.iter().map(|random| program::ptx(&random.program()));
        batches.chain(self.programs.iter().map(program::ptx)).chain(random)
    }

    pub fn run(&self, device: &mut dyn Device) -> Report {
        self.run_all(device, None)
    }

    /// Runs, and keeps the outputs of the programs and of the forms with loaded inputs.
    pub fn record(&self, device: &mut dyn Device, recording: &mut Recording) -> Report {
        self.run_all(device, Some(recording))
    }

    fn run_all(&self, device: &mut dyn Device, mut recording: Option<&mut Recording>) -> Report {
        let mut report = Report::default();
        let (mut batches, mut programs) = (self.batches.iter(), self.programs.iter());
        let mut random = self.random.iter();
        while !device.is_lost() {
            if let Some(batch) = batches.next() {
                batch.run(device, &mut report, recording.as_deref_mut());
            } else if let Some(program) = programs.next() {
                let words = program::run(program, device, report.case(&program.name));
                if let (Some(words), Some(recording)) = (words, &mut recording) {
                    recording.programs.insert(program.name.clone(), words);
                }
            } else if let Some(&random) = random.next() {
                run_random(random, device, &mut report);
            } else {
                break;
            }
        }
        let left = batches.len() + programs.len() + random.len();
        if left > 0 {
            report
                .case("the rest")
                .fail_with(&format!("the device is lost: {left} kernels did not run"));
        }
        report
    }
}

/// Only the first failure of a run is shrunk, since that takes hundreds of kernels.
fn run_random(random: Random, device: &mut dyn Device, report: &mut Report) {
    let (whole, mut verdict) = (random.program(), Verdict::default());
    let ran = program::run(&whole, device, &mut verdict).is_some();
    if verdict.has_failed() && !report.has_module() {
        let smallest = random.shrink(|smaller| {
            let mut again = Verdict::default();
            let fails_alike = !device.is_lost()
                && program::run(smaller, device, &mut again).is_some() == ran
                && again.has_failed();
            if fails_alike {
                verdict = again;
            }
            fails_alike
        });
        verdict.attach(program::ptx(&smallest));
    }
    *report.case(&whole.name) = verdict;
}
