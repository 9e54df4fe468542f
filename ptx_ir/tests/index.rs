//! What the driver learns of a module without translating it.

use ptx_ir::index::{AddressPatch, Contents, ModuleIndex, Run};

const HEADER: &str = ".version 8.0\n.target sm_86\n.address_size 64\n";

fn index(items: &str) -> ModuleIndex {
    ModuleIndex::new("test.ptx", format!("{HEADER}{items}")).unwrap()
}

fn last_contents(items: &str) -> Result<Contents, String> {
    index(items).variables().last().unwrap().contents.clone().map_err(|refusal| refusal.to_string())
}

#[test]
fn kernels_are_listed_though_their_bodies_are_broken() {
    let index = index(".entry b() { nonsense } .func f() {} .entry declared(); .entry a() {}");
    assert_eq!(index.kernels().collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(index.target_sm(), 86);
    assert!(index.excerpt("f").is_none());
}

#[test]
fn an_excerpt_has_what_its_kernel_reaches_and_no_more() {
    let index = index(
        ".global .u32 far; .global .u64 near = far; .global .u32 unused;
         .func f(); .entry other() { call f; }
         .entry k() { call f; } .func f() { ld.global.u64 %rd1, [near]; }",
    );
    let excerpt = index.excerpt("k").unwrap();
    assert_eq!(
        excerpt.pieces().skip(1).collect::<Vec<_>>(),
        [
            ".global .u32 far;",
            ".global .u64 near = far;",
            ".func f();",
            ".entry k() { call f; }",
            ".func f() { ld.global.u64 %rd1, [near]; }",
        ]
    );
}

#[test]
fn an_excerpt_keeps_lines_and_columns() {
    let index = index(".entry other() {\n}\n\n.global .u32 unused; .entry k() { oops; }");
    let refusal =
        ptx_ir::translate("test.ptx", &index.excerpt("k").unwrap().to_ptx(), "k").unwrap_err();
    assert!(refusal.to_string().contains("test.ptx:7:35"), "{refusal}");
}

#[test]
fn initial_values_are_laid_out_as_in_c() {
    for (declaration, size, bytes) in [
        (".global .s16 v = -3;", 2, &[0xfd, 0xff][..]),
        (".const .b8 v[8] = {1, 2};", 8, &[1, 2]),
        (".global .u8 v[] = {1, 2, 3};", 3, &[1, 2, 3]),
        (".global .u8 v[2][3] = {{1}, {2, 3}};", 6, &[1, 0, 0, 2, 3]),
        (".global .v2 .u16 v = {1, 0x302};", 4, &[1, 0, 2, 3]),
        (".global .f32 v = 1.5;", 4, &[0, 0, 0xc0, 0x3f]),
        (".global .b8 v[16] = {};", 16, &[]),
    ] {
        assert_eq!(index(declaration).variables()[0].size, size, "{declaration}");
        let run = (!bytes.is_empty()).then(|| Run { offset: 0, bytes: bytes.to_vec() });
        assert_eq!(last_contents(declaration).unwrap().runs, run.as_slice(), "{declaration}");
    }
}

#[test]
fn the_zeros_between_initial_values_take_no_memory() {
    let items = ".global .b8 t; .global .u64 v[3][500000000] = {{1}, {}, {2, t+1}};";
    let run = |offset, words: &[u64]| Run {
        offset,
        bytes: words.iter().flat_map(|word| word.to_le_bytes()).collect(),
    };
    assert_eq!(
        last_contents(items).unwrap().resolve(|_| 0x7000),
        [run(0, &[1]), run(8_000_000_000, &[2, 0x7001])]
    );
}

#[test]
fn addresses_are_left_for_the_driver_whole_or_by_the_byte() {
    let patch =
        |offset, addend, bytes| AddressPatch { offset, variable: "t".into(), addend, bytes };
    let addresses =
        |declaration| last_contents(&format!(".global .b8 t[9]; {declaration}")).unwrap().addresses;
    assert_eq!(addresses(".global .u64 p[2] = {0, generic(t)+8};"), [patch(8, 8, 0..8)]);
    assert_eq!(
        addresses(".global .u8 p[3] = {7, 0xFF(t), 0xFF00(t)};"),
        [patch(1, 0, 0..1), patch(2, 0, 1..2)]
    );
}

#[test]
fn a_bad_initial_value_does_not_break_the_module() {
    for (declaration, cause) in [
        (".entry f() {} .global .u64 table = f;", "address of the kernel `f`"),
        (".global .u8 v[2] = {1, 2, 3};", "more than 2 initial values"),
        (".global .u64 p = missing;", "`missing` is not declared"),
        (".global .b64 v[4611686018427387904];", "larger than the limit"),
    ] {
        assert!(last_contents(declaration).unwrap_err().contains(cause), "{declaration}");
    }
}

#[test]
fn a_module_that_cannot_be_indexed_is_refused() {
    for (text, cause) in [
        (format!("{HEADER}.entry k() {{ ret;"), "never closed"),
        (".version 8.0 .target sm_75 .address_size 32".to_owned(), "without `.address_size 64`"),
    ] {
        let refusal = ModuleIndex::new("test.ptx", text).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
