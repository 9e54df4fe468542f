//! What a check finds. These types are the JSON schema, which `docs/check.md` describes.

use serde::Serialize;

/// It grows when a field is removed or changes its meaning.
const SCHEMA_VERSION: u32 = 1;

/// Its number is the exit code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok = 0,
    Refused = 1,
    Error = 2,
}

#[derive(Serialize)]
pub struct Report {
    schema_version: u32,
    pub syntax_only: bool,
    /// What `--gpu` named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<String>,
    pub status: Status,
    pub files: Vec<File>,
}

#[derive(Serialize)]
pub struct File {
    pub path: String,
    pub status: Status,
    /// Why it cannot be read.
    pub error: Option<String>,
    pub missing_libraries: Vec<Library>,
    pub cublas_calls: Vec<Call>,
    pub modules: Vec<Module>,
}

#[derive(Serialize)]
pub struct Library {
    pub name: String,
    pub product: &'static str,
}

#[derive(Serialize)]
pub struct Call {
    pub name: String,
    pub implemented: bool,
}

#[derive(Serialize)]
pub struct Module {
    /// What its diagnostics call it.
    pub name: String,
    /// The file that it was compiled from.
    pub source: Option<String>,
    pub ok: bool,
    /// Those of its machine code, if it has no PTX.
    pub architectures: Vec<u32>,
    pub kernels: Vec<Kernel>,
    pub fault_count: usize,
    /// The first few.
    pub faults: Vec<Fault>,
}

#[derive(Serialize)]
pub struct Kernel {
    pub name: String,
    pub demangled: String,
    pub ok: bool,
    /// The messages of the faults that break it, each once.
    pub causes: Vec<String>,
}

#[derive(Serialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub help: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub rendered: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    Invalid,
    Unsupported,
    Internal,
    NoPtx,
    SeparateCompilation,
    TooLarge,
    Damaged,
}

impl Report {
    pub fn new(syntax_only: bool, gpu: Option<String>, files: Vec<File>) -> Self {
        let status = files.iter().map(|file| file.status).max().unwrap_or(Status::Ok);
        Self { schema_version: SCHEMA_VERSION, syntax_only, gpu, status, files }
    }
}

impl File {
    pub fn new(
        path: String,
        missing_libraries: Vec<Library>,
        cublas_calls: Vec<Call>,
        modules: Vec<Module>,
    ) -> Self {
        let ok = missing_libraries.is_empty()
            && cublas_calls.iter().all(|call| call.implemented)
            && modules.iter().all(|module| module.ok);
        let status = if ok { Status::Ok } else { Status::Refused };
        Self { path, status, error: None, missing_libraries, cublas_calls, modules }
    }

    pub fn unreadable(path: String, cause: String) -> Self {
        Self {
            status: Status::Error,
            error: Some(cause),
            ..Self::new(path, vec![], vec![], vec![])
        }
    }

    pub fn is_empty(&self) -> bool {
        self.status == Status::Ok && self.modules.is_empty() && self.cublas_calls.is_empty()
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.modules.iter().flat_map(|module| &module.kernels)
    }
}

impl Kernel {
    pub fn new(name: String, causes: Vec<String>) -> Self {
        let symbol = cpp_demangle::Symbol::new(&name).ok().filter(|_| name.starts_with("_Z"));
        let demangled = symbol.and_then(|symbol| symbol.demangle().ok());
        let demangled = demangled.unwrap_or_else(|| name.clone());
        Self { name, demangled, ok: causes.is_empty(), causes }
    }
}

impl From<ptx_parser::Fault> for FaultKind {
    fn from(fault: ptx_parser::Fault) -> Self {
        match fault {
            ptx_parser::Fault::Invalid => Self::Invalid,
            ptx_parser::Fault::Unsupported => Self::Unsupported,
            ptx_parser::Fault::Internal => Self::Internal,
        }
    }
}

impl From<&fatbin::Error> for FaultKind {
    fn from(error: &fatbin::Error) -> Self {
        use fatbin::Error::*;
        match error {
            NoPtx { .. } => Self::NoPtx,
            Link(_) => Self::SeparateCompilation,
            TooLarge { .. } => Self::TooLarge,
            DamagedContainer(_) | DamagedCubin(_) | UnknownFormat => Self::Damaged,
        }
    }
}
