//! An OpenCL device, which runs what `cuprous compile --gpu spirv` makes of a case.
//!
//! It knows the target only by its manual: the command line, and the JSON of `--emit interface`.
//! All memory is shared virtual memory, since some cases keep addresses in it.

use std::ffi::c_void;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::ptr::null;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, get_all_devices};
use opencl3::kernel::{self, CL_KERNEL_EXEC_INFO_SVM_PTRS, Kernel};
use opencl3::memory::{self, Buffer, CL_MEM_READ_WRITE, CL_MEM_SVM_FINE_GRAIN_BUFFER, ClMem};
use opencl3::program::Program;
use serde::Deserialize;
use tempfile::TempDir;

use super::{Argument, Device, Launch};

/// What every refusal by name says.
const REFUSAL: &str = " cannot be translated to SPIR-V";

/// The status after a `trap`, and the error that a case expects for it.
const TRAPPED: u32 = 1;
pub const TRAP_ERROR: &str = "CUDA_ERROR_LAUNCH_FAILED";
const SUB_GROUPS_ARE_NOT_WARPS: u32 = 256;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refused(String);

#[derive(Deserialize)]
struct Interface {
    kernels: Vec<Entry>,
    variables: Block,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    arguments: Vec<Formal>,
}

#[derive(Deserialize)]
struct Formal {
    kind: Kind,
    bytes: Option<usize>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Scalar,
    Pointer,
    Structure,
    Variables,
    DynamicShared,
    DynamicSharedBytes,
    Status,
}

#[derive(Deserialize)]
struct Block {
    bytes: usize,
    align: usize,
    list: Vec<Variable>,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    offset: usize,
    initial: Vec<Run>,
    addresses: Vec<Patch>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Run {
    offset: usize,
    data: Vec<u8>,
}

#[derive(Deserialize)]
struct Patch {
    offset: usize,
    target: i64,
    first_byte: usize,
    bytes: usize,
}

/// The first device that the OpenCL loader finds.
pub struct OpenCl {
    cuprous: PathBuf,
    options: Vec<String>,
    queue: CommandQueue,
    context: Context,
    has_refused: bool,
}

impl OpenCl {
    /// `options` are for `cuprous compile`.
    pub fn open(cuprous: PathBuf, options: Vec<String>) -> Result<Self> {
        let devices = get_all_devices(CL_DEVICE_TYPE_ALL).context("cannot use OpenCL")?;
        let context =
            Context::from_device(&(*devices.first().context("OpenCL has no device")?).into())?;
        let queue = CommandQueue::create_default(&context, 0)?;
        Ok(Self { cuprous, options, queue, context, has_refused: false })
    }

    fn compile(&self, ptx: &str, stage: &str) -> Result<Vec<u8>> {
        let folder = TempDir::new()?;
        let source = folder.path().join("case.ptx");
        fs::write(&source, ptx)?;
        let mut command = Command::new(&self.cuprous);
        command.arg("compile").arg(source).args(["--gpu", "spirv", "-o", "-", "--emit", stage]);
        let output = command.args(&self.options).output().context("cannot run cuprous")?;
        let said = String::from_utf8_lossy(&output.stderr);
        match (output.status.code(), said.split_once(REFUSAL)) {
            (Some(0), _) => Ok(output.stdout),
            (Some(1), Some((what, _))) => {
                bail!(Refused(what.trim_start_matches("error: ").to_owned()))
            }
            _ => bail!("{}: {said}", output.status),
        }
    }

