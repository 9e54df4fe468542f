//! Gives `.param` a meaning: kernel arguments get their place in the argument block, and calls
//! pass values.
//!
//! A caller and a callee agree on the sizes of parameters, not on their types, so a parameter
//! travels as integers that depend on its size alone. Each side keeps its `.param` variable on its
//! own stack, which is also where PTX says that the variable's address points. LLVM removes the
//! copy unless that address is really used.
//!
//! A large parameter would make thousands of integers. The caller passes the address of its variable
//! instead, and the callee copies from there on entry or, for a result, to there on return.
//!
//! Expects: no guards. Leaves: no `Storage::Param`, no formals and no PTX `call`.

use cranelift_entity::PrimaryMap;
use kernel_abi::Parameter;
use ptx_parser::instructions::control::{Call, Control};
use ptx_parser::{Diagnostic, Instruction};

use super::{Outcome, rewrite};
use crate::builder::{Builder, Variables, declared_shared_bytes};
use crate::ir::*;
use crate::refusal::{Result, invalid, none_of};

/// CUDA's limit on a kernel's parameters. It bounds a function's too.
const MOST_BYTES: u64 = 32764;
/// The widest piece of a parameter, in bytes.
const PIECE: u64 = 8;
/// The largest parameter that travels as pieces, in bytes.
const MOST_IN_PIECES: u64 = 128;

/// The size in bits of each of a function's parameters and results.
struct Sizes {
    name: String,
    parameters: Vec<u64>,
    results: Vec<u64>,
}

pub(crate) fn call(op: &Op) -> Option<&Call<Operand>> {
    let Op::Ptx(source) = op else { return None };
    if let Instruction::Control(Control::Call(call)) = &source.instruction {
        Some(call)
    } else {
        None
    }
}

pub(crate) fn run(module: &mut Module) -> Outcome {
    module.signature.declared_shared_bytes = declared_shared_bytes(&module.variables);
    let too_large = place_variables(module);
    let functions = module.functions.values_mut();
    let sizes: PrimaryMap<FunctionId, _> =
        functions.map(|f| bind_formals(f, &mut module.variables)).collect();
    let mismatches = rewrite(module, |b, _, inst| match call(&inst.op) {
        Some(call) => lower_call(b, call, &sizes),
        None => {
            b.keep(inst);
            Ok(())
        }
    });
    none_of(too_large.into_iter().chain(mismatches.err().into_iter().flatten()).collect())
}

fn place_variables(module: &mut Module) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    let too_large = |variable: &Variable| {
        invalid(variable.span, format!("the parameters take more than {MOST_BYTES} bytes"))
    };
    let mut end = 0_u64;
    for formal in std::mem::take(&mut module.functions[Module::KERNEL].parameters) {
        let Formal::Memory(id) = formal else {
            unreachable!("a kernel has no register parameters")
        };
        let variable = &mut module.variables[id];
        let offset = end.next_multiple_of(variable.align);
        end = offset + variable.size;
        if end > MOST_BYTES && faults.is_empty() {
            faults.push(too_large(variable));
        }
        variable.storage = Storage::Argument(offset as u32);
        module
            .signature
            .parameters
            .push(Parameter { offset: offset as u32, size: variable.size as u32 });
    }
    module.signature.argument_bytes = end as u32;

    for variable in module.variables.values_mut().filter(|v| v.storage == Storage::Param) {
        if variable.size > MOST_BYTES {
            faults.push(too_large(variable));
            variable.size = MOST_BYTES;
        }
        variable.storage = Storage::Local;
        variable.align = variable.align.max(PIECE);
    }
    faults
}

