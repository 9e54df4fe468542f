//! `atom` and `red`, each thread on a cell of its own.

use itertools::{Itertools, iproduct};

use super::accesses::{COHERENT, HINT};
use super::hints::policy_for;
use super::spellings::covering;
use crate::cells::Cell;
use crate::expected::Expected;
use crate::form::{Form, INPUTS, OUTPUTS, Row};
use crate::reference::atomic::{self, Update, add_floats, extremum_of_halves};
use crate::types::{
    B16, B32, B64, BF16, BF16X2, F16, F16X2, F32, F64, HALVES, S32, S64, Type, U32, U64,
};

const UPDATES: [(&str, Update); 10] = [
    (".add", atomic::ADD),
    (".min", atomic::MIN),
    (".max", atomic::MAX),
    (".and", atomic::AND),
    (".or", atomic::OR),
    (".xor", atomic::XOR),
    (".inc", atomic::INC),
    (".dec", atomic::DEC),
    (".exch", atomic::EXCH),
    (".cas", atomic::CAS),
];

const HALF_TYPES: &[&str] = &[".f16", ".bf16", ".f16x2", ".bf16x2"];

/// The operations, vectors and types that go together.
const LINES: [[&[&str]; 3]; 9] = [
    [&[".and", ".or", ".xor"], &[""], &[".b32", ".b64"]],
    [&[".exch"], &[""], &[".b32", ".b64"]],
    [&[".cas"], &[""], &[".b16", ".b32", ".b64"]],
    [&[".add"], &[""], &[".u32", ".s32", ".u64", ".f32", ".f64"]],
    [&[".inc", ".dec"], &[""], &[".u32"]],
    [&[".min", ".max"], &[""], &[".u32", ".s32", ".u64", ".s64"]],
    [&[".add.noftz"], &[""], HALF_TYPES],
    [&[".add"], &[".v2", ".v4"], &[".f32"]],
    [&[".add.noftz", ".min.noftz", ".max.noftz"], &[".v2", ".v4", ".v8"], HALF_TYPES],
];

pub fn forms() -> Vec<Form> {
    let mut forms = Vec::new();
    for (opcode, [operations, vectors, types]) in iproduct!(["atom", "red"], LINES) {
        if opcode == "red" && matches!(operations, [".exch"] | [".cas"]) {
            continue;
        }
        let spaces = if vectors[0].is_empty() { COHERENT } else { &COHERENT[..2] };
        let is_valid = |words| Atomic { opcode, words }.is_valid();
        let form = |words| Atomic { opcode, words }.form();
        let plain = iproduct!(spaces.iter().take(3), operations, vectors, types)
            .map(|(&space, &operation, &vector, &ty)| ["", "", space, operation, "", vector, ty]);
        forms.extend(plain.filter(|&words| is_valid(words)).map(form));

        let orderings = ["", ".relaxed", ".release", ".acquire", ".acq_rel"];
        let orderings = if opcode == "red" { &orderings[..3] } else { &orderings };
        let scopes = &["", ".cta", ".cluster", ".gpu", ".sys"];
        let slots = [orderings, scopes, spaces, operations, HINT, vectors, types];
        forms.extend(covering(slots, is_valid).into_iter().map(|words| form(words).brief()));
    }
    forms.into_iter().unique_by(Form::name).collect()
}

#[derive(Clone, Copy)]
struct Atomic {
    opcode: &'static str,
    /// The ordering, scope, space, operation, hint, vector and type.
    words: [&'static str; 7],
}

impl Atomic {
    fn ty(self) -> Type {
        let types = [B16, B32, B64, U32, S32, U64, S64, F32, F64].into_iter().chain(HALVES);
        let mut named = types.filter(|ty| self.words[6][1..] == ty.to_string());
        named.next().expect("the type is listed")
    }

    fn count(self) -> u32 {
        self.words[5].get(2..).map_or(1, |count| count.parse().expect("a vector ends in its size"))
    }

    fn is_valid(self) -> bool {
        let [_, _, space, operation, hint, vector, _] = self.words;
        (vector != ".v8" || self.ty().bits() == 16)
            && (hint.is_empty() || operation != ".cas" && !space.starts_with(".shared"))
    }

    fn cell(self) -> Cell {
        match self.words {
            [_, _, "", _, hint, vector, _] if [hint, vector] != [""; 2] => Cell::GenericGlobal,
            [_, _, space, ..] => Cell::in_space(space),
        }
    }

