//! MFMA and gfx12's WMMA, which keep each element in one place only.
//!
//! In all their layouts, a column of A or a row of B, C or D is a line: it lies in neighbouring
//! lanes, at the same place in each one's registers. An MFMA may multiply several blocks at once.

use super::element::{Element, Reading, Sum};
use super::{check_issue, constant_word, refuse_overlap};
use crate::machine::exec::Steps;
use crate::machine::isa::{Action, Instruction, Operand, Operation, Place, Trait};
use crate::machine::lanes::{ALL_LANES, LANES, Row};
use crate::machine::wave::{Wave, row_of};
use crate::machine::{Class, FaultKind, Processor};

/// The element that each lane has at one place in its registers.
type Plane<S> = [S; 2 * LANES];

#[derive(Clone, Copy)]
pub struct Product {
    is_mfma: bool,
    /// The rows and the columns of a block of D.
    side: usize,
    depth: usize,
    blocks: usize,
    /// Of A, of B, and of C and D.
    elements: [Element; 3],
}

/// The name has the accumulator, the shape, the number of blocks if several, and the factors.
const MFMA: &str = "f32_32x32x1_2b_f32 f32_16x16x1_4b_f32 f32_4x4x1_16b_f32 f32_32x32x2_f32
    f32_16x16x4_f32 f32_16x16x8_xf32 f32_32x32x4_xf32 f64_16x16x4_f64 f64_4x4x4_4b_f64
    f32_32x32x4_2b_f16 f32_16x16x4_4b_f16 f32_4x4x4_16b_f16 f32_32x32x8_f16 f32_16x16x16_f16
    f32_32x32x4_2b_bf16 f32_16x16x4_4b_bf16 f32_4x4x4_16b_bf16 f32_32x32x8_bf16 f32_16x16x16_bf16
    f32_32x32x2_2b_bf16 f32_16x16x2_4b_bf16 f32_4x4x2_16b_bf16 f32_32x32x4_bf16 f32_16x16x8_bf16
    i32_32x32x4_2b_i8 i32_16x16x4_4b_i8 i32_4x4x4_16b_i8 i32_32x32x8_i8 i32_16x16x16_i8
    i32_32x32x16_i8 i32_16x16x32_i8
    f32_16x16x32_bf8_bf8 f32_16x16x32_bf8_fp8 f32_16x16x32_fp8_bf8 f32_16x16x32_fp8_fp8
    f32_32x32x16_bf8_bf8 f32_32x32x16_bf8_fp8 f32_32x32x16_fp8_bf8 f32_32x32x16_fp8_fp8";
const WMMA: &str = "f32_16x16x16_f16 f32_16x16x16_bf16 f16_16x16x16_f16 bf16_16x16x16_bf16
    i32_16x16x16_iu8 i32_16x16x16_iu4 i32_16x16x32_iu4
    f32_16x16x16_fp8_fp8 f32_16x16x16_fp8_bf8 f32_16x16x16_bf8_fp8 f32_16x16x16_bf8_bf8";

pub fn operations() -> Vec<Operation> {
    let declare = |prefix: &str, name: &str, is_mfma| {
        let product = Product::named(name, is_mfma);
        let types = product.elements.map(Element::operand_type);
        let action = Action::Product(product);
        let saturates = product.elements[2] == Element::I32 && !is_mfma;
        Operation {
            traits: if saturates { &[Trait::Saturates] } else { &[] },
            ..Operation::new(
                format!("{prefix}{name}"),
                Class::Matrix,
                Some(types[2]),
                &types,
                action,
            )
        }
    };
    let mfma = MFMA.split_whitespace().map(|name| declare("v_mfma_", name, true));
    mfma.chain(WMMA.split_whitespace().map(|name| declare("v_spread_wmma_", name, false))).collect()
}

/// A line's first lane, and how many elements come before it in a lane's registers.
#[derive(Clone, Copy)]
struct Line {
    lane: usize,
    place: usize,
}

impl Product {
    fn named(name: &str, is_mfma: bool) -> Self {
        let words: Vec<_> = name.split('_').collect();
        let shape: Vec<usize> = words[1].split('x').filter_map(|it| it.parse().ok()).collect();
        let blocks = words[2].strip_suffix('b').and_then(|count| count.parse().ok());
        let factors = &words[2 + usize::from(blocks.is_some())..];
        let names = [factors[0], factors[factors.len() - 1], words[0]];
        let elements = names.map(|name| Element::named(name, !is_mfma));
        Self { is_mfma, side: shape[0], depth: shape[2], blocks: blocks.unwrap_or(1), elements }
    }

