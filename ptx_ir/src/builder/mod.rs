//! Adds instructions and blocks to a function.
//!
//! Methods take `&self`, so that calls nest as expressions do: `b.add(b.mul(x, y), 1)`.

mod choice;
mod float;
mod integer;
mod memory;
mod operands;

use std::cell::{Cell, RefCell};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use kernel_abi::Stop;
use ptx_parser::Span;

pub(crate) use self::choice::Arm;
use crate::ir::*;

pub(crate) type Variables = PrimaryMap<VariableId, Variable>;

pub(crate) fn declared_shared_bytes(variables: &Variables) -> u32 {
    let shared =
        variables.values().filter(|v| v.storage == Storage::Shared && !v.name.contains('.'));
    let end =
        shared.fold(0_u64, |end, v| (end.next_multiple_of(v.align) + v.size).min(u32::MAX.into()));
    end as u32
}

pub(crate) struct Builder<'a> {
    function: RefCell<&'a mut Function>,
    variables: RefCell<&'a mut Variables>,
    block: Cell<Block>,
    span: Cell<Span>,
    replacements: RefCell<SecondaryMap<Value, Option<Value>>>,
}

/// A value, or a literal that takes the type of the value beside it.
pub(crate) trait Argument: Copy {
    fn typed(self, builder: &Builder, ty: Ty) -> Value;
}

impl Argument for Value {
    fn typed(self, _: &Builder, _: Ty) -> Value {
        self
    }
}

impl<'a> Builder<'a> {
    /// A builder that appends to the entry block.
    pub fn new(function: &'a mut Function, variables: &'a mut Variables) -> Self {
        Self {
            span: Cell::new(function.span),
            function: RefCell::new(function),
            variables: RefCell::new(variables),
            block: Cell::new(Function::ENTRY),
            replacements: RefCell::default(),
        }
    }

    /// Hands each instruction to `rewrite`, which emits what is to stand in its place. It may add
    /// blocks, as long as the function has no phis yet.
    pub fn rewrite(&self, mut rewrite: impl FnMut(Inst)) {
        self.rewrite_blocks(|insts| {
            for inst in insts {
                self.span.set(inst.span);
                rewrite(inst);
            }
        });
    }

    /// As [`Self::rewrite`], with all of a block's instructions at once.
    pub fn rewrite_blocks(&self, mut rewrite: impl FnMut(Vec<Inst>)) {
        let blocks = self.function.borrow().blocks.keys();
        for block in blocks {
            let BlockData { insts, end } = self.reopen(block);
            rewrite(insts);
            self.end(end);
        }
        let replacements = self.replacements.take();
        for value in self.function.borrow_mut().uses_mut() {
            while let Some(replacement) = replacements[*value] {
                *value = replacement;
            }
        }
    }

    /// What `build` emits, kept out of the function. It must add no blocks.
    pub fn detached<T>(&self, build: impl FnOnce() -> T) -> (T, Vec<Inst>) {
        let swap = |insts| {
            std::mem::replace(&mut self.function.borrow_mut().blocks[self.block.get()].insts, insts)
        };
        let before = swap(Vec::new());
        (build(), swap(before))
    }

    /// Lets `build` put code before all that `block` holds.
    pub fn prepend(&self, block: Block, build: impl FnOnce()) {
        let BlockData { insts, end } = self.reopen(block);
        build();
        insts.into_iter().for_each(|inst| self.keep(inst));
        self.end(end);
    }

    /// Lets `build` put code before the function's return, and add to what it returns.
    pub fn before_return(&self, build: impl FnOnce(&mut Vec<Value>)) {
        let block = self.function.borrow().returning_block().expect("it is not yet in SSA form");
        let Terminator::Return(mut values) = self.extend(block) else { unreachable!() };
        build(&mut values);
        let outputs = values.iter().map(|&value| self.ty(value)).collect();
        self.function.borrow_mut().outputs = outputs;
        self.end(Terminator::Return(values));
    }

