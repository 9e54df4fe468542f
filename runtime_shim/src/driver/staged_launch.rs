//! The launches of CUDA before 4.0, whose block and arguments are set call by call.

use std::sync::Arc;

use super::{Arguments, Function, Shape, Stream};
use crate::code::Code;
use crate::error::{Result, require};
use crate::hip::Dimensions;

const MOST_ARGUMENT_BYTES: usize = 32764;

#[derive(Clone, Default)]
pub struct StagedLaunch {
    pub block: Dimensions,
    pub dynamic_shared_bytes: u32,
    arguments: Vec<u8>,
    argument_bytes: usize,
}

impl StagedLaunch {
    pub fn set_argument_bytes(&mut self, bytes: usize) -> Result {
        self.make_room(bytes).map(|()| self.argument_bytes = bytes)
    }

    pub fn write(&mut self, offset: i32, bytes: &[u8]) -> Result {
        let offset = usize::try_from(offset).map_err(|_| Code::INVALID_VALUE)?;
        self.make_room(offset + bytes.len())?;
        self.arguments[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn make_room(&mut self, bytes: usize) -> Result {
        require(bytes <= MOST_ARGUMENT_BYTES)?;
        self.arguments.resize(bytes.max(self.arguments.len()), 0);
        Ok(())
    }
}

impl Function {
    pub fn launch_staged(self: &Arc<Self>, stream: &Stream, grid: Dimensions) -> Result {
        let StagedLaunch { block, dynamic_shared_bytes, arguments, argument_bytes } =
            self.staged.lock().clone();
        let shape = Shape { grid, block, dynamic_shared_bytes, cooperative: false };
        self.launch(stream, shape, Arguments::Packed(&arguments[..argument_bytes]))
    }
}
