//! Links objects into a code object, and reads back what the driver must know of it.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, io};

use kernel_abi::{AddressTable, CompileError, CompiledKernel, Slot};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};
use ptx_ir::ir::Module;

use crate::emit::{address_table_name, signature};
use crate::internal;
use crate::llvm::Session;

/// The loader cannot define a symbol, and uploads every byte between the segments.
const LINK_FLAGS: [&str; 7] =
    ["-shared", "--no-undefined", "--threads=1", "-z", "max-page-size=256", "-z", "norelro"];

/// A word of a kernel descriptor, and one of its flags.
const CODE_PROPERTIES: usize = 14;
const USES_DYNAMIC_STACK: u32 = 1 << 11;

/// Links the objects of one or more kernels into one code object.
pub fn link(objects: &[Vec<u8>]) -> Result<Vec<u8>, CompileError> {
    // LLD takes files, not buffers.
    let through_files = |parent: &Path| -> io::Result<Vec<u8>> {
        let folder = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        let output = folder.path().join("linked");
        let inputs: Vec<_> =
            (0..objects.len()).map(|n| folder.path().join(format!("{n}.o"))).collect();
        inputs.iter().zip(objects).try_for_each(|(path, object)| std::fs::write(path, object))?;

        let mut arguments = Vec::from(LINK_FLAGS.map(OsStr::new));
        arguments.extend([OsStr::new("-o"), output.as_os_str()]);
        arguments.extend(inputs.iter().map(|path| path.as_os_str()));
        Session::start().link(&arguments).map_err(io::Error::other)?;
        std::fs::read(output)
    };
    // Memory comes first, since the disk may be full.
    let linked = through_files(Path::new("/dev/shm")).or_else(|_| through_files(&env::temp_dir()));
    linked.map_err(|error| internal(format!("cannot link the code object: {error}")))
}

/// LLVM drops a function that asks for what the processor lacks, and reports success.
pub(crate) fn confirm(object: &[u8], kernel: &str) -> Result<(), CompileError> {
    let file = ElfFile64::<LittleEndian>::parse(object).map_err(internal)?;
    let has = |name: &str| file.symbol_by_name(name).is_some_and(|symbol| symbol.is_definition());
    if has(kernel) && has(&format!("{kernel}.kd")) { Ok(()) } else { Err(left_out(kernel)) }
}

fn left_out(name: &str) -> CompileError {
    internal(format!("LLVM left `{name}` out of the code object"))
}

pub(crate) fn describe(
    code_object: Vec<u8>,
    module: &Module,
    slots: Vec<Slot>,
) -> Result<CompiledKernel, CompileError> {
    let kernel = &module.kernel().name;
    let file = ElfFile64::<LittleEndian>::parse(&*code_object).map_err(internal)?;
    let position = |name: &str| {
        let find = || {
            let symbol = file.symbol_by_name(name)?;
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            usize::try_from(section.file_range()?.0 + symbol.address() - section.address()).ok()
        };
        find().ok_or_else(|| left_out(name))
    };

    // A kernel descriptor begins with the sizes of static shared memory and of the stack.
    let descriptor = position(&format!("{kernel}.kd"))?;
    let word = |index: usize| u32::from_le_bytes(code_object[descriptor..].as_chunks().0[index]);
    let address_table = match slots.is_empty() {
        true => None,
        false => Some(AddressTable { file_offset: position(&address_table_name(kernel))?, slots }),
    };
    Ok(CompiledKernel {
        signature: signature(module),
        shared_bytes: word(0),
        local_bytes: word(1),
        has_dynamic_stack: word(CODE_PROPERTIES) & USES_DYNAMIC_STACK != 0,
        address_table,
        code_object,
    })
}
