//! Video instructions: arithmetic on bytes and halves of 32-bit registers.

use ptx_parser_macros::instructions;

use crate::OperandType::Selected;
use crate::Type;
use crate::modifiers::{Overflow, modifier};

modifier! {
    VideoOpcode {
        Add = "vadd", Sub = "vsub", Distance = "vabsdiff", Min = "vmin", Max = "vmax",
        Shl = "vshl", Shr = "vshr", Set = "vset",
        Add2 = "vadd2", Sub2 = "vsub2", Average2 = "vavrg2", Distance2 = "vabsdiff2",
        Min2 = "vmin2", Max2 = "vmax2", Set2 = "vset2",
        Add4 = "vadd4", Sub4 = "vsub4", Average4 = "vavrg4", Distance4 = "vabsdiff4",
        Min4 = "vmin4", Max4 = "vmax4", Set4 = "vset4",
    }

    VideoTest { Eq = "eq", Ne = "ne", Lt = "lt", Le = "le", Gt = "gt", Ge = "ge" }

    /// How a result is combined with `c`.
    Secondary { Add = "add", Min = "min", Max = "max" }

    Scale { Shr7 = "shr7", Shr15 = "shr15" }
}

instructions! {
    /// Arithmetic on the bytes or halves that selectors pick, as in `%r1.b0`.
    family Video;
    set sources = "a_type(u32|s32).b_type(u32|s32)";
    set types = "to(u32|s32).$sources";

    /// Works on one part of each source. The result is combined with `c`, or merged into it.
    Scalar {
        forms {
            "vadd|vsub|vabsdiff|vmin|vmax.$types{.sat}{.then} d, a, b{, c}",
            "vshl|vshr.to(u32|s32).a_type(u32|s32).b_type(u32){.sat}.mode{.then} d, a, b{, c}",
        }
        modifiers {
            opcode: VideoOpcode, to: Type, a_type: Type, b_type: Type, sat: bool,
            mode: Option<Overflow>, then: Option<Secondary>,
        }
        writes { d: Selected }
        reads { a: Selected, b: Selected, c: Selected }
    }

    /// Multiplies and adds. `.po` adds one more.
    MultiplyAdd {
        forms { "vmad.$types{.po}{.sat}{.scale} d, {-}a, {-}b, {-}c" }
        modifiers { to: Type, a_type: Type, b_type: Type, po: bool, sat: bool, scale: Option<Scale> }
        writes { d: Selected }
        reads { a: Selected, b: Selected, c: Selected }
    }

    /// Works on two halves or four bytes at once.
    Parallel {
        forms {
            "vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2.$types{.sat}{.add} d, a, b, c",
            "vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4.$types{.sat}{.add} d, a, b, c",
        }
        modifiers { opcode: VideoOpcode, to: Type, a_type: Type, b_type: Type, sat: bool, add: bool }
        writes { d: Selected }
        reads { a: Selected, b: Selected, c: Selected }
    }

    /// Compares one part, two halves or four bytes.
    Compare {
        forms {
            "vset.$sources.test{.then} d, a, b{, c}",
            "vset2|vset4.$sources.test{.then(add)} d, a, b, c",
        }
        modifiers {
            opcode: VideoOpcode, a_type: Type, b_type: Type, test: VideoTest, then: Option<Secondary>,
        }
        writes { d: Selected }
        reads { a: Selected, b: Selected, c: Selected }
    }
}
