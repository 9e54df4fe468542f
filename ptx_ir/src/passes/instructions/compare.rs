//! Comparison and selection.

use ptx_parser::Type;
use ptx_parser::instructions::compare::{
    self as ptx, Compare, Select, SelectBySign, Set, SetPredicate,
};
use ptx_parser::modifiers::BoolOp;

use super::bits::logic;
use super::float::promote;
use crate::builder::{Argument, Builder};
use crate::ir::Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
use crate::ir::{FloatMode, FloatOp, Operand, Ty, Value};
use crate::refusal::{Result, invalid};

pub(super) fn lower(b: &Builder, instruction: Compare<Operand>) -> Result<()> {
    match instruction {
        Compare::SetPredicate(SetPredicate { test, op, ftz, ty, p, q, a: x, b: y, c }) => {
            let combine = combiner(b, op, c)?;
            let lanes = b.lanes(compare(b, test, ftz, ty, b.read(&x), b.read(&y)));
            b.write(&p, combine(lanes[0]));
            if let Some(q) = q {
                b.write(&q, combine(if ty.is_packed() { lanes[1] } else { b.not(lanes[0]) }));
            }
        }
        Compare::Set(Set { test, op, ftz, to, ty, d, a: x, b: y, c }) => {
            let combine = combiner(b, op, c)?;
            // `.ftz` does not reach an f64, whatever the result's type.
            let ftz = ftz && ty != Type::F64;
            let truths = compare(b, test, ftz, ty, b.read(&x), b.read(&y));
            let truth = match to.is_float() {
                true => 1.0.typed(b, to.element().into()),
                false => (-1).typed(b, Ty::int(to.bits() / Ty::from(ty).lanes)),
            };
            b.write(&d, b.map_lanes(truths, |lane| b.select(combine(lane), truth, 0)));
        }
        Compare::Select(Select { ty: _, d, a: x, b: y, c }) => {
            b.write(&d, b.select(b.read(&c), b.read(&x), b.read(&y)));
        }
        Compare::SelectBySign(SelectBySign { ftz, ty: _, by, d, a: x, b: y, c }) => {
            let c = b.read(&c);
            let condition = compare(b, ptx::Comparison::Ge, ftz, by, c, b.like(c, 0));
            b.write(&d, b.select(condition, b.read(&x), b.read(&y)));
        }
    }
    Ok(())
}

/// What a comparison's truth is put through: the Boolean operator with its predicate, or nothing.
fn combiner(
    b: &Builder,
    op: Option<BoolOp>,
    c: Option<Operand>,
) -> Result<impl Fn(Value) -> Value> {
    if op.is_some() != c.is_some() {
        return Err(invalid(
            b.span(),
            "`.and`, `.or` or `.xor` and a last predicate operand go together",
        ));
    }
    let with = op.zip(c.map(|c| b.read(&c)));
    Ok(move |truth| with.map_or(truth, |(op, c)| b.binary(logic(op), truth, c)))
}

fn compare(b: &Builder, test: ptx::Comparison, ftz: bool, ty: Type, x: Value, y: Value) -> Value {
    use FloatOp::{EitherNan, Ordered, Unordered};
    use ptx::Comparison as Written;
    let op = match test {
        Written::Eq => Ordered(Eq),
        Written::Ne => Ordered(Ne),
        Written::Lt | Written::Lo => Ordered(Lt),
        Written::Le | Written::Ls => Ordered(Le),
        Written::Gt | Written::Hi => Ordered(Gt),
        Written::Ge | Written::Hs => Ordered(Ge),
        Written::Equ => Unordered(Eq),
        Written::Neu => Unordered(Ne),
        Written::Ltu => Unordered(Lt),
        Written::Leu => Unordered(Le),
        Written::Gtu => Unordered(Gt),
        Written::Geu => Unordered(Ge),
        Written::Num | Written::Nan => EitherNan,
    };
    if let (Ordered(comparison), false) = (op, ty.is_float()) {
        return b.compare(comparison, ty.into(), x, y);
    }
    let mode = if op == EitherNan { FloatMode::INDIFFERENT } else { FloatMode::with_ftz(ftz) };
    let truth = b.floats(mode).test(op, &[promote(b, x), promote(b, y)]);
    if test == Written::Num { b.not(truth) } else { truth }
}
