//! Every program passes under `LD_PRELOAD`, and then again with no worker to be had.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::LazyLock;

use system_tests::{any_program, program, program_files};
use test_support::{Cuda, Dist, Outcome, Sandbox, decode_log, dist};

/// A copy of the distribution whose worker cannot be started.
static NO_WORKER: LazyLock<Dist> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dist without worker");
    if root.exists() {
        fs::remove_dir_all(&root).unwrap();
    }
    let copy = dist().copy_to(&root);
    fs::set_permissions(copy.cuprous(), Permissions::from_mode(0o644)).unwrap();
    copy
});

fn run_without_worker(sandbox: &Sandbox, program: &Path) -> Outcome {
    Outcome::of(sandbox.command(program).env("LD_LIBRARY_PATH", NO_WORKER.lib_dir()))
}

fn check(cuda: Cuda, file: &str) {
    let (sandbox, program) = (Sandbox::new(), program(cuda, file));
    let executed = sandbox.path("executed.s");
    let first = Outcome::of(sandbox.preloaded(&program).env(decode_log::VARIABLE, &executed));
    for outcome in [first, run_without_worker(&sandbox, &program)] {
        outcome.assert_passed();
        assert!(outcome.stdout.lines().count() == 1 && outcome.stderr.is_empty(), "{outcome}");
    }
    decode_log::check(&executed).unwrap();
}

macro_rules! programs {
    ($($name:ident.$extension:ident),* $(,)?) => {
        $(mod $name {
            pub const FILE: &str = concat!(stringify!($name), ".", stringify!($extension));

            #[test]
            fn on_cuda_12() {
                super::check(super::Cuda::V12, FILE);
            }

            #[test]
            fn on_cuda_13() {
                super::check(super::Cuda::V13, FILE);
            }
        })*

        #[test]
        fn every_program_is_listed() {
            assert_eq!(program_files(), [$($name::FILE),*]);
        }
    };
}

programs! {
    driver_vadd.c,
    equalize.cu,
    graph_search.cu,
    layernorm.cu,
    nbody.cu,
    probing.cu,
    reduce.cu,
    saxpy.cu,
    sgemm.cu,
    softmax.cu,
    vector_add.cu,
}

/// So the second runs above cannot have started one.
#[test]
fn a_first_run_does_need_the_worker() {
    let outcome = run_without_worker(&Sandbox::new(), &any_program());
    outcome.assert_stdout_has("FAIL").assert_stderr_has("cannot start the compile worker");
}
