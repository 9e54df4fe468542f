//! Shifts, bit fields and permutations, mostly one bit at a time.

use crate::types::{Type, low_bits};

fn bit(value: u64, index: u64) -> bool {
    value >> index & 1 == 1
}

fn from_bits(width: u32, bit_at: impl Fn(u64) -> bool) -> u64 {
    (0..u64::from(width)).map(|index| u64::from(bit_at(index)) << index).sum()
}

pub fn shl(ty: Type, a: u64, amount: u64) -> u64 {
    ty.wrap(i128::from(a) << amount.min(ty.bits().into()))
}

pub fn shr(ty: Type, a: u64, amount: u64) -> u64 {
    ty.wrap(ty.value(a) >> amount.min(ty.bits().into()))
}

/// What `.clamp` and `.wrap` make of an amount.
pub fn limit(clamp: bool, amount: u64) -> u64 {
    if clamp { amount.min(32) } else { amount % 32 }
}

/// `shf`, with an amount of at most 32.
pub fn funnel_shift(left: bool, low: u64, high: u64, amount: u64) -> u64 {
    let pair = high << 32 | low;
    if left { pair << amount >> 32 } else { pair >> amount & low_bits(32) }
}

pub fn bfind(ty: Type, shift_amount: bool, a: u64) -> u64 {
    let value = ty.value(a);
    let position = if value < 0 { !value } else { value }.checked_ilog2();
    let found = position.map(|at| if shift_amount { ty.bits() - 1 - at } else { at });
    found.unwrap_or(u32::MAX).into()
}

pub fn brev(ty: Type, a: u64) -> u64 {
    a.reverse_bits() >> (64 - ty.bits())
}

/// The position or length of a field. The manual restricts both to 255 and reads eight bits;
/// NVIDIA's hardware is reported to read them all in the 64-bit forms.
fn field_operand(ty: Type, operand: u64) -> u64 {
    if ty.bits() == 64 { operand } else { operand & 0xff }
}

pub fn bfe(ty: Type, a: u64, position: u64, length: u64) -> u64 {
    let [position, length] = [position, length].map(|operand| field_operand(ty, operand));
    let top = u64::from(ty.bits()) - 1;
    let fill = ty.is_signed() && length > 0 && bit(a, (position + length - 1).min(top));
    from_bits(ty.bits(), |i| {
        if i < length && position + i <= top { bit(a, position + i) } else { fill }
    })
}

pub fn bfi(ty: Type, field: u64, base: u64, position: u64, length: u64) -> u64 {
    let [position, length] = [position, length].map(|operand| field_operand(ty, operand));
    let place = position..position + length;
    from_bits(
        ty.bits(),
        |i| if place.contains(&i) { bit(field, i - position) } else { bit(base, i) },
    )
}

/// `bmsk`, with operands of at most 32.
pub fn bmsk(position: u64, width: u64) -> u64 {
    from_bits(32, |i| (position..position + width).contains(&i))
}

/// `szext`, with a width of at most 32.
pub fn szext(ty: Type, a: u64, width: u64) -> u64 {
    if width == 0 { 0 } else { ty.wrap(ty.resized(width as u32).value(a)) }
}

pub fn lop3(table: u8, a: u64, b: u64, c: u64) -> u64 {
    from_bits(32, |i| bit(table.into(), 4 * (a >> i & 1) + 2 * (b >> i & 1) + (c >> i & 1)))
}

/// The selectors for which each mode of `prmt` stands, by the low two bits of `c`.
pub const PRMT_MODES: [(&str, [u64; 4]); 6] = [
    ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
    ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
    ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
    ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
    ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
    ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
];

pub fn prmt(a: u64, b: u64, selectors: u64) -> u64 {
    from_bits(32, |i| {
        let selector = selectors >> (i / 8 * 4);
        let within_byte = if bit(selector, 3) { 7 } else { i % 8 };
        bit(b << 32 | a, (selector & 7) * 8 + within_byte)
    })
}

/// `fns`: the base counts as the first place, and an offset of 0 looks only there.
pub fn find_nth_set(mask: u64, base: u64, offset: i128) -> u64 {
    let places: Vec<u64> = match offset.signum() {
        0 => vec![base],
        1 => (base..32).collect(),
        _ => (0..=base).rev().collect(),
    };
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    places.into_iter().filter(|&place| bit(mask, place)).nth(skipped).unwrap_or(u32::MAX.into())
}
