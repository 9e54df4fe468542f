//! Counts what was checked, and keeps one line for each failure.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

use crate::expected::Expected;

/// Further failures of a case are only counted.
const LINES_PER_CASE: usize = 3;

#[derive(Debug, Default)]
pub struct Report {
    cases: BTreeMap<String, Verdict>,
}

/// How one case fared.
#[derive(Debug, Default)]
pub struct Verdict {
    results: usize,
    failures: usize,
    lines: Vec<String>,
    module: Option<String>,
    refusal: Option<String>,
}

impl Report {
    pub fn case(&mut self, name: &str) -> &mut Verdict {
        self.cases.entry(name.to_owned()).or_default()
    }

    pub fn failed_cases(&self) -> usize {
        self.cases.values().filter(|verdict| verdict.has_failed()).count()
    }

    pub fn has_module(&self) -> bool {
        self.cases.values().any(|verdict| verdict.module.is_some())
    }

    pub fn cases(&self) -> usize {
        self.cases.len()
    }
}

impl Verdict {
    /// Judges one result. `place` names its inputs and the output.
    pub fn check(&mut self, place: impl FnOnce() -> String, got: u64, expected: &Expected) {
        self.results += 1;
        if !expected.allows(got) {
            self.fail(|| format!("{}: got {got:#x}, expected {expected}", place()));
        }
    }

    /// Counts results that were found right in some other way.
    pub fn count_as_right(&mut self, results: usize) {
        self.results += results;
    }

    pub fn has_failed(&self) -> bool {
        self.failures > 0
    }

    /// Adds a module, which the report shows in full below the case's lines.
    pub fn attach(&mut self, module: String) {
        self.module = Some(module);
    }

    /// Notes what the device has said that it does not do.
    pub fn refuse(&mut self, cause: String) {
        self.refusal = Some(cause);
    }

    pub fn fail_with(&mut self, message: &str) {
        self.fail(|| message.split_whitespace().join(" "));
    }

    fn fail(&mut self, line: impl FnOnce() -> String) {
        self.failures += 1;
        if self.lines.len() < LINES_PER_CASE {
            self.lines.push(line());
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, verdict) in &self.cases {
            for line in &verdict.lines {
                writeln!(f, "{name} | {line}")?;
            }
            if verdict.failures > verdict.lines.len() {
                writeln!(f, "{name} | and {} more", verdict.failures - verdict.lines.len())?;
            }
            if let Some(module) = &verdict.module {
                writeln!(f, "{name} | shrunk to:\n{module}")?;
            }
        }
        let refusals = self.cases.values().filter_map(|verdict| verdict.refusal.as_ref());
        for (count, cause) in refusals.clone().sorted().dedup_with_count() {
            writeln!(f, "refused: {count} for {cause}")?;
        }
        let cases = self.cases() - refusals.count();
        let results: usize = self.cases.values().map(|verdict| verdict.results).sum();
        match self.failed_cases() {
            0 => write!(f, "PASS: {cases} cases, {results} results"),
            failed => write!(f, "FAIL: {failed} of {cases} cases"),
        }
    }
}
