//! The video instructions. Modifiers are crossed; selectors and signs are drawn for each form.

use fastrand::Rng;
use itertools::{Itertools, iproduct};

use super::optional;
use crate::form::Form;
use crate::reference::video::{
    ARITHMETIC, AVERAGE, COMPARISONS, Finish, MultiplyAdd, Operation, Parallel, Part, SHIFTS,
};
use crate::types::{B8X4, COUNT, S32, Type, U16X2, U32};

const WORDS: [Type; 2] = [U32, S32];

pub fn forms() -> Vec<Form> {
    let rng = &mut Rng::with_seed(1);
    let forms = [scalars(rng), multiply_adds(rng), parallel(rng, 2), parallel(rng, 4)].concat();
    forms.into_iter().map(Form::brief).collect()
}

fn narrow_part(rng: &mut Rng) -> Part {
    Part::NARROW[rng.usize(..Part::NARROW.len())]
}

/// Whole words come most often, since only they overflow.
fn any_part(rng: &mut Rng) -> Part {
    if rng.bool() { Part::WORD } else { narrow_part(rng) }
}

fn scalars(rng: &mut Rng) -> Vec<Form> {
    let mut forms = Vec::new();
    for ((name, operation), to, a, b, (saturate, sat)) in
        iproduct!(ARITHMETIC, WORDS, WORDS, WORDS, optional(".sat"))
    {
        let opcode = format!("{name}.{to}.{a}.{b}{sat}");
        forms.extend(with_each_finish(rng, &opcode, operation, [to, a, b], saturate));
    }
    for ((name, mode, operation), to, a, (saturate, sat)) in
        iproduct!(SHIFTS, WORDS, WORDS, optional(".sat"))
    {
        let opcode = format!("{name}.{to}.{a}.u32{sat}{mode}");
        forms.extend(with_each_finish(rng, &opcode, operation, [to, a, COUNT], saturate));
    }
    for ((test, operation), a, b) in iproduct!(COMPARISONS, WORDS, WORDS) {
        let opcode = format!("vset.{a}.{b}.{test}");
        forms.extend(with_each_finish(rng, &opcode, operation, [U32, a, b], false));
    }
    forms
}

fn with_each_finish(
    rng: &mut Rng,
    opcode: &str,
    operation: Operation,
    [to, a_type, b_type]: [Type; 3],
    saturate: bool,
) -> Vec<Form> {
    let finishes = [Finish::Nothing, Finish::Merge(narrow_part(rng))];
    let form = |finish: Finish| {
        let [a_part, b_part] = [any_part(rng), any_part(rng)];
        let sources = format!("$a{}, $b{}", a_part.name, b_part.name);
        let text = match finish {
            Finish::Nothing => format!("{opcode} $d, {sources}"),
            Finish::Combine(name, _) => format!("{opcode}{name} $d, {sources}, $c"),
            Finish::Merge(part) => format!("{opcode} $d{}, {sources}, $c", part.name),
        };
        let b_input = if b_type == COUNT && b_part.name.is_empty() { COUNT } else { U32 };
        Form::statements(text, &[U32], &[U32, b_input, U32], move |[a, b, c, _]| {
            let exact = operation(a_part.read(a_type, a), b_part.read(b_type, b));
            [finish.expected(to, saturate, exact, c)]
        })
    };
    finishes.into_iter().chain(Finish::COMBINATIONS).map(form).collect()
}

fn multiply_adds(rng: &mut Rng) -> Vec<Form> {
    let scales = [(0, ""), (7, ".shr7"), (15, ".shr15")];
    // `.po`, and the signs of `a`, `b` and `c`: the product or the addend may be negated.
    let signs = [
        ("", ["", "", ""]),
        (".po", ["", "", ""]),
        ("", ["-", "", ""]),
        ("", ["", "-", ""]),
        ("", ["", "", "-"]),
        ("", ["-", "-", "-"]),
    ];
    iproduct!(WORDS, WORDS, WORDS, signs, optional(".sat"), scales)
        .map(|(to, a_type, b_type, (po, signs), (saturate, sat), (shift, scale))| {
            let ([a_sign, b_sign, c_sign], a_part, b_part) = (signs, any_part(rng), any_part(rng));
            let text = format!(
                "vmad.{to}.{a_type}.{b_type}{po}{sat}{scale} \
                 $d, {a_sign}$a{}, {b_sign}$b{}, {c_sign}$c",
                a_part.name, b_part.name
            );
            let instruction = MultiplyAdd {
                signed_factor: a_type.is_signed() || b_type.is_signed(),
                negate_product: a_sign != b_sign,
                negate_addend: !c_sign.is_empty(),
                plus_one: !po.is_empty(),
                shift,
                saturate,
            };
            Form::statements(text, &[U32], &[U32; 3], move |[a, b, c, _]| {
                [instruction.expected(a_part.read(a_type, a) * b_part.read(b_type, b), c)]
            })
        })
        .collect()
}

/// The instructions on `count` elements at once.
fn parallel(rng: &mut Rng, count: u32) -> Vec<Form> {
    let mut forms = Vec::new();
    let operations = ARITHMETIC.into_iter().chain([AVERAGE]);
    for ((name, operation), to, a, b, last) in
        iproduct!(operations, WORDS, WORDS, WORDS, ["", ".sat", ".add"])
    {
        let opcode = format!("{name}{count}.{to}.{a}.{b}{last}");
        forms.push(selecting(rng, &opcode, operation, [to, a, b], count));
    }
    for ((test, operation), a, b, last) in iproduct!(COMPARISONS, WORDS, WORDS, ["", ".add"]) {
        let opcode = format!("vset{count}.{a}.{b}.{test}{last}");
        forms.push(selecting(rng, &opcode, operation, [U32, a, b], count));
    }
    forms
}

fn selecting(
    rng: &mut Rng,
    opcode: &str,
    operation: Operation,
    types: [Type; 3],
    count: u32,
) -> Form {
    let (letter, input) = if count == 2 { ('h', U16X2) } else { ('b', B8X4) };
    // A selector names its highest position first.
    let spell = |digits: &[u32]| format!(".{letter}{}", digits.iter().rev().join(""));
    let mut source = |first: u32| match rng.bool() {
        true => (String::new(), (first..first + count).collect_vec()),
        false => {
            let elements = (0..count).map(|_| rng.u32(..2 * count)).collect_vec();
            (spell(&elements), elements)
        }
    };
    let ((a_selector, a_elements), (b_selector, b_elements)) = (source(0), source(count));
    let mask = rng.bool().then(|| rng.u32(1..1 << count));
    let positions =
        |mask: u32| (0..count).filter(|position| mask >> position & 1 == 1).collect_vec();
    let d_selector = mask.map(|mask| spell(&positions(mask))).unwrap_or_default();
    let instruction = Parallel {
        operation,
        types,
        saturate: opcode.ends_with(".sat"),
        accumulate: opcode.ends_with(".add"),
        sources: std::iter::zip(a_elements, b_elements).map(Into::into).collect(),
        mask: mask.unwrap_or(u32::MAX),
    };
    let text = format!("{opcode} $d{d_selector}, $a{a_selector}, $b{b_selector}, $c");
    Form::statements(text, &[U32], &[input; 3], move |[a, b, c, _]| [instruction.result(a, b, c)])
}
