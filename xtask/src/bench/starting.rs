//! How long programs wait for their kernels.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use test_support::{Sandbox, build};

use super::CUDA;
use super::compiling::{FirstKernel, compile, precompile, program_source, ptxas};
use super::cost::Cost;
use super::report::{Row, Table};
use crate::corpus;

pub fn measure() -> Result<Vec<Table>> {
    let (module, attention) =
        (corpus::module(&corpus::LARGEST)?, corpus::module(&corpus::ATTENTION)?);
    let text = fs::read_to_string(&module)?;
    let kernel = median_kernel(&text).context("the module has no kernels")?;
    let (cold, warm) = (FirstKernel::cold(&module, kernel)?, FirstKernel::warm(&module, kernel)?);
    let [whole, peer] = Cost::in_turn([&|it| Ok(precompile(it, &module, 2)), &|_| ptxas(&module)])?;
    let peer = peer.milliseconds;
    let attention = Cost::in_turn([&|it| Ok(compile(it, &attention)), &|_| ptxas(&attention)])?;
    let [on_gpu, on_host] = vector_add()?;

    let time = |name, ours, peer| Row::new(name, "ms", ours, peer).headline();
    let rows = vec![
        time("first kernel, empty cache", cold.milliseconds, peer).at_most(0.05),
        time("first kernel, warm cache", warm.milliseconds, peer).at_most(0.005),
        time("precompile, two workers", whole.milliseconds, peer).at_most(1.25),
        time("attention kernel", attention[0].milliseconds, attention[1].milliseconds).at_most(2.5),
        time("whole run of vector_add", on_gpu.milliseconds, on_host.milliseconds)
            .at_most_more(30.0),
        Row::new("memory of loading", "MB", warm.megabytes, text.len() as f64 / 1e6).at_most(2.0),
    ];
    Ok(vec![Table::new(format!("Starting, where the first kernel is `{kernel}`"), "Peer", rows)])
}

/// By the length of its text.
fn median_kernel(text: &str) -> Option<&str> {
    let mut kernels: Vec<_> = text.split(".entry ").skip(1).collect();
    kernels.sort_by_key(|kernel| kernel.len());
    kernels.get(kernels.len() / 2)?.split('(').next()
}

fn vector_add() -> Result<[Cost; 2]> {
    let on_gpu = build::nvcc(CUDA, &test_support::program_source("vector_add.cu"), &[]);
    let on_host = build::nvcc(CUDA, &program_source("vector_add_on_host.cpp"), &["-cudart=none"]);
    // The first of the runs fills the cache.
    let warm = Sandbox::new();
    Cost::in_turn([&|_| Ok(warm.preloaded(&on_gpu)), &|_| Ok(Command::new(&on_host))])
}
