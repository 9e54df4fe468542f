//! Makes one function of a kernel and some of its callees, with each meeting in a block of its own.

use std::collections::HashSet;

use cranelift_entity::EntityRef;

use crate::ir::*;

/// Calls of calls can multiply a kernel without bound, so inlining stops at this many values.
const MOST_VALUES: usize = 1 << 21;

pub(super) fn kernel(module: &Module, inlined: &HashSet<FunctionId>) -> Function {
    let mut flat = module.kernel().clone();
    let mut pending: Vec<_> = flat.blocks.keys().collect();
    while let Some(block) = pending.pop() {
        let has_room = flat.values.len() < MOST_VALUES;
        let is_cut = |inst: &Inst| match inst.op {
            Op::Call(callee) => has_room && inlined.contains(&callee),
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
                pending.extend((first.index()..flat.blocks.len()).map(Block::new));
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
    let (blocks, registers) = (flat.blocks.len(), flat.registers.len());
    callee.registers.values().for_each(|register| _ = flat.registers.push(register.clone()));
    let mut values: Vec<_> = callee.values.values().map(|&value| flat.values.push(value)).collect();
    callee.inputs.iter().zip(&call.args).for_each(|(input, &arg)| values[input.index()] = arg);
    let rename = |value: &mut Value| *value = values[value.index()];

    for mut data in callee.blocks.values().cloned() {
        for inst in &mut data.insts {
            inst.args.iter_mut().chain(&mut inst.results).for_each(rename);
            if let Op::Get(register) | Op::Set(register) = &mut inst.op {
                *register = Register::new(registers + register.index());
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
            data.end = Terminator::Jump(after);
        }
        flat.blocks.push(data);
    }
}
