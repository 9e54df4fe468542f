//! The passes that optimise a kernel.
//!
//! PTX's producer has already unrolled, vectorised and reshaped what it wanted to. What is left is to
//! inline, and to simplify what the translation adds, so these few make code as lean as `-O3` does.

use crate::target::{Design, Generation};

/// One round is enough, and LLVM would abort where a second could do more.
const COMBINE: &str = "instcombine<no-verify-fixpoint>";

/// So that the inliner sees a function's true size.
const BEFORE_INLINING: &[&str] = &["sroa", "early-cse"];

const AFTER_INLINING: &[&str] = &[
    "sroa",
    "infer-address-spaces",
    COMBINE,
    "amdgpu-uniform-intrinsic-combine",
    "simplifycfg",
    "correlated-propagation",
    "loop-mssa(licm)",
    "gvn",
    COMBINE,
    "dse",
    "adce",
];

const ACROSS_CALLS: &[&str] = &["ipsccp", "deadargelim", "globaldce"];

const LAST: &[&str] = &[
    COMBINE,
    // After all that folds, or a value could become a constant once it was declared not to be one.
    "lower-constant-intrinsics",
    "simplifycfg<hoist-common-insts;sink-common-insts>",
    "infer-alignment",
    "div-rem-pairs",
    "cuprous-arrays",
];

/// Any pass after the last of these could bring back what it removes.
const AFTER_SHUFFLES: &str = "adce,cuprous-miscompiles";

/// As for `opt -passes`.
pub fn text(design: &Design) -> String {
    let shuffles = match design.generation {
        Generation::Gfx9 => "cuprous-shuffles-gfx9",
        _ => "cuprous-shuffles",
    };
    let pairing = if design.pairs_f32 { "slp-vectorizer," } else { "" };
    let [before, after, across, last] =
        [BEFORE_INLINING, AFTER_INLINING, ACROSS_CALLS, LAST].map(|passes| passes.join(","));
    format!(
        "function({before}),cgscc(inline,function-attrs,function({after})),{across},\
         function({pairing}{last},{shuffles},{AFTER_SHUFFLES}),amdgpu-attributor"
    )
}
