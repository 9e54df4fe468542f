//! Installs what a chore needs and the machine lacks, saying first what that is.
//!
//! Debian packages go on the system. All else goes in the tools folder, one folder to a tool.

pub mod catalog;
mod debian;
mod tool;

use anyhow::{Context, Result};
use test_support::{lock, tools};

use self::debian::Package;
use self::tool::Tool;

#[derive(Default)]
pub struct Needs {
    packages: Vec<Package>,
    /// In the order of installing.
    tools: Vec<Tool>,
}

impl Needs {
    pub fn and(mut self, other: Self) -> Self {
        add_new(&mut self.packages, other.packages);
        add_new(&mut self.tools, other.tools);
        self
    }

    pub fn install(self) -> Result<()> {
        let dir = tools::dir();
        let _installing = lock(&dir)?;
        let Self { packages, tools } = self.missing();

        if !packages.is_empty() {
            eprintln!(
                "To install on this system, with apt:\n  {}",
                debian::names(&packages).join(" ")
            );
        }
        if !tools.is_empty() {
            eprintln!("To install in {}:", dir.display());
            tools.iter().for_each(|tool| eprintln!("  {:<12} {}", tool.folder, tool.source));
        }

        if !packages.is_empty() {
            debian::install(&packages)?;
        }
        for tool in tools {
            eprintln!("==> installing {}", tool.folder);
            tool.install(&dir).with_context(|| format!("cannot install {}", tool.folder))?;
        }
        Ok(())
    }

    /// What is not there yet, after what it takes to install that.
    fn missing(mut self) -> Self {
        self.packages.retain(|package| !package.is_installed());
        self.tools.retain(|tool| !tool.is_installed(&tools::dir()));
        let installers = self.tools.iter().map(|tool| tool.source.needs().missing());
        installers.fold(Self::default(), Self::and).and(self)
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: Vec<T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
