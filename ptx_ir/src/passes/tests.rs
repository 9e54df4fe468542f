//! What each pass makes of a small kernel. `ptx_tests` proves the arithmetic; these show the shape.

use insta::assert_snapshot;

use crate::pipeline::show;

/// `body` as a kernel that has a pointer in `%out` and registers of each type.
fn kernel(body: &str) -> String {
    format!(
        ".entry k(.param .u64 out) {{
.reg .pred %p<4>; .reg .b32 %r<9>; .reg .b64 %out, %rd<9>; .reg .f32 %f<9>; .reg .f64 %fd<4>;
ld.param.u64 %out, [out];
{body}
}}"
    )
}

fn after(pass: &str, body: &str) -> String {
    show(pass, &kernel(body))
}

/// The f32 instructions in `body`, between a load of `%f1` and `%f2` and a store of `%f3`.
fn floats_after(pass: &str, body: &str) -> String {
    after(
        pass,
        &format!("ld.global.v2.f32 {{%f1, %f2}}, [%out];\n{body}\nst.global.f32 [%out], %f3;"),
    )
}

mod names {
    use super::*;

    #[test]
    fn each_scope_has_its_own_registers_and_labels() {
        assert_snapshot!(after(
            "names",
            "{ .reg .b64 %r1; again: mov.b64 %r1, 1; @%p1 bra again; }
             { again: mov.b32 %r1, 2; @!%p1 bra again; }"
        ));
    }

    #[test]
    fn a_vector_register_is_its_elements() {
        assert_snapshot!(after(
            "names",
            ".reg .v2 .f32 v; ld.global.v2.f32 v, [%out+8]; add.f32 %f1, v.x, v.g;"
        ));
    }

    #[test]
    fn a_jump_table_is_a_chain_of_branches() {
        assert_snapshot!(after(
            "names",
            "table: .branchtargets A, B, A; brx.idx %r1, table; A: mov.b32 %r2, 1; B: ret;"
        ));
    }

    #[test]
    fn every_fault_is_reported() {
        assert_snapshot!(after(
            "names",
            "add.s32 %r1, %r9, 1;
add.s32 %r1, %f1, 1;
mov.u32 %r1, %rd1;
mov.f32 %f1, 1;
mov.u32 %tid.x, %r1;
ld.global.v4.f32 {%f1, %f2}, [%out];
bra nowhere;
.reg .b32 twice, twice;
mov.u32 %r1, %clusterid.x;"
        ));
    }

    #[test]
    fn a_broken_function_breaks_only_its_callers() {
        let broken = ".func broken() { frobnicate; }\n";
        assert!(!show("names", &format!("{broken}{}", kernel(""))).contains("error"));
        assert_snapshot!(show("names", &format!("{broken}{}", kernel("call broken;"))));
    }

    #[test]
    fn a_huge_range_of_registers_costs_nothing() {
        let text = after("ssa", ".reg .b32 %x<4000000000>; st.global.b32 [%out], %x3999999999;");
        assert!(text.contains("store.align4 v2, unspecified"), "{text}");
    }
}

mod predication {
    use super::*;

    #[test]
    fn a_guard_is_a_branch_around_the_instruction() {
        assert_snapshot!(after(
            "predication",
            "@!%p1 ld.global.b32 %r1, [%out]; add.s32 %r2, %r1, 1;"
        ));
    }
}

mod reconvergence {
    use super::*;

    #[test]
    fn a_back_edge_after_a_meeting_point_gets_an_outer_header() {
        assert_snapshot!(after(
            "reconvergence",
            "again: @%p1 bra again; bar.sync 0; @%p2 bra again;"
        ));
    }
}

mod exits {
    use super::*;

    #[test]
    fn a_caller_returns_if_its_callee_has_exited() {
        assert_snapshot!(show(
            "exits",
            ".func f() { exit; } .func g() { call f; } .entry k() { call g; trap; }"
        ));
    }
}

mod lanes {
    use super::*;

    const SHUFFLE: &str = "shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;";
    const PARTIAL: &str = "shfl.sync.bfly.b32 %r1, %r1, 1, 31, %r5;";
    const LOCK: &str =
        "spin: atom.global.cas.b32 %r1, [%out], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra spin;";

    /// `%p1` differs between lanes, `%p2` between the rows of a block, and `%p3` between blocks.
    fn text(body: &str) -> String {
        let conditions = "mov.u32 %r2, %laneid; setp.lt.u32 %p1, %r2, 5;
            mov.u32 %r3, %tid.y; setp.lt.u32 %p2, %r3, 5;
            mov.u32 %r4, %ctaid.x; setp.lt.u32 %p3, %r4, 5;";
        after("lanes", &format!("{conditions} {body}"))
    }

