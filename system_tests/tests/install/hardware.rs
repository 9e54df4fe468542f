//! What cuprous makes of a machine's own files. The software GPU stands in for AMD's library.

use test_support::dist;

use crate::machine::Machine;

fn machine() -> Machine {
    let machine = Machine::new();
    machine.put(dist().root(), "cuprous");
    machine
}

#[test]
fn hip_is_found_where_each_packager_puts_it() {
    let machine = machine();
    let run =
        |setting| format!("{setting} CUPROUS_DEVICE=hip cuprous/bin/cuprous run ./vector_add");
    for (file, setting) in [
        ("/opt/rocm/lib/libamdhip64.so.7", ""),
        ("/opt/rocm-6.4.3/lib/libamdhip64.so.6", ""),
        ("/usr/lib/x86_64-linux-gnu/libamdhip64.so.6", ""),
        ("/srv/lib64/libamdhip64.so.6", "ROCM_PATH=/srv"),
        ("/srv/lib/libamdhip64.so.6", "CONDA_PREFIX=/srv"),
        (
            "/srv/lib/python3.12/site-packages/_rocm_sdk_core/lib/libamdhip64.so.7",
            "VIRTUAL_ENV=/srv",
        ),
    ] {
        machine.as_user(&run(setting)).assert_stderr_has("cannot load the HIP library");
        let install = format!("install -D cuprous/lib/libcuprous_soft_gpu.so {file}");
        machine.as_root(&install).assert_success();
        machine.as_user(&run(setting)).assert_passed();
        machine.as_root(&format!("rm {file}")).assert_success();
    }
}

/// Ordinary files stand in for the devices.
#[test]
fn the_doctor_tells_a_missing_device_from_a_forbidden_one() {
    let machine = machine();
    let doctor = || machine.as_user("cuprous/bin/cuprous doctor");
    doctor().assert_stdout_has("cure: sudo modprobe amdgpu").assert_stdout_has("sudo apt install");

    let devices = "/dev/kfd /dev/dri/renderD129";
    let create = format!("mkdir /dev/dri; touch {devices}; chmod 660 {devices}");
    machine.as_root(&create).assert_success();
    let outcome = doctor();
    assert_eq!(
        outcome.stdout.matches("cure: sudo usermod -aG render,video").count(),
        2,
        "{outcome}"
    );

    machine.as_root(&format!("chmod 666 {devices}")).assert_success();
    doctor()
        .assert_stdout_has("ok       kernel driver  /dev/kfd")
        .assert_stdout_has("ok       render node    /dev/dri/renderD129");
}
