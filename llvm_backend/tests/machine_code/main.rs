//! Properties of the generated code that running it on the software GPU would not show.

mod matrices;
mod processors;

use kernel_abi::{CompileError, Slot, Variant};
use llvm_backend::{Stage, Target};
use ptx_ir::ir::Module;

fn module(declarations: &str, body: &str) -> Module {
    let text = format!(
        ".version 8.0 .target sm_86 .address_size 64 {declarations}
         .entry k(.param .u64 out, .param .u32 n) {{
             .reg .pred %p; .reg .b32 %r<4>; .reg .b64 %out, %rd<4>; .reg .f32 %f;
             ld.param.u64 %out, [out]; ld.param.u32 %r0, [n];
             {body}
         }}"
    );
    ptx_ir::translate_for(target().options(Variant::default()), "test.ptx", &text, "k").unwrap()
}

fn target() -> &'static Target {
    Target::named("gfx1100").unwrap()
}

fn assembly(declarations: &str, body: &str) -> String {
    let text = llvm_backend::generate(&module(declarations, body), target(), Stage::Assembly);
    String::from_utf8(text.unwrap()).unwrap()
}

/// From a label to the first branch that leads back.
fn inner_loop(text: &str) -> &str {
    let closed = text.match_indices("s_cbranch").find_map(|(at, _)| {
        let label = text[at..].split_whitespace().nth(1)?;
        Some(text[..at].split_once(&format!("\n{label}:"))?.1)
    });
    closed.expect(text)
}

#[track_caller]
fn assert_has(text: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|part| assert!(text.contains(part), "no {part} in\n{text}"));
    absent.iter().for_each(|part| assert!(!text.contains(part), "{part} in\n{text}"));
}

#[test]
fn generic_accesses_of_known_origin_use_their_own_space() {
    let text = assembly(
        ".shared .b32 tile[64]; .const .b32 scale;",
        "mov.u32 %r1, %tid.x; mul.wide.u32 %rd1, %r1, 4;
         cvta.shared.u64 %rd2, tile; add.s64 %rd2, %rd2, %rd1;
         cvta.const.u64 %rd3, scale; ld.b32 %r2, [%rd3]; st.b32 [%rd2], %r2; bar.sync 0;
         ld.b32 %r3, [%rd2+4]; add.s64 %rd1, %out, %rd1; st.b32 [%rd1], %r3;",
    );
    assert_has(
        &text,
        &["s_load_b32", "ds_store_b32", "ds_load_b32", "global_store_b32"],
        &["flat_load", "flat_store", "global_load"],
    );
}

#[test]
fn a_local_array_and_call_parameters_need_no_stack() {
    let text = assembly(
        ".func (.param .b32 r) id(.param .b32 x) { .reg .b32 v; ld.param.b32 v, [x]; st.param.b32 [r], v; }",
        ".local .align 8 .b8 depot[16]; mov.u64 %rd1, depot; cvta.local.u64 %rd2, %rd1;
         st.b32 [%rd2+4], %r0; ld.local.b32 %r1, [%rd1+4];
         { .param .b32 a, r; st.param.b32 [a], %r1; call (r), id, (a); ld.param.b32 %r2, [r]; }
         st.global.b32 [%out], %r2;",
    );
    assert_has(&text, &[".private_segment_fixed_size: 0"], &["scratch_store", "s_swappc"]);
}

#[test]
fn a_small_local_array_that_is_indexed_needs_no_stack() {
    let text = assembly(
        "",
        ".local .align 16 .b8 depot[512]; mov.u64 %rd1, depot; mov.u32 %r1, %tid.x;
         st.local.v4.b32 [%rd1+64], {%r0, %r1, 5, %r0}; and.b32 %r1, %r1, 3;
         mad.wide.u32 %rd1, %r1, 4, %rd1; ld.local.b32 %r2, [%rd1+64]; st.global.b32 [%out], %r2;",
    );
    assert_has(&text, &[".private_segment_fixed_size: 0"], &["scratch_store", "ds_store"]);
}

#[test]
fn an_access_takes_a_scalar_base_an_offset_and_an_immediate() {
    let text = assembly(
        "",
        "mov.u32 %r1, %tid.x; mad.wide.u32 %rd1, %r1, 4, %out; mad.wide.u32 %rd1, %r0, 64, %rd1;
         st.global.b32 [%rd1+48], %r1;",
    );
    let store = text.lines().find(|line| line.contains("global_store_b32")).unwrap();
    assert_has(store, &["s[", "offset:48"], &["v["]);
}

#[test]
fn a_fixed_shuffle_does_not_go_through_shared_memory() {
    for (distance, instruction) in [(1, "row_xmask:1"), (8, "row_xmask:8"), (16, "v_permlanex16")] {
        let body = format!(
            "mov.u32 %r1, %tid.x; shfl.sync.bfly.b32 %r2, %r1, {distance}, 31, -1;
             st.global.b32 [%out], %r2;"
        );
        assert_has(&assembly("", &body), &[instruction], &["ds_bpermute"]);
    }
}

