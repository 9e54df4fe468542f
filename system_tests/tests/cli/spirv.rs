//! `cuprous compile` and `cuprous check`, with `--gpu spirv`. What the modules compute is tested in
//! `ptx_tests`.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use test_support::{Cuda, Outcome, Sandbox, build, program_source};

use crate::cuprous;

const PLAIN: &str = ".entry k(.param .u32 n, .param .u64 out) { .reg .b32 r; .reg .b64 p;
    ld.param.u32 r, [n]; ld.param.u64 p, [out]; st.global.u32 [p], r; }";

/// A sandbox with one module, whose items begin on line 2, and an output that is already there.
struct Case {
    sandbox: Sandbox,
    source: PathBuf,
}

impl Case {
    fn new(items: &str) -> Self {
        let sandbox = Sandbox::new();
        let text = format!(".version 8.0 .target sm_86 .address_size 64\n{items}");
        fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox.write("out", "old");
        Self { source: sandbox.write("case.ptx", text), sandbox }
    }

    fn with_body(body: &str) -> Self {
        Self::new(&format!(
            ".entry k(.param .u64 out) {{ .reg .b32 r<4>; .reg .b64 p; .reg .pred q;
             ld.param.u64 p, [out]; {body} st.global.u32 [p], r0; }}"
        ))
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = cuprous(&self.sandbox, &["compile", "--gpu", "spirv", "-o"]);
        command.arg(self.sandbox.path("out")).arg(&self.source).args(flags);
        command.env("TMPDIR", self.sandbox.path("tmp"));
        command
    }

    fn output(&self, flags: &[&str]) -> Vec<u8> {
        Outcome::of(&mut self.command(flags)).assert_success();
        assert_eq!(self.kept(), [""; 0]);
        fs::read(self.sandbox.path("out")).unwrap()
    }

    fn text(&self, stage: &str, flags: &[&str]) -> String {
        String::from_utf8(self.output(&[&["--emit", stage], flags].concat())).unwrap()
    }

    /// The command must exit with 1, and leave the output alone.
    fn failure(&self, command: &mut Command) -> Outcome {
        self.sandbox.write("out", "old");
        let outcome = Outcome::of(command);
        assert!(
            outcome.status.code() == Some(1) && outcome.stderr.starts_with("error: "),
            "{outcome}"
        );
        assert_eq!(fs::read(self.sandbox.path("out")).unwrap(), b"old");
        outcome
    }

    fn refusal(&self, flags: &[&str]) -> Outcome {
        let outcome = self.failure(&mut self.command(flags));
        assert_eq!(self.kept(), [""; 0]);
        outcome
    }

    /// The paths of the intermediate files.
    fn kept(&self) -> Vec<String> {
        let inside = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
        let files = inside(self.sandbox.path("tmp")).flat_map(inside);
        let mut files: Vec<_> = files.map(|file| file.display().to_string()).collect();
        files.sort();
        files
    }

    fn assert_kept(&self, message: &str, names: &[&str]) {
        let kept = self.kept();
        assert_eq!(Vec::from_iter(kept.iter().map(|path| path.rsplit('/').next().unwrap())), names);
        kept.iter().for_each(|path| assert!(message.contains(path), "{message}"));
    }

    /// A command that finds `false` in place of one of SPIRV-Tools.
    fn with_failing(&self, tool: &str, flags: &[&str]) -> Command {
        let (folder, mut command) = (self.sandbox.path("bin"), self.command(flags));
        if fs::create_dir(&folder).is_ok() {
            symlink("/bin/false", folder.join(tool)).unwrap();
        }
        command.env("PATH", format!("{}:{}", folder.display(), env::var("PATH").unwrap()));
        command
    }

    fn check(&self, flags: &[&str]) -> Outcome {
        Outcome::of(cuprous(&self.sandbox, &["check"]).args(flags).arg(&self.source))
    }
}

#[test]
fn each_kernel_is_an_entry_point_with_no_wrapper() {
    let case = Case::new(&format!("{PLAIN} .entry other(.param .align 4 .b8 s[12]) {{ ret; }}"));
    case.output(&[]);
    Outcome::of(Command::new("spirv-val").arg(case.sandbox.path("out"))).assert_success();
    let text = case.text("asm", &[]);
    assert_eq!(
        ["OpEntryPoint Kernel", "= OpFunction ", "ByVal"].map(|it| text.matches(it).count()),
        [2, 2, 1]
    );
    assert_eq!(case.text("asm", &["--kernel", "other"]).matches("OpEntryPoint").count(), 1);
    assert!(case.text("llvm", &[]).contains("spir_kernel void @k(i32 %n, ptr addrspace(1) %out)"));
    assert!(case.text("ir", &[]).contains("store"));
}