    /// Goes on at the end of `block`, and gives the terminator that it had.
    pub fn extend(&self, block: Block) -> Terminator {
        self.block.set(block);
        std::mem::take(&mut self.function.borrow_mut().blocks[block].end)
    }

    /// A further parameter, after the parameters pass.
    pub fn new_input(&self, ty: Ty) -> Value {
        let input = self.new_value(ty);
        self.function.borrow_mut().inputs.push(input);
        input
    }

    fn reopen(&self, block: Block) -> BlockData {
        self.block.set(block);
        std::mem::take(&mut self.function.borrow_mut().blocks[block])
    }

    /// During [`Self::rewrite`], makes every use of `old` a use of `new`.
    pub fn replace(&self, old: Value, new: Value) {
        self.replacements.borrow_mut()[old] = Some(new);
    }

    pub fn span(&self) -> Span {
        self.span.get()
    }

    pub fn set_span(&self, span: Span) {
        self.span.set(span);
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.function.borrow().ty(value)
    }

    pub fn constant(&self, ty: Ty, bits: u128) -> Value {
        let bits = bits & (u128::MAX >> (128 - ty.width()));
        self.function.borrow_mut().new_value(ty, ValueKind::Constant(bits))
    }

    pub fn unspecified(&self, ty: Ty) -> Value {
        self.function.borrow_mut().new_value(ty, ValueKind::Unspecified)
    }

    pub fn kind(&self, value: Value) -> ValueKind {
        self.function.borrow().values[value].kind
    }

