//! Makes one function of a kernel and some of its callees, with each meeting in a block of its own.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use crate::ir::*;

/// Calls of calls can multiply a kernel without bound, so inlining stops at this many values.
const MOST_VALUES: usize = 1 << 19;

/// A function is not inlined into itself.
pub(crate) fn kernel(module: &Module, inlined: &FxHashSet<FunctionId>) -> Function {
    let mut flat = module.kernel().clone();
    // Each block, with the functions through which it came.
    let mut pending: Vec<(_, Rc<[FunctionId]>)> =
        flat.blocks.keys().map(|block| (block, Rc::default())).collect();
    while let Some((block, callers)) = pending.pop() {
        let has_room = flat.values.len() < MOST_VALUES;
        let is_cut = |inst: &Inst| match inst.op {
            Op::Call(callee) => has_room && inlined.contains(&callee) && !callers.contains(&callee),
            _ => matches!(inst.op, Op::Meeting(_)),
        };
        // From the end, so that no instruction is moved twice.
        while let Some(place) = flat.blocks[block].insts.iter().rposition(is_cut) {
            let data = &mut flat.blocks[block];
            let rest = BlockData { insts: data.insts.split_off(place + 1), end: data.end.clone() };
            let inst = data.insts.pop().expect("it was just found");
            let after = flat.blocks.push(rest);
            let first = flat.blocks.next_key();
            if let Op::Call(callee) = inst.op {
                inline(&mut flat, &module.functions[callee], &inst, after);
                let callers: Rc<[_]> = callers.iter().copied().chain([callee]).collect();
                pending.extend(
                    (first.index()..flat.blocks.len()).map(|n| (Block::new(n), callers.clone())),
                );
            } else {
                flat.blocks.push(BlockData { insts: vec![inst], end: Terminator::Jump(after) });
            }
            flat.blocks[block].end = Terminator::Jump(first);
        }
    }
    flat
}

/// Appends the callee's blocks, which go on to `after` in place of returning.
fn inline(flat: &mut Function, callee: &Function, call: &Inst, after: Block) {
    let blocks = flat.blocks.len();
    let mut registers: Vec<_> =
        callee.registers.values().map(|data| flat.registers.push(data.clone())).collect();
    // The callee goes on with its caller's stack, and gives back what it took.
    let stack = callee.frame.map(|own| {
        let frame = flat.frame();
        (registers[own.top.index()], registers[own.limit.index()]) = (frame.top, frame.limit);
        (frame.top, flat.new_value(Ty::I32, ValueKind::Computed))
    });
    let mut values: Vec<_> = callee.values.values().map(|&value| flat.values.push(value)).collect();
    callee.inputs.iter().zip(&call.args).for_each(|(input, &arg)| values[input.index()] = arg);
    let rename = |value: &mut Value| *value = values[value.index()];

    for mut data in callee.blocks.values().cloned() {
        for inst in &mut data.insts {
            inst.args.iter_mut().chain(&mut inst.results).for_each(rename);
            if let Op::Get(register) | Op::Set(register) = &mut inst.op {
                *register = registers[register.index()];
            }
        }
        data.end.args_mut().iter_mut().for_each(rename);
        for next in data.end.successors_mut() {
            *next = Block::new(blocks + next.index());
        }
        if let Terminator::Return(returned) = &data.end {
            for (&value, &result) in returned.iter().zip(&call.results) {
                let register =
                    flat.registers.push(RegisterData { name: "result".into(), ty: flat.ty(value) });
                data.insts.push(Inst::new(Op::Set(register), &[value], &[], call.span));
                data.insts.push(Inst::new(Op::Get(register), &[], &[result], call.span));
            }
            data.insts.extend(
                stack.map(|(top, before)| Inst::new(Op::Set(top), &[before], &[], call.span)),
            );
            data.end = Terminator::Jump(after);
        }
        flat.blocks.push(data);
    }
    let save = stack.map(|(top, before)| Inst::new(Op::Get(top), &[], &[before], call.span));
    flat.blocks[Block::new(blocks)].insts.splice(0..0, save);
}
