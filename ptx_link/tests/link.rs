use ptx_link::{Error, Input, link};

const HEADER: &str = ".version 7.0\n.target sm_75\n.address_size 64\n";

fn linked(first: &str, second: &str) -> Result<String, Error> {
    let [first, second] = [first, second].map(|items| format!("{HEADER}{items}"));
    let text = link(&[Input { name: "a", text: &first }, Input { name: "b", text: &second }])?;
    let items = text.strip_prefix(HEADER).expect("the header comes first");
    Ok(items.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn private_names_stay_apart_and_mnemonics_stay_as_they_are() {
    let module = ".func add() { add.s32 %r, 1, 2; call add; }";
    assert_eq!(
        linked(module, module).unwrap(),
        format!("{module} .func add$linked1() {{ add.s32 %r, 1, 2; call add$linked1; }}")
    );
}

#[test]
fn a_private_name_does_not_answer_another_modules_reference() {
    assert_eq!(
        linked(".global .u32 x;", ".extern .global .u32 x;").unwrap(),
        ".global .u32 x$linked0; .extern .global .u32 x;"
    );
}

#[test]
fn a_visible_definition_beats_a_weak_one_and_the_largest_common_one_is_kept() {
    assert_eq!(
        linked(".weak .func f() { trap; }", ".visible .func f() { ret; }").unwrap(),
        ".visible .func f() { ret; }"
    );
    assert_eq!(
        linked(".common .global .u32 x[2];", ".common .global .u8 x[9];").unwrap(),
        ".common .global .u32 x$linked0[2]; .common .global .u8 x[9];"
    );
}

#[test]
fn two_visible_definitions_are_refused() {
    let module = ".visible .global .u32 x;";
    let refusal = linked(module, module).unwrap_err();
    assert_eq!(refusal.to_string(), "cannot link: `x` is defined in both a and b");
}

#[test]
fn source_files_keep_distinct_numbers() {
    assert_eq!(
        linked(".file 1 \"a.cu\"", ".func f() { .loc 1 7 3\nret; }\n.file 1 \"b.cu\"").unwrap(),
        ".file 1 \"a.cu\" .func f() { .loc 3 7 3 ret; } .file 3 \"b.cu\""
    );
}

#[test]
fn the_header_has_the_newest_version_and_target() {
    let newer_version = Input { name: "a", text: ".version 8.8 .target sm_52 .address_size 64" };
    let newer_target = Input { name: "b", text: ".version 8.0 .target sm_90a .address_size 64" };
    let text = link(&[newer_version, newer_target]).unwrap();
    assert_eq!(text.trim_end(), ".version 8.8\n.target sm_90a .address_size 64");
}

#[test]
fn a_declaration_must_suit_its_definition() {
    let definition = ".visible .global .u8 x[] = {1, 2, 3, 4};";
    for wrong in [".extern .shared .b8 x[];", ".extern .global .u32 x[2];"] {
        let refusal = linked(definition, wrong).unwrap_err().to_string();
        assert!(refusal.contains("cannot link b") && refusal.contains("`x`"), "{refusal}");
    }
    for right in [".extern .global .u64 x[];", ".extern .global .u32 x;"] {
        assert!(linked(definition, right).is_ok(), "{right}");
    }
}
