//! Prints a report for people.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use ptx_parser::MOST_SHOWN;

use super::report::{File, Kernel, Library, Report, Status};
use crate::spirv_options::SPIRV;

/// What a kernel that passes does, and one that does not.
type Words = (&'static str, &'static str);

const RUNNING: Words = ("will run", "will not run");
const TRANSLATING: Words = ("can be translated", "cannot be translated");

/// Leaves out the files that cannot be read, which are errors of the command.
pub fn write(out: &mut impl Write, report: &Report) -> Result<()> {
    let files: Vec<_> = report.files.iter().filter(|file| file.error.is_none()).collect();
    let words = if report.gpu.as_deref() == Some(SPIRV) { TRANSLATING } else { RUNNING };
    for file in &files {
        diagnostics(out, file)?;
        if report.syntax_only { validity(out, file) } else { verdict(out, file, words) }?;
    }
    if report.files.is_empty() {
        writeln!(out, "no file holds GPU code")?;
    } else if report.files.len() > 1 {
        let passed = files.iter().filter(|file| file.status == Status::Ok).count();
        writeln!(out, "\n{passed} of {} files pass", report.files.len())?;
    }
    Ok(())
}

fn diagnostics(out: &mut impl Write, file: &File) -> Result<()> {
    for fault in file.modules.iter().flat_map(|module| &module.faults).take(MOST_SHOWN) {
        writeln!(out, "{}\n", fault.rendered)?;
    }
    match fault_count(file).saturating_sub(MOST_SHOWN) {
        0 => Ok(()),
        hidden => writeln!(out, "error: {} not shown\n", counted(hidden, "more error")),
    }
}

fn validity(out: &mut impl Write, file: &File) -> Result<()> {
    let finding = match fault_count(file) {
        0 if file.is_empty() => "no GPU code".to_owned(),
        0 => format!("valid PTX, {}", counted(file.kernels().count(), "kernel")),
        faults => counted(faults, "error"),
    };
    writeln!(out, "{}: {finding}", file.path)
}

fn verdict(out: &mut impl Write, file: &File, (passes, fails): Words) -> Result<()> {
    writeln!(out, "{}: {}", file.path, headline(file, passes))?;
    for Library { name, product } in &file.missing_libraries {
        writeln!(out, "  needs {name} ({product}), which cuprous does not replace")?;
    }
    for call in file.cublas_calls.iter().filter(|call| !call.implemented) {
        writeln!(out, "  calls {}, which cuprous does not implement", call.name)?;
    }
    // Under its first cause, so that each kernel appears once.
    let mut by_cause: BTreeMap<_, Vec<&Kernel>> = BTreeMap::new();
    for kernel in file.kernels() {
        by_cause.entry(kernel.causes.first()).or_default().push(kernel);
    }
    for (cause, kernels) in by_cause {
        match cause {
            None => writeln!(out, "  {passes}:")?,
            Some(cause) => writeln!(out, "  {fails}: {cause}")?,
        }
        kernels.iter().try_for_each(|kernel| writeln!(out, "    {}", kernel.demangled))?;
    }
    Ok(())
}

fn headline(file: &File, passes: &str) -> String {
    let running = file.kernels().filter(|kernel| kernel.ok).count();
    let kernels = match file.kernels().count() {
        0 => None,
        all => Some(format!("{running} of {} {passes}", counted(all, "kernel"))),
    };
    let unlisted = file.modules.iter().filter(|module| !module.ok && module.kernels.is_empty());
    let modules = match unlisted.count() {
        0 => None,
        count => Some(format!("{} will not load", counted(count, "module"))),
    };
    let libraries = (!file.missing_libraries.is_empty()).then(|| "libraries are missing".into());
    let implemented = file.cublas_calls.iter().filter(|call| call.implemented).count();
    let calls = match file.cublas_calls.len() {
        0 => None,
        all => Some(format!("{implemented} of {} will work", counted(all, "cuBLAS call"))),
    };
    let findings: Vec<String> =
        [kernels, modules, calls, libraries].into_iter().flatten().collect();
    match (findings.is_empty(), file.is_empty()) {
        (false, _) => findings.join("; "),
        (true, false) => "no kernels".to_owned(),
        (true, true) => "no GPU code; kernels that it loads as it runs are not checked".to_owned(),
    }
}

fn fault_count(file: &File) -> usize {
    file.modules.iter().map(|module| module.fault_count).sum()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
