//! Compiles a kernel with NVRTC and runs it through cudarc: directly, and then as a captured graph.

use std::error::Error;

use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::compile_ptx;

const SOURCE: &str = r#"
extern "C" __global__ void axpy(float *y, const float *x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}"#;
const COUNT: i32 = 3000;

fn main() -> Result<(), Box<dyn Error>> {
    let context = CudaContext::new(0)?;
    // SAFETY: all the work is in one stream, which is waited for before anything is freed.
    unsafe { context.disable_event_tracking() };
    let stream = context.new_stream()?;
    let axpy = context.load_module(compile_ptx(SOURCE)?)?.load_function("axpy")?;

    let numbers: Vec<_> = (0..COUNT).map(|i| i as f32).collect();
    let x = stream.clone_htod(&numbers)?;
    let mut y = stream.alloc_zeros::<f32>(numbers.len())?;
    let mut add = |a: f32| {
        let mut launch = stream.launch_builder(&axpy);
        launch.arg(&mut y).arg(&x).arg(&a).arg(&COUNT);
        // SAFETY: the arguments are the kernel's, and both arrays have `COUNT` elements.
        unsafe { launch.launch(LaunchConfig::for_num_elems(COUNT as u32)) }
    };

    add(0.5)?;
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    add(2.0)?;
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = stream.end_capture(flags)?.ok_or("nothing was captured")?;
    for _ in 0..3 {
        graph.launch()?;
    }

    let results = stream.clone_dtoh(&y)?;
    stream.synchronize()?;
    assert_eq!(results, numbers.iter().map(|x| 6.5 * x).collect::<Vec<_>>());
    println!("PASS cudarc");
    Ok(())
}
