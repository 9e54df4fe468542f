//! All that is particular to AMD's GPUs: numbering, attributes, intrinsics and workarounds.

mod products;
mod rounding;
mod wave;

use kernel_abi::{LaunchFact, Slot, Stop};
use ptx_ir::ir::{self, *};

use super::INTERNAL_PREFIX;
use super::function::Emitter;
use super::platform::{Attribute, Platform};
use super::variables::{address_slots, address_table_name, dynamic_alignment};
use crate::Target;
use crate::llvm::{self, Linkage, Opcode, Value};
use crate::target::{Design, Generation};

/// ROCm before 6.2 refuses LLVM's default, version 6.
const CODE_OBJECT_VERSION: u32 = 500;

/// Offsets among the hidden arguments of that version.
const BLOCK_COUNTS: u32 = 0;
const BLOCK_SIZES: u32 = 12;
const DYNAMIC_SHARED_BYTES: u32 = 120;

const HIDDEN_ALIGNMENT: u32 = 8;

const SLOT_BYTES: u32 = 8;

pub(super) struct Amdgpu<'m> {
    source: &'m ir::Module,
    design: &'m Design,
    code: &'m llvm::Module,
    block_sizes: String,
    slots: Vec<Slot>,
    /// Where the driver writes the addresses of the slots.
    table: Option<Value<'m>>,
    /// One variable for all the names, or LLVM would take them to be distinct.
    dynamic_shared: Value<'m>,
    zeros: Value<'m>,
}

impl<'m> Amdgpu<'m> {
    pub fn new(source: &'m ir::Module, target: &'m Target, code: &'m llvm::Module) -> Self {
        code.set_flag("amdhsa_code_object_version", CODE_OBJECT_VERSION);
        let slots = table_slots(source, target.design);
        let table = (!slots.is_empty()).then(|| {
            let ty = code.int(64).repeated(slots.len() as u64);
            let layout = (ty, address_space(Space::Const), SLOT_BYTES.into());
            let name = address_table_name(&source.kernel().name);
            code.add_global(&name, layout, Linkage::Protected, Some(ty.zero()), true)
        });
        let quad = code.int(128);
        let (name, layout) =
            (format!("{INTERNAL_PREFIX}zeros.global"), (quad, address_space(Space::Global), 16));
        let zeros = code.add_global(&name, layout, Linkage::Internal, Some(quad.zero()), true);
        let name = format!("{INTERNAL_PREFIX}dynamic.shared");
        let layout =
            (code.int(8).repeated(0), address_space(Space::Shared), dynamic_alignment(source));
        let dynamic_shared = code.add_global(&name, layout, Linkage::External, None, false);
        let block_sizes = format!("1,{}", source.signature.max_threads_per_block);
        Self {
            source,
            design: target.design,
            code,
            block_sizes,
            slots,
            table,
            dynamic_shared,
            zeros,
        }
    }

    fn nanoseconds(&self, e: &Emitter<'_, 'm>) -> Value<'m> {
        let ticks = e.b.intrinsic("readsteadycounter", &[], &[]);
        if let Some(period) = self.design.nanoseconds_per_tick {
            return e.b.binary(Opcode::LLVMMul, ticks, e.code.constant(64, 1, period.into()));
        }
        let [ticks, period] = [ticks, self.in_table(e, &Slot::Tick, Ty::I64)]
            .map(|it| e.cast(Cast::Extend(Signedness::Unsigned), it, Ty::int(96)));
        let time = e.b.binary(Opcode::LLVMMul, ticks, period);
        e.cast(
            Cast::Truncate,
            e.b.binary(Opcode::LLVMLShr, time, e.code.constant(96, 1, 32)),
            Ty::I64,
        )
    }

    fn in_table(&self, e: &Emitter<'_, 'm>, slot: &Slot, ty: Ty) -> Value<'m> {
        let index = self.slots.iter().position(|each| each == slot);
        let (table, index) = self.table.zip(index).expect("every slot is listed");
        e.load_constant(ty, table, index as u32 * SLOT_BYTES)
    }
}

/// What the driver writes into the kernel's table, in order.
pub(crate) fn table_slots(source: &ir::Module, design: &Design) -> Vec<Slot> {
    let is_clock = |(_, inst): (_, &Inst)| matches!(inst.op, Op::Query(Query::Nanoseconds));
    let asks_tick = design.nanoseconds_per_tick.is_none() && source.instructions().any(is_clock);
    address_slots(source).into_iter().chain(asks_tick.then_some(Slot::Tick)).collect()
}