    pub fn as_constant(&self, value: Value) -> Option<u128> {
        match self.kind(value) {
            ValueKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn keep(&self, inst: Inst) {
        self.function.borrow_mut().blocks[self.block.get()].insts.push(inst);
    }

    /// A value that an instruction or a parameter is about to define.
    pub fn new_value(&self, ty: Ty) -> Value {
        self.function.borrow_mut().new_value(ty, ValueKind::Computed)
    }

    pub fn emit_into(&self, op: Op, args: &[Value], results: &[Value]) {
        self.keep(Inst::new(op, args, results, self.span()));
    }

    pub fn emit(&self, op: Op, args: &[Value], ty: Ty) -> Value {
        let result = self.new_value(ty);
        self.emit_into(op, args, &[result]);
        result
    }

    /// Emits an operation that has no result.
    pub fn effect(&self, op: Op, args: &[Value]) {
        self.emit_into(op, args, &[]);
    }

    pub fn new_register(&self, name: &str, ty: Ty) -> Register {
        self.function.borrow_mut().registers.push(RegisterData { name: name.to_owned(), ty })
    }

    pub fn frame(&self) -> Frame {
        self.function.borrow_mut().frame()
    }

    pub fn register_ty(&self, register: Register) -> Ty {
        self.function.borrow().registers[register].ty
    }

    /// A new register that holds `value`, for what changes across branches.
    pub fn mutable(&self, value: Value) -> Register {
        let register = self.new_register("temporary", self.ty(value));
        self.set(register, value);
        register
    }

    pub fn get(&self, register: Register) -> Value {
        self.emit(Op::Get(register), &[], self.register_ty(register))
    }

    pub fn update(&self, register: Register, change: impl FnOnce(Value) -> Value) {
        self.set(register, change(self.get(register)));
    }

    pub fn set(&self, register: Register, value: Value) {
        self.effect(Op::Set(register), &[value]);
    }

    pub fn new_variable(&self, variable: Variable) -> VariableId {
        self.variables.borrow_mut().push(variable)
    }

    /// Shared memory of cuprous's own, one for each name. A dot keeps a name apart from PTX's.
    pub fn own_shared(&self, name: &str, size: u64, align: u64) -> Value {
        let known = self.variables.borrow().iter().find(|(_, v)| v.name == name).map(|(id, _)| id);
        self.address_of(known.unwrap_or_else(|| {
            let (name, span) = (name.to_owned(), self.span());
            self.new_variable(Variable { name, storage: Storage::Shared, size, align, span })
        }))
    }

    /// The static shared memory that the PTX declares.
    pub fn declared_shared_bytes(&self) -> u32 {
        declared_shared_bytes(&self.variables.borrow())
    }

    pub fn variable(&self, variable: VariableId) -> Variable {
        self.variables.borrow()[variable].clone()
    }

    pub fn variables_where(&self, wanted: impl Fn(Storage) -> bool) -> Vec<VariableId> {
        let variables = self.variables.borrow();
        variables.keys().filter(|&id| wanted(variables[id].storage)).collect()
    }

    pub fn address_of(&self, variable: VariableId) -> Value {
        let space = self.variables.borrow()[variable].storage.space();
        self.emit(Op::AddressOf(variable), &[], Ty::pointer(space))
    }

    pub fn offset(&self, pointer: Value, bytes: i64) -> Value {
        let ty = self.ty(pointer);
        let offset = || self.constant(ty.as_int(), bytes as u128);
        if bytes == 0 { pointer } else { self.emit(Op::Offset, &[pointer, offset()], ty) }
    }

    pub fn in_space(&self, pointer: Value, space: Space) -> Value {
        self.cast(Cast::ToSpace, pointer, Ty::pointer(space))
    }

    pub fn new_block(&self) -> Block {
        self.function.borrow_mut().blocks.push(BlockData::default())
    }

    pub fn end(&self, end: Terminator) {
        self.function.borrow_mut().blocks[self.block.get()].end = end;
    }

    /// Ends the current block, and goes on in `next`.
    pub fn end_then(&self, end: Terminator, next: Block) {
        self.end(end);
        self.block.set(next);
    }

    /// Ends the current block with one that does not fall through. What follows is unreachable.
    pub fn diverge(&self, end: Terminator) {
        self.end_then(end, self.new_block());
    }

    pub fn jump_if(&self, condition: Value, target: Block) {
        let next = self.new_block();
        self.end_then(Terminator::Branch { condition, then: target, otherwise: next }, next);
    }

    pub fn when(&self, condition: Value, body: impl FnOnce()) {
        let (then, after) = (self.new_block(), self.new_block());
        self.end_then(Terminator::Branch { condition, then, otherwise: after }, then);
        body();
        self.end_then(Terminator::Jump(after), after);
    }

    /// The value of whichever arm `condition` picks. Only that arm runs.
    pub fn either(
        &self,
        condition: Value,
        if_true: impl FnOnce() -> Value,
        if_false: impl FnOnce() -> Value,
    ) -> Value {
        let (then, otherwise, after) = (self.new_block(), self.new_block(), self.new_block());
        self.end_then(Terminator::Branch { condition, then, otherwise }, then);
        let result = self.mutable(if_true());
        self.end_then(Terminator::Jump(after), otherwise);
        self.set(result, if_false());
        self.end_then(Terminator::Jump(after), after);
        self.get(result)
    }

    /// Runs `body` as long as `condition` gives true.
    pub fn repeat_while(&self, condition: impl FnOnce() -> Value, body: impl FnOnce()) {
        let (start, after) = (self.new_block(), self.new_block());
        self.end_then(Terminator::Jump(start), start);
        self.jump_if(self.not(condition()), after);
        body();
        self.end_then(Terminator::Jump(start), after);
    }

    pub fn stop_if(&self, condition: Value, stop: Stop) {
        self.when(condition, || self.diverge(Terminator::Stop(stop)));
    }

    /// Runs `body` once, and again as long as it gives true.
    pub fn repeat(&self, body: impl FnOnce() -> Value) {
        let start = self.new_block();
        self.end_then(Terminator::Jump(start), start);
        self.jump_if(body(), start);
    }
}
