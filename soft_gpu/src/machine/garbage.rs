//! What real registers and memories would hold before anything writes them.

use std::sync::LazyLock;

use fastrand::Rng;

/// Fills `words` by copying from a pool of noise, which costs far less than generating it.
pub fn litter(words: &mut [u32], rng: &mut Rng) {
    const PIECE: usize = 2048;
    static POOL: LazyLock<Vec<u32>> = LazyLock::new(|| {
        let mut rng = Rng::with_seed(0);
        // No word is a denormal f32 or tops a denormal f64: those slow the host's arithmetic.
        (0..2 * PIECE).map(|_| rng.u32(..) | 1 << 23).collect()
    });
    for piece in words.chunks_mut(PIECE) {
        piece.copy_from_slice(&POOL[rng.usize(..PIECE)..][..piece.len()]);
    }
}
