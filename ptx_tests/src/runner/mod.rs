//! Puts cases into kernels, runs them on a device and judges the results.

mod batch;
mod driver;
mod frame;
mod program;
mod variant;

pub use driver::{Driver, DriverError};

use std::num::NonZeroUsize;

use crate::cases::Cases;
use crate::program::Program;
use crate::report::Report;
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
    /// Module variables to overwrite first.
    pub variables: Vec<(&'static str, Vec<u8>)>,
}

pub enum Argument {
    /// Device memory that starts with these bytes. The kernel gets its address.
    Buffer(Vec<u8>),
    Value(Vec<u8>),
}

impl Argument {
    fn bytes(&self) -> &[u8] {
        let (Argument::Buffer(bytes) | Argument::Value(bytes)) = self;
        bytes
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
}

impl Suite {
    pub fn new(cases: Cases, sampling: Sampling) -> Suite {
        let Cases { forms, mut programs } = cases;
        // A program that must fail may lose the device, so it runs last.
        programs.sort_by_key(|program| program.error.is_some());
        Suite { batches: batch::arrange(&forms, sampling), programs }
    }

    /// The PTX of every kernel.
    pub fn modules(&self) -> impl Iterator<Item = String> {
        let batches = self.batches.iter().map(Batch::ptx);
        batches.chain(self.programs.iter().map(program::ptx))
    }

    pub fn run(&self, device: &mut dyn Device) -> Report {
        let mut report = Report::default();
        let (mut batches, mut programs) = (self.batches.iter(), self.programs.iter());
        while !device.is_lost() {
            if let Some(batch) = batches.next() {
                batch.run(device, &mut report);
            } else if let Some(program) = programs.next() {
                program::run(program, device, &mut report);
            } else {
                break;
            }
        }
        let left = batches.len() + programs.len();
        if left > 0 {
            report
                .case("the rest")
                .fail_with(&format!("the device is lost: {left} kernels did not run"));
        }
        report
    }
}
