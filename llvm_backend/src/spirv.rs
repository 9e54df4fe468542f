//! Takes kernels that `ptx_ir::opencl` has lowered to one SPIR-V module.

use std::fmt;
use std::str::FromStr;

use kernel_abi::CompileError;
use ptx_ir::opencl::{Device, Kernel};

use crate::llvm::{Session, spirv};
use crate::{emit, internal};

/// A runtime optimises the module again, and `sroa` and `instcombine` make types that SPIR-V lacks.
/// So these only tidy up.
const PIPELINE: &str = "globaldce,function(lower-constant-intrinsics,scalarizer,early-cse,\
                        instsimplify,simplifycfg,adce)";

const FLOAT_ATOMICS: &str = "SPV_EXT_shader_atomic_float_add";

/// SPIR-V 1.`minor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    minor: u32,
}

impl Version {
    pub const DEFAULT: Self = Self { minor: 4 };
    const NEWEST: Self = Self { minor: 6 };
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "1.{}", self.minor)
    }
}

impl FromStr for Version {
    type Err = CompileError;

    fn from_str(text: &str) -> Result<Self, CompileError> {
        let mut all = (0..=Self::NEWEST.minor).map(|minor| Self { minor });
        all.find(|version| version.to_string() == text).ok_or_else(|| {
            CompileError::UnsupportedTarget(format!(
                "error: the SPIR-V version `{text}` is unknown; cuprous writes 1.0 to {}",
                Self::NEWEST
            ))
        })
    }
}

/// A version of SPIR-V, and the extensions that a module may use.
#[derive(Clone, Debug)]
pub struct Dialect {
    version: Version,
    extensions: Vec<String>,
}

impl Dialect {
    pub fn new(version: Version, extensions: Vec<String>) -> Result<Self, CompileError> {
        match extensions
            .iter()
            .find(|name| !name.starts_with("SPV_") || !spirv::knows_extension(name))
        {
            None => Ok(Self { version, extensions }),
            Some(name) => Err(CompileError::UnsupportedTarget(format!(
                "error: the SPIR-V extension `{name}` is unknown to LLVM\n  \
                 = help: the one that cuprous makes use of is {FLOAT_ATOMICS}"
            ))),
        }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// One with every type.
    pub fn device(&self) -> Device {
        Device {
            has_fp16: true,
            has_fp64: true,
            has_sub_groups: self.version.minor >= 3,
            adds_floats_atomically: self.extensions.iter().any(|name| name == FLOAT_ATOMICS),
        }
    }
}

/// What becomes of the kernels, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// LLVM IR, as text.
    Emitted,
    /// The same, as LLVM's back end gets it.
    Prepared,
    Binary,
}

/// Hands each stage up to `last` to `keep`, before LLVM goes on and may crash. LLVM takes its
/// extensions from process-wide state, which keeps those of earlier calls.
pub fn generate<E: From<CompileError>>(
    kernels: &[Kernel],
    dialect: &Dialect,
    last: Stage,
    mut keep: impl FnMut(Stage, &[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let fault = |cause| internal(format!("LLVM failed: {cause}"));
    let mut session = Session::start();
    let triple = format!("spirv64v{}-unknown-unknown", dialect.version);
    let machine = session.spirv_machine(&triple, &dialect.extensions).map_err(fault)?;
    let mut code = machine.new_module("ptx");
    kernels.iter().for_each(|kernel| emit::spirv_kernel(kernel, &code));
    code.forget_places();
    keep(Stage::Emitted, code.text().as_bytes())?;
    if last == Stage::Emitted {
        return Ok(());
    }
    code.verify().map_err(fault)?;
    machine.optimize(&mut code, PIPELINE).map_err(fault)?;
    code.prepare_for_spirv();
    code.verify().map_err(fault)?;
    keep(Stage::Prepared, code.text().as_bytes())?;
    if last == Stage::Prepared {
        return Ok(());
    }
    let binary = machine.generate_spirv(&mut code).map_err(fault)?;
    match code.take_errors().as_slice() {
        [] => keep(Stage::Binary, &binary),
        errors => Err(fault(errors.join("; ")).into()),
    }
}
