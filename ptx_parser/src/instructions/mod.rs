//! The instruction set, one file to a family. [`ptx_parser_macros::instructions`] explains the
//! notation.

use std::fmt::{self, Display, Formatter};

use crate::Usage;
use crate::syntax::{Parts, Syntax};

macro_rules! families {
    ($($module:ident :: $family:ident),+ $(,)?) => {
        $(pub mod $module;)+

        /// An instruction whose operands are of type `O`: text at first, resolved values later.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Instruction<O> { $($family($module::$family<O>)),+ }

        pub(crate) fn all_syntax() -> impl Iterator<Item = &'static Syntax> {
            [$($module::SYNTAX.as_slice()),+].into_iter().flatten()
        }

        impl<O> Instruction<O> {
            /// Replaces each operand, destinations first.
            pub fn try_map<P, E>(
                self,
                mut map: impl FnMut(O, Usage) -> Result<P, E>,
            ) -> Result<Instruction<P>, E> {
                match self { $(Self::$family(i) => i.try_map(&mut map).map(Instruction::$family)),+ }
            }

            /// Shows each operand to `visit`, destinations first.
            pub fn visit(&self, mut visit: impl FnMut(&O, Usage)) {
                match self { $(Self::$family(i) => i.visit(&mut visit)),+ }
            }

            fn parts(&self) -> Parts<'_, O> {
                match self { $(Self::$family(i) => i.parts()),+ }
            }
        }
    };
}

families! {
    bits::Bits,
    compare::Compare,
    control::Control,
    convert::Convert,
    float::Float,
    integer::Integer,
    memory::Memory,
    sync::Synchronize,
    warp::Warp,
}

/// The manual's other opcodes, so that they are refused by name and not as misspellings.
#[rustfmt::skip]
pub(crate) const UNSUPPORTED: &[&str] = &[
    "alloca", "applypriority", "brkpt", "clusterlaunchcontrol", "cp", "createpolicy", "discard",
    "elect", "getctarank", "griddepcontrol", "istypep", "ldmatrix", "mapa", "mbarrier", "mma",
    "movmatrix", "multimem", "pmevent", "setmaxnreg", "stackrestore", "stacksave", "stmatrix",
    "suld", "suq", "sured", "sust", "tcgen05", "tensormap", "tex", "tld4", "txq", "vabsdiff",
    "vabsdiff2", "vabsdiff4", "vadd", "vadd2", "vadd4", "vavrg2", "vavrg4", "vmad", "vmax", "vmax2",
    "vmax4", "vmin", "vmin2", "vmin4", "vset", "vset2", "vset4", "vshl", "vshr", "vsub", "vsub2",
    "vsub4", "wgmma", "wmma",
];

impl<O> Instruction<O> {
    /// The opcode with its modifiers, such as `ld.global.f32`.
    pub fn mnemonic(&self) -> String {
        self.parts().mnemonic()
    }
}

impl<O: Display> Display for Instruction<O> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.parts().fmt(out)
    }
}
