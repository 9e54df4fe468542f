//! A worker that does what the kernel's name says. Its "code object" is a report on itself.

use std::path::Path;
use std::time::Duration;
use std::{env, fs, io, process, thread};

use kernel_abi::{CompileError, CompileRequest, CompiledKernel, Signature};
use rustix::process::Signal;

fn main() -> io::Result<()> {
    compile_worker::serve(|request| {
        Ok(CompiledKernel {
            code_object: obey(request)?.into_bytes(),
            signature: Signature::default(),
            shared_bytes: 0,
            local_bytes: 0,
            has_dynamic_stack: false,
            address_table: None,
        })
    })
}

fn obey(CompileRequest { kernel, ptx, .. }: CompileRequest) -> Result<String, CompileError> {
    println!("stray output");
    match kernel.as_str() {
        "pid" => Ok(process::id().to_string()),
        "refuse" => Err(CompileError::Refused(format!("error: {}", process::id()))),
        "fail" => Err(CompileError::Internal(format!("error: {}", process::id()))),
        "crash" => {
            eprintln!("LLVM ERROR: out of cheese");
            process::abort()
        }
        "crash once" if fs::create_dir(&ptx).is_ok() => process::abort(),
        "loop" => loop {
            thread::park();
        },
        "freeze" => {
            rustix::process::kill_process(rustix::process::getpid(), Signal::STOP).unwrap();
            Ok("thawed".to_owned())
        }
        "inheritance" => {
            let files = fs::read_dir("/proc/self/fd").unwrap();
            let files = files.map(|file| fs::read_link(file.unwrap().path()).unwrap());
            Ok(format!("{:?} {:?}", env::var_os("LD_PRELOAD"), files.collect::<Vec<_>>()))
        }
        // Signs in at a folder, and answers once a second worker has.
        "meet" => {
            fs::write(Path::new(&ptx).join(process::id().to_string()), "").unwrap();
            while fs::read_dir(&ptx).unwrap().count() < 2 {
                thread::sleep(Duration::from_millis(1));
            }
            Ok(process::id().to_string())
        }
        _ => Ok(format!("{kernel}{ptx}")),
    }
}
