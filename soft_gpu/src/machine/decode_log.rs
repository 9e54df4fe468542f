//! Records what the decoder made of each executed instruction, for `llvm-mc` to check.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::{Decoding, Program};

/// Names a file to which every dispatch appends the instructions that its program has executed
/// for the first time. Each line is `TEXT ; PROCESSOR ; encoding: [0x..,0x..]`, which is valid
/// input to `llvm-mc` and ends as its output does.
pub const DECODE_LOG_VARIABLE: &str = "CUPROUS_SOFT_DECODE_LOG";

pub(super) fn append(program: &Program) {
    static PATH: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::var_os(DECODE_LOG_VARIABLE).map(PathBuf::from));
    let Some(path) = &*PATH else { return };
    let lines: String = program.newly_executed().filter_map(|it| it.log_line()).collect();
    // One write in append mode, so that the lines of several processes do not mix.
    let file = OpenOptions::new().create(true).append(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(lines.as_bytes())) {
        eprintln!("warning: cannot append to {}: {error}", path.display());
    }
}

impl Decoding {
    /// The line that the decode log has for it; `None` if the decoder refuses it.
    pub fn log_line(&self) -> Option<String> {
        let bytes: Vec<_> = self.bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        let (text, processor) = (self.text.as_ref().ok()?, self.processor.name());
        Some(format!("{text} ; {processor} ; encoding: [{}]\n", bytes.join(",")))
    }
}
