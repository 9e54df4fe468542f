//! `setp`, `set`, `selp` and `slct`.

use std::cmp::Ordering;

use itertools::{Itertools, iproduct};

use super::float::flushing;
use super::optional;
use crate::form::{Form, Row, per_element};
use crate::reference::compare::{BIT_OPERATORS, BitOperator, Comparison, order};
use crate::types::{
    BF16, BF16X2, F16, F16X2, F32, HALVES, PRED, S16, S32, SCALARS, Type, U16, U32, low_bits,
};

/// A comparison with all its modifiers, but for the type of the result.
#[derive(Clone, Copy)]
struct Test {
    ty: Type,
    comparison: Comparison,
    ftz: bool,
    /// The operator that brings in the predicate `c`, and whether `c` is negated.
    combine: Option<((&'static str, BitOperator), bool)>,
}

impl Test {
    /// Every comparison of `ty` alone; then every way to combine one, taking them in turn.
    fn all_for(ty: Type) -> Vec<Test> {
        let alone = iproduct!(Comparison::all_for(ty), flushing(ty))
            .map(|(comparison, (ftz, _))| Test { ty, comparison, ftz, combine: None });
        let combined = std::iter::zip(
            iproduct!(BIT_OPERATORS, [false, true]),
            alone.clone().cycle().step_by(5),
        )
        .map(|(combine, test)| Test { combine: Some(combine), ..test });
        alone.chain(combined).collect()
    }

    /// Every comparison of `ty` with every operator. Every third negates `c`.
    fn crossed(ty: Type) -> impl Iterator<Item = Test> {
        let operators = BIT_OPERATORS.map(Some).into_iter().chain([None]);
        iproduct!(operators, Comparison::all_for(ty), flushing(ty)).enumerate().map(
            move |(index, (operator, comparison, (ftz, _)))| {
                let combine = operator.map(|operator| (operator, index % 3 == 1));
                Test { ty, comparison, ftz, combine }
            },
        )
    }

    fn text(self, name: &str, types: &str, destinations: &str) -> String {
        let ftz = if self.ftz { ".ftz" } else { "" };
        let (operator, c) = match self.combine {
            Some(((operator, _), negated)) => {
                (format!(".{operator}"), if negated { ", !$c" } else { ", $c" })
            }
            None => (String::new(), ""),
        };
        format!("{name}.{}{operator}{ftz}.{types} {destinations}, $a, $b{c}", self.comparison.name)
    }

    fn inputs(self) -> Vec<Type> {
        [self.ty; 2].into_iter().chain(self.combine.map(|_| PRED)).collect()
    }

    fn compare(self, a: u64, b: u64) -> bool {
        self.comparison.holds(self.ty.element(), self.ftz, a, b)
    }

    fn combined(self, outcome: bool, c: u64) -> bool {
        let combine = |((_, operator), negated): ((_, BitOperator), bool)| {
            operator(outcome.into(), c ^ u64::from(negated)) == 1
        };
        self.combine.map_or(outcome, combine)
    }

    fn setp(self) -> Form {
        let text = |destinations| self.text("setp", &self.ty.to_string(), destinations);
        let both = move |outcomes: [bool; 2], c| outcomes.map(|outcome| self.combined(outcome, c));
        match self.ty {
            F16 | BF16 => {
                Form::statements(text("$d"), &[PRED], &self.inputs(), move |[a, b, c, _]| {
                    [self.combined(self.compare(a, b), c)]
                })
            }
            _ => {
                Form::statements(text("$d|$q"), &[PRED; 2], &self.inputs(), move |[a, b, c, _]| {
                    let outcomes = match self.ty {
                        Type::Pair(_) => {
                            [0, 16].map(|at| self.compare(a >> at & 0xffff, b >> at & 0xffff))
                        }
                        _ => [self.compare(a, b), !self.compare(a, b)],
                    };
                    both(outcomes, c)
                })
            }
        }
    }

    fn set(self, result: Type) -> Form {
        let width = if matches!(self.ty, Type::Pair(_)) { 16 } else { result.bits() };
        let truth = result.format().map_or(low_bits(width), |format| format.one());
        let text = self.text("set", &format!("{result}.{}", self.ty), "$d");
        Form::statements(text, &[result], &self.inputs(), move |row: Row| {
            [per_element(self.ty, row, |[a, b, ..]| {
                if self.combined(self.compare(a, b), row[2]) { truth } else { 0 }
            })]
        })
    }
}

/// The types in which `set` can give the outcome of comparing `ty`.
fn set_results(ty: Type) -> &'static [Type] {
    match ty {
        F16 => &[U16, S16, U32, S32, F16, BF16],
        BF16 => &[U16, S16, U32, S32, BF16],
        F16X2 => &[U32, S32, F16X2],
        BF16X2 => &[U32, S32, BF16X2],
        _ => &[U32, S32, F32, F16, BF16],
    }
}

/// A `.bf16` result comes without `.ftz`.
fn set_exists(test: Test, result: Type) -> bool {
    !(test.ftz && result == BF16)
}

pub fn forms() -> Vec<Form> {
    let mut forms = Vec::new();
    for ty in SCALARS.into_iter().chain(HALVES) {
        // `set` differs from `setp` in its result alone, so one type of result gets all the inputs.
        let mut results = set_results(ty).iter().cycle();
        for test in Test::all_for(ty) {
            let result = results.find(|&&result| set_exists(test, result));
            forms.extend([test.setp(), test.set(*result.expect("some result type exists"))]);
        }
        for test in Test::crossed(ty) {
            let results = set_results(ty).iter().filter(|&&result| set_exists(test, result));
            forms.extend(
                results.map(|&result| test.set(result)).chain([test.setp()]).map(Form::brief),
            );
        }
    }
    let mut forms = forms.into_iter().unique_by(|form| form.text.clone()).collect_vec();
    forms.push(Form::statements("setp.lt.s32 _|$d, $a, $b", &[PRED], &[S32; 2], |[a, b, ..]| {
        [S32.value(a) >= S32.value(b)]
    }));
    forms.extend(selections());
    forms
}

fn selections() -> Vec<Form> {
    let mut forms = Vec::new();
    for ty in SCALARS {
        forms.push(Form::instruction(format!("selp.{ty}"), ty, &[ty, ty, PRED], |[a, b, c, _]| {
            if c == 1 { a } else { b }
        }));
        let selectors = optional(".ftz").map(|flush| (F32, flush));
        for (selector, (ftz, flush)) in selectors.into_iter().chain([(S32, (false, ""))]) {
            let opcode = format!("slct{flush}.{ty}.{selector}");
            forms.push(Form::instruction(opcode, ty, &[ty, ty, selector], move |[a, b, c, _]| {
                if order(selector, ftz, c, 0).is_some_and(Ordering::is_ge) { a } else { b }
            }));
        }
    }
    forms
}
