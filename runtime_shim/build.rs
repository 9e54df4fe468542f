//! Links the library as NVIDIA's is linked.

fn main() {
    // The CUDA runtime asks for this name, and the loader matches it with a preloaded library's.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcuda.so.1");
    // `cuGetProcAddress` must give our functions, even if the program defines the same names.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // HIP's threads and the exit handler call into the library after a `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
