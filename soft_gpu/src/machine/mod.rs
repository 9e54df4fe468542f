//! The processors: decodes their machine code and runs a dispatch of it on the host.
//!
//! A [`Program`] is decoded once. `decode` holds each family's opcode tables, which name
//! operations; `exec` says once what each operation does. [`run`] shares the blocks among the
//! host's cores, and a core runs one wave at a time, 32 lanes at once. When a wave first reaches
//! a straight run of instructions, `exec` turns that passage into closures, which later waves reuse.
//! A wave of 64 lanes is two halves of 32, for each of which a vector instruction runs in turn.
//!
//! # What is a fault
//! - An access outside an allocation, the block's LDS or the lane's scratch, and a register beyond
//!   the kernel's allocation.
//! - Touching a load's destination before an `s_waitcnt` covers the load.
//! - A native floating-point atomic on fine-grained memory.
//! - An opcode, modifier or operand that is not modelled, once a wave reaches it.
//! - Waves that only repeat themselves while nothing on the device makes progress for five
//!   seconds, and a wave that executes 2^34 instructions.
//!
//! # What is hostile without being a fault
//! - Registers, LDS and scratch start as garbage. Waves take turns in a seeded order.
//! - Other waves do not see a store until its wave waits for it, ends, or time passes.
//! - `s_barrier` counts waves and waits for no memory. Lanes are never scheduled apart.
//! - Arithmetic obeys MODE. The f32 approximations flush denormals, and the f64 ones keep 24 bits.
//!
//! # What is not modelled
//! - Caches. A missing invalidation or a wrong scope goes unnoticed, and so does a scalar load of
//!   data that the kernel wrote, unless the same wave has not yet waited for that store.
//! - Pipeline hazards (`s_nop`, `s_delay_alu`, `s_waitcnt_depctr`) and timing.
//! - The last bit of dot products, and of the f32 approximations. Those round to nearest, or under
//!   [`APPROXIMATION_SEED_VARIABLE`] to either neighbour.
//! - Which payload survives when several operands are NaNs.
//! - Image and graphics instructions, and waves of 64 lanes on processors that have those of 32.
//!
//! # The decoder's witness
//! A [`Decoding`] is an instruction's bytes and the text printed from its decoded fields. The
//! decoder is right if `llvm-mc` assembles that text to those bytes. To check all that a test
//! executes, set [`DECODE_LOG_VARIABLE`] while it runs, give each processor's lines of the file to
//! `llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=PROCESSOR -show-encoding`, and compare what follows
//! `encoding:` on each line of the two.

mod address_map;
mod approximation;
mod block;
mod counts;
mod decode;
mod decode_log;
mod descriptor;
mod dispatch;
mod exec;
mod fault;
mod float;
mod garbage;
mod host;
mod isa;
mod lanes;
mod launch;
mod mode;
mod pending;
mod processor;
mod program;
mod wave;

pub use address_map::{AddressMap, Region};
pub use approximation::APPROXIMATION_SEED_VARIABLE;
pub use counts::{Class, Counts};
pub use decode::mnemonics;
pub use decode_log::DECODE_LOG_VARIABLE;
pub use descriptor::{DescriptorError, KernelDescriptor};
pub use dispatch::{Dispatch, run};
pub use fault::{Access, Fault, FaultKind, Location};
pub use processor::Processor;
pub use program::{Decoding, Program};
