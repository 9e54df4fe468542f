//! Resolves names and checks types, which turns the syntax tree into a [`Module`].
//!
//! It starts from one kernel and reads only the functions that the kernel reaches, so a broken
//! function breaks only its callers. Labels become blocks and branches become edges; every other
//! instruction stays as PTX wrote it.

mod body;
mod declarations;
mod launch;
mod operands;
mod scopes;
mod special;

use std::collections::HashMap;

use ptx_parser::{Diagnostic, Span, ast};

pub(crate) use declarations::{Declarations, declared_names};

use crate::ir::{FunctionId, Module, VariableId};
use crate::refusal::{Result, invalid, none_of};

/// What the functions of one module share while they are resolved.
struct Linker<'a> {
    declarations: Declarations<'a>,
    /// The functions reached so far, in the order of their ids.
    functions: Vec<&'a ast::Function<'a>>,
    function_ids: HashMap<&'a str, FunctionId>,
    variable_ids: HashMap<&'a str, VariableId>,
    faults: Vec<Diagnostic>,
}

impl<'a> Linker<'a> {
    /// The function's id. The first use queues it to be resolved.
    fn reach(&mut self, function: &'a ast::Function<'a>) -> FunctionId {
        *self.function_ids.entry(function.name.value).or_insert_with(|| {
            self.functions.push(function);
            FunctionId::from_u32(self.functions.len() as u32 - 1)
        })
    }
}

pub(crate) fn resolve(text: &str, kernel: &str) -> Result<Module, Vec<Diagnostic>> {
    let syntax = ptx_parser::parse_module(text).map_err(|error| vec![error.into()])?;
    let declarations = Declarations::new(&syntax).map_err(|fault| vec![fault])?;
    let no_kernel = || vec![invalid(Span::default(), format!("there is no kernel `{kernel}`"))];
    let kernel = declarations.kernel(kernel).ok_or_else(no_kernel)?;

    let signature = launch::bounds(kernel).map_err(|fault| vec![fault])?;
    let mut module = Module { signature, ..Module::default() };
    let mut linker = Linker {
        declarations,
        functions: Vec::new(),
        function_ids: HashMap::new(),
        variable_ids: HashMap::new(),
        faults: Vec::new(),
    };
    linker.reach(kernel);
    while let Some(&next) = linker.functions.get(module.functions.len()) {
        let function = body::resolve(text, next, &mut linker, &mut module.variables);
        module.functions.push(function);
    }
    none_of(linker.faults).map(|()| module)
}
