//! What the parser accepts. What it says about the rest is in `fixtures/`.

use ptx_parser::ast::{Function, Item, Statement};
use ptx_parser::instructions::sync::Synchronize;
use ptx_parser::{ErrorKind, Instruction, ParseError, parse_body, parse_module};

const HEADER: &str = ".version 9.9\n.target sm_90a, debug\n.address_size 64\n";

fn statements(body: &str) -> Vec<Statement<'_>> {
    let parsed =
        parse_body(body, (0..body.len()).into()).unwrap_or_else(|e| panic!("{body}: {e:?}"));
    parsed.into_iter().map(|statement| statement.value).collect()
}

fn instruction(text: &str) -> Instruction<ptx_parser::operand::Operand<'_>> {
    match statements(text).remove(0) {
        Statement::Instruction { instruction, .. } => *instruction,
        other => panic!("{other:?}"),
    }
}

/// Parses a module and its bodies, up to the first error.
fn parse_all(text: &str) -> Result<(), ParseError> {
    parse_module(text)?.items.into_iter().try_for_each(|item| match item.value {
        Item::Broken(broken) => Err(broken.error),
        Item::Function(Function { body: Some(body), .. }) => {
            parse_body(text, body).map(drop).map_err(|mut errors| errors.remove(0))
        }
        _ => Ok(()),
    })
}

#[test]
fn spellings_of_one_instruction_print_alike() {
    for (written, printed) in [
        ("fma.ftz.rn.f32 a,b,c,d;", "fma.rn.ftz.f32 a, b, c, d"),
        ("cvt.f32.s32.rn a, b;", "cvt.rn.f32.s32 a, b"),
        ("atom.add.release.gpu.u32 _, [a], 1;", "atom.release.gpu.add.u32 _, [a], 1"),
        ("vote.ballot.sync.b32 a, !p, -1;", "vote.sync.ballot.b32 a, !p, -1"),
        ("add .s32%r1 /* sum */ ,%r2+4,\n1;", "add.s32 %r1, %r2+4, 1"),
        ("mov.b32{lo,_},%r1;", "mov.b32 {lo, _}, %r1"),
        (
            "ld.global.L1::evict_last.b32 { a }, [ b + -8 ];",
            "ld.global.L1::evict_last.b32 {a}, [b+-8]",
        ),
        ("ld.global.u32 a, table[1];", "ld.global.u32 a, table[1]"),
        ("call.uni (r), f, ();", "call.uni (r), f, ()"),
        ("add.s32 add, ld, %tid.x;", "add.s32 add, ld, %tid.x"),
    ] {
        assert_eq!(instruction(written).to_string(), printed);
    }
}

#[test]
fn constants_are_evaluated_by_the_manuals_rules() {
    for (written, value) in [
        ("(1<<4)|3*2", "22"),
        ("1>2?0b101:017", "15"),
        ("~0U", "18446744073709551615U"),
        ("(.s64)~0 >> 60", "-1"),
        ("-8 / 2 - 1", "-5"),
        ("-1 < 1U", "0"),
        ("WARP_SZ-1", "31"),
        ("0x3c00U", "15360U"),
        ("9223372036854775808", "9223372036854775808U"),
        ("0f7f800001", "0f7F800001"),
        ("-.5", "0dBFE0000000000000"),
        ("2.5e-1*2.0", "0d3FE0000000000000"),
    ] {
        assert_eq!(
            instruction(&format!("mov.b64 a, {written};")).to_string(),
            format!("mov.b64 a, {value}")
        );
    }
}

#[test]
fn an_operand_may_be_optional_in_the_middle() {
    let fields = |text| {
        let Instruction::Synchronize(Synchronize::ReducingBarrier(bar)) = instruction(text) else {
            panic!()
        };
        (bar.threads.map(|threads| threads.to_string()), bar.c.to_string())
    };
    assert_eq!(fields("bar.red.and.pred p, 0, !q;"), (None, "!q".into()));
    assert_eq!(fields("bar.red.and.pred p, 0, 64, q;"), (Some("64".into()), "q".into()));
}

#[test]
fn the_visitor_gives_each_operand_its_span_role_and_type() {
    let text = "mad.wide.s32 %rd1, %r1, 4+4, %rd2;";
    let mut seen = Vec::new();
    instruction(text)
        .visit(|operand, usage| seen.push((&text[operand.span.range()], usage.written, usage.ty)));
    let (narrow, wide) = (ptx_parser::Type::S32.into(), ptx_parser::Type::S64.into());
    assert_eq!(
        seen,
        [
            ("%rd1", true, wide),
            ("%r1", false, narrow),
            ("4+4", false, narrow),
            ("%rd2", false, wide)
        ]
    );
}

#[test]
fn what_compilers_write_around_instructions_is_accepted() {
    let items = r#"
        # 1 "a.c"
        .extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
        .weak .global .attribute(.managed) .align 4 .u32 m = 5, n[2][2] = {{1}, {2, 3}};
        .extern .shared .align 16 .b8 dyn[];
        .global .texref image;
        .func f .noreturn { trap; }
        .visible .func g(); .alias g, f;
        .visible .entry k(.param .u64 .ptr .global .align 1 p) .maxntid 256, 1, 1 .minnctapersm 2
        { // a brace in a comment: }
            .loc 1 20 5 .loc 2 9 3, function_name $L__info_string0+4, inlined_at 1 20 5
            {.reg.b16 h,r<3>; .pragma "nounroll", "}"; }
            sig : .callprototype ()_ (.param .b64 _);
            table: .branchtargets $A, $B;
            $A: $B:
        }
        .file 1 "a.cu", 1700000000, 123
        .section .debug_info { .b8 2,0 $L__info_string0: .b32 .debug_loc+64 }"#;
    for line_end in ["\n", "\r\n"] {
        assert_eq!(
            parse_all(&format!("\u{feff}{HEADER}{items}\0").replace('\n', line_end)),
            Ok(())
        );
    }
}

#[test]
fn deep_nesting_is_refused_before_the_stack_runs_out() {
    for opener in ["(", "{", "-", "1?", "1|2^3&(", "(.u64)"] {
        let text = format!("{HEADER}.global .b32 v = {};", opener.repeat(100_000));
        assert_eq!(parse_all(&text).unwrap_err().kind, ErrorKind::TooDeep, "{opener}");
    }
}
