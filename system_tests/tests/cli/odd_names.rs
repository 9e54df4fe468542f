//! Names and paths stay text, whatever they hold.

use std::fs;

use serde_json::Value;
use system_tests::any_program;
use test_support::{Outcome, Sandbox, dist};

use crate::cuprous;

const ODD: &str = "a \"b\" 'c' \\ $(d) *é\ne";

fn ptx(body: &str) -> String {
    format!(".version 7.0\n.target sm_75\n.address_size 64\n.entry $k_$() {{ {body} }}\n")
}

#[test]
fn in_the_folders_of_a_run() {
    // The loader's lists cannot hold `:` or `;`.
    for name in [ODD, "a:b;c"] {
        let sandbox = Sandbox::new();
        let moved = dist().copy_to(&sandbox.path(name));
        let [cache, stats, program] = ["cache", "stats", "app"].map(|it| moved.root().join(it));
        std::os::unix::fs::symlink(any_program(), &program).unwrap();
        let mut command = sandbox.command(moved.cuprous());
        command.arg("run").arg(program).env("XDG_DATA_HOME", sandbox.path("data"));
        command.env("CUPROUS_CACHE_DIR", &cache).env("CUPROUS_STATS", &stats);
        assert_eq!(Outcome::of(&mut command).assert_passed().stderr, "");
        assert!(cache.is_dir());
        let launch: Value = serde_json::from_slice(&fs::read(stats).unwrap()).unwrap();
        assert!(launch["kernel"].as_str().unwrap().contains("vector_add"));
    }
}

#[test]
fn in_json() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(ODD, ptx("frobnicate;"));
    let outcome = Outcome::of(cuprous(&sandbox, &["check", "--json"]).arg(&file));
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    for text in [file.to_str().unwrap(), "$k_$"] {
        assert!(report.to_string().contains(&Value::from(text).to_string()), "{outcome}");
    }
}

#[test]
fn in_a_compile() {
    let sandbox = Sandbox::new();
    let (file, output) = (sandbox.write(ODD, ptx("ret;")), sandbox.path(&format!("{ODD}.o")));
    let compile = |kernel| {
        let mut command = cuprous(&sandbox, &["compile", "--gpu=gfx1100", "--kernel", kernel]);
        Outcome::of(command.arg(&file).arg("-o").arg(&output))
    };
    let absent = format!("../{ODD}");
    compile(&absent).assert_stderr_has(&absent).assert_stderr_has("$k_$");
    assert!(!output.exists());
    compile("$k_$").assert_success();
    assert!(fs::read(&output).unwrap().starts_with(b"\x7fELF"));
}
