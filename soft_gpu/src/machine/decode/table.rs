//! Joins a family's opcode numbers to the operations that they name.

use std::collections::HashMap;

use crate::machine::exec::operation_named;
use crate::machine::isa::{Form, Format, Opcode};

/// Opcodes with consecutive numbers: their form, the first number, and a word for each.
///
/// A word is the name of an operation, or `mnemonic=operation` where the two differ, or `-` for a
/// number that is unused or unsupported. A run replaces whatever had its numbers before.
pub type Run<'a> = (Form, u32, &'a str);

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
                    clears_upper_half: false,
                };
                self.0.insert((format, code), opcode);
            }
        }
    }

    /// Adds each format's runs, whose mnemonics and operations all begin with `prefix`.
    pub fn add_all(&mut self, prefix: &str, formats: &[(Format, &[Run])]) {
        formats.iter().for_each(|(format, runs)| self.add(*format, [prefix; 2], runs));
    }

    /// Adds a comparison of `ty` for each of `predicates`, and its `v_cmpx` so much further on.
    pub fn add_comparisons(&mut self, first: u32, predicates: &str, ty: &str, cmpx: (Form, u32)) {
        let spell = |word: &str| match word {
            "-" => "- ".to_owned(),
            _ => format!("{}_{ty} ", word.replace('=', &format!("_{ty}="))),
        };
        let words: String = predicates.split(' ').map(spell).collect();
        self.add(Format::Vopc, ["v_cmp_"; 2], &[(Form::Usual, first, &words)]);
        self.add(Format::Vopc, ["v_cmpx_", "v_cmp_"], &[(cmpx.0, first + cmpx.1, &words)]);
    }

    /// Adds the flat, global, scratch and buffer instructions.
    pub fn add_transfers(&mut self, loads_and_stores: &[Run], atomics: &[Run]) {
        self.add(Format::Scratch, ["scratch_", ""], loads_and_stores);
        self.add(Format::Mubuf, ["buffer_", ""], loads_and_stores);
        self.add(Format::Flat, ["flat_", ""], loads_and_stores);
        self.add(Format::Global, ["global_", ""], loads_and_stores);
        self.add_atomics(atomics);
    }

    pub fn add_atomics(&mut self, atomics: &[Run]) {
        self.add(Format::Flat, ["flat_atomic_", ""], atomics);
        self.add(Format::Global, ["global_atomic_", ""], atomics);
    }

    /// Takes out the opcodes whose mnemonics `is_gone` picks.
    pub fn remove(&mut self, is_gone: impl Fn(&str) -> bool) {
        self.0.retain(|_, opcode| !is_gone(&opcode.mnemonic));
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
