//! The check for variables that look like ours, and that nothing reads.

use std::env;

use anyhow::Result;

use super::cured_by;

const PREFIX: &str = "CUPROUS_";
const NAMES: [&str; 19] = [
    "CACHE_DIR",
    "CACHE_SIZE",
    "COMPILE_TIMEOUT",
    "COMPUTE_CAPABILITY",
    "DEVICE",
    "HIP_LIBRARY",
    "JOBS",
    "LOG",
    "MATRIX",
    "SHARED_OVERFLOW",
    "SOFT_ALL_CASES",
    "SOFT_APPROXIMATION_SEED",
    "SOFT_DECODE_LOG",
    "SOFT_DEVICES",
    "SOFT_HIP_VERSION",
    "SOFT_RACES",
    "STATEMENTS",
    "STATS",
    "TOOLS_DIR",
];

pub fn check_names() -> Result<String> {
    let mut set = env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    let is_unknown =
        |name: &String| name.strip_prefix(PREFIX).is_some_and(|it| !NAMES.contains(&it));
    let Some(unknown) = set.find(is_unknown) else { return Ok("no unknown names".to_owned()) };
    let fault = format!(
        "`{unknown}` has no effect; after {PREFIX} the valid names are {}",
        NAMES.join(", ")
    );
    Err(cured_by(fault, format!("unset {}", shlex::try_quote(&unknown)?)))
}
