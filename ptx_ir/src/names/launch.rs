//! The directives that say how a kernel may be launched.

use kernel_abi::Signature;
use ptx_parser::ast;

use crate::refusal::{Result, invalid, unsupported};

const MOST_THREADS: u32 = 1024;

/// Directives that only guide NVIDIA's register allocator or optimiser.
const HINTS: [&str; 4] = ["maxnreg", "minnctapersm", "maxnctapersm", "pragma"];

/// A signature with the kernel's bounds on its block, and no parameters yet.
pub(super) fn bounds(kernel: &ast::Function) -> Result<Signature> {
    let mut signature = Signature { max_threads_per_block: MOST_THREADS, ..Signature::default() };
    for directive in &kernel.directives {
        let (ast::Directive { name, values }, span) = (&directive.value, directive.span);
        if HINTS.contains(name) {
            continue;
        }
        if !["maxntid", "reqntid"].contains(name) {
            return Err(unsupported(span, format!("the directive `.{name}`")));
        }
        if !(1..=3).contains(&values.len()) || values.contains(&0) {
            return Err(invalid(span, format!("`.{name}` takes one to three positive numbers")));
        }
        let threads = values.iter().fold(1, |product: u64, &size| product.saturating_mul(size));
        if *name == "reqntid" {
            if threads > MOST_THREADS.into() {
                return Err(invalid(span, format!("a block has at most {MOST_THREADS} threads")));
            }
            let size = |axis| values.get(axis).map_or(1, |&size| size as u32);
            signature.required_block = Some(std::array::from_fn(size));
        }
        signature.max_threads_per_block =
            threads.min(signature.max_threads_per_block.into()) as u32;
    }
    Ok(signature)
}
