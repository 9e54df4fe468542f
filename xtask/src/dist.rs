//! `cargo xtask dist`

use anyhow::Result;
use test_support::Dist;

use crate::setup::catalog;

pub fn run() -> Result<()> {
    catalog::build_tools().install()?;
    println!("{}", Dist::build()?.root().display());
    Ok(())
}
