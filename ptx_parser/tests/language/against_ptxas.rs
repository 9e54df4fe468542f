//! Compares our verdicts on generated statements with those of `ptxas`.

use std::collections::BTreeSet;
use std::iter::repeat;

use ptx_ir::check::{Report, translate_all, validate};
use ptx_parser::Fault;
use ptx_parser::syntax::{Form, forms};

use crate::near_miss::Vocabulary;
use crate::ptxas;
use crate::statement::{Choose, Statement, header, kernel};

const STATEMENTS: usize = 24_000;
const STATEMENTS_PER_MODULE: usize = 100;
const MOST_SHOWN: usize = 40;

/// A row of the table in `docs/syntax.md`.
struct Leniency {
    example: &'static str,
    /// Parts of the messages with which `ptxas` refuses statements of this kind.
    complaints: Vec<&'static str>,
}

impl Leniency {
    fn all() -> Vec<Self> {
        let (_, section) = include_str!("../../../docs/syntax.md")
            .split_once("## What cuprous accepts and `ptxas` refuses")
            .unwrap();
        let rows = section.lines().skip_while(|line| !line.starts_with("|-")).skip(1);
        let read = |row: &'static str| {
            let mut quoted =
                row.split(" | ").skip(1).map(|cell| cell.split('`').skip(1).step_by(2));
            let example = quoted.next().unwrap().next().unwrap();
            Self { example, complaints: quoted.next().unwrap().collect() }
        };
        rows.take_while(|line| line.starts_with('|')).map(read).collect()
    }

    fn covers(&self, complaints: &[String]) -> bool {
        complaints
            .iter()
            .any(|complaint| self.complaints.iter().any(|part| complaint.contains(part)))
    }
}

/// Different statements, of which about two in three are near misses.
fn generate(count: usize) -> BTreeSet<String> {
    let pairs = forms().flat_map(|form| repeat(form).zip(form.opcodes));
    let mut sources: Vec<_> =
        pairs.map(|(form, &opcode)| (form, opcode, random_for(form, opcode))).collect();
    let (vocabulary, mut statements) = (Vocabulary::new(), BTreeSet::new());
    while statements.len() < count {
        for (form, opcode, random) in &mut sources {
            let choose = &mut |count| random.usize(..count);
            let mut statement = Statement::of(form, opcode, choose);
            for _ in 0..choose.one_of(&[0, 0, 1, 1, 1, 2]) {
                vocabulary.change(&mut statement, choose);
            }
            statements.insert(statement.to_string());
        }
    }
    statements
}

/// Seeded by the form's own words, so that a change to one form leaves the others' choices alone.
fn random_for(form: &Form, opcode: &str) -> fastrand::Rng {
    let words = form.modifiers.iter().flat_map(|slot| slot.words).copied();
    let bytes = words.chain([opcode, form.operand_text]).flat_map(str::bytes);
    fastrand::Rng::with_seed(
        bytes.fold(0, |seed: u64, byte| seed.wrapping_mul(31).wrapping_add(byte.into())),
    )
}

/// Why `check` finds each statement at fault, if it does, other than for not being translated.
/// `wrap` makes kernels of lines.
fn faults(
    statements: &[&str],
    wrap: fn(&[&str]) -> String,
    check: fn(&str) -> Report,
) -> Vec<Option<String>> {
    let in_module = |statements: &[&str]| {
        let text = header(ptxas::VERSION, "sm_100a") + &wrap(statements);
        let mut messages = vec![None; statements.len()];
        for fault in check(&text).faults.into_iter().filter(|f| f.kind != Fault::Unsupported) {
            let place = fault.position(&text).0.checked_sub(2).filter(|&p| p < statements.len());
            let place =
                place.unwrap_or_else(|| panic!("{} is on no statement of\n{text}", fault.message));
            messages[place] = Some(fault.message);
        }
        messages
    };
    statements.chunks(STATEMENTS_PER_MODULE).flat_map(in_module).collect()
}

fn invalid(statements: &[&str]) -> Vec<Option<String>> {
    faults(statements, |lines| kernel("k", lines.join("\n")), validate)
}

/// A kernel is translated only if nothing in it is refused, so each statement gets its own.
fn mistranslated(statements: &[&str]) -> Vec<Option<String>> {
    let wrap = |lines: &[&str]| {
        lines
            .iter()
            .enumerate()
            .map(|(index, line)| kernel(format!("k{index}"), line) + "\n")
            .collect()
    };
    faults(statements, wrap, |text| translate_all(text, |_| Ok(())))
}

#[track_caller]
fn assert_none(what: &str, cases: &[String]) {
    let shown = cases[..cases.len().min(MOST_SHOWN)].join("\n");
    assert!(cases.is_empty(), "{} statements {what}:\n{shown}", cases.len());
}

#[test]
fn nothing_that_ptxas_accepts_is_called_invalid() {
    let count = std::env::var("CUPROUS_STATEMENTS").map_or(STATEMENTS, |n| n.parse().unwrap());
    let statements = generate(count);
    let statements: Vec<_> = statements.iter().map(String::as_str).collect();
    let (leniencies, theirs, ours) =
        (Leniency::all(), ptxas::judge(&statements), invalid(&statements));

    let (mut valid, mut refused, mut unlisted, mut lenient) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for ((&statement, complaints), fault) in statements.iter().zip(&theirs).zip(&ours) {
        match (complaints.is_empty(), fault) {
            (true, None) => valid.push(statement),
            (true, Some(fault)) => refused.push(format!("{statement} // {fault}")),
            (false, None) if leniencies.iter().any(|kind| kind.covers(complaints)) => lenient += 1,
            (false, None) => unlisted.push(format!("{statement} // {}", complaints.join("; "))),
            (false, Some(_)) => {}
        }
    }
    println!("of {}, ptxas accepts {}; we accept {lenient} more", statements.len(), valid.len());
    assert_none("are valid, but refused", &refused);
    assert_none("are accepted, but are of no kind that docs/syntax.md lists", &unlisted);

    let is_tried =
        |opcode: &str| valid.iter().any(|text| text.split(['.', ' ', ';']).next() == Some(opcode));
    let untried: Vec<_> =
        forms().flat_map(|form| form.opcodes).filter(|opcode| !is_tried(opcode)).collect();
    assert!(untried.is_empty(), "ptxas accepts no statement with {untried:?}");

    let broken = valid.iter().zip(mistranslated(&valid));
    let broken: Vec<_> =
        broken.filter_map(|(text, fault)| Some(format!("{text} // {}", fault?))).collect();
    assert_none("are valid, but neither translated nor refused as unsupported", &broken);
}

#[test]
fn each_listed_leniency_is_real() {
    let leniencies = Leniency::all();
    let examples: Vec<_> = leniencies.iter().map(|kind| kind.example).collect();
    assert!(!examples.is_empty());
    for ((kind, complaints), fault) in
        leniencies.iter().zip(ptxas::judge(&examples)).zip(invalid(&examples))
    {
        assert_eq!(fault, None, "{}", kind.example);
        assert!(kind.covers(&complaints), "of `{}`, ptxas says {complaints:?}", kind.example);
    }
}