#[test]
fn neighbouring_stores_merge_unless_a_very_long_block_is_cut_between_them() {
    let after_stores = |count| {
        let earlier = "st.volatile.shared.b32 [word], %r0;".repeat(count);
        let pair = "st.global.b32 [%out], %r0; st.global.b32 [%out+4], %r0;";
        assembly(".shared .b32 word;", &(earlier + pair))
    };
    assert_has(&after_stores(126), &["global_store_b64"], &[]);
    assert_has(&after_stores(127), &[], &["global_store_b64"]);
}

#[test]
fn a_barrier_orders_memory_across_both_halves_of_a_workgroup_processor() {
    let text = assembly(
        "",
        "st.global.b32 [%out], %r0; bar.sync 0; ld.global.b32 %r1, [%out+4]; st.global.b32 [%out+8], %r1;",
    );
    let position = |part| text.find(part).unwrap_or_else(|| panic!("no {part} in\n{text}"));
    let steps = ["global_store", "s_waitcnt_vscnt", "s_barrier", "buffer_gl0_inv", "global_load"];
    assert!(steps.map(position).is_sorted(), "{text}");
}

#[test]
fn a_barrier_at_the_top_of_a_loop_waits_for_the_stores_at_its_end() {
    let text = assembly(
        ".shared .b32 tile[64];",
        "mov.u32 %r1, %tid.x; mov.u32 %r2, tile; mad.lo.u32 %r2, %r1, 4, %r2;
         mad.wide.u32 %rd1, %r1, 4, %out; st.global.b32 [%rd1], %r0; bar.sync 0;
         TOP: bar.sync 0; st.volatile.shared.b32 [%r2], %r0; st.global.b32 [%rd1], %r0;
         sub.u32 %r0, %r0, 1; setp.ne.u32 %p, %r0, 0; @%p bra TOP;",
    );
    let (before_barrier, _) = inner_loop(&text).split_once("s_barrier").unwrap();
    assert_has(before_barrier, &["lgkmcnt(0)", "s_waitcnt_vscnt"], &[]);
}

#[test]
fn a_vector_access_is_one_instruction_even_if_volatile() {
    let text = assembly(
        ".extern .shared .align 16 .b8 tile[];",
        "mov.u32 %r1, tile; add.u32 %r1, %r1, %r0; ld.shared.v4.u32 {%r0, %r1, %r2, %r3}, [%r1];
         st.volatile.global.v4.u32 [%out], {%r0, %r1, %r2, %r3};",
    );
    assert_has(&text, &["ds_load_b128", "global_store_b128"], &[]);
}

#[test]
fn dynamic_shared_memory_costs_no_addition_if_there_is_no_other() {
    let text = assembly(
        ".extern .shared .align 16 .b8 tile[];",
        "mov.u32 %r1, tile; st.global.u32 [%out], %r1; mov.u32 %r2, %tid.x;
         mad.lo.u32 %r1, %r2, 4, %r1;
         TOP: st.volatile.shared.b32 [%r1+64], %r2;
         sub.u32 %r0, %r0, 1; setp.ne.u32 %p, %r0, 0; @%p bra TOP;",
    );
    assert_has(inner_loop(&text), &["ds_store_b32", "offset:64"], &["v_add"]);
}

#[test]
fn a_bare_atomic_is_one_instruction_with_no_fence() {
    let text = assembly("", "atom.global.add.u32 %r1, [%out], %r0; st.global.u32 [%out+4], %r1;");
    assert_has(&text, &["global_atomic_add_u32"], &["buffer_gl", "s_waitcnt_vscnt", "cmpswap"]);
}

/// The software GPU has no caches, so it would not miss these.
#[test]
fn a_fence_reaches_the_caches_of_its_scope() {
    let around = |fence| {
        let load = "ld.volatile.global.b32 %r1, [%out+4]; st.global.b32 [%out+8], %r1;";
        assembly("", &format!("st.volatile.global.b32 [%out], %r0; {fence}; {load}"))
    };
    assert_has(&around("membar.cta"), &["buffer_gl0_inv"], &["buffer_gl1_inv"]);
    for fence in ["membar.gl", "membar.sys", "fence.acq_rel.gpu", "fence.cluster"] {
        assert_has(&around(fence), &["buffer_gl0_inv", "buffer_gl1_inv"], &[]);
    }
}

/// No fence invalidates the scalar cache.
#[test]
fn a_uniform_load_after_an_acquire_avoids_the_scalar_cache() {
    for acquire in ["bar.sync 0", "membar.gl", "ld.acquire.gpu.global.b32 %r2, [%out]"] {
        let body = format!("{acquire}; ld.global.b32 %r1, [%out+4]; st.global.b32 [%out+8], %r1;");
        let text = assembly("", &body);
        let mut loads = text.lines().filter(|line| line.contains("global_load_b32"));
        assert!(loads.any(|line| line.contains("offset:4")), "{text}");
    }
}