    /// What a value of type `ty` becomes, given the old one and the operands.
    fn updated(self, ty: Type, row: Row, lane: usize) -> Expected {
        let (operation, [old, b, ..]) = (self.words[3], row);
        match (ty.format(), operation) {
            (Some(_), ".min.noftz") => extremum_of_halves(ty, false, old, b),
            (Some(_), ".max.noftz") => extremum_of_halves(ty, true, old, b),
            (Some(_), _) => add_floats(ty, self.cell().in_lane(lane) == Cell::Global, old, b),
            (None, _) => {
                let found = UPDATES.iter().find(|(name, _)| *name == operation);
                let [old, b, c, _] = row.map(|bits| ty.value(bits));
                ty.wrap(found.expect("the operation is listed").1(old, b, c)).into()
            }
        }
    }

    /// `result` is left out of a `red`.
    fn instruction(self, result: &str, operands: &str) -> String {
        let (opcode, modifiers) = (self.opcode, self.words.concat());
        let (create, policy) = policy_for(&modifiers);
        let result = if opcode == "atom" { format!("{result}, ") } else { String::new() };
        format!("{create}{opcode}{modifiers} {result}{operands}{policy}")
    }

    fn form(self) -> Form {
        let form = if self.count() == 1 { self.on_a_scalar() } else { self.on_a_vector() };
        form.called(format!("{}{}", self.opcode, self.words.concat()))
    }

    /// The cell holds `a` at an offset, after a neighbour that must not change.
    fn on_a_scalar(self) -> Form {
        let (cell, ty) = (self.cell(), self.ty());
        let (space, register) = (cell.space(), ty.register());
        let neighbour = format!("[{}]", cell.address());
        let [place, alias] =
            [cell.address(), &cell.alias()].map(|base| format!("[{base}+{}]", ty.bytes()));
        let (operands, arity) = if self.words[3] == ".cas" { ("$b, $c", 3) } else { ("$b", 2) };
        let text = format!(
            "st{space}.{register} {neighbour}, $b; st{space}.{register} {place}, $a; {}; \
             ld{space}.{register} $d, {place}; ld{space}.{register} $q, {neighbour}",
            self.instruction("$r", &format!("{alias}, {operands}"))
        );
        let outputs = if self.opcode == "atom" { 3 } else { 2 };
        Form::across_warp(text, &vec![ty; outputs], &vec![ty; arity], move |warp, lane| {
            let row = warp[lane];
            [self.updated(ty, row, lane), row[1].into(), row[0].into()].into_iter().take(outputs)
        })
    }

    /// Each word of the cell holds an input, and is updated with the next input. An old value that
    /// `atom` gets wrong spoils that word's output.
    fn on_a_vector(self) -> Form {
        let (cell, element, count) = (self.cell(), self.ty(), self.count() as usize);
        let word = match element {
            F16 => F16X2,
            BF16 => BF16X2,
            word => word,
        };
        let (space, address, per_word) =
            (cell.space(), cell.address(), 4 / element.bytes() as usize);
        let list = |name: &str, range: std::ops::Range<usize>| match range.len() {
            1 => format!("{name}{}", range.start),
            _ => format!("{{{}}}", range.map(|index| format!("{name}{index}")).join(", ")),
        };
        let (mut before, mut after) = (String::new(), String::new());
        for n in 0..count / per_word {
            let [operand, old] =
                ["%e", "%old"].map(|name| list(name, n * per_word..(n + 1) * per_word));
            let (input, next, output, offset) = (INPUTS[n], INPUTS[(n + 1) % 4], OUTPUTS[n], 4 * n);
            before += &format!(
                "mov.b32 %r{n}, {input}; st{space}.b32 [{address}+{offset}], %r{n}; mov.b32 {operand}, {next}; "
            );
            after += &format!("; ld{space}.b32 {output}, [{address}+{offset}]");
            if self.opcode == "atom" {
                after += &format!(
                    "; mov.b32 %r9, {old}; xor.b32 %r9, %r9, %r{n}; xor.b32 {output}, {output}, %r9"
                );
            }
        }
        let operands = format!("[{}], {}", cell.alias(), list("%e", 0..count));
        let text = format!(
            ".reg .b{} %e<8>, %old<8>; {before}{}{after}",
            element.bits(),
            self.instruction(&list("%old", 0..count), &operands)
        );
        Form::statements(text, &vec![word; count / per_word], &[word; 4], move |row| {
            (0..count / per_word)
                .map(move |n| self.updated(word, [row[n], row[(n + 1) % 4], 0, 0], 0))
        })
    }
}
