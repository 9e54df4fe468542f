//! PTX with its meaning: a resolved, typed module, and the passes that take it from PTX's
//! instructions to a small set of operations that a back end can emit one for one.
//!
//! [`index`] serves the driver, which loads a module without translating it. [`translate`] serves
//! the compile worker, one kernel at a time. [`check`] reports on a whole module.
//! `pipeline.rs` lists the passes, and [`opencl`] adds those for SPIR-V.

#![forbid(unsafe_code)]

mod analysis;
mod builder;
pub mod cfg;
pub mod check;
pub mod index;
pub mod ir;
mod layout;
mod names;
pub mod opencl;
mod passes;
mod pipeline;
mod place;
mod print;
mod refusal;
mod routines;
mod verify;

pub use pipeline::{translate, translate_for};
pub use place::Places;
pub use refusal::Refusal;
