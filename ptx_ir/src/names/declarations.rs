//! The names that a module declares at its top level.

use std::collections::{HashMap, HashSet};

use ptx_parser::ast::{self, Item, Linkage, Name};
use ptx_parser::modifiers::StateSpace;
use ptx_parser::{Kind, Span};

use crate::layout::{Contents, Layout};
use crate::refusal::{Result, invalid, unsupported};

/// Target options that leave the meaning of the instructions we translate as it is.
const HARMLESS_OPTIONS: [&str; 3] = ["debug", "texmode_unified", "texmode_independent"];

#[derive(Clone, Copy)]
pub(super) enum Declared<'a> {
    Variable(&'a ast::Variable<'a>),
    Function(&'a ast::Function<'a>),
}

impl Declared<'_> {
    fn is_definition(self) -> bool {
        match self {
            Declared::Variable(variable) => variable.linkage != Some(Linkage::Extern),
            Declared::Function(function) => function.body.is_some(),
        }
    }
}

pub(crate) struct Declarations<'a> {
    /// Each name's definition, or else its first declaration.
    by_name: HashMap<&'a str, Declared<'a>>,
    device_variables: Vec<&'a ast::Variable<'a>>,
}

pub(crate) fn declared_names<'a>(item: &Item<'a>) -> Vec<Name<'a>> {
    match item {
        Item::Variables(variables) => variables.iter().map(|variable| variable.name).collect(),
        Item::Function(function) => vec![function.name],
        Item::Alias { alias, .. } => vec![*alias],
        Item::File { .. } | Item::Hint => Vec::new(),
    }
}

fn is_device_variable(variable: &ast::Variable) -> bool {
    matches!(variable.space, StateSpace::Global | StateSpace::Const)
        && variable.linkage != Some(Linkage::Extern)
        && variable.ty.kind() != Kind::Opaque
}

impl<'a> Declarations<'a> {
    pub fn new(module: &'a ast::Module<'a>) -> Result<Self> {
        let header = &module.header;
        if header.value.address_size != 64 {
            return Err(unsupported(header.span, "a module without `.address_size 64`"));
        }
        if let Some(option) =
            header.value.options.iter().find(|o| !HARMLESS_OPTIONS.contains(&o.value))
        {
            return Err(unsupported(option.span, format!("the target option `{option}`")));
        }

        let mut declarations = Self { by_name: HashMap::new(), device_variables: Vec::new() };
        for item in &module.items {
            match &item.value {
                Item::Function(function) => {
                    declarations.add(function.name, Declared::Function(function))?
                }
                Item::Variables(variables) => {
                    for variable in variables {
                        declarations.add(variable.name, Declared::Variable(variable))?;
                    }
                    declarations
                        .device_variables
                        .extend(variables.iter().filter(|v| is_device_variable(v)));
                }
                Item::Alias { alias, target } => match declarations.get(target.value) {
                    Some(function @ Declared::Function(_)) => declarations.add(*alias, function)?,
                    _ => return Err(invalid(target.span, format!("`{target}` is not a function"))),
                },
                Item::File { .. } | Item::Hint => {}
            }
        }
        Ok(declarations)
    }

    fn add(&mut self, name: Name<'a>, declared: Declared<'a>) -> Result<()> {
        match self.by_name.get(name.value).map(|earlier| earlier.is_definition()) {
            Some(true) if declared.is_definition() => {
                return Err(invalid(name.span, format!("`{name}` is defined twice")));
            }
            Some(_) if !declared.is_definition() => {}
            _ => _ = self.by_name.insert(name.value, declared),
        }
        Ok(())
    }

    pub(super) fn get(&self, name: &str) -> Option<Declared<'a>> {
        self.by_name.get(name).copied()
    }

    pub(super) fn kernel(&self, name: &str) -> Option<&'a ast::Function<'a>> {
        match self.get(name)? {
            Declared::Function(function) if function.is_kernel && function.body.is_some() => {
                Some(function)
            }
            _ => None,
        }
    }

    /// The `.global` and `.const` variables that the module defines, in order.
    pub fn device_variables(&self) -> impl Iterator<Item = &'a ast::Variable<'a>> {
        self.device_variables.iter().copied()
    }

    pub fn contents(&self, variable: &ast::Variable, layout: &Layout) -> Result<Contents> {
        layout.contents(variable, &|name, span: Span| match self.get(name) {
            Some(Declared::Variable(target)) if is_device_variable(target) => Ok(()),
            Some(Declared::Function(_)) => Err(function_address(name, span)),
            _ => Err(invalid(
                span,
                format!("`{name}` is not a `.global` or `.const` variable of this module"),
            )),
        })
    }

    /// Checks that the driver can initialise `variable`, and all that it points to.
    pub(super) fn check_contents(&self, variable: &'a ast::Variable<'a>) -> Result<()> {
        let (mut seen, mut pending) = (HashSet::new(), vec![variable]);
        while let Some(variable) = pending.pop() {
            if seen.insert(variable.name.value) {
                for patch in self.contents(variable, &Layout::of(variable)?)?.addresses {
                    if let Some(Declared::Variable(target)) = self.get(&patch.variable) {
                        pending.push(target);
                    }
                }
            }
        }
        Ok(())
    }
}

pub(super) fn function_address(name: &str, span: Span) -> ptx_parser::Diagnostic {
    unsupported(span, format!("taking the address of the function `{name}`"))
}
