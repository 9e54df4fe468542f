//! Finds the declared form that a written instruction has, or says why none fits.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::superfluous::is_superfluous;
use super::{Form, MOST_FIELDS, OperandSlot, Shape, Syntax, Words};
use crate::ast::Name;
use crate::instructions::all_syntax;
use crate::operand::{Operand, OperandKind};
use crate::{ErrorKind, Instruction, ParseError, Span, nearest};

/// A form, as one of its opcodes begins it.
#[derive(Clone, Copy)]
struct Entry {
    opcode: &'static str,
    syntax: &'static Syntax,
    form: &'static Form,
}

static BY_OPCODE: LazyLock<HashMap<&str, Vec<Entry>>> = LazyLock::new(|| {
    let mut table: HashMap<_, Vec<_>> = HashMap::new();
    for syntax in all_syntax() {
        for form in syntax.forms {
            for &opcode in form.opcodes {
                table.entry(opcode).or_default().push(Entry { opcode, syntax, form });
            }
        }
    }
    table
});

/// An opcode and its modifiers, as written.
pub(crate) struct Mnemonic<'a, 'text> {
    pub opcode: Name<'text>,
    pub modifiers: &'a [Name<'text>],
}

pub(crate) struct WrittenOperand<'a> {
    pub operand: Operand<'a>,
    pub after_bar: bool,
}

/// For each field, the place of its operand among those written, counted from 1, or 0.
type Places = [u8; MOST_FIELDS];

/// An instruction's operands, by field.
pub(crate) struct Operands<'list, 'a> {
    pub(super) written: &'list mut [WrittenOperand<'a>],
    pub(super) places: Places,
}

impl<'a> Operands<'_, 'a> {
    #[inline]
    pub fn take(&mut self, field: usize) -> Option<Operand<'a>> {
        let Operand { value, span } =
            &mut self.written[usize::from(self.places[field].checked_sub(1)?)].operand;
        Some(Operand { value: std::mem::replace(value, OperandKind::Sink), span: *span })
    }
}

/// The forms that a mnemonic fits, at least one, each with the words for its fields.
pub(crate) struct Candidates {
    forms: Vec<(Entry, Words)>,
    written: String,
    /// Whether `(` opens a list of operands, and not an expression.
    pub take_lists: bool,
}

