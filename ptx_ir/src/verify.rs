//! Checks the IR after each pass, so that a fault in a pass is an error and not wrong code.
//!
//! In the blocks that the entry reaches, valid IR has:
//! - nothing that an earlier pass has promised to remove;
//! - one definition of each value, which dominates all its uses;
//! - phis that name exactly their block's predecessors;
//! - the argument and result types that each operation takes;
//! - no `Unreachable` terminator.
//!
//! It does not look inside PTX instructions: name resolution has checked their operands.

use cranelift_entity::SecondaryMap;

use crate::cfg::{Cfg, Dominators};
use crate::ir::*;
use crate::pipeline::Pass;
use crate::refusal::{Result, invalid};

pub(crate) fn module(module: &Module, passes_run: &[Pass]) -> Result<()> {
    module.functions.values().try_for_each(|function| verify(module, function, passes_run))
}

fn verify(module: &Module, function: &Function, passes_run: &[Pass]) -> Result<()> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    function.inputs.iter().for_each(|&input| homes[input] = Some(Function::ENTRY));
    let is_available = |homes: &SecondaryMap<Value, Option<Block>>, value: Value, block| {
        function.values[value].kind != ValueKind::Computed
            || homes[value].is_some_and(|home| dominators.dominates(home, block))
    };

    let mut phis = Vec::new();
    for &block in &cfg.order {
        let BlockData { insts, end } = &function.blocks[block];
        for inst in insts {
            let fault = |what: &str| Err(invalid(inst.span, format!("{:?} {what}", inst.op)));
            if let Some(pass) = passes_run.iter().find(|pass| (pass.removes)(&inst.op)) {
                return fault(&format!("is left, which \"{}\" removes", pass.name));
            }
            if !is_well_typed(module, function, inst) {
                return fault("has the wrong types");
            }
            if let Op::Phi(sources) = &inst.op {
                phis.push((block, sources, inst));
            } else if !inst.args.iter().all(|&arg| is_available(&homes, arg, block)) {
                return fault("uses a value before its definition");
            }
            if inst.results.iter().any(|&result| homes[result].replace(block).is_some()) {
                return fault("defines a value for the second time");
            }
        }
        let types = || end.args().iter().map(|&arg| function.ty(arg));
        let is_valid = match end {
            Terminator::Branch { then, otherwise, .. } => {
                then != otherwise && types().eq([Ty::BOOL])
            }
            Terminator::Return(_) => types().eq(function.outputs.iter().copied()),
            Terminator::Jump(_) | Terminator::Stop(_) => true,
            Terminator::Unreachable => false,
        };
        if !is_valid || !end.args().iter().all(|&arg| is_available(&homes, arg, block)) {
            return Err(invalid(function.span, format!("{block} ends badly, in {end:?}")));
        }
    }

    for (block, sources, phi) in phis {
        let mut incoming = sources.iter().zip(&phi.args);
        if *sources != cfg.predecessors[block]
            || !incoming.all(|(&from, &arg)| is_available(&homes, arg, from))
        {
            return Err(invalid(phi.span, format!("a phi does not match the edges into {block}")));
        }
    }
    Ok(())
}

