//! Resolves the operands of jumps and calls.

use ptx_parser::Type;
use ptx_parser::operand::{Constant, Operand as Written, OperandKind};

use super::body::Resolver;
use super::declarations::Declared;
use super::operands::Want;
use super::scopes::Symbol;
use crate::ir::{Operand, Storage, Ty};
use crate::refusal::{Result, invalid, unsupported};

/// What the driver, and not the module, defines, and the feature of CUDA that calls it.
const RUNTIME_FUNCTIONS: [(&str, &str); 4] =
    [("vprintf", "printf"), ("__assertfail", "assert"), ("malloc", "malloc"), ("free", "free")];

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
        if self.local(name).is_some() {
            return Err(unsupported(span, "`call` through a function pointer"));
        }
        match self.linker.declarations.get(name) {
            Some(Declared::Function(function)) if !function.is_kernel => match function.body {
                Some(_) => Ok(Operand::Callee(self.linker.reach(function))),
                None => Err(match RUNTIME_FUNCTIONS.iter().find(|(symbol, _)| *symbol == name) {
                    Some((_, feature)) => {
                        unsupported(span, format!("`{feature}` on the device (a call to `{name}`)"))
                    }
                    None if function.linkage.is_some() => {
                        unsupported(span, format!("linking to `{name}` in another module"))
                    }
                    None => invalid(span, format!("`{name}` is declared, but never defined")),
                }),
            },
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

fn plain_name<'a>(operand: &Written<'a>) -> Result<&'a str> {
    match operand.value {
        OperandKind::Name { name, component: None, offset: 0 } => Ok(name),
        _ => Err(invalid(operand.span, "expected a name")),
    }
}
