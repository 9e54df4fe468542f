//! Comparisons.

use std::marker::PhantomData;

use super::kernel::{Env, LaneFunction, Value, lane_operations, operation};
use crate::machine::float::{F16, Float};
use crate::machine::isa::Operation;

/// A predicate's place in its list has a bit for each relation that satisfies it: less, equal,
/// greater and unordered.
const INTEGER_PREDICATES: &str = "f lt eq le gt ne ge t";
const FLOAT_PREDICATES: &str = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt t";

struct Compare<T>(PhantomData<T>);

impl<T: Value + PartialOrd> LaneFunction for Compare<T> {
    type Sources = (T, T);
    type Result = bool;

    #[inline(always)]
    fn apply(env: Env, (a, b): (T, T)) -> bool {
        let relation: u32 = match () {
            () if a < b => 1,
            () if a == b => 2,
            () if a > b => 4,
            () => 8,
        };
        relation & u32::from(env.parameter) != 0
    }
}

fn family<T: Value + PartialOrd>(suffix: &str, predicates: &str) -> Vec<Operation> {
    let declare = |(parameter, predicate)| Operation {
        parameter,
        ..operation::<Compare<T>>(&format!("v_cmp_{predicate}_{suffix}"), &[])
    };
    (0..).zip(predicates.split(' ')).map(declare).collect()
}

pub fn operations() -> Vec<Operation> {
    let classes = lane_operations! { env;
        v_cmp_class_f16[IgnoresDenormalMode](a: F16, classes: u16) -> bool = is_in_class(a, classes.into());
        v_cmp_class_f32[IgnoresDenormalMode](a: f32, classes: u32) -> bool = is_in_class(a, classes);
        v_cmp_class_f64[IgnoresDenormalMode](a: f64, classes: u32) -> bool = is_in_class(a, classes);
    };
    [
        family::<i16>("i16", INTEGER_PREDICATES),
        family::<u16>("u16", INTEGER_PREDICATES),
        family::<i32>("i32", INTEGER_PREDICATES),
        family::<u32>("u32", INTEGER_PREDICATES),
        family::<i64>("i64", INTEGER_PREDICATES),
        family::<u64>("u64", INTEGER_PREDICATES),
        family::<F16>("f16", FLOAT_PREDICATES),
        family::<f32>("f32", FLOAT_PREDICATES),
        family::<f64>("f64", FLOAT_PREDICATES),
        classes,
    ]
    .concat()
}

/// `classes` has a bit for signalling and quiet NaNs, then for each kind of number from -∞ to +∞.
#[inline(always)]
fn is_in_class<F: Float>(value: F, classes: u32) -> bool {
    let thresholds = [1, 1 << F::FRACTION_BITS, F::INFINITY];
    let size: u32 = thresholds.into_iter().map(|least| u32::from(value.magnitude() >= least)).sum();
    let class = match value.not_a_number() {
        true => u32::from(!value.is_signalling()),
        false if value.has_sign() => 5 - size,
        false => 6 + size,
    };
    classes >> class & 1 == 1
}
