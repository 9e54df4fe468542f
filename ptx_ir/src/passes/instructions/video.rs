//! Video instructions. They compute in integers wide enough for the manual's intermediate results,
//! and LLVM narrows those where it can.

use ptx_parser::Type;
use ptx_parser::instructions::video::*;
use ptx_parser::modifiers::Overflow;

use crate::builder::Builder;
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{Comparison, IntOp, Operand, Signedness, Ty, Value};
use crate::refusal::{Result, invalid, unsupported};

pub(super) fn lower(b: &Builder, instruction: Video<Operand>) -> Result<()> {
    match instruction {
        Video::Scalar(Scalar { opcode, to, a_type, b_type, sat, mode, then, d, a, b: y, c }) => {
            let (x, mut y) = (part(b, &a, a_type)?, part(b, &y, b_type)?);
            match mode {
                Some(Overflow::Clamp) => y = b.at_most(y, 32),
                Some(Overflow::Wrap) => y = b.and(y, 31),
                None => {}
            }
            let mut result = wrap(b, arithmetic(b, opcode, x, y), 34);
            if sat {
                result = b.saturate(result, Selection::of(&d).width, to.into());
            }
            finish(b, result, to, then, &d, c.as_ref())
        }
        Video::Compare(Compare {
            opcode: VideoOpcode::Set,
            a_type,
            b_type,
            test,
            then,
            d,
            a,
            b: y,
            c,
        }) => {
            let result = compare(b, test, part(b, &a, a_type)?, part(b, &y, b_type)?);
            finish(b, result, Type::U32, then, &d, c.as_ref())
        }
        Video::Compare(Compare { opcode, a_type, b_type, test, then, d, a, b: y, c }) => {
            let c = c.expect("`vset2` and `vset4` have four operands");
            let operands =
                Parts { width: width(opcode), sources: [(a, a_type), (y, b_type)], c, d };
            operands.apply(b, then.is_some(), |x, y| compare(b, test, x, y))
        }
        Video::Parallel(Parallel { opcode, to, a_type, b_type, sat, add, d, a, b: y, c }) => {
            let width = width(opcode);
            Parts { width, sources: [(a, a_type), (y, b_type)], c, d }.apply(b, add, |x, y| {
                let result = arithmetic(b, opcode, x, y);
                if sat { b.saturate(result, width, to.into()) } else { result }
            })
        }
        // The sign of the result follows from the sources, whatever the first type says.
        Video::MultiplyAdd(MultiplyAdd {
            to: _,
            a_type,
            b_type,
            po,
            sat,
            scale,
            d,
            a,
            b: y,
            c,
        }) => {
            let negates_product = Selection::of(&a).negated != Selection::of(&y).negated;
            let negates_c = Selection::of(&c).negated;
            if u8::from(po) + u8::from(negates_product) + u8::from(negates_c) > 1 {
                return Err(invalid(
                    b.span(),
                    "`.po`, `-c` and a negated product exclude each other",
                ));
            }
            let is_signed =
                a_type.is_signed() || b_type.is_signed() || negates_product || negates_c;
            let sign = if is_signed { Signed } else { Unsigned };
            let wide = |value| b.resize(value, 128, Signed);
            let product = b.mul(wide(part(b, &a, a_type)?), wide(part(b, &y, b_type)?));
            let c = b.read(whole(b, &c)?);
            let sum = b.add(
                if negates_product { b.not(product) } else { product },
                b.resize(if negates_c { b.not(c) } else { c }, 128, sign),
            );
            let sum = b.add(sum, u32::from(po || negates_product || negates_c));
            let dropped = scale.map_or(0, |scale| if scale == Scale::Shr7 { 7 } else { 15 });
            let scaled = b.binary(IntOp::Shr(Signed), sum, dropped);
            b.write(
                whole(b, &d)?,
                b.fit(if sat { b.saturate(scaled, 32, sign) } else { scaled }, 32),
            );
            Ok(())
        }
    }
}

#[derive(Clone, Copy)]
struct Selection<'a> {
    whole: &'a Operand,
    negated: bool,
    width: u32,
    picks: &'a [u32],
}

impl<'a> Selection<'a> {
    fn of(operand: &'a Operand) -> Self {
        let &Operand::Selected { ref whole, negated, width, ref picks } = operand else {
            unreachable!("every operand of a video instruction is declared `Selected`")
        };
        Self { whole, negated, width, picks }
    }

    /// Where the one part that it picks begins.
    fn start(self, b: &Builder) -> Result<u32> {
        match *self.picks {
            [] => Ok(0),
            [only] if only * self.width < 32 => Ok(only * self.width),
            _ => Err(wrong_selector(b)),
        }
    }
}

fn wrong_selector(b: &Builder) -> ptx_parser::Diagnostic {
    invalid(b.span(), "an operand has a selector that the instruction does not allow there")
}

/// An operand that may have no selector.
fn whole<'a>(b: &Builder, operand: &'a Operand) -> Result<&'a Operand> {
    let selection = Selection::of(operand);
    if selection.picks.is_empty() { Ok(selection.whole) } else { Err(wrong_selector(b)) }
}

/// The part that a scalar instruction's operand picks, as an i64.
fn part(b: &Builder, operand: &Operand, ty: Type) -> Result<Value> {
    let selection = Selection::of(operand);
    let bits = b.fit(b.shr(b.read(selection.whole), selection.start(b)?), selection.width);
    Ok(b.resize(bits, 64, ty.into()))
}

