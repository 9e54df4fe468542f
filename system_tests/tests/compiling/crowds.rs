//! Many that want the same kernels at the same moment.

use super::*;

const CROWD: usize = 64;
const ONCE_EACH: [&str; 4] = ["k0", "k1", "k2", "k3"];

#[test]
fn processes_on_one_empty_cache_compile_each_kernel_once() {
    let sandbox = Sandbox::new();
    let command = all_of(&sandbox, ONCE_EACH.len());
    // Each shell holds its program back until all have been started.
    let mut gated = under(&["sh", "-c", "read gate; exec \"$@\"", "sh"], &command);
    gated.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut programs: Vec<_> = (0..CROWD).map(|_| gated.spawn().unwrap()).collect();
    programs.iter_mut().for_each(|program| drop(program.stdin.take()));

    let outcomes = programs.into_iter().map(|program| program.wait_with_output().unwrap().into());
    let mut all: Vec<_> = outcomes.flat_map(|outcome| compiled(&outcome)).collect();
    all.sort();
    assert_eq!(all, ONCE_EACH);
}

#[test]
fn threads_with_a_module_each_compile_each_kernel_once() {
    let sandbox = Sandbox::new();
    let ptx = sandbox.write("module.ptx", module(0..ONCE_EACH.len()));
    let outcome = Outcome::of(&mut running(&sandbox, &ptx, ONCE_EACH.len(), CROWD));
    assert_eq!(compiled(&outcome), ONCE_EACH);
}
