//! The scalar ALU.

use super::steps::Uniform;
use super::vector::bits::{leading_sign_bits, leading_zeros, ones, signed_field, trailing_zeros};
use super::{Flow, Handler, Lowering, Outcome, Steps};
use crate::machine::isa::{Action, EXEC, Instruction, Operand, Operation, Place, Type, VCC};
use crate::machine::wave::{Wave, sgpr_for};
use crate::machine::{Class, FaultKind};

/// What a scalar operation sees besides its sources.
struct Unit<'a> {
    wave: &'a mut Wave,
    result: u8,
}

/// Adds the step that gives `function` the two sources and writes its result.
fn lower<A: Scalar, B: Scalar, R: Scalar>(
    instruction: &Instruction,
    steps: &mut Steps,
    function: impl Fn(&mut Unit, A, B) -> R + Send + Sync + 'static,
) {
    let [a, b] = [0, 1].map(|slot| steps.uniform(&instruction.sources[slot], slot));
    let result = sgpr_for(&instruction.result);
    steps.push(move |wave, _| {
        let (a, b) = (A::read(&a, wave), B::read(&b, wave));
        function(&mut Unit { wave, result }, a, b).write(wave, result);
        Ok(())
    });
}

impl Unit<'_> {
    fn scc(&self) -> bool {
        self.wave.scc
    }

    fn old_result(&self) -> u64 {
        u64::from(self.wave.sgpr(self.result + 1)) << 32 | u64::from(self.wave.sgpr(self.result))
    }

    fn test(&mut self, outcome: bool) {
        self.wave.scc = outcome;
    }

    /// Sets SCC to the second of the pair.
    fn flag<T>(&mut self, (value, flag): (T, bool)) -> T {
        self.wave.scc = flag;
        value
    }

    /// Sets SCC to whether `value` is not zero.
    fn nonzero<T: Default + PartialEq>(&mut self, value: T) -> T {
        self.wave.scc = value != T::default();
        value
    }

    /// Sets SCC to whether the sum overflows.
    fn shift_and_add(&mut self, value: u32, by: u32, addend: u32) -> u32 {
        let sum = (u64::from(value) << by) + u64::from(addend);
        self.flag((sum as u32, sum >> 32 != 0))
    }

    /// Gives the old mask, and the new one. A 32-bit operation leaves EXEC's upper word alone.
    fn change_exec<T: Mask>(&mut self, combine: impl Fn(T) -> T) -> [T; 2] {
        let old = T::from_pair(self.wave.pair(EXEC));
        let new = self.nonzero(combine(old));
        new.write(self.wave, EXEC);
        [old, new]
    }

    fn write_exec<T: Mask>(&mut self, combine: impl Fn(T) -> T) -> T {
        self.change_exec(combine)[1]
    }

    fn save_exec<T: Mask>(&mut self, combine: impl Fn(T) -> T) -> T {
        self.change_exec(combine)[0]
    }
}

/// A bit for each lane of a wave.
trait Mask: Scalar + Copy + Default + PartialEq {
    fn from_pair(pair: u64) -> Self;
}

impl Mask for u32 {
    fn from_pair(pair: u64) -> Self {
        pair as Self
    }
}

impl Mask for u64 {
    fn from_pair(pair: u64) -> Self {
        pair
    }
}

/// A type that scalar operations take or give.
trait Scalar {
    const TYPE: Option<Type>;
    fn read(source: &Uniform, wave: &Wave) -> Self;
    fn write(self, wave: &mut Wave, register: u8);
}

macro_rules! scalar_types {
    ($($rust:ty => $ty:ident),*) => {$(
        impl Scalar for $rust {
            const TYPE: Option<Type> = Some(Type::$ty);
            #[inline(always)]
            fn read(source: &Uniform, wave: &Wave) -> Self {
                if Self::BITS == 32 { source.word(wave) as Self } else { source.pair(wave) as Self }
            }
            #[inline(always)]
            fn write(self, wave: &mut Wave, register: u8) {
                wave.set_sgpr(register, self as u32);
                if Self::BITS == 64 {
                    wave.set_sgpr(register.wrapping_add(1), (self as u64 >> 32) as u32);
                }
            }
        }
    )*};
}
scalar_types!(u32 => B32, i32 => I32, u64 => B64, i64 => I64);

impl Scalar for () {
    const TYPE: Option<Type> = None;
    fn read(_: &Uniform, _: &Wave) {}
    fn write(self, _: &mut Wave, _: u8) {}
}

