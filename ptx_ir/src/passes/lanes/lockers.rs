//! Keeps the registers of a waiting lane in as few as will do.
//!
//! Every wait goes through one hub, so a register that is needed after any wait would be live
//! there. That is hundreds in a long kernel, and LLVM then takes minutes over it. A lane waits at
//! only one place, though, so the registers of different places can share lockers.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::cfg::{Cfg, reachable};
use crate::ir::*;

/// A place where lanes go on after a wait.
pub(super) struct Resumption {
    /// The last block before each wait that leads here. As yet they jump straight to the arrival.
    pub departures: Vec<Block>,
    pub arrival: Block,
}

struct Locker {
    register: Register,
    /// The arrivals at which it is in use.
    taken: FxHashSet<Block>,
}

/// Expects: values that go from block to block do so in registers.
pub(super) fn share(
    function: &mut Function,
    resumptions: &[Resumption],
    left_alone: &FxHashSet<Register>,
) {
    let mut lockers: Vec<Locker> = Vec::new();
    for (register, needed) in needs(function, resumptions) {
        if left_alone.contains(&register) {
            continue;
        }
        let ty = function.registers[register].ty;
        let is_free = |locker: &Locker| {
            function.registers[locker.register].ty == ty
                && needed.iter().all(|resumption| !locker.taken.contains(&resumption.arrival))
        };
        let index = lockers.iter().position(is_free).unwrap_or_else(|| {
            let register = function.registers.push(RegisterData { name: "locker".into(), ty });
            lockers.push(Locker { register, taken: FxHashSet::default() });
            lockers.len() - 1
        });
        let locker = &mut lockers[index];
        for Resumption { departures, arrival } in needed {
            locker.taken.insert(*arrival);
            departures.iter().for_each(|&block| copy(function, block, register, locker.register));
            copy(function, *arrival, locker.register, register);
        }
    }
}

/// Each register with the resumptions after which it may be read. One that is written only before
/// the first wait is left out: it needs no phi at the hub, and may well be a constant or uniform.
fn needs<'r>(
    function: &Function,
    resumptions: &'r [Resumption],
) -> Vec<(Register, Vec<&'r Resumption>)> {
    let mut writers: SecondaryMap<Register, FxHashSet<Block>> = SecondaryMap::new();
    let mut readers: SecondaryMap<Register, Vec<Block>> = SecondaryMap::new();
    for (block, data) in &function.blocks {
        for inst in &data.insts {
            match inst.op {
                Op::Get(register) if !writers[register].contains(&block) => {
                    readers[register].push(block)
                }
                Op::Set(register) => _ = writers[register].insert(block),
                _ => {}
            }
        }
    }

    let cfg = Cfg::new(function);
    let arrivals = resumptions.iter().map(|resumption| resumption.arrival);
    let later = reachable(arrivals, |block| function.blocks[block].end.successors());
    let needs = writers.iter().filter(|(_, writers)| !writers.is_disjoint(&later));
    let needs = needs.map(|(register, writers)| {
        let live = reachable(readers[register].iter().copied(), |block| {
            cfg.predecessors[block].iter().copied().filter(|from| !writers.contains(from))
        });
        (register, Vec::from_iter(resumptions.iter().filter(|it| live.contains(&it.arrival))))
    });
    needs.filter(|(_, needed)| !needed.is_empty()).collect()
}

fn copy(function: &mut Function, block: Block, from: Register, to: Register) {
    let value = function.new_value(function.registers[from].ty, ValueKind::Computed);
    function.blocks[block].insts.extend([
        Inst::new(Op::Get(from), &[], &[value], function.span),
        Inst::new(Op::Set(to), &[value], &[], function.span),
    ]);
}
