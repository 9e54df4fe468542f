//! One function: its blocks, its values, and the dispatch over operations.

use std::collections::HashMap;

use cranelift_entity::SecondaryMap;
use ptx_ir::cfg::Cfg;
use ptx_ir::ir::{
    self, FunctionId, Inst, MatrixOp, Op, Storage, Terminator, Ty, ValueKind, VariableId,
};

use super::platform::Platform;
use super::{Unit, returned};
use crate::llvm::{Block, Builder, Module, Opcode, Type, Value};

pub(super) struct Emitter<'u, 'm> {
    pub unit: &'u Unit<'u, 'm>,
    pub platform: &'u dyn Platform<'m>,
    pub code: &'m Module,
    pub function: &'m ir::Function,
    pub handle: Value<'m>,
    pub b: Builder<'m>,
    pub stack: HashMap<VariableId, Value<'m>>,
    /// The answer to `Query::Zeros`, if the function asks.
    pub zeros: Option<Value<'m>>,
    blocks: HashMap<ir::Block, Block<'m>>,
    values: SecondaryMap<ir::Value, Option<Value<'m>>>,
}

pub(super) fn define(unit: &Unit, id: FunctionId) {
    let (code, function, handle) = (unit.code, &unit.source.functions[id], unit.functions[id]);
    let order = Cfg::new(function).order;
    let blocks: HashMap<_, _> =
        order.iter().map(|&block| (block, code.add_block(handle))).collect();
    let b = Builder::new(code, blocks[&ir::Function::ENTRY]);
    let mut emitter = Emitter {
        unit,
        platform: unit.platform,
        code,
        function,
        handle,
        b,
        blocks,
        stack: HashMap::new(),
        zeros: None,
        values: SecondaryMap::new(),
    };

    emitter.allocate_stack();
    if function.instructions().any(|inst| matches!(inst.op, Op::Query(ir::Query::Zeros))) {
        emitter.zeros = Some(unit.platform.address_of_zeros(&emitter));
    }
    emitter.bind(&function.inputs, handle.parameters());
    for block in order {
        emitter.b.move_to(emitter.blocks[&block]);
        for inst in &function.blocks[block].insts {
            emitter.b.set_place(unit.source.places.of(inst.span));
            emitter.instruction(inst);
            if inst.op.acquires() {
                unit.platform.forget_memory(&emitter);
            }
        }
        emitter.terminator(&function.blocks[block].end);
    }
    emitter.complete_phis();
}

