//! Holds the model, and then a device, to a recording.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;

use super::variant::{Table, Variant};
use super::{Device, Suite, batch, program};
use crate::cases::Cases;
use crate::recording::Recording;
use crate::report::Report;

const UNKNOWN: &str = "it was recorded, but the suite has no such case";

/// The first report is the model's. In the second, the device must give the recorded bits wherever
/// the manual allows only one result.
pub fn replay(recording: &Recording, cases: Cases, device: &mut dyn Device) -> [Report; 2] {
    let mut of_model = Report::default();
    let forms: HashMap<_, _> = cases.forms.iter().map(|form| (form.name(), form)).collect();
    let tables =
        recording.tables.iter().map(|rows| Rc::new(Table::new(rows.clone()))).collect_vec();
    let mut variants = Vec::new();
    for recorded in &recording.forms {
        let verdict = of_model.case(&recorded.name);
        match forms.get(&recorded.name) {
            Some(form) if form.outputs.len() == recorded.outputs.len() => {
                let variant = Variant::loaded(form, &tables[recorded.table]);
                variant.judge(&recorded.outputs, verdict);
                variants.push(variant.held_to(recorded.outputs.clone()));
            }
            _ => verdict.fail_with(UNKNOWN),
        }
    }

    let mut programs = Vec::new();
    for (name, words) in &recording.programs {
        let verdict = of_model.case(name);
        match cases.programs.iter().find(|program| &program.name == name) {
            Some(known) if program::has_shape_of(known, words) => {
                program::judge(known, words, verdict);
                programs.push(program::held_to(known, words));
            }
            _ => verdict.fail_with(UNKNOWN),
        }
    }
    let suite = Suite { batches: batch::group(variants), programs, random: Vec::new() };
    [of_model, suite.run(device)]
}