/// Declares operations as `name(sources) -> result = expression;`. `$unit` names the [`Unit`].
macro_rules! scalar_operations {
    ($unit:ident; $($name:ident($a:ident: $a_type:ty $(, $b:ident: $b_type:ty)?) -> $result:ty = $body:expr;)*) => {
        vec![$({
            #[allow(unused_variables, unused_parens)]
            let lowering: Lowering = |instruction, steps| {
                lower(instruction, steps, |$unit, $a: $a_type, ($($b)?): ($($b_type)?)| -> $result { $body })
            };
            let sources = [<$a_type>::TYPE $(, <$b_type>::TYPE)?];
            declare(stringify!($name), <$result>::TYPE, &sources, Action::Steps(lowering))
        }),*]
    };
}

fn declare(
    name: &str,
    result: Option<Type>,
    sources: &[Option<Type>],
    action: Action,
) -> Operation {
    let sources: Vec<_> = sources.iter().flatten().copied().collect();
    Operation::new(name, Class::ScalarAlu, result, &sources, action)
}

pub fn operations() -> Vec<Operation> {
    [moves(), arithmetic(), logic(), bit_fields(), comparisons(), exec_masks(), relative_moves()]
        .concat()
}

fn moves() -> Vec<Operation> {
    scalar_operations! { s;
        s_mov_b32(a: i32) -> i32 = a;
        s_mov_b64(a: u64) -> u64 = a;
        s_cmov_b32(a: i32) -> i32 = if s.scc() { a } else { s.old_result() as i32 };
        s_cmov_b64(a: u64) -> u64 = if s.scc() { a } else { s.old_result() };
        s_cselect_b32(a: u32, b: u32) -> u32 = if s.scc() { a } else { b };
        s_cselect_b64(a: u64, b: u64) -> u64 = if s.scc() { a } else { b };
        s_sext_i32_i8(a: i32) -> i32 = (a as i8).into();
        s_sext_i32_i16(a: i32) -> i32 = (a as i16).into();
        s_pack_ll_b32_b16(a: u32, b: u32) -> u32 = b << 16 | a & 0xffff;
        s_pack_lh_b32_b16(a: u32, b: u32) -> u32 = b & !0xffff | a & 0xffff;
        s_pack_hl_b32_b16(a: u32, b: u32) -> u32 = b << 16 | a >> 16;
        s_pack_hh_b32_b16(a: u32, b: u32) -> u32 = b & !0xffff | a >> 16;
    }
}

fn arithmetic() -> Vec<Operation> {
    scalar_operations! { s;
        s_add_u32(a: u32, b: u32) -> u32 = s.flag(a.overflowing_add(b));
        s_sub_u32(a: u32, b: u32) -> u32 = s.flag(a.overflowing_sub(b));
        s_add_i32(a: i32, b: i32) -> i32 = s.flag(a.overflowing_add(b));
        s_sub_i32(a: i32, b: i32) -> i32 = s.flag(a.overflowing_sub(b));
        s_addc_u32(a: u32, b: u32) -> u32 = s.flag(a.carrying_add(b, s.scc()));
        s_subb_u32(a: u32, b: u32) -> u32 = s.flag(a.borrowing_sub(b, s.scc()));
        s_add_nc_u64(a: u64, b: u64) -> u64 = a.wrapping_add(b);
        s_sub_nc_u64(a: u64, b: u64) -> u64 = a.wrapping_sub(b);
        s_mul_u64(a: u64, b: u64) -> u64 = a.wrapping_mul(b);
        s_lshl1_add_u32(a: u32, b: u32) -> u32 = s.shift_and_add(a, 1, b);
        s_lshl2_add_u32(a: u32, b: u32) -> u32 = s.shift_and_add(a, 2, b);
        s_lshl3_add_u32(a: u32, b: u32) -> u32 = s.shift_and_add(a, 3, b);
        s_lshl4_add_u32(a: u32, b: u32) -> u32 = s.shift_and_add(a, 4, b);
        s_abs_i32(a: i32) -> i32 = s.nonzero(a.wrapping_abs());
        s_absdiff_i32(a: i32, b: i32) -> i32 = s.nonzero(a.wrapping_sub(b).wrapping_abs());
        s_min_i32(a: i32, b: i32) -> i32 = s.flag((a.min(b), a < b));
        s_min_u32(a: u32, b: u32) -> u32 = s.flag((a.min(b), a < b));
        s_max_i32(a: i32, b: i32) -> i32 = s.flag((a.max(b), a >= b));
        s_max_u32(a: u32, b: u32) -> u32 = s.flag((a.max(b), a >= b));
        s_mul_i32(a: i32, b: i32) -> i32 = a.wrapping_mul(b);
        s_mul_hi_u32(a: u32, b: u32) -> u32 = a.carrying_mul(b, 0).1;
        s_mul_hi_i32(a: i32, b: i32) -> i32 = ((i64::from(a) * i64::from(b)) >> 32) as i32;
    }
}

