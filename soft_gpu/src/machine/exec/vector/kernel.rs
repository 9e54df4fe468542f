//! Turns a function of one lane into loops over the rows of a wave.

use crate::machine::Class;
use crate::machine::approximation::Approximation;
use crate::machine::exec::Steps;
use crate::machine::exec::steps::Uniform;
use crate::machine::float::{F16, Float, Rounding};
use crate::machine::host::WideVectors;
use crate::machine::isa::{Action, Operation, Trait, Type};
use crate::machine::lanes::{LANES, LaneMask, Row, lanes_in, lanes_where};
use crate::machine::mode::Mode;
use crate::machine::wave::{DISCARDED_SGPRS, Wave};

/// What a lane function knows besides its sources.
#[derive(Clone, Copy)]
pub struct Env {
    pub mode: Mode,
    pub approximation: Approximation,
    pub clamp: bool,
    pub parameter: u8,
}

impl Env {
    /// The rounding of results in format `F`.
    #[inline(always)]
    pub fn rounding<F: Float>(self) -> Rounding {
        self.mode.rounding::<F>()
    }
}

/// One use of a kernel. Operands are given as row numbers; a 64-bit one goes on into the next row.
#[derive(Clone, Copy)]
pub struct Call {
    pub sources: [u16; 3],
    pub result: u16,
    /// The source that has a bit for each lane, if there is one.
    pub mask: Uniform,
    /// The scalar register that takes the mask that the function yields, if it yields one.
    pub mask_result: u8,
    /// The scalar register that holds the lanes to write.
    pub lanes: u8,
    pub parameter: u8,
}

/// Adds one step that makes one or more calls in turn.
pub type Batch = fn(&[Call], WideVectors, &mut Steps);

#[derive(Clone, Copy)]
pub struct Kernel {
    /// For the ordinary mode with no saturation, where the host does many lanes at once.
    pub(super) ordinary: Batch,
    /// For any mode and any host, a lane at a time.
    pub(super) general: fn(Call, Env, &mut Steps),
}

pub trait LaneFunction {
    type Sources: Sources;
    type Result: Results;
    fn apply(env: Env, sources: Self::Sources) -> Self::Result;
}

pub fn operation<F: LaneFunction>(name: &str, traits: &'static [Trait]) -> Operation {
    let action = Action::Lanes(Kernel { ordinary: ordinary::<F>, general: general::<F> });
    let plain = Operation::new(name, Class::VectorAlu, F::Result::TYPE, F::Sources::TYPES, action);
    Operation { yields_mask: F::Result::YIELDS_MASK, traits, ..plain }
}

fn ordinary<F: LaneFunction>(calls: &[Call], wide: WideVectors, steps: &mut Steps) {
    let (first, others) = (calls[0], Box::<[Call]>::from(&calls[1..]));
    steps.push_wide(
        wide,
        #[inline(always)]
        move |wave, _| {
            let (mode, approximation) = (Mode::ORDINARY, Approximation::NEAREST);
            let (mut call, mut others) = (&first, others.iter());
            loop {
                let env = Env { mode, approximation, clamp: false, parameter: call.parameter };
                let lanes = wave.sgpr(call.lanes);
                let flags = map_lanes::<F>(wave, call, env, lanes, 0..LANES);
                if F::Result::YIELDS_MASK && call.mask_result != DISCARDED_SGPRS {
                    wave.set_sgpr(call.mask_result, flags.signs(wide) & lanes);
                }
                let Some(next) = others.next() else { return Ok(()) };
                call = next;
            }
        },
    );
}

fn general<F: LaneFunction>(call: Call, env: Env, steps: &mut Steps) {
    steps.push(move |wave, _| {
        let lanes = wave.sgpr(call.lanes);
        let flags = map_lanes::<F>(wave, &call, env, lanes, lanes_in(lanes));
        if F::Result::YIELDS_MASK {
            wave.set_sgpr(call.mask_result, lanes_where(|lane| flags[lane] != 0));
        }
        Ok(())
    });
}

/// Applies the function to the `computed` lanes, and gives all ones where it yields a set bit.
#[inline(always)]
fn map_lanes<F: LaneFunction>(
    wave: &mut Wave,
    call: &Call,
    env: Env,
    written: LaneMask,
    computed: impl Iterator<Item = usize>,
) -> Row {
    let (mut low, mut high, mut flags) = (Row::default(), Row::default(), Row::default());
    let inputs = F::Sources::inputs(wave, call);
    for lane in computed {
        let (bits, flag) = F::apply(env, F::Sources::read(&inputs, lane)).split();
        (low[lane], high[lane]) = (bits as u32, (bits >> 32) as u32);
        flags[lane] = if flag { u32::MAX } else { 0 };
    }
    if let Some(ty) = F::Result::TYPE {
        let rows = &mut wave.rows[call.result.into()..][..ty.dwords().into()];
        rows[0].merge(&low, written);
        if ty.dwords() == 2 {
            rows[1].merge(&high, written);
        }
    }
    flags
}

/// Two halves in one register, the first in the lower bits.
#[derive(Clone, Copy)]
pub struct F16x2(pub u32);
#[derive(Clone, Copy)]
pub struct Bf16x2(pub u32);
#[derive(Clone, Copy)]
pub struct U16x2(pub u32);