    fn lanes(&self) -> usize {
        if self.is_mfma { 2 * LANES } else { LANES }
    }

    pub fn blocks(&self) -> usize {
        self.blocks
    }

    /// The registers of A and of B, and those of C and of D.
    pub fn dwords(&self) -> [u8; 2] {
        let dwords = |lines: usize, element: Element| {
            (self.blocks * lines * self.side * element.bits() / self.lanes() / 32) as u8
        };
        [dwords(self.depth, self.elements[0]), dwords(self.side, self.elements[2])]
    }

    /// Column `k` of A, or row `k` of B.
    fn factor_line(&self, block: usize, k: usize) -> Line {
        let in_lane = self.blocks * self.depth * self.side / self.lanes();
        // A lane has a run of neighbouring k, of 64 bits at most, and then the next lanes do.
        let run = in_lane.min(64 / self.elements[0].bits());
        let groups = self.lanes() / self.side / self.blocks;
        let lane = self.side * (block + self.blocks * (k / run % groups));
        Line { lane, place: k / run / groups * run + k % run }
    }

    /// Row `i` of C or D.
    fn sum_line(&self, block: usize, i: usize) -> Line {
        if self.elements[2] == Element::F64 {
            return Line { lane: 16 * (i % 4) + self.side * block, place: i / 4 };
        }
        let (run, groups) = (if self.is_mfma { 4 } else { 8 }, self.lanes() / self.side);
        let runs_before = (block * self.side + i) / run;
        Line {
            lane: self.side * (runs_before % groups),
            place: runs_before / groups * run + i % run,
        }
    }

    /// Where each block's `count` lines start, in planes that are laid end to end.
    fn starts(&self, count: usize, line: impl Fn(usize, usize) -> Line) -> Vec<usize> {
        let lines = (0..self.blocks * count).map(|at| line(at / count, at % count));
        lines.map(|Line { lane, place }| 2 * LANES * place + lane).collect()
    }
}

pub fn lower(instruction: &Instruction, product: Product, steps: &mut Steps) {
    let lower = match (product.elements[2], product.side) {
        (Element::F64, 4) => lower_as::<f64, 4>,
        (Element::F64, _) => lower_as::<f64, 16>,
        (Element::I32, 4) => lower_as::<i64, 4>,
        (Element::I32, 16) => lower_as::<i64, 16>,
        (Element::I32, _) => lower_as::<i64, 32>,
        (_, 4) => lower_as::<f32, 4>,
        (_, 16) => lower_as::<f32, 16>,
        _ => lower_as::<f32, 32>,
    };
    if product.is_mfma {
        steps.push(|wave, _| match wave.whole_exec() {
            0 => Err(FaultKind::MatrixWithoutLanes.into()),
            _ => Ok(()),
        });
    } else {
        refuse_overlap(instruction, steps);
        let Instruction { result, sources: [a, b, ..], .. } = *instruction;
        let earlier_in_passage = steps.vector_operations;
        steps.push(move |wave, _| check_issue(wave, [&a, &b], &result, earlier_in_passage));
    }
    lower(instruction, product, steps);
}

/// Where `blgp` has a lane of B read.
fn broadcast_lane(lane: usize, pattern: u8) -> usize {
    match usize::from(pattern) {
        0 => lane,
        half @ (1 | 2) => lane % 32 + 32 * (half - 1),
        3 => (lane + 16) % 64,
        quarter => lane % 16 + 16 * (quarter - 4),
    }
}

