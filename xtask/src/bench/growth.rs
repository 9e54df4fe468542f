//! What ten times the input costs.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use test_support::Sandbox;

use super::compiling::{FirstKernel, compile, precompile};
use super::cost::Cost;
use super::report::{Row, Table};

const FACTOR: usize = 10;
const MOST_GROWTH: f64 = 15.0;

/// The step that a long kernel repeats, in which `#` is the step's number.
const STEPS: [(&str, &str); 5] = [
    (
        "arithmetic",
        "mad.lo.u32 n, n, m, #; shr.u32 m, n, 7; xor.b32 n, n, m; fma.rn.f32 x, x, x, y;",
    ),
    ("memory", "ld.global.f32 y, [p+#0*2]; fma.rn.f32 x, x, y, y; st.global.f32 [p+#0*4], x;"),
    ("predicates", "setp.lt.u32 c, n, #; @c st.global.f32 [p+#0*2], x; mad.lo.u32 n, n, m, 3;"),
    ("exits", "setp.eq.u32 c, n, #; @c bra END; mad.lo.u32 n, n, m, 3; fma.rn.f32 x, x, x, y;"),
    ("loops", "L#: mad.lo.u32 n, n, m, #; setp.lt.u32 c, n, 99; @c bra L#; add.f32 x, x, y;"),
];
const SHORT_STEPS: usize = 200;
const FEW_KERNELS: usize = 40;

pub fn measure() -> Result<Vec<Table>> {
    let sandbox = Sandbox::new();
    let mut rows = Vec::new();
    let mut row = |name: String, unit, [small, large]: [f64; 2]| {
        rows.push(Row::new(name, unit, large, small).at_most(MOST_GROWTH));
    };
    for (name, step) in STEPS {
        let costs = costs(|it, scale| compile(it, &module(it, 1, step, SHORT_STEPS * scale)))?;
        row(format!("kernel of {name}, time"), "ms", costs.map(|cost| cost.cpu_milliseconds));
        row(format!("kernel of {name}, memory"), "MB", costs.map(|cost| cost.peak_megabytes));
    }
    let of_many = |sandbox: &Sandbox, kernels| module(sandbox, kernels, STEPS[0].1, 10);
    let first_of = |scale| FirstKernel::warm(&of_many(&sandbox, 50 * FEW_KERNELS * scale), "k0");
    let first = [first_of(1)?, first_of(FACTOR)?];
    row("module, first kernel".into(), "ms", first.each_ref().map(|it| it.milliseconds));
    row("module, memory of loading".into(), "MB", first.map(|it| it.megabytes));
    let all = costs(|it, scale| precompile(it, &of_many(it, FEW_KERNELS * scale), 2))?;
    row("module, precompile".into(), "ms", all.map(|cost| cost.milliseconds));
    Ok(vec![Table::new("Ten times the input", "A tenth", rows)])
}

fn costs(command: impl Fn(&Sandbox, usize) -> Command) -> Result<[Cost; 2]> {
    Cost::in_turn([&|it| Ok(command(it, 1)), &|it| Ok(command(it, FACTOR))])
}

fn module(sandbox: &Sandbox, kernels: usize, step: &str, steps: usize) -> PathBuf {
    let body: String = (1..=steps).map(|n| step.replace('#', &n.to_string()) + "\n").collect();
    let kernel = |number| {
        format!(
            ".visible .entry k{number}(.param .u64 out) {{
            .reg .u64 p; .reg .u32 n, m; .reg .f32 x, y; .reg .pred c;
            ld.param.u64 p, [out]; mov.u32 n, %tid.x; mov.u32 m, %ctaid.x; mad.wide.u32 p, n, 4, p;
            ld.global.f32 x, [p]; ld.global.f32 y, [p+4];
            {body}END: st.global.f32 [p], x; st.global.u32 [p+4], n;\n}}\n"
        )
    };
    let kernels: String = (0..kernels).map(kernel).collect();
    sandbox.write("module.ptx", format!(".version 7.0\n.target sm_75\n.address_size 64\n{kernels}"))
}
