//! `cuprous describe`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Command, CommandFactory};
use clap_complete::Shell;

/// Write the man pages and the shell completions
#[derive(clap::Args)]
pub struct Args {
    /// A folder that is laid out as /usr/share is, such as ~/.local/share
    share: PathBuf,
}

const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "bash-completion/completions", "cuprous"),
    (Shell::Fish, "fish/vendor_completions.d", "cuprous.fish"),
    (Shell::Zsh, "zsh/vendor-completions", "_cuprous"),
];

pub fn run(Args { share }: Args) -> Result<ExitCode> {
    write_all(&share).with_context(|| format!("cannot write in {}", share.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn write_all(share: &Path) -> Result<()> {
    let folder = |name| fs::create_dir_all(share.join(name)).map(|()| share.join(name));
    clap_mangen::generate_to(visible_commands(), folder("man/man1")?)?;
    for (shell, dir, file) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut visible_commands(), "cuprous", &mut script);
        fs::write(folder(dir)?.join(file), script)?;
    }
    Ok(())
}

/// Completions would offer the hidden ones too.
fn visible_commands() -> Command {
    let all = crate::Cli::command();
    Command::new("cuprous")
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .subcommands(all.get_subcommands().filter(|it| !it.is_hide_set()).cloned())
        .subcommand_required(true)
}