fn logic() -> Vec<Operation> {
    scalar_operations! { s;
        s_not_b32(a: u32) -> u32 = s.nonzero(!a);
        s_not_b64(a: u64) -> u64 = s.nonzero(!a);
        s_and_b32(a: u32, b: u32) -> u32 = s.nonzero(a & b);
        s_and_b64(a: u64, b: u64) -> u64 = s.nonzero(a & b);
        s_or_b32(a: u32, b: u32) -> u32 = s.nonzero(a | b);
        s_or_b64(a: u64, b: u64) -> u64 = s.nonzero(a | b);
        s_xor_b32(a: u32, b: u32) -> u32 = s.nonzero(a ^ b);
        s_xor_b64(a: u64, b: u64) -> u64 = s.nonzero(a ^ b);
        s_nand_b32(a: u32, b: u32) -> u32 = s.nonzero(!(a & b));
        s_nand_b64(a: u64, b: u64) -> u64 = s.nonzero(!(a & b));
        s_nor_b32(a: u32, b: u32) -> u32 = s.nonzero(!(a | b));
        s_nor_b64(a: u64, b: u64) -> u64 = s.nonzero(!(a | b));
        s_xnor_b32(a: u32, b: u32) -> u32 = s.nonzero(!(a ^ b));
        s_xnor_b64(a: u64, b: u64) -> u64 = s.nonzero(!(a ^ b));
        s_and_not1_b32(a: u32, b: u32) -> u32 = s.nonzero(a & !b);
        s_and_not1_b64(a: u64, b: u64) -> u64 = s.nonzero(a & !b);
        s_or_not1_b32(a: u32, b: u32) -> u32 = s.nonzero(a | !b);
        s_or_not1_b64(a: u64, b: u64) -> u64 = s.nonzero(a | !b);
        s_lshl_b32(a: u32, by: u32) -> u32 = s.nonzero(a.wrapping_shl(by));
        s_lshl_b64(a: u64, by: u32) -> u64 = s.nonzero(a.wrapping_shl(by));
        s_lshr_b32(a: u32, by: u32) -> u32 = s.nonzero(a.wrapping_shr(by));
        s_lshr_b64(a: u64, by: u32) -> u64 = s.nonzero(a.wrapping_shr(by));
        s_ashr_i32(a: i32, by: u32) -> i32 = s.nonzero(a.wrapping_shr(by));
        s_ashr_i64(a: i64, by: u32) -> i64 = s.nonzero(a.wrapping_shr(by));
    }
}

