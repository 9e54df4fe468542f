//! Runs a program and judges its words.

use std::iter::zip;

use super::frame::{self, KERNEL, MEMORY, RESULTS};
use super::{Argument, Device, Launch};
use crate::program::Program;
use crate::report::Report;

const MEMORY_WORDS: usize = 4096;
const EARLIER: &str = "earlier";

pub fn ptx(program: &Program) -> String {
    let Program { outputs, body, .. } = program;
    let stores: String =
        (0..*outputs).map(|n| format!("st.global.b32 [%rd0+{}], %out{n};\n", 4 * n)).collect();
    let body = format!(
        ".reg .b32 %out<{outputs}>;\n{body}\nmad.wide.u32 %rd0, %id, {}, %results;\n{stores}",
        4 * outputs
    );
    let parameters: Vec<_> = program.parameters.iter().map(|(text, _)| text.as_str()).collect();
    let earlier = program.earlier_body.iter().map(|body| frame::kernel(EARLIER, &parameters, body));
    format!(
        "{}{}\n{}{}",
        frame::header(program.target),
        program.declarations,
        earlier.collect::<String>(),
        frame::kernel(KERNEL, &parameters, &body)
    )
}

pub fn run(program: &Program, device: &mut dyn Device, report: &mut Report) {
    let mut memory: Vec<u8> = program.memory_before.iter().flat_map(|w| w.to_le_bytes()).collect();
    memory.resize(4 * MEMORY_WORDS, 0);
    let mut arguments = frame::arguments(4 * program.outputs * program.threads().count(), memory);
    arguments.extend(program.parameters.iter().map(|(_, value)| Argument::Value(value.clone())));
    let mut launch = Launch {
        ptx: ptx(program),
        kernels: program.earlier_body.iter().map(|_| EARLIER).chain([KERNEL]).collect(),
        grid: program.grid,
        block: program.block,
        dynamic_shared_bytes: program.dynamic_shared_bytes,
        arguments,
        variables: program.host_writes.clone(),
    };
    let verdict = report.case(&program.name);
    match (device.run(&mut launch), program.error) {
        (Ok(()), None) => {}
        (Err(message), Some(error)) if message.contains(error) => return,
        (Err(message), _) => return verdict.fail_with(&message),
        (Ok(()), Some(error)) => return verdict.fail_with(&format!("ran, expected {error}")),
    }

    let words = |buffer: usize| {
        let (chunks, _) = launch.arguments[buffer].bytes().as_chunks();
        chunks.iter().map(|&word| u64::from(u32::from_le_bytes(word)))
    };
    let mut results = words(RESULTS);
    for thread in program.threads() {
        for (n, (expected, got)) in zip((program.expected)(thread), &mut results).enumerate() {
            let place = || format!("thread {}: out{n}", thread.id);
            verdict.check(place, got, &u64::from(expected).into());
        }
    }
    for (n, (&expected, got)) in zip(&program.memory_after, words(MEMORY)).enumerate() {
        verdict.check(|| format!("memory[{n}]"), got, &u64::from(expected).into());
    }
}
