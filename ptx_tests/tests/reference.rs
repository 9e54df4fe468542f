//! Holds the reference model to witnesses of its own: worked examples, and the host's arithmetic.

use std::cmp::Ordering;

use ptx_tests::cases::{Cases, examples};
use ptx_tests::expected::Expected;
use ptx_tests::form::{Form, Row};
use ptx_tests::inputs::Inputs;
use ptx_tests::reference::Format;
use ptx_tests::reference::approximate::Function;
use ptx_tests::runner::Sweep;
use ptx_tests::types::F32;

thread_local! {
    static FORMS: Vec<Form> = Cases::all().forms;
}

fn form(opcode: &str) -> Form {
    let found = FORMS.with(|forms| forms.iter().find(|form| form.opcode() == opcode).cloned());
    found.unwrap_or_else(|| panic!("there is no {opcode}"))
}

fn first_output(form: &Form, row: Row) -> Expected {
    form.expected(&[row], 0).remove(0)
}

#[test]
fn the_model_agrees_with_the_worked_examples() {
    for example in examples::all() {
        let expected = first_output(&form(example.opcode), example.inputs);
        let exact = expected == Expected::Bits(example.result);
        let approximate = example.opcode.contains(".approx") || example.opcode.contains(".full");
        assert!(
            exact || approximate && expected.allows(example.result),
            "{} of {:x?} gives {expected}",
            example.opcode,
            example.inputs
        );
    }
}

fn agrees(opcode: &str, host: impl Fn(Row) -> Expected) {
    let form = form(opcode);
    for row in Inputs::new(1, opcode).rows(&form.inputs, 1000) {
        assert_eq!(first_output(&form, row), host(row), "{opcode} of {row:x?}");
    }
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

fn from_single(value: f32) -> Expected {
    Expected::float(Format::F32, value.to_bits().into())
}

fn from_double(value: f64) -> Expected {
    Expected::float(Format::F64, value.to_bits())
}

#[test]
fn rounding_to_nearest_agrees_with_the_host() {
    macro_rules! in_both_formats {
        ($($name:literal: |$a:pat_param, $b:pat_param, $c:pat_param| $value:expr;)*) => {$(
            agrees(concat!($name, ".rn.f32"), |row| {
                let [$a, $b, $c, _] = row.map(single);
                from_single($value)
            });
            agrees(concat!($name, ".rn.f64"), |row| {
                let [$a, $b, $c, _] = row.map(f64::from_bits);
                from_double($value)
            });
        )*};
    }
    in_both_formats! {
        "add": |a, b, _| a + b;
        "sub": |a, b, _| a - b;
        "mul": |a, b, _| a * b;
        "div": |a, b, _| a / b;
        "fma": |a, b, c| a.mul_add(b, c);
        "rcp": |a, _, _| a.recip();
        "sqrt": |a, _, _| a.sqrt();
    }
}

#[test]
fn conversions_agree_with_the_host() {
    agrees("cvt.rn.f32.f64", |[a, ..]| from_single(f64::from_bits(a) as f32));
    agrees("cvt.f64.f32", |[a, ..]| from_double(single(a).into()));
    agrees("cvt.rn.f32.u64", |[a, ..]| from_single(a as f32));
    agrees("cvt.rn.f64.s64", |[a, ..]| from_double(a as i64 as f64));
    agrees("cvt.rni.f32.f32", |[a, ..]| from_single(single(a).round_ties_even()));
    agrees("cvt.rmi.f64.f64", |[a, ..]| from_double(f64::from_bits(a).floor()));
    agrees("cvt.rzi.s32.f32", |[a, ..]| u64::from(single(a) as i32 as u32).into());
    agrees("cvt.rpi.u16.f32", |[a, ..]| u64::from(single(a).ceil() as u16).into());
}

/// The host rounds to nearest; how the exact result compares with that gives the other modes.
#[test]
fn directed_rounding_agrees_with_the_host() {
    type Nearest = fn(f32, f32) -> f32;
    type Exact = fn(f64, f64, f64) -> Option<Ordering>;
    // Products of two singles are exact in a double.
    let operations: [(&str, Nearest, Exact); 3] = [
        ("mul", |a, b| a * b, |a, b, nearest| (a * b).partial_cmp(&nearest)),
        ("div", |a, b| a / b, |a, b, nearest| (a * b.signum()).partial_cmp(&(nearest * b.abs()))),
        ("sqrt", |a, _| a.sqrt(), |a, _, nearest| a.partial_cmp(&(nearest * nearest))),
    ];
    for (name, round_to_nearest, compare_exact) in operations {
        for mode in ["rz", "rm", "rp"] {
            agrees(&format!("{name}.{mode}.f32"), |row| {
                let [a, b, ..] = row.map(single);
                let nearest = round_to_nearest(a, b);
                let downward = mode == "rm" || mode == "rz" && nearest.is_sign_positive();
                from_single(match compare_exact(a.into(), b.into(), nearest.into()) {
                    Some(Ordering::Less) if downward => nearest.next_down(),
                    Some(Ordering::Greater) if !downward => nearest.next_up(),
                    _ => nearest,
                })
            });
        }
    }
}

#[test]
fn mpfr_agrees_with_the_host() {
    let functions = [
        (Function::Rcp, f64::recip as fn(f64) -> f64),
        (Function::Sqrt, f64::sqrt),
        (Function::Rsqrt, |x| x.sqrt().recip()),
        (Function::Sin, f64::sin),
        (Function::Cos, f64::cos),
        (Function::Lg2, f64::log2),
        (Function::Ex2, f64::exp2),
        (Function::Tanh, f64::tanh),
    ];
    for (function, host) in functions {
        for [a, ..] in Inputs::new(1, "functions").rows(&[F32], 1000) {
            let x = single(a).into();
            let [ours, theirs] = [function.evaluate(Format::F32, x), host(x)].map(|y| y as f32);
            let close = ours.to_bits().abs_diff(theirs.to_bits()) <= 1;
            assert!(close || ours.is_nan() && theirs.is_nan(), "{function:?} of {x}: {ours}");
        }
    }
}

/// Results are tried at every small distance from the right one, and around each bound.
#[test]
fn a_screen_passes_most_right_results_and_no_wrong_one() {
    let sweeps = [
        (Sweep::Sqrt, Function::Sqrt),
        (Sweep::Rcp, Function::Rcp),
        (Sweep::Ex2, Function::Ex2),
        (Sweep::Lg2, Function::Lg2),
        (Sweep::Tanh, Function::Tanh),
    ];
    let distances = (0..10).chain((4..32).map(|bit| 1 << bit)).chain((4000..8400).step_by(100));
    for (sweep, function) in sweeps {
        let (opcode, screen) = sweep.single().unwrap();
        let (form, mut passed) = (form(opcode), 0);
        for row in Inputs::new(1, opcode).rows(&[F32], 4000) {
            let (a, allowed) = (single(row[0]), first_output(&form, row));
            let right = function.evaluate(Format::F32, a.into()) as f32;
            passed += usize::from(screen(a, right));
            let near = distances.clone().flat_map(|steps: u32| [steps, steps.wrapping_neg()]);
            for got in near.map(|steps| right.to_bits().wrapping_add(steps)) {
                let is_sound = !screen(a, f32::from_bits(got)) || allowed.allows(got.into());
                assert!(is_sound, "{opcode} of {:#x} passes {got:#x}, not {allowed}", row[0]);
            }
        }
        assert!(passed > 3600, "{opcode}: {passed}");
    }
}
