//! NVIDIA's assembler is the witness that the suite's PTX is valid.

use std::process::Command;

use ptx_tests::cases::Cases;
use ptx_tests::runner::{Sampling, Suite};
use test_support::{Cuda, Outcome, Sandbox};

#[test]
fn ptxas_accepts_every_module() {
    let sandbox = Sandbox::new();
    let modules: Vec<_> = Suite::new(Cases::all(), Sampling::default()).modules().collect();
    assert!(!modules.is_empty());
    for module in modules {
        let mut ptxas = Command::new(Cuda::V13.ptxas());
        ptxas.args(["-arch=sm_90", "-O0", "-o"]).arg(sandbox.path("module.cubin"));
        let outcome = Outcome::of(ptxas.arg(sandbox.write("module.ptx", &module)));
        assert!(outcome.status.success(), "{outcome}\n{module}");
    }
}