    fn treatment(body: &str) -> &'static str {
        let text = text(body);
        assert!(!text.contains("error"), "{text}");
        match (text.contains("awaited"), text.contains("missed_lanes")) {
            (true, _) => "scheduled",
            (false, true) => "watched",
            (false, false) => "left alone",
        }
    }

    #[test]
    fn common_code_pays_nothing() {
        for body in [
            format!("{SHUFFLE} @%p1 ret; {SHUFFLE}"),
            format!("again: @%p1 bra again; {SHUFFLE}"),
            format!("again: {SHUFFLE} @%p1 st.global.b32 [%out], 1; bar.sync 0; @%p3 bra again;"),
            format!("@%p1 {SHUFFLE} bar.sync 0; {SHUFFLE}"),
            format!("@%p3 {SHUFFLE} @!%p3 {SHUFFLE}"),
            format!("vote.sync.ballot.b32 %r5, %p1, -1; @%p1 {PARTIAL} {SHUFFLE}"),
            format!("and.b32 %r6, %r2, 16; shl.b32 %r5, 0xffff, %r6; {PARTIAL} {PARTIAL}"),
            "again: @%p1 bra skip; activemask.b32 %r5; bar.warp.sync %r5; skip: @%p3 bra again;".into(),
            "@%p1 bra skip; spin: ld.volatile.global.u32 %r1, [%out]; setp.eq.u32 %p0, %r1, 0;
             @%p0 bra spin; skip: bar.sync 0; st.global.b32 [%out], 1;"
                .into(),
            "retry: mov.b32 %r5, %r1; add.s32 %r6, %r5, 3; atom.global.cas.b32 %r1, [%out], %r5, %r6;
             setp.ne.u32 %p0, %r1, %r5; @%p0 bra retry; st.global.b32 [%out], 1;"
                .into(),
        ] {
            assert_eq!(treatment(&body), "left alone", "{body}");
        }
    }

    #[test]
    fn a_branch_on_the_row_is_only_watched() {
        assert_eq!(treatment(&format!("@%p2 {SHUFFLE} {SHUFFLE}")), "watched");
        let on_warp = "mov.u32 %r5, WARP_SZ; mov.u32 %r6, %tid.x; div.s32 %r6, %r6, %r5; setp.eq.s32 %p0, %r6, 0;";
        assert_eq!(treatment(&format!("{on_warp} @%p0 {SHUFFLE} {SHUFFLE}")), "watched");
    }

    #[test]
    fn lanes_that_wait_for_each_other_are_scheduled() {
        for body in [
            format!("{LOCK} st.global.b32 [%out], 0;"),
            format!("again: @%p1 {SHUFFLE} @%p3 bra again;"),
            format!("again: {SHUFFLE} @%p1 bra again; {SHUFFLE}"),
        ] {
            assert_eq!(treatment(&body), "scheduled", "{body}");
        }
    }

    #[test]
    fn meetings_in_both_arms_go_to_one_hub() {
        assert_snapshot!(text("@%p1 bar.warp.sync -1; @!%p1 bar.warp.sync -1;"));
    }
}

mod parameters {
    use super::*;

    #[test]
    fn kernel_arguments_lie_at_their_alignment() {
        assert_snapshot!(show(
            "parameters",
            ".entry k(.param .u8 a, .param .align 16 .b8 s[20], .param .u64 .ptr .align 1 p) {}"
        ));
    }

    #[test]
    fn a_call_passes_integers_that_depend_on_size_alone() {
        let callee = ".func (.param .f32 r) f(.param .align 4 .b8 s[12], .reg .f64 x) { ret; }\n";
        let call = "{ .param .align 4 .b8 a[12]; .param .b32 r; call (r), f, (a, %fd1); }";
        assert_snapshot!(show("parameters", &format!("{callee}{}", kernel(call))));
    }

    #[test]
    fn a_call_must_match_its_callee() {
        let callee = ".func f(.param .b64 x) { ret; }\n";
        assert_snapshot!(show("parameters", &format!("{callee}{}", kernel("call f, (%r1);"))));
    }
}

mod instructions {
    use super::*;

    #[test]
    fn what_cannot_be_translated_is_refused_by_name() {
        assert_snapshot!(after(
            "instructions",
            "bar.sync 1, 48;
cvta.shared.u32 %r1, %r2;
ld.global.u32 %r1, [%r2];
st.param.u32 [out], %r1;
.shared .b32 cell; ld.global.u32 %r1, [cell];"
        ));
    }
}

mod ssa {
    use super::*;

