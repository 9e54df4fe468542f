//! Chooses inputs as TestFloat does: boundary values crossed with each other, then seeded random
//! values with the bit patterns that arithmetic gets wrong.

mod floats;
mod integers;

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use itertools::Itertools;

use crate::form::{Row, WARP_SIZE};
use crate::types::{Type, U8, low_bits};

/// A source of inputs. The same seed and subject give the same values.
pub struct Inputs(Rng);

impl Inputs {
    pub fn new(seed: u64, subject: impl Hash) -> Inputs {
        let mut hasher = DefaultHasher::new();
        (seed, subject).hash(&mut hasher);
        Inputs(Rng::with_seed(hasher.finish()))
    }

    /// `count` rows. They hold every combination of boundary values if that takes no more than
    /// three quarters of them.
    pub fn rows(&mut self, types: &[Type], count: usize) -> Vec<Row> {
        let values: Vec<_> = types.iter().map(|&ty| boundaries(ty)).collect();
        let mut rows: Vec<Row> = if values.iter().map(Vec::len).product::<usize>() <= count * 3 / 4
        {
            values.into_iter().multi_cartesian_product().map(row_of).collect()
        } else {
            (0..count / 2).map(|_| self.boundary_row(types)).collect()
        };
        rows.resize_with(count, || self.random_row(types));
        rows
    }

    /// Whole warps whose lanes agree, and ones in which a single lane differs. Random rows would
    /// hardly ever give a vote or a match these outcomes.
    pub fn agreeing_warps(&mut self, types: &[Type]) -> Vec<Row> {
        let [low, high] = [0, -1].map(|value| row_of(types.iter().map(|ty| ty.wrap(value))));
        let mut rows = Vec::new();
        for (common, odd_one) in [(low, low), (high, high), (low, high), (high, low)] {
            let place = self.index_below(WARP_SIZE);
            rows.extend((0..WARP_SIZE).map(|lane| if lane == place { odd_one } else { common }));
        }
        rows
    }

    /// A row of boundary values or of random ones.
    pub fn any_row(&mut self, types: &[Type]) -> Row {
        if self.0.bool() { self.boundary_row(types) } else { self.random_row(types) }
    }

    pub fn index_below(&mut self, count: usize) -> usize {
        self.0.usize(..count)
    }

    fn boundary_row(&mut self, types: &[Type]) -> Row {
        row_of(types.iter().map(|&ty| self.boundary(ty)))
    }

    fn boundary(&mut self, ty: Type) -> u64 {
        match ty {
            Type::Pair(&element) => self.boundary(element) << 16 | self.boundary(element),
            Type::Bytes(count) => (0..count).fold(0, |word, _| word << 8 | self.boundary(U8)),
            _ => self.0.choice(boundaries(ty)).expect("every type has boundaries"),
        }
    }

    fn random_row(&mut self, types: &[Type]) -> Row {
        let mut row = Row::default();
        for (index, &ty) in types.iter().enumerate() {
            let peers = (0..index).filter(|&peer| types[peer] == ty).map(|peer| row[peer]);
            row[index] = self.random(ty, &peers.collect_vec());
        }
        row
    }

    /// A value that is sometimes related to `peers`, the earlier operands of the same type.
    fn random(&mut self, ty: Type, peers: &[u64]) -> u64 {
        if let Type::Pair(&element) = ty {
            let mut half = |shift: u32| {
                let peers = peers.iter().map(|peer| peer >> shift & 0xffff).collect_vec();
                self.random(element, &peers) << shift
            };
            return half(0) | half(16);
        }
        let value = match (self.0.u8(..8), ty, peers) {
            (0, ..) => self.boundary(ty),
            (1..=3, Type::Float(format), [_, ..]) => floats::related(&mut self.0, format, peers),
            (_, Type::Float(format), _) => floats::random(&mut self.0, format),
            (_, Type::Count, _) => self.0.u64(..70),
            (1, _, [.., peer]) => integers::nudge(&mut self.0, *peer),
            _ => integers::pattern(&mut self.0, ty.bits()),
        };
        ty.wrap(value.into())
    }
}

fn row_of(values: impl IntoIterator<Item = u64>) -> Row {
    let mut values = values.into_iter();
    Row::default().map(|unused| values.next().unwrap_or(unused))
}

fn boundaries(ty: Type) -> Vec<u64> {
    match ty {
        Type::Pred => vec![0, 1],
        Type::Count => integers::COUNTS.to_vec(),
        Type::Float(format) => floats::boundaries(format),
        Type::Pair(&element) => {
            // Each value meets a different one, so that swapped halves show.
            let values = boundaries(element).into_iter();
            values.circular_tuple_windows().map(|(low, high)| high << 16 | low).collect()
        }
        Type::Bytes(_) => {
            let values = integers::boundaries(8).into_iter().circular_tuple_windows();
            values
                .map(|(a, b, c, d)| (a << 24 | b << 16 | c << 8 | d) & low_bits(ty.bits()))
                .collect()
        }
        Type::Bits(bits) | Type::Unsigned(bits) | Type::Signed(bits) => integers::boundaries(bits),
    }
}