#[test]
fn the_interface_lists_arguments_and_variables() {
    let case = Case::new(
        ".global .u16 first = 258; .global .u64 second = first; .extern .shared .b8 dynamic[];
         .func put(.param .u64 to) { .reg .b64 p; ld.param.u64 p, [to]; st.u32 [p+4], 1; }
         .entry k(.param .u64 size, .param .u64 out, .param .u64 .ptr hinted, .param .b8 s[3]) {
            .reg .b64 p, n; .reg .b32 r; .param .u64 to;
            ld.param.u64 n, [size]; ld.param.u64 p, [out]; mad.lo.u64 p, n, 4, p;
            st.param.u64 [to], p; call put, (to);
            ld.global.u64 n, [second]; mov.u32 r, %dynamic_smem_size; st.shared.v2.u32 [dynamic], {r, r};
            trap;
         }",
    );
    let interface: Value = serde_json::from_str(&case.text("interface", &[])).unwrap();
    let arguments = interface["kernels"][0]["arguments"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(arguments.iter().map(|argument| argument["kind"].as_str().unwrap()))
            .join(" "),
        "scalar pointer pointer structure variables dynamic_shared dynamic_shared_bytes status"
    );
    let variables = &interface["variables"];
    assert_eq!(variables["bytes"], 16);
    assert_eq!(variables["list"][0]["initial"], json!([{ "offset": 0, "data": [2, 1] }]));
    let address = json!([{ "offset": 8, "target": 0, "first_byte": 0, "bytes": 8 }]);
    assert_eq!(variables["list"][1]["addresses"], address);
}

#[test]
fn the_version_is_in_the_header() {
    let case = Case::new(PLAIN);
    assert_eq!(case.output(&[])[4..8], [0, 4, 1, 0]);
    for minor in 0..=6 {
        assert_eq!(
            case.output(&["--spirv-version", &format!("1.{minor}")])[4..8],
            [0, minor, 1, 0]
        );
    }
    for unknown in ["1.7", "2.0", "latest"] {
        case.refusal(&["--spirv-version", unknown]).assert_stderr_has(&format!("`{unknown}`"));
    }
}

#[test]
fn warp_operations_need_sub_groups_of_32() {
    let case = Case::with_body("mov.u32 r0, %tid.x; shfl.sync.bfly.b32 r0, r0, 1, 31, -1;");
    let text = case.text("asm", &[]);
    assert!(
        text.contains("SubgroupSize 32") && text.contains("OpGroupNonUniformShuffle"),
        "{text}"
    );
    case.refusal(&["--spirv-version", "1.2"]).assert_stderr_has("a warp operation");
    let without = Case::with_body("mov.u32 r0, %laneid; bar.sync 0;").text("asm", &[]);
    assert!(!without.contains("Subgroup") && without.contains("OpControlBarrier"), "{without}");
}

#[test]
fn an_extension_is_used_only_if_it_is_named() {
    const NAME: &str = "SPV_EXT_shader_atomic_float_add";
    let case = Case::with_body("red.global.add.f64 [p+8], 1.0; atom.global.add.u32 r0, [p+4], 1;");
    let without = case.text("asm", &[]);
    assert!(!without.contains("OpExtension") && without.contains("OpAtomicIAdd"), "{without}");
    let with = case.text("asm", &["--spirv-ext", &format!("SPV_KHR_bit_instructions,{NAME}")]);
    assert!(with.contains(NAME) && with.contains("OpAtomicFAddEXT"), "{with}");
    case.refusal(&["--spirv-ext", "SPV_KHR_teleport"]).assert_stderr_has("`SPV_KHR_teleport`");
}

#[test]
fn the_optimised_module_is_what_spirv_opt_makes_of_the_plain_one() {
    let source = build::nvcc(Cuda::V13, &program_source("sgemm.cu"), &["-ptx"]);
    let case = Case { source, ..Case::new("") };
    let (optimised, plain) = (case.output(&["--spirv-optimize"]), case.output(&[]));
    let mut by_hand = Command::new("spirv-opt");
    by_hand.args(["-O", "-o", "-"]).arg(case.sandbox.path("out"));
    assert!(optimised != plain && optimised == by_hand.output().unwrap().stdout);
}

