//! Runs the suite on the built distribution and its software GPU.

use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use test_support::{OTHER_PROCESSORS, Outcome, Sandbox, dist};

fn suite(sandbox: &Sandbox) -> Command {
    let mut suite = sandbox.command(dist().suite());
    suite.arg("--driver").arg(dist().libcuda());
    suite
}

fn run(arguments: &[&str]) -> Outcome {
    Outcome::of(suite(&Sandbox::new()).args(arguments))
}

macro_rules! families {
    ($($family:ident),*) => {
        $(
            #[test]
            fn $family() {
                run(&["--family", stringify!($family)]).assert_passed();
            }
        )*

        #[test]
        fn every_family_has_a_test() {
            let all = run(&["--list-families"]);
            assert_eq!(all.stdout.lines().collect_vec(), [$(stringify!($family)),*]);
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
    matrix,
    barrier,
    control,
    call,
    video,
    image,
    asynchronous,
    waiting,
    fault,
    random,
    random_matrix
);

#[test]
fn matrix_without_the_matrix_unit() {
    let (sandbox, family) = (Sandbox::new(), ["--family", "matrix"]);
    Outcome::of(suite(&sandbox).args(family).env("CUPROUS_MATRIX", "portable")).assert_passed();
}

/// Each gets another sample. `cargo xtask sweep processors` runs all.
mod a_sample_on {
    use super::*;

    fn check(processor: &str) {
        let seed = OTHER_PROCESSORS.iter().position(|&other| other == processor).unwrap();
        let sample = ["--one-in", "20", "--seed", &seed.to_string()];
        Outcome::of(suite(&Sandbox::on(processor)).args(sample)).assert_passed();
    }

    macro_rules! processors {
        ($($processor:ident),*) => {
            $(
                #[test]
                fn $processor() {
                    check(stringify!($processor));
                }
            )*

            #[test]
            fn every_other_processor() {
                assert_eq!(OTHER_PROCESSORS, [$(stringify!($processor)),*]);
            }
        };
    }

    processors!(gfx906, gfx90a, gfx942, gfx1030, gfx1201);
}

/// Their code is run by a processor with the same encodings.
#[test]
fn a_sample_of_the_code_for_gfx900_and_gfx1151() {
    let selections = [&["--one-in", "50"][..], &["dp4a"], &["a product of halves"]];
    for (processor, version) in [("gfx906", "9.0.0"), ("gfx1100", "11.5.1")] {
        for selection in selections {
            let sandbox = Sandbox::on(processor);
            let mut suite = suite(&sandbox);
            Outcome::of(suite.args(selection).env("HSA_OVERRIDE_GFX_VERSION", version))
                .assert_passed();
        }
    }
}

#[test]
fn two_warps_in_a_wave_wait_for_each_other() {
    let families = ["--family", "barrier", "--family", "waiting"];
    Outcome::of(suite(&Sandbox::on("gfx942")).args(families)).assert_passed();
}

#[test]
fn a_sample_of_each_sweep() {
    run(&["--sweep", "halves", "--stride", "61"]).assert_passed();
    for function in ["sqrt", "rcp", "ex2", "lg2", "tanh"] {
        let outcome = run(&["--sweep", function, "--stride", "2048"]);
        assert_eq!(outcome.stdout, "PASS: 1 cases, 2097152 results\n", "{outcome}");
    }
}

/// The docs say that there are none for exactly as long as that is so.
#[test]
fn the_model_and_cuprous_agree_with_every_recording() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = fs::read_dir(root.join("recordings")).unwrap().map(|file| file.unwrap().path());
    let recordings = files.filter(|path| !path.ends_with("README.md")).collect_vec();
    let docs = fs::read_to_string(root.join("../docs/differential-suite.md")).unwrap();
    assert_eq!(
        docs.contains("No results recorded from NVIDIA hardware exist"),
        recordings.is_empty()
    );
    for recording in recordings {
        Outcome::of(suite(&Sandbox::new()).arg("--replay").arg(recording)).assert_success();
    }
}

#[test]
fn a_recording_names_its_gpu_replays_and_is_never_overwritten() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("recording");
    let record = || {
        Outcome::of(suite(&sandbox).arg("--record").arg(&path).args([
            "--family",
            "approximate",
            "--family",
            "control",
        ]))
    };
    record().assert_passed();
    let replayed = Outcome::of(suite(&sandbox).arg("--replay").arg(&path));
    assert!(replayed.assert_success().stdout.contains("software"), "{replayed}");
    assert_eq!(replayed.stdout.matches("\nPASS: ").count(), 2, "{replayed}");

    let stored = fs::read(&path).unwrap();
    record().assert_stderr_has("cannot record to");
    assert!(fs::read(&path).unwrap() == stored);
}

#[test]
fn the_runner_needs_neither_llvm_nor_mpfr_at_run_time() {
    let dynamic = Outcome::of(Command::new("readelf").arg("--dynamic").arg(dist().suite()));
    let needed = dynamic.assert_success().stdout.lines().filter(|line| line.contains("(NEEDED)"));
    let of_every_system = ["[libc.so", "[libm.so", "[libgcc_s.so", "[ld-linux"];
    let others = needed.filter(|line| !of_every_system.iter().any(|name| line.contains(name)));
    assert_eq!(others.collect_vec(), [""; 0]);
    assert!(fs::metadata(dist().suite()).unwrap().len() < 8 << 20);
}

#[test]
fn a_missing_driver_is_named() {
    let outcome = Outcome::of(Command::new(dist().suite()).args([
        "--driver",
        "/nowhere/libcuda.so.1",
        "shl",
    ]));
    assert!(!outcome.status.success(), "{outcome}");
    outcome.assert_stderr_has("/nowhere/libcuda.so.1");
}

#[test]
fn a_filter_that_matches_nothing_is_an_error() {
    let outcome = run(&["frobnicate"]);
    assert!(!outcome.status.success(), "{outcome}");
    outcome.assert_stderr_has("frobnicate");
}
