//! A minimal Debian in a temporary folder: no LLVM, no ROCm and no checkout.

use std::fs;
use std::path::Path;

use system_tests::any_program;
use test_support::process::{as_root, run};
use test_support::{Outcome, Sandbox, tools};

const HOME: &str = "/home/user";
const USER: u32 = 1000;

pub struct Machine(Sandbox);

impl Machine {
    /// It has one user, who has `vector_add`.
    pub fn new() -> Self {
        let machine = Self(Sandbox::new());
        let (archive, root) = (tools::installed("debian/root.tar"), machine.0.path("root"));
        fs::create_dir(&root).unwrap();
        run(as_root("tar").arg("-xf").arg(archive).current_dir(root)).unwrap();
        machine.put(&any_program(), "vector_add");
        machine
    }

    /// Gives the user a copy of `file`, at `place` in the home folder.
    pub fn put(&self, file: &Path, place: &str) {
        let script =
            format!("mkdir -p \"${{2%/*}}\"; cp -R \"$1\" \"$2\"; chown -R {USER} root{HOME}");
        let mut copy = as_root("sh");
        copy.args(["-ec", &script, "put"]).arg(file).arg(format!("root{HOME}/{place}"));
        run(copy.current_dir(self.0.path(""))).unwrap();
    }

    /// Runs a Bash script in the home folder.
    pub fn as_user(&self, script: &str) -> Outcome {
        self.run(USER, script)
    }

    pub fn as_root(&self, script: &str) -> Outcome {
        self.run(0, script)
    }

    fn run(&self, user: u32, script: &str) -> Outcome {
        let mut command = as_root("unshare");
        command.args(["--pid", "--fork", "--mount-proc", "--root"]).arg(self.0.path("root"));
        command.args(["--wd", HOME, "--setuid", &user.to_string(), "--setgid", &user.to_string()]);
        command.args(["/usr/bin/env", "-i", "PATH=/usr/bin:/usr/sbin", &format!("HOME={HOME}")]);
        Outcome::of(command.args(["bash", "-ec", script]))
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        _ = run(as_root("rm").args(["-rf", "--one-file-system"]).arg(self.0.path("root")));
    }
}