fn address_space(space: Space) -> u32 {
    match space {
        Space::Generic => 0,
        Space::Global => 1,
        Space::Shared => 3,
        Space::Const => 4,
        Space::Local => 5,
    }
}

impl<'m> Emitter<'_, 'm> {
    fn native(&self, name: &str, args: &[Value]) -> Value<'m> {
        self.b.intrinsic(&format!("amdgcn.{name}"), &[], args)
    }

    /// An intrinsic that exists for each type of its first argument.
    fn typed_native(&self, name: &str, args: &[Value]) -> Value<'m> {
        self.b.intrinsic(&format!("amdgcn.{name}"), &[args[0].ty()], args)
    }

    fn in_range(&self, value: Value<'m>, width: u32, range: std::ops::Range<u32>) -> Value<'m> {
        let bounds =
            [range.start, range.end].map(|bound| self.code.constant(width, 1, bound.into()));
        self.code.annotate(value, "range", &bounds);
        value
    }

    /// A called function finds the kernel's arguments only by the hidden ones that follow them.
    fn before_hidden(&self, bytes: u32) -> Value<'m> {
        self.b.offset(self.native("implicitarg.ptr", &[]), self.code.i32(bytes.wrapping_neg()))
    }
}

impl<'m> Platform<'m> for Amdgpu<'m> {
    fn address_space(&self, space: Space) -> u32 {
        address_space(space)
    }

    fn scope_name(&self, scope: Scope) -> &'static str {
        match scope {
            Scope::Warp => "wavefront",
            Scope::Block => "workgroup",
            Scope::Device => "agent",
            Scope::System => "",
        }
    }

    /// What every function of the module has, since all run in the kernel's waves.
    fn attributes(&self) -> Vec<Attribute<'_>> {
        let subnormals =
            if self.source.flushes_f32 { "preserve-sign,preserve-sign" } else { "ieee,ieee" };
        // Otherwise sums would be in registers that cannot be set aside for the whole wave.
        let ordinary_sums = (self.design.matrix_unit == Some(MatrixUnit::Cdna2))
            .then_some(("amdgpu-agpr-alloc", "0"));
        [
            ("denormal-fp-math-f32", subnormals),
            ("amdgpu-flat-work-group-size", self.block_sizes.as_str()),
            ("uniform-work-group-size", "true"),
            // A kernel that lists these services cannot start without PCIe atomics.
            ("amdgpu-no-hostcall-ptr", ""),
            ("amdgpu-no-heap-ptr", ""),
            ("amdgpu-no-queue-ptr", ""),
            ("amdgpu-no-multigrid-sync-arg", ""),
            ("amdgpu-no-default-queue", ""),
            ("amdgpu-no-completion-action", ""),
        ]
        .into_iter()
        .chain(ordinary_sums)
        .map(|(key, value)| (key, Some(value)))
        .collect()
    }

    fn declare_kernel(&self, attributes: &[Attribute]) -> Value<'m> {
        let (source, code) = (self.source, self.code);
        let bytes = super::signature(source).block_bytes();
        let block = Vec::from_iter((bytes > 0).then(|| self.ty(code, Ty::pointer(Space::Const))));
        let kernel =
            code.add_function(&source.kernel().name, code.void().function(&block), attributes);
        let arguments =
            source.variables.values().filter(|v| matches!(v.storage, Storage::Argument(_)));
        let align = arguments.map(|argument| argument.align).fold(4, u64::max);
        code.make_kernel(kernel, (code.int(8).repeated(bytes.into()), align));
        kernel
    }

    fn address_of(&self, e: &Emitter<'_, 'm>, id: VariableId) -> Value<'m> {
        let variable = &self.source.variables[id];
        match variable.storage {
            Storage::DynamicShared => self.dynamic_shared,
            Storage::Argument(offset) => match e.handle.parameters().first() {
                Some(&block) => e.b.offset(block, e.code.i32(offset)),
                // Every parameter is empty.
                None => e.ty(Ty::pointer(Space::Const)).zero(),
            },
            storage => {
                let slot = Slot::Variable(variable.name.clone());
                let pointer = self.in_table(e, &slot, Ty::pointer(storage.space()));
                e.code.annotate(pointer, "align", &[e.code.constant(64, 1, variable.align.into())]);
                pointer
            }
        }
    }

    fn query(&self, e: &Emitter<'_, 'm>, query: Query) -> Value<'m> {
        let signature = &e.unit.source.signature;
        let hidden = |ty, offset| e.load_constant(ty, e.native("implicitarg.ptr", &[]), offset);
        let along =
            |name, axis| e.native(&format!("{name}.id.{}", ["x", "y", "z"][axis as usize]), &[]);
        match (query, signature.required_block) {
            (Query::BlockSize(axis), Some(block)) => e.code.i32(block[axis as usize]),
            (Query::BlockSize(axis), None) => {
                let size = hidden(Ty::int(16), BLOCK_SIZES + 2 * axis as u32);
                let size = e.in_range(size, 16, 1..signature.max_threads_per_block + 1);
                e.cast(Cast::Extend(Signedness::Unsigned), size, Ty::I32)
            }
            (Query::ThreadId(axis), block) => {
                let limit =
                    block.map_or(signature.max_threads_per_block, |block| block[axis as usize]);
                e.in_range(along("workitem", axis), 32, 0..limit)
            }
            (Query::BlockId(axis), _) => along("workgroup", axis),
            (Query::GridSize(axis), _) => hidden(Ty::I32, BLOCK_COUNTS + 4 * axis as u32),
            (Query::DynamicSharedBytes, _) => {
                // HIP fills this argument only for a kernel that refers to dynamic shared memory.
                e.b.assembly("", "s", None, &[self.dynamic_shared]);
                hidden(Ty::I32, DYNAMIC_SHARED_BYTES)
            }
            (Query::Multiprocessors, _) => self.in_table(e, &Slot::Multiprocessors, query.ty()),
            (Query::Service(service), _) => self.in_table(e, &Slot::Service(service), query.ty()),
            (Query::Zeros, _) => e.zeros.expect("it is found where the function starts"),
            (Query::Arguments, _) => {
                let bytes = super::signature(e.unit.source).block_bytes();
                let start = e.before_hidden(bytes.next_multiple_of(HIDDEN_ALIGNMENT));
                e.cast(Cast::ToAddress, start, Ty::I64)
            }
            (Query::Launch(fact), _) => {
                let facts = e.before_hidden(LaunchFact::ALL_BYTES);
                e.load_constant(Ty::I64, facts, 8 * fact as u32)
            }
            (Query::Nanoseconds, _) => self.nanoseconds(e),
        }
    }

    /// Hidden from LLVM, which would compute it anew in every block.
    fn address_of_zeros(&self, e: &Emitter<'_, 'm>) -> Value<'m> {
        let address = e.cast(Cast::ToAddress, self.zeros, Ty::I64);
        e.b.assembly("", "=s,0", Some(address.ty()), &[address])
    }

    fn warp(&self, e: &Emitter<'_, 'm>, op: WarpOp, args: &[Value<'m>]) -> Value<'m> {
        wave::Wave::new(e, self.design).warp(op, args)
    }

    /// The wave's stack grows by the most that any lane asks for. LLVM must neither fix the size,
    /// which would put the memory elsewhere, nor take it to end there.
    fn grow_frame(&self, e: &Emitter<'_, 'm>, bytes: Value<'m>) -> Value<'m> {
        let lanes = self.design.wave_lanes();
        let per_lane = |bytes| e.b.binary(Opcode::LLVMUDiv, bytes, e.code.i32(lanes));
        let grow = |bytes| {
            let start = e.b.stack_bytes(self.opaque(e, bytes));
            e.b.assembly("", "v", None, &[start]);
            self.opaque(e, start)
        };
        // LLVM 22 multiplies the size by the lanes, and gives the stack pointer as it is. So one
        // of the two is always wrong.
        if self.design.stack_counts_wave {
            let start = per_lane(e.cast(Cast::ToAddress, grow(bytes), Ty::I32));
            e.cast(Cast::ToPointer, start, Ty::pointer(Space::Local))
        } else {
            grow(per_lane(e.b.binary(Opcode::LLVMAdd, bytes, e.code.i32(lanes - 1))))
        }
    }

    fn barrier(&self, e: &Emitter<'_, 'm>) {
        e.native("s.barrier", &[]);
    }

    /// LLVM reads memory through the scalar cache, which no fence invalidates, unless the thread
    /// itself may have stored there on its way. After an acquire, another thread may have.
    fn forget_memory(&self, e: &Emitter<'_, 'm>) {
        e.b.assembly("", "~{memory}", None, &[]);
    }

    fn sleep(&self, e: &Emitter<'_, 'm>) {
        e.native("s.sleep", &[e.code.i32(1)]);
    }

    /// A real trap would kill the application, so the wave leaves a note and ends.
    fn stop(&self, e: &Emitter<'_, 'm>, stop: Stop) {
        let access = Access {
            order: Some(Order(Ordering::Relaxed, Scope::System)),
            volatile: true,
            ..Access::aligned(4)
        };
        e.store(
            access,
            self.in_table(e, &Slot::Status, Ty::pointer(Space::Global)),
            e.code.i32(stop as u32),
        );
        e.native("endpgm", &[]);
        e.b.unreachable();
    }

    fn in_window(&self, e: &Emitter<'_, 'm>, space: Space, pointer: Value<'m>) -> Value<'m> {
        e.native(if space == Space::Shared { "is.shared" } else { "is.private" }, &[pointer])
    }

    fn pick_bytes(&self, e: &Emitter<'_, 'm>, args: &[Value<'m>]) -> Value<'m> {
        e.native("perm", args)
    }

    fn dot_bytes(
        &self,
        e: &Emitter<'_, 'm>,
        signs: [Signedness; 2],
        args: &[Value<'m>],
    ) -> Value<'m> {
        products::of_bytes(e, self.design, signs, args)
    }

    fn multiply(
        &self,
        e: &Emitter<'_, 'm>,
        product: NativeProduct,
        args: &[Value<'m>],
    ) -> Value<'m> {
        products::of_matrices(e, self.design, product, args)
    }

    /// The same value in a vector register, with nothing known about it. `llvm.arithmetic.fence`
    /// will not do: on a uniform value it can ask for a copy to a scalar register, which aborts.
    fn opaque(&self, e: &Emitter<'_, 'm>, value: Value<'m>) -> Value<'m> {
        e.b.assembly("", "=v,0", Some(value.ty()), &[value])
    }

    fn estimate(&self, e: &Emitter<'_, 'm>, estimate: Estimate, x: Value<'m>) -> Value<'m> {
        let name = match estimate {
            Estimate::Reciprocal => "rcp",
            Estimate::Sqrt => "sqrt",
            Estimate::ReciprocalSqrt => "rsq",
            Estimate::Exp2 => "exp2",
            Estimate::Log2 => "log",
            Estimate::Sin => "sin",
            Estimate::Cos => "cos",
        };
        // Before RDNA, they give 0 beyond 256 turns.
        let is_periodic = matches!(estimate, Estimate::Sin | Estimate::Cos);
        if is_periodic && self.design.generation == Generation::Gfx9 {
            let whole = e.b.intrinsic("roundeven", &[x.ty()], &[x]);
            let part = e.b.binary(Opcode::LLVMFSub, x, whole);
            let is_within =
                e.b.compare_floats(llvm::RealPredicate::LLVMRealOEQ, whole, x.ty().zero());
            return e.typed_native(name, &[e.b.select(is_within, x, part)]);
        }
        e.typed_native(name, &[x])
    }

    fn division_step(
        &self,
        e: &Emitter<'_, 'm>,
        step: DivisionStep,
        args: &[Value<'m>],
    ) -> Value<'m> {
        match step {
            DivisionStep::ScaleDividend | DivisionStep::ScaleDivisor => {
                let of_dividend =
                    e.code.constant(1, 1, (step == DivisionStep::ScaleDividend).into());
                e.typed_native("div.scale", &[args[0], args[1], of_dividend])
            }
            DivisionStep::FinalFma => e.typed_native("div.fmas", args),
            DivisionStep::FixUp => e.typed_native("div.fixup", args),
        }
    }

    fn rounded(
        &self,
        e: &Emitter<'_, 'm>,
        op: FloatOp,
        rounding: Rounding,
        args: &[Value<'m>],
        ty: Ty,
    ) -> Value<'m> {
        let text = rounding::assembly(self.design, op, rounding, ty);
        e.b.assembly(&text, &format!("=v{}", ",v".repeat(args.len())), Some(e.ty(ty)), args)
    }
}
