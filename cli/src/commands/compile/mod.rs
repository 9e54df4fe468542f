//! `cuprous compile`

mod interface;
pub mod spirv;

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use kernel_abi::{CompileError, MatrixPath, Setting};
use llvm_backend::{Stage, Target};
use ptx_ir::index::{Excerpt, ModuleIndex};

use crate::spirv_options::{SPIRV, SpirvOptions, processor};

/// Translate PTX ahead of time
#[derive(clap::Args)]
pub struct Args {
    /// PTX text, a fat binary, or a cubin that carries its PTX
    file: PathBuf,

    /// The processor to compile for, such as gfx1100, or `spirv` for OpenCL
    #[arg(long, value_name = "TARGET")]
    gpu: String,

    /// Where to write the result; `-` is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Translate only this kernel, not all of them
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Obj)]
    emit: Emit,

    #[command(flatten)]
    spirv: SpirvOptions,

    /// Optimise the module with spirv-opt
    #[arg(long)]
    spirv_optimize: bool,

    /// Write the module without having spirv-val check it
    #[arg(long)]
    no_validate: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// cuprous's own IR, after its last pass
    Ir,
    /// LLVM IR, after optimisation
    Llvm,
    /// AMDGPU assembly, or SPIR-V as text
    Asm,
    /// One code object or SPIR-V module that holds every kernel
    Obj,
    /// For SPIR-V: the arguments of each kernel and the module's variables, as JSON
    Interface,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let source_name = args.file.display().to_string();
    if matches!((args.file.canonicalize(), args.output.canonicalize()), (Ok(a), Ok(b)) if a == b) {
        bail!("the output would overwrite {source_name}");
    }
    let image = std::fs::read(&args.file).with_context(|| format!("cannot read {source_name}"))?;
    let ptx = fatbin::select_ptx(&image, kernel_abi::Capability::from_env()?.0)
        .with_context(|| format!("cannot use {source_name}"))?;
    if args.gpu == SPIRV {
        return spirv::run(&args, &source_name, ptx.text);
    }
    if args.spirv.are_given() || args.spirv_optimize || args.no_validate {
        bail!("the options for SPIR-V need `--gpu {SPIRV}`");
    }
    let (target, index) = match (processor(&args.gpu), ModuleIndex::new(&source_name, ptx.text)) {
        (Ok(target), Ok(index)) => (target, index),
        (Err(error), _) => return Ok(report([error])),
        (_, Err(refusal)) => return Ok(report([refusal])),
    };

    let path = MatrixPath::from_env()?;
    let (mut parts, mut errors) = (Vec::new(), Vec::new());
    for (kernel, excerpt) in chosen_kernels(&index, args.kernel.as_deref(), &source_name)? {
        match translate(&source_name, &excerpt, kernel, (target, path), args.emit) {
            Ok(part) => parts.push(part),
            // Kernels that share a broken function share its diagnostic.
            Err(error) if errors.contains(&error) => {}
            Err(error) => errors.push(error),
        }
    }
    if !errors.is_empty() {
        return Ok(report(errors));
    }
    let output =
        if args.emit == Emit::Obj { llvm_backend::link(&parts) } else { Ok(parts.concat()) };
    match output {
        Ok(output) => write(&args.output, &output).map(|()| ExitCode::SUCCESS),
        Err(error) => Ok(report([error])),
    }
}

fn chosen_kernels<'a>(
    index: &'a ModuleIndex,
    only: Option<&str>,
    source_name: &str,
) -> anyhow::Result<Vec<(&'a str, Excerpt<'a>)>> {
    let names = index.kernels().filter(|&name| only.is_none_or(|only| only == name));
    let chosen: Vec<_> = names.filter_map(|name| Some((name, index.excerpt(name)?))).collect();
    let all = index.kernels().collect::<Vec<_>>().join(", ");
    match only {
        _ if all.is_empty() => bail!("{source_name} has no kernels"),
        Some(name) if chosen.is_empty() => {
            bail!("{source_name} has no kernel `{name}`; it has {all}")
        }
        _ => Ok(chosen),
    }
}

/// Each kernel is translated on its own, exactly as the driver would have it.
fn translate(
    source_name: &str,
    excerpt: &Excerpt,
    kernel: &str,
    (target, path): (&Target, MatrixPath),
    emit: Emit,
) -> Result<Vec<u8>, CompileError> {
    let module =
        ptx_ir::translate_for(target.options(path.into()), source_name, &excerpt.to_ptx(), kernel)?;
    let stage = match emit {
        Emit::Ir => return Ok(module.to_string().into_bytes()),
        Emit::Llvm => Stage::Llvm,
        Emit::Asm => Stage::Assembly,
        Emit::Obj => Stage::Object,
        Emit::Interface => {
            let message = format!("error: `--emit interface` needs `--gpu {SPIRV}`");
            return Err(CompileError::UnsupportedTarget(message));
        }
    };
    llvm_backend::generate(&module, target, stage)
}

/// Prints errors that are already rendered.
fn report(errors: impl IntoIterator<Item = impl std::fmt::Display>) -> ExitCode {
    errors.into_iter().for_each(|error| eprintln!("{error}\n"));
    ExitCode::FAILURE
}

/// What was there stays, unless all is written.
fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}

fn write(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let outcome = match path == Path::new("-") {
        true => std::io::stdout().write_all(bytes),
        // A link or a device is written through.
        false if path.symlink_metadata().is_ok_and(|it| !it.is_file()) => {
            std::fs::write(path, bytes)
        }
        false => replace(path, bytes),
    };
    outcome.with_context(|| format!("cannot write {}", path.display()))
}
