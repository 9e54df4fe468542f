//! Libraries: indexed PTX that belongs to no context. Loading one compiles nothing.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use compile_worker::Source;
use ptx_ir::index::{Diagnosis, ModuleIndex};

use super::handles::{Children, Table};
use super::variables::Variables;
use super::{Allocation, Context, Driver, Handle, Kernel, Module};
use crate::code::Code;
use crate::error::{Error, Result};

static LIBRARIES: Table<Library> = Table::new();

pub struct Library {
    pub handle: Handle,
    pub(super) source: Arc<Source>,
    pub(super) variables: Variables,
    kernels: Children<String, Kernel>,
    /// By context.
    modules: Children<Handle, Module>,
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Code::FILE_NOT_FOUND.into(),
        _ => Error::new(Code::FILE_NOT_FOUND, format!("cannot read {}: {error}", path.display())),
    })
}

impl Library {
    pub fn load(parts: &[&[u8]]) -> Result<Arc<Self>> {
        Self::load_as("<PTX>", parts)
    }

    pub fn load_file(path: &Path) -> Result<Arc<Self>> {
        Self::load_as(&path.to_string_lossy(), &[&read(path)?])
    }

    fn load_as(name: &str, parts: &[&[u8]]) -> Result<Arc<Self>> {
        let ptx = fatbin::link_ptx(parts, Driver::get()?.capability.0)?;
        let name = ptx.source_name.map_or(name.to_owned(), |source| format!("<PTX of {source}>"));
        let index = ModuleIndex::new(&name, ptx.text).map_err(|refusal| Error::from(&refusal))?;
        tracing::debug!("indexed {name}, which has {} kernels", index.kernels().count());
        Ok(LIBRARIES.add(|handle| Self {
            handle,
            variables: Variables::new(index.variables()),
            source: Source::new(name, index),
            kernels: Children::new(),
            modules: Children::new(),
        }))
    }

    pub fn find(handle: Handle) -> Result<Arc<Self>> {
        LIBRARIES.get(handle)
    }

    pub fn unload(&self) -> Result {
        LIBRARIES.remove(self.handle)?;
        Module::remove_where(|module| module.library.handle == self.handle);
        Kernel::remove_all_of(self);
        Allocation::free_where(|allocation| allocation.library == Some(self.handle));
        Ok(())
    }

    pub fn diagnose(&self) -> Option<Diagnosis> {
        self.source.index.diagnose(&self.source.name)
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.source.index.kernels()
    }

    pub fn kernel(self: &Arc<Self>, name: &str) -> Result<Arc<Kernel>> {
        if !self.source.index.has_kernel(name) {
            return Err(Code::NOT_FOUND.into());
        }
        let devices = Driver::get()?.devices.len();
        Ok(self.kernels.get_or_make(name, || Kernel::add(self.clone(), name, devices)))
    }

    /// The library's instance in `context`.
    pub fn module(self: &Arc<Self>, context: &Arc<Context>) -> Arc<Module> {
        let make = || Module::add(self.clone(), context.clone(), false);
        self.modules.get_or_make(&context.handle, make)
    }
}
