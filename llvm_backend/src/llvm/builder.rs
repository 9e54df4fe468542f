//! Appends instructions to a block.

use std::ffi::c_char;

use llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{AtomicOp, Block, IntPredicate, Module, Opcode, Ordering, RealPredicate, Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

unsafe extern "C" {
    fn cuprous_set_place(builder: LLVMBuilderRef, place: u32);
}

/// An atomic ordering, and the name of its synchronisation scope.
pub type Order<'a> = (Ordering, &'a str);

pub struct Builder<'m> {
    module: &'m Module,
    raw: LLVMBuilderRef,
}

/// Declares methods that pass their arguments straight to one LLVM function.
macro_rules! instructions {
    ($this:ident: $($name:ident($($parameter:ident: $ty:ty),*) = $build:ident($($argument:expr),*);)+) => {$(
        pub fn $name(&$this, $($parameter: $ty),*) -> Value<'m> {
            // SAFETY: the builder has a block, and the handles are valid while the module lives.
            Value::new(unsafe { $build($this.raw, $($argument),*) })
        }
    )+};
}

impl<'m> Builder<'m> {
    pub fn new(module: &'m Module, block: Block<'m>) -> Self {
        // SAFETY: the context outlives the builder, which borrows its module.
        let builder = Self { module, raw: unsafe { LLVMCreateBuilderInContext(module.context) } };
        builder.move_to(block);
        builder
    }

    pub fn move_to(&self, block: Block<'m>) {
        // SAFETY: a handle is valid while its module lives.
        unsafe { LLVMPositionBuilderAtEnd(self.raw, block.0) }
    }

    /// Says where the next instructions come from, for `sites.cpp`.
    pub fn set_place(&self, place: u32) {
        // SAFETY: the builder has a block.
        unsafe { cuprous_set_place(self.raw, place) }
    }

    instructions! {
        self:
        binary(op: Opcode, a: Value, b: Value) = LLVMBuildBinOp(op, a.0, b.0, UNNAMED);
        negate_float(a: Value) = LLVMBuildFNeg(a.0, UNNAMED);
        cast(op: Opcode, a: Value, ty: Type) = LLVMBuildCast(op, a.0, ty.0, UNNAMED);
        compare(test: IntPredicate, a: Value, b: Value) = LLVMBuildICmp(test, a.0, b.0, UNNAMED);
        compare_floats(test: RealPredicate, a: Value, b: Value) =
            LLVMBuildFCmp(test, a.0, b.0, UNNAMED);
        select(condition: Value, a: Value, b: Value) =
            LLVMBuildSelect(condition.0, a.0, b.0, UNNAMED);
        freeze(a: Value) = LLVMBuildFreeze(a.0, UNNAMED);
        stack_bytes(count: Value) = LLVMBuildArrayAlloca(self.module.int(8).0, count.0, UNNAMED);
        phi(ty: Type) = LLVMBuildPhi(ty.0, UNNAMED);
        lane(vector: Value, lane: u32) =
            LLVMBuildExtractElement(vector.0, self.module.i32(lane).0, UNNAMED);
        with_lane(vector: Value, lane: u32, a: Value) =
            LLVMBuildInsertElement(vector.0, a.0, self.module.i32(lane).0, UNNAMED);
        field(structure: Value, field: u32) = LLVMBuildExtractValue(structure.0, field, UNNAMED);
        with_field(structure: Value, field: u32, a: Value) =
            LLVMBuildInsertValue(structure.0, a.0, field, UNNAMED);
        offset(pointer: Value, bytes: Value) =
            LLVMBuildGEP2(self.module.int(8).0, pointer.0, Value::array(&[bytes]), 1, UNNAMED);
        fence(order: Order) = LLVMBuildFenceSyncScope(order.0, self.scope(order.1), UNNAMED);
        atomic(op: AtomicOp, pointer: Value, a: Value, order: Order) =
            LLVMBuildAtomicRMWSyncScope(op, pointer.0, a.0, order.0, self.scope(order.1));
        compare_exchange(at: Value, old: Value, new: Value, order: Order, on_failure: Ordering) =
            LLVMBuildAtomicCmpXchgSyncScope(
                at.0, old.0, new.0, order.0, on_failure, self.scope(order.1)
            );
        jump(target: Block) = LLVMBuildBr(target.0);
        branch(condition: Value, then: Block, otherwise: Block) =
            LLVMBuildCondBr(condition.0, then.0, otherwise.0);
        return_nothing() = LLVMBuildRetVoid();
        return_value(a: Value) = LLVMBuildRet(a.0);
        unreachable() = LLVMBuildUnreachable();
    }