    #[test]
    fn a_register_written_in_a_loop_is_a_phi() {
        assert_snapshot!(after(
            "ssa",
            "mov.b32 %r1, 0; again: add.s32 %r1, %r1, 1; setp.lt.s32 %p1, %r1, 9; @%p1 bra again;
             st.global.b32 [%out], %r1;"
        ));
    }
}

mod division {
    use super::*;

    #[test]
    fn a_quotient_is_an_estimate_and_newton_steps() {
        assert_snapshot!(floats_after("division", "div.rn.f32 %f3, %f1, %f2;"));
    }

    #[test]
    fn a_directed_root_corrects_the_nearest_one() {
        assert_snapshot!(floats_after("division", "sqrt.rp.f32 %f3, %f1;"));
    }
}

mod float_modes {
    use super::*;

    const FLUSHING: &str = "mul.ftz.f32 %f3, %f1, %f2; neg.ftz.f32 %f3, %f3;";

    #[test]
    fn the_wave_flushes_if_every_instruction_does() {
        assert_snapshot!(floats_after("float modes", FLUSHING));
    }

    #[test]
    fn one_instruction_that_keeps_subnormals_makes_the_rest_flush_by_hand() {
        assert_snapshot!(floats_after(
            "float modes",
            &format!("{FLUSHING} add.f32 %f3, %f3, %f1;")
        ));
    }
}

mod address_spaces {
    use super::*;

    /// The space of the pointer that the last store goes through.
    fn store_space(body: &str) -> String {
        let text = after(
            "address spaces",
            &format!(".shared .b32 tile[64]; .local .b32 stack[4];\n{body}"),
        );
        let store = text.lines().rfind(|line| line.contains("store")).expect(&text);
        let pointer = store.split([' ', ',']).find(|word| word.starts_with('v')).expect(store);
        let (_, definition) = text.split_once(&format!(" {pointer}: ")).expect(&text);
        definition.split('*').next().unwrap().to_owned()
    }

    #[test]
    fn an_address_is_followed_through_a_loop() {
        assert_snapshot!(after(
            "address spaces",
            ".shared .b32 tile[64]; cvta.shared.u64 %rd1, tile;
             again: st.b32 [%rd1+4], 7; add.s64 %rd1, %rd1, 8; @%p1 bra again;"
        ));
    }

    #[test]
    fn a_generic_address_of_one_origin_gets_its_space() {
        let index = "mov.u32 %r1, %tid.x; mul.wide.u32 %rd1, %r1, 4;";
        let store = "add.s64 %rd3, %rd1, %rd2; st.b32 [%rd3], 1;";
        for (base, space) in [
            ("mov.b64 %rd2, %out;", "global"),
            ("cvta.local.u64 %rd2, stack;", "local"),
            ("mov.u32 %r2, tile; cvt.u64.u32 %rd4, %r2; cvta.shared.u64 %rd2, %rd4;", "shared"),
        ] {
            assert_eq!(store_space(&format!("{index} {base} {store}")), space, "{base}");
        }
    }

    #[test]
    fn an_offset_from_a_half_written_register_is_kept() {
        let text = after(
            "address spaces",
            ".shared .b32 tile[64]; .reg .b16 low, never; ld.global.b16 low, [%out];
             mov.b32 %r1, {low, never}; and.b32 %r1, %r1, 0xffff; mov.u32 %r2, tile; add.s32 %r3, %r2, %r1;
             setp.eq.b16 %p1, low, 8; selp.b32 %r3, %r3, %r2, %p1; st.shared.b32 [%r3], 1;",
        );
        assert!(text.contains("shared* = offset") && text.contains("shared* = select"), "{text}");
    }

    #[test]
    fn an_address_that_may_point_elsewhere_stays_generic() {
        for address in [
            "cvta.shared.u64 %rd1, tile; selp.b64 %rd3, %rd1, %out, %p1;",
            "cvta.shared.u64 %rd1, tile; ld.global.u64 %rd2, [%out]; neg.s64 %rd2, %rd2;
             add.s64 %rd2, %rd1, %rd2; add.s64 %rd3, %out, %rd2;",
            "ld.global.u64 %rd1, [%out]; add.s64 %rd3, %rd1, %out;",
            "cvta.shared.u64 %rd1, tile; sub.s64 %rd2, %rd1, %out; add.s64 %rd3, %out, %rd2;",
            "ld.global.v2.u32 {%r1, %r2}, [%out]; mov.b64 %rd1, {%r1, %r2}; add.s64 %rd3, %out, %rd1;",
        ] {
            assert_eq!(
                store_space(&format!("{address} st.b32 [%rd3], 1;")),
                "generic",
                "{address}"
            );
        }
    }
}
