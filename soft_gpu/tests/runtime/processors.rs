//! Which GPUs the library presents, and which code objects each of them takes.

use hip_api::DeviceChoice;
use test_support::{Outcome, Sandbox, build, program_source};

use crate::common;

const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// The lines of `client/processors.hip` on `machine`, for a kernel that is built for `target`.
fn offer(machine: &str, variables: &[(&str, &str)], target: &str, flags: &[&str]) -> Outcome {
    let source = common::source("runtime/client/place.c");
    let object = build::compile(common::gpu_compiler(target, &source).args(flags), &source);
    let client = build::hip_program(&common::source("runtime/client/processors.hip"));
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(client);
    command.arg(object).env(DeviceChoice::VARIABLE, machine).env_remove(OVERRIDE);
    let outcome = Outcome::of(command.envs(variables.iter().copied()));
    outcome.assert_success();
    outcome
}

#[test]
fn each_processor_reports_itself_and_takes_only_its_own_code() {
    let identities = [
        "gfx1100 11.0 32",
        "gfx906:sramecc-:xnack- 9.0 64",
        "gfx90a:sramecc+:xnack- 9.0 64",
        "gfx942:sramecc+:xnack- 9.4 64",
        "gfx1030 10.3 32",
        "gfx1201 12.0 32",
    ];
    let machine = format!("soft:{}", DeviceChoice::SOFT_PROCESSORS.join(","));
    for target in DeviceChoice::SOFT_PROCESSORS {
        let outcome =
            |it: &str| if it.starts_with(target) { "runs" } else { "hipErrorNoBinaryForGpu" };
        let expected = identities.map(|it| format!("{it} {}\n", outcome(it))).concat();
        assert_eq!(offer(&machine, &[], target, &[]).stdout, expected);
    }
}

#[test]
fn a_feature_that_the_code_pins_down_has_to_match() {
    for target in ["gfx90a:xnack-", "gfx90a:sramecc+:xnack-"] {
        offer("soft:gfx90a", &[], target, &[]).assert_stdout_has("runs");
    }
    for target in ["gfx90a:xnack+", "gfx90a:sramecc-"] {
        offer("soft:gfx90a", &[], target, &[])
            .assert_stdout_has("hipErrorNoBinaryForGpu")
            .assert_stderr_has("another processor than gfx90a:sramecc+:xnack-");
    }
}

#[test]
fn preloaded_arguments_are_in_registers() {
    let flags = ["-mllvm", "-amdgpu-kernarg-preload-count=2"];
    offer("soft:gfx942", &[], "gfx942", &flags).assert_stdout_has("runs");
}

#[test]
fn a_count_cuts_or_repeats_the_list() {
    let names = |count| {
        let outcome =
            offer("soft:gfx1201,gfx1030", &[("CUPROUS_SOFT_DEVICES", count)], "gfx1030", &[]);
        outcome.stdout.lines().map(|line| line[..7].to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names("1"), ["gfx1201"]);
    assert_eq!(names("3"), ["gfx1201", "gfx1030", "gfx1201"]);
}

#[test]
fn an_override_changes_the_name_and_the_code_that_loads() {
    let runs = [
        ("soft:gfx906", "9.0.0", "gfx900", "gfx900:xnack- 9.0 64 runs\n"),
        ("soft:gfx906", "9.0.12", "gfx90c", "gfx90c:xnack- 9.0 64 runs\n"),
        ("soft:gfx1030", "10.3.1", "gfx1031", "gfx1031 10.3 32 runs\n"),
        ("soft", "11.0.2", "gfx1102", "gfx1102 11.0 32 runs\n"),
        ("soft", "11.5.1", "gfx1151", "gfx1151 11.5 32 runs\n"),
        ("soft:gfx1201", "12.0.0", "gfx1200", "gfx1200 12.0 32 runs\n"),
        ("soft", "11.0.2", "gfx1100", "gfx1102 11.0 32 hipErrorNoBinaryForGpu\n"),
        ("soft", "47.1.1", "gfx1100", "gfx4711 47.1 32 hipErrorNoBinaryForGpu\n"),
    ];
    for (machine, version, target, line) in runs {
        assert_eq!(offer(machine, &[(OVERRIDE, version)], target, &[]).stdout, line);
    }
    for (version, target) in [("8.0.3", "gfx803"), ("10.3.0", "gfx1030")] {
        offer("soft", &[(OVERRIDE, version)], target, &[])
            .assert_stdout_has("hipErrorNoBinaryForGpu")
            .assert_stderr_has(&format!(
                "it is for {target}, as {OVERRIDE} asks, but a gfx1100 cannot"
            ));
    }
}

#[test]
fn a_bad_setting_leaves_no_gpu_and_says_why() {
    let nine = format!("soft:{}", ["gfx942"; 9].join(","));
    let settings = [
        ("soft:gfx943", "", "`soft:gfx943` is not a value of CUPROUS_DEVICE"),
        (&nine, "", "more than 8 GPUs"),
        ("soft", "gfx1100", "`gfx1100` is not a value of HSA_OVERRIDE_GFX_VERSION"),
    ];
    for (machine, version, cause) in settings {
        let outcome = offer(machine, &[(OVERRIDE, version)], "gfx1100", &[]);
        assert_eq!(outcome.assert_stderr_has(cause).stdout, "");
    }
}

#[test]
fn a_whole_hip_program_runs_on_waves_of_64_lanes() {
    let program = build::hip_program_for("gfx90a", &program_source("sgemm.cu"));
    Outcome::of(Sandbox::new().command(program).env(DeviceChoice::VARIABLE, "soft:gfx90a"))
        .assert_passed();
}
