//! Turns a function of one lane into loops over the rows of a wave.

use crate::machine::Class;
use crate::machine::approximation::Approximation;
use crate::machine::float::{F16, Float, Rounding};
use crate::machine::host::{WideVectors, with_wide_vectors};
use crate::machine::isa::{Action, Operation, Trait, Type};
use crate::machine::lanes::{LANES, LaneMask, Row, has_lane, lanes_in};
use crate::machine::mode::Mode;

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
pub struct Call {
    pub env: Env,
    pub sources: [u16; 3],
    pub result: u16,
    /// The value of the source that has a bit for each lane, if there is one.
    pub mask: LaneMask,
    /// The lanes whose results matter. The result's other lanes are left undefined.
    pub lanes: LaneMask,
}

/// Both give the mask that the function yields, if it yields one.
#[derive(Clone, Copy)]
pub struct Kernel {
    /// For the ordinary mode with no saturation, where the host does many lanes at once.
    ordinary: unsafe fn(&mut [Row], &Call) -> LaneMask,
    /// For any mode and any host, a lane at a time.
    general: fn(&mut [Row], &Call) -> LaneMask,
}

impl Kernel {
    /// Give `wide` only if the ordinary version applies.
    #[inline(always)]
    pub fn run(&self, rows: &mut [Row], call: &Call, wide: Option<WideVectors>) -> LaneMask {
        match wide {
            // SAFETY: `wide` proves that the host has the features that `ordinary` is compiled for.
            Some(_) => unsafe { (self.ordinary)(rows, call) },
            None => (self.general)(rows, call),
        }
    }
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

with_wide_vectors! {
    fn ordinary<F: LaneFunction>(rows: &mut [Row], call: &Call) -> LaneMask {
        map_lanes::<F>(rows, call, Env { mode: Mode::ORDINARY, clamp: false, ..call.env }, 0..LANES)
    }
}

fn general<F: LaneFunction>(rows: &mut [Row], call: &Call) -> LaneMask {
    map_lanes::<F>(rows, call, call.env, lanes_in(call.lanes))
}

#[inline(always)]
fn map_lanes<F: LaneFunction>(
    rows: &mut [Row],
    call: &Call,
    env: Env,
    lanes: impl Iterator<Item = usize>,
) -> LaneMask {
    let (mut low, mut high, mut mask) = (Row::default(), Row::default(), 0);
    let inputs = F::Sources::inputs(rows, call);
    for lane in lanes {
        let (bits, flag) = F::apply(env, F::Sources::read(&inputs, lane)).split();
        (low[lane], high[lane]) = (bits as u32, (bits >> 32) as u32);
        mask |= if flag { 1 << lane } else { 0 };
    }
    if let Some(ty) = F::Result::TYPE {
        rows[usize::from(call.result)] = low;
        if ty.dwords() == 2 {
            rows[usize::from(call.result) + 1] = high;
        }
    }
    mask
}

/// Two halves in one register, the first in the lower bits.
#[derive(Clone, Copy)]
pub struct F16x2(pub u32);
#[derive(Clone, Copy)]
pub struct Bf16x2(pub u32);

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
}

/// Where one source's lanes are.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    low: &'a Row,
    high: &'a Row,
    mask: LaneMask,
}

impl<'a> Input<'a> {
    #[inline(always)]
    fn new<T: Value>(rows: &'a [Row], call: &Call, slot: usize) -> Self {
        let first = if T::TYPE == Type::Mask { 0 } else { usize::from(call.sources[slot % 3]) };
        let last = first + usize::from(T::TYPE.dwords()) - 1;
        Self { low: &rows[first], high: &rows[last], mask: call.mask }
    }

    #[inline(always)]
    fn read<T: Value>(&self, lane: usize) -> T {
        T::from_register(match T::TYPE {
            Type::Mask => has_lane(self.mask, lane).into(),
            ty if ty.dwords() == 1 => self.low[lane].into(),
            _ => u64::from(self.high[lane]) << 32 | u64::from(self.low[lane]),
        })
    }
}

/// A tuple of [`Value`]s.
pub trait Sources {
    const TYPES: &'static [Type];
    type Inputs<'a>: Copy;
    fn inputs<'a>(rows: &'a [Row], call: &Call) -> Self::Inputs<'a>;
    fn read(inputs: &Self::Inputs<'_>, lane: usize) -> Self;
}

macro_rules! sources {
    ($($count:literal: $($ty:ident $slot:literal)*;)*) => {$(
        impl<$($ty: Value),*> Sources for ($($ty,)*) {
            const TYPES: &'static [Type] = &[$($ty::TYPE),*];
            type Inputs<'a> = [Input<'a>; $count];
            #[inline(always)]
            fn inputs<'a>(rows: &'a [Row], call: &Call) -> Self::Inputs<'a> {
                [$(Input::new::<$ty>(rows, call, $slot)),*]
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
