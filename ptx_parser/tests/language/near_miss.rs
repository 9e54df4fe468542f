//! Changes a statement into one that the declared forms may not cover. This is what finds the
//! forms that the declarations lack.

use std::collections::{BTreeMap, BTreeSet};

use ptx_parser::syntax::forms;

use crate::statement::{Choose, Statement, register};

/// Operands of every shape that the grammar has, and of several types.
#[rustfmt::skip]
const OPERANDS: &[&str] = &[
    "%pred", "!%pred", "%b8", "%b16", "%b32", "%b64", "%b128", "%u8", "%u16", "%u32", "%u64",
    "%s16", "%s32", "%s64", "%f16", "%f16x2", "%f32", "%f64", "%pair", "%quad", "%pair.y", "%quad.a",
    "%u32+4", "%b64+4", "%f32+1", "-%s32", "!%u32", "%u32.b1", "%u32.h0", "missing", "_",
    "0", "1", "-1", "0x1ffffffff", "1.5", "0f3F800000", "0d3FF0000000000000", "WARP_SZ",
    "%tid", "%tid.x", "%ntid.w", "%laneid", "%clock64", "%smid", "%is_explicit_cluster",
    "table", "table+4", "table[1]", "table[%u32]", "tile", "tile+4", "constants", "stack",
    "parameter", "texture", "nothing", "done",
    "{%b32}", "{%b64}", "{%b16, %b16}", "{%b32, %b32}", "{%u32, %u32}", "{%f32, %f32}", "{%b32, _}",
    "{%u64, %u64}", "{%f64, %f64}", "{%f16, %f16}", "{%b32, 1}", "{1, 2}", "{1.0, 2.0}",
    "{%b8, %b8, %b8, %b8}", "{%u32, %u32, %u32, %u32}", "{%f32, %f32, %f32, %f32}",
    "[%u64]", "[%b32+-4]", "[%u16]", "[%f32]", "[64]", "[table+4]", "[tile]", "[constants]",
    "[stack]", "[parameter]", "[%u64].unified", "[%laneid]", "[texture]",
    "[%u64, {%s32}]", "[%u64, %pair]",
];

/// The words of all forms, in a fixed order.
pub struct Vocabulary {
    opcodes: Vec<&'static str>,
    modifiers: Vec<&'static str>,
    by_opcode: BTreeMap<&'static str, Vec<&'static str>>,
    /// The words that stand in for each one somewhere.
    rivals: BTreeMap<&'static str, Vec<&'static str>>,
}

type Groups = BTreeMap<&'static str, BTreeSet<&'static str>>;

impl Vocabulary {
    pub fn new() -> Self {
        let (mut by_opcode, mut rivals) = (Groups::new(), Groups::new());
        for form in forms() {
            for opcode in form.opcodes {
                let words = form.modifiers.iter().flat_map(|slot| slot.words);
                by_opcode.entry(opcode).or_default().extend(words);
            }
            for slot in form.modifiers {
                for word in slot.words {
                    rivals.entry(word).or_default().extend(slot.words);
                }
            }
        }
        let listed = |groups: Groups| -> BTreeMap<_, _> {
            groups.into_iter().map(|(key, words)| (key, Vec::from_iter(words))).collect()
        };
        Self {
            opcodes: by_opcode.keys().copied().collect(),
            // The many shapes of `wgmma` would crowd out the rest.
            modifiers: rivals.keys().copied().filter(|word| !word.starts_with("m64")).collect(),
            by_opcode: listed(by_opcode),
            rivals: listed(rivals),
        }
    }

    pub fn change(&self, statement: &mut Statement, choose: &mut impl Choose) {
        match choose.below(12) {
            0 => statement.opcode = choose.one_of(&self.opcodes),
            1..=3 => {
                let own = &self.by_opcode[statement.opcode];
                let words = if own.is_empty() || choose.one_in(2) { &self.modifiers } else { own };
                let place = choose.below(statement.modifiers.len() + 1).max(1);
                let place = place.min(statement.modifiers.len());
                statement.modifiers.insert(place, choose.one_of(words));
            }
            4..=7 if !statement.modifiers.is_empty() => self.change_modifier(statement, choose),
            _ => change_operand(&mut statement.operands, choose),
        }
    }

    fn change_modifier(&self, statement: &mut Statement, choose: &mut impl Choose) {
        let modifiers = &mut statement.modifiers;
        let place = choose.below(modifiers.len());
        match choose.below(5) {
            0 => _ = modifiers.remove(place),
            1 => {
                let moved = modifiers.remove(place);
                modifiers.insert(choose.below(modifiers.len() + 1), moved);
            }
            _ => {
                let rival = choose.one_of(&self.rivals[modifiers[place]]);
                let old = std::mem::replace(&mut modifiers[place], rival);
                // Otherwise the operands alone would make the statement wrong.
                if let Some((old, new)) = register(old).zip(register(rival)) {
                    for (_, operand) in &mut statement.operands {
                        if !operand.starts_with('[') && !operand.contains(&format!("{old}x")) {
                            *operand = operand.replace(&old, &new);
                        }
                    }
                }
            }
        }
    }
}

fn change_operand(operands: &mut Vec<(bool, String)>, choose: &mut impl Choose) {
    let new = choose.one_of(OPERANDS).to_owned();
    let place = choose.below(operands.len().max(1));
    match choose.below(12) {
        _ if operands.is_empty() => operands.push((false, new)),
        0 => operands.push((false, new)),
        1 => _ = operands.remove(place),
        2 if choose.one_in(4) => operands.insert(1, (true, "%pred".into())),
        _ => operands[place].1 = new,
    }
}
