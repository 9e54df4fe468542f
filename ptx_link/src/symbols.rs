//! Decides which definition each name stands for.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use ptx_parser::ast::{Initializer, Item, Linkage, Module, Name, Variable};
use ptx_parser::modifiers::StateSpace;

use crate::{Error, Input};

pub(crate) struct Definition<'a> {
    pub name: Name<'a>,
    /// Nothing, if it is private to its module.
    linkage: Option<Linkage>,
    /// Of several `.common` variables, the largest is kept.
    size: u64,
    /// Nothing, for a function.
    space: Option<StateSpace>,
}

impl Definition<'_> {
    fn strength(&self) -> (bool, u64) {
        let size = if self.linkage == Some(Linkage::Common) { self.size } else { 0 };
        (self.linkage == Some(Linkage::Visible), size)
    }
}

pub(crate) fn definitions<'a>(item: &Item<'a>) -> Vec<Definition<'a>> {
    match item {
        Item::Function(function) if function.body.is_some() => {
            vec![Definition {
                name: function.name,
                linkage: function.linkage,
                size: 0,
                space: None,
            }]
        }
        Item::Variables(variables) => (variables.iter())
            .filter(|variable| variable.linkage != Some(Linkage::Extern))
            .map(|variable| Definition {
                name: variable.name,
                linkage: variable.linkage,
                size: bits(variable),
                space: Some(variable.space),
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// An unsized dimension has as many elements as the initialiser, or one.
fn bits(variable: &Variable) -> u64 {
    let lanes = variable.vector.map(|vector| vector.count().into());
    let inferred = match variable.initializer.as_ref().map(|initializer| &initializer.value) {
        Some(Initializer::List(items)) => items.len() as u64,
        _ => 1,
    };
    let lengths = variable.dimensions.iter().map(|length| length.unwrap_or(inferred)).chain(lanes);
    lengths.fold(variable.ty.bits().into(), u64::saturating_mul)
}

fn declared_names<'a>(item: &Item<'a>) -> Vec<&'a str> {
    match item {
        Item::Function(function) => vec![function.name.value],
        Item::Variables(variables) => variables.iter().map(|it| it.name.value).collect(),
        Item::Broken(broken) => broken.name.iter().map(|name| name.value).collect(),
        _ => Vec::new(),
    }
}

pub(crate) struct Symbols<'a> {
    /// For each public name, the module whose definition is kept.
    kept: HashMap<&'a str, (usize, Definition<'a>)>,
    /// For each module, the private names that cannot stay as they are.
    renamed: Vec<HashSet<&'a str>>,
}

impl<'a> Symbols<'a> {
    pub fn new(inputs: &[Input<'_>], modules: &[Module<'a>]) -> Result<Self, Error> {
        let mut kept = HashMap::<_, (usize, Definition<'a>)>::new();
        let mut private = vec![HashSet::new(); modules.len()];
        let mut taken = HashSet::new();
        for (number, module) in modules.iter().enumerate() {
            for definition in module.items.iter().flat_map(|item| definitions(&item.value)) {
                let symbol = definition.name.value;
                match (definition.linkage, kept.entry(symbol)) {
                    (None, _) => _ = private[number].insert(symbol),
                    (_, Entry::Vacant(place)) => _ = place.insert((number, definition)),
                    (_, Entry::Occupied(mut place)) => {
                        let (first, earlier) = place.get();
                        if earlier.strength().0 && definition.strength().0 {
                            let [first, second] = [*first, number].map(|it| inputs[it].name.into());
                            return Err(Error::DefinedTwice {
                                symbol: symbol.into(),
                                first,
                                second,
                            });
                        }
                        if definition.strength() > earlier.strength() {
                            place.insert((number, definition));
                        }
                    }
                }
            }
            let declared = module.items.iter().flat_map(|item| declared_names(&item.value));
            taken.extend(declared.filter(|name| !private[number].contains(name)));
        }
        for (input, module) in inputs.iter().zip(modules) {
            let variables = module.items.iter().flat_map(|item| match &item.value {
                Item::Variables(variables) => &variables[..],
                _ => &[],
            });
            for variable in variables.filter(|it| it.linkage == Some(Linkage::Extern)) {
                let is_sized = !variable.dimensions.contains(&None);
                if let Some((home, defined)) = kept.get(variable.name.value)
                    && (defined.space != Some(variable.space)
                        || is_sized && bits(variable) > defined.size)
                {
                    let what = format!(
                        "a declaration of `{}` in another space or larger than its definition in {}",
                        variable.name, inputs[*home].name
                    );
                    return Err(Error::Incompatible { input: input.name.into(), what });
                }
            }
        }
        // The first module to have a private name keeps it, so that the host can look it up.
        for names in &mut private {
            names.retain(|name| !taken.insert(name));
        }
        Ok(Self { kept, renamed: private })
    }

    pub fn is_superseded(&self, module: usize, definition: &Definition<'_>) -> bool {
        definition.linkage.is_some() && self.kept[definition.name.value].0 != module
    }

    pub fn must_rename(&self, module: usize, name: &str) -> bool {
        self.renamed[module].contains(name)
    }
}
