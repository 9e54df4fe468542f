//! HIP's C API: its types, and how to find and open a library that implements it.

mod choice;
mod diagnosis;
mod functions;
mod open;
mod search;
mod types;

pub use choice::{DeviceChoice, Selection, UnknownDevice};
pub use diagnosis::*;
pub use functions::Functions;
pub use open::{
    DEVICE_FILTERS, DeviceInfo, Hip, OVERRIDE_VARIABLE, OpenError, SOFT_GPU_LIBRARY, Version,
};
pub use search::LIBRARY_VARIABLE;
pub use types::*;
