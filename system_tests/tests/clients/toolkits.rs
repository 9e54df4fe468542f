//! Every program on further releases of CUDA, and on each kind of runtime.

use system_tests::{program, program_files, required_flags};
use test_support::{Cuda, Outcome, Sandbox, build, program_source};

#[test]
fn with_the_static_runtime() {
    for cuda in Cuda::FURTHER {
        for file in program_files() {
            Sandbox::new().run(&program(cuda, &file)).assert_passed();
        }
    }
}

#[test]
fn with_the_shared_runtime() {
    for cuda in Cuda::FURTHER {
        for file in program_files() {
            let flags = [required_flags(&file), &["--cudart=shared"]].concat();
            let program = build::nvcc(cuda, &program_source(&file), &flags);
            Outcome::of(Sandbox::new().preloaded(program).env("LD_LIBRARY_PATH", cuda.lib_dir()))
                .assert_passed();
        }
    }
}