#[test]
fn a_missing_type_is_refused_with_its_line_and_its_chain_of_calls() {
    for (ty, flag, other) in [("f16", "--no-fp16", "--no-fp64"), ("f64", "--no-fp64", "--no-fp16")]
    {
        let case = Case::new(&format!(
            ".func inner(.reg .b64 p) {{ .reg .{ty} x; .reg .f32 y; ld.global.f32 y, [p];
                 cvt{rounding}.{ty}.f32 x, y;
                 st.global.b{bits} [p], x; }}
             .func outer(.reg .b64 p) {{ call inner, (p); }}
             .entry top(.param .u64 out) {{ .reg .b64 p; ld.param.u64 p, [out];
                 call outer, (p); }}",
            rounding = if ty == "f16" { ".rn" } else { "" },
            bits = &ty[1..],
        ));
        case.refusal(&[flag])
            .assert_stderr_has(&format!("a use of `.{ty}`"))
            .assert_stderr_has(flag)
            .assert_stderr_has("case.ptx:3:")
            .assert_stderr_has("`top` (line 7) -> `outer` (line 5) -> `inner`");
        assert!(case.text("asm", &[other]).contains(&format!("OpCapability Float{}", &ty[1..])));
    }
}

#[test]
fn single_precision_needs_no_other() {
    let case = Case::with_body(
        "ld.global.v2.b32 {r0, r1}, [p]; div.rz.f32 r0, r0, r1; fma.rm.f32 r0, r0, r1, r1;
         sqrt.rp.f32 r0, r0; cvt.rn.bf16x2.f32 r0, r0, r1;",
    );
    assert!(!case.text("asm", &["--no-fp16", "--no-fp64"]).contains("OpCapability Float"));
}

#[test]
fn what_spirv_cannot_express_is_refused_by_name() {
    for (body, name) in [
        ("movmatrix.sync.aligned.m8n8.trans.b16 r0, r1;", "the matrix instruction `movmatrix"),
        ("tex.1d.v4.u32.s32 {r0, r1, r2, r3}, [p, {r0}];", "instruction `tex.1d"),
        ("bar.sync 1;", "a numbered barrier"),
        ("bar.sync 0, 64;", "a numbered barrier that counts"),
        ("mov.u32 r0, %clock;", "`%clock`"),
        ("alloca.u64 p, 16;", "`alloca"),
        (
            "L: ld.volatile.global.u32 r0, [p]; vote.sync.ballot.b32 r1, 1, -1; setp.eq.u32 q, r0, r1; @q bra L;",
            "waiting for another thread",
        ),
    ] {
        Case::with_body(body).refusal(&[]).assert_stderr_has(name).assert_stderr_has("case.ptx:3:");
    }
    let recursive = ".func even(); .func odd() { call even; } .func even() { call odd; }
                     .entry k() { call odd; }";
    Case::new(recursive).refusal(&[]).assert_stderr_has("the recursion through `even`");
}

#[test]
fn a_failed_validation_keeps_the_files_unless_it_is_turned_off() {
    let case = Case::new(PLAIN);
    Outcome::of(&mut case.with_failing("spirv-val", &["--no-validate"])).assert_success();
    let outcome = case.failure(&mut case.with_failing("spirv-val", &[]));
    outcome.assert_stderr_has("validation by `spirv-val` failed");
    case.assert_kept(&outcome.stderr, &["emitted.ll", "module.ptx", "module.spv", "prepared.ll"]);
}

#[test]
fn a_failed_optimisation_keeps_the_files() {
    let case = Case::new(PLAIN);
    let outcome = case.failure(&mut case.with_failing("spirv-opt", &["--spirv-optimize"]));
    outcome.assert_stderr_has("optimisation by `spirv-opt` failed");
    case.assert_kept(&outcome.stderr, &["emitted.ll", "module.ptx", "module.spv", "prepared.ll"]);
}

#[test]
fn a_missing_validator_is_named() {
    let case = Case::new(PLAIN);
    case.failure(case.command(&[]).env("PATH", "/nowhere")).assert_stderr_has("`spirv-tools`");
}

