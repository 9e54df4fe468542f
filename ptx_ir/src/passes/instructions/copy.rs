//! `cp.async`. Each copy is a load and a store, so it is complete before any wait for it.

use ptx_parser::instructions::copy::*;

use super::memory::pointer;
use crate::builder::Builder;
use crate::ir::{Operand, Ty, Value};
use crate::refusal::{Result, invalid};

pub(super) fn lower(b: &Builder, instruction: AsyncCopy<Operand>) -> Result<()> {
    let AsyncCopy::CopySmall(copy) = instruction else { return Ok(()) };
    let CopySmall { to, from, hint, cache: _, prefetch: _, target, source, size, valid, policy } =
        copy;
    let Operand::Constant { bits: size @ (4 | 8 | 16), .. } = size else {
        return Err(invalid(b.span(), "`cp.async` copies 4, 8 or 16 bytes"));
    };
    let (size, ty) = (size as u32, Ty::I32.times(size as u32 / 4));
    let (target, source) =
        (pointer(b, &target, Some(to), false)?, pointer(b, &source, Some(from), false)?);
    let (all, none) = (|| b.load(source, ty), || b.constant(ty, 0));
    // With the hint and only one further operand, that one is the policy.
    let mut valid = valid.map(|valid| b.read(&valid));
    let is_policy = |value: &mut Value| b.ty(*value) == Ty::I64 || b.as_constant(*value).is_some();
    if hint && policy.is_none() && valid.take_if(is_policy).is_none() {
        return Err(invalid(b.span(), "`.L2::cache_hint` needs a policy of 64 bits"));
    }
    let value = match valid {
        None => all(),
        Some(ignored) if b.ty(ignored) == Ty::BOOL => b.either(ignored, none, all),
        Some(count) => b.either(b.below(count, size), || first_bytes(b, source, count, ty), all),
    };
    b.store(target, value);
    Ok(())
}

/// Reads `count` bytes and no more, since memory may end there. The rest is zero.
fn first_bytes(b: &Builder, source: Value, count: Value, ty: Ty) -> Value {
    let (left, bits) = (b.mutable(count), b.mutable(b.constant(Ty::int(ty.bits()), 0)));
    b.repeat_while(
        || b.ne(b.get(left), 0),
        || {
            b.update(left, |left| b.sub(left, 1));
            let byte = b.load(b.advance(source, b.get(left)), Ty::int(8));
            b.update(bits, |bits| b.or(b.shl(bits, 8), b.fit(byte, ty.bits())));
        },
    );
    b.bitcast(b.get(bits), ty)
}
