//! Printing an instruction and parsing the text gives the same instruction.

use std::convert::Infallible;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use ptx_parser::Instruction;
use ptx_parser::syntax::forms;

use crate::statement::{Choose, Statement, parse};

const CASES_PER_FORM: u32 = 24;
const CHOICES_PER_CASE: usize = 64;

/// The instruction without its spans.
fn meaning(text: &str) -> Instruction<String> {
    let Ok(meaning) = parse(text).try_map(|operand, _| Ok::<_, Infallible>(operand.to_string()));
    meaning
}

#[test]
fn every_form_survives_printing_and_parsing() {
    for (seed, form) in (0..).zip(forms()) {
        let rng_seed = RngSeed::Fixed(seed);
        let config = Config {
            cases: CASES_PER_FORM,
            rng_seed,
            failure_persistence: None,
            ..Config::default()
        };
        let round_trip = |choices: Vec<Index>| {
            let mut choices = choices.iter().cycle();
            let choose = &mut |count| choices.next().unwrap().index(count);
            let written = Statement::of(form, choose.one_of(form.opcodes), choose);
            let text = written.to_string();
            let printed = format!("{};", parse(&text));
            prop_assert_eq!(meaning(&printed), meaning(&text));

            // Nothing is lost on the way in, though another form may order the modifiers its way.
            let (mnemonic, operands) = printed.split_at(printed.find([' ', ';']).unwrap());
            let mut words: Vec<_> = mnemonic.split('.').collect();
            let mut expected = [&[written.opcode], &written.modifiers[..]].concat();
            words.sort_unstable();
            expected.sort_unstable();
            prop_assert_eq!(words, expected);
            prop_assert_eq!(operands, &text[mnemonic.len()..]);
            Ok(())
        };
        TestRunner::new(config).run(&vec(any::<Index>(), CHOICES_PER_CASE), round_trip).unwrap();
    }
}
