//! Turns every pointer into the integer that PTX takes it for, and gives the kernel its inputs.
//!
//! PTX's shared and local addresses have 32 bits, and OpenCL's need not fit them. So each is an
//! offset in a window, and becomes a pointer only at an access. The shared window is one array and
//! then the dynamic memory. The local one is a frame of the kernel's, for the variables whose address
//! escapes; with no recursion, each can have a place of its own. Every callee gets the windows, and
//! the rest of the launch, as further arguments.
//!
//! Expects: no phis, and accesses as `generic` leaves them.

use cranelift_entity::SecondaryMap;
use ptx_parser::{Diagnostic, Fault};
use rustc_hash::FxHashSet;

use super::generic::{ARGUMENT_TAG, LOCAL_TAG, SHARED_TAG, has_tag};
use super::interface::{Argument, Parameter, Role, VariableBlock};
use super::registers::retype;
use super::roots::{self, Root, Roots};
use super::stops::STATUS;
use crate::builder::Builder;
use crate::ir::*;
use crate::refusal::invalid;

/// Offsets stay far from their sign bit.
const MOST_BYTES: u64 = 1 << 30;
/// What the widest access needs. A variable's greater alignment shows in its offset alone.
const WINDOW_ALIGN: u64 = 32;

pub(super) fn run(
    module: &mut Module,
    parameters: &[Parameter],
    block: &VariableBlock,
) -> Result<Vec<Argument>, Vec<Diagnostic>> {
    let layout = Layout::new(module, parameters, block).map_err(|fault| vec![fault])?;
    let mut arguments = Vec::new();
    let mut shape = Launch::default();
    for (id, function) in &mut module.functions {
        let roots = roots::roots(function);
        let old = retype(function, |ty| if ty.space().is_some() { ty.as_int() } else { ty });
        let b = &Builder::new(function, &mut module.variables);
        let mut inputs = SecondaryMap::new();
        let (launch, prologue) = b.detached(|| match id {
            Module::KERNEL => {
                for parameter in parameters {
                    inputs[parameter.variable] = Some(receive(b, parameter));
                    arguments.push(parameter.argument.clone());
                }
                layout.receive_launch(b, &mut arguments)
            }
            _ => shape.map(|&ty| b.new_input(ty)),
        });
        shape = launch.map(|&value| b.ty(value));
        let rewriter = Rewriter { b, layout: &layout, parameters, inputs, launch, roots };
        b.rewrite(|inst| rewriter.rewrite(inst, &old));
        b.prepend(Function::ENTRY, || {
            prologue.into_iter().for_each(|inst| b.keep(inst));
            if id == Module::KERNEL && layout.has_argument_block {
                parameters.iter().for_each(|parameter| rewriter.copy_to_block(parameter));
            }
        });
    }
    Ok(arguments)
}

/// A structure's address, or any other parameter's bits.
fn receive(b: &Builder, parameter: &Parameter) -> Value {
    match parameter.argument.role {
        Role::Scalar(bytes) => b.bits_of(b.new_input(parameter.scalar_ty(bytes))),
        Role::Structure { .. } => b.new_input(Ty::pointer(Space::Local)),
        _ => b.address(b.new_input(Ty::pointer(Space::Global))),
    }
}

/// The parts of its launch that a kernel uses.
struct Launch<T> {
    variables: Option<T>,
    dynamic_shared: Option<T>,
    dynamic_shared_bytes: Option<T>,
    status: Option<T>,
    static_shared: Option<T>,
    frame: Option<T>,
}

impl<T> Default for Launch<T> {
    fn default() -> Self {
        Self::from_parts([const { None }; 6])
    }
}

impl<T> Launch<T> {
    fn from_parts(parts: [Option<T>; 6]) -> Self {
        let [variables, dynamic_shared, dynamic_shared_bytes, status, static_shared, frame] = parts;
        Self { variables, dynamic_shared, dynamic_shared_bytes, status, static_shared, frame }
    }

    fn parts(&self) -> [Option<&T>; 6] {
        let Self { variables, dynamic_shared, dynamic_shared_bytes, status, static_shared, frame } =
            self;
        [variables, dynamic_shared, dynamic_shared_bytes, status, static_shared, frame]
            .map(Option::as_ref)
    }

    fn map<U>(&self, mut map: impl FnMut(&T) -> U) -> Launch<U> {
        Launch::from_parts(self.parts().map(|part| part.map(&mut map)))
    }
}

struct Layout {
    /// Of each variable in its window, or in the block of module variables.
    offsets: SecondaryMap<VariableId, u64>,
    in_frame: FxHashSet<VariableId>,
    has_argument_block: bool,
    dynamic_start: u64,
    /// For a window, its size.
    needs: Launch<u64>,
}

