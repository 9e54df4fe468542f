//! Holds the software GPU's decoder to `llvm-mc`, on the instructions that were really executed.
//!
//! The software GPU logs each one as the text that it decoded, the processor and the bytes that it
//! read. It has understood them if LLVM assembles that text to those bytes, or itself prints them
//! as that text.

use std::collections::{BTreeMap, BTreeSet};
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
    let mut by_processor: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for line in log.lines() {
        let processor = line.split(" ; ").nth(1).filter(|word| word.starts_with("gfx"));
        let processor = processor.with_context(|| format!("`{line}` names no processor"))?;
        by_processor.entry(processor).or_default().insert(line);
    }
    ensure!(!by_processor.is_empty(), "no instruction was executed");
    let check = |(processor, lines)| {
        check_processor(processor, &Vec::from_iter(lines))
            .with_context(|| format!("on {processor}"))
    };
    by_processor.into_iter().map(check).sum()
}

fn check_processor(processor: &str, ours: &[&str]) -> Result<usize> {
    let assembled = llvm_mc(processor, "-assemble", ours).context("with the decoder's text")?;
    let pairs = ours.iter().zip(assembled);
    let unlike: Vec<_> =
        pairs.filter(|(ours, theirs)| encoding(ours) != encoding(theirs)).collect();
    // Later releases of LLVM, such as Triton's, put another value in the field of an absent operand.
    // And some bits that the code generator sets have no text.
    let bytes: Vec<_> = unlike.iter().filter_map(|(ours, _)| encoding(ours)).collect();
    let rewritten =
        llvm_mc(processor, "-disassemble", &bytes).context("with the bytes that were executed")?;
    let disagreements: String = (unlike.iter().zip(rewritten))
        .filter(|((_, theirs), rewritten)| theirs.split(';').next() != rewritten.split(';').next())
        .map(|((ours, theirs), _)| format!("\ndecoder: {ours}\nllvm-mc: {}", theirs.trim()))
        .collect();
    ensure!(disagreements.is_empty(), "the decoder and llvm-mc disagree:{disagreements}");
    Ok(ours.len())
}

/// `llvm-mc`, with the syntax in which the software GPU prints the processor's instructions.
pub fn assembler(processor: &str) -> Command {
    let mut llvm_mc = Command::new(tools::llvm("llvm-mc"));
    llvm_mc.args(["-triple=amdgcn-amd-amdhsa", "-show-encoding", &format!("-mcpu={processor}")]);
    llvm_mc.args(processor.starts_with("gfx12").then_some("-mattr=+real-true16"));
    llvm_mc
}

/// Each line as LLVM prints it, with its encoding.
fn llvm_mc(processor: &str, action: &str, lines: &[&str]) -> Result<Vec<String>> {
    let sandbox = Sandbox::new();
    let input = sandbox.write("executed.s", lines.join("\n"));
    let outcome = Outcome::of(assembler(processor).arg(action).arg(input));
    ensure!(outcome.status.success(), "llvm-mc refuses:\n{}", outcome.stderr);
    let made = outcome.stdout.lines().filter(|line| encoding(line).is_some());
    let made: Vec<_> = made.map(str::to_owned).collect();
    ensure!(made.len() == lines.len(), "llvm-mc makes {} of {} lines", made.len(), lines.len());
    Ok(made)
}

fn encoding(line: &str) -> Option<&str> {
    Some(line.rsplit_once("; encoding: ")?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_field_of_an_absent_operand_may_differ() {
        let log = |text| {
            format!("{text} ; gfx1100 ; encoding: [0x00,0x00,0x4a,0xd4,0x80,0x52,0x03,0x02]")
        };
        assert!(check_lines(&log("v_cmp_eq_u32_e64 s0, 0, v169")).is_ok());
        assert!(check_lines(&log("v_cmp_eq_u32_e64 s0, 0, v168")).is_err());
    }

    #[test]
    fn bits_that_have_no_text_may_differ() {
        let bytes = "gfx90a ; encoding: [0x00,0xc0,0xa0,0xe0,0x00,0x00,0x00,0x00]";
        assert!(check_lines(&format!("buffer_wbl2 ; {bytes}")).is_ok());
        assert!(check_lines(&format!("buffer_invl2 ; {bytes}")).is_err());
    }

    #[test]
    fn only_the_text_that_assembles_to_the_bytes_passes() {
        let log = |text| {
            format!(
                "s_endpgm ; gfx942 ; encoding: [0x00,0x00,0x81,0xbf]\n{text} ; gfx1100 ; encoding: [0x02,0x03,0x02,0x7e]\n"
            )
        };
        assert_eq!(check_lines(&log("v_mov_b32_e32 v1, v2").repeat(2)).unwrap(), 2);
        for (log, complaint) in [
            (log("v_mov_b32_e32 v2, v1"), "decoder: v_mov_b32_e32 v2, v1"),
            (log("v_move v1, v2"), "refuses"),
            (log("v_mov_b32_e32 v1, v2").replace("gfx942", "gfx1100"), "decoder: s_endpgm"),
            (log("v_mov_b32_e32 v1, v2").replace("gfx942 ; ", ""), "names no processor"),
            (String::new(), "no instruction"),
        ] {
            let error = format!("{:#}", check_lines(&log).unwrap_err());
            assert!(error.contains(complaint), "{error}");
        }
    }
}
