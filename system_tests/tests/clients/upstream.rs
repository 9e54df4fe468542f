//! The part of numba-cuda's own test suite that leans most on the driver, as its package has it.

use std::collections::BTreeSet;

use test_support::{Outcome, Sandbox, tools};

use crate::cuprous_run;

/// Each group has a process of its own, since a fault is sticky.
const GROUPS: [(&str, &str); 3] = [
    (
        "cudadrv",
        "array_attr context_stack cuda_driver cuda_memory cuda_ndarray deallocations events \
         host_alloc inline_ptx linker managed_alloc module_callbacks pinned reset_device",
    ),
    (
        "cudapy",
        "atomics constmem cooperative_groups cuda_array_interface device_func exception fastmath \
         intrinsics multithreads random record_dtype recursion reduction sm sync userexc warp_ops",
    ),
    ("cudapy", "localmem"),
];

/// They must fail, and no others may.
const FAILURES: [&str; 7] = [
    // It needs cuRAND.
    "test_fortran_contiguous",
    // It launches 2^32 threads along x, which HIP cannot count.
    "test_issue_9229",
    // A limit on NVIDIA's registers does not bind the AMD registers that a function reports.
    "test_set_registers_38",
    "test_set_registers_57",
    "test_set_registers_eager",
    // The first writes past the end of its array, which the software GPU catches. That fault is
    // sticky, and so ends the second.
    "test_struct_model_type_arr",
    "test_type_with_struct_data_model",
];

#[test]
fn numba_cuda() {
    let sandbox = Sandbox::new();
    let (mut passed, mut failed, mut reports) = (0, BTreeSet::new(), String::new());
    for (package, modules) in GROUPS {
        let mut python = cuprous_run(&sandbox, tools::installed("python-clients/bin/python"));
        python.args(["-W", "ignore", "-m", "unittest", "--verbose", "--buffer"]);
        python.args(modules.split(' ').map(|it| format!("numba.cuda.tests.{package}.test_{it}")));
        let outcome = Outcome::of(&mut python);
        // A process that dies prints no summary.
        outcome.assert_stderr_has("\nRan ");
        for line in outcome.stderr.lines() {
            passed += usize::from(line == "ok" || line.ends_with("... ok"));
            let failure = line.strip_prefix("FAIL: ").or(line.strip_prefix("ERROR: "));
            failed.extend(failure.and_then(|rest| rest.split(' ').next()).map(str::to_owned));
        }
        reports.extend(outcome.stderr.split_once("\n======").map(|(_, failures)| failures));
    }
    println!("{passed} tests pass, and {} fail", failed.len());
    assert_eq!(Vec::from_iter(&failed), FAILURES, "{reports}");
    assert!(passed >= 500, "only {passed} tests pass");
}
