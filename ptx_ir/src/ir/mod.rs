//! The intermediate representation.
//!
//! A function starts as a control-flow graph of PTX instructions over registers. The passes turn
//! those into [`Op`]s over [`Value`]s in SSA form; in between, a block holds both.

mod matrix;
mod meeting;
mod op;
mod source;
mod ty;

use cranelift_entity::{PrimaryMap, entity_impl};
use kernel_abi::{Signature, Stop};
use ptx_parser::Span;
use smallvec::SmallVec;

pub use matrix::*;
pub use meeting::*;
pub use op::*;
pub use source::*;
pub use ty::*;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )+};
}

handles! {
    FunctionId = "function";
    VariableId = "variable";
    Block = "block";
    /// A PTX register: it may be written many times.
    Register = "register";
    /// A constant, a parameter or the result of one instruction.
    Value = "v";
}

/// One kernel, with the functions and variables that it reaches.
#[derive(Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub signature: Signature,
    /// Whether the whole kernel runs with the hardware flushing f32 subnormals.
    pub flushes_f32: bool,
    pub options: Options,
    pub places: crate::Places,
}

/// What the translation depends on, other than the PTX.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// What multiplies matrices, where it has their types.
    pub matrix_unit: Option<MatrixUnit>,
    /// Whether launches have more shared memory than the GPU.
    pub overflows: bool,
    /// Whether a wave holds two warps, which then have one program counter.
    pub pairs_warps: bool,
    /// Whether `FloatAdd` on an f32 in global memory is one instruction, short of the system's scope.
    pub adds_f32_atomically: bool,
}

impl Module {
    pub const KERNEL: FunctionId = FunctionId(0);

    pub fn kernel(&self) -> &Function {
        &self.functions[Self::KERNEL]
    }

    /// Whether a warp of this kernel may have a *neighbour*: the other warp of its wave.
    pub(crate) fn has_neighbours(&self) -> bool {
        self.options.pairs_warps && self.signature.max_threads_per_block > 32
    }

