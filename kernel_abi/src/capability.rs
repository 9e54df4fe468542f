//! The compute capability that devices report, from `CUPROUS_COMPUTE_CAPABILITY`.

use std::{env, fmt};

use crate::DEFAULT_COMPUTE_CAPABILITY;

const VARIABLE: &str = "CUPROUS_COMPUTE_CAPABILITY";

/// Programs look a capability up in tables, so only those of real devices will do.
const KNOWN: [u32; 15] = [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 89, 90, 100, 120];

/// 75 for 7.5.
#[derive(Clone, Copy, Debug)]
pub struct Capability(pub u32);

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not a value of {VARIABLE}; the valid values are {valid}",
    valid = KNOWN.map(|known| Capability(known).to_string()).join(", ")
)]
pub struct UnknownCapability(String);

impl Capability {
    pub fn from_env() -> Result<Self, UnknownCapability> {
        let Some(value) = env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
            return Ok(Self(DEFAULT_COMPUTE_CAPABILITY));
        };
        let found = KNOWN.map(Self).into_iter().find(|known| value == *known.to_string());
        found.ok_or_else(|| UnknownCapability(value.display().to_string()))
    }

    pub fn major(self) -> i32 {
        self.0 as i32 / 10
    }

    pub fn minor(self) -> i32 {
        self.0 as i32 % 10
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major(), self.minor())
    }
}