impl Layout {
    fn new(
        module: &Module,
        parameters: &[Parameter],
        block: &VariableBlock,
    ) -> Result<Self, Diagnostic> {
        let has_argument_block = roots::needs_argument_block(module, parameters);
        let (in_frame, mut used) = (roots::escaping(module), FxHashSet::default());
        let (mut needs, mut offsets) = (Launch::default(), SecondaryMap::new());
        let mut accessed = FxHashSet::default();
        for function in module.functions.values() {
            let roots = roots::roots(function);
            for inst in function.instructions() {
                match inst.op {
                    Op::AddressOf(variable) => _ = used.insert(variable),
                    Op::Query(Query::DynamicSharedBytes) => needs.dynamic_shared_bytes = Some(0),
                    _ if roots::is_access(&inst.op) && roots[inst.args[0]].is_none() => {
                        accessed.extend(function.ty(inst.args[0]).space());
                    }
                    _ => {}
                }
            }
        }
        // An access through an address that is in no variable still needs a window to go astray in.
        needs.frame = accessed.contains(&Space::Local).then_some(0);
        if has_argument_block {
            needs.frame = Some(module.signature.argument_bytes.into());
        }
        let mut dynamic_align = WINDOW_ALIGN;
        for (id, variable) in &module.variables {
            let append = |window: &mut Option<u64>| {
                let start = window.unwrap_or(0).next_multiple_of(variable.align);
                if *window.insert(start + variable.size) <= MOST_BYTES {
                    return Ok(start);
                }
                let message =
                    format!("a kernel in SPIR-V has at most {MOST_BYTES} bytes in a space");
                Err(Diagnostic { kind: Fault::Unsupported, ..invalid(variable.span, message) })
            };
            match variable.storage {
                Storage::Argument(offset) => offsets[id] = offset.into(),
                // The host sizes it whether or not the code survives.
                Storage::DynamicShared => {
                    needs.dynamic_shared = Some(0);
                    dynamic_align = dynamic_align.max(variable.align);
                }
                Storage::Global if variable.name == STATUS => needs.status = Some(0),
                Storage::Global | Storage::Const => {
                    needs.variables = Some(0);
                    offsets[id] = block.offset(&variable.name);
                }
                Storage::Shared if used.contains(&id) => {
                    offsets[id] = append(&mut needs.static_shared)?
                }
                Storage::Local if in_frame.contains(&id) => offsets[id] = append(&mut needs.frame)?,
                // It is a window of its own.
                Storage::Local => _ = append(&mut None)?,
                _ => {}
            }
        }
        if accessed.contains(&Space::Shared) && needs.dynamic_shared.is_none() {
            needs.static_shared.get_or_insert(0);
        }
        let dynamic_start = needs.static_shared.unwrap_or(0).next_multiple_of(dynamic_align);
        Ok(Self { offsets, in_frame, has_argument_block, dynamic_start, needs })
    }

    fn receive_launch(&self, b: &Builder, arguments: &mut Vec<Argument>) -> Launch<Value> {
        let mut input = |name: &str, role, ty| {
            arguments.push(Argument { name: format!("cuprous.{name}"), role });
            b.new_input(ty)
        };
        let window = |name: &str, storage, size: u64| {
            let (name, size) = (format!("window.{name}"), size.max(1).next_multiple_of(4));
            let window = Variable { name, storage, size, align: WINDOW_ALIGN, span: b.span() };
            b.address_of(b.new_variable(window))
        };
        let (needs, [global, shared]) =
            (&self.needs, [Space::Global, Space::Shared].map(Ty::pointer));
        Launch {
            variables: needs
                .variables
                .map(|_| b.address(input("variables", Role::Variables, global))),
            dynamic_shared: needs
                .dynamic_shared
                .map(|_| input("dynamic_shared", Role::DynamicShared, shared)),
            dynamic_shared_bytes: needs
                .dynamic_shared_bytes
                .map(|_| input("dynamic_shared_bytes", Role::DynamicSharedBytes, Ty::I32)),
            status: needs.status.map(|_| b.address(input("status", Role::Status, global))),
            static_shared: needs.static_shared.map(|size| window("shared", Storage::Shared, size)),
            frame: needs.frame.map(|size| window("local", Storage::Local, size)),
        }
    }
}

struct Rewriter<'a, 'f> {
    b: &'a Builder<'f>,
    layout: &'a Layout,
    parameters: &'a [Parameter],
    /// What [`receive`] gave for each parameter.
    inputs: SecondaryMap<VariableId, Option<Value>>,
    launch: Launch<Value>,
    roots: Roots,
}

const LAID_OUT: &str = "the layout has all that the kernel uses";

