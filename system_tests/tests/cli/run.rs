//! `cuprous run`

use std::fs;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;

use system_tests::any_program;
use test_support::{Outcome, Sandbox, dist};

use crate::cuprous;

fn run_shell(script: &str, variables: &[(&str, &str)]) -> Outcome {
    let arguments = ["run", "--", "sh", "-c", script];
    Outcome::of(cuprous(&Sandbox::new(), &arguments).envs(variables.iter().copied()))
}

#[test]
fn the_device_flag_overrides_the_variable() {
    let sandbox = Sandbox::new();
    let mut command = cuprous(&sandbox, &["run", "--device", "soft", "--"]);
    Outcome::of(command.arg(any_program()).env("CUPROUS_DEVICE", "nonsense")).assert_passed();
}

#[test]
fn a_moved_distribution_works_from_a_path_with_spaces() {
    let sandbox = Sandbox::new();
    let moved = dist().copy_to(&sandbox.path("my \"tools\" folder"));
    let mut command = sandbox.command(moved.cuprous());
    command.arg("run").arg(any_program()).env("XDG_DATA_HOME", sandbox.path("data"));
    assert_eq!(Outcome::of(&mut command).assert_passed().stderr, "");

    fs::remove_file(moved.libcuda()).unwrap();
    let outcome = Outcome::of(&mut command);
    assert_eq!(outcome.assert_stderr_has("libcuda.so.1 is missing").status.code(), Some(1));
}

#[test]
fn from_a_path_with_spaces_a_launcher_may_set_the_library_path() {
    let sandbox = Sandbox::new();
    let moved = dist().copy_to(&sandbox.path("my tools"));
    let run = |data: &Path, script| {
        let mut command = sandbox.command(moved.cuprous());
        command.env("XDG_DATA_HOME", data).args(["run", "sh", "-c", script]).arg(any_program());
        Outcome::of(&mut command).assert_passed();
    };
    run(&sandbox.path("data"), "LD_LIBRARY_PATH=/usr/local/lib \"$0\"");
    run(Path::new("/dev/null/data"), "\"$0\"");
}

#[test]
fn a_path_that_the_loader_would_expand_is_refused() {
    let sandbox = Sandbox::new();
    let moved = dist().copy_to(&sandbox.path("$LIB"));
    let outcome = Outcome::of(sandbox.command(moved.cuprous()).args(["run", "true"]));
    assert_eq!(outcome.assert_stderr_has("would expand `$LIB`").status.code(), Some(1));
}

#[test]
fn arguments_pass_through_as_they_are() {
    let arguments = ["run", "printf", "[%s]", "a b", "", "--device", "--help", "--", "$x\n"];
    let outcome = Outcome::of(&mut cuprous(&Sandbox::new(), &arguments));
    assert_eq!(outcome.stdout, "[a b][][--device][--help][--][$x\n]");
}

#[test]
fn the_exit_code_or_signal_is_the_programs() {
    assert_eq!(run_shell("exit 42", &[]).status.code(), Some(42));
    assert_eq!(run_shell("kill -PIPE $$", &[]).status.signal(), Some(13));
}

#[test]
fn a_signal_reaches_the_program_and_an_ignored_one_stays_ignored() {
    let sandbox = Sandbox::new();
    let script = "trap 'exit 7' TERM; echo ready; read line";
    let mut command = cuprous(&sandbox, &["run", "sh", "-c", script]);
    let mut program = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _open = program.stdin.take();
    program.stdout.as_mut().unwrap().read_exact(&mut [0; 6]).unwrap();
    run_shell(&format!("kill -TERM {}", program.id()), &[]).assert_success();
    assert_eq!(program.wait().unwrap().code(), Some(7));

    let script = "trap '' PIPE; exec \"$0\" run -- sh -c 'kill -PIPE $$'";
    Outcome::of(sandbox.command("sh").args(["-c", script]).arg(dist().cuprous())).assert_success();
}

#[test]
fn the_users_own_settings_are_kept() {
    let script = "echo \"$LD_PRELOAD\"; echo \"$LD_LIBRARY_PATH\"; echo $CUPY_COMPILE_WITH_PTX";
    let lib_dir = run_shell("printf %s \"$LD_LIBRARY_PATH\"", &[]).stdout;
    assert_eq!(fs::canonicalize(&lib_dir).unwrap(), dist().lib_dir().canonicalize().unwrap());
    let own =
        [("LD_PRELOAD", "libm.so.6"), ("LD_LIBRARY_PATH", "/mine"), ("CUPY_COMPILE_WITH_PTX", "0")];

    let outcome = run_shell(script, &own);
    assert!(outcome.stdout.starts_with("libm.so.6:"), "{outcome}");
    outcome.assert_stdout_has(&format!("libcuda.so.1\n{lib_dir}:/mine\n0\n"));
    run_shell(script, &[]).assert_stdout_has(&format!("libcuda.so.1\n{lib_dir}\n1\n"));
}

#[test]
fn a_missing_program_is_named() {
    let outcome = Outcome::of(&mut cuprous(&Sandbox::new(), &["run", "--", "./no such program"]));
    outcome.assert_stderr_has("error: cannot run ./no such program");
    assert_eq!(outcome.status.code(), Some(127));
}

#[test]
fn a_misspelt_device_lists_the_valid_ones() {
    let outcome = Outcome::of(&mut cuprous(&Sandbox::new(), &["run", "--device=gpu", "true"]));
    assert!(!outcome.assert_stderr_has("auto, hip, soft").status.success());
}
