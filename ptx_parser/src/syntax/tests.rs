//! Holds every declared form to its fields, its parser and its printer.

use super::{Form, MOST_FIELDS, Shape};
use crate::ast::Statement;
use crate::instructions::all_syntax;

/// The form with the `turn`th word in each slot, with or without its optional parts.
fn sample(form: &Form, opcode: &str, turn: usize, full: bool) -> String {
    let slots = form.modifiers.iter().filter(|slot| full || !slot.optional);
    let words: Vec<_> = slots.map(|slot| slot.words[turn % slot.words.len()]).collect();
    let mut text = words.iter().fold(opcode.to_owned(), |text, word| format!("{text}.{word}"));
    for (index, slot) in form.operands.iter().filter(|slot| full || !slot.optional).enumerate() {
        text += match (index, slot.after_bar) {
            (0, _) => " ",
            (_, true) => "|",
            (_, false) => ", ",
        };
        text += &match slot.shape {
            Shape::Plain => format!("x{index}"),
            Shape::Negatable => format!("!x{index}"),
            Shape::Address => format!("[x{index}+4]"),
            Shape::Signed => format!("-x{index}.b0"),
            Shape::Coordinates => format!("[x{index}, {{x, y}}]"),
            Shape::List => format!("(x{index}, 1)"),
        };
    }
    text
}

fn reprint(text: &str) -> String {
    let source = format!("{text};");
    let statements = crate::parse_body(&source, (0..source.len()).into())
        .unwrap_or_else(|errors| panic!("`{text}` does not parse: {}", errors[0]));
    let Statement::Instruction { instruction, .. } = &statements[0].value else {
        panic!("`{text}` is not an instruction")
    };
    instruction.to_string()
}

#[test]
fn every_word_of_every_form_is_parsed_and_printed_back() {
    for form in all_syntax().flat_map(|syntax| syntax.forms) {
        assert!(form.modifiers.len() < MOST_FIELDS && form.operands.len() < MOST_FIELDS);
        let turns = form.modifiers.iter().map(|slot| slot.words.len()).max().unwrap_or(1);
        for opcode in form.opcodes {
            for (turn, full) in (0..turns).flat_map(|turn| [(turn, false), (turn, true)]) {
                let text = sample(form, opcode, turn, full);
                assert_eq!(reprint(&text), text);
            }
        }
    }
}
