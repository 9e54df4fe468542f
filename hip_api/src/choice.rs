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

const SPELLINGS: [(&str, DeviceChoice); 3] =
    [("auto", DeviceChoice::Auto), ("hip", DeviceChoice::Hip), ("soft", DeviceChoice::Soft)];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a value of {variable}; the valid values are {plain}, soft:{soft}, \
     or a list such as soft:gfx1100,gfx942",
    variable = DeviceChoice::VARIABLE,
    plain = SPELLINGS.map(|(spelling, _)| spelling).join(", "),
    soft = DeviceChoice::SOFT_PROCESSORS.join(", soft:")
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
        parse(text).map(|(choice, _)| choice)
    }
}

/// The choice, and the processor of each GPU that the software GPU would present.
fn parse(text: &str) -> Result<(DeviceChoice, Vec<&'static str>), UnknownDevice> {
    let known = DeviceChoice::SOFT_PROCESSORS;
    let parsed = match text.strip_prefix("soft:") {
        Some(list) => (list.split(','))
            .map(|name| known.into_iter().find(|it| *it == name))
            .collect::<Option<_>>()
            .map(|processors| (DeviceChoice::Soft, processors)),
        None => (SPELLINGS.iter().find(|(spelling, _)| *spelling == text))
            .map(|(_, choice)| (*choice, vec![known[0]])),
    };
    parsed.ok_or_else(|| UnknownDevice(text.to_owned()))
}

fn parse_variable() -> Result<(DeviceChoice, Vec<&'static str>), UnknownDevice> {
    let value = env::var_os(DeviceChoice::VARIABLE).filter(|value| !value.is_empty());
    parse(&value.unwrap_or("auto".into()).to_string_lossy())
}

impl DeviceChoice {
    pub const VARIABLE: &str = "CUPROUS_DEVICE";
    /// What the software GPU can be. The first is what it is unless the variable names others.
    pub const SOFT_PROCESSORS: [&str; 6] =
        ["gfx1100", "gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1201"];

    /// An empty variable counts as unset.
    pub fn from_env() -> Result<Self, UnknownDevice> {
        parse_variable().map(|(choice, _)| choice)
    }

    /// The processor of each GPU that the variable asks of the software GPU.
    pub fn soft_processors_from_env() -> Result<Vec<&'static str>, UnknownDevice> {
        parse_variable().map(|(_, processors)| processors)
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
             the valid values are auto, hip, soft, soft:gfx1100, soft:gfx906, soft:gfx90a, \
             soft:gfx942, soft:gfx1030, soft:gfx1201, or a list such as soft:gfx1100,gfx942"
        );
    }

    #[test]
    fn a_list_names_one_gpu_after_another() {
        let soft = |processors: &[&'static str]| Ok((DeviceChoice::Soft, processors.to_vec()));
        assert_eq!(parse("soft"), soft(&["gfx1100"]));
        assert_eq!(parse("soft:gfx942,gfx1100,gfx942"), soft(&["gfx942", "gfx1100", "gfx942"]));
        for text in ["soft:", "soft:gfx942,", "soft:gfx803", "hip:gfx942"] {
            assert_eq!(parse(text), Err(UnknownDevice(text.into())));
        }
    }
}
