//! Resolves names and checks types, which turns the syntax tree into a [`Module`].
//!
//! It starts from one kernel and reads only the functions that the kernel reaches, so a broken
//! function breaks only its callers. Labels become blocks and branches become edges; every other
//! instruction stays as PTX wrote it.

mod body;
mod control;
mod declarations;
mod launch;
mod operands;
mod scopes;
mod special;
mod untranslated;

use std::collections::{HashMap, VecDeque};

use ptx_parser::{Diagnostic, Span, ast};

pub(crate) use declarations::{Declarations, declared_names};

use crate::ir::{Function, FunctionId, Module, Terminator, VariableId};

/// What the functions of one module share while they are resolved.
struct Linker<'a> {
    declarations: &'a Declarations<'a>,
    /// The functions reached but not yet resolved, in the order of their ids.
    pending: VecDeque<&'a ast::Function<'a>>,
    function_ids: HashMap<&'a str, FunctionId>,
    variable_ids: HashMap<&'a str, VariableId>,
    faults: Vec<Diagnostic>,
    has_all_signatures: bool,
}

impl<'a> Linker<'a> {
    /// The function's id. The first use queues it to be resolved.
    fn reach(&mut self, function: &'a ast::Function<'a>) -> FunctionId {
        let next = FunctionId::from_u32(self.function_ids.len() as u32);
        *self.function_ids.entry(function.name.value).or_insert_with(|| {
            self.pending.push_back(function);
            next
        })
    }
}

/// Where resolution starts.
#[derive(Clone, Copy)]
pub(crate) enum Root<'a> {
    Kernel(&'a ast::Function<'a>),
    /// Functions to check though no kernel calls them. They get an empty one.
    Uncalled(&'a [&'a ast::Function<'a>]),
}

/// The faults, and the module without the statements that have them. There is no module if a
/// parameter was faulty, since calls to its function would then seem wrong.
pub(crate) fn resolve<'a>(
    text: &'a str,
    declarations: &'a Declarations<'a>,
    root: Root<'a>,
) -> (Option<Module>, Vec<Diagnostic>) {
    let mut module = Module::default();
    let mut linker = Linker {
        declarations,
        pending: VecDeque::new(),
        function_ids: HashMap::new(),
        variable_ids: HashMap::new(),
        faults: Vec::new(),
        has_all_signatures: true,
    };
    match root {
        Root::Kernel(kernel) => {
            module.signature = launch::bounds(kernel)
                .map_err(|fault| linker.faults.push(fault))
                .unwrap_or_default();
            linker.reach(kernel);
        }
        Root::Uncalled(functions) => {
            let mut kernel = Function::new("", Span::default());
            kernel.blocks[Function::ENTRY].end = Terminator::Jump(Function::EXIT);
            linker.function_ids.insert("", module.functions.push(kernel));
            functions.iter().for_each(|function| _ = linker.reach(function));
        }
    }
    while let Some(next) = linker.pending.pop_front() {
        let function = body::resolve(text, next, &mut linker, &mut module.variables);
        module.functions.push(function);
    }
    (linker.has_all_signatures.then_some(module), linker.faults)
}
