//! Dot products, and the steps of each matrix unit.

use ptx_ir::ir::Signedness::{Signed, Unsigned};
use ptx_ir::ir::*;

use crate::emit::function::Emitter;
use crate::llvm::Opcode::*;
use crate::llvm::Value;
use crate::target::{ByteProducts, Design};

const SIGN_BITS: u32 = 0x8080_8080;

/// The sums that a lane has of a block of 16×16, and of one MFMA.
const SUMS: u32 = 8;
const MFMA_SUMS: u32 = 4;
/// An MFMA's blocks share their first factor in groups of two to this power.
const SHARING_BLOCKS: u32 = 2;

pub(super) fn of_bytes<'m>(
    e: &Emitter<'_, 'm>,
    design: &Design,
    signs: [Signedness; 2],
    args: &[Value<'m>],
) -> Value<'m> {
    let &[x, y, sum] = args else { unreachable!("the verifier counts the arguments") };
    let saturates = flag(e, false);
    let signed = |x, y, sum| e.native("sdot4", &[x, y, sum, saturates]);
    // An unsigned byte is 128 more than the signed one with the other top bit.
    let mixed = |unsigned, other| {
        let offset = e.code.i32(SIGN_BITS);
        let start = e.b.binary(LLVMSub, sum, signed(offset, other, e.code.i32(0)));
        signed(e.b.binary(LLVMXor, unsigned, offset), other, start)
    };
    match (design.byte_products, signs) {
        (ByteProducts::All, _) => {
            let [first, second] = signs.map(|sign| flag(e, sign == Signed));
            e.native("sudot4", &[first, x, second, y, sum, saturates])
        }
        (ByteProducts::OfOneSign, [Signed, Signed]) => signed(x, y, sum),
        (ByteProducts::OfOneSign, [Unsigned, Unsigned]) => {
            e.native("udot4", &[x, y, sum, saturates])
        }
        (ByteProducts::OfOneSign, [Unsigned, Signed]) => mixed(x, y),
        (ByteProducts::OfOneSign, [Signed, Unsigned]) => mixed(y, x),
        (ByteProducts::None, _) => (0..4).fold(sum, |sum, index| {
            let byte = |word, sign| {
                let bytes = e.cast(Cast::Bits, word, Ty::int(8).times(4));
                e.cast(Cast::Extend(sign), e.b.lane(bytes, index), Ty::I32)
            };
            e.b.binary(LLVMAdd, sum, e.b.binary(LLVMMul, byte(x, signs[0]), byte(y, signs[1])))
        }),
    }
}

pub(super) fn of_matrices<'m>(
    e: &Emitter<'_, 'm>,
    design: &Design,
    product: NativeProduct,
    args: &[Value<'m>],
) -> Value<'m> {
    let &[first, second, sums] = args else { unreachable!("the verifier counts the arguments") };
    let step = Step { e, product, first, second, sums };
    match design.matrix_unit.expect("`ptx_ir` was told of no unit") {
        MatrixUnit::Dots => step.dot(),
        MatrixUnit::Rdna3 => step.rdna3(),
        MatrixUnit::Rdna4 => step.rdna4(),
        unit @ (MatrixUnit::Cdna1 | MatrixUnit::Cdna2) => step.cdna(unit),
    }
}

fn flag<'m>(e: &Emitter<'_, 'm>, truth: bool) -> Value<'m> {
    e.code.constant(1, 1, truth.into())
}

fn vector(scalar: Scalar, lanes: u32) -> Ty {
    Ty { scalar, lanes }
}

struct Step<'e, 'u, 'm> {
    e: &'e Emitter<'u, 'm>,
    product: NativeProduct,
    first: Value<'m>,
    second: Value<'m>,
    sums: Value<'m>,
}

impl<'m> Step<'_, '_, 'm> {
    fn view(&self, value: Value<'m>, scalar: Scalar, bits: u32) -> Value<'m> {
        self.e.cast(Cast::Bits, value, vector(scalar, bits / vector(scalar, 1).bits()))
    }

    fn as_words(&self, sums: Value<'m>) -> Value<'m> {
        self.view(sums, Scalar::Int(32), 32 * SUMS)
    }

    /// Sums of 16 bits, from a word each to side by side.
    fn close_halves(&self) -> Value<'m> {
        let halves = self.e.cast(Cast::Truncate, self.sums, Ty::int(16).times(SUMS));
        self.view(halves, Scalar::F16, 16 * SUMS)
    }

    fn spread_halves(&self, sums: Value<'m>) -> Value<'m> {
        let halves = self.view(sums, Scalar::Int(16), 16 * SUMS);
        self.e.cast(Cast::Extend(Unsigned), halves, Ty::I32.times(SUMS))
    }

    fn dot(&self) -> Value<'m> {
        let [x, y] = [self.first, self.second].map(|word| self.view(word, Scalar::F16, 32));
        let (sum, saturates) = (self.view(self.sums, Scalar::F32, 32), flag(self.e, false));
        self.view(self.e.native("fdot2", &[x, y, sum, saturates]), Scalar::Int(32), 32)
    }

    fn rdna3(&self) -> Value<'m> {
        let sums = self.view(self.sums, self.product.sums, 32 * SUMS);
        self.as_words(self.wmma(sums, 256, 16))
    }

