//! Modifiers that `ptxas` passes over, though the manual has no place for them.

/// Each of these matters to one family of instructions, and the others do not look at it.
#[rustfmt::skip]
const ON_ANY_OPCODE: &[&str] = &[
    "finite", "infinite", "number", "notanumber", "normal", "subnormal",
    "pred", "texref", "samplerref", "surfref",
    "acc::f16", "acc::f32", "b8x16", "b6x16_p32", "b4x16_p64",
    "global_address", "rank", "box_dim", "global_dim", "global_stride", "element_stride",
    "elemtype", "interleave_layout", "swizzle_mode", "swizzle_atomicity", "fill_mode",
];

/// Opcodes, and words that only they pass over.
#[rustfmt::skip]
const ON_SOME_OPCODES: &[(&[&str], &[&str])] = &[
    (&["bar", "barrier"], &["all", "any"]),
    (&["cp", "multimem"], &["cta", "cluster", "gpu", "sys", "b128"]),
    (&["fence", "membar"], &[
        "global", "shared", "shared::cta", "shared::cluster",
        "sync_restrict::shared::cta", "sync_restrict::shared::cluster",
    ]),
    (&["mma", "wmma", "movmatrix"], &["b1", "u2", "s2", "u4", "s4", "bf16", "bf16x2", "tf32"]),
    (&["mma"], &[
        "and", "or", "xor", "kind::f16", "kind::tf32", "kind::i8", "kind::f8f6f4",
        "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4",
    ]),
    (&["wmma"], &["v2", "v4", "v8"]),
    (&["tex", "tld4"], &["uni"]),
];

/// These mean the same however often they are written.
const REPEATABLE: &[&str] =
    &["approx", "cc", "NaN", "relu", "sat", "satfinite", "shiftamt", "sync", "uni"];

/// Whether a word that finds no free slot can be left out, given the words placed so far.
pub(super) fn is_superfluous(opcode: &str, word: &str, placed: &[Option<&str>]) -> bool {
    let is_listed =
        |(opcodes, words): &(&[&str], &[&str])| opcodes.contains(&opcode) && words.contains(&word);
    ON_ANY_OPCODE.contains(&word)
        || ON_SOME_OPCODES.iter().any(is_listed)
        || (REPEATABLE.contains(&word) && placed.contains(&Some(word)))
}
