//! Finds the parameters that are addresses, which PTX declares as integers like any other.
//!
//! OpenCL passes a buffer only to a pointer. The search goes back from each global or generic
//! address, through additions of what is plainly an offset, through stack slots and through calls.
//!
//! Expects: SSA form.

use rustc_hash::FxHashMap;

use super::interface::{Parameter, Role};
use super::roots::{Root, roots};
use crate::analysis::definitions::Definitions;
use crate::cfg::reachable;
use crate::ir::*;

/// How many additions deep an offset is recognised.
const DEEPEST_SUM: u32 = 4;

type Node = (FunctionId, Value);

pub(super) fn find(module: &Module, parameters: &mut [Parameter]) {
    let (mut addresses, mut sources) = (Vec::new(), FxHashMap::<Node, Vec<Node>>::default());
    let mut loaded_from = FxHashMap::default();
    for (id, function) in &module.functions {
        let (definitions, roots) = (Definitions::new(function), roots(function));
        let mut stored = FxHashMap::<Root, Vec<Node>>::default();
        for inst in function.instructions().filter(|inst| matches!(inst.op, Op::Store(_))) {
            if let Some(slot @ Root { offset: Some(_), .. }) = roots[inst.args[0]] {
                stored.entry(slot).or_default().push((id, inst.args[1]));
            }
        }
        for inst in function.instructions() {
            let is_offset = |index: usize| is_offset(&definitions, inst.args[index], DEEPEST_SUM);
            let from = match inst.op {
                Op::Cast(Cast::ToPointer) => {
                    let space = function.ty(inst.results[0]).space();
                    if matches!(space, Some(Space::Global | Space::Generic)) {
                        addresses.push((id, inst.args[0]));
                    }
                    continue;
                }
                Op::Call(callee) => {
                    for (&input, &arg) in module.functions[callee].inputs.iter().zip(&inst.args) {
                        sources.entry((callee, input)).or_default().push((id, arg));
                    }
                    let callee_code = &module.functions[callee];
                    let returned =
                        callee_code.returning_block().map(|it| callee_code.blocks[it].end.args());
                    for (&result, &value) in inst.results.iter().zip(returned.unwrap_or_default()) {
                        sources.insert((id, result), vec![(callee, value)]);
                    }
                    continue;
                }
                Op::Load(_) => {
                    if let Some(root) = roots[inst.args[0]] {
                        loaded_from.insert((id, inst.results[0]), root.variable);
                        let values = stored.get(&root).cloned().unwrap_or_default();
                        sources.insert((id, inst.results[0]), values);
                    }
                    continue;
                }
                Op::Phi(_) | Op::Cast(Cast::Bits) => &inst.args[..],
                Op::Select => &inst.args[1..],
                Op::Int(IntOp::Add | IntOp::Sub) if is_offset(1) => &inst.args[..1],
                Op::Int(IntOp::Add) if is_offset(0) => &inst.args[1..],
                _ => continue,
            };
            sources.insert((id, inst.results[0]), from.iter().map(|&value| (id, value)).collect());
        }
    }
    let found = reachable(addresses, |node| sources.get(&node).into_iter().flatten().copied());
    for variable in found.iter().filter_map(|node| loaded_from.get(node)) {
        let parameter = parameters.iter_mut().find(|each| each.variable == *variable);
        if let Some(parameter) = parameter.filter(|each| each.argument.role == Role::Scalar(8)) {
            parameter.argument.role = Role::Pointer;
        }
    }
}

fn is_offset(definitions: &Definitions, value: Value, depth: u32) -> bool {
    match definitions.of(value) {
        Some((Inst { op: Op::Int(IntOp::Add | IntOp::Sub), args, .. }, _)) => {
            depth > 0 && args.iter().all(|&arg| is_offset(definitions, arg, depth - 1))
        }
        // A counter, if it starts as an offset.
        Some((Inst { op: Op::Phi(_), args, .. }, _)) => {
            depth > 0
                && args.iter().any(|&arg| is_offset(definitions, arg, 0))
                && args.iter().all(|&arg| {
                    is_offset(definitions, arg, 0) || is_step(definitions, arg, value, depth)
                })
        }
        Some((inst, _)) => matches!(
            inst.op,
            Op::Int(IntOp::Mul | IntOp::Shl | IntOp::Shr(_) | IntOp::Div(_) | IntOp::Rem(_))
                | Op::Cast(Cast::Extend(_))
        ),
        None => definitions.constant(value).is_some(),
    }
}

fn is_step(definitions: &Definitions, next: Value, counter: Value, depth: u32) -> bool {
    definitions.of(next).is_some_and(|(inst, _)| {
        matches!(inst.op, Op::Int(IntOp::Add))
            && inst.args.iter().all(|&arg| arg == counter || is_offset(definitions, arg, depth - 1))
    })
}
