//! Runs a program and judges its words.

use std::iter::zip;
use std::rc::Rc;

use super::frame::{self, KERNEL, MEMORY, RESULTS};
use super::{Argument, Device, Launch};
use crate::expected::Expected;
use crate::program::Program;
use crate::recording::Words;
use crate::reference::Format;
use crate::report::Verdict;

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
    let images = format!(".align 8 .b8 images[{}]", 8 * program.images.len());
    let mut parameters: Vec<_> = program.parameters.iter().map(|(text, _)| text.as_str()).collect();
    parameters.extend((!program.images.is_empty()).then_some(images.as_str()));
    let earlier = program.earlier_body.iter().map(|body| frame::kernel(EARLIER, &parameters, body));
    let [x, y, z] = program.block;
    let directives =
        if program.requires_block { format!(" .reqntid {x}, {y}, {z}") } else { String::new() };
    format!(
        "{}{}\n{}{}",
        frame::header(program.target),
        program.declarations,
        earlier.collect::<String>(),
        frame::kernel_with(&directives, KERNEL, &parameters, &body)
    )
}

/// Returns the words, if the program ran to its end.
pub fn run(program: &Program, device: &mut dyn Device, verdict: &mut Verdict) -> Option<Words> {
    let mut memory: Vec<u8> = program.memory_before.iter().flat_map(|w| w.to_le_bytes()).collect();
    memory.resize(memory.len().max(4 * MEMORY_WORDS), 0);
    let mut arguments = frame::arguments(4 * program.outputs * program.threads().count(), memory);
    arguments.extend(program.parameters.iter().map(|(_, value)| Argument::Value(value.clone())));
    arguments
        .extend((!program.images.is_empty()).then(|| Argument::Images(program.images.clone())));
    let mut launch = Launch {
        ptx: ptx(program),
        kernels: program.earlier_body.iter().map(|_| EARLIER).chain([KERNEL]).collect(),
        grid: program.grid,
        block: program.block,
        dynamic_shared_bytes: program.dynamic_shared_bytes,
        arguments,
        placement: program.placement,
        variables: program.host_writes.clone(),
    };
    match (device.run(&mut launch), program.error) {
        (Err(message), _) if device.has_refused() => verdict.refuse(message),
        (Err(message), Some(error)) if message.contains(error) => verdict.count_as_right(1),
        (Err(message), _) => verdict.fail_with(&message),
        (Ok(()), Some(error)) => verdict.fail_with(&format!("ran, expected {error}")),
        (Ok(()), None) => {
            let after = match launch.arguments.last() {
                Some(Argument::Images(images)) => {
                    images.iter().flat_map(|it| it.levels.concat()).collect()
                }
                _ => launch.arguments[MEMORY].bytes().to_vec(),
            };
            let [results, mut memory] = [launch.arguments[RESULTS].bytes(), &after].map(|bytes| {
                bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect::<Vec<_>>()
            });
            memory.truncate(program.memory_after.len());
            let words = Words { results, memory };
            judge(program, &words, verdict);
            return Some(words);
        }
    }
    None
}

pub fn has_shape_of(program: &Program, words: &Words) -> bool {
    words.results.len() == program.outputs * program.threads().count()
        && words.memory.len() == program.memory_after.len()
}

pub fn judge(program: &Program, words: &Words, verdict: &mut Verdict) {
    for (thread, results) in zip(program.threads(), words.results.chunks(program.outputs)) {
        let words = (program.expected)(thread);
        for (n, (expected, &got)) in zip(allowed(program, &words), results).enumerate() {
            let place = || format!("thread {}: out{n}", thread.id);
            verdict.check(place, got.into(), &expected);
        }
    }
    let after: Vec<_> = program.memory_after.iter().map(|&word| u64::from(word).into()).collect();
    for (n, (expected, &got)) in zip(allowed(program, &after), &words.memory).enumerate() {
        verdict.check(|| format!("memory[{n}]"), got.into(), &expected);
    }
}

/// Among a product's sums, a NaN may be any NaN, and a zero that no rounding mode governs either.
fn allowed(program: &Program, words: &[Expected]) -> impl Iterator<Item = Expected> {
    let sum = |format: Format, bits: u64| match format.magnitude(bits) {
        0 => Expected::Bits(0).or(format.sign().into()),
        _ => Expected::float(format, bits),
    };
    let floats = program.floats;
    words.iter().enumerate().map(move |(n, word)| match (floats, word) {
        (Some(Format::F64), _) => match words.as_chunks().0.get(n / 2) {
            Some(&[Expected::Bits(low), Expected::Bits(high)])
                if Format::F64.is_nan(high << 32 | low) =>
            {
                // The high word of a quiet NaN is a NaN too.
                if n % 2 == 0 { Expected::Unspecified } else { Expected::Nan(Format::F32) }
            }
            _ => word.clone(),
        },
        (Some(Format::F32), &Expected::Bits(bits)) => sum(Format::F32, bits),
        (Some(half), &Expected::Bits(bits)) => {
            Expected::halves(sum(half, bits & 0xffff), sum(half, bits >> 16))
        }
        _ => word.clone(),
    })
}

/// The program, expecting these words wherever it allows only one.
pub fn held_to(program: &Program, words: &Words) -> Program {
    let (results, outputs) = (words.results.clone(), program.outputs);
    let own = program.expected.clone();
    Program {
        expected: Rc::new(move |thread| {
            let held = |(own, &word): (Expected, &u32)| match own {
                Expected::Bits(_) => Expected::Bits(word.into()),
                several => several,
            };
            zip(own(thread), &results[thread.id as usize * outputs..]).map(held).collect()
        }),
        memory_after: words.memory.clone(),
        ..program.clone()
    }
}
