//! The matrix units, as data.

use std::mem::discriminant;

use super::layout::Bit::{self, *};
use super::layout::Layout;
use crate::ir::MatrixUnit::*;
use crate::ir::{Factors, MatrixUnit, Side, Signedness, Tiling};

/// What one instruction of a unit computes, with one tile's depth.
pub(super) const BLOCK: Tiling = Tiling { rows: 2, columns: 2, depth: 1 };

/// A unit's layouts, with rows and columns numbered as PTX numbers them.
pub(super) struct Unit {
    design: MatrixUnit,
    /// A *panel* is two tiles of a factor, one above the other.
    panels: [Layout; 2],
    pub sums: Layout,
}

/// How a unit multiplies one kind of factors.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// Those factors themselves, or a wider kind that holds each exactly.
    pub factors: Factors,
    /// The words of each factor that a lane gives to one step.
    pub words: [usize; 2],
}

/// The layouts of the two panels and of the sums. Any order of depth will do, if both panels have it.
fn documented(design: MatrixUnit) -> Option<[Layout; 3]> {
    let across = |side: fn(u32) -> Bit, last| [side(0), side(1), side(2), side(3), last];
    let repeated = |side| Layout::new(across(side, Repeat), [Depth(0), Depth(1)]);
    let halved = |side| Layout::new(across(side, Depth(1)), [Depth(0)]);
    let upper_rows_apart = Layout::new(across(Column, Row(3)), [Row(0), Row(1), Row(2)]);
    Some(match design {
        Dots => return None,
        Rdna3 => [
            repeated(Row),
            repeated(Column),
            Layout::new(across(Column, Row(0)), [Row(1), Row(2), Row(3)]),
        ],
        Rdna4 => [halved(Row), halved(Column), upper_rows_apart],
        // Of MFMA's shapes, only 4×4 keeps a warp's matrices in its own lanes. Each four lanes compute
        // one such block, with the first factor of any four among their sixteen.
        Cdna1 | Cdna2 => [
            Layout::new([Row(0), Row(1), Row(2), Depth(1), Row(3)], [Depth(0)]),
            repeated(Column),
            upper_rows_apart,
        ],
    })
}

impl Unit {
    pub fn new(design: MatrixUnit) -> Option<Self> {
        let layouts = documented(design)?;
        let names = renaming(&layouts[2]);
        let rename = |bit| names.iter().find(|(own, _)| *own == bit).map_or(bit, |&(_, name)| name);
        let [first, second, sums] = layouts.map(|layout| layout.renamed(rename));
        Some(Self { design, panels: [first, second], sums })
    }

    pub fn panel(&self, side: Side) -> &Layout {
        &self.panels[side as usize]
    }

    /// LLVM can set aside only ordinary registers for the whole wave.
    pub fn can_spare_neighbour(&self) -> bool {
        self.design != Cdna1
    }

    /// Nothing, if the unit cannot multiply these.
    pub fn step(&self, given: Factors) -> Option<Step> {
        use Factors::*;
        const SIGNED: [Signedness; 2] = [Signedness::Signed; 2];
        let (factors, words) = match (self.design, given) {
            (Rdna3, F16 | Bf16) => (given, [8, 8]),
            (Rdna3, Fp8(_)) => (F16, [8, 8]),
            (Rdna3, Int(bits, _)) => (given, [bits as usize / 2; 2]),
            (Rdna4, F16 | Bf16) => (given, [4, 4]),
            (Rdna4, Fp8(_) | Int(..)) => (given, [2, 2]),
            (Cdna1 | Cdna2, F16 | Bf16 | Tf32 | Int(8, SIGNED)) => (given, [2, 4]),
            // As f16, some would be subnormal, which CDNA 2 flushes.
            (Cdna1 | Cdna2, Fp8(_)) => (Bf16, [2, 4]),
            (Cdna1 | Cdna2, Int(4, _)) => (Int(8, SIGNED), [2, 4]),
            _ => return None,
        };
        Some(Step { factors, words })
    }
}

/// A product is the same with its rows, or its columns, in any order. This gives the order under
/// which most of the sums stay in the lanes where PTX has them.
fn renaming(sums: &Layout) -> Vec<(Bit, Bit)> {
    let [.., ptx] = Layout::of_product(BLOCK);
    let is_same_side = |a: &Bit, b: &Bit| discriminant(a) == discriminant(b);
    let mut names: Vec<_> = sums
        .lanes
        .into_iter()
        .zip(ptx.lanes)
        .filter(|(own, name)| is_same_side(own, name))
        .collect();
    for own in sums.all_bits() {
        if names.iter().all(|&(named, _)| named != own) {
            let is_free = |name: &Bit| names.iter().all(|(_, taken)| taken != name);
            let mut all = (0..4).flat_map(|bit| [Row(bit), Column(bit)]);
            let name = all.find(|name| is_same_side(name, &own) && is_free(name));
            names.push((own, name.expect("both layouts are of 16 rows and 16 columns")));
        }
    }
    names
}
