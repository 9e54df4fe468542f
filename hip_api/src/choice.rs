//! The user's choice of device, from `CUPROUS_DEVICE`.

use std::env;
use std::path::Path;
use std::str::FromStr;

use crate::{Hip, OpenError};

/// Where kernels run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// An AMD GPU if there is one, else the software GPU.
    #[default]
    Auto,
    Hip,
    Soft,
}

const SPELLINGS: [(&str, DeviceChoice); 4] = [
    ("auto", DeviceChoice::Auto),
    ("hip", DeviceChoice::Hip),
    ("soft", DeviceChoice::Soft),
    ("soft:gfx1100", DeviceChoice::Soft),
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a value of {variable}; the valid values are {valid}",
    variable = DeviceChoice::VARIABLE,
    valid = SPELLINGS.map(|(spelling, _)| spelling).join(", ")
)]
pub struct UnknownDevice(String);

/// The library that a choice leads to.
pub struct Selection {
    pub hip: Hip,
    /// Why `auto` passed over the hardware, if it did.
    pub fallback_reason: Option<OpenError>,
}

impl FromStr for DeviceChoice {
    type Err = UnknownDevice;

    fn from_str(text: &str) -> Result<Self, UnknownDevice> {
        let known = SPELLINGS.iter().find(|(spelling, _)| *spelling == text);
        known.map(|(_, choice)| *choice).ok_or_else(|| UnknownDevice(text.to_owned()))
    }
}

impl DeviceChoice {
    pub const VARIABLE: &str = "CUPROUS_DEVICE";

    /// An empty variable counts as unset.
    pub fn from_env() -> Result<Self, UnknownDevice> {
        let value = env::var_os(Self::VARIABLE).filter(|value| !value.is_empty());
        value.map_or(Ok(Self::default()), |value| value.to_string_lossy().parse())
    }

    /// Opens the chosen library. `lib_dir` is the folder that holds the software GPU.
    pub fn open(self, lib_dir: &Path) -> Result<Selection, OpenError> {
        let chosen = |hip| Selection { hip, fallback_reason: None };
        match self {
            Self::Hip => Hip::open_hardware().map(chosen),
            Self::Soft => Hip::open_soft(lib_dir).map(chosen),
            Self::Auto => {
                Hip::open_hardware().map(chosen).or_else(|hardware| match Hip::open_soft(lib_dir) {
                    Ok(hip) => Ok(Selection { hip, fallback_reason: Some(hardware) }),
                    Err(soft) => Err(OpenError::Neither(Box::new([hardware, soft]))),
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_choice_lists_the_valid_ones() {
        assert_eq!("soft:gfx1100".parse(), Ok(DeviceChoice::Soft));
        assert_eq!(
            "sotf".parse::<DeviceChoice>().unwrap_err().to_string(),
            "`sotf` is not a value of CUPROUS_DEVICE; \
             the valid values are auto, hip, soft, soft:gfx1100"
        );
    }
}