/// A type that lane functions take or give.
pub trait Value: Copy {
    const TYPE: Type;
    fn from_register(bits: u64) -> Self;
    fn into_register(self) -> u64;
}

macro_rules! values {
    ($($rust:ty: $ty:ident = |$bits:ident| $from:expr, |$value:ident| $into:expr;)*) => {$(
        impl Value for $rust {
            const TYPE: Type = Type::$ty;
            #[inline(always)]
            fn from_register($bits: u64) -> Self {
                $from
            }
            #[inline(always)]
            fn into_register(self) -> u64 {
                let $value = self;
                $into
            }
        }
    )*};
}

values! {
    bool: Mask = |bits| bits != 0, |value| value.into();
    u16: B16 = |bits| bits as u16, |value| value.into();
    i16: B16 = |bits| bits as i16, |value| (value as u16).into();
    u32: B32 = |bits| bits as u32, |value| value.into();
    i32: I32 = |bits| bits as i32, |value| (value as u32).into();
    u64: B64 = |bits| bits, |value| value;
    i64: I64 = |bits| bits as i64, |value| value as u64;
    F16: F16 = |bits| F16::with_bits(bits), |value| value.bits();
    f32: F32 = |bits| f32::with_bits(bits), |value| value.bits();
    f64: F64 = |bits| f64::with_bits(bits), |value| value.bits();
    F16x2: F16x2 = |bits| F16x2(bits as u32), |value| value.0.into();
    Bf16x2: Bf16x2 = |bits| Bf16x2(bits as u32), |value| value.0.into();
    U16x2: B16x2 = |bits| U16x2(bits as u32), |value| value.0.into();
}

/// Where one source's lanes are.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    low: &'a Row,
    high: &'a Row,
    mask: Row,
}

impl<'a> Input<'a> {
    #[inline(always)]
    fn new<T: Value>(wave: &'a Wave, call: &Call, slot: usize) -> Self {
        let first = if T::TYPE == Type::Mask { 0 } else { usize::from(call.sources[slot % 3]) };
        let last = first + usize::from(T::TYPE.dwords()) - 1;
        Self {
            low: &wave.rows[first],
            high: &wave.rows[last],
            mask: Row::of_mask(call.mask.word(wave)),
        }
    }

    #[inline(always)]
    fn read<T: Value>(&self, lane: usize) -> T {
        T::from_register(match T::TYPE {
            Type::Mask => ((self.mask[lane] as i32) < 0).into(),
            ty if ty.dwords() == 1 => self.low[lane].into(),
            _ => u64::from(self.high[lane]) << 32 | u64::from(self.low[lane]),
        })
    }
}

/// A tuple of [`Value`]s.
pub trait Sources {
    const TYPES: &'static [Type];
    type Inputs<'a>: Copy;
    fn inputs<'a>(wave: &'a Wave, call: &Call) -> Self::Inputs<'a>;
    fn read(inputs: &Self::Inputs<'_>, lane: usize) -> Self;
}

macro_rules! sources {
    ($($count:literal: $($ty:ident $slot:literal)*;)*) => {$(
        impl<$($ty: Value),*> Sources for ($($ty,)*) {
            const TYPES: &'static [Type] = &[$($ty::TYPE),*];
            type Inputs<'a> = [Input<'a>; $count];
            #[inline(always)]
            fn inputs<'a>(wave: &'a Wave, call: &Call) -> Self::Inputs<'a> {
                [$(Input::new::<$ty>(wave, call, $slot)),*]
            }
            #[inline(always)]
            fn read(inputs: &Self::Inputs<'_>, lane: usize) -> Self {
                ($(inputs[$slot].read(lane),)*)
            }
        }
    )*};
}

sources! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
}

/// A value, a `bool` for the mask, or the two together.
pub trait Results {
    const TYPE: Option<Type>;
    const YIELDS_MASK: bool;
    fn split(self) -> (u64, bool);
}

impl<T: Value> Results for T {
    const YIELDS_MASK: bool = matches!(<T as Value>::TYPE, Type::Mask);
    const TYPE: Option<Type> = if Self::YIELDS_MASK { None } else { Some(<T as Value>::TYPE) };
    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.into_register(), Self::YIELDS_MASK && self.into_register() != 0)
    }
}

impl<T: Value> Results for (T, bool) {
    const YIELDS_MASK: bool = true;
    const TYPE: Option<Type> = Some(<T as Value>::TYPE);
    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.0.into_register(), self.1)
    }
}

/// Declares operations as `name [traits] (sources) -> result = expression;`. `$env` names the
/// [`Env`].
macro_rules! lane_operations {
    ($env:ident; $($name:ident $([$($trait:ident),*])? ($($source:ident: $ty:ty),*) -> $result:ty = $body:expr;)*) => {
        vec![$({
            struct Function;
            impl super::kernel::LaneFunction for Function {
                type Sources = ($($ty,)*);
                type Result = $result;
                #[inline(always)]
                #[allow(unused_variables)]
                fn apply($env: super::kernel::Env, ($($source,)*): Self::Sources) -> $result {
                    $body
                }
            }
            let traits = &[$($(crate::machine::isa::Trait::$trait),*)?];
            super::kernel::operation::<Function>(stringify!($name), traits)
        }),*]
    };
}
pub(super) use lane_operations;
