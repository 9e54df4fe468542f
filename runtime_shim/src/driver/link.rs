//! `cuLink*`: gathers PTX from inputs of any kind, and links it into one module of PTX text.

use std::ffi::CString;
use std::path::Path;
use std::sync::Arc;

use fatbin::Inventory;
use parking_lot::Mutex;
use ptx_ir::index::ModuleIndex;
use ptx_link::Input;

use super::handles::Table;
use super::{Driver, Handle, library};
use crate::code::Code;
use crate::edge::KeptLog;
use crate::error::{Error, Result};

static LINKERS: Table<Linker> = Table::new();

pub struct Linker(Mutex<State>);

struct State {
    /// Each module's name and text.
    modules: Vec<(String, String)>,
    /// The program may read each result until the linker ends.
    results: Vec<CString>,
    error_log: Option<KeptLog>,
}

impl Linker {
    pub fn create(error_log: Option<KeptLog>) -> Handle {
        let mut handle = Handle::NULL;
        LINKERS.add(|given| {
            handle = given;
            Self(Mutex::new(State { modules: Vec::new(), results: Vec::new(), error_log }))
        });
        handle
    }

    pub fn find(handle: Handle) -> Result<Arc<Self>> {
        LINKERS.get(handle)
    }

    pub fn destroy(handle: Handle) -> Result {
        LINKERS.remove(handle).map(drop)
    }

    pub fn add_file(&self, path: &Path) -> Result {
        self.add(&path.to_string_lossy(), &library::read(path)?)
    }

    /// Takes PTX, a cubin, a fat binary, a host object or an archive.
    pub fn add(&self, name: &str, file: &[u8]) -> Result {
        self.logging(|state| {
            let inventory = Inventory::of(file).map_err(|error| {
                Error::new(Code::INVALID_IMAGE, format_args!("cannot link {name}: {error}"))
            })?;
            let mut modules = Vec::new();
            for image in inventory.images {
                let mut text = fatbin::select_ptx(image.bytes, Driver::get()?.capability.0)?.text;
                // A caller may count what follows the NUL in the size of its text.
                text.truncate(text.find('\0').unwrap_or(text.len()));
                let name =
                    image.member.map_or(name.to_owned(), |member| format!("{name}({member})"));
                ptx_link::check(&Input { name: &name, text: &text })
                    .map_err(fatbin::Error::from)?;
                modules.push((name, text));
            }
            state.modules.extend(modules);
            Ok(())
        })
    }

    /// The linked text and its size with the NUL. It fails if no kernel in it can run.
    pub fn complete(&self) -> Result<(*const u8, usize)> {
        self.logging(|state| {
            let inputs: Vec<_> =
                state.modules.iter().map(|(name, text)| Input { name, text }).collect();
            let mut text = ptx_link::link(&inputs).map_err(fatbin::Error::from)?;
            ptx_link::add_device_runtime(&mut text);
            let name = if let [only] = &inputs[..] { only.name } else { "<linked PTX>" };
            let index = ModuleIndex::new(name, text.clone()).map_err(|it| Error::from(&it))?;
            if let Some(diagnosis) = index.diagnose(name) {
                if diagnosis.breaks_every_kernel {
                    return Err((&diagnosis.refusal).into());
                }
                state
                    .error_log
                    .iter_mut()
                    .for_each(|log| log.write(&diagnosis.refusal.to_string()));
            }
            let result =
                state.results.push_mut(CString::new(text).expect("each text ends before its NUL"));
            Ok((result.as_ptr().cast(), result.count_bytes() + 1))
        })
    }

    fn logging<T>(&self, work: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let mut state = self.0.lock();
        let result = work(&mut state);
        if let Some((log, cause)) =
            state.error_log.as_mut().zip(result.as_ref().err().and_then(Error::cause))
        {
            log.write(&format!("error: {cause}"));
        }
        result
    }
}
