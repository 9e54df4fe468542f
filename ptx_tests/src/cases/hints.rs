//! Instructions that change nothing that one thread can see: cache hints, fences and events.

use itertools::iproduct;

use crate::form::Form;
use crate::types::B64;

/// For an access with these modifiers: a statement that makes its policy, and its last operand.
pub fn policy_for(modifiers: &str) -> (&'static str, &'static str) {
    match modifiers.contains("cache_hint") {
        true => ("createpolicy.fractional.L2::evict_last.b64 %rd7; ", ", %rd7"),
        false => ("", ""),
    }
}

pub fn forms() -> Vec<Form> {
    let statements = [prefetches(), policies(), fences(), others()].concat();
    statements.iter().map(|statement| between_accesses(statement).brief()).collect()
}

/// `%rd0` is the generic address of the cell, and `%rd1` the start of its line of cache.
fn between_accesses(statement: &str) -> Form {
    let text = format!(
        "cvta.global.u64 %rd0, %global_cell; and.b64 %rd1, %global_cell, -128; \
         st.global.b64 [%global_cell], $a; {statement}; ld.global.b64 $d, [%global_cell_alias]"
    );
    Form::statements(text, &[B64], &[B64], |[a, ..]| [a]).called(statement)
}

fn prefetches() -> Vec<String> {
    let places = [("", "%rd0"), (".global", "%global_cell"), (".local", "%local_cell")];
    let levels = iproduct!(places, [".L1", ".L2"]);
    let priorities = iproduct!([places[0], places[1]], [".L2::evict_last", ".L2::evict_normal"]);
    let others = [
        "prefetchu.L1 [%memory]",
        "cvta.const.u64 %rd2, fixed_const; prefetch.tensormap [%rd2]",
        "prefetch.const.tensormap [fixed_const]",
        "prefetch.param.tensormap [fixed_param]",
    ];
    (levels.chain(priorities))
        .map(|((space, address), level)| format!("prefetch{space}{level} [{address}]"))
        .chain(others.map(String::from))
        .collect()
}

fn policies() -> Vec<String> {
    let priorities = iproduct!(
        ["last", "normal", "first", "unchanged"],
        ["", ".L2::evict_first", ".L2::evict_unchanged"]
    );
    let kinds = [
        ("range", ", [%rd0], 1024, 4096"),
        ("range.global", ", [%global_cell], 16, 16"),
        ("fractional", ", 0.5"),
    ];
    let made = iproduct!(kinds, priorities).map(|((kind, operands), (primary, secondary))| {
        format!("createpolicy.{kind}.L2::evict_{primary}{secondary}.b64 %rd7{operands}")
    });
    // The property is `cudaAccessPropertyNormal`, as libcu++ encodes it.
    let converted = "mov.b64 %rd6, 0x10f0000000000000; createpolicy.cvt.L2.b64 %rd7, %rd6";
    made.chain([converted.to_owned()])
        .map(|create| {
            format!(
                "{create}; ld.global.L2::cache_hint.b64 %rd2, [%global_cell_alias], %rd7; \
                 st.global.L2::cache_hint.b64 [%global_cell], %rd2, %rd7"
            )
        })
        .collect()
}

fn fences() -> Vec<String> {
    let ordinary = iproduct!(
        ["", ".sc", ".acq_rel", ".acquire", ".release"],
        [".cta", ".cluster", ".gpu", ".sys"]
    )
    .map(|(semantics, scope)| format!("fence{semantics}{scope}"));
    let others =
        ["membar.cta", "membar.gl", "membar.sys", "fence.proxy.alias", "membar.proxy.alias"];
    ordinary.chain(others.map(String::from)).collect()
}

fn others() -> Vec<String> {
    let statements = [
        "applypriority.global.L2::evict_normal [%rd1], 128",
        "cvta.global.u64 %rd1, %rd1; applypriority.L2::evict_normal [%rd1], 128",
        "griddepcontrol.wait",
        "griddepcontrol.launch_dependents",
        "pmevent 7",
        "pmevent.mask 0xff",
        "nanosleep.u32 20",
        "nanosleep.u32 %lane",
        "setp.ne.u64 %p0, %zero, 0; @%p0 brkpt",
    ];
    statements.map(String::from).into()
}
