//! How much of the tests each processor gets.

use std::env;

/// Whether `processor` gets every case, and not only a seeded sample.
pub fn gets_all_cases(processor: &str) -> bool {
    let is_asked = env::var_os("CUPROUS_SOFT_ALL_CASES").is_some_and(|it| !it.is_empty());
    is_asked || processor == "gfx1100"
}