fn lower_as<S: Sum, const SIDE: usize>(
    instruction: &Instruction,
    product: Product,
    steps: &mut Steps,
) {
    let Instruction { result, sources: [a, b, c, _], clamp, broadcasts, .. } = *instruction;
    let Product { depth, elements, is_mfma, .. } = product;
    let [cbsz, abid, blgp] = broadcasts;
    let a_block = |block: usize| (block >> cbsz << cbsz) + usize::from(abid);
    let a_lines = product.starts(depth, |block, k| product.factor_line(a_block(block), k));
    let b_lines = product.starts(depth, |block, k| product.factor_line(block, k));
    let sum_lines = product.starts(SIDE, |block, i| product.sum_line(block, i));

    let flushes = instruction.processor == Processor::Gfx90a
        && matches!(elements[0], Element::F16 | Element::Bf16);
    let reading = |element, sign| Reading { element, shift: 0, sign, magnitude: false, flushes };
    // MFMA's integers are always signed. For 16-bit floats each half has a `neg` of its own.
    let [a_readings, b_readings] = [(a, elements[0]), (b, elements[1])].map(|(it, element)| {
        let signs = match element {
            Element::Narrow(_) => [it.neg || is_mfma; 2],
            _ => [it.neg, it.second_neg],
        };
        signs.map(|sign| reading(element, sign))
    });
    let c_readings = [Reading { magnitude: c.second_neg, ..reading(elements[2], c.neg) }; 2];
    let halves = product.lanes() / LANES;
    let [factor_planes, sum_planes] =
        [&a_lines, &sum_lines].map(|it| it.len() * SIDE / product.lanes());
    steps.push_infallible(
        #[inline(always)]
        move |wave| {
            // No operand has more planes than a block has rows.
            let [mut left, mut right, mut sums] = [[[S::default(); 2 * LANES]; SIDE]; 3];
            read(wave, &a, halves, &a_readings, &mut left[..factor_planes]);
            read(wave, &b, halves, &b_readings, &mut right[..factor_planes]);
            read(wave, &c, halves, &c_readings, &mut sums[..sum_planes]);
            if blgp != 0 {
                for plane in &mut right[..factor_planes] {
                    *plane = std::array::from_fn(|lane| plane[broadcast_lane(lane, blgp)]);
                }
            }
            let (left, right) = (left.as_flattened(), right.as_flattened());
            let factors = a_lines.chunks(depth).zip(b_lines.chunks(depth));
            for (rows, (a_lines, b_lines)) in sum_lines.chunks(SIDE).zip(factors) {
                for (i, &start) in rows.iter().enumerate() {
                    let row = sums.as_flattened_mut()[start..].first_chunk_mut::<SIDE>();
                    let row = row.expect("a line lies within a plane");
                    let mut sum = *row;
                    for (&a, &b) in a_lines.iter().zip(b_lines) {
                        let (a, b) = (left[a + i], &right[b..][..SIDE]);
                        for j in 0..SIDE {
                            sum[j] = sum[j].plus_product(a, b[j]);
                        }
                    }
                    *row = sum;
                }
            }
            write(wave, &result, halves, elements[2], &sums[..sum_planes], [flushes, clamp]);
        },
    );
}

/// `readings` are for the even planes and for the odd ones.
#[inline(always)]
fn read<S: Sum>(
    wave: &Wave,
    operand: &Operand,
    halves: usize,
    readings: &[Reading; 2],
    planes: &mut [Plane<S>],
) {
    let bits = readings[0].element.bits();
    let low = if bits == 64 { operand.value as u32 } else { constant_word(operand) };
    let constant = [Row::splat(low), Row::splat((operand.value >> 32) as u32)];
    for (place, plane) in planes.iter_mut().enumerate() {
        let reading = Reading { shift: (place * bits % 32) as u32, ..readings[place % 2] };
        for (half, values) in plane.as_chunks_mut::<LANES>().0[..halves].iter_mut().enumerate() {
            let rows = match operand.place {
                Place::Vector => {
                    &wave.rows_of(half)[usize::from(row_of(operand)) + place * bits / 32..]
                }
                _ => &constant,
            };
            *values = S::read([&rows[0], &rows[bits / 64]], reading);
        }
    }
}

#[inline(always)]
fn write<S: Sum>(
    wave: &mut Wave,
    result: &Operand,
    halves: usize,
    element: Element,
    planes: &[Plane<S>],
    [flushes, saturates]: [bool; 2],
) {
    let bits = element.bits();
    for (place, plane) in planes.iter().enumerate() {
        let (first, shift) = (usize::from(row_of(result)) + place * bits / 32, place * bits % 32);
        let written = u32::MAX >> (32 - bits.min(32)) << shift;
        for (half, sums) in plane.as_chunks::<LANES>().0[..halves].iter().enumerate() {
            for word in 0..bits.div_ceil(32) {
                let new = Row::from_fn(|lane| {
                    ((sums[lane].bits_as(element, flushes, saturates) >> (32 * word)) as u32)
                        << shift
                });
                wave.rows_of_mut(half)[first + word].merge_bits(&new, ALL_LANES, written);
            }
        }
    }
}