fn bit_fields() -> Vec<Operation> {
    scalar_operations! { s;
        s_bfe_u32(a: u32, at: u32) -> u32 = s.nonzero(a.wrapping_shr(at) & ones(width(at)) as u32);
        s_bfe_u64(a: u64, at: u32) -> u64 = s.nonzero(a.wrapping_shr(at) & ones(width(at)));
        s_bfe_i32(a: i32, at: u32) -> i32 = s.nonzero(signed_field(a.wrapping_shr(at).into(), width(at)) as i32);
        s_bfe_i64(a: i64, at: u32) -> i64 = s.nonzero(signed_field(a.wrapping_shr(at), width(at)));
        s_bfm_b32(count: u32, at: u32) -> u32 = (ones(count & 31) as u32).wrapping_shl(at);
        s_bfm_b64(count: u32, at: u32) -> u64 = ones(count & 63).wrapping_shl(at);
        s_brev_b32(a: u32) -> u32 = a.reverse_bits();
        s_brev_b64(a: u64) -> u64 = a.reverse_bits();
        s_ctz_i32_b32(a: u32) -> u32 = trailing_zeros(a.into());
        s_ctz_i32_b64(a: u64) -> u32 = trailing_zeros(a);
        s_ff0_i32_b32(a: u32) -> u32 = trailing_zeros((!a).into());
        s_ff0_i32_b64(a: u64) -> u32 = trailing_zeros(!a);
        s_clz_i32_u32(a: u32) -> u32 = leading_zeros(u64::from(a) << 32);
        s_clz_i32_u64(a: u64) -> u32 = leading_zeros(a);
        s_cls_i32(a: i32) -> u32 = leading_sign_bits(a);
        s_cls_i32_i64(a: i64) -> u32 = leading_zeros((a ^ a >> 63) as u64);
        s_bcnt0_i32_b32(a: u32) -> u32 = s.nonzero(a.count_zeros());
        s_bcnt0_i32_b64(a: u64) -> u32 = s.nonzero(a.count_zeros());
        s_bcnt1_i32_b32(a: u32) -> u32 = s.nonzero(a.count_ones());
        s_bcnt1_i32_b64(a: u64) -> u32 = s.nonzero(a.count_ones());
        s_bitset0_b32(at: u32) -> u32 = s.old_result() as u32 & !1u32.wrapping_shl(at);
        s_bitset0_b64(at: u32) -> u64 = s.old_result() & !1u64.wrapping_shl(at);
        s_bitset1_b32(at: u32) -> u32 = s.old_result() as u32 | 1u32.wrapping_shl(at);
        s_bitset1_b64(at: u32) -> u64 = s.old_result() | 1u64.wrapping_shl(at);
        s_bitreplicate_b64_b32(a: u32) -> u64 = regroup(a.into(), 1, 2);
        s_quadmask_b32(a: u32) -> u32 = s.nonzero(regroup(a.into(), 4, 1) as u32);
        s_quadmask_b64(a: u64) -> u64 = s.nonzero(regroup(a, 4, 1));
        s_wqm_b32(a: u32) -> u32 = s.nonzero(regroup(a.into(), 4, 4) as u32);
        s_wqm_b64(a: u64) -> u64 = s.nonzero(regroup(a, 4, 4));
    }
}

fn width(field: u32) -> u32 {
    field >> 16 & 127
}

/// Turns each group of `from` bits into `to` bits, all set if any was.
fn regroup(bits: u64, from: u32, to: u32) -> u64 {
    let groups = (0..64 / from.max(to)).filter(|group| bits >> (group * from) & ones(from) != 0);
    groups.fold(0, |result, group| result | ones(to) << (group * to))
}

fn comparisons() -> Vec<Operation> {
    scalar_operations! { s;
        s_cmp_eq_i32(a: i32, b: i32) -> () = s.test(a == b);
        s_cmp_lg_i32(a: i32, b: i32) -> () = s.test(a != b);
        s_cmp_gt_i32(a: i32, b: i32) -> () = s.test(a > b);
        s_cmp_ge_i32(a: i32, b: i32) -> () = s.test(a >= b);
        s_cmp_lt_i32(a: i32, b: i32) -> () = s.test(a < b);
        s_cmp_le_i32(a: i32, b: i32) -> () = s.test(a <= b);
        s_cmp_eq_u32(a: u32, b: u32) -> () = s.test(a == b);
        s_cmp_lg_u32(a: u32, b: u32) -> () = s.test(a != b);
        s_cmp_gt_u32(a: u32, b: u32) -> () = s.test(a > b);
        s_cmp_ge_u32(a: u32, b: u32) -> () = s.test(a >= b);
        s_cmp_lt_u32(a: u32, b: u32) -> () = s.test(a < b);
        s_cmp_le_u32(a: u32, b: u32) -> () = s.test(a <= b);
        s_cmp_eq_u64(a: u64, b: u64) -> () = s.test(a == b);
        s_cmp_lg_u64(a: u64, b: u64) -> () = s.test(a != b);
        s_bitcmp0_b32(a: u32, at: u32) -> () = s.test(a.wrapping_shr(at) & 1 == 0);
        s_bitcmp1_b32(a: u32, at: u32) -> () = s.test(a.wrapping_shr(at) & 1 == 1);
        s_bitcmp0_b64(a: u64, at: u32) -> () = s.test(a.wrapping_shr(at) & 1 == 0);
        s_bitcmp1_b64(a: u64, at: u32) -> () = s.test(a.wrapping_shr(at) & 1 == 1);
    }
}

