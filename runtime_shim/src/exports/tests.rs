//! Holds the declarations of the entry points against NVIDIA's headers, and the manual against them.

use std::collections::BTreeSet;
use std::{env, fs};

use super::{EntryPoint, GROUPS, implemented, unsupported};
use crate::edge::header::assert_all;

#[test]
fn every_signature_is_that_of_the_header() {
    assert_all(implemented().flat_map(|entry| {
        let function = format!("PFN_{}_v{}", entry.name(), entry.since);
        let mut conditions = vec![format!("count<{function}> == {}", entry.parameters.len())];
        for (index, parameter) in entry.parameters.iter().enumerate() {
            let ty = format!("At<{function}, {index}>");
            conditions.push(format!("sizeof({ty}) == {}", parameter.size));
            conditions.push(format!("std::is_floating_point_v<{ty}> == {}", parameter.is_float));
            conditions.extend(parameter.pointee.map(|size| format!("points_to<{ty}>({size})")));
        }
        conditions
    }));
}

fn exports<'a>(entries: impl Iterator<Item = &'a EntryPoint>) -> usize {
    entries.map(|entry| 1 + usize::from(entry.per_thread.is_some())).sum()
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: BTreeSet<_> = names.collect();
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_manual_lists_what_is_implemented() {
    let (done, missing) = (exports(implemented()), exports(unsupported::ENTRY_POINTS.iter()));
    assert!(done >= 350, "only {done} exports are implemented");
    let mut page = format!(
        "# Driver calls\n\n\
         <!-- Generated from the declarations by `UPDATE_DOCS=1 cargo test -p runtime_shim`. -->\n\n\
         The driver API has {} exports, counting each version of a function and its per-thread twin, and\n\
         cuprous implements {done}. [The driver library](driver.md) says where they differ from NVIDIA's.\n\n\
         | Group | Exports | Functions |\n|---|---|---|\n",
        done + missing
    );
    for (title, modules) in GROUPS {
        let entries = || modules.iter().copied().flatten();
        let names = listed(entries().map(EntryPoint::name));
        page += &format!("| {title} | {} | {names} |\n", exports(entries()));
    }
    let is_partly_done = |entry: &&EntryPoint| implemented().any(|it| it.name() == entry.name());
    let (old, absent): (Vec<_>, Vec<_>) =
        unsupported::ENTRY_POINTS.iter().partition(is_partly_done);
    page += &format!(
        "\n## Not implemented\n\n\
         Each of these says its name once, and returns `CUDA_ERROR_NOT_SUPPORTED`.\n\n{}\n\n\
         So do the debugger's entry points, and these first versions with 32-bit addresses and sizes:\n\n{}\n",
        listed(absent.into_iter().map(EntryPoint::name)),
        listed(old.into_iter().map(|entry| entry.symbol)),
    );

    let path = test_support::workspace_dir().join("docs/driver-calls.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(&path).is_ok_and(|text| text == page),
        "{path:?} is stale: see its top"
    );
}