#[test]
fn a_kernel_asks_for_no_service_of_the_host() {
    let text = assembly(
        ".func f() { call f; bar.sync 0; }",
        "mov.u32 %r1, %ntid.x; st.global.b32 [%out], %r1; call f;",
    );
    assert_has(
        &text,
        &["hidden_group_size_x"],
        &["hidden_hostcall", "hidden_heap", "hidden_queue_ptr"],
    );
}

#[test]
fn a_division_of_small_values_does_not_take_the_inexact_shortcut() {
    for (ty, x, y) in [("u32", "%r1", "%r2"), ("u64", "%rd1", "%rd2"), ("u64", "%rd1", "3")] {
        let text = assembly(
            "",
            &format!(
                "and.b32 %r1, %r0, 0xffffff; shr.u32 %r2, %r0, 24; cvt.u64.u32 %rd1, %r1; cvt.u64.u32 %rd2, %r2;
                 div.{ty} {x}, {x}, {y}; st.global.{ty} [%out], {x};"
            ),
        );
        assert_has(&text, &["mul_hi"], &[]);
    }
}

#[test]
fn waits_in_a_row_share_their_registers() {
    let wait = |number| {
        format!(
            "{{ .reg .b32 a, b, c, d; ld.volatile.global.v4.u32 {{a, b, c, d}}, [%out+16];
             POLL{number}: atom.global.cas.b32 %r1, [%out], 0, 1;
             setp.ne.u32 %p, %r1, 0; @%p bra POLL{number};
             st.volatile.global.v4.u32 [%out+16], {{b, c, d, a}}; st.volatile.global.u32 [%out], 0; }}"
        )
    };
    let registers = |waits| {
        let text = assembly("", &(0..waits).map(wait).collect::<String>());
        let count = text.lines().find_map(|line| line.trim().strip_prefix(".vgpr_count:"));
        count.unwrap().trim().parse::<u32>().unwrap()
    };
    let (few, many) = (registers(2), registers(20));
    assert!(many <= few + 8, "{few} registers for 2 waits, and {many} for 20");
}

#[test]
fn a_long_run_of_exits_spills_no_lane_masks() {
    let step = |number| {
        format!("setp.eq.u32 %p, %r1, {number}; @%p bra END; mad.lo.u32 %r1, %r1, %r0, 3;")
    };
    let steps: String = (0..300).map(step).collect();
    let body = format!("mov.u32 %r1, %tid.x; {steps} END: st.global.u32 [%out], %r1;");
    assert_has(&assembly("", &body), &[".sgpr_spill_count: 0"], &[]);
}

/// Linking resets LLVM's options, one of which keeps each lane's addition apart.
#[test]
fn a_kernel_compiles_the_same_after_a_link() {
    let module = module(
        ".shared .f32 sum;",
        "atom.shared.add.f32 %f, [sum], 1.0; st.global.f32 [%out], %f;",
    );
    let first = llvm_backend::compile(&module, target()).unwrap();
    assert_eq!(llvm_backend::compile(&module, target()).unwrap(), first);
    let text = llvm_backend::generate(&module, target(), Stage::Assembly).unwrap();
    assert_has(&String::from_utf8(text).unwrap(), &["ds_add_rtn_f32"], &["v_mbcnt"]);
}

#[test]
fn the_driver_is_told_the_kernels_needs() {
    let module = module(
        ".global .u32 counter; .global .u32 unused; .shared .b8 tile[100]; .extern .shared .b8 more[];",
        "st.shared.u8 [tile], %r0; st.shared.u8 [more], %r0; bar.sync 0;
         mov.u32 %r2, tile; add.u32 %r2, %r2, %r0; ld.shared.u8 %r1, [%r2];
         st.global.u32 [counter], %r1; setp.eq.u32 %p, %r0, 0; @%p trap;",
    );
    let kernel = llvm_backend::compile(&module, target()).unwrap();
    assert_eq!(kernel.shared_bytes, 112, "static memory, padded to the dynamic part");
    assert_eq!(kernel.signature.argument_bytes, 12);
    assert_eq!(
        kernel.address_table.unwrap().slots,
        [Slot::Variable("counter".into()), Slot::Status]
    );
}

#[test]
fn a_kernel_that_needs_more_than_the_gpu_has_is_refused() {
    let touch = "cvt.u64.u32 %rd1, %r0; cvta.shared.u64 %rd2, a; st.global.u64 [%out], %rd2;
                 cvta.shared.u64 %rd2, b; st.global.u64 [%out+8], %rd2;";
    for (declarations, body, cause) in [
        (".shared .b8 a[70000], b[4];", touch, "70004 bytes of shared memory"),
        (".shared .b8 a[40000], b[40000];", touch, "80000"),
        ("", ".local .b8 big[300000];", "300000 bytes of local memory"),
    ] {
        let error = llvm_backend::compile(&module(declarations, body), target()).unwrap_err();
        assert!(matches!(&error, CompileError::Refused(text) if text.contains(cause)), "{error}");
    }
}
