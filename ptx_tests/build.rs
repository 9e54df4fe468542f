//! Links MPFR and GMP into the runner, so that it starts on a machine that has neither.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for library in ["mpfr", "gmp"] {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
}