    fn rdna4(&self) -> Value<'m> {
        let depth = if let Factors::Int(4, _) = self.product.factors { 32 } else { 16 };
        match self.product.sums {
            Scalar::F16 => self.spread_halves(self.wmma(self.close_halves(), 128, depth)),
            sums => self.as_words(self.wmma(self.view(self.sums, sums, 32 * SUMS), 128, depth)),
        }
    }

    /// `bits` is what each lane has of a factor of 16-bit floats.
    fn wmma(&self, sums: Value<'m>, bits: u32, depth: u32) -> Value<'m> {
        let Self { e, first, second, .. } = *self;
        let of_floats = |element| {
            let mut args =
                vec![self.view(first, element, bits), self.view(second, element, bits), sums];
            let uses_high_halves = flag(e, false);
            args.extend((self.product.sums == Scalar::F16).then_some(uses_high_halves));
            args
        };
        let (name, args) = match self.product.factors {
            Factors::F16 => ("f16".to_owned(), of_floats(Scalar::F16)),
            Factors::Bf16 => ("bf16".to_owned(), of_floats(Scalar::Int(16))),
            Factors::Fp8(formats) => {
                let names = formats.map(|format| if format == Fp8::E4m3 { "fp8" } else { "bf8" });
                (names.join("."), vec![first, second, sums])
            }
            Factors::Int(bits, signs) => {
                let [x, y] = signs.map(|sign| flag(e, sign == Signed));
                let saturates = flag(e, false);
                (format!("iu{bits}"), vec![x, first, y, second, sums, saturates])
            }
            other => unreachable!("`ptx_ir` gives this unit no {other:?}"),
        };
        let name = format!("amdgcn.wmma.{}.16x16x{depth}.{name}", vector(self.product.sums, 1));
        e.b.intrinsic(&name, &[sums.ty(), args[1].ty()], &args)
    }

    /// MFMA has no sums of 16 bits.
    fn cdna(&self, unit: MatrixUnit) -> Value<'m> {
        let e = self.e;
        if self.product.sums != Scalar::F16 {
            let sums = self.view(self.sums, self.product.sums, 32 * SUMS);
            return self.as_words(self.mfma(unit, sums, self.product.sums));
        }
        let convert = |opcode, sums, scalar| e.b.cast(opcode, sums, e.ty(vector(scalar, SUMS)));
        let sums =
            self.mfma(unit, convert(LLVMFPExt, self.close_halves(), Scalar::F32), Scalar::F32);
        self.spread_halves(convert(LLVMFPTrunc, sums, Scalar::F16))
    }

    /// Of each sixteen lanes, the four at `4 * (rows + 2 * depth)` have the first factor for that
    /// half of the rows and of the depth.
    fn mfma(&self, unit: MatrixUnit, sums: Value<'m>, sum: Scalar) -> Value<'m> {
        let e = self.e;
        let (name, element, words) = match (self.product.factors, unit) {
            (Factors::F16, _) => ("f32.4x4x4f16", Scalar::F16, 2),
            (Factors::Bf16, MatrixUnit::Cdna1) => ("f32.4x4x2bf16", Scalar::Int(16), 1),
            (Factors::Bf16, _) => ("f32.4x4x4bf16.1k", Scalar::Int(16), 2),
            (Factors::Tf32, _) => ("f32.4x4x1f32", Scalar::F32, 1),
            (Factors::Int(8, [Signed, Signed]), _) => ("i32.4x4x4i8", Scalar::Int(32), 1),
            (other, _) => unreachable!("`ptx_ir` gives this unit no {other:?}"),
        };
        let slice = |whole, start: u32, ty: Ty| match ty.lanes {
            1 => e.b.lane(whole, start),
            lanes => e.pack(ty, (start..start + lanes).map(|index| e.b.lane(whole, index))),
        };
        let factor = |whole, start| {
            self.for_whole_wave(self.view(
                slice(whole, start, Ty::I32.times(words)),
                element,
                32 * words,
            ))
        };
        let starts = |count| (0..count).step_by(words as usize);
        let first: Vec<_> = starts(2).map(|start| factor(self.first, start)).collect();
        let second: Vec<_> = starts(4).map(|start| factor(self.second, start)).collect();
        let mut halves = [0, MFMA_SUMS]
            .map(|start| self.for_whole_wave(slice(sums, start, vector(sum, MFMA_SUMS))));
        for (index, &second) in second.iter().enumerate() {
            let (depth, first) = ((index / first.len()) as u32, first[index % first.len()]);
            for (rows, half) in (0..).zip(&mut halves) {
                let [sharing, giver, lane_order] =
                    [SHARING_BLOCKS, rows + 2 * depth, 0].map(|field| e.code.i32(field));
                *half = e.native(
                    &format!("mfma.{name}"),
                    &[first, second, *half, sharing, giver, lane_order],
                );
            }
        }
        let halves = halves.map(|half| match self.product.spares_neighbour {
            true => e.typed_native("strict.wwm", &[half]),
            false => half,
        });
        let each = (0..SUMS).map(|n| e.b.lane(halves[(n / MFMA_SUMS) as usize], n % MFMA_SUMS));
        e.pack(vector(sum, SUMS), each)
    }

    /// What is computed from here to a `strict.wwm` gets registers that hold nothing else.
    fn for_whole_wave(&self, value: Value<'m>) -> Value<'m> {
        match self.product.spares_neighbour {
            true => self.e.typed_native("set.inactive", &[value, value.ty().poison()]),
            false => value,
        }
    }
}
