//! Builds the little C++ that LLVM's C interface cannot replace, against the LLVM that llvm-sys found.

use std::process::Command;

fn llvm_config(flag: &str) -> String {
    let program = std::env::var("DEP_LLVM_22_CONFIG_PATH")
        .expect("LLVM 22 was not found: `cargo xtask dist` installs it");
    let output = Command::new(program).arg(flag).output().expect("llvm-config does not run");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    let sources = [
        "src/llvm/addresses.cpp",
        "src/llvm/arrays.cpp",
        "src/llvm/codegen.cpp",
        "src/llvm/dynamic_shared.cpp",
        "src/llvm/eviction.cpp",
        "src/llvm/irreducible.cpp",
        "src/llvm/lld.cpp",
        "src/llvm/long_blocks.cpp",
        "src/llvm/long_exits.cpp",
        "src/llvm/merged_waits.cpp",
        "src/llvm/optimise.cpp",
        "src/llvm/shuffles.cpp",
        "src/llvm/sites.cpp",
        "src/llvm/spirv.cpp",
        "src/llvm/structuriser.cpp",
        "src/llvm/waits.cpp",
        "src/llvm/workarounds.cpp",
    ];
    sources.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
    cc::Build::new()
        .cpp(true)
        .std("c++20")
        .debug(false)
        .flags(["-fno-rtti", "-isystem", &llvm_config("--includedir")])
        .files(sources)
        .compile("llvm_bridge");
    println!("cargo::rustc-link-search=native={}", llvm_config("--libdir"));
    println!("cargo::rustc-link-lib=static:-bundle=lldELF");
    println!("cargo::rustc-link-lib=static:-bundle=lldCommon");
}
