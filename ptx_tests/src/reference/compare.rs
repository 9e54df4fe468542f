//! Comparisons, and the Boolean operators that combine them with a predicate.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use crate::types::Type;

/// A comparison operator, as the outcomes for which it holds.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub name: &'static str,
    ordered: &'static [Ordering],
    unordered: bool,
}

impl Comparison {
    const fn new(name: &'static str, ordered: &'static [Ordering], unordered: bool) -> Comparison {
        Comparison { name, ordered, unordered }
    }

    const EQUALITY: &[Comparison] =
        &[Self::new("eq", &[Equal], false), Self::new("ne", &[Less, Greater], false)];
    const ORDER: &[Comparison] = &[
        Self::new("lt", &[Less], false),
        Self::new("le", &[Less, Equal], false),
        Self::new("gt", &[Greater], false),
        Self::new("ge", &[Greater, Equal], false),
    ];
    const UNSIGNED_ONLY: &[Comparison] = &[
        Self::new("lo", &[Less], false),
        Self::new("ls", &[Less, Equal], false),
        Self::new("hi", &[Greater], false),
        Self::new("hs", &[Greater, Equal], false),
    ];
    const FLOAT_ONLY: &[Comparison] = &[
        Self::new("equ", &[Equal], true),
        Self::new("neu", &[Less, Greater], true),
        Self::new("ltu", &[Less], true),
        Self::new("leu", &[Less, Equal], true),
        Self::new("gtu", &[Greater], true),
        Self::new("geu", &[Greater, Equal], true),
        Self::new("num", &[Less, Equal, Greater], false),
        Self::new("nan", &[], true),
    ];

    /// The operators that `ty` takes.
    pub fn all_for(ty: Type) -> Vec<Comparison> {
        match ty.element() {
            Type::Signed(_) => [Self::EQUALITY, Self::ORDER].concat(),
            Type::Unsigned(_) => [Self::EQUALITY, Self::ORDER, Self::UNSIGNED_ONLY].concat(),
            Type::Float(_) => [Self::EQUALITY, Self::ORDER, Self::FLOAT_ONLY].concat(),
            _ => Self::EQUALITY.to_vec(),
        }
    }

    pub fn holds(self, ty: Type, ftz: bool, a: u64, b: u64) -> bool {
        order(ty, ftz, a, b).map_or(self.unordered, |outcome| self.ordered.contains(&outcome))
    }
}

/// How two scalars compare; `None` if either is NaN.
pub fn order(ty: Type, ftz: bool, a: u64, b: u64) -> Option<Ordering> {
    match ty.format() {
        Some(format) => {
            let [a, b] = [a, b].map(|bits| format.widen(format.flush(ftz, bits)));
            a.partial_cmp(&b)
        }
        None => Some(ty.value(a).cmp(&ty.value(b))),
    }
}

pub type BitOperator = fn(u64, u64) -> u64;

/// The operators of `and`, `or` and `xor`, whether instructions or modifiers.
pub const BIT_OPERATORS: [(&str, BitOperator); 3] =
    [("and", |a, b| a & b), ("or", |a, b| a | b), ("xor", |a, b| a ^ b)];
