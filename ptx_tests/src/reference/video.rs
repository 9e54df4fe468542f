//! The video instructions, which compute on the bytes and halves of 32-bit registers.

use crate::expected::Expected;
use crate::types::{S32, Type, U32, low_bits};

/// The bits of a register that a scalar selector picks.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// With its dot, or empty.
    pub name: &'static str,
    start: u32,
    width: u32,
}

impl Part {
    pub const WORD: Part = Part { name: "", start: 0, width: 32 };
    pub const NARROW: [Part; 6] = [
        Part { name: ".b0", start: 0, width: 8 },
        Part { name: ".b1", start: 8, width: 8 },
        Part { name: ".b2", start: 16, width: 8 },
        Part { name: ".b3", start: 24, width: 8 },
        Part { name: ".h0", start: 0, width: 16 },
        Part { name: ".h1", start: 16, width: 16 },
    ];

    pub fn read(self, ty: Type, register: u64) -> i128 {
        ty.resized(self.width).value(register >> self.start)
    }

    fn merge(self, value: i128, register: u64) -> u64 {
        let mask = low_bits(self.width) << self.start;
        (value as u64) << self.start & mask | register & !mask
    }
}

pub type Operation = fn(i128, i128) -> i128;

pub const ARITHMETIC: [(&str, Operation); 5] = [
    ("vadd", |a, b| a + b),
    ("vsub", |a, b| a - b),
    ("vabsdiff", |a, b| (a - b).abs()),
    ("vmin", i128::min),
    ("vmax", i128::max),
];

/// Halves round away from zero.
pub const AVERAGE: (&str, Operation) = ("vavrg", |a, b| (a + b + i128::from(a + b >= 0)) >> 1);

pub const SHIFTS: [(&str, &str, Operation); 4] = [
    ("vshl", ".clamp", |a, b| a << b.min(32)),
    ("vshl", ".wrap", |a, b| a << (b % 32)),
    ("vshr", ".clamp", |a, b| a >> b.min(32)),
    ("vshr", ".wrap", |a, b| a >> (b % 32)),
];

pub const COMPARISONS: [(&str, Operation); 6] = [
    ("eq", |a, b| (a == b).into()),
    ("ne", |a, b| (a != b).into()),
    ("lt", |a, b| (a < b).into()),
    ("le", |a, b| (a <= b).into()),
    ("gt", |a, b| (a > b).into()),
    ("ge", |a, b| (a >= b).into()),
];

/// What a scalar instruction does with its intermediate result and `c`.
#[derive(Clone, Copy)]
pub enum Finish {
    Nothing,
    Combine(&'static str, Operation),
    Merge(Part),
}

impl Finish {
    pub const COMBINATIONS: [Finish; 3] = [
        Finish::Combine(".add", |value, c| value + c),
        Finish::Combine(".min", i128::min),
        Finish::Combine(".max", i128::max),
    ];

    /// The manual types the intermediate result as 34 bits, and as 33 on its way to the second
    /// operation, without saying that it is cut. Where that matters, each reading is allowed.
    pub fn expected(self, ty: Type, saturate: bool, exact: i128, c: u64) -> Expected {
        let cut = |bits, value: i128| Type::Signed(bits).value(value as u64);
        let width = if let Finish::Merge(part) = self { part.width } else { 32 };
        let clamp = |value| if saturate { ty.resized(width).saturate(value) } else { value };
        let finish = |value: i128| {
            Expected::Bits(match self {
                Finish::Nothing => ty.wrap(value),
                Finish::Combine(_, operation) => ty.wrap(operation(value, ty.value(c))),
                Finish::Merge(part) => part.merge(value, c),
            })
        };
        let narrow = clamp(cut(34, exact));
        finish(clamp(exact)).or(finish(narrow)).or(finish(cut(33, narrow)))
    }
}

/// The modifiers and the signs of `vmad`.
#[derive(Clone, Copy, Debug)]
pub struct MultiplyAdd {
    pub signed_factor: bool,
    pub negate_product: bool,
    pub negate_addend: bool,
    pub plus_one: bool,
    pub shift: u32,
    pub saturate: bool,
}

impl MultiplyAdd {
    /// The manual's prose takes a `c` that is subtracted from an unsigned product for unsigned, and
    /// its pseudocode for signed. Both are allowed.
    pub fn expected(self, product: i128, c: u64) -> Expected {
        let signed_if = |signed| if signed { S32 } else { U32 };
        let signed_product = self.signed_factor || self.negate_product;
        let result_type = signed_if(signed_product || self.negate_addend);
        let negate_if = |negate, value: i128| if negate { -value } else { value };
        let with_addend = |ty: Type| {
            let sum = negate_if(self.negate_product, product)
                + negate_if(self.negate_addend, ty.value(c))
                + i128::from(self.plus_one);
            let scaled = sum >> self.shift;
            Expected::Bits(U32.wrap(if self.saturate {
                result_type.saturate(scaled)
            } else {
                scaled
            }))
        };
        with_addend(result_type).or(with_addend(signed_if(signed_product)))
    }
}

/// An instruction on two halves or four bytes at once.
#[derive(Clone, Debug)]
pub struct Parallel {
    pub operation: Operation,
    /// The types of `d`, `a` and `b`.
    pub types: [Type; 3],
    pub saturate: bool,
    pub accumulate: bool,
    /// For each position from the lowest, the elements of the pair `b:a` that are its operands.
    pub sources: Vec<[u32; 2]>,
    /// One bit for each position that takes part.
    pub mask: u32,
}

impl Parallel {
    pub fn result(&self, a: u64, b: u64, c: u64) -> u64 {
        let width = 32 / self.sources.len() as u32;
        let [to, a_type, b_type] = self.types.map(|ty| ty.resized(width));
        let mut result = c;
        for (position, sources) in std::iter::zip(0.., &self.sources) {
            let [x, y] = sources.map(|element| (b << 32 | a) >> (element * width));
            let exact = (self.operation)(a_type.value(x), b_type.value(y));
            let value = if self.saturate { to.saturate(exact) } else { exact };
            result = match (self.mask >> position & 1, self.accumulate) {
                (0, _) => result,
                (_, true) => U32.wrap(i128::from(result) + value),
                (_, false) => {
                    Part { name: "", start: position * width, width }.merge(value, result)
                }
            };
        }
        result
    }
}
