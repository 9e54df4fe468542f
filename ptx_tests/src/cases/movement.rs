//! `mov`, guards, and the rules for registers.

use itertools::{Itertools, iproduct};

use crate::expected::Expected;
use crate::form::{Form, INPUTS, OUTPUTS};
use crate::reference::float::{Mode, Operation};
use crate::reference::{Format, Rounding};
use crate::types::{B8, B16, B32, B64, PRED, SCALARS, Type, U32, low_bits};

pub fn forms() -> Vec<Form> {
    let copies = SCALARS.into_iter().chain([PRED]);
    let copies = copies.map(|ty| Form::elementwise(format!("mov.{ty}"), ty, 1, |[a, ..]| a));
    let splits = [(B16, B8), (B32, B16), (B32, B8), (B64, B32), (B64, B16)];
    let packing = splits.into_iter().flat_map(|(whole, part)| packing(whole, part));
    let vectors = iproduct!(SCALARS, [2, 4]).filter(|(ty, count)| ty.bits() * count <= 128);
    copies
        .chain(packing)
        .chain(vectors.map(vector))
        .chain(others())
        .chain(open_registers())
        .collect()
}

/// The first element is the lowest.
fn packing(whole: Type, part: Type) -> [Form; 2] {
    let count = (whole.bits() / part.bits()) as usize;
    let (parts, shift) = (vec![part; count], move |index: usize| index as u32 * part.bits());
    let [sources, destinations] = [INPUTS, OUTPUTS].map(|names| names[..count].iter().join(", "));
    [
        Form::statements(format!("mov.{whole} $d, {{{sources}}}"), &[whole], &parts, move |row| {
            [(0..count).map(|index| row[index] << shift(index)).sum::<u64>()]
        }),
        Form::statements(
            format!("mov.{whole} {{{destinations}}}, $a"),
            &parts,
            &[whole],
            move |[a, ..]| (0..count).map(move |index| a >> shift(index) & low_bits(part.bits())),
        ),
    ]
}

/// Into a vector register, to another, and out again, with a rotation in place on the way.
fn vector((ty, count): (Type, u32)) -> Form {
    let (mov, count) = (format!("mov.v{count}.{ty}"), count as usize);
    let [sources, destinations] = [INPUTS, OUTPUTS].map(|names| names[..count].iter().join(", "));
    let rotated = OUTPUTS[1..count].iter().chain(&OUTPUTS[..1]).join(", ");
    let text = format!(
        ".reg .v{count} .{ty} first, second; {mov} first, {{{sources}}}; {mov} second, first; \
         {mov} {{{destinations}}}, second; {mov} {{{destinations}}}, {{{rotated}}}"
    );
    let types = vec![ty; count];
    Form::statements(text, &types, &types, move |row| (1..=count).map(move |n| row[n % count]))
}

/// Special registers that the manual gives no value.
fn open_registers() -> [Form; 4] {
    [("%pm0", B32), ("%pm0_64", B64), ("%envreg1", B32), ("%reserved_smem_offset_0", B32)].map(
        |(name, ty)| {
            Form::statements(format!("mov.{ty} $d, {name}"), &[ty], &[B32], |_| {
                [Expected::Unspecified]
            })
        },
    )
}

fn others() -> Vec<Form> {
    vec![
        Form::statements(
            ".reg .b128 %x, %y; mov.b128 %x, {$a, $b}; mov.b128 %y, %x; mov.b128 {$d, $q, $r, $s}, %y",
            &[B32; 4],
            &[B64; 2],
            |[a, b, ..]| [a, a >> 32, b, b >> 32].map(|word| word & low_bits(32)),
        ),
        Form::statements("mov.b64 {_, $d}, $a", &[B32], &[B64], |[a, ..]| [a >> 32]),
        Form::statements("mov.b32 {$d, _}, $a", &[B16], &[B32], |[a, ..]| [a & 0xffff]),
        Form::statements(
            "mov.b32 %r0, $a; add.rn.f32 %r0, %r0, %r0; mov.b32 $d, %r0",
            &[B32],
            &[B32],
            |[a, ..]| [Operation::Add.expected(Format::F32, Mode::plain(Rounding::RN), [a; 4])],
        ),
        Form::statements(
            "mov.u32 $d, $a; mov.u32 $q, $a; @$c add.u32 $d, $d, $b; @!$c sub.u32 $q, $q, $b",
            &[U32; 2],
            &[U32, U32, PRED],
            |[a, b, c, _]| [a + b * c, a.wrapping_sub(b * (1 - c))].map(|sum| sum & low_bits(32)),
        ),
        // The guard is read before the instruction overwrites it.
        Form::statements(
            "mov.pred $d, $c; mov.pred $q, 0; @$d setp.lt.u32 $d|$q, $a, $b",
            &[PRED; 2],
            &[U32, U32, PRED],
            |[a, b, c, _]| [c == 1 && a < b, c == 1 && a >= b],
        ),
        // So is a source, although the first result replaces it.
        Form::statements(
            "mov.pred $d, $c; setp.lt.xor.u32 $d|$q, $a, $b, $d",
            &[PRED; 2],
            &[U32, U32, PRED],
            |[a, b, c, _]| [(a < b) != (c == 1), (a >= b) != (c == 1)],
        ),
    ]
}