    fn scope(&self, name: &str) -> u32 {
        // SAFETY: the name has the length given.
        unsafe { LLVMGetSyncScopeID(self.module.context, name.as_ptr().cast(), name.len()) }
    }

    pub fn stack_slot(&self, ty: Type, align: u64) -> Value<'m> {
        // SAFETY: the builder has a block, and an `alloca` has an alignment.
        unsafe {
            let slot = LLVMBuildAlloca(self.raw, ty.0, UNNAMED);
            LLVMSetAlignment(slot, align as u32);
            Value::new(slot)
        }
    }

    pub fn load(
        &self,
        ty: Type,
        pointer: Value,
        align: u32,
        volatile: bool,
        order: Option<Order>,
    ) -> Value<'m> {
        // SAFETY: the builder has a block, and the instruction is a load.
        unsafe {
            self.qualify(LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED), align, volatile, order)
        }
    }

    pub fn store(
        &self,
        pointer: Value,
        value: Value,
        align: u32,
        volatile: bool,
        order: Option<Order>,
    ) {
        // SAFETY: the builder has a block, and the instruction is a store.
        unsafe {
            self.qualify(LLVMBuildStore(self.raw, value.0, pointer.0), align, volatile, order)
        };
    }

    /// # Safety
    /// `access` must be a load or a store.
    unsafe fn qualify(
        &self,
        access: LLVMValueRef,
        align: u32,
        volatile: bool,
        order: Option<Order>,
    ) -> Value<'m> {
        // SAFETY: the contract above.
        unsafe {
            LLVMSetAlignment(access, align);
            LLVMSetVolatile(access, volatile.into());
            if let Some((ordering, scope)) = order {
                LLVMSetOrdering(access, ordering);
                LLVMSetAtomicSyncScopeID(access, self.scope(scope));
            }
        }
        Value::new(access)
    }

    pub fn call(&self, function: Value, args: &[Value]) -> Value<'m> {
        assert_eq!(function.parameters().len(), args.len());
        // SAFETY: the value is checked to be a function, and its own type is given.
        unsafe {
            assert!(!LLVMIsAFunction(function.0).is_null());
            self.call_as(LLVMGlobalGetValueType(function.0), function.0, args)
        }
    }

    /// Calls `llvm.{name}`. `overloads` are the types that are part of its full name.
    pub fn intrinsic(&self, name: &str, overloads: &[Type], args: &[Value]) -> Value<'m> {
        let name = format!("llvm.{name}");
        // SAFETY: the id is checked, and the name and the array have the lengths given.
        let function = unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert!(
                id != 0 && (LLVMIntrinsicIsOverloaded(id) == 0) == overloads.is_empty(),
                "misuse of `{name}`"
            );
            LLVMGetIntrinsicDeclaration(
                self.module.raw,
                id,
                Type::array(overloads),
                overloads.len(),
            )
        };
        self.call(Value::new(function), args)
    }

    /// Inline assembly. With no `result` it is kept for its effect; with one, it has no effect.
    pub fn assembly(
        &self,
        text: &str,
        constraints: &str,
        result: Option<Type<'m>>,
        args: &[Value<'m>],
    ) -> Value<'m> {
        let parameters: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
        let ty = result.unwrap_or(self.module.void()).function(&parameters);
        // SAFETY: both strings have the lengths given, and the call has the assembly's type.
        unsafe {
            let assembly = LLVMGetInlineAsm(
                ty.0,
                text.as_ptr().cast(),
                text.len(),
                constraints.as_ptr().cast(),
                constraints.len(),
                result.is_none().into(),
                0,
                LLVMInlineAsmDialectATT,
                0,
            );
            let call = self.call_as(ty.0, assembly, args);
            if result.is_some() {
                self.module.mark_pure(call);
            }
            call
        }
    }

    /// # Safety
    /// `ty` must be the function type of `callee`.
    unsafe fn call_as(&self, ty: LLVMTypeRef, callee: LLVMValueRef, args: &[Value]) -> Value<'m> {
        // SAFETY: the contract above; the array has the length given.
        Value::new(unsafe {
            LLVMBuildCall2(self.raw, ty, callee, Value::array(args), args.len() as u32, UNNAMED)
        })
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder is owned here.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
