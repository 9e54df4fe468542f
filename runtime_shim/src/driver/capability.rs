//! The compute capability that devices report, from `CUPROUS_COMPUTE_CAPABILITY`.

use std::{env, fmt};

use crate::code::Code;
use crate::error::{Error, Result};

const VARIABLE: &str = "CUPROUS_COMPUTE_CAPABILITY";

/// Programs look a capability up in tables, so only those of real devices will do.
const KNOWN: [u32; 15] = [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 89, 90, 100, 120];

/// 75 for 7.5.
#[derive(Clone, Copy, Debug)]
pub struct Capability(pub u32);

impl Capability {
    const DEFAULT: Self = Self(75);

    pub fn from_env() -> Result<Self> {
        let Some(value) = env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
            return Ok(Self::DEFAULT);
        };
        let known = KNOWN.map(Self);
        known.into_iter().find(|capability| value == *capability.to_string()).ok_or_else(|| {
            let (value, valid) = (value.display(), known.map(|each| each.to_string()).join(", "));
            let cause =
                format!("`{value}` is not a value of {VARIABLE}; the valid values are {valid}");
            Error::new(Code::INVALID_VALUE, cause)
        })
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
