//! Instructions as closures, in which all that the encoding and MODE decide is already decided.

use std::ptr::fn_addr_eq;

use super::Outcome;
use super::vector::{Batch, Call};
use crate::machine::FaultKind;
use crate::machine::host::{WideVectors, with_wide_vectors};
use crate::machine::isa::{Operand, Place, Type};
use crate::machine::launch::Launch;
use crate::machine::mode::Mode;
use crate::machine::wave::{STAGING_SGPRS, Wave, ZERO_SGPRS};

pub type Step = Box<dyn Fn(&mut Wave, &Launch) -> Outcome + Send + Sync>;

/// The steps of a passage so far, and what is known about a wave that has taken them.
pub struct Steps {
    list: Vec<Step>,
    /// Calls of one kernel, which become one step when something else follows them.
    batch: Option<(Batch, Vec<Call>)>,
    pub mode: Mode,
    /// How many halves the wave has, and which is current.
    pub halves: u8,
    half: u8,
    pub wide: Option<WideVectors>,
    /// How many operations the LDS queue has been given since the passage began.
    pub lds_operations: u64,
    /// How many vector ALU instructions there have been since the passage began.
    pub vector_operations: u64,
    pub may_hold_lds_stores: bool,
}

impl Steps {
    pub fn new(mode: Mode, halves: u8, wide: Option<WideVectors>) -> Self {
        Self {
            list: Vec::new(),
            batch: None,
            mode,
            halves,
            half: 0,
            wide,
            lds_operations: 0,
            vector_operations: 0,
            may_hold_lds_stores: true,
        }
    }

    /// How many are complete.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn finish(mut self) -> Box<[Step]> {
        self.enter_half(0);
        self.close_batch();
        self.list.into()
    }

    pub fn enter_half(&mut self, half: u8) {
        if std::mem::replace(&mut self.half, half) != half {
            self.push(move |wave, _| {
                wave.enter_half(half);
                Ok(())
            });
        }
    }

    /// Has `lower` add steps for each half of the wave, starting with whichever is current.
    pub fn for_each_half(&mut self, mut lower: impl FnMut(&mut Self, u8)) {
        let first = self.half;
        for half in (0..self.halves).map(|turn| first ^ turn) {
            self.enter_half(half);
            lower(self, half);
        }
    }

    /// Adds a step that faults.
    pub fn refuse(&mut self, what: &'static str) {
        self.push(move |_, _| Err(FaultKind::Unsupported(what.into()).into()));
    }

    pub fn push_boxed(&mut self, step: Step) {
        self.close_batch();
        self.list.push(step);
    }

    /// Adds a call that writes only vector registers, so that no fault can tell it was put off.
    pub fn push_call(&mut self, kernel: Batch, call: Call) {
        match &mut self.batch {
            Some((same, calls)) if fn_addr_eq(*same, kernel) => calls.push(call),
            _ => {
                self.close_batch();
                self.batch = Some((kernel, vec![call]));
            }
        }
    }

    fn close_batch(&mut self) {
        if let Some((kernel, calls)) = self.batch.take() {
            kernel(&calls, self.wide.expect("only wide vectors have batches"), self);
        }
    }

    /// Adds a step that gains nothing from wide vectors.
    pub fn push(&mut self, work: impl Fn(&mut Wave, &Launch) -> Outcome + Send + Sync + 'static) {
        self.push_boxed(Box::new(work));
    }

    /// Adds a step that is compiled for wide vectors. That reaches only what is inlined into it,
    /// hence the `#[inline(always)]` all over the executor.
    pub fn push_wide(
        &mut self,
        _proof: WideVectors,
        work: impl Fn(&mut Wave, &Launch) -> Outcome + Send + Sync + 'static,
    ) {
        with_wide_vectors! {
            fn compile(work: impl Fn(&mut Wave, &Launch) -> Outcome + Send + Sync + 'static) -> Step {
                // This closure has the features of the function around it, and `work` has not.
                #[allow(clippy::redundant_closure)]
                Box::new(move |wave, launch| work(wave, launch))
            }
        }
        // SAFETY: the host is proved to have the features that `compile` is compiled for.
        self.push_boxed(unsafe { compile(work) });
    }

    /// Adds a step that is compiled for the best vectors that the host has.
    pub fn push_vectorised(
        &mut self,
        work: impl Fn(&mut Wave, &Launch) -> Outcome + Send + Sync + 'static,
    ) {
        match self.wide {
            Some(wide) => self.push_wide(wide, work),
            None => self.push(work),
        }
    }

    /// As `push_vectorised`, for a step that cannot fault.
    pub fn push_infallible(&mut self, work: impl Fn(&mut Wave) + Send + Sync + 'static) {
        self.push_vectorised(
            #[inline(always)]
            move |wave, _| {
                work(wave);
                Ok(())
            },
        );
    }

    /// Where later steps find a source that is the same for all lanes. An instruction's sources
    /// each need a `slot` of their own.
    pub fn uniform(&mut self, source: &Operand, slot: usize) -> Uniform {
        match source.place {
            Place::Scalar => Uniform { constant: 0, register: source.index },
            Place::Scc | Place::SharedBase | Place::PrivateBase => {
                let register = STAGING_SGPRS + 2 * slot as u8;
                let (source, staged) = (*source, Operand::new(Place::Scalar, register, Type::B64));
                self.push(move |wave, _| {
                    wave.set_scalar(&staged, wave.scalar(&source));
                    Ok(())
                });
                Uniform { constant: 0, register }
            }
            _ => Uniform { constant: source.value, register: ZERO_SGPRS },
        }
    }
}

/// A scalar register or a constant, read with no branch to tell them apart.
#[derive(Clone, Copy)]
pub struct Uniform {
    constant: u64,
    register: u8,
}

impl Uniform {
    #[inline(always)]
    pub fn word(&self, wave: &Wave) -> u32 {
        wave.sgpr(self.register) | self.constant as u32
    }

    #[inline(always)]
    pub fn pair(&self, wave: &Wave) -> u64 {
        let high = wave.sgpr(self.register.wrapping_add(1));
        u64::from(high) << 32 | u64::from(wave.sgpr(self.register)) | self.constant
    }
}