/// Copies a function's inputs into its parameters, and its results into what it returns.
fn bind_formals(function: &mut Function, variables: &mut Variables) -> Sizes {
    let name = function.name.clone();
    let formals = [&mut function.parameters, &mut function.results].map(std::mem::take);
    let b = Builder::new(function, variables);
    let [parameters, results]: [Vec<_>; 2] =
        formals.map(|list| list.into_iter().map(|f| b.formal(f)).collect());

    let mut inputs = Vec::new();
    let mut new_address = || {
        let address = b.new_value(Ty::pointer(Space::Local));
        inputs.push(address);
        address
    };
    // The addresses come first: those of the large parameters, then those of the large results.
    let [sources, targets]: [Vec<_>; 2] = [&parameters, &results].map(|list| {
        list.iter().map(|each| is_large(size(&b, each)).then(&mut new_address)).collect()
    });
    b.prepend(Function::ENTRY, || {
        for (parameter, source) in parameters.iter().zip(sources) {
            let bits = size(&b, parameter);
            if let Some(source) = source {
                copy(&b, address(&b, parameter, bits), source, bits);
            } else {
                let values = new_pieces(&b, bits);
                receive(&b, parameter, &values);
                inputs.extend(values);
            }
        }
    });
    let mut returned = Vec::new();
    b.prepend(Function::EXIT, || {
        for (result, target) in results.iter().zip(targets) {
            let bits = size(&b, result);
            match target {
                Some(target) => copy(&b, target, address(&b, result, bits), bits),
                None => returned.extend(send(&b, result, bits)),
            }
        }
    });
    let outputs = returned.iter().map(|&value| b.ty(value)).collect();
    if !returned.is_empty() {
        b.end(Terminator::Return(returned));
    }
    let [parameters, results] =
        [parameters, results].map(|list| list.iter().map(|o| size(&b, o)).collect());

    function.inputs = inputs;
    function.outputs = outputs;
    Sizes { name, parameters, results }
}

fn lower_call(
    b: &Builder,
    call: &Call<Operand>,
    sizes: &PrimaryMap<FunctionId, Sizes>,
) -> Result<()> {
    let (&Operand::Callee(id), None) = (&call.callee, &call.targets) else {
        return Err(invalid(b.span(), "a direct `call` takes no list of targets"));
    };
    let callee = &sizes[id];
    let arguments =
        matched(b, call.arguments.as_ref(), &callee.parameters, &callee.name, "arguments")?;
    let results = matched(b, call.results.as_ref(), &callee.results, &callee.name, "results")?;

    let [(large_arguments, arguments), (large_results, results)]: [(Vec<_>, Vec<_>); 2] =
        [(arguments, &callee.parameters), (results, &callee.results)]
            .map(|(list, sizes)| list.iter().zip(sizes).partition(|&(_, &bits)| is_large(bits)));
    let large = large_arguments.into_iter().chain(large_results);
    let addresses = large.map(|(each, &bits)| address(b, each, bits));
    let sent = addresses.chain(arguments.into_iter().flat_map(|(each, &bits)| send(b, each, bits)));
    let received: Vec<_> = results.iter().map(|&(_, &bits)| new_pieces(b, bits)).collect();
    b.emit_into(Op::Call(id), &sent.collect::<Vec<_>>(), &received.concat());
    results.iter().zip(&received).for_each(|((result, _), values)| receive(b, result, values));
    Ok(())
}

/// The operands of one of a call's lists, if they have the sizes that the callee declares.
fn matched<'a>(
    b: &Builder,
    list: Option<&'a Operand>,
    sizes: &[u64],
    callee: &str,
    what: &str,
) -> Result<&'a [Operand]> {
    let operands = list.map_or(&[][..], Operand::elements);
    let fits = |(operand, &bits): (&Operand, &u64)| match *operand {
        Operand::Sink => true,
        Operand::Constant { ty, .. } if ty.is_int() => bits <= 64,
        Operand::Constant { .. } => bits == 32 || bits == 64,
        _ => size(b, operand) == bits,
    };
    if operands.len() != sizes.len() || !operands.iter().zip(sizes).all(fits) {
        return Err(invalid(
            b.span(),
            format!("the {what} are not of the number and sizes that `{callee}` declares"),
        ));
    }
    if operands.iter().any(|o| matches!(*o, Operand::Variable { variable, .. } if b.variable(variable).storage != Storage::Local)) {
        return Err(invalid(b.span(), "a kernel's parameter cannot be used in a `call`"));
    }
    Ok(operands)
}

