//! Runs a case's kernel on the built library, through the HIP calls.

use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::LazyLock;

use hip_api::{CopyKind, DeviceChoice, Function, Functions, Module, Status, Stream};
use libloading::os::unix::Library;

use crate::BLOCK;

/// It has a GPU of each processor.
static HIP: LazyLock<Functions> = LazyLock::new(|| {
    let machine = format!("soft:{}", DeviceChoice::SOFT_PROCESSORS.join(","));
    // SAFETY: the library implements HIP, and is leaked. Until it is loaded, other threads read the
    // environment only through the standard library, which locks it.
    unsafe {
        std::env::set_var(DeviceChoice::VARIABLE, machine);
        let library = Library::new(test_support::soft_gpu_library()).unwrap();
        Functions::resolve(Box::leak(Box::new(library))).unwrap()
    }
});

/// Calls HIP, which has to succeed.
macro_rules! hip {
    ($name:ident($($argument:expr),*)) => {
        assert_eq!((HIP.$name)($($argument),*), Status::SUCCESS, stringify!($name))
    };
}

pub struct CodeObject(Module);

impl CodeObject {
    /// It runs on the calling thread's current GPU, which this chooses.
    pub fn load(processor: &str, image: &[u8]) -> Self {
        let gpu = DeviceChoice::SOFT_PROCESSORS.iter().position(|it| *it == processor).unwrap();
        let mut module = Module::default();
        // SAFETY: the image is a whole file from the linker.
        unsafe {
            hip!(hipSetDevice(gpu as i32));
            hip!(hipModuleLoadData(&mut module, image.as_ptr().cast()));
        }
        Self(module)
    }

    /// Gives each thread's result.
    pub fn run(&self, kernel: &str, operands: &[[u64; 3]]) -> Vec<u64> {
        let name = CString::new(kernel).unwrap();
        let mut results = vec![0_u64; operands.len()];
        let (input_bytes, output_bytes) = (size_of_val(operands), size_of_val(&*results));
        let (blocks, threads) = ((operands.len() / BLOCK) as u32, BLOCK as u32);
        let (mut function, mut input, mut output) =
            (Function::default(), ptr::null_mut(), ptr::null_mut());
        let (kind, stream) = (CopyKind::DEFAULT, Stream::NULL);
        // SAFETY: the sizes are those of the buffers, and the kernel takes the two pointers.
        unsafe {
            hip!(hipModuleGetFunction(&mut function, self.0, name.as_ptr()));
            hip!(hipMalloc(&mut input, input_bytes));
            hip!(hipMalloc(&mut output, output_bytes));
            hip!(hipMemcpyAsync(input, operands.as_ptr().cast(), input_bytes, kind, stream));
            let mut parameters = [&raw mut input, &raw mut output].map(<*mut _>::cast::<c_void>);
            let (parameters, extra) = (parameters.as_mut_ptr(), ptr::null_mut());
            hip!(hipModuleLaunchKernel(
                function, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, extra
            ));
            hip!(hipMemcpyAsync(results.as_mut_ptr().cast(), output, output_bytes, kind, stream));
            hip!(hipFree(input));
            hip!(hipFree(output));
        }
        results
    }
}
