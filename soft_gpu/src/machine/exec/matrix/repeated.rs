//! gfx11's WMMA: D = A × B + C on matrices of side 16, which a whole wave holds.
//!
//! Lane `i` holds row `i` of A and lane `j` column `j` of B, packed along k from the lowest bits
//! up, and lanes 16 to 31 repeat them. Element (i, j) of C and D is in register `i / 2` of lane
//! `16 * (i % 2) + j`. Neither EXEC nor MODE applies.

use super::{check_issue, constant_word, refuse_overlap};
use crate::machine::exec::{Outcome, Steps, Violation};
use crate::machine::float::{F16, brain_nearest};
use crate::machine::isa::{Action, Instruction, Operand, Operation, Place, Trait, Type};
use crate::machine::lanes::{ALL_LANES, LANES, Row};
use crate::machine::wave::{Wave, row_of};
use crate::machine::{Class, FaultKind};

const SIDE: usize = 16;
/// The registers of C and of D.
pub const ACCUMULATOR_DWORDS: u8 = (SIDE * SIDE / LANES) as u8;

/// A matrix of f32, with two of its lines in each `Row`.
type Tile = [Row; ACCUMULATOR_DWORDS as usize];

pub fn operations() -> Vec<Operation> {
    vec![
        operation::<Half, Single>("v_wmma_f32_16x16x16_f16"),
        operation::<Brain, Single>("v_wmma_f32_16x16x16_bf16"),
        operation::<Half, Half>("v_wmma_f16_16x16x16_f16"),
        operation::<Brain, Brain>("v_wmma_bf16_16x16x16_bf16"),
        operation::<Narrow<8>, Whole>("v_wmma_i32_16x16x16_iu8"),
        operation::<Narrow<4>, Whole>("v_wmma_i32_16x16x16_iu4"),
    ]
}

/// Its parameter is the number of registers in A and in B.
fn operation<F: Factor, A: Accumulator>(name: &str) -> Operation {
    let (sources, action) = ([F::TYPE, F::TYPE, A::TYPE], Action::Steps(lower::<F, A>));
    Operation {
        parameter: F::DWORDS as u8,
        traits: if A::TYPE == Type::I32 { &[Trait::Saturates] } else { &[] },
        ..Operation::new(name, Class::Matrix, Some(A::TYPE), &sources, action)
    }
}

fn lower<F: Factor, A: Accumulator>(instruction: &Instruction, steps: &mut Steps) {
    let Instruction { result, sources: [a, b, c, _], clamp, .. } = *instruction;
    refuse_overlap(instruction, steps);
    let earlier_in_passage = steps.vector_operations;
    steps.push_vectorised(
        #[inline(always)]
        move |wave, _| {
            check_issue(wave, [&a, &b], &result, earlier_in_passage)?;
            let (left, right) = (repeated::<F>(wave, &a, 'A')?, repeated::<F>(wave, &b, 'B')?);
            let (mut a_tile, mut b_tile) = (Tile::default(), Tile::default());
            unpack::<F>(left, &a, &mut a_tile);
            unpack::<F>(right, &b, &mut b_tile);
            for first in (0..ACCUMULATOR_DWORDS).step_by(BAND) {
                accumulate::<A>(wave, [&a_tile, &b_tile], [&c, &result], first, clamp);
            }
            Ok(())
        },
    );
}

/// A factor's registers, if its upper lanes repeat the lower.
#[inline(always)]
fn repeated<'a, F: Factor>(wave: &'a Wave, operand: &Operand, name: char) -> Outcome<&'a [Row]> {
    let rows = &wave.rows[row_of(operand).into()..][..F::DWORDS];
    let mut differences = 0;
    for row in rows {
        for lane in 0..SIDE {
            differences |= row[lane] ^ row[lane + SIDE];
        }
    }
    match (differences, wave.exec()) {
        (0, _) => Ok(rows),
        (_, ALL_LANES) => Err(not_repeated(rows, operand, name)),
        (_, active) => Err(FaultKind::MatrixLacksLanes { lanes: active.count_ones() }.into()),
    }
}

/// Gives each k a line. The upper lanes, being copies, serve the odd ones.
#[inline(always)]
fn unpack<F: Factor>(rows: &[Row], operand: &Operand, tile: &mut Tile) {
    let in_word = SIDE / F::DWORDS;
    for (pair, elements) in tile.iter_mut().enumerate() {
        let (row, index) = (&rows[2 * pair / in_word], 2 * pair % in_word);
        *elements = Row::from_fn(|lane| {
            F::element(row[lane], (index + lane / SIDE) as u32, operand).to_bits()
        });
    }
}

#[cold]
fn not_repeated(rows: &[Row], operand: &Operand, matrix: char) -> Box<Violation> {
    let mut rows = (u32::from(operand.index)..).zip(rows);
    let differing = rows.find_map(|(register, row)| {
        let lane = (SIDE..LANES).find(|&lane| row[lane] != row[lane - SIDE])?;
        let kind = FaultKind::MatrixNotRepeated { matrix, register, lane };
        Some(Violation { kind, lane: Some(lane) })
    });
    Box::new(differing.expect("some lane differs"))
}

/// The registers of D whose sums the host's own registers hold at once.
const BAND: usize = 2;

