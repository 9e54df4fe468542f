//! Prints instructions from their declared forms.

use std::fmt::{self, Display, Formatter};

use super::{Form, ModifierSlot, Parts, Written};

impl ModifierSlot {
    /// The slot's word, if it has one, for an instruction with these modifiers.
    fn word(&self, modifiers: &[Written]) -> Option<&'static str> {
        match self.field.map_or(Written::Flag, |field| modifiers[field]) {
            Written::Absent => None,
            Written::Flag => Some(self.words[0]),
            Written::Word(word) => Some(word),
        }
    }
}

impl Form {
    /// The form as a line of a help message.
    pub(super) fn outline(&self, opcode: &str) -> String {
        let slots = self.modifiers.iter().map(|slot| {
            let words = match slot.words {
                [word] => format!(".{word}"),
                words => format!(".({})", words.join("|")),
            };
            if slot.optional { format!("{{{words}}}") } else { words }
        });
        format!("{opcode}{} {}", slots.collect::<String>(), self.operand_text)
    }
}

impl<O> Parts<'_, O> {
    fn opcode(&self, form: &Form) -> &'static str {
        match form.opcode_field.map(|field| self.modifiers[field]) {
            Some(Written::Word(opcode)) => opcode,
            _ => form.opcodes[0],
        }
    }

    fn is_written_in(&self, form: &Form) -> bool {
        let has_slot = |field| {
            form.opcode_field == Some(field)
                || form.modifiers.iter().any(|s| s.field == Some(field))
        };
        let slot_agrees = |slot: &ModifierSlot| match slot.word(&self.modifiers) {
            Some(word) => slot.words.contains(&word),
            None => slot.optional,
        };
        let operand_agrees = |(field, operand): (usize, &Option<&O>)| match form
            .operands
            .iter()
            .find(|slot| slot.field == field)
        {
            Some(slot) => slot.optional || operand.is_some(),
            None => operand.is_none(),
        };
        let mut modifiers = self.modifiers.iter().enumerate();
        form.opcodes.contains(&self.opcode(form))
            && modifiers.all(|(field, &written)| written == Written::Absent || has_slot(field))
            && form.modifiers.iter().all(slot_agrees)
            && self.operands.iter().enumerate().all(operand_agrees)
    }

    /// An instruction that was built by hand may fit no form; the first then shows most of it.
    fn form(&self) -> &'static Form {
        let forms = self.syntax.forms;
        forms.iter().find(|form| self.is_written_in(form)).unwrap_or(&forms[0])
    }

    pub fn mnemonic(&self) -> String {
        let form = self.form();
        let modifiers = form.modifiers.iter().filter_map(|slot| slot.word(&self.modifiers));
        std::iter::once(self.opcode(form)).chain(modifiers).collect::<Vec<_>>().join(".")
    }
}

impl<O: Display> Display for Parts<'_, O> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.mnemonic())?;
        let mut separator = " ";
        for slot in self.form().operands {
            if let Some(operand) = self.operands[slot.field] {
                write!(out, "{}{operand}", if slot.after_bar { "|" } else { separator })?;
                separator = ", ";
            }
        }
        Ok(())
    }
}