/// In bits.
fn size(b: &Builder, operand: &Operand) -> u64 {
    match *operand {
        Operand::Variable { variable, .. } => 8 * b.variable(variable).size,
        Operand::Register { ty, .. } => ty.bits().into(),
        _ => 0,
    }
}

fn is_large(bits: u64) -> bool {
    bits > 8 * MOST_IN_PIECES
}

/// Where a large parameter lies. No register is that large, so what is not a variable is a sink.
fn address(b: &Builder, operand: &Operand, bits: u64) -> Value {
    b.address_of(match *operand {
        Operand::Variable { variable, .. } => variable,
        _ => b.new_variable(Variable {
            name: "sink".to_owned(),
            storage: Storage::Local,
            size: bits / 8,
            align: PIECE,
            span: b.span(),
        }),
    })
}

/// Copies a large parameter with a loop, so that the code does not grow with it.
fn copy(b: &Builder, to: Value, from: Value, bits: u64) {
    let (pointer, access) = (b.ty(to), Access::aligned(PIECE as u32));
    let copy_piece = |offset, ty| {
        let [to, from] = [to, from].map(|start| b.emit(Op::Offset, &[start, offset], pointer));
        b.effect(Op::Store(access), &[to, b.emit(Op::Load(access), &[from], ty)]);
    };
    let (whole_bytes, last_bits) = (bits / (8 * PIECE) * PIECE, bits % (8 * PIECE));
    let offset = b.mutable(b.constant(pointer.as_int(), 0));
    b.repeat(|| {
        copy_piece(b.get(offset), Ty::int(8 * PIECE as u32));
        b.set(offset, b.add(b.get(offset), PIECE));
        b.compare(Comparison::Lt, Signedness::Unsigned, b.get(offset), whole_bytes)
    });
    if last_bits > 0 {
        copy_piece(b.get(offset), Ty::int(last_bits as u32));
    }
}

/// The byte offset and the type of each piece of a parameter of `bits` bits.
fn pieces(bits: u64) -> impl Iterator<Item = (u64, Ty)> {
    let starts = (0..bits).step_by(8 * PIECE as usize);
    starts.map(move |start| (start / 8, Ty::int((bits - start).min(8 * PIECE) as u32)))
}

fn new_pieces(b: &Builder, bits: u64) -> Vec<Value> {
    pieces(bits).map(|(_, ty)| b.new_value(ty)).collect()
}

fn send(b: &Builder, operand: &Operand, bits: u64) -> Vec<Value> {
    if let Operand::Variable { variable, .. } = *operand {
        let load = |(offset, ty)| {
            let pointer = b.offset(b.address_of(variable), offset as i64);
            b.emit(Op::Load(Access::aligned(PIECE as u32)), &[pointer], ty)
        };
        return pieces(bits).map(load).collect();
    }
    let mut value = b.read(operand);
    if b.ty(value).is_float() && b.as_constant(value).is_some() {
        value = b.ieee().resize(value, if bits == 32 { Scalar::F32 } else { Scalar::F64 });
    }
    let whole = b.flatten(value);
    let piece = |(offset, ty): (u64, Ty)| {
        b.fit(if offset == 0 { whole } else { b.shr(whole, 8 * offset) }, ty.width())
    };
    pieces(bits).map(piece).collect()
}

fn receive(b: &Builder, operand: &Operand, values: &[Value]) {
    match *operand {
        Operand::Variable { variable, .. } => {
            for (index, &value) in (0..).zip(values) {
                let pointer = b.offset(b.address_of(variable), index * PIECE as i64);
                b.effect(Op::Store(Access::aligned(PIECE as u32)), &[pointer, value]);
            }
        }
        Operand::Sink => {}
        _ => b.write(operand, b.pack(values)),
    }
}
