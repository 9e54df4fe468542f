//! Asks `ptxas` for its verdict on each of many statements.

use std::collections::BTreeMap;
use std::process::Command;

use test_support::{Cuda, Outcome};

use crate::statement::{header, kernel};

/// The newest that the toolkit knows.
pub const VERSION: &str = "9.2";

/// No architecture has every instruction, but these have them all between them.
const ARCHITECTURES: [&str; 4] = ["100a", "120a", "90a", "103a"];

/// A fatal error hides the statements after it, which must then be read again.
const STATEMENTS_PER_RUN: usize = 400;

/// The header and the kernel's declarations take a line each.
const FIRST_LINE: usize = 3;

/// What `ptxas` holds against a statement: nothing, if it accepts it.
pub type Complaints = Vec<String>;

/// The complaints on the architecture that suits each statement best.
pub fn judge(statements: &[&str]) -> Vec<Complaints> {
    let blames_target = |complaint: &String| complaint.contains("target");
    let mut verdicts = judge_on(ARCHITECTURES[0], statements);
    for architecture in &ARCHITECTURES[1..] {
        let (open, again): (Vec<_>, Vec<&str>) = (verdicts.iter_mut().zip(statements))
            .filter(|(complaints, _)| complaints.iter().any(blames_target))
            .unzip();
        for (earlier, later) in open.into_iter().zip(judge_on(architecture, &again)) {
            if !later.iter().any(blames_target) {
                *earlier = later;
            }
        }
    }
    verdicts
}

/// A statement counts as accepted only once it was part of a module that `ptxas` accepted whole.
fn judge_on(architecture: &str, statements: &[&str]) -> Vec<Complaints> {
    let mut verdicts = vec![Complaints::new(); statements.len()];
    let all: Vec<usize> = (0..statements.len()).collect();
    let mut batches: Vec<_> = all.chunks(STATEMENTS_PER_RUN).map(<[_]>::to_vec).collect();
    while let Some(mut batch) = batches.pop() {
        let outcome = run(architecture, batch.iter().map(|&index| statements[index]));
        if outcome.status.success() {
            continue;
        }
        let by_place = complaints_by_place(&outcome.stderr);
        if by_place.keys().any(|&place| place < batch.len()) {
            for (&index, complaints) in
                by_place.into_iter().filter_map(|(p, c)| Some((batch.get(p)?, c)))
            {
                verdicts[index] = complaints;
            }
            batch.retain(|&index| verdicts[index].is_empty());
            batches.push(batch);
        } else if let [index] = batch[..] {
            verdicts[index].push(format!("{}: {}", outcome.status, outcome.stderr.trim()));
        } else {
            assert!(!batch.is_empty(), "ptxas refuses an empty kernel: {outcome}");
            // It named no line, or crashed.
            batches.extend([batch.split_off(batch.len() / 2), batch]);
        }
    }
    verdicts
}

fn run<'a>(architecture: &str, statements: impl Iterator<Item = &'a str>) -> Outcome {
    let body: String = statements.flat_map(|statement| [statement, "\n"]).collect();
    assemble(
        architecture,
        &(header(VERSION, &format!("sm_{architecture}")) + &kernel("k", format!("\n{body}"))),
    )
}

/// For a virtual architecture, `ptxas` checks a module and generates no code.
pub fn assemble(architecture: &str, text: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.ptx"), text).unwrap();
    let arguments = ["-arch", &format!("compute_{architecture}"), "k.ptx"];
    Outcome::of(Command::new(Cuda::V13.ptxas()).args(arguments).current_dir(&folder))
}

/// Reads lines such as `ptxas k.ptx, line 7; error   : Arguments mismatch`.
fn complaints_by_place(log: &str) -> BTreeMap<usize, Complaints> {
    let read = |line: &str| {
        let (number, rest) = line.strip_prefix("ptxas k.ptx, line ")?.split_once("; ")?;
        let (severity, complaint) = rest.split_once(": ")?;
        let place = number.parse::<usize>().ok()?.checked_sub(FIRST_LINE)?;
        matches!(severity.trim(), "error" | "fatal").then(|| (place, complaint.to_owned()))
    };
    let mut by_place: BTreeMap<_, Complaints> = BTreeMap::new();
    for (place, complaint) in log.lines().filter_map(read) {
        by_place.entry(place).or_default().push(complaint);
    }
    by_place
}