fn is_well_typed(module: &Module, function: &Function, inst: &Inst) -> bool {
    let types = |values: &[Value]| -> smallvec::SmallVec<[Ty; 4]> {
        values.iter().map(|&value| function.ty(value)).collect()
    };
    let (args, results) = (types(&inst.args), types(&inst.results));
    let all_are = |ty: Ty| args.iter().all(|&arg| arg == ty);
    let truth = |ty: Ty| ty.with(Scalar::Int(1));
    let is_pointer = |ty: Ty| ty.space().is_some();
    let is_writable = |ty: Ty| ty.space().is_some_and(|space| space != Space::Const);

    match (&inst.op, &args[..], &results[..]) {
        (Op::Ptx(_) | Op::Fence(_) | Op::Barrier | Op::Sleep | Op::Warp(WarpOp::Meet), [], []) => {
            true
        }
        (Op::Exit, [], []) => true,
        (Op::Meeting(meeting), ..) => (&args[..], &results[..]) == meeting.types(),
        (Op::Matrix(op), ..) => op.takes_and_gives(&args, &results),
        (Op::GrowFrame, [Ty::I32], &[ty]) => ty.space() == Some(Space::Local),
        (Op::Get(register), [], &[ty]) | (Op::Set(register), &[ty], []) => {
            function.registers[*register].ty == ty
        }
        (Op::Phi(sources), _, &[ty]) => sources.len() == args.len() && all_are(ty),
        (Op::Int(op), _, &[ty]) => ty.is_int() && args.len() == int_arity(*op) && all_are(ty),
        (Op::Compare(..), &[a, b], &[ty]) => a.is_int() && a == b && ty == truth(a),
        (Op::Float(op, _), ..) => is_float_well_typed(*op, &args, &results),
        (Op::Select, &[condition, a, b], &[ty]) => {
            a == ty && b == ty && (condition == Ty::BOOL || condition == truth(ty))
        }
        (Op::Cast(cast), &[from], &[to]) => match cast {
            Cast::Bits => from.bits() == to.bits() && !is_pointer(from) && !is_pointer(to),
            Cast::Truncate => from.is_int() && to.is_int() && to.width() < from.width(),
            Cast::Extend(_) => from.is_int() && to.is_int() && to.width() > from.width(),
            Cast::ToAddress => is_pointer(from) && to == from.as_int(),
            Cast::ToPointer => is_pointer(to) && from == to.as_int(),
            Cast::ToSpace => is_pointer(from) && is_pointer(to) && from != to,
        },
        (Op::Pack, _, &[ty]) => args.len() == ty.lanes as usize && all_are(ty.element()),
        (Op::Lane(lane), &[vector], &[ty]) => *lane < vector.lanes && ty == vector.element(),
        (Op::AddressOf(variable), [], &[ty]) => {
            ty.space() == Some(module.variables[*variable].storage.space())
        }
        (Op::Offset, &[pointer, bytes], &[ty]) => {
            is_pointer(ty) && pointer == ty && bytes == ty.as_int()
        }
        (Op::InWindow(_), &[pointer], [Ty::BOOL]) => pointer.space() == Some(Space::Generic),
        (Op::Load(_), &[pointer], [_]) => is_pointer(pointer),
        (Op::Store(_), &[pointer, _], []) => is_writable(pointer),
        (Op::Atomic(..), &[pointer, operand], &[ty]) => is_writable(pointer) && operand == ty,
        (Op::CompareExchange(_), &[pointer, a, b], &[ty]) => {
            is_writable(pointer) && a == ty && b == ty
        }
        (Op::Warp(WarpOp::LaneId), [], [Ty::I32])
        | (Op::Warp(WarpOp::Ballot), [Ty::BOOL], [Ty::I32])
        | (Op::Warp(WarpOp::InNeighbour), [Ty::BOOL], [Ty::BOOL])
        | (Op::Warp(WarpOp::Read), [Ty::I32, Ty::I32], [Ty::I32]) => true,
        (Op::Query(query), [], &[ty]) => ty == query.ty(),
        (Op::Call(callee), ..) => {
            let callee = &module.functions[*callee];
            args.iter().copied().eq(callee.inputs.iter().map(|&input| callee.ty(input)))
                && results[..] == callee.outputs
        }
        _ => false,
    }
}

fn int_arity(op: IntOp) -> usize {
    use IntOp::*;
    match op {
        Abs | CountOnes | LeadingZeros | TrailingZeros | ReverseBits => 1,
        FunnelLeft | FunnelRight | PickBytes | DotBytes(..) => 3,
        _ => 2,
    }
}

fn is_float_well_typed(op: FloatOp, args: &[Ty], results: &[Ty]) -> bool {
    use DivisionStep::*;
    use FloatOp::*;
    let (Some(&a), Some(&result)) = (args.first(), results.first()) else { return false };
    let truth = a.with(Scalar::Int(1));
    let is = |takes: &[Ty], gives: &[Ty]| a.is_float() && args == takes && results == gives;
    match op {
        Neg | Abs | Round(_) | Sqrt | Estimate(_) => is(&[a], &[a]),
        Copy | Canonicalize | CanonicalizeConstant => is(&[a], &[a]),
        Add | Sub | Mul | Div | Min | Max | CopySign => is(&[a, a], &[a]),
        Fma | Division(FixUp) => is(&[a, a, a], &[a]),
        Ordered(_) | Unordered(_) | EitherNan => is(&[a, a], &[truth]),
        Is(_) => is(&[a], &[truth]),
        Resize => is(&[a], &[result]) && result.is_float() && result.width() != a.width(),
        ToInt(_) => is(&[a], &[result]) && result.is_int(),
        FromInt(_) => args == [a] && a.is_int() && result.is_float(),
        Scale => is(&[a, Ty::I32], &[a]),
        Split => is(&[a], &[a, Ty::I32]),
        Division(ScaleDividend | ScaleDivisor) => is(&[a, a], &[a, Ty::BOOL]),
        Division(FinalFma) => is(&[a, a, a, Ty::BOOL], &[a]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verifier's complaint about a valid kernel once `damage` has been done to its entry block.
    fn complaint(damage: fn(&mut BlockData)) -> String {
        let text = ".version 8.0 .target sm_75 .address_size 64
            .entry k(.param .u64 p) { .reg .b64 a; ld.param.u64 a, [p]; st.global.u64 [a], a; }";
        let mut kernel = crate::translate("test.ptx", text, "k").unwrap();
        damage(&mut kernel.functions[Module::KERNEL].blocks[Function::ENTRY]);
        module(&kernel, &[]).unwrap_err().message
    }

    #[test]
    fn each_kind_of_damage_is_found() {
        assert!(complaint(|block| block.insts.reverse()).contains("before its definition"));
        assert!(
            complaint(|block| block.insts.push(block.insts[0].clone())).contains("second time")
        );
        assert!(complaint(|block| block.insts[1].op = Op::Int(IntOp::Abs)).contains("wrong types"));
        assert!(complaint(|block| block.end = Terminator::Unreachable).contains("ends badly"));
    }
}
