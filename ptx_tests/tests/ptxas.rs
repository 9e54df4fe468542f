//! NVIDIA's assembler is the witness that the suite's PTX is valid.

use std::process::Command;

use itertools::Itertools;
use ptx_tests::cases::Cases;
use ptx_tests::runner::{Sampling, Suite};
use rayon::prelude::*;
use test_support::{Cuda, Outcome, Sandbox};

#[test]
fn ptxas_accepts_every_module() {
    let modules = Suite::new(Cases::all(), Sampling::default()).modules().collect_vec();
    assert!(!modules.is_empty());
    let complaints: Vec<_> = modules.par_iter().filter_map(|module| complaints(module)).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

/// For a virtual architecture, `ptxas` checks a module and generates no code.
fn complaints(module: &str) -> Option<String> {
    let sandbox = Sandbox::new();
    let mut ptxas = Command::new(Cuda::V13.ptxas());
    ptxas.arg("-arch=compute_100f");
    let outcome = Outcome::of(ptxas.arg(sandbox.write("m.ptx", module)));
    let with_its_line = |complaint: &str| {
        let number = complaint.split_once(", line ").and_then(|(_, rest)| rest.split_once(';'));
        let line = number.and_then(|(n, _)| module.lines().nth(n.parse::<usize>().ok()? - 1));
        format!("{complaint}\n    {}\n", line.unwrap_or_default().trim())
    };
    let complaints: String = outcome.stderr.lines().map(with_its_line).collect();
    (!outcome.status.success()).then(|| format!("{complaints}{}", outcome.status))
}
