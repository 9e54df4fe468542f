//! Attributes of launches, streams and kernel nodes that only tune caching and scheduling, or allow
//! an overlap that need not happen. They are kept to be read back, and have no other effect.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};

/// `CUlaunchAttributeValue`.
pub type AttributeValue = [c_uint; 16];

#[derive(Clone, Default)]
pub struct Hints(BTreeMap<c_int, AttributeValue>);

impl Hints {
    /// What has not been set is zero.
    pub fn get(&self, attribute: c_int) -> AttributeValue {
        self.0.get(&attribute).copied().unwrap_or_default()
    }

    pub fn set(&mut self, attribute: c_int, value: AttributeValue) {
        self.0.insert(attribute, value);
    }
}
