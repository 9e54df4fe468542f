//! The atomic operations, which are the same in LDS and in global memory.

use super::span::Span;
use crate::machine::exec::vector::bits::signed_field;
use crate::machine::float::{F16, Float, brain_nearest};
use crate::machine::isa::{Instruction, Operand, Type};
use crate::machine::lanes::lanes_in;
use crate::machine::mode::Mode;
use crate::machine::wave::Wave;

/// One lane's values, zero-extended.
#[derive(Clone, Copy)]
struct Values {
    old: u64,
    data: u64,
    second: u64,
    bits: u32,
    mode: Mode,
}

pub struct Atomic {
    pub name: &'static str,
    /// The types for which it exists.
    pub elements: &'static str,
    pub has_two_operands: bool,
    pub is_float: bool,
    new_value: fn(Values) -> u64,
}

const fn integer(
    name: &'static str,
    elements: &'static str,
    new_value: fn(Values) -> u64,
) -> Atomic {
    Atomic { name, elements, has_two_operands: false, is_float: false, new_value }
}

const fn with_two_operands(name: &'static str, new_value: fn(Values) -> u64) -> Atomic {
    Atomic { has_two_operands: true, ..integer(name, "b32 b64", new_value) }
}

const fn float(name: &'static str, elements: &'static str, new_value: fn(Values) -> u64) -> Atomic {
    Atomic { is_float: true, ..integer(name, elements, new_value) }
}

pub static ATOMICS: &[Atomic] = &[
    integer("swap", "b32 b64", |it| it.data),
    integer("and", "b32 b64", |it| it.old & it.data),
    integer("or", "b32 b64", |it| it.old | it.data),
    integer("xor", "b32 b64", |it| it.old ^ it.data),
    integer("add", "u32 u64", |it| it.old.wrapping_add(it.data)),
    integer("sub", "u32 u64", |it| it.old.wrapping_sub(it.data)),
    integer("rsub", "u32 u64", |it| it.data.wrapping_sub(it.old)),
    integer("csub", "u32", |it| it.old.saturating_sub(it.data)),
    integer("cond_sub", "u32", |it| it.old.checked_sub(it.data).unwrap_or(it.old)),
    integer("inc", "u32 u64", |it| if it.old >= it.data { 0 } else { it.old + 1 }),
    integer("dec", "u32 u64", |it| it.old.wrapping_sub(1).min(it.data)),
    integer("min", "u32 u64", |it| it.old.min(it.data)),
    integer("max", "u32 u64", |it| it.old.max(it.data)),
    integer("min", "i32 i64", |it| it.signed(it.old).min(it.signed(it.data)) as u64),
    integer("max", "i32 i64", |it| it.signed(it.old).max(it.signed(it.data)) as u64),
    with_two_operands("cmpswap", |it| if it.old == it.second { it.data } else { it.old }),
    with_two_operands("cmpst", |it| if it.old == it.data { it.second } else { it.old }),
    with_two_operands("mskor", |it| it.old & !it.data | it.second),
    float("add", "f32", Values::float_sum),
    float("flushing_add", "f32", |it| Values { mode: Mode(0), ..it }.float_sum()),
    float("add", "f64", |it| (f64::with_bits(it.old) + f64::with_bits(it.data)).bits()),
    float("add_halves", "b32", |it| it.in_each_half(|a, b| F16(a).nearest_sum(F16(b)).0)),
    float("add_brains", "b32", |it| it.in_each_half(brain_sum)),
    float("min", "f32 f64", |it| it.float_extreme(|data, old| data.total_cmp(&old).is_lt())),
    float("max", "f32 f64", |it| it.float_extreme(|data, old| data.total_cmp(&old).is_gt())),
];

impl Values {
    fn signed(self, value: u64) -> i64 {
        signed_field(value as i64, self.bits)
    }

    /// It always rounds to nearest.
    fn float_sum(self) -> u64 {
        let flush =
            |value: f32, bit| if self.mode.departs_in(bit) { value.flushed() } else { value };
        let source = |bits| flush(f32::with_bits(bits), Mode::source_denormal_bit(Type::F32));
        flush(source(self.old) + source(self.data), Mode::result_denormal_bit(Type::F32)).bits()
    }

    fn in_each_half(self, combine: fn(u16, u16) -> u16) -> u64 {
        let half = |at: u32| combine((self.old >> at) as u16, (self.data >> at) as u16);
        u64::from(half(16)) << 16 | u64::from(half(0))
    }

    /// A number replaces a NaN, and never the other way round.
    fn float_extreme(self, replaces: fn(f64, f64) -> bool) -> u64 {
        let wide =
            |bits| if self.bits == 32 { f32::with_bits(bits).wide() } else { f64::with_bits(bits) };
        let (data, old) = (wide(self.data), wide(self.old));
        if !data.is_nan() && (old.is_nan() || replaces(data, old)) { self.data } else { self.old }
    }
}

/// An f32 has more than twice the bits, so rounding to it first does no harm.
fn brain_sum(a: u16, b: u16) -> u16 {
    let [a, b] = [a, b].map(|bits| f32::from_bits(u32::from(bits) << 16));
    brain_nearest(a + b) as u16
}

impl Atomic {
    /// Lanes go one after another, the lowest first.
    pub(super) fn execute(&self, wave: &mut Wave, instruction: &Instruction, span: &Span) {
        let Instruction { result, sources: [_, data, second, _], .. } = instruction;
        let bits = 32 * u32::from(data.dwords);
        for lane in lanes_in(span.lanes()) {
            let read = |operand: &Operand| {
                let words = (0..operand.dwords.into())
                    .rev()
                    .map(|word: u16| wave.vgpr(operand.vgpr() + word)[lane]);
                words.fold(0, |high, word| high << 32 | u64::from(word))
            };
            let values =
                Values { old: 0, data: read(data), second: read(second), bits, mode: wave.mode };
            let new_value = |old| (self.new_value)(Values { old, ..values });
            let old = span.update(lane, new_value);
            wave.port.changes += u64::from(values.signed(new_value(old)) != values.signed(old));
            for word in 0..u16::from(result.dwords) {
                wave.vgpr_mut(result.vgpr() + word)[lane] = (old >> (32 * word)) as u32;
            }
        }
    }
}
