//! Matrix operations, which all the lanes of a warp run together.
//!
//! They work on *tiles* of eight rows. In a tile of a factor, each row has four *words*, and lane
//! `4 * row + n` holds word `n`. A word is an f64, or an i32 that packs elements from its low end.
//! The rows of the second factor are the columns of PTX's `b`. A tile of sums has eight columns, and
//! the same lane holds two of them: columns `2 * n` and `2 * n + 1`.

use super::{IntOp, Rounding, Scalar, Signedness, Ty};

/// A design of the hardware that multiplies matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixUnit {
    /// No unit, but an instruction for the dot product of two words of f16.
    Dots,
    /// WMMA, with each factor held twice.
    Rdna3,
    /// WMMA.
    Rdna4,
    /// MFMA, with sums in registers of their own.
    Cdna1,
    /// MFMA, from CDNA 2 on.
    Cdna2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixOp {
    /// The first factor, the second, and sums. Gives the new sums.
    Product(Factors, Tiling),
    /// Gives a tile of a factor.
    Load(TileLoad),
    /// Gives the words of two tiles that the matrix unit wants of this factor in each lane.
    /// It takes the arguments of both loads.
    LoadPanel(Side, [TileLoad; 2]),
    /// One step of the matrix unit: the two factors and the sums, each a vector of i32 in
    /// the unit's own layout. A sum of 16 bits is the low half of its i32.
    Native(NativeProduct),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NativeProduct {
    pub factors: Factors,
    pub sums: Scalar,
    /// Whether the other warp of the wave may be waiting elsewhere. The unit writes its lanes all
    /// the same, and so must be kept from their registers.
    pub spares_neighbour: bool,
}

/// Which factor of a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    First,
    Second,
}

/// What the words of a product's factors hold. Floats other than f64 are added in any order, and
/// their subnormals may be flushed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factors {
    F16,
    Bf16,
    /// An f32 whose low 13 bits do not count.
    Tf32,
    F64(Rounding),
    Fp8([Fp8; 2]),
    /// Of so many bits. The sums wrap.
    Int(u32, [Signedness; 2]),
    /// Each set bit of this operation's result adds one.
    Bits(IntOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fp8 {
    E4m3,
    E5m2,
}

/// A product's size in tiles. Each count is a power of two.
///
/// Of the first factor's tiles, the row changes fastest; of the second's, the depth; and of the
/// sums', the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
}

impl Tiling {
    /// A product's arguments as its two factors and its sums.
    pub(crate) fn split<T>(self, args: &[T]) -> [&[T]; 3] {
        let (first, rest) = args.split_at(self.rows * self.depth);
        let (second, sums) = rest.split_at(self.columns * self.depth);
        [first, second, sums]
    }

    fn sums(self) -> usize {
        2 * self.rows * self.columns
    }
}

/// How a tile lies in memory, as lines of consecutive elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileLoad {
    pub lines: Lines,
    /// The bits of an element, if the lines are not the rows, but run across them.
    pub transposed: Option<u32>,
    /// Of each line.
    pub align: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lines {
    /// The argument is a shared pointer. Its values in eight lanes, from this one on, are the lines.
    FromLanes(u32),
    /// The arguments are the first line, and the i64 bytes from each to the next. All lanes agree.
    Strided,
}

impl Lines {
    pub(crate) fn arity(self) -> usize {
        if self == Lines::Strided { 2 } else { 1 }
    }
}

impl MatrixOp {
    pub(crate) fn takes_and_gives(self, args: &[Ty], results: &[Ty]) -> bool {
        let are_words = |types: &[Ty]| types.iter().all(|ty| ty.element() == Ty::I32);
        let loads = |tiles: &[TileLoad]| {
            args.len() == tiles.iter().map(|tile| tile.lines.arity()).sum()
                && args[0].space().is_some()
                && results.len() == 1
        };
        match self {
            MatrixOp::Product(factors, tiling) => {
                let word = if matches!(factors, Factors::F64(_)) { Ty::F64 } else { Ty::I32 };
                let words = (tiling.rows + tiling.columns) * tiling.depth;
                results.len() == tiling.sums()
                    && args.split_at_checked(words).is_some_and(|(factors, sums)| {
                        factors.iter().all(|&ty| ty == word) && sums == results
                    })
            }
            MatrixOp::Load(tile) => loads(&[tile]),
            MatrixOp::LoadPanel(_, tiles) => loads(&tiles) && are_words(results),
            MatrixOp::Native(..) => {
                matches!(args, [_, _, sums] if [*sums] == results) && are_words(args)
            }
        }
    }
}