    fn launch(&self, launch: &mut Launch) -> Result<()> {
        let interface: Interface =
            serde_json::from_slice(&self.compile(&launch.ptx, "interface")?)?;
        let mut program =
            Program::create_from_il(&self.context, &self.compile(&launch.ptx, "obj")?)?;
        if let Err(error) = program.build(self.context.devices(), "") {
            bail!("{error}: {}", program.get_build_log(self.context.default_device())?);
        }
        let variables = self.variables(&interface.variables, &launch.variables)?;
        let status = Memory::new(&self.context, &[0; 4], 1)?;
        let allocate = |argument: &Argument| match argument {
            Argument::Buffer(bytes) => Memory::new(&self.context, bytes, 1).map(Some),
            _ => Ok(None),
        };
        let buffers: Vec<_> = launch.arguments.iter().map(allocate).collect::<Result<_>>()?;
        let all = buffers.iter().flatten().chain([&variables, &status]);
        let addresses: Vec<_> = all.map(|memory| memory.start).collect();

        for name in &launch.kernels {
            let entry = interface.kernels.iter().find(|entry| entry.name == *name);
            let formals = &entry.with_context(|| format!("no kernel `{name}`"))?.arguments;
            let kernel = Kernel::create(&program, name)?;
            let mut given = launch.arguments.iter().zip(&buffers);
            for (index, &Formal { kind, bytes }) in (0..).zip(formals) {
                let mut next = || given.next().context("the kernel takes more arguments");
                let dynamic = launch.dynamic_shared_bytes;
                let value = match kind {
                    Kind::Scalar | Kind::Structure => match next()? {
                        (_, Some(memory)) => Passed::Bytes(memory.address().to_le_bytes().into()),
                        (value, None) => Passed::Bytes(value.bytes().into()),
                    },
                    Kind::Pointer => match next()? {
                        (_, Some(memory)) => Passed::Buffer(memory),
                        (value, None) => {
                            Passed::Address(usize::from_le_bytes(value.bytes().try_into()?))
                        }
                    },
                    Kind::Variables => Passed::Buffer(&variables),
                    Kind::Status => Passed::Buffer(&status),
                    Kind::DynamicShared => Passed::Local(dynamic.max(1) as usize),
                    Kind::DynamicSharedBytes => Passed::Bytes(dynamic.to_le_bytes().into()),
                };
                if let Passed::Bytes(value) = &value {
                    ensure!(Some(value.len()) == bytes, "argument {index} takes {bytes:?} bytes");
                }
                value.set(&kernel, index).with_context(|| format!("argument {index}"))?;
            }
            self.enqueue(&kernel, launch, &addresses)?;
        }

        match status.bytes().try_into().map(u32::from_le_bytes)? {
            0 => {}
            TRAPPED => bail!("the status is {TRAPPED}, as for {TRAP_ERROR}"),
            SUB_GROUPS_ARE_NOT_WARPS => {
                let is_in_rows = launch.block[0].is_multiple_of(32) || launch.block[1..] == [1, 1];
                ensure!(!is_in_rows, "the status says that rows of 32 threads are no sub-groups");
                bail!(Refused("a block whose warps are not the runtime's sub-groups".to_owned()))
            }
            other => bail!("the status is {other}"),
        }
        for (argument, memory) in launch.arguments.iter_mut().zip(&buffers) {
            if let (Argument::Buffer(bytes), Some(memory)) = (argument, memory) {
                bytes.copy_from_slice(memory.bytes());
            }
        }
        Ok(())
    }

    fn variables(&self, block: &Block, writes: &[(&str, Vec<u8>)]) -> Result<Memory<'_>> {
        if let Some(error) = block.list.iter().find_map(|variable| variable.error.as_ref()) {
            bail!("{error}");
        }
        let mut memory = Memory::new(&self.context, &vec![0; block.bytes], block.align)?;
        let base = memory.address();
        for variable in &block.list {
            variable.initial.iter().for_each(|run| memory.write(run.offset, &run.data));
            for patch in &variable.addresses {
                let address = base.wrapping_add_signed(patch.target).to_le_bytes();
                memory.write(patch.offset, &address[patch.first_byte..][..patch.bytes]);
            }
        }
        for (name, bytes) in writes {
            let variable = block.list.iter().find(|variable| variable.name == *name);
            memory.write(variable.with_context(|| format!("no variable `{name}`"))?.offset, bytes);
        }
        Ok(memory)
    }

