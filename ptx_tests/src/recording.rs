//! What a driver computed, kept so that the model and other drivers can be held to it.
//!
//! A file is [`SIGNATURE`] and then gzip of MessagePack. It holds inputs as well as outputs, and
//! knows cases by name, so it outlasts changes to the way in which inputs are chosen.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use crate::form::{Row, WARP_SIZE};

const SIGNATURE: &[u8] = b"ptx_tests recording 1\n";

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error("it is not a recording, or is one from a later release")]
    Foreign,
    #[error("it is damaged: {0}")]
    Damaged(String),
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub gpu: String,
    /// As `cuDriverGetVersion` gives it.
    pub driver_version: u32,
    /// Inputs, which many forms share.
    pub tables: Vec<Vec<Row>>,
    pub forms: Vec<RecordedForm>,
    pub programs: BTreeMap<String, Words>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedForm {
    pub name: String,
    pub table: usize,
    /// For each output, its value in each row.
    pub outputs: Vec<Vec<u64>>,
}

/// What a program left behind.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Words {
    pub results: Vec<u32>,
    pub memory: Vec<u32>,
}

impl Recording {
    pub fn add_form(&mut self, name: String, rows: &[Row], outputs: Vec<Vec<u64>>) {
        let table = self.tables.iter().position(|table| table == rows).unwrap_or_else(|| {
            self.tables.push(rows.to_vec());
            self.tables.len() - 1
        });
        self.forms.push(RecordedForm { name, table, outputs });
    }

    pub fn write(&self, mut file: impl Write) -> io::Result<()> {
        file.write_all(SIGNATURE)?;
        let mut compressed = GzEncoder::new(file, Compression::best());
        compressed.write_all(&rmp_serde::to_vec(self).map_err(io::Error::other)?)?;
        compressed.finish()?.flush()
    }

    pub fn read(file: &[u8]) -> Result<Recording, RecordingError> {
        let damaged = |cause: &dyn std::fmt::Display| RecordingError::Damaged(cause.to_string());
        let compressed = file.strip_prefix(SIGNATURE).ok_or(RecordingError::Foreign)?;
        let mut bytes = Vec::new();
        GzDecoder::new(compressed).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        let recording: Recording =
            rmp_serde::from_slice(&bytes).map_err(|error| damaged(&error))?;
        let fits_its_table = |form: &&RecordedForm| {
            let rows = recording.tables.get(form.table).map_or(0, Vec::len);
            let whole_blocks = rows > 0 && rows.is_multiple_of(2 * WARP_SIZE);
            whole_blocks && form.outputs.iter().all(|column| column.len() == rows)
        };
        match recording.forms.iter().find(|form| !fits_its_table(form)) {
            Some(form) => Err(damaged(&format!("`{}` does not fit its inputs", form.name))),
            None => Ok(recording),
        }
    }
}