#[test]
fn a_crash_inside_llvm_keeps_the_files() {
    // Long enough for the back end to be caught at work.
    let case = Case::with_body(&"ld.global.b32 r1, [p]; fma.rz.f32 r0, r0, r1, r1;".repeat(200));
    let mut command = case.command(&[]).stderr(Stdio::piped()).spawn().unwrap();
    while !case.kept().iter().any(|file| file.ends_with("prepared.ll")) {
        assert!(command.try_wait().unwrap().is_none(), "it ended too soon");
        thread::sleep(Duration::from_millis(2));
    }
    let children = format!("/proc/{0}/task/{0}/children", command.id());
    let worker = fs::read_to_string(children).unwrap().trim().parse().unwrap();
    kill_process(Pid::from_raw(worker).unwrap(), Signal::ABORT).unwrap();

    let output = command.wait_with_output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && message.contains("LLVM crashed"), "{message}");
    case.assert_kept(&message, &["emitted.ll", "module.ptx", "prepared.ll"]);
    assert_eq!(fs::read(case.sandbox.path("out")).unwrap(), b"old");
}

#[test]
fn the_options_need_the_target() {
    let case = Case::new(PLAIN);
    for flag in ["--no-fp16", "--no-validate", "--spirv-optimize", "--emit=interface"] {
        let mut command = cuprous(&case.sandbox, &["compile", "--gpu", "gfx1100", flag, "-o"]);
        command.args([Path::new("-"), &case.source]);
        case.failure(&mut command).assert_stderr_has("`--gpu spirv`");
    }
}

#[test]
fn check_says_which_kernels_can_be_translated() {
    let case = Case::new(&format!(
        "{PLAIN} .entry numbered() {{ bar.sync 3; }} .entry double(.param .f64 x) {{ ret; }}"
    ));
    let outcome = case.check(&["--gpu", "spirv"]);
    assert_eq!(outcome.status.code(), Some(1), "{outcome}");
    outcome
        .assert_stdout_has("2 of 3 kernels can be translated")
        .assert_stdout_has("cannot be translated: a numbered barrier");
    case.check(&["--gpu", "spirv", "--no-fp64"]).assert_stdout_has("1 of 3 kernels");
    case.check(&["--gpu", "gfx90a"]).assert_success().assert_stdout_has("3 of 3 kernels will run");
    Case::new(PLAIN)
        .check(&["--gpu", "spirv", "--json"])
        .assert_success()
        .assert_stdout_has(r#""gpu": "spirv""#);
    for (flags, name) in
        [(["--gpu", "gfx11"], "`gfx11`"), (["--gpu=spirv", "--spirv-ext=x"], "`x`")]
    {
        assert_eq!(case.check(&flags).assert_stderr_has(name).status.code(), Some(2));
    }
}

#[test]
fn what_no_entry_point_can_be_is_refused() {
    let parameters: Vec<_> = (0..256).map(|n| format!(".param .u32 p{n}")).collect();
    for (kernel, cause) in [
        (format!(".entry k({}) {{}}", parameters.join(", ")), "a kernel with 256 arguments"),
        (".entry __spirv_k() {}".to_owned(), "the name `__spirv_k`"),
    ] {
        let case = Case::new(&kernel);
        case.failure(&mut case.command(&[])).assert_stderr_has(cause);
    }
}

#[test]
fn a_pointer_is_followed_out_of_a_call_and_one_to_shared_memory_is_none() {
    let case = Case::new(
        ".func (.reg .b64 same) id(.reg .b64 given) { mov.b64 same, given; ret; }
         .entry k(.param .u64 out, .param .u64 .ptr .shared tile) { .reg .b64 p, q;
            ld.param.u64 p, [out]; call (q), id, (p); st.global.u32 [q], 1; }",
    );
    let interface: Value = serde_json::from_str(&case.text("interface", &[])).unwrap();
    let kinds = [0, 1].map(|index| &interface["kernels"][0]["arguments"][index]["kind"]);
    assert_eq!(kinds, ["pointer", "scalar"]);
}

#[test]
fn a_lock_among_warp_operations_is_refused_in_a_debug_build_too() {
    let source = "__global__ void k(int *lock, int *out) {
        int x = __shfl_xor_sync(~0u, 1, 1); while (atomicCAS(lock, 0, 1)); *out += x; atomicExch(lock, 0); }";
    let sandbox = Sandbox::new();
    let ptx = build::nvcc(Cuda::V13, &sandbox.write("lock.cu", source), &["-G", "-ptx"]);
    let outcome = Outcome::of(cuprous(&sandbox, &["check", "--gpu", "spirv"]).arg(ptx));
    assert_eq!(outcome.status.code(), Some(1), "{outcome}");
    outcome.assert_stdout_has("waiting for another thread");
}
