//! Reports on whole modules.

use ptx_ir::check::{Report, translate_all, validate};

fn module(items: &str) -> String {
    format!(".version 8.0\n.target sm_75\n.address_size 64\n{items}")
}

/// Each kernel with the messages of its faults.
fn verdicts(report: &Report) -> Vec<String> {
    let verdict = |kernel: &ptx_ir::check::Verdict| {
        let messages: Vec<_> =
            kernel.faults.iter().map(|&fault| &*report.faults[fault].message).collect();
        format!("{}: {}", kernel.name, messages.join("; "))
    };
    report.kernels.iter().map(verdict).collect()
}

fn rendered(items: &str) -> String {
    let text = module(items);
    ptx_parser::render(&validate(&text).faults, "test.ptx", &text)
}

#[test]
fn a_fault_breaks_only_the_kernels_that_reach_it() {
    let text = module(
        ".global .u2 odd; .func bad_header(.param .u24 x) {} .func bad_body() { nop; }
         .func uncalled() { bra nowhere; }
         .entry a() { call bad_header, (1); } .entry b() { call bad_body; } .entry c() { ret; }
         .entry d() { .reg .b64 r; mov.u64 r, odd; } .entry e(.param) {}",
    );
    let report = translate_all(&text, |_| Ok(()));
    assert_eq!(
        verdicts(&report),
        [
            "a: expected a type",
            "b: unrecognized statement: unknown instruction `nop`",
            "c: ",
            "d: expected a type",
            "e: expected a type",
        ]
    );
    assert_eq!(report.faults.len(), 5, "{report:?}");

    let index = ptx_ir::index::ModuleIndex::new("test.ptx", text).unwrap();
    for kernel in &report.kernels {
        let excerpt = index.excerpt(&kernel.name).unwrap().to_ptx();
        let outcome = ptx_ir::translate("test.ptx", &excerpt, &kernel.name);
        assert_eq!(outcome.is_ok(), kernel.faults.is_empty(), "the driver differs on {kernel:?}");
    }
}

#[test]
fn what_declares_no_name_breaks_the_whole_module() {
    let text = module(".frobnicate 3; .entry k() { ret; }");
    assert_eq!(verdicts(&validate(&text)), ["k: expected a declaration"]);
    assert!(ptx_ir::index::ModuleIndex::new("test.ptx", text).is_err());
}

#[test]
fn valid_ptx_that_is_not_translated_is_a_fault_only_for_translation() {
    let text =
        module(".entry k() { .reg .b32 r; mov.u32 r, %clusterid.x; barrier.cluster.arrive; }");
    assert_eq!(validate(&text).faults, []);
    assert_eq!(translate_all(&text, |_| Ok(())).kernels[0].faults.len(), 2);
}

#[test]
fn the_judge_may_refuse_a_kernel() {
    let report = translate_all(&module(".entry k() {}"), |_| Err("too large".to_owned()));
    assert_eq!(verdicts(&report), ["k: the kernel does not fit the GPU: too large"]);
}

#[test]
fn one_run_reports_faults_of_every_stage() {
    insta::assert_snapshot!(rendered(
        ".global .u8 table[2] = {1, 2, 3};
.func f(.param .b64 x) {}
.func f() {}
.func g(.param .b64 x) {}
.entry k() {
.reg .b32 %r<4>, total;
.reg .b33 odd;
mov.b32 odd, 1;
ad.s32 %r1, %r1, 1;
add.s32 totl, %r1, 1;
add.s32 %r4, %r1, 1;
add.s32 r1, %r1, 1;
mov.u32 %r1, %tidd.x;
call g, (%r1);
lop3.b32 %r1, %r1, %r1, %r1, %r1;
}"
    ));
}

#[test]
fn scopes_nest_up_to_the_limit() {
    let nested =
        |depth| rendered(&format!(".entry k() {{ {} {} }}", "{".repeat(depth), "}".repeat(depth)));
    assert_eq!(nested(256), "");
    assert!(nested(257).contains("deeper than the limit of 256"));
    assert!(nested(100_000).contains("deeper than the limit of 256"));
}

#[test]
fn initialised_shared_memory_and_wide_atomics_are_refused_by_name() {
    let text = module(
        ".shared .u32 s = 1; .entry a() { .reg .b32 r; ld.shared.u32 r, [s]; }
         .entry b() { .reg .b128 q; .reg .b64 p; atom.cas.b128 q, [p], q, q; }",
    );
    let verdicts = verdicts(&translate_all(&text, |_| Ok(())));
    assert!(verdicts[0].contains("initialised") && verdicts[1].contains("b128"), "{verdicts:?}");
}
