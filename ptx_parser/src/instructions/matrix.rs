//! Matrix operations by one warp.

use ptx_parser_macros::instructions;

use crate::OperandType::{self, Address, Any, Immediate};
use crate::Type::{B16, B32};
use crate::format::Format;
use crate::modifiers::{Rounding, Word, modifier};

modifier! {
    Layout { Row = "row", Column = "col" }

    /// A matrix's place in `d = a * b + c`.
    Role { A = "a", B = "b", C = "c", D = "d" }
}

/// The numbers in a modifier such as `.m16n8k8` or `.x4`.
pub(super) fn numbers<const N: usize>(word: Word) -> [u32; N] {
    let parts = word.unwrap_or_default().split(|c: char| !c.is_ascii_digit());
    let mut numbers = parts.filter_map(|digits| digits.parse().ok());
    std::array::from_fn(|_| numbers.next().unwrap_or(1))
}

impl Role {
    /// How many of the matrix's elements fall to each lane.
    fn share(self, shape: Word) -> u32 {
        let [m, n, k] = numbers(shape);
        let elements = match self {
            Role::A => m * k,
            Role::B => k * n,
            Role::C | Role::D => m * n,
        };
        elements / 32
    }

    /// `wmma` repeats halves of `a` and `b` until each lane has sixteen.
    fn wmma(self, shape: Word, ty: Format) -> OperandType {
        let repeats = ty == Format::F16 && matches!(self, Role::A | Role::B);
        ty.fragment(if repeats { 16 } else { self.share(shape) })
    }

    /// With halves, `.m8n8k4` is four products at once. Kinds of eight bits pad narrower elements.
    fn mma(self, shape: Word, kind: Word, ty: Format, sparse: bool) -> OperandType {
        let products = if shape == Some("m8n8k4") && ty != Format::F64 { 4 } else { 1 };
        let is_padded = kind.is_some_and(|kind| kind.ends_with("f8f6f4")) && ty.bits() < 8;
        let ty = if is_padded { Format::U8 } else { ty };
        ty.fragment((self.share(shape) * products) >> u32::from(sparse))
    }
}

/// The registers that hold `count` small matrices.
fn tiles(shape: Word, count: Word) -> OperandType {
    let [count] = numbers(count);
    B32.several(if shape == Some("m16n16") { 2 * count } else { count })
}

