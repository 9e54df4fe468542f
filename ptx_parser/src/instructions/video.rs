//! Video instructions: arithmetic on bytes and halves of 32-bit registers.

use ptx_parser_macros::instructions;

use crate::OperandType::Selected;
use crate::Type;

instructions! {
    /// Arithmetic on the bytes or halves that selectors pick, as in `%r1.b0`.
    family Video;
    set sources = "a_type(u32|s32).b_type(u32|s32)";
    set types = "to(u32|s32).$sources";
    set test = "test(eq|ne|lt|le|gt|ge)";
    set then = "then(add|min|max)";

    /// Works on one part of each source. The result is combined with `c`, or merged into it.
    Scalar {
        forms {
            "vadd|vsub|vabsdiff|vmin|vmax.$types{.sat}{.$then} d, a, b{, c}",
            "vshl|vshr.to(u32|s32).a_type(u32|s32).b_type(u32){.sat}.mode(clamp|wrap){.$then} \
             d, a, b{, c}",
        }
        modifiers { to: Type, a_type: Type, b_type: Type }
        writes { d: Selected }
        reads { a: Selected, b: Selected, c: Selected }
    }

    /// Multiplies and adds. `.po` adds one more.
    MultiplyAdd {
        forms { "vmad.$types{.po}{.sat}{.scale(shr7|shr15)} d, {-}a, {-}b, {-}c" }
        modifiers { to: Type, a_type: Type, b_type: Type }
        writes { d: Selected }
        reads { a: Selected, b: Selected, c: Selected }
    }

    /// Works on two halves or four bytes at once.
    Parallel {
        forms {
            "vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2.$types{.sat}{.add} d, a, b, c",
            "vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4.$types{.sat}{.add} d, a, b, c",
        }
        modifiers { to: Type, a_type: Type, b_type: Type }
        writes { d: Selected }
        reads { a: Selected, b: Selected, c: Selected }
    }

    /// Compares one part, two halves or four bytes.
    Compare {
        forms {
            "vset.$sources.$test{.$then} d, a, b{, c}",
            "vset2|vset4.$sources.$test{.then(add)} d, a, b, c",
        }
        modifiers { a_type: Type, b_type: Type }
        writes { d: Selected }
        reads { a: Selected, b: Selected, c: Selected }
    }
}
