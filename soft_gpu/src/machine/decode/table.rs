//! Joins a family's opcode numbers to the operations that they name.

use std::collections::HashMap;

use crate::machine::exec::operation_named;
use crate::machine::isa::{Form, Format, Opcode};

/// Opcodes with consecutive numbers: their form, the first number, and a word for each.
///
/// A word is the name of an operation, or `mnemonic=operation` where the two differ, or `-` for a
/// number that is unused or unsupported.
pub type Run = (Form, u32, &'static str);

#[derive(Default)]
pub struct Table(pub HashMap<(Format, u32), Opcode>);

impl Table {
    /// Adds `runs`, putting the first of `prefixes` before mnemonics and the second before the
    /// names of operations.
    pub fn add(&mut self, format: Format, prefixes: [&str; 2], runs: &[Run]) {
        for &(form, first, words) in runs {
            for (code, word) in (first..).zip(words.split_whitespace()).filter(|it| it.1 != "-") {
                let (mnemonic, operation) = word.split_once('=').unwrap_or((word, word));
                let opcode = Opcode {
                    mnemonic: format!("{}{mnemonic}", prefixes[0]),
                    form,
                    operation: operation_named(&format!("{}{operation}", prefixes[1])),
                    has_two_sizes: false,
                };
                self.0.insert((format, code), opcode);
            }
        }
    }

    /// Repeats the opcodes of a 32-bit vector format in VOP3, numbered from `base`.
    pub fn widen(&mut self, format: Format, base: u32, except: &[&str]) {
        let mut widened = Vec::new();
        for (&(_, code), opcode) in self.0.iter_mut().filter(|((of, _), _)| *of == format) {
            let only_short =
                matches!(opcode.form, Form::LiteralAt(_)) || except.contains(&&*opcode.mnemonic);
            if !only_short {
                opcode.has_two_sizes = true;
                let long = Opcode { mnemonic: opcode.mnemonic.clone(), ..*opcode };
                widened.push(((Format::Vop3, base + code), long));
            }
        }
        self.0.extend(widened);
    }
}
