//! Many forms in one kernel, since a kernel costs far more to compile than to run. For each form,
//! a thread loads one row of inputs, computes, and stores the outputs.

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;

use super::frame::{self, KERNEL, RESULTS};
use super::variant::{BLOCK, SLOT, Table, Variant};
use super::{Argument, Device, Launch, Sampling};
use crate::cells;
use crate::form::{Form, Row};
use crate::inputs::Inputs;
use crate::program::Placement;
use crate::recording::Recording;
use crate::report::Report;
use crate::types::{B32, Type, low_bits};

const FORMS_PER_KERNEL: usize = 48;
const ROWS_WHEN_LOADED: usize = 14 * BLOCK;
const ROWS_WHEN_BRIEF: usize = 4 * BLOCK;
/// One in this many brief forms, which the seed chooses, is run like any other.
const BRIEF_ODDS: usize = 16;
const ROWS_WITH_CONSTANTS: usize = BLOCK;

/// How a kernel's `.f32` instructions treat subnormals. A translator may set one mode for a
/// kernel in which all flush, and must flush one by one in a mixed one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flushing {
    None,
    All,
    Mixed,
}

impl Flushing {
    fn settings_for(form: &Form) -> &'static [Flushing] {
        let on_singles = form.text.split(';').filter(|statement| statement.contains(".f32"));
        match on_singles.map(|statement| statement.contains(".ftz")).all_equal_value() {
            Ok(true) => &[Flushing::All, Flushing::Mixed],
            Ok(false) | Err(None) => &[Flushing::None],
            Err(Some(_)) => &[Flushing::Mixed],
        }
    }
}

pub struct Batch {
    variants: Vec<Variant>,
    flushing: Flushing,
    /// The length of every variant's table.
    threads: usize,
}

pub fn arrange(forms: &[Form], Sampling { seed, depth }: Sampling) -> Vec<Batch> {
    let (mut variants, mut tables) = (Vec::new(), BTreeMap::new());
    for form in forms {
        let [long, short, brief] = tables.entry(&form.inputs).or_insert_with(|| {
            let peers = forms.iter().filter(|peer| peer.inputs == form.inputs).collect_vec();
            let mut inputs = Inputs::new(seed, &form.inputs);
            let long = long_table(&peers, &mut inputs, ROWS_WHEN_LOADED * depth.get());
            let [short, brief] = [ROWS_WITH_CONSTANTS, ROWS_WHEN_BRIEF]
                .map(|count| inputs.rows(&form.inputs, count));
            [long, short, brief].map(|rows| Rc::new(Table::new(rows)))
        });
        let mut inputs = Inputs::new(seed, &form.text);
        let examples = form.examples.iter().map(|row| Variant::new(form, short, row.map(Some)));
        variants.extend(examples);
        if form.brief && depth.get() == 1 && inputs.index_below(BRIEF_ODDS) != 0 {
            variants.push(Variant::loaded(form, brief));
        } else {
            variants.extend([Variant::loaded(form, long), Variant::uniform(form, long)]);
            for _ in 0..depth.get() {
                variants.extend(Variant::with_constants(form, short, &mut inputs));
            }
        }
    }
    group(variants)
}

pub fn arrange_briefly(forms: &[Form], seed: u64) -> Vec<Batch> {
    let mut tables = BTreeMap::new();
    group(forms.iter().map(|form| {
        let rows = || Inputs::new(seed, &form.inputs).rows(&form.inputs, ROWS_WHEN_BRIEF);
        Variant::loaded(
            form,
            tables.entry(&form.inputs).or_insert_with(|| Rc::new(Table::new(rows()))),
        )
    }))
}

/// Shares the variants out among kernels.
pub fn group(variants: impl IntoIterator<Item = Variant>) -> Vec<Batch> {
    let mut groups = BTreeMap::<_, Vec<Variant>>::new();
    for variant in variants {
        for &flushing in Flushing::settings_for(&variant.form) {
            let key = (variant.table.rows.len(), flushing, variant.form.target);
            groups.entry(key).or_default().push(variant.clone());
        }
    }
    let mut batches = Vec::new();
    for ((threads, flushing, _), variants) in groups {
        let chunks = variants.chunks(FORMS_PER_KERNEL);
        batches.extend(chunks.map(|chunk| Batch { variants: chunk.to_vec(), flushing, threads }));
    }
    batches
}

/// `count` rows for forms that take the same types. Those that some form needs replace the last
/// random ones.
fn long_table(forms: &[&Form], inputs: &mut Inputs, count: usize) -> Vec<Row> {
    let types = &forms[0].inputs;
    let mut rows = inputs.rows(types, count);
    let mut needed = forms.iter().flat_map(|form| form.examples.clone()).collect_vec();
    if forms.iter().any(|form| form.text.contains(".sync")) {
        needed.extend(inputs.agreeing_warps(types));
    }
    rows[count - needed.len()..].copy_from_slice(&needed);
    rows
}

