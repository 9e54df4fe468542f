//! Holds the software GPU's decoder to `llvm-mc`, on the instructions that were really executed.
//!
//! The software GPU logs each one as the text that it decoded and the bytes that it read. It has
//! understood them if LLVM assembles that text to those bytes.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{Outcome, Sandbox, tools};

/// Names the file to which the software GPU appends.
pub const VARIABLE: &str = "CUPROUS_SOFT_DECODE_LOG";

/// Checks every line of `log`, and returns the number of different instructions in it.
pub fn check(log: &Path) -> Result<usize> {
    let text = fs::read_to_string(log).with_context(|| format!("cannot read {}", log.display()))?;
    check_lines(&text)
}

fn check_lines(log: &str) -> Result<usize> {
    let ours = Vec::from_iter(log.lines().collect::<BTreeSet<_>>());
    ensure!(!ours.is_empty(), "no instruction was executed");

    let sandbox = Sandbox::new();
    let mut llvm_mc = Command::new(tools::llvm("llvm-mc"));
    llvm_mc.args(["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-show-encoding"]);
    let assembled = Outcome::of(llvm_mc.arg(sandbox.write("executed.s", ours.join("\n"))));
    ensure!(
        assembled.status.success(),
        "llvm-mc refuses the decoder's text:\n{}",
        assembled.stderr
    );

    let theirs: Vec<_> = assembled.stdout.lines().filter(|line| encoding(line).is_some()).collect();
    ensure!(theirs.len() == ours.len(), "llvm-mc makes {} of {} lines", theirs.len(), ours.len());
    let disagreements: String = (ours.iter().zip(theirs))
        .filter(|(ours, theirs)| encoding(ours) != encoding(theirs))
        .map(|(ours, theirs)| format!("\ndecoder: {ours}\nllvm-mc: {}", theirs.trim()))
        .collect();
    ensure!(disagreements.is_empty(), "the decoder and llvm-mc disagree:{disagreements}");
    Ok(ours.len())
}

fn encoding(line: &str) -> Option<&str> {
    Some(line.rsplit_once("; encoding: ")?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_text_that_assembles_to_the_bytes_passes() {
        let log = |text| {
            format!(
                "s_endpgm ; encoding: [0x00,0x00,0xb0,0xbf]\n{text} ; encoding: [0x02,0x03,0x02,0x7e]\n"
            )
        };
        assert_eq!(check_lines(&log("v_mov_b32_e32 v1, v2").repeat(2)).unwrap(), 2);
        for (log, complaint) in [
            (log("v_mov_b32_e32 v2, v1"), "decoder: v_mov_b32_e32 v2, v1"),
            (log("v_move v1, v2"), "refuses"),
            (String::new(), "no instruction"),
        ] {
            let error = check_lines(&log).unwrap_err().to_string();
            assert!(error.contains(complaint), "{error}");
        }
    }
}