/// An i64 as a signed number of `width` bits would hold it.
fn wrap(b: &Builder, value: Value, width: u32) -> Value {
    b.binary(IntOp::Shr(Signed), b.shl(value, 64 - width), 64 - width)
}

/// The bits of each part that an instruction works on at once.
fn width(opcode: VideoOpcode) -> u32 {
    if opcode.word().ends_with('2') { 16 } else { 8 }
}

fn arithmetic(b: &Builder, opcode: VideoOpcode, x: Value, y: Value) -> Value {
    use VideoOpcode::*;
    match opcode {
        Add | Add2 | Add4 => b.add(x, y),
        Sub | Sub2 | Sub4 => b.sub(x, y),
        Distance | Distance2 | Distance4 => b.int(IntOp::Abs, &[b.sub(x, y)]),
        Min | Min2 | Min4 => b.binary(IntOp::Min(Signed), x, y),
        Max | Max2 | Max4 => b.binary(IntOp::Max(Signed), x, y),
        Shl => b.shl(x, y),
        Shr => b.binary(IntOp::Shr(Signed), x, y),
        // A tie goes away from zero.
        Average2 | Average4 => {
            let sum = b.add(x, y);
            b.binary(IntOp::Shr(Signed), b.select(b.is_negative(sum), sum, b.add(sum, 1)), 1)
        }
        Set | Set2 | Set4 => unreachable!("comparisons are declared apart"),
    }
}

/// 1 or 0.
fn compare(b: &Builder, test: VideoTest, x: Value, y: Value) -> Value {
    let test = match test {
        VideoTest::Eq => Comparison::Eq,
        VideoTest::Ne => Comparison::Ne,
        VideoTest::Lt => Comparison::Lt,
        VideoTest::Le => Comparison::Le,
        VideoTest::Gt => Comparison::Gt,
        VideoTest::Ge => Comparison::Ge,
    };
    b.fit(b.compare(test, Signed, x, y), b.ty(x).width())
}

/// Combines a scalar result with `c`, or merges it into `c`, and writes it.
fn finish(
    b: &Builder,
    result: Value,
    to: Type,
    then: Option<Secondary>,
    d: &Operand,
    c: Option<&Operand>,
) -> Result<()> {
    let d = Selection::of(d);
    let c = c.map(|c| whole(b, c)).transpose()?.map(|c| b.read(c));
    let result = match (then, d.width, c) {
        (None, 32, _) => result,
        (Some(then), 32, Some(c)) => {
            let op = match then {
                Secondary::Add => IntOp::Add,
                Secondary::Min => IntOp::Min(Signed),
                Secondary::Max => IntOp::Max(Signed),
            };
            b.binary(op, wrap(b, result, 33), b.resize(c, 64, to.into()))
        }
        (None, width, Some(c)) => merge(b, c, b.fit(result, 32), d.start(b)?, width),
        (_, _, None) => {
            return Err(invalid(
                b.span(),
                "combining or merging the result needs a fourth operand",
            ));
        }
        (Some(_), ..) => return Err(unsupported(b.span(), "both combining and merging a result")),
    };
    b.write(d.whole, b.fit(result, 32));
    Ok(())
}

fn merge(b: &Builder, into: Value, part: Value, start: u32, width: u32) -> Value {
    let field = ((1_u32 << width) - 1) << start;
    b.or(b.and(into, !field), b.and(b.shl(part, start), field))
}

/// The operands of an instruction that works on all halves or bytes at once.
struct Parts {
    width: u32,
    sources: [(Operand, Type); 2],
    c: Operand,
    d: Operand,
}

impl Parts {
    /// Adds the results that `d` selects to `c`, or puts them in their places in `c`.
    fn apply(&self, b: &Builder, adds: bool, op: impl Fn(Value, Value) -> Value) -> Result<()> {
        let count = 32 / self.width;
        let split = |(operand, _): &(Operand, Type)| {
            b.lanes(
                b.bitcast(b.read(Selection::of(operand).whole), Ty::int(self.width).times(count)),
            )
        };
        let pool: Vec<_> = self.sources.iter().flat_map(split).collect();
        let picks = |operand, first: u32| match Selection::of(operand) {
            Selection { picks: [], .. } => Ok(Vec::from_iter(first..first + count)),
            Selection { width, picks, .. } if width == self.width => {
                Ok(picks.iter().rev().copied().collect())
            }
            _ => Err(wrong_selector(b)),
        };
        let [(x, x_type), (y, y_type)] = &self.sources;
        let (x, y, places) = (picks(x, 0)?, picks(y, count)?, picks(&self.d, 0)?);
        if x.len() + y.len() != 2 * count as usize || places.iter().any(|&place| place >= count) {
            return Err(wrong_selector(b));
        }

        let widen = |pick: u32, ty: &Type| b.resize(pool[pick as usize], 32, Signedness::from(*ty));
        let mut total = b.read(whole(b, &self.c)?);
        for place in (0..count).filter(|place| places.contains(place)) {
            let result = op(widen(x[place as usize], x_type), widen(y[place as usize], y_type));
            total = match adds {
                true => b.add(total, result),
                false => merge(b, total, result, place * self.width, self.width),
            };
        }
        b.write(Selection::of(&self.d).whole, total);
        Ok(())
    }
}
