//! clap lists the valid values of a flag, but not the valid flags or subcommands.

use std::env;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Command, Error};

/// Adds them to `error` as a tip, if it is about an unknown one.
pub fn list_valid_names(mut error: Error, mut cuprous: Command) -> Error {
    cuprous.build();
    let subcommand = env::args_os().nth(1).and_then(|name| cuprous.find_subcommand(name));
    let command = subcommand.unwrap_or(&cuprous);
    let (what, names): (_, Vec<_>) = match error.kind() {
        ErrorKind::UnknownArgument => {
            let flags = command.get_arguments().filter_map(|argument| argument.get_long());
            ("flags", flags.map(|flag| format!("--{flag}")).collect())
        }
        ErrorKind::InvalidSubcommand => {
            let visible = cuprous.get_subcommands().filter(|it| !it.is_hide_set());
            ("commands", visible.map(|it| it.get_name().to_owned()).collect())
        }
        _ => return error,
    };
    let mut tips = match error.remove(ContextKind::Suggested) {
        Some(ContextValue::StyledStrs(tips)) => tips,
        _ => Vec::new(),
    };
    tips.push(format!("the valid {what} are {}", names.join(", ")).into());
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips));
    error
}
