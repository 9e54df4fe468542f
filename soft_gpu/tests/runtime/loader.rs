//! Code objects that ROCm would refuse: built wrongly, or damaged afterwards.

use object::{Object, ObjectSection, ObjectSymbol};

use crate::{module, run_scenario};

const BAD_FILE: &str = "hipErrorInvalidKernelFile";
const OTHER_GPU: &str = "hipErrorNoBinaryForGpu";

#[track_caller]
fn assert_refused(image: &[u8], status: &str, cause: &str) {
    run_scenario("print_load_status", image).assert_stdout_has(status).assert_stderr_has(cause);
}

fn patched(offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut image = module(&[]);
    image[offset..][..bytes.len()].copy_from_slice(bytes);
    image
}

/// Overwrites the first occurrence of `old`.
fn replaced(old: &[u8], new: &[u8]) -> Vec<u8> {
    patched(module(&[]).windows(old.len()).position(|window| window == old).unwrap(), new)
}

fn section_offset(name: &str) -> usize {
    let image = module(&[]);
    let file = object::File::parse(&*image).unwrap();
    file.section_by_name(name).unwrap().file_range().unwrap().0 as usize
}

#[test]
fn versions_4_to_6_load_and_run() {
    for version in 4..=6 {
        let image = module(&[&format!("-mcode-object-version={version}")]);
        run_scenario("arguments_come_in_exactly_one_of_two_forms", &image);
    }
}

#[test]
fn other_formats_are_refused() {
    assert_refused(b".version 8.0\0", "hipErrorInvalidImage", "neither a 64-bit ELF file");
    let empty_bundle = b"__CLANG_OFFLOAD_BUNDLE__\0\0\0\0\0\0\0\0";
    assert_refused(empty_bundle, OTHER_GPU, "no entry for gfx1100");
}

#[test]
fn other_targets_are_refused() {
    assert_refused(&module(&["-mcpu=gfx1101"]), OTHER_GPU, "another processor");
    assert_refused(&patched(49, &[3]), OTHER_GPU, "e_flags 0x341");
    assert_refused(&patched(18, &[62]), OTHER_GPU, "not for AMDGPU");
    assert_refused(&patched(7, &[0]), OTHER_GPU, "not for AMDGPU under HSA");
    assert_refused(&patched(8, &[5]), BAD_FILE, "ABI version is 5");
    assert_refused(&module(&["-mwavefrontsize64"]), BAD_FILE, "64 lanes");
}

#[test]
fn an_object_must_be_linked_complete_and_unstripped() {
    assert_refused(&module(&["-c"]), BAD_FILE, "not linked");
    assert_refused(&module(&["-Wl,--strip-all"]), BAD_FILE, "no `.symtab`");
    assert_refused(&patched(60, &[0, 0]), BAD_FILE, "no section headers");
    let importer = module(&["-DIMPORT", "-Wl,-z,undefs"]);
    assert_refused(&importer, BAD_FILE, "`imported` is undefined");
}

#[test]
fn a_relocation_must_be_of_a_known_type_and_inside_the_image() {
    const R_AMDGPU_REL64: u8 = 5;
    let relocation = section_offset(".rela.dyn");
    assert_refused(&patched(relocation + 8, &[R_AMDGPU_REL64]), BAD_FILE, "does not apply");
    assert_refused(&patched(relocation + 3, &[1]), BAD_FILE, "a relocation lies outside");
}

#[test]
fn the_metadata_must_be_complete_and_agree_with_the_object() {
    let refusals: [(&[u8], &[u8], &str); 6] = [
        (b"AMDGPU\0", b"X", "metadata note"),
        (b".sgpr_count", b"_", "missing field `.sgpr_count`"),
        (b"by_value", b"by_magic", "unknown variant `by_magic`"),
        (b"amdhsa--gfx1100", b"amdhsa--gfx1101", "its header contradicts"),
        (b"idle.kd", b"odle", "kernel `idle` has no exported descriptor"),
        (
            b".max_flat_workgroup_size\x40",
            b".max_flat_workgroup_size\0",
            "`tiled` has an impossible",
        ),
    ];
    for (old, new, cause) in refusals {
        assert_refused(&replaced(old, new), BAD_FILE, cause);
    }
}

#[test]
fn a_descriptor_must_point_at_aligned_code() {
    let image = module(&[]);
    let file = object::File::parse(&*image).unwrap();
    // The descriptors are in the first segment, whose addresses are offsets in the file.
    let entry_offset = file.symbol_by_name("idle.kd").unwrap().address() as usize + 16;
    assert_refused(
        &patched(entry_offset, &[image[entry_offset] + 4]),
        BAD_FILE,
        "misaligned entry point",
    );
    assert_refused(&patched(entry_offset + 3, &[1]), BAD_FILE, "entry point outside the code");
}
