//! Reports on a whole module: every fault in it, and which kernels each one breaks.

use std::collections::HashSet;

use ptx_parser::ast::{Function, Item};
use ptx_parser::{Diagnostic, Fault};

use crate::ir::{Module, Options};
use crate::names::{Declarations, Root};
use crate::pipeline::{self, CHECKING_PASSES, PASSES};
use crate::refusal::{in_order, invalid};

#[derive(Debug, Default)]
pub struct Report {
    /// In the order of the source, each once. Some may break no kernel.
    pub faults: Vec<Diagnostic>,
    /// In alphabetical order.
    pub kernels: Vec<Verdict>,
}

#[derive(Debug)]
pub struct Verdict {
    pub name: String,
    /// The faults that break the kernel, by their places in [`Report::faults`].
    pub faults: Vec<usize>,
}

/// Whether all of the text is valid PTX. What is valid but not translated is no fault here.
pub fn validate(text: &str) -> Report {
    check(text, |fault| fault.kind != Fault::Unsupported)
}

/// As [`validate`], with what is not translated as a fault too.
pub(crate) fn validate_fully(text: &str) -> Report {
    check(text, |_| true)
}

/// Translates each kernel, and shows `judge` those that come through, which it may still refuse.
pub fn translate_all(text: &str, judge: impl FnMut(&Module) -> Result<(), String>) -> Report {
    translate_all_for(Options::default(), text, judge)
}

/// As [`translate_all`], for one GPU.
pub fn translate_all_for(
    options: Options,
    text: &str,
    mut judge: impl FnMut(&Module) -> Result<(), String>,
) -> Report {
    each_kernel(
        text,
        |_| true,
        |text, declarations, kernel| {
            let (module, mut faults) =
                pipeline::run(PASSES, options, text, declarations, Root::Kernel(kernel));
            if let Some(Err(cause)) = module.as_ref().filter(|_| faults.is_empty()).map(&mut judge)
            {
                let message = format!("the kernel does not fit the GPU: {cause}");
                faults.push(Diagnostic {
                    kind: Fault::Unsupported,
                    ..invalid(kernel.name.span, message)
                });
            }
            (module, faults)
        },
    )
}

fn check(text: &str, counts: fn(&Diagnostic) -> bool) -> Report {
    each_kernel(text, counts, |text, declarations, kernel| {
        pipeline::run(CHECKING_PASSES, Options::default(), text, declarations, Root::Kernel(kernel))
    })
}

/// `translate` gives what [`pipeline::run`] does.
pub(crate) fn each_kernel(
    text: &str,
    counts: fn(&Diagnostic) -> bool,
    mut translate: impl for<'a> FnMut(
        &'a str,
        &'a Declarations<'a>,
        &'a Function<'a>,
    ) -> (Option<Module>, Vec<Diagnostic>),
) -> Report {
    let syntax = match ptx_parser::parse_module(text) {
        Ok(syntax) => syntax,
        Err(error) => return Report { faults: vec![error.into()], kernels: Vec::new() },
    };
    let declarations = Declarations::new(&syntax);
    let mut reached = HashSet::new();
    let mut check_kernel = |name: &str| {
        let kernel = match declarations.kernel(name) {
            Ok(kernel) => kernel,
            Err(fault) => return vec![fault],
        };
        let (module, faults) = translate(text, &declarations, kernel);
        reached.extend(
            module.iter().flat_map(|module| module.functions.values()).map(|f| f.name.clone()),
        );
        faults
    };
    // A few faults of the whole module are enough to condemn each kernel.
    let of_module = || declarations.module_faults.iter().take(ptx_parser::MOST_SHOWN).cloned();
    let by_kernel: Vec<(_, Vec<_>)> = declarations
        .kernels()
        .map(|name| {
            (name, check_kernel(name).into_iter().chain(of_module()).filter(counts).collect())
        })
        .collect();

    let functions = syntax.items.iter().filter_map(|item| match &item.value {
        Item::Function(function) if function.body.is_some() && !function.is_kernel => {
            Some(function)
        }
        _ => None,
    });
    let uncalled: Vec<_> =
        functions.filter(|function| !reached.contains(function.name.value)).collect();
    let (_, in_uncalled) = pipeline::run(
        CHECKING_PASSES,
        Default::default(),
        text,
        &declarations,
        Root::Uncalled(&uncalled),
    );
    // That something is not translated matters only to a kernel that reaches it.
    let elsewhere = in_uncalled
        .into_iter()
        .chain(declarations.faults())
        .filter(|fault| fault.kind != Fault::Unsupported);
    let in_kernels = by_kernel.iter().flat_map(|(_, faults)| faults).cloned();
    let faults = in_order(in_kernels.chain(of_module().filter(counts)).chain(elsewhere).collect());

    let place = |fault: &Diagnostic| {
        let first = faults.partition_point(|other| other.span < fault.span);
        first + faults[first..].iter().take_while(|other| other.message != fault.message).count()
    };
    let verdict = |(name, own): (&str, Vec<_>)| Verdict {
        name: name.to_owned(),
        faults: in_order(own).iter().map(place).collect(),
    };
    Report { kernels: by_kernel.into_iter().map(verdict).collect(), faults }
}