/// The word in each of a form's modifier slots.
type Filled = [Option<&'static str>; MOST_FIELDS];

impl Mnemonic<'_, '_> {
    pub fn candidates(&self) -> Result<Candidates, ParseError> {
        let Some(entries) = BY_OPCODE.get(self.opcode.value) else {
            let (opcode, span) = (self.opcode.value, self.opcode.span);
            let nearest = nearest(opcode, BY_OPCODE.keys().copied());
            return Err(ErrorKind::UnknownOpcode { opcode: opcode.into(), nearest }.at(span));
        };
        let complete = |&entry: &Entry, lenient| {
            let filled = self.fill(entry.form, lenient)?;
            first_gap(entry.form, &filled).is_none().then(|| (entry, entry.words(&filled)))
        };
        let fitting = |lenient| entries.iter().filter_map(move |entry| complete(entry, lenient));
        let mut forms: Vec<_> = fitting(false).collect();
        if forms.is_empty() {
            forms.extend(fitting(true));
        }
        if forms.is_empty() {
            return Err(self.explain(entries));
        }
        let mut slots = forms.iter().flat_map(|(entry, _)| entry.form.operands);
        let take_lists = slots.any(|slot| slot.shape == Shape::List);
        Ok(Candidates { forms, written: self.text(), take_lists })
    }

    /// Puts each modifier in the first free slot that takes it. If `lenient`, one that is
    /// superfluous needs no slot.
    fn fill(&self, form: &Form, lenient: bool) -> Option<Filled> {
        let mut filled: Filled = [None; MOST_FIELDS];
        for modifier in self.modifiers {
            let place = form.modifiers.iter().enumerate().find_map(|(index, slot)| {
                let open =
                    filled[index].is_none() && slot.follows.is_none_or(|s| filled[s].is_some());
                Some((index, *slot.words.iter().find(|&&word| open && word == modifier.value)?))
            });
            match place {
                Some((index, word)) => filled[index] = Some(word),
                None if lenient && is_superfluous(self.opcode.value, modifier.value, &filled) => {}
                None => return None,
            }
        }
        Some(filled)
    }

    fn explain(&self, entries: &[Entry]) -> ParseError {
        let slots = || entries.iter().flat_map(|entry| entry.form.modifiers);
        let is_unknown =
            |modifier: &&Name| !slots().any(|slot| slot.words.contains(&modifier.value));
        if let Some(modifier) = self.modifiers.iter().find(is_unknown) {
            let (opcode, span) = (self.opcode.value.into(), modifier.span);
            let nearest = nearest(modifier.value, slots().flat_map(|slot| slot.words).copied());
            return ErrorKind::UnknownModifier { opcode, modifier: modifier.value.into(), nearest }
                .at(span);
        }

        let gaps = entries
            .iter()
            .filter_map(|entry| first_gap(entry.form, &self.fill(entry.form, false)?));
        let mut choices = Vec::new();
        for choice in gaps.flatten().map(|word| format!("`.{word}`")) {
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
        let written = self.text();
        let kind = if choices.is_empty() {
            let forms: Vec<_> =
                entries.iter().map(|entry| entry.form.outline(entry.opcode)).collect();
            ErrorKind::ConflictingModifiers { written, forms: forms.join("\n") }
        } else {
            ErrorKind::MissingModifier { written, choices: choices.join(", ") }
        };
        kind.at(self.span())
    }

    fn text(&self) -> String {
        let words = std::iter::once(&self.opcode).chain(self.modifiers);
        words.map(|word| word.value).collect::<Vec<_>>().join(".")
    }

    fn span(&self) -> Span {
        self.opcode.span.through(self.modifiers.last().unwrap_or(&self.opcode).span)
    }
}

/// The words of the first slot that the form requires and that is empty.
fn first_gap(form: &Form, filled: &Filled) -> Option<&'static [&'static str]> {
    let mut slots = form.modifiers.iter().zip(filled);
    slots.find(|(slot, word)| !slot.optional && word.is_none()).map(|(slot, _)| slot.words)
}

impl Entry {
    fn words(&self, filled: &Filled) -> Words {
        let mut words = [None; MOST_FIELDS];
        let fields = self.form.modifiers.iter().map(|slot| slot.field).zip(filled.iter().copied());
        for (field, word) in fields.chain([(self.form.opcode_field, Some(self.opcode))]) {
            if let Some(field) = field {
                words[field] = word;
            }
        }
        words
    }
}

impl Candidates {
    /// The instruction, in the first form that the operands fit.
    pub fn build<'a>(
        &self,
        mnemonic: Span,
        operands: &mut [WrittenOperand<'a>],
    ) -> Result<Box<Instruction<Operand<'a>>>, ParseError> {
        let mut places = Places::default();
        let fits = |(entry, _): &&(Entry, _)| assign(entry.form.operands, operands, 0, &mut places);
        let Some((entry, words)) = self.forms.iter().find(fits) else {
            let last = operands.last().map_or(mnemonic, |last| last.operand.span);
            let (written, expected) = (self.written.clone(), self.forms[0].0.form.operand_text);
            let span = mnemonic.through(last);
            return Err(ErrorKind::WrongOperands { written, expected }.at(span));
        };
        let mut by_field = Operands { written: operands, places };
        Ok((entry.syntax.build)(words, &mut by_field).expect("each form agrees with its fields"))
    }
}

/// Gives each operand from `next` on its field. An optional slot is filled if the rest then still fit.
fn assign(
    slots: &[OperandSlot],
    operands: &[WrittenOperand],
    next: u8,
    places: &mut Places,
) -> bool {
    let Some((slot, later)) = slots.split_first() else {
        return usize::from(next) == operands.len();
    };
    if operands.get(usize::from(next)).is_some_and(|operand| slot.takes(operand))
        && assign(later, operands, next + 1, places)
    {
        places[slot.field] = next + 1;
        return true;
    }
    slot.optional && assign(later, operands, next, places)
}

impl OperandSlot {
    fn takes(&self, written: &WrittenOperand) -> bool {
        let has_shape = match written.operand.value {
            OperandKind::Address { .. } | OperandKind::Unified(_) => self.shape == Shape::Address,
            OperandKind::Coordinates(_) => self.shape == Shape::Coordinates,
            OperandKind::Minus(_) => self.shape == Shape::Signed,
            OperandKind::Element { .. } | OperandKind::Sink => {
                !matches!(self.shape, Shape::Coordinates | Shape::List)
            }
            OperandKind::List(_) => self.shape == Shape::List,
            OperandKind::Not(_) => self.shape == Shape::Negatable,
            _ => matches!(self.shape, Shape::Plain | Shape::Negatable | Shape::Signed),
        };
        has_shape && self.after_bar == written.after_bar
    }
}
