//! What the executor needs from the host processor.

use std::arch::{asm, is_x86_feature_detected};

/// Proof that the host has the features that [`with_wide_vectors!`] enables.
#[derive(Clone, Copy)]
pub struct WideVectors(());

impl WideVectors {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }
}

/// Compiles functions for hosts that have [`WideVectors`].
macro_rules! with_wide_vectors {
    ($($function:item)*) => {$(
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        $function
    )*};
}
pub(super) use with_wide_vectors;

/// While it lives, the thread has the default floating-point environment. An application built
/// with fast-math flushes denormals, and its threads, ours among them, inherit that.
pub struct DefaultFloatEnvironment {
    saved: u32,
}

impl DefaultFloatEnvironment {
    pub fn enter() -> Self {
        const DEFAULT_MXCSR: u32 = 0x1f80;
        Self { saved: swap_mxcsr(DEFAULT_MXCSR) }
    }
}

impl Drop for DefaultFloatEnvironment {
    fn drop(&mut self) {
        swap_mxcsr(self.saved);
    }
}

fn swap_mxcsr(new: u32) -> u32 {
    let mut old = 0u32;
    // SAFETY: both pointers are to live locals. The new value is either the default, which Rust
    // assumes, or the one with which the application entered.
    unsafe {
        asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new, options(nostack))
    };
    old
}