    pub fn instructions(&self) -> impl Iterator<Item = (&Function, &Inst)> {
        self.functions.values().flat_map(|f| f.instructions().map(move |inst| (f, inst)))
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub storage: Storage,
    pub size: u64,
    pub align: u64,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Global,
    Const,
    Shared,
    /// Sized at launch. All such variables start at one address.
    DynamicShared,
    /// On the stack of the one function that names it.
    Local,
    /// A `.param` variable, until the parameters pass has placed it.
    Param,
    /// A kernel parameter, at this offset in the argument block.
    Argument(u32),
}

impl Storage {
    pub fn space(self) -> Space {
        match self {
            Storage::Global => Space::Global,
            Storage::Const | Storage::Argument(_) => Space::Const,
            Storage::Shared | Storage::DynamicShared => Space::Shared,
            Storage::Local | Storage::Param => Space::Local,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub span: Span,
    /// Whether it is one of cuprous's own routines, in which no lane waits for another of its warp.
    pub is_routine: bool,
    /// The parameters and results as PTX declares them. The parameters pass empties these lists
    /// and fills `inputs` and `outputs`.
    pub parameters: Vec<Formal>,
    pub results: Vec<Formal>,
    pub inputs: Vec<Value>,
    pub outputs: Vec<Ty>,
    /// Until the frames pass, if it uses `alloca`.
    pub frame: Option<Frame>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub registers: PrimaryMap<Register, RegisterData>,
    pub values: PrimaryMap<Value, ValueData>,
}

impl Function {
    /// No edge leads here.
    pub const ENTRY: Block = Block(0);
    /// Every `ret` leads here, so that a warp leaves together.
    pub(crate) const EXIT: Block = Block(1);

    pub(crate) fn new(name: &str, span: Span) -> Self {
        let exit = BlockData { insts: Vec::new(), end: Terminator::Return(Vec::new()) };
        Self {
            name: name.to_owned(),
            span,
            is_routine: false,
            parameters: Vec::new(),
            results: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            frame: None,
            blocks: [BlockData::default(), exit].into_iter().collect(),
            registers: PrimaryMap::new(),
            values: PrimaryMap::new(),
        }
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.values[value].ty
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    /// The one block that returns. Only SSA form drops it, if nothing leads there.
    pub(crate) fn returning_block(&self) -> Option<Block> {
        self.blocks.keys().find(|&block| matches!(self.blocks[block].end, Terminator::Return(_)))
    }

    /// The function's frame, which it has from now on.
    pub(crate) fn frame(&mut self) -> Frame {
        *self.frame.get_or_insert_with(|| {
            let register =
                |name: &str| self.registers.push(RegisterData { name: name.into(), ty: Ty::I32 });
            let [top, limit] = ["stack_top", "stack_limit"].map(register);
            Frame { top, limit }
        })
    }

    pub(crate) fn constant(&self, value: Value) -> Option<u128> {
        if let ValueKind::Constant(bits) = self.values[value].kind { Some(bits) } else { None }
    }

    pub(crate) fn new_value(&mut self, ty: Ty, kind: ValueKind) -> Value {
        self.values.push(ValueData { ty, kind })
    }

    /// Every place where a value is used.
    pub(crate) fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.blocks.values_mut().flat_map(|BlockData { insts, end }| {
            insts.iter_mut().flat_map(|inst| &mut inst.args).chain(end.args_mut())
        })
    }
}

/// One thread's dynamic stack, as local addresses.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// The end of what the thread has allocated.
    pub top: Register,
    /// The thread may use all below this.
    pub limit: Register,
}

/// Where a function's parameter or result lives.
#[derive(Clone, Copy, Debug)]
pub enum Formal {
    Register(Register),
    Memory(VariableId),
}

#[derive(Clone, Debug)]
pub struct RegisterData {
    pub name: String,
    pub ty: Ty,
}

#[derive(Clone, Copy, Debug)]
pub struct ValueData {
    pub ty: Ty,
    pub kind: ValueKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Computed,
    /// These bits, in each lane of a vector.
    Constant(u128),
    /// What a register holds before it is written: some value, never poison.
    Unspecified,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub insts: Vec<Inst>,
    pub end: Terminator,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: SmallVec<[Value; 4]>,
    pub results: SmallVec<[Value; 2]>,
    /// The PTX statement that it comes from.
    pub span: Span,
}

impl Inst {
    pub(crate) fn new(op: Op, args: &[Value], results: &[Value], span: Span) -> Self {
        Self { op, args: args.into(), results: results.into(), span }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Terminator {
    Jump(Block),
    /// The two targets differ.
    Branch {
        condition: Value,
        then: Block,
        otherwise: Block,
    },
    Return(Vec<Value>),
    /// Ends the launch with an error.
    Stop(Stop),
    /// Ends a block that is being built, or that nothing leads to.
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn successors(&self) -> SmallVec<[Block; 2]> {
        match *self {
            Terminator::Jump(target) => [target].into_iter().collect(),
            Terminator::Branch { then, otherwise, .. } => [then, otherwise].into(),
            _ => SmallVec::new(),
        }
    }

    pub(crate) fn successors_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Terminator::Jump(target) => vec![target],
            Terminator::Branch { then, otherwise, .. } => vec![then, otherwise],
            _ => Vec::new(),
        }
    }

    pub(crate) fn retarget(&mut self, old: Block, new: Block) {
        let targets = self.successors_mut().into_iter();
        targets.filter(|target| **target == old).for_each(|target| *target = new);
    }

    pub fn args(&self) -> &[Value] {
        match self {
            Terminator::Branch { condition, .. } => std::slice::from_ref(condition),
            Terminator::Return(values) => values,
            _ => &[],
        }
    }

    pub(crate) fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Terminator::Branch { condition, .. } => std::slice::from_mut(condition),
            Terminator::Return(values) => values,
            _ => &mut [],
        }
    }
}
