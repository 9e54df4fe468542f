//! Modifiers that several families of instructions share.

/// Declares an enum whose variants are the alternative spellings of one modifier.
macro_rules! modifier {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),+ $(,)? })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant),+ }

        impl $name {
            /// The spelling, without the dot.
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl $crate::syntax::Field for $name {
            const WORDS: &'static [&'static str] = &[$($word),+];

            fn from_word(word: Option<&str>) -> Option<Self> {
                match word? { $($word => Some(Self::$variant),)+ _ => None }
            }

            fn written(self) -> $crate::syntax::Written {
                $crate::syntax::Written::Word(self.word())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                write!(out, ".{}", self.word())
            }
        }
    )+};
}
pub(crate) use modifier;

/// A modifier as it is spelt, if it is written.
pub type Word = Option<&'static str>;

modifier! {
    Rounding { Nearest = "rn", Zero = "rz", Down = "rm", Up = "rp" }

    StateSpace {
        Reg = "reg", Const = "const", Global = "global", Local = "local",
        Param = "param", EntryParam = "param::entry", FuncParam = "param::func",
        Shared = "shared", CtaShared = "shared::cta", ClusterShared = "shared::cluster",
    }

    /// The threads with which a memory operation synchronises.
    Scope { Cta = "cta", Cluster = "cluster", Gpu = "gpu", Sys = "sys" }

    /// The ordering of a memory operation.
    Semantics {
        Weak = "weak", Volatile = "volatile", Relaxed = "relaxed", Acquire = "acquire",
        Release = "release", AcquireRelease = "acq_rel", Sequential = "sc",
    }

    Vector { V2 = "v2", V4 = "v4", V8 = "v8" }

    BoolOp { And = "and", Or = "or", Xor = "xor" }

    /// What happens to a bit position or count that is out of range.
    Overflow { Clamp = "clamp", Wrap = "wrap" }

    Extremum { Min = "min", Max = "max" }

    SignOp { Abs = "abs", Neg = "neg" }
}

impl Vector {
    pub fn count(self) -> u32 {
        match self {
            Vector::V2 => 2,
            Vector::V4 => 4,
            Vector::V8 => 8,
        }
    }
}
