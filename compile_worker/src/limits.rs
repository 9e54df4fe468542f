//! How much of the machine, and of the user's time, compiling may take.

use std::num::{NonZeroU32, NonZeroUsize};
use std::str::FromStr;
use std::time::Duration;
use std::{env, thread};

pub(crate) const TIME_VARIABLE: &str = "CUPROUS_COMPILE_TIMEOUT";

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How many compile at once.
    pub workers: NonZeroUsize,
    /// For one kernel.
    pub time: Duration,
    /// A busy worker shows that it is alive several times a second. Without that, it has hung.
    pub silence: Duration,
    /// So does another process that is compiling the same kernel, unless it has been suspended.
    pub rival: Duration,
    /// A longer wait is explained to the user.
    pub unexplained: Duration,
}

#[derive(Debug, thiserror::Error)]
#[error("`{value}` is not a value of {variable}; the valid values are 1, 2, 3 and so on")]
pub struct BadLimit {
    pub variable: &'static str,
    value: String,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            workers: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            time: Duration::from_secs(600),
            silence: Duration::from_secs(10),
            rival: Duration::from_secs(30),
            unexplained: Duration::from_secs(2),
        }
    }
}

impl Limits {
    pub fn from_env() -> Result<Self, BadLimit> {
        let default = Self::default();
        let seconds: Option<NonZeroU32> = number(TIME_VARIABLE)?;
        Ok(Self {
            workers: number("CUPROUS_JOBS")?.unwrap_or(default.workers),
            time: seconds.map_or(default.time, |it| Duration::from_secs(it.get().into())),
            ..default
        })
    }
}

fn number<T: FromStr>(variable: &'static str) -> Result<Option<T>, BadLimit> {
    let value = env::var_os(variable).unwrap_or_default().to_string_lossy().into_owned();
    let parse = || value.parse().map_err(|_| BadLimit { variable, value: value.clone() });
    (!value.is_empty()).then(parse).transpose()
}
