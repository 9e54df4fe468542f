//! Kernels whose launch must end in an error.

use crate::program::Program;

pub fn programs() -> Vec<Program> {
    let failing = |name: &str, body: &str, error| {
        let program = Program::new(name, format!("{body} mov.u32 %out0, 1;"), |_| [1]);
        Program { error: Some(error), ..program }
    };
    vec![
        // A compiler that takes such a store for impossible deletes the kernel's body.
        failing(
            "a store to address 0 faults",
            "mov.u64 %rd0, 0; st.u32 [%rd0], 1;",
            "CUDA_ERROR_ILLEGAL_ADDRESS",
        ),
        failing(
            "a trap in one lane fails the launch",
            "setp.eq.u32 %p0, %index, 37; @%p0 trap;",
            "CUDA_ERROR_LAUNCH_FAILED",
        ),
        Program {
            dynamic_shared_bytes: 32 << 10,
            ..failing(
                "static and dynamic shared memory count together",
                ".shared .b8 fixed[49152]; mov.u32 %r0, fixed; add.u32 %r0, %r0, %index;
                 st.volatile.shared.u8 [%r0], 1;",
                "CUDA_ERROR_INVALID_VALUE",
            )
        },
    ]
}
