//! What a launch of an empty kernel costs through the driver, and straight through HIP.

use std::process::Command;

use crate::{Cuda, Outcome, Sandbox, build, dist, workspace_dir};

const EMPTY_KERNEL: &str = ".version 7.0 .target sm_75 .address_size 64 .entry empty() { ret; }";

/// Of one launch on the software GPU, until the call returns.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub nanoseconds: f64,
    pub allocations: f64,
}

/// The driver's cost, which includes HIP's, and HIP's alone.
pub fn measure() -> [Cost; 2] {
    let source = workspace_dir().join("system_tests/tests/driver_api/programs/launch_cost.c");
    let mut cc = Command::new("cc");
    cc.arg(&source).args(["-O2", "-lcuda", "-I"]).arg(Cuda::V13.include_dir());
    let program = build::compile(cc.arg("-L").arg(Cuda::V13.lib_dir().join("stubs")), &source);

    let sandbox = Sandbox::new();
    let (ptx, code_object) = (sandbox.write("empty.ptx", EMPTY_KERNEL), sandbox.path("empty.co"));
    let mut compile = sandbox.command(dist().cuprous());
    compile.args(["compile", "--gpu", "gfx1100"]).arg(&ptx).arg("-o").arg(&code_object);
    Outcome::of(&mut compile).assert_success();

    let outcome =
        Outcome::of(sandbox.preloaded(program).args([ptx, code_object, dist().soft_gpu()]));
    let mut figures = outcome.assert_success().stdout.split_whitespace().map(str::parse);
    let mut next = || figures.next().and_then(Result::ok).expect("the program prints four numbers");
    [(); 2].map(|()| Cost { nanoseconds: next(), allocations: next() })
}