    /// Runs the kernel to its end.
    fn enqueue(&self, kernel: &Kernel, launch: &Launch, addresses: &[*mut c_void]) -> Result<()> {
        let block = launch.block.map(|threads| threads as usize);
        let all = [0, 1, 2].map(|axis| block[axis] * launch.grid[axis] as usize);
        let (info, size) = (CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(addresses));
        // SAFETY: each array has the length given, and the memory outlives the launch.
        unsafe {
            kernel::set_kernel_exec_info(kernel.get(), info, size, addresses.as_ptr().cast())
                .map_err(|code| anyhow!("clSetKernelExecInfo gives {code}"))?;
            self.queue.enqueue_nd_range_kernel(
                kernel.get(),
                3,
                null(),
                all.as_ptr(),
                block.as_ptr(),
                &[],
            )?;
        }
        Ok(self.queue.finish()?)
    }
}

impl Device for OpenCl {
    fn run(&mut self, launch: &mut Launch) -> Result<(), String> {
        let outcome = self.launch(launch);
        self.has_refused = outcome.as_ref().is_err_and(|error| error.is::<Refused>());
        outcome.map_err(|error| format!("{error:#}"))
    }

    fn has_refused(&self) -> bool {
        self.has_refused
    }
}

enum Passed<'a> {
    Bytes(Vec<u8>),
    Buffer(&'a Memory<'a>),
    Address(usize),
    Local(usize),
}

impl Passed<'_> {
    fn set(&self, kernel: &Kernel, index: u32) -> Result<()> {
        // SAFETY: the interface says that the argument is of this kind, and OpenCL copies the value.
        unsafe {
            match self {
                Self::Bytes(bytes) => {
                    kernel::set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                        .map_err(Into::into)
                }
                Self::Buffer(memory) => kernel.set_arg(index, &memory.buffer.get()),
                Self::Address(address) => {
                    kernel.set_arg_svm_pointer(index, *address as *const c_void)
                }
                Self::Local(bytes) => kernel.set_arg_local_buffer(index, *bytes),
            }
        }
        .map_err(Into::into)
    }
}

/// Fine-grained shared virtual memory, and a buffer that is the same memory.
struct Memory<'c> {
    context: &'c Context,
    allocation: *mut c_void,
    start: *mut c_void,
    length: usize,
    buffer: Buffer<u8>,
}

impl<'c> Memory<'c> {
    /// As `cuMemAlloc` does.
    const LEAST_ALIGNMENT: usize = 256;

    fn new(context: &'c Context, bytes: &[u8], align: usize) -> Result<Self> {
        let (align, size) = (align.max(Self::LEAST_ALIGNMENT), bytes.len().max(1));
        let flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
        // SAFETY: the allocation has room for `size` bytes after any padding.
        let mut memory = unsafe {
            let allocation = memory::svm_alloc(context.get(), flags, size + align, 0)
                .map_err(|code| anyhow!("clSVMAlloc gives {code}"))?;
            let start = allocation.byte_add(allocation.cast::<u8>().align_offset(align));
            let buffer = Buffer::create(context, memory::CL_MEM_USE_HOST_PTR, size, start)?;
            Self { context, allocation, start, length: bytes.len(), buffer }
        };
        memory.write(0, bytes);
        Ok(memory)
    }

    fn address(&self) -> u64 {
        self.start as u64
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: the host may use fine-grained memory while no kernel runs.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.length) }
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        // SAFETY: as for `bytes`.
        let all = unsafe { std::slice::from_raw_parts_mut(self.start.cast::<u8>(), self.length) };
        all[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        // SAFETY: the allocation is owned here, and no kernel runs. A failure only leaks it.
        let _ = unsafe { memory::svm_free(self.context.get(), self.allocation) };
    }
}
