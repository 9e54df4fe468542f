//! The generated code on the software GPU's other processors, beside clang's native HIP build.

use anyhow::Result;
use test_support::benchmark::{self, CUDA, Kernel};
use test_support::{OTHER_PROCESSORS, Sandbox, build, program_source};

use super::report::{Row, Table};
use crate::setup::catalog;

const WITH_MATRIX_UNIT: [&str; 3] = ["gfx90a", "gfx942", "gfx1201"];

pub fn measure() -> Result<Vec<Table>> {
    catalog::hip().install()?;
    let mut tables: Vec<_> = OTHER_PROCESSORS.iter().map(|it| instructions(it)).collect();
    tables.push(products());
    Ok(tables)
}

fn instructions(processor: &str) -> Table {
    let row = |Kernel { name, ours, native }| {
        Row::new(name, "", ours.wave_instructions as f64, native.wave_instructions as f64)
    };
    let mut rows: Vec<_> = benchmark::count_on(processor).into_iter().map(row).collect();
    let mean = Row::geometric_mean(format!("executed instructions on {processor}, mean"), &rows);
    rows.push(mean.at_most(1.1));
    Table::new(
        format!("Wave instructions executed on {processor}, with PTX from {CUDA}"),
        "clang HIP",
        rows,
    )
}

fn products() -> Table {
    let program = build::nvcc(CUDA, &program_source("wmma_gemm.cu"), &["-arch=sm_75"]);
    let rows = |processor: &str| {
        let [unit, portable] = ["unit", "portable"].map(|path| {
            let sandbox = Sandbox::on(processor);
            let mut command = sandbox.preloaded(&program);
            command.env("CUPROUS_MATRIX", path);
            benchmark::costs(command).remove(0)
        });
        let on_unit = [&unit, &portable].map(|cost| cost.classes["matrix"] as f64);
        let all = [&unit, &portable].map(|cost| cost.wave_instructions as f64);
        [
            Row::new(format!("{processor}, on the matrix unit"), "", on_unit[0], on_unit[1]),
            Row::new(format!("{processor}, all"), "", all[0], all[1]).at_most(1.0),
        ]
    };
    let rows = WITH_MATRIX_UNIT.into_iter().flat_map(rows).collect();
    Table::new("Wave instructions of the first kernel of `wmma_gemm`", "Portable", rows)
}