instructions! {
    /// Matrix operations by one warp. A fragment is one lane's share of a matrix.
    family Matrix;
    set load = "wmma.load.role(a|b).sync{.aligned}.layout";
    set sums = "wmma.load.role(c).sync{.aligned}.layout";
    set store = "wmma.store.d.sync{.aligned}.layout";
    set wmma = "wmma.mma.sync{.aligned}.a_layout.b_layout";
    set dense = "mma.sync.aligned.a_layout(row).b_layout(col)";
    set sparse = "mma.sparse(sp|sp::ordered_metadata).sync.aligned.a_layout(row).b_layout(col)";
    set space = "{.space(global|shared|shared::cta)}";
    set shared = "{.space(shared|shared::cta)}";
    set square = "shape(m16n16k16|m8n32k16|m32n8k16)";
    set any_shape = "shape(m16n16k16|m8n32k16|m32n8k16|m16n16k8|m8n8k4|m8n8k32|m8n8k128)";
    set halves = "to(f16|f32).a_type(f16).b_type(f16).c_type(f16|f32)";
    set alternate = "to(f32).a_type(bf16|tf32).b_type(bf16|tf32).c_type(f32)";
    set doubles = "to(f64).a_type(f64).b_type(f64).c_type(f64)";
    set bytes = "to(s32).a_type(u8|s8).b_type(u8|s8).c_type(s32){.satfinite}";
    set nibbles = "to(s32).a_type(u4|s4).b_type(u4|s4).c_type(s32){.satfinite}";
    set bits = "to(s32).a_type(b1).b_type(b1).c_type(s32).op(xor|and).popc";
    set fp8 = "to(f16|f32).a_type(e4m3|e5m2).b_type(e4m3|e5m2).c_type(f16|f32)";
    set narrow = "e4m3|e5m2|e3m2|e2m3|e2m1";
    set mixed = "kind(kind::f8f6f4).to(f16|f32).a_type($narrow).b_type($narrow).c_type(f16|f32)";
    set scaled4 = "kind(kind::mxf4|kind::mxf4nvf4).block_scale\
                   {.scales(scale_vec::2X|scale_vec::4X)}\
                   .to(f32).a_type(e2m1).b_type(e2m1).c_type(f32).scale_type(ue8m0|ue4m3)";
    set scaled8 = "kind(kind::mxf8f6f4).block_scale{.scales(scale_vec::1X)}\
                   .to(f32).a_type($narrow).b_type($narrow).c_type(f32).scale_type(ue8m0)";
    set scales = "a_scale, a_choice, b_scale, b_choice";

    /// Loads a fragment.
    LoadFragment {
        forms {
            "$load.$square$space.ty(f16|bf16|s8|u8) d, [address]{, stride}",
            "$load.shape(m16n16k8)$space.ty(tf32) d, [address]{, stride}",
            "$load.shape(m8n8k4)$space.ty(f64) d, [address]{, stride}",
            "$load.shape(m8n8k32)$space.ty(s4|u4) d, [address]{, stride}",
            "$load.shape(m8n8k128)$space.ty(b1) d, [address]{, stride}",
            "$sums.$any_shape$space.ty(f16|f32|f64|s32) d, [address]{, stride}",
        }
        modifiers { role: Role, layout: Layout, ty: Format }
        writes { d: role.wmma(shape, ty) }
        reads { address: Address, stride: B32 }
    }

    /// Stores a fragment.
    StoreFragment {
        forms { "$store.$any_shape$space.ty(f16|f32|f64|s32) [address], value{, stride}" }
        modifiers { layout: Layout, ty: Format }
        reads { address: Address, value: Role::D.wmma(shape, ty), stride: B32 }
    }

    /// Multiplies and adds fragments whose layout over the lanes is opaque.
    MultiplyFragments {
        forms {
            "$wmma.$square.$bytes d, a, b, c",
            "$wmma.$square.to(f32).a_type(bf16).b_type(bf16).c_type(f32) d, a, b, c",
            "$wmma.shape(m16n16k8).to(f32).a_type(tf32).b_type(tf32).c_type(f32) d, a, b, c",
            "$wmma.shape(m8n8k4){.rounding}.$doubles d, a, b, c",
            "$wmma.shape(m8n8k32).$nibbles d, a, b, c",
            "$wmma.shape(m8n8k128).$bits d, a, b, c",
        }
        modifiers {
            a_layout: Layout, b_layout: Layout, rounding: Option<Rounding>,
            to: Format, a_type: Format, b_type: Format, c_type: Format,
        }
        writes { d: Role::D.wmma(shape, to) }
        reads {
            a: Role::A.wmma(shape, a_type), b: Role::B.wmma(shape, b_type),
            c: Role::C.wmma(shape, c_type),
        }
    }

    /// Multiplies and adds fragments of halves, whose type goes unwritten.
    MultiplyHalfFragments {
        forms { "$wmma.$square.to(f16|f32).c_type(f16|f32){.satfinite} d, a, b, c" }
        modifiers { a_layout: Layout, b_layout: Layout, to: Format, c_type: Format }
        writes { d: Role::D.wmma(shape, to) }
        reads {
            a: Role::A.wmma(shape, Format::F16), b: Role::B.wmma(shape, Format::F16),
            c: Role::C.wmma(shape, c_type),
        }
    }

    /// Multiplies and adds fragments whose layout the manual gives. A sparse `a` leaves out half
    /// of its elements, and `metadata` says which.
    Multiply {
        forms {
            "mma.sync.aligned.a_layout.b_layout.shape(m8n8k4).$halves d, a, b, c",
            "$dense.shape(m16n8k8|m16n8k16).$halves d, a, b, c",
            "$dense.shape(m16n8k4|m16n8k8|m16n8k16).$alternate d, a, b, c",
            "$dense.shape(m16n8k16|m16n8k32).$fp8 d, a, b, c",
            "$dense.shape(m16n8k32).$mixed d, a, b, c",
            "$dense.shape(m16n8k64).$scaled4 d, a, b, c, $scales",
            "$dense.shape(m16n8k32).$scaled8 d, a, b, c, $scales",
            "$dense.shape(m8n8k4|m16n8k4|m16n8k8|m16n8k16){.rounding}.$doubles d, a, b, c",
            "$dense.shape(m8n8k16|m16n8k16|m16n8k32).$bytes d, a, b, c",
            "$dense.shape(m8n8k32|m16n8k32|m16n8k64).$nibbles d, a, b, c",
            "$dense.shape(m8n8k128|m16n8k128|m16n8k256).$bits d, a, b, c",
            "$sparse.shape(m16n8k16|m16n8k32).$halves d, a, b, c, metadata, selector",
            "$sparse.shape(m16n8k8|m16n8k16|m16n8k32).$alternate d, a, b, c, metadata, selector",
            "$sparse.shape(m16n8k64).$fp8 d, a, b, c, metadata, selector",
            "$sparse.shape(m16n8k64).$mixed d, a, b, c, metadata, selector",
            "$sparse.shape(m16n8k128).$scaled4 d, a, b, c, metadata, selector, $scales",
            "$sparse.shape(m16n8k64).$scaled8 d, a, b, c, metadata, selector, $scales",
            "$sparse.shape(m16n8k32|m16n8k64).$bytes d, a, b, c, metadata, selector",
            "$sparse.shape(m16n8k64|m16n8k128).$nibbles d, a, b, c, metadata, selector",
        }
        modifiers {
            a_layout: Layout, b_layout: Layout, rounding: Option<Rounding>,
            to: Format, a_type: Format, b_type: Format, c_type: Format,
        }
        writes { d: Role::D.mma(shape, kind, to, false) }
        reads {
            a: Role::A.mma(shape, kind, a_type, sparse.is_some()),
            b: Role::B.mma(shape, kind, b_type, false),
            c: Role::C.mma(shape, kind, c_type, false),
            metadata: Any, selector: Immediate,
            a_scale: Any, a_choice: B16.several(2), b_scale: Any, b_choice: B16.several(2),
        }
    }

    /// Loads small matrices from shared memory, a row from each lane's address.
    LoadMatrix {
        forms {
            "ldmatrix.sync.aligned.shape(m8n8).count(x1|x2|x4){.trans}$shared.ty(b16) d, [address]",
            "ldmatrix.sync.aligned.shape(m16n16).count(x1|x2).trans$shared.ty(b8) d, [address]",
            "ldmatrix.sync.aligned.shape(m8n16|m16n16).count(x1|x2|x4){.trans}$shared\
             .ty(b8x16).from(b6x16_p32|b4x16_p64) d, [address]",
        }
        writes { d: tiles(shape, count) }
        reads { address: Address }
    }

    /// Stores small matrices to shared memory, a row at each lane's address.
    StoreMatrix {
        forms {
            "stmatrix.sync.aligned.shape(m8n8).count(x1|x2|x4){.trans}$shared.ty(b16) \
             [address], value",
            "stmatrix.sync.aligned.shape(m16n8).count(x1|x2|x4).trans$shared.ty(b8) \
             [address], value",
        }
        reads { address: Address, value: tiles(shape, count) }
    }

    /// Transposes a small matrix.
    Transpose {
        forms { "movmatrix.sync.aligned.m8n8.trans.b16 d, a" }
        writes { d: Any }
        reads { a: Any }
    }
}
