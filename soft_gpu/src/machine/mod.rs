//! The gfx1100 processor: decodes wave32 machine code and runs a dispatch of it on the host.

mod address_map;
mod counts;
mod descriptor;
mod dispatch;
mod fault;
mod program;

pub use address_map::{AddressMap, Region};
pub use counts::{Class, Counts};
pub use descriptor::{DescriptorError, KernelDescriptor};
pub use dispatch::{Dispatch, run};
pub use fault::{Access, Fault, FaultKind, Location};
pub use program::Program;
