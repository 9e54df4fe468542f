//! Readies a function for edges that bypass its definitions.

use cranelift_entity::SecondaryMap;

use crate::ir::*;

/// A block that dominated another may no longer, so values go from block to block in registers.
///
/// Expects: no phis.
pub(crate) fn pass_through_registers(function: &mut Function) {
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for (block, data) in &function.blocks {
        data.insts
            .iter()
            .flat_map(|inst| &inst.results)
            .for_each(|&value| homes[value] = Some(block));
    }
    let mut registers: SecondaryMap<Value, Option<Register>> = SecondaryMap::new();
    let Function { blocks, values, registers: declared, span, .. } = function;
    for (block, BlockData { insts, end }) in blocks.iter_mut() {
        let mut reads = Vec::new();
        let uses = insts.iter_mut().flat_map(|inst| &mut inst.args).chain(end.args_mut());
        for value in uses.filter(|value| homes[**value].is_some_and(|home| home != block)) {
            let data = values[*value];
            let new_register =
                || declared.push(RegisterData { name: "carried".into(), ty: data.ty });
            let register = *registers[*value].get_or_insert_with(new_register);
            *value = values.push(data);
            reads.push(Inst::new(Op::Get(register), &[], &[*value], *span));
        }
        insts.splice(0..0, reads);
    }
    for (value, &register) in registers.iter() {
        if let Some((home, register)) = homes[value].zip(register) {
            blocks[home].insts.push(Inst::new(Op::Set(register), &[value], &[], *span));
        }
    }
}
