//! Operations. Each works lane by lane on vectors, unless it says otherwise.

use kernel_abi::{LaunchFact, Service};
pub use ptx_parser::modifiers::Rounding;

use super::{Block, FunctionId, MatrixOp, Meeting, Register, Source, Space, Ty, VariableId};

#[derive(Clone, Debug)]
pub enum Op {
    /// A PTX instruction that has not been lowered yet. Its operands are inside it.
    Ptx(Box<Source>),
    Get(Register),
    Set(Register),
    /// One argument for each of these predecessors.
    Phi(Vec<Block>),

    Int(IntOp),
    Compare(Comparison, Signedness),
    Float(FloatOp, FloatMode),
    /// Condition, value if true, value if false.
    Select,
    Cast(Cast),
    /// Makes a vector of its arguments.
    Pack,
    /// Takes one lane of a vector.
    Lane(u32),

    AddressOf(VariableId),
    /// A pointer plus bytes.
    Offset,
    /// Whether a generic pointer points into the shared or the local window.
    InWindow(Space),
    /// Adds at least so many bytes to the top of the function's frame, which grows upwards without
    /// gaps. Gives the old top, a local pointer.
    GrowFrame,
    Load(Access),
    /// Pointer, value.
    Store(Access),
    /// Pointer, operand. Gives the old value.
    Atomic(AtomicOp, Order),
    /// Pointer, expected, new. Gives the old value, and never fails spuriously.
    CompareExchange(Order),
    Fence(Order),

    /// Waits for the lanes in the first argument, and then works on the others among them.
    Meeting(Meeting),
    /// Ends the thread, in a function that is not the kernel.
    Exit,

    /// Waits for every wave of the block that has not ended. It orders no memory.
    Barrier,
    Warp(WarpOp),
    Matrix(MatrixOp),
    Query(Query),
    /// Lets other warps run for a moment.
    Sleep,
    Call(FunctionId),
}

impl Op {
    /// Whether later accesses must see what other threads have released.
    pub fn acquires(&self) -> bool {
        match self {
            Op::Load(Access { order: Some(order), .. })
            | Op::Atomic(_, order)
            | Op::CompareExchange(order)
            | Op::Fence(order) => !matches!(order.0, Ordering::Relaxed | Ordering::Release),
            _ => false,
        }
    }

    /// Whether the operation matters even if its results are not used.
    pub fn has_effect(&self) -> bool {
        match self {
            Op::Load(access) => access.volatile || access.order.is_some(),
            Op::Ptx(_) | Op::Set(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareExchange(_) => {
                true
            }
            Op::Fence(_) | Op::Barrier | Op::Warp(WarpOp::Meet) | Op::Sleep | Op::Call(_) => true,
            Op::GrowFrame | Op::Meeting(_) | Op::Exit => true,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signedness {
    Signed,
    Unsigned,
}

impl From<ptx_parser::Type> for Signedness {
    fn from(ty: ptx_parser::Type) -> Self {
        if ty.is_signed() { Signedness::Signed } else { Signedness::Unsigned }
    }
}

/// Integer operations. All wrap, and all arguments have the result's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    /// The divisor must not be 0 or, if signed, -1.
    Div(Signedness),
    /// As for `Div`.
    Rem(Signedness),
    /// Saturates as signed.
    AddSat,
    /// Saturates as signed.
    SubSat,
    Min(Signedness),
    Max(Signedness),
    Abs,
    And,
    Or,
    Xor,
    /// With an amount of the width or more, the result may only be discarded by a `Select`.
    Shl,
    /// As for `Shl`.
    Shr(Signedness),
    /// High word, low word, amount modulo the width. Gives the high word.
    FunnelLeft,
    /// High word, low word, amount modulo the width. Gives the low word.
    FunnelRight,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    /// High word, low word, and four bytes from 0 to 7 that each pick a byte of that pair.
    PickBytes,
    /// The products of two words' bytes, added to a third word.
    DotBytes(Signedness, Signedness),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Fma,
    /// Correctly rounded. The division pass expands it.
    Div,
    /// Correctly rounded. The division pass expands it.
    Sqrt,
    /// A NaN loses, and -0 is below +0.
    Min,
    /// As for `Min`.
    Max,
    Neg,
    Abs,
    /// Magnitude, sign.
    CopySign,
    /// The argument itself, so that only the mode acts on it. The modes pass removes it.
    Copy,
    /// The argument as the hardware's mode would leave it.
    Canonicalize,
    /// As `Canonicalize` if the argument turns out to be a constant, and else the argument.
    CanonicalizeConstant,
    /// To a whole number.
    Round(Rounding),
    /// False if either argument is NaN.
    Ordered(Comparison),
    /// True if either argument is NaN.
    Unordered(Comparison),
    EitherNan,
    Is(Class),
    /// To another float type.
    Resize,
    /// Cuts the fraction and saturates. NaN gives 0.
    ToInt(Signedness),
    FromInt(Signedness),
    /// Multiplies by two to the power of an i32.
    Scale,
    /// Two results: a fraction in [0.5, 1), and the i32 exponent that `Scale` would undo.
    Split,
    Estimate(Estimate),
    Division(DivisionStep),
}

/// The hardware's approximations. In f32 they are good to one unit in the last place and flush
/// subnormals in any mode; in f64 they are good to about 23 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Estimate {
    Reciprocal,
    Sqrt,
    ReciprocalSqrt,
    Exp2,
    Log2,
    /// Of an angle in turns.
    Sin,
    /// Of an angle in turns.
    Cos,
}

/// The steps with which AMD GPUs keep a Newton division inside the exponent range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DivisionStep {
    /// Dividend, divisor. Gives the scaled dividend, and whether the quotient needs scaling back.
    ScaleDividend,
    /// As `ScaleDividend`, for the divisor.
    ScaleDivisor,
    /// A fused multiply-add, scaled back if the fourth argument says so.
    FinalFma,
    /// Quotient, divisor, dividend. Settles zeros, infinities and NaNs.
    FixUp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Finite,
    Infinite,
    Subnormal,
    NormalOrZero,
    FiniteNonZero,
    ZeroOrPositiveInfinity,
}

/// How one floating-point operation rounds and flushes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    /// After the division pass, only `Add`, `Sub`, `Mul` and `Fma` have any but `Nearest`.
    pub rounding: Rounding,
    pub subnormals: Subnormals,
    /// Whether a product and a sum may become one operation.
    pub may_fuse: bool,
}