impl<'m> Emitter<'_, 'm> {
    pub fn ty(&self, ty: Ty) -> Type<'m> {
        self.platform.ty(self.code, ty)
    }

    fn value(&self, value: ir::Value) -> Value<'m> {
        let ir::ValueData { ty, kind } = self.function.values[value];
        match kind {
            ValueKind::Computed => self.values[value].expect("definitions come before their uses"),
            // Through an integer, so that a NaN keeps its bits.
            ValueKind::Constant(bits) => self.b.cast(
                Opcode::LLVMBitCast,
                self.code.constant(ty.width(), ty.lanes, bits),
                self.ty(ty),
            ),
            ValueKind::Unspecified => self.ty(ty).zero(),
        }
    }

    fn values(&self, values: &[ir::Value]) -> Vec<Value<'m>> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn bind(&mut self, names: &[ir::Value], values: impl IntoIterator<Item = Value<'m>>) {
        names.iter().zip(values).for_each(|(&name, value)| self.values[name] = Some(value));
    }

    /// Only a slot in the entry block is part of the fixed frame.
    fn allocate_stack(&mut self) {
        for inst in self.function.instructions() {
            if let Op::AddressOf(id) = inst.op
                && let ir::Variable { storage: Storage::Local, size, align, .. } =
                    self.unit.source.variables[id]
            {
                self.stack
                    .entry(id)
                    .or_insert_with(|| self.b.stack_slot(self.code.int(8).repeated(size), align));
            }
        }
    }

    fn complete_phis(&self) {
        for inst in self.function.instructions() {
            if let Op::Phi(sources) = &inst.op {
                let blocks: Vec<_> = sources.iter().map(|source| self.blocks[source]).collect();
                self.value(inst.results[0]).add_incoming(&self.values(&inst.args), &blocks);
            }
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        let Some(&first) = inst.results.first() else { return self.effect(inst) };
        let result = self.expression(inst, self.function.ty(first));
        if inst.results.len() > 1 || matches!(inst.op, Op::Call(_)) {
            let fields: Vec<_> =
                (0..inst.results.len() as u32).map(|n| self.b.field(result, n)).collect();
            self.bind(&inst.results, fields);
        } else {
            self.bind(&inst.results, [result]);
        }
    }

    /// An operation with results. Several come as a structure.
    fn expression(&self, inst: &Inst, ty: Ty) -> Value<'m> {
        if let Op::Phi(_) = inst.op {
            return self.b.phi(self.ty(ty));
        }
        let (b, args) = (&self.b, self.values(&inst.args));
        let source_ty = || self.function.ty(inst.args[0]);
        match inst.op {
            Op::Int(op) => self.integer(op, &args, ty),
            Op::Compare(test, sign) => self.compare(test, sign, args[0], args[1]),
            Op::Float(op, mode) => self.float(op, mode, &args, source_ty(), ty),
            Op::Select => b.select(args[0], args[1], args[2]),
            Op::Cast(cast) => self.cast(cast, args[0], ty),
            Op::Pack => self.pack(ty, args),
            Op::Lane(lane) => b.lane(args[0], lane),
            Op::AddressOf(variable) => self.address_of(variable),
            Op::Offset => b.offset(args[0], args[1]),
            Op::InWindow(space) => self.platform.in_window(self, space, args[0]),
            Op::GrowFrame => self.platform.grow_frame(self, args[0]),
            Op::Load(access) => self.load(access, args[0], source_ty(), ty),
            Op::Atomic(op, order) => self.atomic(op, args[0], args[1], order),
            Op::CompareExchange(order) => self.compare_exchange(args[0], args[1], args[2], order),
            Op::Warp(op) => self.platform.warp(self, op, &args),
            Op::Matrix(MatrixOp::Native(product)) => self.platform.multiply(self, product, &args),
            Op::Query(query) => self.platform.query(self, query),
            Op::Call(callee) => b.call(self.unit.functions[callee], &args),
            _ => unreachable!("the verifier lets no {:?} with results through", inst.op),
        }
    }

    fn effect(&self, inst: &Inst) {
        let args = self.values(&inst.args);
        match inst.op {
            Op::Store(access) => self.store(access, args[0], args[1]),
            Op::Fence(order) => _ = self.b.fence(self.order(order)),
            Op::Barrier => self.platform.barrier(self),
            Op::Warp(op) => _ = self.platform.warp(self, op, &args),
            Op::Sleep => self.platform.sleep(self),
            Op::Call(callee) => _ = self.b.call(self.unit.functions[callee], &args),
            _ => unreachable!("the verifier lets no {:?} without results through", inst.op),
        }
    }

    pub fn pack(&self, ty: Ty, lanes: impl IntoIterator<Item = Value<'m>>) -> Value<'m> {
        (0..)
            .zip(lanes)
            .fold(self.ty(ty).poison(), |vector, (n, lane)| self.b.with_lane(vector, n, lane))
    }

    fn terminator(&self, end: &Terminator) {
        let b = &self.b;
        match end {
            Terminator::Jump(target) => _ = b.jump(self.blocks[target]),
            Terminator::Branch { condition, then, otherwise } => {
                _ = b.branch(self.value(*condition), self.blocks[then], self.blocks[otherwise])
            }
            Terminator::Return(values) if values.is_empty() => _ = b.return_nothing(),
            Terminator::Return(values) => {
                let empty = returned(self.platform, self.code, self.function).poison();
                let fields = (0..).zip(self.values(values));
                _ = b
                    .return_value(fields.fold(empty, |all, (n, value)| b.with_field(all, n, value)))
            }
            Terminator::Stop(stop) => self.platform.stop(self, *stop),
            Terminator::Unreachable => _ = b.unreachable(),
        }
    }
}
