//! What a host must pass to a kernel.

use std::collections::HashMap;

use ptx_parser::{Span, Type, ast};

use crate::index::DeviceVariable;
use crate::ir::{Module, Storage, Ty, VariableId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A parameter that is a number of this many bytes.
    Scalar(u32),
    /// A parameter of 64 bits that is a global address.
    Pointer,
    /// A parameter that is an array or a vector, passed by value.
    Structure {
        bytes: u32,
        align: u32,
    },
    /// The address of the module's [`VariableBlock`].
    Variables,
    DynamicShared,
    DynamicSharedBytes,
    /// The address of a word that is 0 until the launch fails.
    Status,
}

impl Role {
    /// A structure is declared as an array of integers, as wide as its size and alignment allow.
    pub fn element_bytes(bytes: u32, align: u32) -> u32 {
        1 << (bytes | align | 8).trailing_zeros()
    }
}

/// One allocation that holds all of a module's `.global` and `.const` variables.
#[derive(Debug, Default)]
pub struct VariableBlock {
    offsets: HashMap<String, u64>,
    pub bytes: u64,
    pub align: u64,
}

impl VariableBlock {
    pub fn new(variables: &[DeviceVariable]) -> Self {
        let mut block = Self { align: 1, ..Self::default() };
        for DeviceVariable { name, size, align, .. } in variables {
            let offset = block.bytes.next_multiple_of(*align);
            block.offsets.insert(name.clone(), offset);
            // An atomic on a byte reads the word around it.
            block.bytes = (offset + size).next_multiple_of(4);
            block.align = block.align.max(*align);
        }
        block
    }

    /// In an empty block, which serves a check, every variable is at 0.
    pub fn offset(&self, variable: &str) -> u64 {
        if self.offsets.is_empty() { 0 } else { self.offsets[variable] }
    }
}

/// One of the kernel's parameters that has a size.
pub(super) struct Parameter {
    pub variable: VariableId,
    pub span: Span,
    /// Its type, unless it is an array or a vector.
    pub scalar: Option<Type>,
    pub argument: Argument,
}

impl Parameter {
    /// Expects: that the parameters pass has run.
    pub fn all_of(kernel: &ast::Function, module: &Module) -> Vec<Self> {
        let placed = module.variables.iter();
        let placed = placed.filter(|(_, v)| matches!(v.storage, Storage::Argument(_)));
        let with_size = placed.zip(&kernel.parameters).filter(|((_, v), _)| v.size > 0);
        let describe =
            |((variable, placed), written): ((_, &crate::ir::Variable), &ast::Variable)| {
                let bytes = placed.size as u32;
                let is_one =
                    written.dimensions.is_empty() && written.vector.is_none() && bytes <= 8;
                let role = match is_one {
                    true if written.is_pointer && bytes == 8 => Role::Pointer,
                    true => Role::Scalar(bytes),
                    false => Role::Structure { bytes, align: placed.align as u32 },
                };
                let argument = Argument { name: placed.name.clone(), role };
                Self { variable, span: placed.span, scalar: is_one.then_some(written.ty), argument }
            };
        with_size.map(describe).collect()
    }

    /// The type of a scalar's input. OpenCL has no arguments that are halves.
    pub fn scalar_ty(&self, bytes: u32) -> Ty {
        match self.scalar {
            Some(ty @ (Type::F32 | Type::F64)) => ty.into(),
            _ => Ty::int(8 * bytes),
        }
    }
}