impl Rewriter<'_, '_> {
    fn rewrite(&self, mut inst: Inst, old: &impl Fn(Value) -> Ty) {
        let b = self.b;
        let space = |value| old(value).space().expect("the verifier has seen a pointer");
        let result = match inst.op {
            Op::AddressOf(variable) => self.address_of(variable),
            Op::Offset => b.add(inst.args[0], inst.args[1]),
            Op::Cast(Cast::ToAddress | Cast::ToPointer) => inst.args[0],
            Op::Cast(Cast::ToSpace) => match (tag(space(inst.args[0])), b.ty(inst.results[0])) {
                (Some(tag), Ty::I64) => {
                    b.add(b.resize(inst.args[0], 64, Signedness::Signed), u64::from(tag) << 32)
                }
                (_, ty) => b.fit(inst.args[0], ty.width()),
            },
            Op::InWindow(window) => has_tag(b, inst.args[0], tag(window).expect("it is a window")),
            Op::Query(Query::Arguments) => b.i64(u64::from(ARGUMENT_TAG) << 32),
            Op::Query(Query::DynamicSharedBytes) => {
                self.launch.dynamic_shared_bytes.expect(LAID_OUT)
            }
            Op::Call(_) => {
                inst.args.extend(self.launch.parts().into_iter().flatten().copied());
                return b.keep(inst);
            }
            _ if roots::is_access(&inst.op) => match self.parameter_at(inst.args[0]) {
                Some(parameter) if !self.layout.has_argument_block => self.read(parameter, &inst),
                _ => {
                    inst.args[0] = self.pointer(inst.args[0], space(inst.args[0]));
                    return b.keep(inst);
                }
            },
            _ => return b.keep(inst),
        };
        b.replace(inst.results[0], result);
    }

    fn address_of(&self, id: VariableId) -> Value {
        let (b, variable, offset) = (self.b, self.b.variable(id), self.layout.offsets[id]);
        match variable.storage {
            Storage::Global if variable.name == STATUS => self.launch.status.expect(LAID_OUT),
            Storage::Global | Storage::Const => {
                b.add(self.launch.variables.expect(LAID_OUT), offset)
            }
            Storage::DynamicShared => b.i32(self.layout.dynamic_start as u32),
            Storage::Argument(_) => b.i64((u64::from(ARGUMENT_TAG) << 32) + offset),
            Storage::Shared | Storage::Local | Storage::Param => b.i32(offset as u32),
        }
    }

    fn pointer(&self, address: Value, space: Space) -> Value {
        let (b, Launch { static_shared, dynamic_shared, frame, .. }) = (self.b, &self.launch);
        let inside = |window: &Option<Value>, offset| b.advance(window.expect(LAID_OUT), offset);
        let start = self.layout.dynamic_start;
        let dynamic = || inside(dynamic_shared, b.sub(address, start));
        let root = self.roots[address].map(|Root { variable, .. }| variable);
        match (space, root.map(|id| (id, b.variable(id).storage))) {
            (_, Some((id, Storage::Local))) if !self.layout.in_frame.contains(&id) => {
                b.advance(b.address_of(id), address)
            }
            (Space::Local, _) | (_, Some((_, Storage::Argument(_)))) => inside(frame, address),
            (_, Some((_, Storage::DynamicShared))) => dynamic(),
            (Space::Shared, None) if static_shared.is_none() => dynamic(),
            (Space::Shared, None) if dynamic_shared.is_some() => {
                b.select(b.below(address, start), inside(static_shared, address), dynamic())
            }
            (Space::Shared, _) => inside(static_shared, address),
            _ => b.pointer(address, Space::Global),
        }
    }

    fn parameter_at(&self, address: Value) -> Option<&Parameter> {
        let variable = self.roots[address]?.variable;
        self.parameters.iter().find(|parameter| parameter.variable == variable)
    }

    /// Does `load` on the parameter as it was passed.
    fn read(&self, parameter: &Parameter, load: &Inst) -> Value {
        let (b, ty) = (self.b, self.b.ty(load.results[0]));
        let input = self.inputs[parameter.variable].expect("only the kernel names its parameters");
        let (Role::Structure { bytes, align }, Op::Load(access)) =
            (parameter.argument.role, &load.op)
        else {
            return b.reinterpret(input, ty, Signedness::Unsigned);
        };
        let offset = b.sub(load.args[0], self.address_of(parameter.variable));
        let access = Access::aligned(access.align.min(Role::element_bytes(bytes, align)));
        b.emit(Op::Load(access), &[b.advance(input, offset)], ty)
    }

    fn copy_to_block(&self, parameter: &Parameter) {
        let (b, input) = (self.b, self.inputs[parameter.variable].expect("it was received"));
        let start = b.i32(self.layout.offsets[parameter.variable] as u32);
        let target = |offset| b.advance(self.launch.frame.expect(LAID_OUT), b.add(start, offset));
        let Role::Structure { bytes, align } = parameter.argument.role else {
            return b.effect(Op::Store(Access::aligned(1)), &[target(b.i32(0)), input]);
        };
        let (step, done) = (Role::element_bytes(bytes, align), b.mutable(b.i32(0)));
        b.repeat(|| {
            b.store(target(b.get(done)), b.load(b.advance(input, b.get(done)), Ty::int(8 * step)));
            b.update(done, |done| b.add(done, step));
            b.below(b.get(done), bytes)
        });
    }
}

fn tag(space: Space) -> Option<u32> {
    match space {
        Space::Shared => Some(SHARED_TAG),
        Space::Local => Some(LOCAL_TAG),
        _ => None,
    }
}