/// Computes [`BAND`] registers of D, from its `first` on.
#[inline(always)]
fn accumulate<A: Accumulator>(
    wave: &mut Wave,
    [a, b]: [&Tile; 2],
    [c, result]: [&Operand; 2],
    first: u8,
    clamp: bool,
) {
    let (mut addends, mut sums) = ([Row::splat(constant_word(c)); BAND], [[0.0; LANES]; BAND]);
    for at in 0..BAND {
        if c.place == Place::Vector {
            addends[at] = *wave.vgpr(c.vgpr() + u16::from(first) + at as u16);
        }
        for lane in 0..LANES {
            sums[at][lane] = A::start(addends[at][lane], c);
        }
    }
    for k in 0..SIDE {
        let [a, b] = [a, b].map(|tile| &tile[k / 2].as_chunks::<SIDE>().0[k % 2]);
        let a = &a[2 * usize::from(first)..][..2 * BAND];
        for (sums, a) in sums.as_flattened_mut().as_chunks_mut::<SIDE>().0.iter_mut().zip(a) {
            for j in 0..SIDE {
                sums[j] = f32::from_bits(*a).mul_add(f32::from_bits(b[j]), sums[j]);
            }
        }
    }
    let shift = 16 * u32::from(c.high);
    let bits = if A::IS_HALF { 0xffff << shift } else { u32::MAX };
    for at in 0..BAND {
        let words =
            Row::from_fn(|lane| A::finish(sums[at][lane], addends[at][lane], clamp) << shift);
        wave.vgpr_mut(result.vgpr() + u16::from(first) + at as u16)
            .merge_bits(&words, ALL_LANES, bits);
    }
}

/// The format of A and B.
trait Factor {
    const TYPE: Type;
    const DWORDS: usize;
    /// Element `index` of `word`, under the operand's modifiers.
    fn element(word: u32, index: u32, operand: &Operand) -> f32;
}

/// The format of C and D.
trait Accumulator {
    const TYPE: Type;
    const IS_HALF: bool = false;
    /// What the products are added to.
    fn start(addend: u32, c: &Operand) -> f32;
    fn finish(sum: f32, addend: u32, clamp: bool) -> u32;
}

struct Half;
struct Brain;
struct Single;
/// An integer of which `neg_lo` says whether it is signed.
struct Narrow<const BITS: u32>;
struct Whole;

/// One half of `word`, under `neg_lo` or `neg_hi`.
#[inline(always)]
fn signed_half(word: u32, index: u32, operand: &Operand) -> u32 {
    let is_negated = if index == 0 { operand.neg } else { operand.second_neg };
    word >> (16 * index) & 0xffff ^ u32::from(is_negated) << 15
}

/// On C, `neg_hi` takes the magnitude.
#[inline(always)]
fn modified(value: f32, c: &Operand) -> f32 {
    f32::from_bits(value.to_bits() & !(u32::from(c.second_neg) << 31) ^ u32::from(c.neg) << 31)
}

impl Factor for Half {
    const TYPE: Type = Type::F16x2;
    const DWORDS: usize = 8;
    #[inline(always)]
    fn element(word: u32, index: u32, operand: &Operand) -> f32 {
        F16::single_of(signed_half(word, index, operand))
    }
}

impl Factor for Brain {
    const TYPE: Type = Type::Bf16x2;
    const DWORDS: usize = 8;
    #[inline(always)]
    fn element(word: u32, index: u32, operand: &Operand) -> f32 {
        f32::from_bits(signed_half(word, index, operand) << 16)
    }
}

impl<const BITS: u32> Factor for Narrow<BITS> {
    const TYPE: Type = Type::B32;
    const DWORDS: usize = SIDE * BITS as usize / 32;
    #[inline(always)]
    fn element(word: u32, index: u32, operand: &Operand) -> f32 {
        let field = (word >> (BITS * index) & ((1 << BITS) - 1)) as i32;
        let sign = i32::from(operand.neg) << (BITS - 1);
        ((field ^ sign) - sign) as f32
    }
}

impl Accumulator for Single {
    const TYPE: Type = Type::F32;
    #[inline(always)]
    fn start(addend: u32, c: &Operand) -> f32 {
        modified(f32::from_bits(addend), c)
    }
    #[inline(always)]
    fn finish(sum: f32, _: u32, _: bool) -> u32 {
        sum.to_bits()
    }
}

impl Accumulator for Half {
    const TYPE: Type = Type::F16x2;
    const IS_HALF: bool = true;
    #[inline(always)]
    fn start(addend: u32, c: &Operand) -> f32 {
        modified(F16::single_of(addend >> (16 * u32::from(c.high))), c)
    }
    #[inline(always)]
    fn finish(sum: f32, _: u32, _: bool) -> u32 {
        F16::word_nearest(sum)
    }
}

impl Accumulator for Brain {
    const TYPE: Type = Type::Bf16x2;
    const IS_HALF: bool = true;
    #[inline(always)]
    fn start(addend: u32, c: &Operand) -> f32 {
        modified(f32::from_bits(addend >> (16 * u32::from(c.high)) << 16), c)
    }
    #[inline(always)]
    fn finish(sum: f32, _: u32, _: bool) -> u32 {
        brain_nearest(sum)
    }
}

/// Within 2^22 of this, an f32's bits count whole numbers, and no sum of products gets that far.
const WHOLE_ORIGIN: f32 = (3 << 22) as f32;

impl Accumulator for Whole {
    const TYPE: Type = Type::I32;
    #[inline(always)]
    fn start(_: u32, _: &Operand) -> f32 {
        WHOLE_ORIGIN
    }
    #[inline(always)]
    fn finish(sum: f32, addend: u32, clamp: bool) -> u32 {
        let products = sum.to_bits().wrapping_sub(WHOLE_ORIGIN.to_bits()) as i32;
        let addend = addend as i32;
        (if clamp { addend.saturating_add(products) } else { addend.wrapping_add(products) }) as u32
    }
}
