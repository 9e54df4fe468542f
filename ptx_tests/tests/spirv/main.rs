//! Runs the SPIR-V that cuprous writes on Intel's OpenCL runtime for CPUs.

mod kernels;

use itertools::Itertools;
use test_support::{Outcome, Sandbox, dist, opencl};

/// Vectorising takes most of the runtime's time, so these large families, which need no sub-groups,
/// get it only in the sweep.
const SCALAR: [&str; 5] = ["compare", "memory", "atomic", "video", "asynchronous"];

/// The family must pass, with at least `least` cases that are not refused. `causes` are all that
/// the refusals may name.
fn run(family: &str, least: usize, causes: &[&str]) {
    let sandbox = Sandbox::new();
    let mut suite = opencl::suite(&sandbox, dist());
    if SCALAR.contains(&family) {
        suite.env("CL_CONFIG_USE_VECTORIZER", "False");
    }
    let outcome = Outcome::of(suite.args(["--brief", "--programs", "0", "20", "--family", family]));
    let lines = outcome.assert_success().stdout.lines().collect_vec();
    let (verdict, refusals) = lines.split_last().unwrap();
    let passed = verdict.strip_prefix("PASS: ").and_then(|rest| rest.split(' ').next());
    assert!(passed.unwrap().parse::<usize>().unwrap() >= least, "{outcome}");
    for refusal in refusals {
        assert!(causes.iter().any(|cause| refusal.contains(cause)), "{outcome}");
    }
}

macro_rules! families {
    ($($family:ident: $least:literal, $causes:expr;)*) => {
        $(
            #[test]
            fn $family() {
                run(stringify!($family), $least, &$causes);
            }
        )*

        #[test]
        fn every_family_has_a_test() {
            let all = Outcome::of(Sandbox::new().command(dist().suite()).arg("--list-families"));
            assert_eq!(all.stdout.lines().collect_vec(), [$(stringify!($family)),*]);
        }
    };
}

const BARRIER: &str = "a numbered barrier";
const IMAGE: &str = "the texture or surface instruction";
const MATRIX: &str = "the matrix instruction";
const WAITING: &str = "waiting for another thread";

families! {
    integer: 188, [];
    bits: 96, [];
    float: 592, [];
    half: 136, [];
    approximate: 40, [];
    compare: 4421, [];
    convert: 1084, [];
    registers: 73, ["`%clock`", "`%gridid`", "`%smid`"];
    memory: 1845, [];
    atomic: 1058, [];
    warp: 286, [];
    matrix: 0, [MATRIX];
    barrier: 8, [BARRIER];
    control: 211, [];
    call: 23, ["`malloc`", "`alloca", "the recursion", BARRIER];
    video: 1352, [];
    image: 0, [IMAGE];
    asynchronous: 236, [];
    waiting: 92, [WAITING, BARRIER, "`alloca"];
    fault: 1, [];
    random: 12, [WAITING, BARRIER];
    random_matrix: 0, [MATRIX];
}
