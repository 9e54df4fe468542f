//! The whole corpus as SPIR-V, and the whole suite on OpenCL.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use test_support::{Dist, Outcome, Sandbox, opencl};

use crate::corpus;

/// Of the modules that have none of [`EXCUSES`].
const LEAST_PERCENT: usize = 80;

/// How the matrix and texture instructions begin.
const EXCUSES: [&str; 11] = [
    "mma.",
    "wmma.",
    "wgmma.",
    "ldmatrix.",
    "stmatrix.",
    "movmatrix.",
    "tex.",
    "tld4.",
    "txq.",
    "suld.",
    "sust.",
];

pub fn corpus(dist: &Dist) -> Result<()> {
    let modules = corpus::valid_modules()?;
    let outcomes: Vec<_> =
        modules.par_iter().map(|path| translate(dist, path)).collect::<Result<_>>()?;
    let counted = outcomes.iter().filter(|(has_excuse, _)| !has_excuse);
    let (all, valid) = (counted.clone().count(), counted.filter(|(_, is_valid)| *is_valid).count());
    println!(
        "==> SPIR-V: {valid} of {all} modules without matrix or texture instructions are valid"
    );
    ensure!(100 * valid >= LEAST_PERCENT * all, "that is less than {LEAST_PERCENT}%");
    Ok(())
}

/// Whether the module has an excuse, and whether it is translated. It may be refused, but not fail.
fn translate(dist: &Dist, module: &Path) -> Result<(bool, bool)> {
    let text = fs::read_to_string(module)?;
    let has_excuse =
        text.split_whitespace().any(|word| EXCUSES.iter().any(|it| word.starts_with(it)));
    let sandbox = Sandbox::new();
    let mut compile = sandbox.command(dist.cuprous());
    compile.args(["compile", "--gpu", "spirv", "-o"]).arg(sandbox.path("module.spv")).arg(module);
    let outcome = Outcome::of(&mut compile);
    let errors = outcome.stderr.lines().filter_map(|line| line.strip_prefix("error: "));
    let refusal = |error| {
        [" cannot be translated", " is not supported"]
            .iter()
            .find_map(|it| str::split_once(error, it))
    };
    let causes: BTreeSet<_> = errors.filter_map(|error| Some(refusal(error)?.0)).collect();
    match (outcome.status.code(), causes.first()) {
        (Some(0), _) => {}
        (Some(1), Some(cause)) => println!("{}: refused for {cause}", module.display()),
        _ => bail!("{} is neither translated nor refused: {outcome}", module.display()),
    }
    Ok((has_excuse, outcome.status.success()))
}

pub fn suite(dist: &Dist, seed: u64) -> Result<()> {
    let families = Outcome::of(Sandbox::new().command(dist.suite()).arg("--list-families")).stdout;
    let fails = |family: &&str| {
        let sandbox = Sandbox::new();
        let mut suite = opencl::suite(&sandbox, dist);
        let outcome = Outcome::of(suite.args(["--family", family, "--seed", &seed.to_string()]));
        println!("==> {family} on OpenCL\n{}{}", outcome.stderr, outcome.stdout.trim_end());
        let is_all_refused = outcome.stdout.contains("PASS: 0 cases");
        !outcome.status.success()
            || is_all_refused != (family.contains("matrix") || *family == "image")
    };
    let failed: Vec<_> = families.lines().par_bridge().filter(fails).collect();
    ensure!(failed.is_empty(), "these families failed on OpenCL: {}", failed.join(", "));
    Ok(())
}
