//! An AMD GPU in software, behind the HIP C API.
//!
//! The library is opened, or linked against, just as `libamdhip64` is. It loads the code objects
//! that hardware would get and runs their machine code on the host. It is at least as strict as
//! the real runtime, and checks every access that a kernel makes.
//!
//! [`machine`] holds the processors. The rest is the runtime around it: `exports` is the C edge, and
//! `device` holds the memory, streams, events and modules that the calls act on.

mod device;
mod error;
mod events;
mod exports;
mod handles;
mod launch;
mod loader;
pub mod machine;
mod memory;
mod modules;
mod properties;
mod queues;
mod release;
mod target;
mod topology;
