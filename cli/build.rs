//! The kernel cache tells builds of the compiler apart by the executable's build id, which not
//! every toolchain asks the linker for.

fn main() {
    println!("cargo::rustc-link-arg-bins=-Wl,--build-id=sha1");
    println!("cargo::rerun-if-changed=build.rs");
}
