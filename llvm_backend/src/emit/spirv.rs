//! All that is particular to SPIR-V for OpenCL: numbering, entry points and built-ins.
//!
//! Expects: a kernel from `ptx_ir::opencl`, which has refused or expanded much that AMD's GPUs have.

use kernel_abi::Stop;
use ptx_ir::ir::*;
use ptx_ir::opencl::{Kernel, Role};

use super::INTERNAL_PREFIX;
use super::function::Emitter;
use super::platform::{Attribute, Platform};
use super::variables::DYNAMIC_ALIGN;
use crate::llvm::spirv::Parameter;
use crate::llvm::{self, Linkage, Opcode, Value};

const WARP_LANES: u32 = 32;

/// SPIR-V's numbers for scopes.
const WORK_GROUP: u32 = 2;
const SUB_GROUP: u32 = 3;

/// SPIR-V's memory semantics: acquire and release, of work-group and cross-work-group memory.
const ORDERS_ALL_MEMORY: u32 = 0x8 | 0x100 | 0x200;

const PURE: &[Attribute] = &[("nounwind", None), ("willreturn", None), ("memory", None)];
const CONVERGENT: &[Attribute] = &[("nounwind", None), ("convergent", None)];

pub(super) struct Spirv<'m> {
    pub kernel: &'m Kernel,
    pub code: &'m llvm::Module,
}

impl<'m> Emitter<'_, 'm> {
    /// Calls what LLVM turns into SPIR-V's `name`. `mangled` are the types of the arguments.
    fn built_in(
        &self,
        (name, mangled): (&str, &str),
        attributes: &[Attribute],
        args: &[Value<'m>],
        result: Option<Ty>,
    ) -> Value<'m> {
        let name = format!("__spirv_{name}");
        let parameters: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
        let ty = result.map_or(self.code.void(), |ty| self.ty(ty)).function(&parameters);
        let name = format!("_Z{}{name}{mangled}", name.len());
        self.b.call(self.code.declare_function(&name, ty, attributes), args)
    }
}

fn lowered(what: impl std::fmt::Debug) -> ! {
    unreachable!("`ptx_ir::opencl` leaves no {what:?}")
}

