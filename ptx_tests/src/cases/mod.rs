//! The cases, by family: PTX text paired with what the reference model expects of it.

mod accesses;
mod approximate;
mod atomic;
mod bits;
mod carry;
mod compare;
mod convert;
mod copy;
pub mod examples;
mod float;
mod hints;
mod images;
mod integer;
mod matrix;
mod mbarrier;
mod memory;
mod miscompiles;
mod movement;
mod narrow;
mod programs;
mod sequences;
mod spellings;
mod video;
mod warp;

use std::num::NonZeroUsize;

use clap::ValueEnum;

use crate::form::Form;
use crate::program::Program;
use crate::random::{self, Kind};
use crate::target::Target;

/// The families of random programs, and how many of each run by default.
const RANDOM: [(Family, Kind, u32); 2] =
    [(Family::Random, Kind::General, 100), (Family::RandomMatrix, Kind::Matrix, 40)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Family {
    Integer,
    Bits,
    Float,
    Half,
    Approximate,
    Compare,
    Convert,
    Registers,
    Memory,
    Atomic,
    Warp,
    Matrix,
    Barrier,
    Control,
    Call,
    Video,
    Image,
    Asynchronous,
    Waiting,
    Fault,
    Random,
    #[value(name = "random_matrix")]
    RandomMatrix,
}

#[derive(Default)]
pub struct Cases {
    pub forms: Vec<Form>,
    pub programs: Vec<Program>,
    /// The kinds and numbers of the random programs.
    pub random: Vec<(Kind, u32)>,
}

impl Family {
    fn cases(self) -> (Vec<Form>, Vec<Program>) {
        match self {
            Family::Integer => ([integer::forms(), carry::forms()].concat(), vec![]),
            Family::Bits => (bits::forms(), vec![]),
            Family::Float => {
                ([float::full_precision(), float::of_sm_100(), sequences::forms()].concat(), vec![])
            }
            Family::Half => (float::half_precision(), vec![]),
            Family::Approximate => (approximate::forms(), vec![]),
            Family::Compare => (compare::forms(), vec![]),
            Family::Convert => ([convert::forms(), narrow::forms()].concat(), vec![]),
            Family::Registers => (
                [movement::forms(), miscompiles::forms()].concat(),
                [
                    programs::registers::programs(),
                    programs::special::programs(),
                    vec![miscompiles::half_product_in_a_sum()],
                ]
                .concat(),
            ),
            Family::Memory => (
                [memory::forms(), accesses::forms(), hints::forms()].concat(),
                [programs::memory::programs(), programs::addresses::programs()].concat(),
            ),
            Family::Atomic => (atomic::forms(), programs::atomic::programs()),
            Family::Warp => (warp::forms(), programs::warp::programs()),
            Family::Matrix => (vec![], matrix::programs()),
            Family::Barrier => (
                vec![],
                [programs::barrier::programs(), programs::named_barrier::programs()].concat(),
            ),
            Family::Control => {
                (vec![], [programs::control::programs(), programs::tangles::programs()].concat())
            }
            Family::Call => (
                vec![],
                [
                    programs::call::programs(),
                    programs::indirect::programs(),
                    programs::stack::programs(),
                    programs::heap::programs(),
                ]
                .concat(),
            ),
            Family::Video => (video::forms(), vec![]),
            Family::Image => (vec![], images::programs()),
            Family::Asynchronous => {
                ([copy::forms(), mbarrier::forms()].concat(), programs::mbarrier::programs())
            }
            Family::Waiting => (
                vec![],
                [
                    programs::locks::programs(),
                    programs::leaving::programs(),
                    programs::meetings::programs(),
                    programs::neighbours::programs(),
                    programs::rounds::programs(),
                ]
                .concat(),
            ),
            Family::Fault => (vec![], [programs::fault::programs(), images::faults()].concat()),
            Family::Random | Family::RandomMatrix => (vec![], vec![]),
        }
    }
}

impl Cases {
    /// One in so many of each kind, from a place that the seed gives. Neighbours in the lists are
    /// alike, so that spreads the sample over all.
    pub fn sample(mut self, one_in: NonZeroUsize, seed: u64) -> Cases {
        fn thin<T>(cases: &mut Vec<T>, one_in: usize, seed: u64) {
            let first = (seed % one_in as u64) as usize;
            *cases = std::mem::take(cases).into_iter().skip(first).step_by(one_in).collect();
        }
        thin(&mut self.forms, one_in.get(), seed);
        thin(&mut self.programs, one_in.get(), seed);
        thin(&mut self.random, one_in.get(), seed);
        self
    }

    pub fn of(families: &[Family]) -> Cases {
        let mut cases = Cases::default();
        for (forms, programs) in families.iter().map(|family| family.cases()) {
            cases.forms.extend(forms);
            cases.programs.extend(programs);
        }
        for (_, kind, count) in RANDOM.into_iter().filter(|(family, ..)| families.contains(family))
        {
            cases.random.extend((0..count).map(|number| (kind, number)));
        }
        for example in examples::all() {
            if let Some(form) = cases.forms.iter_mut().find(|form| form.opcode() == example.opcode)
            {
                form.examples.push(example.inputs);
            }
        }
        cases
    }

    pub fn all() -> Cases {
        Cases::of(Family::value_variants())
    }

    /// The cases whose names contain `text`.
    pub fn matching(mut self, text: &str) -> Cases {
        self.forms.retain(|form| form.name().contains(text));
        self.programs.retain(|program| program.name.contains(text));
        self.random.retain(|&which| random::name(which).contains(text));
        self
    }

    pub fn up_to(mut self, newest: Target) -> Cases {
        self.forms.retain(|form| form.target <= newest);
        self.programs.retain(|program| program.target <= newest);
        self
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        let programs = self.programs.iter().map(|program| program.name.clone());
        self.forms
            .iter()
            .map(Form::name)
            .chain(programs)
            .chain(self.random.iter().copied().map(random::name))
    }
}

/// A modifier, absent and present.
fn optional(modifier: &'static str) -> [(bool, &'static str); 2] {
    [(false, ""), (true, modifier)]
}

/// As [`optional`], but only absent unless it is `allowed`.
fn optional_if(allowed: bool, modifier: &'static str) -> Vec<(bool, &'static str)> {
    optional(modifier)[..=usize::from(allowed)].to_vec()
}
