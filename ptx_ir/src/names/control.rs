//! Resolves the operands of jumps and calls.

use ptx_parser::Type;
use ptx_parser::operand::{Constant, Operand as Written, OperandKind};

use super::body::Resolver;
use super::declarations::Declared;
use super::operands::Want;
use super::scopes::Symbol;
use crate::ir::{Operand, Storage, Ty};
use crate::refusal::{Result, invalid};

impl Resolver<'_, '_> {
    pub fn targets(&mut self, operand: &Written) -> Result<Operand> {
        let label = |name: &str, span| match self.local(name) {
            Some(Symbol::Label(block)) => Ok(block),
            Some(_) => Err(invalid(span, format!("`{name}` is not a label"))),
            None => Err(self.undeclared(name, span)),
        };
        let name = plain_name(operand)?;
        let blocks = match self.local(name) {
            Some(Symbol::BranchTargets(labels)) => {
                labels.iter().map(|l| label(l.value, l.span)).collect()
            }
            _ => label(name, operand.span).map(|block| vec![block]),
        };
        blocks.map(Operand::Targets)
    }

    pub fn callee(&mut self, operand: &Written) -> Result<Operand> {
        let (name, span) = (plain_name(operand)?, operand.span);
        match self.linker.declarations.get(name) {
            _ if self.local(name).is_some() => {
                Err(invalid(span, format!("`{name}` is neither a `.func` nor a register")))
            }
            Some(Declared::Function(function)) if !function.is_kernel => {
                self.linker.reach(function, span).map(Operand::Callee)
            }
            Some(_) => Err(invalid(span, format!("`{name}` is not a `.func`"))),
            None => Err(self.undeclared(name, span)),
        }
    }

    /// An argument has the type that it was declared or written with. The parameters pass
    /// compares it with the callee's.
    pub fn argument(&mut self, operand: &Written, written: bool) -> Result<Operand> {
        let ty = match (&operand.value, self.whole_registers(operand)) {
            (_, Some((_, registers, _))) => registers.ty,
            (OperandKind::Constant(Constant::F32(_)), _) => Type::F32,
            (OperandKind::Constant(Constant::F64(_)), _) => Type::F64,
            (OperandKind::Constant(_) | OperandKind::Sink, _) => Type::B64,
            _ => {
                let name = plain_name(operand)?;
                return match self.local(name) {
                    Some(Symbol::Variable { id, .. })
                        if self.b.variable(id).storage == Storage::Param =>
                    {
                        Ok(Operand::Variable { variable: id, offset: 0, ty: Ty::I64 })
                    }
                    None if self.linker.declarations.get(name).is_none() => {
                        Err(self.undeclared(name, operand.span))
                    }
                    _ => Err(invalid(
                        operand.span,
                        format!("`{name}` is neither a register nor a `.param`"),
                    )),
                };
            }
        };
        self.scalar(operand, Want { written, ..Want::read(ty) })
    }
}

pub(super) fn plain_name<'a>(operand: &Written<'a>) -> Result<&'a str> {
    match operand.value {
        OperandKind::Name { name, component: None, offset: 0 } => Ok(name),
        _ => Err(invalid(operand.span, "expected a name")),
    }
}
