//! Rust ignores `SIGPIPE` before `main`, and resets it before `exec`. So a program would lose what
//! its caller has chosen, as systemd does for every service.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

static INHERITED: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn remember() {
        // SAFETY: no handler is installed, and Rust is about to do the same.
        INHERITED.store(unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) }, Ordering::Relaxed);
    }
    remember
};

pub fn pass_on(program: &mut Command) {
    // SAFETY: `signal` may be called between `fork` and `exec`, and `exec` drops any handler.
    unsafe {
        program.pre_exec(|| {
            libc::signal(libc::SIGPIPE, INHERITED.load(Ordering::Relaxed));
            Ok(())
        })
    };
}
