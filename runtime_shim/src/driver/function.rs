//! Functions: a kernel in one module, loaded with the addresses of that module's variables.

use std::ffi::c_int;
use std::num::NonZeroU32;
use std::sync::Arc;

use hip_api::DeviceAttribute;
use kernel_abi::{CompiledKernel, Slot};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::handles::Table;
use super::kernel::Preferences;
use super::staged_launch::StagedLaunch;
use super::{Context, Handle, Kernel, Module, Translation, current};
use crate::code::Code;
use crate::error::{Error, Result};
use crate::hip::{Address, LoadedKernel};

static FUNCTIONS: Table<Function> = Table::new();

pub struct Function {
    pub handle: Handle,
    pub module: Arc<Module>,
    pub kernel: Arc<Kernel>,
    /// What `cuFuncSetAttribute` has set, which overrides the kernel's.
    preferences: Mutex<Preferences>,
    /// The second is for launches that have more shared memory than the GPU.
    loaded: [OnceCell<LoadedKernel>; 2],
    pub staged: Mutex<StagedLaunch>,
}

impl Function {
    pub(super) fn add(module: Arc<Module>, kernel: Arc<Kernel>) -> Arc<Self> {
        let (preferences, loaded, staged) = Default::default();
        FUNCTIONS.add(|handle| Self { handle, module, kernel, preferences, loaded, staged })
    }

    /// A kernel's handle stands for its function in the current context.
    pub fn find(handle: Handle) -> Result<Arc<Self>> {
        FUNCTIONS.get(handle).or_else(|_| Ok(Self::of(Kernel::find(handle)?, &current::usable()?)))
    }

    /// A kernel's handle stands for its function in `context`, and a function must belong there.
    pub fn find_in(handle: Handle, context: &Arc<Context>) -> Result<Arc<Self>> {
        match FUNCTIONS.get(handle) {
            Ok(function) if function.module.context.handle == context.handle => Ok(function),
            Ok(function) => Err(Error::new(
                Code::INVALID_HANDLE,
                format_args!("{:?} was loaded in another context", function.kernel.name),
            )),
            Err(_) => Ok(Self::of(Kernel::find(handle)?, context)),
        }
    }

    pub fn of(kernel: Arc<Kernel>, context: &Arc<Context>) -> Arc<Self> {
        kernel.library.module(context).function(kernel)
    }

    pub(super) fn remove_where(doomed: impl Fn(&Self) -> bool) {
        FUNCTIONS.remove_where(doomed);
    }

    pub fn translation(&self) -> Result<&Translation> {
        self.kernel.translation(self.module.context.gpu)
    }

    pub fn attribute(&self, attribute: c_int) -> Result<c_int> {
        self.translation()?.attribute(attribute, self.preferences()?)
    }

    pub fn set_attribute(&self, attribute: c_int, value: c_int) -> Result {
        self.translation()?.set_attribute(attribute, value, &mut self.preferences.lock())
    }

    pub(super) fn max_dynamic_shared_bytes(&self) -> Result<u32> {
        Ok(self.translation()?.max_dynamic_shared_bytes(self.preferences()?))
    }

    fn preferences(&self) -> Result<Preferences> {
        let of_kernel = *self.translation()?.preferences.lock();
        Ok(self.preferences.lock().or(of_kernel))
    }

    pub(super) fn show_place(
        loaded: hip_api::Function,
        place: u32,
        message: &str,
    ) -> Option<String> {
        let function = FUNCTIONS
            .all_where(|it| it.loaded.iter().filter_map(OnceCell::get).any(|it| it.is(loaded)))
            .pop()?;
        let Kernel { library, name, .. } = &*function.kernel;
        library.source.index.excerpt(name.to_str().ok()?)?.show_at(
            place,
            &library.source.name,
            message,
        )
    }

    pub fn is_loaded(&self) -> bool {
        self.loaded[0].get().is_some()
    }

    /// Compiles and loads the code, the first time.
    pub fn load(&self) -> Result<&LoadedKernel> {
        self.load_variant(false)
    }

    pub(super) fn load_variant(&self, overflows: bool) -> Result<&LoadedKernel> {
        self.loaded[usize::from(overflows)].get_or_try_init(|| {
            let gpu = self.module.context.gpu;
            let code = self.patched(self.kernel.code(gpu, overflows)?)?;
            LoadedKernel::new(gpu, code, &self.kernel.name)
        })
    }

    fn patched(&self, compiled: &CompiledKernel) -> Result<Vec<u8>> {
        let Module { library, context, .. } = &*self.module;
        let mut code = compiled.code_object.clone();
        if let Some(table) = &compiled.address_table {
            let (places, _) = code[table.file_offset..].as_chunks_mut();
            for (place, slot) in places[..table.slots.len()].iter_mut().zip(&table.slots) {
                let address = match slot {
                    Slot::Variable(name) => library.variable(name, context)?.0,
                    Slot::Status => context.status_address()?,
                    &Slot::Service(service) => context.services()?.control(service, context)?.start,
                    Slot::Multiprocessors => Address(
                        context.gpu.attribute(DeviceAttribute::MULTIPROCESSOR_COUNT)? as usize,
                    ),
                    Slot::Tick => {
                        let rate = context.gpu.attribute(DeviceAttribute::WALL_CLOCK_RATE)?;
                        let kilohertz = NonZeroU32::new(rate as u32).ok_or_else(|| {
                            Error::new(
                                Code::NOT_SUPPORTED,
                                "the kernel reads a clock, and HIP gives no rate for it",
                            )
                        })?;
                        Address((1_000_000 << 32) / kilohertz.get() as usize)
                    }
                };
                *place = address.0.to_le_bytes();
            }
        }
        Ok(code)
    }
}
