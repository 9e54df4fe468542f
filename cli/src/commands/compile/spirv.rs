//! `cuprous compile --gpu spirv`
//!
//! LLVM's SPIR-V back end ends its process when it fails, so it runs in another, on files in a
//! temporary folder. SPIRV-Tools work on those too, and after a failure the folder stays.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, anyhow};
use kernel_abi::CompileError;
use llvm_backend::spirv::{self, Stage};
use ptx_ir::index::ModuleIndex;
use ptx_ir::opencl::{self, Kernel, VariableBlock};

use super::{Args, Emit, chosen_kernels, interface, report, write};
use crate::spirv_options::SpirvOptions;

const SOURCE: &str = "module.ptx";
const OPTIMISED: &str = "optimised.spv";

/// The worker's exit code if the PTX is at fault. LLVM's own for a fatal error is 1.
const REFUSED: u8 = 3;

fn file_of(stage: Stage) -> &'static str {
    match stage {
        Stage::Emitted => "emitted.ll",
        Stage::Prepared => "prepared.ll",
        Stage::Binary => "module.spv",
    }
}

/// What the command makes of the PTX.
enum Outcome {
    Output(Vec<u8>),
    /// The rendered errors.
    Refused(String),
}

pub(super) fn run(args: &Args, source_name: &str, text: String) -> Result<ExitCode> {
    let job = Job {
        source_name: source_name.to_owned(),
        kernel: args.kernel.clone(),
        options: args.spirv.clone(),
    };
    if let Err(error) = job.options.dialect() {
        return Ok(report([error]));
    }
    let folder = tempfile::Builder::new().prefix("cuprous-spirv-").tempdir();
    let folder = folder.context("cannot make a folder for the intermediate files")?;
    let done = make(args, &job, text, folder.path()).and_then(|outcome| match outcome {
        Outcome::Output(output) => write(&args.output, &output).map(|()| ExitCode::SUCCESS),
        Outcome::Refused(errors) => Ok(report([errors.trim_end()])),
    });
    match done {
        Ok(code) => Ok(code),
        Err(error) => {
            let files = fs::read_dir(folder.keep())?.map(|file| Ok(file?.path()));
            let mut files: Vec<PathBuf> = files.collect::<Result<_>>()?;
            files.sort();
            let list: String =
                files.iter().map(|file| format!("\n    {}", file.display())).collect();
            Err(anyhow!(
                "{error:#}\n  = note: no output is written; the intermediate files are kept:{list}"
            ))
        }
    }
}

fn make(args: &Args, job: &Job, text: String, folder: &Path) -> Result<Outcome> {
    fs::write(folder.join(SOURCE), &text).context("cannot write the intermediate files")?;
    if matches!(args.emit, Emit::Ir | Emit::Interface) {
        return Ok(match job.translate(text)? {
            Err(errors) => Outcome::Refused(errors),
            Ok((index, kernels)) if args.emit == Emit::Interface => {
                Outcome::Output(interface::describe(&index, &kernels)?)
            }
            Ok((_, kernels)) => Outcome::Output(
                kernels.iter().flat_map(|it| it.module.to_string().into_bytes()).collect(),
            ),
        });
    }

    let mut worker = Command::new(std::env::current_exe().context("cannot find this executable")?);
    worker.arg("spirv-worker").arg(folder).args(job.to_arguments());
    let worker = worker.args((args.emit == Emit::Llvm).then_some("--llvm-only")).output();
    let worker = worker.context("cannot start the translation")?;
    if worker.status.code() == Some(REFUSED.into()) {
        return Ok(Outcome::Refused(String::from_utf8_lossy(&worker.stderr).into_owned()));
    } else if !worker.status.success() {
        let verb = if worker.status.code().is_some() { "failed" } else { "crashed" };
        return Err(failure(
            &format!("the translation through LLVM {verb}"),
            worker.status,
            &worker.stderr,
        ));
    } else if args.emit == Emit::Llvm {
        return Ok(Outcome::Output(fs::read(folder.join(file_of(Stage::Prepared)))?));
    }

    let environment = format!("spv{}", job.options.dialect()?.version());
    let validate = |module: &Path| match args.no_validate {
        true => Ok(()),
        false => {
            let arguments = ["--target-env".as_ref(), environment.as_ref(), module.as_ref()];
            tool("spirv-val", "validation", &arguments).map(drop)
        }
    };
    let mut module = folder.join(file_of(Stage::Binary));
    validate(&module)?;
    if args.spirv_optimize {
        let (optimised, environment) =
            (folder.join(OPTIMISED), format!("--target-env={environment}"));
        let flags = ["-O", "--skip-validation", &environment, "-o"].map(OsStr::new);
        tool(
            "spirv-opt",
            "optimisation",
            &[&flags[..], &[optimised.as_ref(), module.as_ref()]].concat(),
        )?;
        module = optimised;
        validate(&module)?;
    }
    Ok(Outcome::Output(match args.emit {
        Emit::Asm => tool("spirv-dis", "disassembly", &[module.as_ref()])?,
        _ => fs::read(&module).with_context(|| format!("cannot read {}", module.display()))?,
    }))
}

