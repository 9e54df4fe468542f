//! Checks a launch, and packs its arguments. Nothing here allocates for a launch that succeeds,
//! unless it has more arguments than CUDA allowed before 12.1.

use std::ffi::c_void;
use std::fmt::Display;

use kernel_abi::Signature;
use smallvec::SmallVec;

use super::attributes::{MAX_BLOCK, MAX_GRID};
use super::{Function, Stream};
use crate::code::Code;
use crate::edge::In;
use crate::error::{Error, Result};
use crate::hip::Dimensions;

type ArgumentBlock = SmallVec<[u8; 4096]>;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub grid: Dimensions,
    pub block: Dimensions,
    pub dynamic_shared_bytes: u32,
}

#[derive(Clone, Copy)]
pub enum Arguments<'a> {
    /// A pointer to each argument. Only the kernel's signature says how many and how large.
    Pointers(In<In<c_void>>),
    /// Already laid out.
    Packed(&'a [u8]),
}

impl Function {
    pub fn launch(&self, stream: &Stream, shape: Shape, arguments: Arguments<'_>) -> Result {
        let compiled = &self.translation()?.compiled;
        let signature = &compiled.signature;
        self.check_shape(shape, signature)?;
        let mut block = ArgumentBlock::new();
        let arguments = match arguments {
            Arguments::Packed(bytes) => self.trim(bytes, signature)?,
            Arguments::Pointers(pointers) => {
                self.pack(pointers, signature, &mut block)?;
                &block
            }
        };
        if let Some(table) = &compiled.address_table {
            stream.context.services()?.start(&table.slots, &stream.context)?;
        }
        if compiled.has_dynamic_stack {
            stream.context.reserve_stack(compiled.local_bytes)?;
        }
        let Shape { grid, block, dynamic_shared_bytes } = shape;
        self.load()?.launch(stream.queue(), grid, block, dynamic_shared_bytes, arguments)
    }

    fn check_shape(&self, shape: Shape, signature: &Signature) -> Result {
        let Shape { grid, block, dynamic_shared_bytes } = shape;
        for (what, size, most) in [("grid", grid, MAX_GRID), ("block", block, MAX_BLOCK)] {
            if !size.iter().zip(most).all(|(size, most)| (1..=most).contains(size)) {
                return Err(self.invalid(format_args!(
                    "the {what} is {size:?}, and must lie between [1, 1, 1] and {most:?}"
                )));
            }
        }
        let (threads, most) = (block.iter().product::<u32>(), signature.max_threads_per_block);
        if let Some(required) = signature.required_block.filter(|required| *required != block) {
            return Err(self.invalid(format_args!(
                "the block is {block:?}, and the kernel requires {required:?}"
            )));
        }
        if threads > most {
            return Err(self.invalid(format_args!(
                "the block has {threads} threads, and the kernel allows {most}"
            )));
        }
        let most = self.max_dynamic_shared_bytes()?;
        if dynamic_shared_bytes > most {
            return Err(self.invalid(format_args!(
                "it asks for {dynamic_shared_bytes} bytes of dynamic shared memory, and its \
                 attribute MAX_DYNAMIC_SHARED_SIZE_BYTES is {most}"
            )));
        }
        // A dispatch counts threads, not blocks, in 32 bits.
        if grid[0].checked_mul(block[0]).is_none() {
            let cause = "cuprous does not support 2^32 or more threads along x yet";
            return Err(self.refusal(Code::NOT_SUPPORTED, cause));
        }
        Ok(())
    }

    /// A buffer that is a C structure may end in padding.
    fn trim<'a>(&self, bytes: &'a [u8], signature: &Signature) -> Result<&'a [u8]> {
        let (given, needed) = (bytes.len(), signature.argument_bytes);
        bytes.get(..needed as usize).ok_or_else(|| {
            self.invalid(format_args!("it takes {needed} bytes of arguments, and gets {given}"))
        })
    }

    fn pack(
        &self,
        pointers: In<In<c_void>>,
        signature: &Signature,
        block: &mut ArgumentBlock,
    ) -> Result {
        block.resize(signature.argument_bytes as usize, 0);
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let place = &mut block[parameter.offset as usize..][..parameter.size as usize];
            let copy = |value: In<c_void>| {
                value.cast().slice(place.len()).map(|v| place.copy_from_slice(v))
            };
            let copied = pointers.at(index).and_then(copy);
            copied.map_err(|_| self.invalid(format_args!("argument {index} is missing")))?;
        }
        Ok(())
    }

    fn invalid(&self, cause: impl Display) -> Error {
        self.refusal(Code::INVALID_VALUE, cause)
    }

    #[cold]
    fn refusal(&self, code: Code, cause: impl Display) -> Error {
        let name = self.kernel.name.to_string_lossy();
        Error::new(code, format_args!("cannot launch `{name}`: {cause}"))
    }
}
