//! Whatever the translator accepts has a case in the differential suite, and a row in the docs.
//!
//! A line of an instruction's syntax needs a case for each of its spellings, and for each number of
//! operands. Where the spellings are too many, it needs one for each pair of choices instead.
//! A spelling that `ptxas` refuses is no PTX, and needs none.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::iter::zip;
use std::sync::LazyLock;
use std::{env, fs};

use itertools::Itertools;
use ptx_ir::check::translate_all;
use ptx_parser::ast::{self, Item};
use ptx_parser::syntax::{Form, forms};
use ptx_tests::cases::Cases;
use ptx_tests::runner::{Sampling, Suite};

use crate::ptxas;
use crate::statement::{Statement, header, kernel};

/// A line with more spellings than this is covered by pairs.
const MOST_SPELLINGS: usize = 200;
/// How many spellings of such a line are tried, besides the shortest ones.
const SAMPLES: usize = 300;
/// Operands are drawn at random, so each spelling is tried with several sets.
const ATTEMPTS: usize = 6;

/// The word in each of a form's slots.
type Spelling = Vec<Option<&'static str>>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Need {
    Operands(usize),
    Spelling(Spelling),
    Pair([(usize, Option<&'static str>); 2]),
}

/// A form with one of its opcodes.
#[derive(Clone, Copy)]
struct Line {
    form: &'static Form,
    opcode: &'static str,
}

/// An instruction's mnemonic, and how many operands it has.
type Written = (String, usize);

static MODULES: LazyLock<Vec<String>> = LazyLock::new(|| {
    // Random programs would hide a gap until their seed changed.
    let cases = Cases { random: Vec::new(), ..Cases::all() };
    Suite::new(cases, Sampling::default()).modules().collect()
});

static IN_THE_SUITE: LazyLock<HashMap<String, Vec<Written>>> = LazyLock::new(|| {
    let written = MODULES.iter().flat_map(|text| instructions(text)).unique();
    written.into_group_map_by(|(mnemonic, _)| mnemonic.split('.').take(1).collect())
});

fn instructions(text: &str) -> Vec<Written> {
    let items = ptx_parser::parse_module(text).expect("the suite's PTX parses").items;
    let bodies = items.into_iter().filter_map(|item| match item.value {
        Item::Function(function) => function.body,
        _ => None,
    });
    let statements = bodies.flat_map(|body| {
        ptx_parser::parse_body(text, body).unwrap_or_else(|errors| panic!("{}", errors[0]))
    });
    let written = statements.filter_map(|statement| match statement.value {
        ast::Statement::Instruction { instruction, .. } => {
            let mut operands = 0;
            instruction.visit(|_, _| operands += 1);
            Some((instruction.mnemonic(), operands))
        }
        _ => None,
    });
    written.collect()
}

fn lines() -> impl Iterator<Item = Line> {
    forms().flat_map(|form| form.opcodes.iter().map(move |&opcode| Line { form, opcode }))
}

impl Line {
    fn choices(self) -> Vec<Spelling> {
        let slots = self.form.modifiers.iter();
        let words = |words: &'static [_]| words.iter().copied().map(Some);
        slots
            .map(|slot| {
                slot.optional.then_some(None).into_iter().chain(words(slot.words)).collect()
            })
            .collect()
    }

    fn is_covered_by_pairs(self) -> bool {
        let counts =
            self.form.modifiers.iter().map(|slot| slot.words.len() + usize::from(slot.optional));
        counts.product::<usize>() > MOST_SPELLINGS
    }

    /// How this line spells the instruction, if it does.
    fn spelling(self, (mnemonic, operands): &Written) -> Option<Spelling> {
        let (slots, mut spelling) = (self.form.modifiers, vec![None; self.form.modifiers.len()]);
        for written in mnemonic.split('.').skip(1) {
            let mut open = zip(slots, &mut spelling).filter(|(_, word)| word.is_none());
            let (known, word) = open.find_map(|(slot, word)| {
                Some((*slot.words.iter().find(|&&known| known == written)?, word))
            })?;
            *word = Some(known);
        }
        let required = self.form.operands.iter().filter(|slot| !slot.optional).count();
        let is_complete = zip(slots, &spelling).all(|(slot, word)| slot.optional || word.is_some());
        (is_complete && (required..=self.form.operands.len()).contains(operands))
            .then_some(spelling)
    }

    /// The line's spellings in the suite, each with its number of operands.
    fn tested(self) -> impl Iterator<Item = (Spelling, usize)> {
        let written = IN_THE_SUITE.get(self.opcode).into_iter().flatten();
        written.filter_map(move |written| Some((self.spelling(written)?, written.1)))
    }

    fn needs(self, spelling: &Spelling) -> Vec<Need> {
        match self.is_covered_by_pairs() {
            false => vec![Need::Spelling(spelling.clone())],
            true => {
                spelling.iter().copied().enumerate().array_combinations().map(Need::Pair).collect()
            }
        }
    }

    /// Every spelling; or the shortest with each pair of choices, and some others.
    fn candidates(self, random: &mut fastrand::Rng) -> Vec<Spelling> {
        let choices = self.choices();
        if !self.is_covered_by_pairs() {
            return choices.into_iter().multi_cartesian_product().collect();
        }
        let mut draw = |keep_optional: bool| {
            let word =
                |words: &Spelling| match words[0].is_none() && !(keep_optional && random.bool()) {
                    true => None,
                    false => words[random.usize(..words.len())],
                };
            choices.iter().map(word).collect_vec()
        };
        let mut spellings = (0..SAMPLES).map(|_| draw(true)).collect_vec();
        for [first, second] in (0..choices.len()).array_combinations() {
            for (&a, &b) in choices[first].iter().cartesian_product(&choices[second]) {
                let mut spelling = draw(false);
                (spelling[first], spelling[second]) = (a, b);
                spellings.push(spelling);
            }
        }
        spellings
    }

    /// Statements of this line that have something which the suite lacks.
    fn untested(self) -> Vec<String> {
        let mut met = HashSet::new();
        for (spelling, operands) in self.tested() {
            met.extend(self.needs(&spelling).into_iter().chain([Need::Operands(operands)]));
        }
        let required = self.form.operands.iter().filter(|slot| !slot.optional).count();
        let lacks_a_count = (required..=self.form.operands.len())
            .any(|count| !met.contains(&Need::Operands(count)));
        let mut random = fastrand::Rng::with_seed(1);
        let mut candidates = self.candidates(&mut random);
        if met.is_empty() {
            // One statement that is accepted is enough to fail the test.
            random.shuffle(&mut candidates);
            candidates.truncate(20);
        }
        let mut statements = Vec::new();
        for (index, spelling) in candidates.into_iter().enumerate() {
            let is_new = self.needs(&spelling).iter().any(|need| !met.contains(need));
            for _ in (0..ATTEMPTS).filter(|_| is_new || lacks_a_count && index < 20) {
                let (words, choose) =
                    (spelling.iter().flatten().copied(), &mut |n| random.usize(..n));
                let statement = Statement::spelled(self.form, self.opcode, words.collect(), choose);
                if is_new || !met.contains(&Need::Operands(statement.operands.len())) {
                    statements.push(on_an_argument(&statement, random.bool()));
                }
            }
        }
        statements
    }
}

/// A `.param` that is written, or is a function's, is reached by its name alone.
fn on_an_argument(statement: &Statement, if_possible: bool) -> String {
    let mut statement = statement.clone();
    let is_in_param = statement.modifiers.iter().any(|word| word.starts_with("param"));
    match statement.operands.iter_mut().find(|(_, operand)| operand.starts_with('[')) {
        Some((_, address)) if is_in_param && if_possible => {
            *address = "[argument]".to_owned();
            format!("{{ .param .align 16 .b8 argument[32]; {statement} }}")
        }
        _ => statement.to_string(),
    }
}

fn translated(statements: Vec<String>) -> Vec<String> {
    let accepted = |statements: &[String]| {
        let kernels =
            statements.iter().enumerate().map(|(n, text)| kernel(format!("k{n:03}"), text));
        let text = header(ptxas::VERSION, "sm_100a") + &kernels.format("\n").to_string();
        let verdicts = translate_all(&text, |_| Ok(())).kernels;
        let judged = statements.iter().zip_eq(verdicts);
        judged
            .filter(|(_, verdict)| verdict.faults.is_empty())
            .map(|(text, _)| text.clone())
            .collect_vec()
    };
    statements.chunks(100).flat_map(accepted).collect()
}

/// Those of the statements that both the translator and `ptxas` accept.
fn accepted(statements: impl Iterator<Item = String>) -> Vec<String> {
    let statements = statements.unique().collect_vec();
    let verdicts = ptxas::judge(&statements.iter().map(String::as_str).collect_vec());
    let valid = zip(statements, verdicts).filter(|(_, complaints)| complaints.is_empty());
    translated(valid.map(|(statement, _)| statement).collect())
}

#[test]
fn every_form_that_is_translated_has_a_differential_case() {
    let gaps = accepted(lines().flat_map(Line::untested));
    let gaps = gaps
        .iter()
        .unique_by(|text| text.rsplit("; ").next().and_then(|last| last.split(' ').next()))
        .collect_vec();
    assert!(
        gaps.is_empty(),
        "{} forms lack a case in ptx_tests:\n{}",
        gaps.len(),
        gaps.iter().join("\n")
    );
}

/// The manual's special registers, each with the statements that may read it.
fn special_registers() -> BTreeMap<String, Vec<String>> {
    const VECTORS: &str = "tid ntid ctaid nctaid clusterid nclusterid cluster_ctaid cluster_nctaid";
    const SCALARS: &str = "laneid warpid nwarpid smid nsmid gridid is_explicit_cluster cluster_ctarank \
        cluster_nctarank lanemask_eq lanemask_le lanemask_lt lanemask_ge lanemask_gt clock clock_hi \
        clock64 pm0 pm0_64 envreg1 globaltimer globaltimer_lo globaltimer_hi reserved_smem_offset_begin \
        reserved_smem_offset_end reserved_smem_offset_cap reserved_smem_offset_0 total_smem_size \
        aggr_smem_size dynamic_smem_size current_graph_exec";
    let named = |names: &'static str, part| names.split(' ').map(move |name| (name, part));
    let reads = |(name, part)| {
        let moves = ["pred", "u32", "u64"].map(|ty| format!("mov.{ty} %{ty}, %{name}{part};"));
        (format!("%{name}"), moves.to_vec())
    };
    named(VECTORS, ".x").chain(named(SCALARS, "")).map(reads).collect()
}

fn translated_registers() -> Vec<String> {
    let registers = special_registers();
    let accepted = accepted(registers.values().flatten().cloned());
    let is_read = |reads: &Vec<String>| reads.iter().any(|read| accepted.contains(read));
    registers.into_iter().filter(|(_, reads)| is_read(reads)).map(|(name, _)| name).collect()
}

#[test]
fn every_special_register_that_is_translated_has_a_differential_case() {
    let words: HashSet<_> =
        MODULES.iter().flat_map(|text| text.split([' ', ';', ',', '.'])).collect();
    let mut registers = translated_registers();
    assert!(registers.contains(&"%laneid".to_owned()));
    registers.retain(|name| !words.contains(name.as_str()));
    assert_eq!(registers, [""; 0]);
}

/// The form with only the words that the suite uses, and so all that the translator accepts.
fn outline(line: Line) -> Option<String> {
    let spellings = line.tested().map(|(spelling, _)| spelling).collect_vec();
    let slots = line.choices().into_iter().enumerate().map(|(slot, mut choices)| {
        choices.retain(|&choice| spellings.iter().any(|spelling| spelling[slot] == choice));
        let words = match choices.iter().flatten().collect_vec()[..] {
            [] => return String::new(),
            [word] => format!(".{word}"),
            ref words => format!(".({})", words.iter().join(" ")),
        };
        if choices.contains(&None) { format!("{{{words}}}") } else { words }
    });
    let operands = line.form.operand_text.replace('|', "\\|");
    (!spellings.is_empty())
        .then(|| format!("{} {operands}", slots.collect::<String>()).trim().to_owned())
}

fn table() -> String {
    let quoted =
        |names: &mut dyn Iterator<Item = &str>| names.map(|name| format!("`{name}`")).join(" ");
    let (mut rows, mut refused) =
        (BTreeSet::new(), BTreeSet::from_iter(lines().map(|line| line.opcode)));
    for form in forms() {
        let outlines = form
            .opcodes
            .iter()
            .filter_map(|&opcode| Some((outline(Line { form, opcode })?, opcode)));
        for (outline, opcodes) in outlines.into_group_map() {
            refused.retain(|opcode| !opcodes.contains(opcode));
            let outline = if outline.is_empty() { outline } else { format!("`{outline}` ") };
            rows.insert(format!("| {} | {outline}|\n", quoted(&mut opcodes.into_iter())));
        }
    }
    format!(
        "| Opcode | Modifiers and operands |\n|---|---|\n{}\n## Special registers\n\n{}\n\n\
         ## Opcodes with no translated form\n\n{}\n",
        rows.into_iter().collect::<String>(),
        quoted(&mut translated_registers().iter().map(String::as_str)),
        quoted(&mut refused.into_iter()),
    )
}

#[test]
fn the_table_of_instructions_is_up_to_date() {
    let path = test_support::workspace_dir().join("docs/instructions.md");
    let page = fs::read_to_string(&path).unwrap();
    let (introduction, _) = page.split_once("| Opcode |").expect("the page has a table");
    let fresh = introduction.to_owned() + &table();
    if env::var_os("INSTA_UPDATE").is_some_and(|value| value == "always") {
        return fs::write(path, fresh).unwrap();
    }
    assert!(page == fresh, "to rewrite {}, run this test with INSTA_UPDATE=always", path.display());
}