impl Batch {
    /// In a mixed kernel, one more form makes it so, and shows that it keeps subnormals.
    fn all_variants(&self) -> Vec<Variant> {
        let witness = (self.flushing == Flushing::Mixed).then(|| {
            let text = "add.rn.f32 $d, %lane, %lane";
            let form = Form::across_warp(text, &[B32], &[], |_, lane| [2 * lane as u64]);
            Variant::loaded(&form, &self.variants[0].table)
        });
        self.variants.iter().cloned().chain(witness).collect()
    }

    /// The tables, in the order in which they lie in memory. The cells follow them.
    fn tables(&self) -> Vec<&Rc<Table>> {
        self.variants
            .iter()
            .map(|variant| &variant.table)
            .unique_by(|table| Rc::as_ptr(table))
            .collect()
    }

    pub fn ptx(&self) -> String {
        let (tables, table_bytes) = (self.tables(), self.threads * size_of::<Row>());
        let (mut statements, mut column) = (String::new(), 0);
        for variant in self.all_variants() {
            let table = tables.iter().position(|table| Rc::ptr_eq(table, &variant.table));
            let inputs_at = table.expect("every table is listed") * table_bytes;
            statements += &variant.ptx(inputs_at, |output| (column + output) * self.threads * SLOT);
            column += variant.form.outputs.len();
        }
        let cells = cells::are_used_by(&statements)
            .then(|| cells::setup(BLOCK, tables.len() * table_bytes));
        let body = format!(
            ".reg .b64 %row, %block_row, %result;
mad.wide.u32 %row, %id, {row_bytes}, %memory;
mov.u32 %r0, %ctaid.x; mad.lo.u32 %r0, %r0, {BLOCK}, {BLOCK} - 1;
mad.wide.u32 %block_row, %r0, {row_bytes}, %memory;
mad.wide.u32 %result, %id, {SLOT}, %results;
{}{statements}",
            cells.unwrap_or_default(),
            row_bytes = size_of::<Row>(),
        );
        let declarations = body.contains("fixed_").then(cells::declarations).unwrap_or_default();
        let kernel = frame::kernel(KERNEL, &[cells::FIXED_PARAMETER], &body);
        frame::header(self.variants[0].form.target) + &declarations + &kernel
    }

    fn launch(&self) -> Launch {
        let columns: usize = self.all_variants().iter().map(|v| v.form.outputs.len()).sum();
        let cells = vec![0; self.threads * cells::BYTES];
        let tables = self.tables().into_iter().map(|table| &table.bytes[..]);
        let memory = tables.chain([&cells[..]]).collect_vec().concat();
        let mut arguments = frame::arguments(columns * self.threads * SLOT, memory);
        arguments.push(Argument::Value(cells::FIXED.map(u64::to_le_bytes).concat()));
        Launch {
            ptx: self.ptx(),
            kernels: vec![KERNEL],
            grid: [(self.threads / BLOCK) as u32, 1, 1],
            block: [BLOCK as u32, 1, 1],
            dynamic_shared_bytes: 0,
            arguments,
            placement: Placement::Device,
            variables: Vec::new(),
        }
    }

    pub fn run(
        &self,
        device: &mut dyn Device,
        report: &mut Report,
        mut recording: Option<&mut Recording>,
    ) {
        let mut launch = self.launch();
        let Err(message) = device.run(&mut launch) else {
            return self.judge(launch.arguments[RESULTS].bytes(), report, recording);
        };
        if self.variants.len() == 1 && device.has_refused() {
            report.case(&self.name(&self.variants[0])).refuse(message);
        } else if self.variants.len() == 1 || device.is_lost() {
            for variant in &self.variants {
                let constants = variant.describe_constants();
                report.case(&self.name(variant)).fail_with(&format!("{constants}{message}"));
            }
        } else {
            // Halve the batch until the forms at fault stand alone.
            for half in self.variants.chunks(self.variants.len().div_ceil(2)) {
                Batch { variants: half.to_vec(), ..*self }.run(
                    device,
                    report,
                    recording.as_deref_mut(),
                );
            }
        }
    }

    fn name(&self, variant: &Variant) -> String {
        let setting = if self.flushing == Flushing::Mixed { " (mixed .ftz)" } else { "" };
        variant.name() + setting
    }

    fn judge(&self, results: &[u8], report: &mut Report, mut recording: Option<&mut Recording>) {
        let mut columns = results.as_chunks::<SLOT>().0.chunks(self.threads);
        for variant in self.all_variants() {
            let read = |(ty, column): (&Type, &[_])| {
                column.iter().map(|&slot| u64::from_le_bytes(slot) & low_bits(ty.bits())).collect()
            };
            let outputs = variant.form.outputs.iter().zip(&mut columns).map(read).collect_vec();
            variant.judge(&outputs, report.case(&self.name(&variant)));
            // The other variants ask the same of the hardware, and differ only for a compiler.
            let is_repeated = self.flushing == Flushing::Mixed
                && (variant.form.inputs.is_empty()
                    || Flushing::settings_for(&variant.form).len() > 1);
            if let Some(recording) =
                recording.as_mut().filter(|_| variant.is_loaded() && !is_repeated)
            {
                recording.add_form(variant.name(), &variant.table.rows, outputs);
            }
        }
    }
}
