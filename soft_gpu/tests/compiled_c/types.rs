//! The types of operands and results: which values to try, and when two results agree.

use fastrand::Rng;

/// `struct Type` of `case.h`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Type {
    lane_bits: u32,
    lanes: u32,
    is_float: u32,
}

impl Type {
    /// Every pair of boundary values as `a` and `b`, then random operands.
    pub fn operands(self, count: usize) -> Vec<[u64; 3]> {
        let mut rng = Rng::with_seed(1);
        let edges = if self.is_float == 1 { self.float_edges() } else { self.integer_edges() };
        let pairs: Vec<_> =
            edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).collect();
        let mut lane = || {
            let mut triples: Vec<_> =
                pairs.iter().map(|&(a, b)| [a, b, edges[rng.usize(..edges.len())]]).collect();
            assert!(triples.len() < count);
            triples.resize_with(count, || [(); 3].map(|()| self.random(&mut rng)));
            // The lanes of a wave should differ, and a case may use only one thread's operands.
            rng.shuffle(&mut triples);
            triples
        };
        (0..self.lanes).fold(vec![[0; 3]; count], |packed, index| {
            let insert = |old: u64, new: u64| old | (new & self.mask()) << (index * self.lane_bits);
            let triples = packed.into_iter().zip(lane());
            triples.map(|(old, new)| [0, 1, 2].map(|i| insert(old[i], new[i]))).collect()
        })
    }

    /// Any NaN stands for any other. Other floats may be `ulps` apart, but two zeroes must have
    /// one sign.
    pub fn agree(self, got: u64, want: u64, ulps: u32) -> bool {
        let lane_agrees = |index: u32| {
            let [got, want] = [got, want].map(|it| it >> (index * self.lane_bits) & self.mask());
            let [got_size, want_size] = [got, want].map(|it| it & !self.sign());
            let same_sign = (got ^ want) & self.sign() == 0;
            match (got_size > self.infinity(), want_size > self.infinity()) {
                (false, false) if same_sign => got_size.abs_diff(want_size) <= ulps.into(),
                (false, false) => (1..=ulps.into()).contains(&(got_size + want_size)),
                (got_nan, want_nan) => got_nan && want_nan,
            }
        };
        got == want || self.is_float == 1 && (0..self.lanes).all(lane_agrees)
    }

    fn integer_edges(self) -> Vec<u64> {
        let powers = [1, 5, 7, 8, 15, 16, 23, 24, 31, 32, 63].into_iter();
        let powers = powers.filter(|&power| power < self.lane_bits).map(|power| 1_u64 << power);
        let near_powers = powers.flat_map(|it| [it - 1, it, it + 1, it.wrapping_neg()]);
        near_powers.chain([0, u64::MAX, u64::MAX / 3]).collect()
    }

    /// Exponents at the ends, around 1 and where integers run out, crossed with fractions.
    fn float_edges(self) -> Vec<u64> {
        let (bias, unit) = (self.bias(), 1 << self.fraction_bits());
        let integral = bias + u64::from(self.fraction_bits());
        let exponents = [0, 1, bias - 1, bias, bias + 1, integral, 2 * bias, 2 * bias + 1];
        let magnitudes = exponents.map(|it| [0, 1, unit / 2, unit - 1].map(|low| it * unit + low));
        magnitudes.as_flattened().iter().flat_map(|&it| [it, it | self.sign()]).collect()
    }

    fn random(self, rng: &mut Rng) -> u64 {
        let bits = rng.u64(..) & self.mask();
        if rng.u8(..3) == 0 {
            return bits;
        }
        if self.is_float == 0 {
            return (bits >> rng.u32(..self.lane_bits)) ^ if rng.bool() { u64::MAX } else { 0 };
        }
        // Moderate exponents make sums cancel, and short fractions make ties.
        let spread = if rng.bool() { 3 } else { self.bias().min(70) };
        let exponent = rng.u64(self.bias() - spread..=self.bias() + spread);
        let dropped = if rng.bool() { 0 } else { rng.u32(..self.fraction_bits()) };
        (bits & !self.infinity()) >> dropped << dropped | exponent << self.fraction_bits()
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.lane_bits)
    }

    fn sign(self) -> u64 {
        1 << (self.lane_bits - 1)
    }

    fn fraction_bits(self) -> u32 {
        match self.lane_bits {
            16 => 10,
            32 => 23,
            _ => 52,
        }
    }

    fn bias(self) -> u64 {
        (self.sign() >> self.fraction_bits()) / 2 - 1
    }

    fn infinity(self) -> u64 {
        (2 * self.bias() + 1) << self.fraction_bits()
    }
}

#[test]
fn results_agree_only_as_far_as_allowed() {
    let halves = Type { lane_bits: 16, lanes: 2, is_float: 1 };
    let (one, nan, infinity, minus_zero) = (0x3c00, 0x7e00, 0x7c00, 0x8000);
    assert!(halves.agree(one + 1, one, 1));
    assert!(halves.agree(nan, nan + 1, 0));
    assert!(!halves.agree(one + 2, one, 1));
    assert!(!halves.agree(infinity + 1, infinity, 1));
    assert!(!halves.agree(minus_zero, 0, 1));
    assert!(!halves.agree(one << 16 | nan, nan, 1));
    assert!(!Type { is_float: 0, ..halves }.agree(nan, nan + 1, 1));
}
