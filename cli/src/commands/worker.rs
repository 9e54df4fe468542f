//! `cuprous worker`

use std::process::ExitCode;

use llvm_backend::Target;

pub fn run() -> anyhow::Result<ExitCode> {
    compile_worker::serve(|request| {
        let target = Target::named(&request.target)?;
        let module = ptx_ir::translate(&request.source_name, &request.ptx, &request.kernel)?;
        llvm_backend::compile(&module, target)
    })?;
    Ok(ExitCode::SUCCESS)
}
