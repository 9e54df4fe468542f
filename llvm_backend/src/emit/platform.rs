//! What the emitter asks of the platform that it emits for.

use kernel_abi::Stop;
use ptx_ir::ir::*;

use super::function::Emitter;
use crate::llvm::{Type, Value};

/// A function's attribute. One with no value is one of LLVM's keywords.
pub(super) type Attribute<'a> = (&'a str, Option<&'a str>);

/// One value serves one kernel, and holds what the platform has declared for it.
pub(super) trait Platform<'m> {
    fn address_space(&self, space: Space) -> u32;
    fn scope_name(&self, scope: Scope) -> &'static str;

    /// What every function has, beyond what PTX implies.
    fn attributes(&self) -> Vec<Attribute<'_>>;
    fn declare_kernel(&self, attributes: &[Attribute]) -> Value<'m>;
    /// A variable that the launch provides: global, constant, dynamic shared, or an argument.
    fn address_of(&self, e: &Emitter<'_, 'm>, variable: VariableId) -> Value<'m>;
    /// The answer to [`Query::Zeros`], asked for where a function starts.
    fn address_of_zeros(&self, e: &Emitter<'_, 'm>) -> Value<'m>;
    fn in_window(&self, e: &Emitter<'_, 'm>, space: Space, pointer: Value<'m>) -> Value<'m>;
    fn grow_frame(&self, e: &Emitter<'_, 'm>, bytes: Value<'m>) -> Value<'m>;

    fn query(&self, e: &Emitter<'_, 'm>, query: Query) -> Value<'m>;
    fn warp(&self, e: &Emitter<'_, 'm>, op: WarpOp, args: &[Value<'m>]) -> Value<'m>;
    fn barrier(&self, e: &Emitter<'_, 'm>);
    /// Follows each operation that acquires.
    fn forget_memory(&self, e: &Emitter<'_, 'm>);
    fn sleep(&self, e: &Emitter<'_, 'm>);
    /// Ends the block that is being built.
    fn stop(&self, e: &Emitter<'_, 'm>, stop: Stop);

    fn pick_bytes(&self, e: &Emitter<'_, 'm>, args: &[Value<'m>]) -> Value<'m>;
    fn dot_bytes(
        &self,
        e: &Emitter<'_, 'm>,
        signs: [Signedness; 2],
        args: &[Value<'m>],
    ) -> Value<'m>;
    fn multiply(
        &self,
        e: &Emitter<'_, 'm>,
        product: NativeProduct,
        args: &[Value<'m>],
    ) -> Value<'m>;
    /// The same value, which the code generator must not combine with what computed it.
    fn opaque(&self, e: &Emitter<'_, 'm>, value: Value<'m>) -> Value<'m>;
    fn estimate(&self, e: &Emitter<'_, 'm>, estimate: Estimate, x: Value<'m>) -> Value<'m>;
    fn division_step(
        &self,
        e: &Emitter<'_, 'm>,
        step: DivisionStep,
        args: &[Value<'m>],
    ) -> Value<'m>;
    /// One operation on scalars that does not round to nearest.
    fn rounded(
        &self,
        e: &Emitter<'_, 'm>,
        op: FloatOp,
        rounding: Rounding,
        args: &[Value<'m>],
        ty: Ty,
    ) -> Value<'m>;

    fn ty(&self, code: &'m crate::llvm::Module, Ty { scalar, lanes }: Ty) -> Type<'m> {
        let scalar = match scalar {
            Scalar::Int(bits) => code.int(bits),
            Scalar::F16 => code.half(),
            Scalar::Bf16 => code.bfloat(),
            Scalar::F32 => code.float(),
            Scalar::F64 => code.double(),
            Scalar::Pointer(space) => code.pointer(self.address_space(space)),
        };
        if lanes == 1 { scalar } else { scalar.vector(lanes) }
    }
}
