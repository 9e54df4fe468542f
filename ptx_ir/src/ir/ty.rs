//! The types of values. Unlike PTX's, integers have no sign: operations do.

use std::fmt::{self, Display, Formatter};

use ptx_parser::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Generic,
    Global,
    Shared,
    /// `.const` variables and kernel arguments: memory that no kernel writes.
    Const,
    Local,
}

impl Space {
    /// The integer type of an address. Shared and local addresses are offsets in a window.
    pub fn address_ty(self) -> Ty {
        if matches!(self, Space::Shared | Space::Local) { Ty::I32 } else { Ty::I64 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Int(u32),
    F16,
    Bf16,
    F32,
    F64,
    Pointer(Space),
}

/// A scalar, or a vector of several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub scalar: Scalar,
    pub lanes: u32,
}

impl Ty {
    pub const BOOL: Ty = Ty::int(1);
    pub const I32: Ty = Ty::int(32);
    pub const I64: Ty = Ty::int(64);
    pub const F32: Ty = Ty::one(Scalar::F32);
    pub const F64: Ty = Ty::one(Scalar::F64);

    const fn one(scalar: Scalar) -> Ty {
        Ty { scalar, lanes: 1 }
    }

    pub const fn int(bits: u32) -> Ty {
        Ty::one(Scalar::Int(bits))
    }

    pub const fn pointer(space: Space) -> Ty {
        Ty::one(Scalar::Pointer(space))
    }

    /// As many lanes of another scalar.
    pub fn with(self, scalar: Scalar) -> Ty {
        Ty { scalar, ..self }
    }

    pub fn times(self, lanes: u32) -> Ty {
        Ty { lanes, ..self }
    }

    pub fn element(self) -> Ty {
        self.times(1)
    }

    /// The integer type of the same shape.
    pub fn as_int(self) -> Ty {
        self.with(Scalar::Int(self.width()))
    }

    /// The bits of one lane.
    pub fn width(self) -> u32 {
        match self.scalar {
            Scalar::Int(bits) => bits,
            Scalar::F16 | Scalar::Bf16 => 16,
            Scalar::F32 => 32,
            Scalar::F64 => 64,
            Scalar::Pointer(space) => space.address_ty().width(),
        }
    }

    /// The bits of all lanes.
    pub fn bits(self) -> u32 {
        self.width() * self.lanes
    }

    pub fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::Int(_))
    }

    pub fn is_float(self) -> bool {
        self.fraction_bits() > 0
    }

    /// The stored bits of a float's significand; 0 for any other type.
    pub fn fraction_bits(self) -> u32 {
        match self.scalar {
            Scalar::F16 => 10,
            Scalar::Bf16 => 7,
            Scalar::F32 => 23,
            Scalar::F64 => 52,
            Scalar::Int(_) | Scalar::Pointer(_) => 0,
        }
    }

    /// The space that a pointer points into.
    pub fn space(self) -> Option<Space> {
        if let Scalar::Pointer(space) = self.scalar { Some(space) } else { None }
    }
}

impl From<Type> for Ty {
    fn from(ty: Type) -> Ty {
        let scalar = match ty.element() {
            Type::F16 => Scalar::F16,
            Type::Bf16 => Scalar::Bf16,
            Type::F32 => Scalar::F32,
            Type::F64 => Scalar::F64,
            other => Scalar::Int(other.bits()),
        };
        Ty { scalar, lanes: ty.bits() / ty.element().bits() }
    }
}

impl Display for Ty {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.scalar {
            Scalar::Int(bits) => write!(out, "i{bits}")?,
            Scalar::Pointer(space) => write!(out, "{}*", format!("{space:?}").to_lowercase())?,
            float => out.write_str(&format!("{float:?}").to_lowercase())?,
        }
        if self.lanes > 1 { write!(out, "x{}", self.lanes) } else { Ok(()) }
    }
}
