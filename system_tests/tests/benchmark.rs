//! Holds the generated code to its recorded size, and to clang's native HIP build.
//!
//! `UPDATE_EXPECT=1 cargo test -p system_tests --test benchmark` records the present counts.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::{env, fs};

use test_support::benchmark::{self, Kernel};
use test_support::{soft_gpu_library, workspace_dir};

static KERNELS: LazyLock<Vec<Kernel>> = LazyLock::new(benchmark::count);

/// How far a count may be from its record. A gain must be recorded too, or it could be lost unseen.
const LEEWAY: f64 = 0.03;

#[test]
fn each_kernel_executes_its_recorded_instructions() {
    let path = workspace_dir().join("system_tests/benchmark/counts.json");
    let counts: BTreeMap<_, _> =
        KERNELS.iter().map(|kernel| (kernel.name.clone(), kernel.ours.wave_instructions)).collect();
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&path, serde_json::to_string_pretty(&counts).unwrap() + "\n").unwrap();
    }
    let recorded: BTreeMap<String, u64> =
        serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap();
    let advice = "if that is intended, run this test with UPDATE_EXPECT=1";
    assert!(counts.keys().eq(recorded.keys()), "the kernels have changed; {advice}");
    let changes: String = (counts.iter().zip(recorded.values()))
        .filter(|&((_, &now), &before)| (now as f64 / before as f64 - 1.0).abs() >= LEEWAY)
        .map(|((name, now), before)| format!("{name} executes {now}, not {before}\n"))
        .collect();
    assert!(changes.is_empty(), "{changes}{advice}");
}

#[test]
fn no_kernel_has_lower_occupancy_than_native_or_alone_needs_scratch_or_flat_accesses() {
    for Kernel { name, ours, native } in KERNELS.iter() {
        let registers = ours.vector_registers;
        assert!(ours.occupancy() >= native.occupancy(), "{name} takes {registers} registers");
        assert!(ours.scratch_bytes == 0 || native.scratch_bytes > 0, "{name} needs scratch");
        assert!(ours.flat_accesses() == 0 || native.flat_accesses() > 0, "{name} has `flat_`");
    }
}

/// The software GPU stands in for AMD's library. What the times are does not matter here.
#[test]
fn the_kernels_can_be_timed_on_a_hip_library() {
    let times = benchmark::time(soft_gpu_library(), 2, 2);
    let counted = |name| KERNELS.iter().any(|kernel| kernel.name == name);
    assert!(times.len() >= 12 && times.iter().all(|(name, _)| counted(name.as_str())), "{times:?}");
}
