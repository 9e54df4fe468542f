//! An entry's bytes: a checksum, then the kernel in MessagePack.
//!
//! The checksum is keyed, so an entry under another's name does not pass. Fields carry their
//! names, so a driver of another version cannot take one for another.

use std::io;

use kernel_abi::CompiledKernel;

use crate::Key;

pub(crate) fn encode(key: &Key, kernel: &CompiledKernel) -> io::Result<Vec<u8>> {
    let body = rmp_serde::to_vec_named(kernel).map_err(io::Error::other)?;
    Ok([checksum(key, &body).as_bytes(), body.as_slice()].concat())
}

pub(crate) fn decode(key: &Key, bytes: &[u8]) -> Option<CompiledKernel> {
    let (recorded, body) = bytes.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    (checksum(key, body) == *recorded).then(|| rmp_serde::from_slice(body).ok())?
}

fn checksum(key: &Key, body: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.0.as_bytes(), body)
}
