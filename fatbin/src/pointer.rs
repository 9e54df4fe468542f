//! Finds the extent of an image that CUDA's load functions receive as a pointer with no length,
//! perhaps through a wrapper.

use std::ffi::{CStr, c_void};
use std::mem::offset_of;
use std::slice;

use crate::{Error, Format, container, cubin};

#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    fat_binary: *const c_void,
    /// After device linking, the fat binary of each input, up to a null.
    link_inputs: *const *const c_void,
}

/// The version of a wrapper whose fat binary is the result of device linking.
const DEVICE_LINKED: u32 = 2;

/// For each wrapper of a device-linked fat binary in an array: where its pointer is, and its value.
pub(crate) fn device_linked(wrappers: &[u8]) -> impl Iterator<Item = (usize, u64)> {
    const SIZE: usize = size_of::<Wrapper>();
    const POINTER: usize = offset_of!(Wrapper, fat_binary);
    wrappers.chunks_exact(SIZE).enumerate().filter_map(|(number, wrapper)| {
        let version = u32::from_le_bytes(*wrapper[offset_of!(Wrapper, version)..].first_chunk()?);
        let target = u64::from_le_bytes(*wrapper[POINTER..].first_chunk()?);
        (version == DEVICE_LINKED).then_some((number * SIZE + POINTER, target))
    })
}

/// The bytes of the image at `start`, or of the fat binary that a wrapper there points to. After
/// device linking that holds no PTX, so the result is the fat binaries of the link's inputs.
///
/// # Safety
/// `start` points to a C string, or to a wrapper, fat binary or cubin that is as long as its
/// header says. The memory stays unchanged for `'a`.
pub unsafe fn images_at<'a>(start: *const c_void) -> Result<Vec<&'a [u8]>, Error> {
    // SAFETY: each length is within the header of the format found, or is stated by that header.
    let bytes = |length| unsafe { slice::from_raw_parts(start.cast::<u8>(), length) };
    // No signature holds a NUL, so this stops in time for a short string.
    let signature = (1..4).find(|&length| bytes(length).ends_with(&[0])).unwrap_or(4);
    match Format::of(bytes(signature)) {
        Format::FatBinary => {
            Ok(vec![bytes(container::length(bytes(size_of::<container::Header>()))?)])
        }
        Format::Elf => Ok(vec![bytes(cubin::length(bytes(size_of::<cubin::Header>()))?)]),
        // SAFETY: what has no signature is a C string.
        Format::Text => Ok(vec![unsafe { CStr::from_ptr(start.cast()) }.to_bytes()]),
        // SAFETY: the signature is a wrapper's.
        Format::Wrapper => match unsafe { start.cast::<Wrapper>().read_unaligned() } {
            Wrapper { version: 1, fat_binary, .. } if !fat_binary.is_null() => {
                // SAFETY: a wrapper points to a whole fat binary.
                unsafe { images_at(fat_binary) }
            }
            Wrapper { version: DEVICE_LINKED, link_inputs, .. } if !link_inputs.is_null() => {
                // SAFETY: the list ends with a null.
                let inputs = (0..).map(|index| unsafe { link_inputs.add(index).read() });
                // SAFETY: each of its entries is a whole fat binary.
                let images =
                    inputs.take_while(|it| !it.is_null()).map(|it| unsafe { images_at(it) });
                Ok(images.collect::<Result<Vec<_>, _>>()?.concat())
            }
            _ => Err(Error::DamagedContainer("its wrapper is not valid".to_owned())),
        },
    }
}
