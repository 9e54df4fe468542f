//! An operation: what instructions do, said once for every encoding and family that has it.

use super::Type;
use crate::machine::Class;
use crate::machine::exec::{Handler, Kernel, Lowering, Product, Transfer};

/// The part of the executor that carries an operation out.
#[derive(Clone, Copy)]
pub enum Action {
    /// A hint, or a guard against a pipeline hazard.
    Nothing,
    Steps(Lowering),
    /// A pure function of each lane.
    Lanes(Kernel),
    Transfer(Transfer),
    Product(Product),
    /// `s_waitcnt` and its like.
    Wait,
    /// It ends a passage, since it steers the wave or depends on the wave's bookkeeping.
    Special(Handler),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// `clamp` saturates the integer result.
    Saturates,
    /// MODE's denormal fields do not apply.
    IgnoresDenormalMode,
    /// The last bit of its result is for `Approximation` to choose.
    Approximates,
    /// It loads nothing, but the counter of vector loads counts it.
    CountsAsLoad,
}

#[derive(Clone)]
pub struct Operation {
    pub name: String,
    pub class: Class,
    pub result: Option<Type>,
    /// It also yields a bit for each lane: a comparison's outcome or a carry.
    pub yields_mask: bool,
    pub sources: Vec<Type>,
    pub traits: &'static [Trait],
    /// Tells apart operations that share a function, as the comparisons of one type do.
    pub parameter: u8,
    pub action: Action,
}

impl Operation {
    pub fn new(
        name: impl Into<String>,
        class: Class,
        result: Option<Type>,
        sources: &[Type],
        action: Action,
    ) -> Self {
        let (name, sources) = (name.into(), sources.to_vec());
        Self { name, class, result, yields_mask: false, sources, traits: &[], parameter: 0, action }
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }
}