/// Runs one of SPIRV-Tools, and gives its standard output.
fn tool(program: &str, purpose: &str, arguments: &[&OsStr]) -> Result<Vec<u8>> {
    let output = Command::new(program).args(arguments).output().map_err(|error| {
        anyhow!(
            "{purpose} needs `{program}`, which cannot be run: {error}\n  \
             = help: install SPIRV-Tools (the package `spirv-tools`) on the PATH; \
             `--no-validate` writes a module without them"
        )
    })?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => {
            Err(failure(&format!("{purpose} by `{program}` failed"), output.status, &output.stderr))
        }
    }
}

fn failure(what: &str, status: ExitStatus, said: &[u8]) -> anyhow::Error {
    let said: String =
        String::from_utf8_lossy(said).lines().map(|line| format!("\n  | {line}")).collect();
    anyhow!("{what} ({status}){said}")
}

#[derive(clap::Args)]
struct Job {
    #[arg(long)]
    source_name: String,
    #[arg(long)]
    kernel: Option<String>,
    #[command(flatten)]
    options: SpirvOptions,
}

impl Job {
    fn to_arguments(&self) -> Vec<String> {
        let kernel = self.kernel.iter().map(|name| format!("--kernel={name}"));
        let own = kernel.chain([format!("--source-name={}", self.source_name)]);
        own.chain(self.options.to_arguments()).collect()
    }

    /// The inner error is the rendered refusals.
    fn translate(&self, text: String) -> Result<Result<(ModuleIndex, Vec<Kernel>), String>> {
        let (name, device) = (&self.source_name, self.options.device()?);
        let index = match ModuleIndex::new(name, text) {
            Ok(index) => index,
            Err(refusal) => return Ok(Err(refusal.to_string())),
        };
        let chosen = match chosen_kernels(&index, self.kernel.as_deref(), name) {
            Ok(chosen) => chosen,
            Err(error) => return Ok(Err(format!("error: {error}"))),
        };
        let variables = VariableBlock::new(index.variables());
        let (mut kernels, mut errors) = (Vec::new(), Vec::new());
        for (kernel, excerpt) in chosen {
            match opencl::translate(device, &variables, name, &excerpt.to_ptx(), kernel) {
                Ok(kernel) => kernels.push(kernel),
                Err(CompileError::Refused(error)) if errors.contains(&error) => {}
                Err(CompileError::Refused(error)) => errors.push(error),
                Err(fault) => return Err(fault.into()),
            }
        }
        Ok(if errors.is_empty() { Ok((index, kernels)) } else { Err(errors.join("\n\n")) })
    }
}

/// Translate the PTX in a folder to SPIR-V, for `compile`, which starts this itself
#[derive(clap::Args)]
pub struct WorkerArgs {
    folder: PathBuf,
    #[arg(long)]
    llvm_only: bool,
    #[command(flatten)]
    job: Job,
}

pub fn work(WorkerArgs { folder, llvm_only, job }: WorkerArgs) -> Result<ExitCode> {
    let kernels = match job.translate(fs::read_to_string(folder.join(SOURCE))?)? {
        Ok((_, kernels)) => kernels,
        Err(errors) => {
            eprintln!("{errors}");
            return Ok(ExitCode::from(REFUSED));
        }
    };
    let last = if llvm_only { Stage::Prepared } else { Stage::Binary };
    spirv::generate(&kernels, &job.options.dialect()?, last, |stage, bytes| {
        write(&folder.join(file_of(stage)), bytes)
    })?;
    Ok(ExitCode::SUCCESS)
}