fn exec_masks() -> Vec<Operation> {
    scalar_operations! { s;
        s_and_saveexec_b32(a: u32) -> u32 = s.save_exec::<u32>(|exec| a & exec);
        s_and_saveexec_b64(a: u64) -> u64 = s.save_exec::<u64>(|exec| a & exec);
        s_or_saveexec_b32(a: u32) -> u32 = s.save_exec::<u32>(|exec| a | exec);
        s_or_saveexec_b64(a: u64) -> u64 = s.save_exec::<u64>(|exec| a | exec);
        s_xor_saveexec_b32(a: u32) -> u32 = s.save_exec::<u32>(|exec| a ^ exec);
        s_xor_saveexec_b64(a: u64) -> u64 = s.save_exec::<u64>(|exec| a ^ exec);
        s_nand_saveexec_b32(a: u32) -> u32 = s.save_exec::<u32>(|exec| !(a & exec));
        s_nand_saveexec_b64(a: u64) -> u64 = s.save_exec::<u64>(|exec| !(a & exec));
        s_nor_saveexec_b32(a: u32) -> u32 = s.save_exec::<u32>(|exec| !(a | exec));
        s_nor_saveexec_b64(a: u64) -> u64 = s.save_exec::<u64>(|exec| !(a | exec));
        s_xnor_saveexec_b32(a: u32) -> u32 = s.save_exec::<u32>(|exec| !(a ^ exec));
        s_xnor_saveexec_b64(a: u64) -> u64 = s.save_exec::<u64>(|exec| !(a ^ exec));
        s_and_not0_saveexec_b32(a: u32) -> u32 = s.save_exec::<u32>(|exec| !a & exec);
        s_and_not0_saveexec_b64(a: u64) -> u64 = s.save_exec::<u64>(|exec| !a & exec);
        s_or_not0_saveexec_b32(a: u32) -> u32 = s.save_exec::<u32>(|exec| !a | exec);
        s_or_not0_saveexec_b64(a: u64) -> u64 = s.save_exec::<u64>(|exec| !a | exec);
        s_and_not1_saveexec_b32(a: u32) -> u32 = s.save_exec::<u32>(|exec| a & !exec);
        s_and_not1_saveexec_b64(a: u64) -> u64 = s.save_exec::<u64>(|exec| a & !exec);
        s_or_not1_saveexec_b32(a: u32) -> u32 = s.save_exec::<u32>(|exec| a | !exec);
        s_or_not1_saveexec_b64(a: u64) -> u64 = s.save_exec::<u64>(|exec| a | !exec);
        s_and_not0_wrexec_b32(a: u32) -> u32 = s.write_exec::<u32>(|exec| !a & exec);
        s_and_not0_wrexec_b64(a: u64) -> u64 = s.write_exec::<u64>(|exec| !a & exec);
        s_and_not1_wrexec_b32(a: u32) -> u32 = s.write_exec::<u32>(|exec| a & !exec);
        s_and_not1_wrexec_b64(a: u64) -> u64 = s.write_exec::<u64>(|exec| a & !exec);
    }
}

/// Moves whose source or destination is M0 registers beyond the one named.
fn relative_moves() -> Vec<Operation> {
    let from_relative: Handler = |wave, instruction, _| {
        let value = wave.scalar(&relative(wave, &instruction.sources[0])?);
        wave.set_scalar(&instruction.result, value);
        Ok(Flow::Next)
    };
    let to_relative: Handler = |wave, instruction, _| {
        wave.set_scalar(
            &relative(wave, &instruction.result)?,
            wave.scalar(&instruction.sources[0]),
        );
        Ok(Flow::Next)
    };
    [
        ("s_movrels_b32", u32::TYPE, from_relative),
        ("s_movrels_b64", u64::TYPE, from_relative),
        ("s_movreld_b32", u32::TYPE, to_relative),
        ("s_movreld_b64", u64::TYPE, to_relative),
    ]
    .map(|(name, ty, handler)| declare(name, ty, &[ty], Action::Special(handler)))
    .into()
}

fn relative(wave: &Wave, named: &Operand) -> Outcome<Operand> {
    let first = wave.m0().saturating_add(named.index.into());
    let registers = first..first.saturating_add(named.dwords.into());
    if named.place != Place::Scalar || registers.end > VCC.into() {
        return Err(FaultKind::Unsupported(format!("relative access to s{first}")).into());
    }
    registers.into_iter().try_for_each(|register| wave.check_register(register, None))?;
    Ok(Operand { index: first as u8, ..*named })
}
