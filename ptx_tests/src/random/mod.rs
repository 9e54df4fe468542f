//! Random whole programs: branches, loops, guards, memory, calls and warp operations.
//!
//! [`generate`] draws a tree of the [`syntax`], which has one result however threads are scheduled.
//! [`print`] turns it into PTX, and [`interpret`] works out that result from the reference model.

mod generate;
mod interpret;
mod operations;
mod print;
mod syntax;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::program::Program;
use syntax::Kernel;

/// Shrinking stops after this many runs, with the smallest failure so far.
const MOST_ATTEMPTS: usize = 2000;

/// A seed and a number decide a program.
#[derive(Clone, Copy, Debug)]
pub struct Random {
    pub seed: u64,
    pub number: u32,
}

pub fn name(number: u32) -> String {
    format!("random program {number:05}")
}

impl Random {
    pub fn program(self) -> Program {
        self.build(&self.tree().current())
    }

    /// A small program that `fails`, given that this one does.
    pub fn shrink(self, mut fails: impl FnMut(&Program) -> bool) -> Program {
        let mut tree = self.tree();
        let mut smallest = self.build(&tree.current());
        let mut changed = tree.simplify();
        for _ in 0..MOST_ATTEMPTS {
            if !changed {
                break;
            }
            let candidate = self.build(&tree.current());
            changed = if fails(&candidate) {
                smallest = candidate;
                tree.simplify()
            } else {
                tree.complicate()
            };
        }
        smallest
    }

    fn tree(self) -> impl ValueTree<Value = Kernel> {
        let words = [self.seed, self.number.into(), 0, 0].map(u64::to_le_bytes);
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, words.as_flattened());
        let mut runner = TestRunner::new_with_rng(Config::default(), rng);
        generate::kernel().new_tree(&mut runner).expect("no value is ever rejected")
    }

    fn build(self, kernel: &Kernel) -> Program {
        let before = interpret::initial_memory(kernel);
        let (outputs, after) = interpret::run(kernel, before.clone());
        let (functions, body) = print::kernel(kernel);
        Program::new(name(self.number), body, move |thread| outputs[thread.index as usize].clone())
            .declaring(functions)
            .launching(1, kernel.threads)
            .given_memory(before)
            .leaving_memory(after)
    }
}
