//! Ends a launch with an error: the thread stores the cause in a status word, and returns.

use kernel_abi::Stop;

use crate::builder::{Builder, Variables};
use crate::ir::*;
use crate::passes::{Outcome, exits, rewrite};

/// The routine for `assert`. With no driver to show its message, it only stops.
pub(super) const ASSERT: &str = "__assertfail";

/// The variable that stands for the status word.
pub(super) const STATUS: &str = "launch.status";

/// The status of a launch in which the sub-groups were not rows of 32 consecutive threads.
pub const SUB_GROUPS_ARE_NOT_WARPS: u32 = 256;

const RELAXED: Order = Order(Ordering::Relaxed, Scope::Device);

fn status_word(b: &Builder) -> Option<VariableId> {
    let mut globals = b.variables_where(|storage| storage == Storage::Global).into_iter();
    globals.find(|&id| b.variable(id).name == STATUS)
}

/// Nothing, if the kernel has no way to fail so far.
pub(super) fn has_failed(b: &Builder) -> Option<Value> {
    Some(b.ne(b.atomic_load(b.address_of(status_word(b)?), Ty::I32, RELAXED), 0))
}

fn report(b: &Builder, status: u32) {
    let word = status_word(b).unwrap_or_else(|| {
        let (name, span) = (STATUS.to_owned(), b.span());
        b.new_variable(Variable { name, storage: Storage::Global, size: 4, align: 4, span })
    });
    b.atomic_store(b.address_of(word), b.i32(status), RELAXED);
}

/// Expects: no phis. Leaves: no `Stop`, and no routine.
pub(super) fn run(module: &mut Module) -> Outcome {
    for (id, function) in &mut module.functions {
        if std::mem::take(&mut function.is_routine) {
            let end = Terminator::Stop(Stop::Assertion);
            function.blocks[Function::ENTRY] = BlockData { insts: Vec::new(), end };
            for block in function.blocks.keys().skip(2) {
                function.blocks[block] = BlockData::default();
            }
        }
        replace_stops(function, &mut module.variables, id == Module::KERNEL);
    }
    exits::run(module)
}

fn replace_stops(function: &mut Function, variables: &mut Variables, is_kernel: bool) {
    let stops = function.blocks.iter().filter_map(|(block, data)| match data.end {
        Terminator::Stop(stop) => Some((block, stop)),
        _ => None,
    });
    let stops: Vec<_> = stops.collect();
    let mut target = Function::EXIT;
    // A kernel's own way out may hold a stop, so its threads skip that.
    if let Some(last) = function.returning_block().filter(|_| is_kernel && !stops.is_empty()) {
        let end = Terminator::Return(Vec::new());
        target = function.blocks.push(BlockData { insts: Vec::new(), end });
        function.blocks[last].end = Terminator::Jump(target);
    }
    let b = Builder::new(function, variables);
    for (block, stop) in stops {
        b.extend(block);
        report(&b, stop as u32);
        if !is_kernel {
            b.effect(Op::Exit, &[]);
        }
        b.end(Terminator::Jump(target));
    }
}

/// OpenCL does not say which threads make a sub-group, so a kernel with warp operations checks.
/// Any other needs no sub-groups to number its lanes.
pub(super) fn check_lanes(module: &mut Module) -> Outcome {
    let in_ptx = |b: &Builder| b.and(b.linear(Query::ThreadId, Query::BlockSize), 31);
    if super::has_warp_operations(module) {
        let b = Builder::new(&mut module.functions[Module::KERNEL], &mut module.variables);
        b.prepend(Function::ENTRY, || {
            b.when(b.ne(b.lane_id(), in_ptx(&b)), || report(&b, SUB_GROUPS_ARE_NOT_WARPS));
        });
        return Ok(());
    }
    rewrite(module, |b, _, inst| {
        match inst.op {
            Op::Warp(WarpOp::LaneId) => b.replace(inst.results[0], in_ptx(b)),
            _ => b.keep(inst),
        }
        Ok(())
    })
}
