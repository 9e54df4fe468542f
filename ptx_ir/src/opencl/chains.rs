//! The calls that lead from the kernel to a statement, for refusals.

use std::collections::{BTreeMap, VecDeque};

use cranelift_entity::SecondaryMap;
use ptx_parser::{Diagnostic, Fault, Span};

use crate::ir::*;
use crate::refusal::invalid;

pub(super) struct Chains<'t> {
    text: &'t str,
    names: SecondaryMap<FunctionId, String>,
    /// The last call of a shortest chain.
    called_from: SecondaryMap<FunctionId, Option<(FunctionId, Span)>>,
    /// The function of each statement, which outlasts inlining.
    homes: BTreeMap<Span, FunctionId>,
}

pub(super) fn calls(function: &Function) -> impl Iterator<Item = (FunctionId, Span)> {
    function.instructions().filter_map(|inst| match inst.op {
        Op::Call(callee) => Some((callee, inst.span)),
        _ => None,
    })
}

impl<'t> Chains<'t> {
    pub fn new(module: &Module, text: &'t str) -> Self {
        let (mut names, mut called_from) =
            (SecondaryMap::new(), SecondaryMap::<_, Option<_>>::new());
        let (mut homes, mut pending) = (BTreeMap::new(), VecDeque::from([Module::KERNEL]));
        while let Some(id) = pending.pop_front() {
            let function = &module.functions[id];
            names[id] = function.name.clone();
            for inst in function.instructions() {
                homes.entry(inst.span).or_insert(id);
            }
            for (callee, span) in calls(function) {
                if called_from[callee].is_none() {
                    called_from[callee] = Some((id, span));
                    pending.push_back(callee);
                }
            }
        }
        Self { text, names, called_from, homes }
    }

    /// Refuses `what`, which is at `span`, for `reason`.
    pub fn refuse(&self, span: Span, what: &str, reason: &str) -> Diagnostic {
        let mut function = self.homes.get(&span).copied().unwrap_or(Module::KERNEL);
        let mut chain = format!("`{}`", self.names[function]);
        while let Some((caller, call)) = self.called_from[function] {
            let (line, _) = invalid(call, "").position(self.text);
            chain = format!("`{}` (line {line}) -> {chain}", self.names[caller]);
            function = caller;
        }
        let message = format!("{what} cannot be translated to SPIR-V: {reason}");
        let help = Some(format!("the chain of calls from the kernel: {chain}"));
        Diagnostic { span, kind: Fault::Unsupported, message, help }
    }
}
