//! The loaded code objects, and the handles of their kernels.

use std::collections::BTreeMap;
use std::sync::Arc;

use hip_api::{Function, Module, Status};

use crate::error::{Result, report};
use crate::handles::Handles;
use crate::loader::{CodeObject, Kernel, Refusal, Variable, container};
use crate::memory::{Kind, Memory};
use crate::topology::{self, Ordinal};

#[derive(Default)]
pub(crate) struct Modules {
    modules: Handles<Loaded>,
    functions: Handles<(Arc<Kernel>, Ordinal)>,
}

struct Loaded {
    image_address: usize,
    functions: BTreeMap<String, Function>,
    variables: BTreeMap<String, Variable>,
}

/// Loads the code object or offload bundle at `image` for the current GPU, and says why if it cannot.
///
/// # Safety
/// `image` is as long as its headers say.
pub(crate) unsafe fn read(image: *const u8) -> Result<CodeObject> {
    let target = topology::target(topology::current())?;
    // SAFETY: the contract above, and nothing that is returned borrows from the image.
    let file = unsafe { container::code_object(image, target) };
    file.and_then(|file| CodeObject::load(file, target)).map_err(|refusal: Refusal| {
        report(format_args!("the software GPU cannot load a code object: {refusal}"));
        refusal.status()
    })
}

impl Modules {
    pub(crate) fn insert(&mut self, object: CodeObject, memory: &Memory) -> Result<Module> {
        let CodeObject { image, kernels, variables } = object;
        let (image_address, gpu) = (image.start, image.gpu);
        memory.insert(image)?;
        let functions = kernels
            .into_iter()
            .map(|it| {
                (it.metadata.name.clone(), Function(self.functions.insert((Arc::new(it), gpu))))
            })
            .collect();
        Ok(Module(self.modules.insert(Loaded { image_address, functions, variables })))
    }

    pub(crate) fn remove(&mut self, module: Module, memory: &Memory) -> Result {
        let Loaded { image_address, functions, .. } = self.modules.remove(module.0)?;
        for function in functions.values() {
            self.functions.remove(function.0)?;
        }
        memory.remove(image_address, |kind| matches!(kind, Kind::Image { .. }))
    }

    pub(crate) fn function(&self, module: Module, name: &str) -> Result<Function> {
        self.modules.get(module.0)?.functions.get(name).copied().ok_or(Status::NOT_FOUND)
    }

    pub(crate) fn variable(&self, module: Module, name: &str) -> Result<Variable> {
        self.modules.get(module.0)?.variables.get(name).copied().ok_or(Status::NOT_FOUND)
    }

    pub(crate) fn kernel(&self, function: Function) -> Result<Arc<Kernel>> {
        Ok(self.functions.get(function.0)?.0.clone())
    }

    /// The GPU that was current when the function's module was loaded.
    pub(crate) fn gpu_of(&self, function: Function) -> Result<Ordinal> {
        Ok(self.functions.get(function.0)?.1)
    }
}
