//! `CUPROUS_STATS`: a file that gains one JSON line for each launch that completes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Once;
use std::time::Duration;

use serde::Serialize;

use crate::error::report;
use crate::loader::Kernel;
use crate::machine::{Class, Counts};

pub(crate) struct Statistics {
    path: PathBuf,
}

#[derive(Serialize)]
struct Line<'a> {
    kernel: &'a str,
    wave_instructions: u64,
    classes: BTreeMap<&'static str, u64>,
    vector_registers: u32,
    scratch_bytes: u32,
    seconds: f64,
}

impl Statistics {
    pub(crate) fn from_environment() -> Option<Self> {
        let path = std::env::var_os("CUPROUS_STATS").filter(|path| !path.is_empty())?;
        Some(Self { path: path.into() })
    }

    /// A file that cannot be written is reported once, but does not fail a launch that has run.
    pub(super) fn record(&self, kernel: &Kernel, counts: &Counts, time: Duration) {
        let line = Line {
            kernel: &kernel.metadata.name,
            wave_instructions: counts.total(),
            classes: Class::ALL.into_iter().map(|it| (it.name(), counts.of(it))).collect(),
            vector_registers: kernel.metadata.vgpr_count,
            scratch_bytes: kernel.metadata.scratch_bytes,
            seconds: time.as_secs_f64(),
        };
        if let Err(error) = self.append(&line) {
            static REPORTED: Once = Once::new();
            let path = self.path.display();
            REPORTED.call_once(|| {
                report(format_args!("cannot write CUPROUS_STATS to {path}: {error}"))
            });
        }
    }

    /// One write, so that the lines of several processes do not mix.
    fn append(&self, line: &Line<'_>) -> io::Result<()> {
        let text = serde_json::to_string(line)? + "\n";
        File::options().append(true).create(true).open(&self.path)?.write_all(text.as_bytes())
    }
}
