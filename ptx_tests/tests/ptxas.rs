//! NVIDIA's assembler is the witness that the suite's PTX is valid.

use std::process::Command;
use std::thread;

use ptx_tests::cases::Cases;
use ptx_tests::runner::{Sampling, Suite};
use test_support::{Cuda, Outcome, Sandbox};

#[test]
fn ptxas_accepts_every_module() {
    let modules: Vec<_> = Suite::new(Cases::all(), Sampling::default()).modules().collect();
    assert!(!modules.is_empty());
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for first in 0..cores {
            let share = modules.iter().skip(first).step_by(cores);
            scope.spawn(|| share.for_each(|module| assemble(module)));
        }
    });
}

fn assemble(module: &str) {
    let sandbox = Sandbox::new();
    let mut ptxas = Command::new(Cuda::V13.ptxas());
    ptxas.args(["-arch=sm_90", "-O0", "-o"]).arg(sandbox.path("module.cubin"));
    let outcome = Outcome::of(ptxas.arg(sandbox.write("module.ptx", module)));
    assert!(outcome.status.success(), "{outcome}\n{module}");
}
