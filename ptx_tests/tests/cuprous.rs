//! Runs the suite on the built distribution and its software GPU.

use std::process::Command;

use test_support::{Outcome, Sandbox, dist};

const SUITE: &str = env!("CARGO_BIN_EXE_ptx_tests");

fn passes(family: &str) {
    let sandbox = Sandbox::new();
    let mut suite = sandbox.command(SUITE);
    suite.arg("--driver").arg(dist().libcuda()).args(["--family", family]);
    Outcome::of(&mut suite).assert_passed();
}

macro_rules! families {
    ($($family:ident),*) => {
        $(
            #[test]
            fn $family() {
                passes(stringify!($family));
            }
        )*

        #[test]
        fn every_family_has_a_test() {
            let all = Outcome::of(Command::new(SUITE).arg("--list"));
            let tested = Outcome::of(
                Command::new(SUITE).arg("--list")$(.args(["--family", stringify!($family)]))*
            );
            assert!(tested.assert_success().stdout == all.stdout, "a family is missing");
        }
    };
}

families!(
    integer,
    bits,
    float,
    half,
    approximate,
    compare,
    convert,
    registers,
    memory,
    atomic,
    warp,
    barrier,
    control,
    call,
    video,
    asynchronous,
    waiting,
    fault
);

#[test]
fn a_missing_driver_is_named() {
    let outcome =
        Outcome::of(Command::new(SUITE).args(["--driver", "/nowhere/libcuda.so.1", "shl"]));
    assert!(!outcome.status.success(), "{outcome}");
    outcome.assert_stderr_has("/nowhere/libcuda.so.1");
}

#[test]
fn a_filter_that_matches_nothing_is_an_error() {
    let outcome = Outcome::of(Command::new(SUITE).arg("frobnicate"));
    assert!(!outcome.status.success(), "{outcome}");
    outcome.assert_stderr_has("frobnicate");
}