impl<'m> Platform<'m> for Spirv<'m> {
    fn address_space(&self, space: Space) -> u32 {
        match space {
            Space::Local => 0,
            Space::Global => 1,
            Space::Shared => 3,
            Space::Const | Space::Generic => lowered(space),
        }
    }

    fn scope_name(&self, scope: Scope) -> &'static str {
        match scope {
            // Not every device has the scope of a sub-group.
            Scope::Warp | Scope::Block => "workgroup",
            Scope::Device => "device",
            Scope::System => "",
        }
    }

    fn attributes(&self) -> Vec<Attribute<'_>> {
        Vec::new()
    }

    fn declare_kernel(&self, attributes: &[Attribute]) -> Value<'m> {
        let (code, module) = (self.code, &self.kernel.module);
        let source = module.kernel();
        let inputs: Vec<_> = source.inputs.iter().map(|&it| self.ty(code, source.ty(it))).collect();
        let kernel = code.add_function(&source.name, code.void().function(&inputs), attributes);
        let arguments = self.kernel.arguments.iter().map(|argument| {
            let (align, by_value) = match argument.role {
                Role::Structure { bytes, align } => {
                    let element = Role::element_bytes(bytes, align);
                    let array = code.int(8 * element).repeated((bytes / element).into());
                    (Some(element), Some(code.structure(&[array])))
                }
                Role::DynamicShared => (Some(DYNAMIC_ALIGN as u32), None),
                _ => (None, None),
            };
            Parameter { name: &argument.name, align, by_value }
        });
        code.make_spirv_kernel(kernel, arguments);
        if self.kernel.needs_sub_groups() {
            code.require(kernel, "intel_reqd_sub_group_size", &[WARP_LANES]);
        }
        if let Some(block) = module.signature.required_block {
            code.require(kernel, "reqd_work_group_size", &block);
        }
        kernel
    }

    fn address_of(&self, _: &Emitter<'_, 'm>, variable: VariableId) -> Value<'m> {
        lowered(variable)
    }

    fn address_of_zeros(&self, e: &Emitter<'_, 'm>) -> Value<'m> {
        let (name, ty) = (format!("{INTERNAL_PREFIX}zeros"), e.code.int(32).repeated(4));
        let layout = (ty, self.address_space(Space::Global), 16);
        let zeros = e.code.add_global(&name, layout, Linkage::Internal, Some(ty.zero()), true);
        e.cast(Cast::ToAddress, zeros, Ty::I64)
    }

    fn query(&self, e: &Emitter<'_, 'm>, query: Query) -> Value<'m> {
        let (name, axis) = match query {
            Query::ThreadId(axis) => ("BuiltInLocalInvocationId", axis),
            Query::BlockSize(axis) => ("BuiltInWorkgroupSize", axis),
            Query::BlockId(axis) => ("BuiltInWorkgroupId", axis),
            Query::GridSize(axis) => ("BuiltInNumWorkgroups", axis),
            Query::Zeros => return e.zeros.expect("it is found where the function starts"),
            _ => lowered(query),
        };
        let along = |name| e.built_in((name, "i"), PURE, &[e.code.i32(axis as u32)], Some(Ty::I64));
        let mut size = along(name);
        // Intel's vectoriser takes what is linear in the id never to wrap, so the id is hidden.
        if let Query::ThreadId(_) = query {
            let blocks = along("BuiltInNumWorkgroups");
            let zero = e.b.binary(Opcode::LLVMLShr, blocks, e.code.constant(64, 1, 32));
            size = e.b.binary(Opcode::LLVMXor, size, zero);
        }
        e.cast(Cast::Truncate, size, Ty::I32)
    }

    fn warp(&self, e: &Emitter<'_, 'm>, op: WarpOp, args: &[Value<'m>]) -> Value<'m> {
        let in_sub_group = |name, ty| {
            e.built_in(name, CONVERGENT, &[&[e.code.i32(SUB_GROUP)], args].concat(), Some(ty))
        };
        match op {
            WarpOp::LaneId => {
                e.built_in(("BuiltInSubgroupLocalInvocationId", "v"), PURE, &[], Some(Ty::I32))
            }
            WarpOp::Ballot => {
                e.b.lane(in_sub_group(("GroupNonUniformBallot", "ib"), Ty::I32.times(4)), 0)
            }
            WarpOp::Read => in_sub_group(("GroupNonUniformShuffle", "ijj"), Ty::I32),
            // A sub-group's own barrier needs all its lanes. No compiler moves or drops a ballot.
            WarpOp::Meet => self.warp(e, WarpOp::Ballot, &[e.code.constant(1, 1, 1)]),
            WarpOp::InNeighbour => lowered(op),
        }
    }

    fn barrier(&self, e: &Emitter<'_, 'm>) {
        let args = [WORK_GROUP, WORK_GROUP, ORDERS_ALL_MEMORY].map(|arg| e.code.i32(arg));
        e.built_in(("ControlBarrier", "iii"), CONVERGENT, &args, None);
    }

    fn forget_memory(&self, _: &Emitter<'_, 'm>) {}

    fn sleep(&self, _: &Emitter<'_, 'm>) {}

    fn opaque(&self, _: &Emitter<'_, 'm>, value: Value<'m>) -> Value<'m> {
        value
    }

    fn estimate(&self, e: &Emitter<'_, 'm>, estimate: Estimate, x: Value<'m>) -> Value<'m> {
        let is_single = x.ty().is(e.code.float());
        let (ty, mangled) = if is_single { (Ty::F32, "f") } else { (Ty::F64, "d") };
        let function = |name, x| e.built_in((name, mangled), PURE, &[x], Some(ty));
        let half_turns = || e.b.binary(Opcode::LLVMFAdd, x, x);
        match estimate {
            Estimate::Reciprocal => {
                let one = e.b.cast(Opcode::LLVMUIToFP, e.code.i32(1), x.ty());
                e.b.binary(Opcode::LLVMFDiv, one, x)
            }
            Estimate::Sqrt => function("ocl_sqrt", x),
            Estimate::ReciprocalSqrt => function("ocl_rsqrt", x),
            Estimate::Exp2 => function("ocl_exp2", x),
            Estimate::Log2 => function("ocl_log2", x),
            Estimate::Sin => function("ocl_sinpi", half_turns()),
            Estimate::Cos => function("ocl_cospi", half_turns()),
        }
    }

    fn in_window(&self, _: &Emitter<'_, 'm>, _: Space, _: Value<'m>) -> Value<'m> {
        lowered("generic pointer")
    }

    fn grow_frame(&self, _: &Emitter<'_, 'm>, _: Value<'m>) -> Value<'m> {
        lowered(Op::GrowFrame)
    }

    fn stop(&self, _: &Emitter<'_, 'm>, stop: Stop) {
        lowered(stop)
    }

    fn pick_bytes(&self, _: &Emitter<'_, 'm>, _: &[Value<'m>]) -> Value<'m> {
        lowered(IntOp::PickBytes)
    }

    fn dot_bytes(
        &self,
        _: &Emitter<'_, 'm>,
        [a, b]: [Signedness; 2],
        _: &[Value<'m>],
    ) -> Value<'m> {
        lowered(IntOp::DotBytes(a, b))
    }

    fn multiply(&self, _: &Emitter<'_, 'm>, product: NativeProduct, _: &[Value<'m>]) -> Value<'m> {
        lowered(product)
    }

    fn division_step(&self, _: &Emitter<'_, 'm>, step: DivisionStep, _: &[Value<'m>]) -> Value<'m> {
        lowered(step)
    }

    fn rounded(
        &self,
        _: &Emitter<'_, 'm>,
        _: FloatOp,
        mode: Rounding,
        _: &[Value<'m>],
        _: Ty,
    ) -> Value<'m> {
        lowered(mode)
    }
}
