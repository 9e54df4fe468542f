//! Makes one module of the corpus, and asks ptxas whether it is valid.
//!
//! A record beside the module holds the answer. It is written last, so a module that has none, or
//! one for other inputs, is made again.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use test_support::Outcome;

use super::producers::Producer;

pub struct Recipe {
    pub producer: &'static Producer,
    pub source: &'static str,
    /// The compiler's further arguments, between spaces.
    pub variant: &'static str,
}

pub struct Module {
    pub path: PathBuf,
    /// What ptxas says against it.
    pub refusal: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Record {
    inputs: u64,
    ptxas_refusal: Option<String>,
}

impl Recipe {
    /// Such as `nvcc13/saxpy.sm_75.G.ptx`.
    pub fn name(&self) -> String {
        let file = self.source.rsplit('/').next().unwrap_or_default();
        let stem = file.split('.').take(1);
        let flags = self.variant.split_whitespace().map(|flag| {
            flag.trim_start_matches("-arch=").trim_start_matches('-').trim_end_matches("=true")
        });
        format!("{}/{}.ptx", self.producer.name, Vec::from_iter(stem.chain(flags)).join("."))
    }

    /// Brings the module up to date in `corpus`. The producer must be installed.
    pub fn make(&self, corpus: &Path) -> Result<Module> {
        let path = corpus.join(self.name());
        let record_path = path.with_extension("json");
        let source = (self.producer.source)(self.source);
        let mut compiler = (self.producer.compiler)(&source, &path);
        compiler.args(self.variant.split_whitespace());

        let inputs = hash_inputs(&compiler, &source)?;
        let record = fs::read(&record_path).ok();
        if let Some(record) = record.and_then(|json| serde_json::from_slice::<Record>(&json).ok())
            && record.inputs == inputs
            && path.exists()
        {
            return Ok(Module { path, refusal: record.ptxas_refusal });
        }

        eprintln!("making {}", self.name());
        fs::create_dir_all(corpus.join(self.producer.name))?;
        fs::write(&record_path, "")?;
        let compiled = Outcome::of(&mut compiler);
        ensure!(compiled.status.success(), "{compiled}");
        let record = Record { inputs, ptxas_refusal: refusal(&(self.producer.ptxas)(), &path)? };
        fs::write(&record_path, serde_json::to_string(&record)?)?;
        Ok(Module { path, refusal: record.ptxas_refusal })
    }
}

fn hash_inputs(compiler: &Command, source: &Path) -> Result<u64> {
    let text = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
    let mut hasher = DefaultHasher::new();
    (format!("{compiler:?}"), text).hash(&mut hasher);
    Ok(hasher.finish())
}

/// Given a virtual architecture, ptxas checks a module and generates no code.
fn refusal(ptxas: &Path, module: &Path) -> Result<Option<String>> {
    let architecture = format!("-arch=compute_{}", sm_number(module)?);
    let checked = Outcome::of(Command::new(ptxas).arg(architecture).arg(module));
    match checked.status.code() {
        Some(0) => Ok(None),
        Some(_) => Ok(Some(checked.stderr)),
        None => bail!("ptxas gave no verdict: {checked}"),
    }
}

/// What follows `sm_` in the module's `.target`, such as `90a`.
pub fn sm_number(module: &Path) -> Result<String> {
    let text = fs::read_to_string(module).context("the producer wrote no text")?;
    let target = text.lines().find_map(|line| line.strip_prefix(".target sm_"));
    Ok(target.context("no .target")?.chars().take_while(char::is_ascii_alphanumeric).collect())
}