impl FloatMode {
    pub const IEEE: Self =
        Self { rounding: Rounding::Nearest, subnormals: Subnormals::Keep, may_fuse: false };
    pub const INDIFFERENT: Self = Self { subnormals: Subnormals::Indifferent, ..Self::IEEE };
    pub const FLUSH: Self = Self { subnormals: Subnormals::Flush, ..Self::IEEE };

    /// The mode of an instruction with or without `.ftz`.
    pub fn with_ftz(ftz: bool) -> Self {
        if ftz { Self::FLUSH } else { Self::IEEE }
    }

    pub fn rounded(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subnormals {
    Keep,
    /// In arguments and results, to a zero of the same sign. The modes pass removes this.
    Flush,
    /// The result is right whether or not the hardware flushes.
    Indifferent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    /// The same bits as another type, of any shape.
    Bits,
    Truncate,
    Extend(Signedness),
    /// A pointer's address in its own space.
    ToAddress,
    ToPointer,
    /// A pointer to the same place, to or from the generic space.
    ToSpace,
}

/// How a load or store touches memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub align: u32,
    /// Makes the access atomic. Its type is then an integer of up to 64 bits.
    pub order: Option<Order>,
    pub volatile: bool,
    /// Nothing writes the memory during the launch.
    pub invariant: bool,
}

impl Access {
    pub fn aligned(align: u32) -> Self {
        Self { align, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order(pub Ordering, pub Scope);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Warp,
    Block,
    Device,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Exchange,
    Add,
    And,
    Or,
    Xor,
    Min(Signedness),
    Max(Signedness),
    /// Counts up, and goes from the operand to 0.
    Increment,
    /// Counts down, and goes from 0 to the operand.
    Decrement,
    /// Keeps subnormals.
    FloatAdd,
}

/// All that lanes know of each other. A warp has 32 lanes, whatever the hardware's wave has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpOp {
    LaneId,
    /// The active lanes in which a condition holds.
    Ballot,
    /// Whether a condition holds in any active lane of the other warp of the wave.
    InNeighbour,
    /// Value, lane from 0 to 31: that lane's value, or an unspecified one if it is not active.
    Read,
    /// Keeps code from moving across. It orders no memory.
    Meet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// A fact about the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    ThreadId(Axis),
    BlockSize(Axis),
    BlockId(Axis),
    GridSize(Axis),
    DynamicSharedBytes,
    Launch(LaunchFact),
    Nanoseconds,
    Multiprocessors,
    /// The generic address of the kernel's arguments.
    Arguments,
    /// The global address of the block through which the driver offers a service.
    Service(Service),
    /// The global address of 16 bytes that are zero, aligned to their size.
    Zeros,
}

impl Query {
    pub fn ty(self) -> Ty {
        match self {
            Query::Nanoseconds | Query::Arguments | Query::Service(_) | Query::Launch(_) => Ty::I64,
            Query::Zeros => Ty::I64,
            _ => Ty::I32,
        }
    }
}
