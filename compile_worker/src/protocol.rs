//! Messages between driver and worker: a length, then that many bytes of MessagePack. A length of
//! 0 is a sign of life.
//!
//! Fields carry their names and none may be unknown, so a worker of another version is understood
//! or refused, never misread.

use std::io::{self, Read, Write};

use kernel_abi::{CompileError, CompiledKernel};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What a worker sends for each `CompileRequest`.
pub(crate) type Answer = Result<CompiledKernel, CompileError>;

const SIGN_OF_LIFE: [u8; 8] = [0; 8];

pub(crate) fn send(mut channel: impl Write, message: &impl Serialize) -> io::Result<()> {
    let body = rmp_serde::to_vec_named(message).map_err(io::Error::other)?;
    channel.write_all(&(body.len() as u64).to_le_bytes())?;
    channel.write_all(&body)
}

pub(crate) fn send_sign_of_life(mut channel: impl Write) -> io::Result<()> {
    channel.write_all(&SIGN_OF_LIFE)
}

pub(crate) fn receive<T: DeserializeOwned>(mut channel: impl Read) -> io::Result<T> {
    let mut length = SIGN_OF_LIFE;
    while length == SIGN_OF_LIFE {
        channel.read_exact(&mut length)?;
    }
    // Grown as bytes arrive, so that a wild length allocates nothing.
    let mut body = Vec::new();
    channel.take(u64::from_le_bytes(length)).read_to_end(&mut body)?;
    rmp_serde::from_slice(&body).map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause))
}

#[cfg(test)]
mod tests {
    use kernel_abi::Parameter;

    use super::*;

    #[test]
    fn a_field_from_a_later_version_is_refused() {
        #[derive(Serialize)]
        struct Later {
            offset: u32,
            size: u32,
            stride: u32,
        }
        let mut channel = Vec::new();
        send(&mut channel, &Later { offset: 0, size: 4, stride: 8 }).unwrap();
        let error = receive::<Parameter>(&*channel).unwrap_err();
        assert!(error.to_string().contains("stride"), "{error}");
    }
}
