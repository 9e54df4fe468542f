//! Takes each module of a file the way that the driver would, as far as code generation.

use std::collections::HashSet;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use fatbin::{Inventory, Ptx};
use indicatif::ProgressBar;
use kernel_abi::{Capability, MatrixPath};
use llvm_backend::Target;
use ptx_ir::check::{self, Verdict};
use ptx_ir::opencl::{self, Device};
use ptx_parser::{Diagnostic, MOST_SHOWN};
use rayon::prelude::*;

use super::libraries;
use super::report::{Fault, File, Kernel, Library, Module};
use crate::inputs::{self, Group, Input};

/// What is asked about each kernel.
#[derive(Clone, Copy)]
pub enum Question {
    IsValid,
    /// On one of AMD's processors.
    Runs(&'static Target),
    /// To SPIR-V.
    Translates(Device),
}

pub struct Examiner<'a> {
    question: Question,
    capability: Capability,
    /// It counts the files' bytes.
    progress: &'a ProgressBar,
    kernels_translated: AtomicUsize,
}

impl<'a> Examiner<'a> {
    pub fn new(question: Question, capability: Capability, progress: &'a ProgressBar) -> Self {
        Self { question, capability, progress, kernels_translated: AtomicUsize::new(0) }
    }

    fn syntax_only(&self) -> bool {
        matches!(self.question, Question::IsValid)
    }

    /// Nothing, for a file in a folder that holds no GPU code.
    pub fn file(&self, input: Input) -> Option<File> {
        let (path, is_named) = (input.path.display().to_string(), input.is_named);
        let file = self
            .contents(&path, input)
            .unwrap_or_else(|error| File::unreadable(path, error.to_string()));
        (is_named || !file.is_empty()).then_some(file)
    }

    fn contents(&self, path: &str, input: Input) -> Result<File> {
        let (size, is_named) = (input.size, input.is_named);
        let bytes = input.read()?;
        let Inventory { images, mut libraries, mut imports } =
            inputs::inventory(bytes.as_deref(), is_named)?;
        let groups = inputs::groups(path, images, !self.syntax_only());
        let share = size / groups.len().max(1) as u64;
        self.progress.inc(size - share * groups.len() as u64);

        let modules = groups.into_par_iter().filter_map(|group| {
            let module = self.module(group);
            self.progress.inc(share);
            module
        });
        if !matches!(self.question, Question::Runs(_)) {
            libraries.clear();
            imports.clear();
        }
        let calls = libraries::cublas_calls(&libraries, &imports);
        let missing = |name: String| {
            let product = libraries::unreplaced_product(&name)?;
            Some(Library { name, product })
        };
        let missing = libraries.into_iter().filter_map(missing).collect();
        Ok(File::new(path.to_owned(), missing, calls, modules.collect()))
    }

    fn module(&self, group: Group) -> Option<Module> {
        Some(match group.ptx(self.capability)? {
            Ok(ptx) => self.ptx(group.name, ptx),
            Err((kernels, refusal)) => refused(group.name, kernels, refusal),
        })
    }

    fn ptx(&self, name: String, Ptx { text, source_name }: Ptx) -> Module {
        let check::Report { faults, kernels } = match self.question {
            Question::IsValid => check::validate(&text),
            Question::Runs(target) => {
                let options = target.options(MatrixPath::Unit.into());
                check::translate_all_for(options, &text, |kernel| {
                    self.count_kernel();
                    target.admits(kernel)
                })
            }
            Question::Translates(device) => {
                opencl::translate_all(device, &text, || self.count_kernel())
            }
        };
        let kernels: Vec<_> = kernels.into_iter().map(|each| kernel(each, &faults)).collect();
        // A fault that no kernel reaches stops nothing, unless it may have hidden them all.
        let every_fault_counts = self.syntax_only() || kernels.is_empty();
        let ok = if every_fault_counts { faults.is_empty() } else { kernels.iter().all(|k| k.ok) };
        Module {
            source: source_name,
            ok,
            architectures: Vec::new(),
            kernels,
            fault_count: faults.len(),
            faults: faults.into_iter().take(MOST_SHOWN).map(|it| fault(it, &name, &text)).collect(),
            name,
        }
    }

    fn count_kernel(&self) {
        let count = self.kernels_translated.fetch_add(1, Ordering::Relaxed) + 1;
        self.progress.set_message(format!("{count} kernels"));
    }
}

fn kernel(verdict: Verdict, faults: &[Diagnostic]) -> Kernel {
    let mut seen = HashSet::new();
    let messages = verdict.faults.iter().map(|&place| &faults[place].message);
    Kernel::new(verdict.name, messages.filter(|message| seen.insert(*message)).cloned().collect())
}

fn fault(diagnostic: Diagnostic, module_name: &str, text: &str) -> Fault {
    let (line, column) = diagnostic.position(text);
    Fault {
        rendered: ptx_parser::render(slice::from_ref(&diagnostic), module_name, text),
        kind: diagnostic.kind.into(),
        message: diagnostic.message,
        help: diagnostic.help,
        line: Some(line),
        column: Some(column),
    }
}

/// A module whose PTX the driver will not get to see.
fn refused(name: String, kernels: Vec<String>, refusal: fatbin::Error) -> Module {
    let message = refusal.to_string();
    let kernels =
        kernels.into_iter().map(|name| Kernel::new(name, vec![message.clone()])).collect();
    let rendered = format!("error: {message}\n --> {name}");
    let kind = (&refusal).into();
    let fault = Fault { kind, message, help: None, line: None, column: None, rendered };
    let architectures = match refusal {
        fatbin::Error::NoPtx { architectures } => architectures,
        _ => Vec::new(),
    };
    Module {
        name,
        source: None,
        ok: false,
        architectures,
        kernels,
        fault_count: 1,
        faults: vec![fault],
    }
}
