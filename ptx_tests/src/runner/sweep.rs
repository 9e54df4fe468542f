//! Tries every input of a unary instruction, or one in every so many.

use std::num::NonZeroU32;
use std::rc::Rc;

use clap::ValueEnum;

use super::frame::{self, KERNEL, RESULTS};
use super::variant::{BLOCK, Table, Variant};
use super::{Device, Launch, Suite, batch};
use crate::cases::{Cases, Family};
use crate::inputs::Inputs;
use crate::program::Placement;
use crate::reference::screen::{self, Screen};
use crate::report::Report;
use crate::target::Target;
use crate::types::Type;

/// A launch of single-precision inputs has this many threads, with this many inputs each.
const THREADS: u64 = 4096;
const INPUTS_PER_THREAD: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Sweep {
    /// Every form with one input of 8 or 16 bits, or a pair of them
    Halves,
    /// sqrt.rn.f32
    Sqrt,
    /// rcp.rn.f32
    Rcp,
    /// ex2.approx.f32
    Ex2,
    /// lg2.approx.f32
    Lg2,
    /// tanh.approx.f32
    Tanh,
}

impl Sweep {
    /// Tries inputs that lie `stride` apart. `seed` chooses the first.
    pub fn run(self, seed: u64, stride: NonZeroU32, device: &mut dyn Device) -> Report {
        let first = Inputs::new(seed, "sweep").index_below(stride.get() as usize) as u64;
        let stride = stride.get().into();
        match self.single() {
            Some((opcode, screen)) => singles(opcode, screen, first, stride, device),
            None => halves(first, stride, device),
        }
    }

    /// The instruction, if it is one on `.f32`, and its screen.
    pub fn single(self) -> Option<(&'static str, Screen)> {
        Some(match self {
            Sweep::Halves => return None,
            Sweep::Sqrt => ("sqrt.rn.f32", screen::sqrt),
            Sweep::Rcp => ("rcp.rn.f32", screen::rcp),
            Sweep::Ex2 => ("ex2.approx.f32", screen::ex2),
            Sweep::Lg2 => ("lg2.approx.f32", screen::lg2),
            Sweep::Tanh => ("tanh.approx.f32", screen::tanh),
        })
    }
}

fn halves(first: u64, stride: u64, device: &mut dyn Device) -> Report {
    let count = (1_u64 << 16).div_ceil(stride).next_multiple_of(BLOCK as u64);
    let table = |input: fn(u64) -> u64| {
        let rows = (0..count).map(|n| [input((first + n * stride) & 0xffff), 0, 0, 0]);
        Rc::new(Table::new(rows.collect()))
    };
    // An odd factor makes the high half take every value too, beside a different low one.
    let [bytes, halves, pairs] = [
        table(|bits| bits & 0xff),
        table(|bits| bits),
        table(|low| ((low * 0x9e37) & 0xffff) << 16 | low),
    ];
    let families =
        [Family::Integer, Family::Bits, Family::Half, Family::Approximate, Family::Convert];
    let forms = Cases::of(&families).forms;
    let variants = forms.iter().filter_map(|form| match form.inputs[..] {
        [Type::Pair(_)] => Some(Variant::loaded(form, &pairs)),
        [ty] if ty.bits() == 16 => Some(Variant::loaded(form, &halves)),
        [ty] if ty.bits() == 8 => Some(Variant::loaded(form, &bytes)),
        _ => None,
    });
    Suite { batches: batch::group(variants), programs: Vec::new(), random: Vec::new() }.run(device)
}

/// The kernel counts its own inputs, and only what the screen doubts goes to the model.
fn singles(
    opcode: &str,
    screen: Screen,
    first: u64,
    stride: u64,
    device: &mut dyn Device,
) -> Report {
    let forms = Cases::of(&[Family::Float, Family::Approximate]).forms;
    let form = forms.iter().find(|form| form.opcode() == opcode).expect("the form exists");
    let mut report = Report::default();
    let verdict = report.case(&form.name());
    let per_launch = THREADS * INPUTS_PER_THREAD;
    for start in (first..1 << 32).step_by((per_launch * stride) as usize) {
        let mut launch = Launch {
            ptx: module(opcode, stride),
            kernels: vec![KERNEL],
            grid: [(THREADS / BLOCK as u64) as u32, 1, 1],
            block: [BLOCK as u32, 1, 1],
            dynamic_shared_bytes: 0,
            arguments: frame::arguments(4 * per_launch as usize, start.to_le_bytes().into()),
            placement: Placement::Device,
            variables: Vec::new(),
        };
        if let Err(message) = device.run(&mut launch) {
            verdict.fail_with(&message);
            break;
        }
        let (results, _) = launch.arguments[RESULTS].bytes().as_chunks();
        let mut screened = 0;
        for (a, &bytes) in (start..1 << 32).step_by(stride as usize).zip(results) {
            let got = u32::from_le_bytes(bytes);
            if screen(f32::from_bits(a as u32), f32::from_bits(got)) {
                screened += 1;
            } else {
                let expected = &form.expected(&[[a, 0, 0, 0]], 0)[0];
                verdict.check(|| format!("a={a:#x}: d"), got.into(), expected);
            }
        }
        verdict.count_as_right(screened);
    }
    report
}

/// Each thread takes four neighbouring inputs at a time.
fn module(opcode: &str, stride: u64) -> String {
    let four = [4, 5, 6, 7].map(|n| format!("{opcode} %r{n}, %r0; add.u32 %r0, %r0, {stride};\n"));
    let body = format!(
        "ld.global.u32 %r0, [%memory]; mad.lo.u32 %r0, %id, {own}, %r0;
mad.wide.u32 %rd0, %id, 16, %results; mov.u32 %r1, 0;
NEXT: {}st.global.v4.b32 [%rd0], {{%r4, %r5, %r6, %r7}};
add.u32 %r0, %r0, {others}; add.u64 %rd0, %rd0, {};
add.u32 %r1, %r1, 4; setp.lt.u32 %p0, %r1, {INPUTS_PER_THREAD}; @%p0 bra NEXT;",
        four.concat(),
        16 * THREADS,
        own = (4 * stride) as u32,
        others = (4 * stride * (THREADS - 1)) as u32,
    );
    frame::header(Target::default()) + &frame::kernel(KERNEL, &[], &body)
}
