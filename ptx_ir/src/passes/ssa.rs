//! Replaces registers with values and phis.
//!
//! This is the construction of Cytron et al., "Efficiently Computing Static Single Assignment
//! Form": phis go at the iterated dominance frontier of each register's writes, then one walk of
//! the dominator tree renames. Only a register that some block reads before writing gets phis.
//!
//! Expects: no PTX instructions. Leaves: no `Get` or `Set`, and no code in unreachable blocks.

use cranelift_entity::SecondaryMap;

use super::Outcome;
use crate::cfg::{Cfg, Dominators};
use crate::ir::*;

pub(crate) fn run(module: &mut Module) -> Outcome {
    module.functions.values_mut().for_each(construct);
    Ok(())
}

pub(crate) fn construct(function: &mut Function) {
    let cfg = Cfg::new(function);
    for (_, data) in function.blocks.iter_mut().filter(|(block, _)| !cfg.reaches(*block)) {
        *data = BlockData::default();
    }
    let dominators = Dominators::new(&cfg);
    let phis = place_phis(function, &cfg, &dominators);
    rename(function, &cfg, &dominators, &phis);
    super::dead_code::sweep(function);
}

/// The registers that need a phi in each block.
type Phis = SecondaryMap<Block, Vec<Register>>;

fn frontiers(cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<Block, Vec<Block>> {
    let mut frontiers: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    for &join in &cfg.order {
        for &from in &cfg.predecessors[join] {
            let mut runner = Some(from);
            while let Some(block) = runner
                && runner != dominators.parent(join)
                && frontiers[block].last() != Some(&join)
            {
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }
    frontiers
}

fn place_phis(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Phis {
    let mut writers: SecondaryMap<Register, Vec<Block>> = SecondaryMap::new();
    let mut crosses_blocks: SecondaryMap<Register, bool> = SecondaryMap::new();
    for (block, data) in &function.blocks {
        for inst in &data.insts {
            match inst.op {
                Op::Get(register) => {
                    crosses_blocks[register] |= writers[register].last() != Some(&block)
                }
                Op::Set(register) if writers[register].last() != Some(&block) => {
                    writers[register].push(block)
                }
                _ => {}
            }
        }
    }

    let frontiers = frontiers(cfg, dominators);
    let mut phis = Phis::new();
    for register in function.registers.keys().filter(|&register| crosses_blocks[register]) {
        let mut pending = std::mem::take(&mut writers[register]);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if phis[join].last() != Some(&register) {
                    phis[join].push(register);
                    pending.push(join);
                }
            }
        }
    }
    phis
}

fn rename(function: &mut Function, cfg: &Cfg, dominators: &Dominators, phis: &Phis) {
    let types: Vec<_> = function.registers.values().map(|register| register.ty).collect();
    let mut current: cranelift_entity::PrimaryMap<Register, Value> =
        types.iter().map(|&ty| function.new_value(ty, ValueKind::Unspecified)).collect();
    for (block, registers) in phis.iter().filter(|(_, registers)| !registers.is_empty()) {
        let sources = &cfg.predecessors[block];
        let new_phi = |&register: &Register| Inst {
            op: Op::Phi(sources.clone()),
            args: smallvec::smallvec![current[register]; sources.len()],
            results: smallvec::smallvec![
                function.new_value(function.registers[register].ty, ValueKind::Computed)
            ],
            span: function.span,
        };
        let new_phis: Vec<_> = registers.iter().map(new_phi).collect();
        function.blocks[block].insts.splice(0..0, new_phis);
    }

    let mut reads: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    // Each write that is in force: its block, and what the register held before.
    let mut writes: Vec<(Block, Register, Value)> = Vec::new();
    for block in dominators.preorder(cfg) {
        while let Some((_, register, earlier)) =
            writes.pop_if(|write| !dominators.dominates(write.0, block))
        {
            current[register] = earlier;
        }
        let mut phi_registers = phis[block].iter();
        function.blocks[block].insts.retain(|inst| {
            let write = match inst.op {
                Op::Phi(_) => phi_registers.next().map(|&register| (register, inst.results[0])),
                Op::Set(register) => Some((register, reads[inst.args[0]].unwrap_or(inst.args[0]))),
                Op::Get(register) => {
                    reads[inst.results[0]] = Some(current[register]);
                    None
                }
                _ => None,
            };
            if let Some((register, value)) = write {
                writes.push((block, register, std::mem::replace(&mut current[register], value)));
            }
            !matches!(inst.op, Op::Get(_) | Op::Set(_))
        });
        for next in function.blocks[block].end.successors() {
            let edge = cfg.predecessors[next].iter().position(|&from| from == block);
            let edge = edge.expect("a block is a predecessor of its successors");
            for (phi, &register) in function.blocks[next].insts.iter_mut().zip(&phis[next]) {
                phi.args[edge] = current[register];
            }
        }
    }
    function.uses_mut().for_each(|value| *value = reads[*value].unwrap_or(*value));
    function.registers.clear();
}
