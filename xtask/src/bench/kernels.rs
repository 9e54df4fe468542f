//! The generated code, beside clang's native HIP build.

use anyhow::Result;
use hip_api::Hip;
use test_support::benchmark::{self, CUDA, Cost, Kernel};

use super::report::{Row, Table};
use crate::setup::catalog;

/// Makes a launch long enough to time, and its check on the host still short.
const TIMED_SCALE: u32 = 512;
const TIMED_ROUNDS: u32 = 5;

pub fn measure() -> Result<Vec<Table>> {
    catalog::hip().install()?;
    let kernels = benchmark::count();
    let mut tables = vec![instructions(&kernels), resources(&kernels)];
    match Hip::open_hardware() {
        Ok(hip) => tables.push(times(&hip)),
        Err(cause) => eprintln!("The kernels are not timed: {cause}."),
    }
    Ok(tables)
}

fn row(kernel: &Kernel, unit: &'static str, figure: fn(&Cost) -> f64) -> Row {
    Row::new(&kernel.name, unit, figure(&kernel.ours), figure(&kernel.native))
}

fn instructions(kernels: &[Kernel]) -> Table {
    let count = |kernel| row(kernel, "", |cost| cost.wave_instructions as f64).at_most(1.2);
    let mut rows: Vec<_> = kernels.iter().map(count).collect();
    rows.push(Row::geometric_mean("executed instructions, mean", &rows).at_most(1.0).headline());
    let title = format!("Wave instructions executed on the software GPU, with PTX from {CUDA}");
    Table::new(title, "clang HIP", rows)
}

fn resources(kernels: &[Kernel]) -> Table {
    let registers = |kernel| row(kernel, "registers", |cost| cost.vector_registers.into());
    let mut rows: Vec<_> = kernels.iter().map(registers).collect();
    // Each is 0 at best, and no kernel may have more than its native build.
    let mut worst = |name: &str, unit, figure: fn(&Cost) -> f64| {
        let excess = |kernel: &&Kernel| figure(&kernel.ours) - figure(&kernel.native);
        let Some(kernel) = kernels.iter().max_by(|a, b| excess(a).total_cmp(&excess(b))) else {
            return;
        };
        let name = format!("{name}, worst kernel");
        rows.push(Row::new(name, unit, figure(&kernel.ours), figure(&kernel.native)).at_most(1.0));
    };
    worst("occupancy lost", "waves", |cost| (Cost::MOST_WAVES - cost.occupancy()).into());
    worst("scratch", "bytes", |cost| cost.scratch_bytes.into());
    worst("flat accesses", "", |cost| cost.flat_accesses() as f64);
    Table::new("Vector registers, occupancy and scratch on gfx1100", "clang HIP", rows)
}

/// The title names the device, since `CUPROUS_HIP_LIBRARY` can put the software GPU in its place.
fn times(hip: &Hip) -> Table {
    let is_software = hip.describe_fault.is_some();
    let scale = if is_software { 1 } else { TIMED_SCALE };
    let times = benchmark::time(&hip.path, scale, TIMED_ROUNDS).into_iter();
    let mut rows: Vec<_> =
        times.map(|(name, [ours, native])| Row::new(name, "ms", ours, native)).collect();
    rows.push(Row::geometric_mean("time, mean", &rows));
    let title = match is_software {
        true => "The host's time in the software GPU, which says nothing of a GPU's".to_owned(),
        false => format!("Time of one launch on {}, best of {TIMED_ROUNDS}", hip.devices[0].name),
    };
    Table::new(title, "clang HIP", rows)
}
