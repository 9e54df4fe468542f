//! Copies in one, two and three dimensions.

use std::ffi::c_int;

use super::pointer::memory_type;
use crate::code::Code;
use crate::driver::transfer::{Extent, Place, When, copy};
use crate::driver::{Context, Handle};
use crate::edge::{In, entry_points};
use crate::error::{Error, Result};
use crate::hip::Address;

entry_points!(
    #[export(cuMemcpy, 4000, ptds)]
    #[export_in_stream(cuMemcpyAsync, 4000)]
    fn any(when: When, to: Address, from: Address, bytes: usize) -> Result {
        copy(when, Place::anywhere(to), Place::anywhere(from), Extent::line(bytes))
    }

    #[export(cuMemcpyHtoD_v2, 3020, ptds)]
    #[export_in_stream(cuMemcpyHtoDAsync_v2, 3020)]
    fn upload(when: When, to: Address, from: Address, bytes: usize) -> Result {
        copy(when, Place::device(to), Place::anywhere(from), Extent::line(bytes))
    }

    #[export(cuMemcpyDtoH_v2, 3020, ptds)]
    #[export_in_stream(cuMemcpyDtoHAsync_v2, 3020)]
    fn download(when: When, to: Address, from: Address, bytes: usize) -> Result {
        copy(when, Place::anywhere(to), Place::device(from), Extent::line(bytes))
    }

    #[export(cuMemcpyDtoD_v2, 3020, ptds)]
    #[export_in_stream(cuMemcpyDtoDAsync_v2, 3020)]
    fn on_device(when: When, to: Address, from: Address, bytes: usize) -> Result {
        copy(when, Place::device(to), Place::device(from), Extent::line(bytes))
    }

    #[export(cuMemcpyPeer, 4000, ptds)]
    #[export_in_stream(cuMemcpyPeerAsync, 4000)]
    fn peer(
        when: When,
        to: Address,
        to_context: Handle,
        from: Address,
        from_context: Handle,
        bytes: usize,
    ) -> Result {
        copy(
            when,
            in_context(to, to_context)?,
            in_context(from, from_context)?,
            Extent::line(bytes),
        )
    }

    #[export(cuMemcpy2D_v2, 3020, ptds)]
    #[export(cuMemcpy2DUnaligned_v2, 3020, ptds)]
    #[export_in_stream(cuMemcpy2DAsync_v2, 3020)]
    fn rectangle(when: When, request: In<Copy2D>) -> Result {
        request.get()?.run(when)
    }

    #[export(cuMemcpy3D_v2, 3020, ptds)]
    #[export_in_stream(cuMemcpy3DAsync_v2, 3020)]
    fn volume(when: When, request: In<Copy3D>) -> Result {
        request.get()?.run(when)
    }
);

fn in_context(start: Address, context: Handle) -> Result<Place> {
    Context::find(context)?.check()?;
    Ok(Place::device(start))
}

/// `CUDA_MEMCPY2D`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy2D {
    from: End2D,
    to: End2D,
    width: usize,
    height: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct End2D {
    x: usize,
    y: usize,
    memory: Memory,
    pitch: usize,
}

/// `CUDA_MEMCPY3D`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy3D {
    from: End3D,
    to: End3D,
    width: usize,
    height: usize,
    depth: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct End3D {
    x: usize,
    y: usize,
    z: usize,
    level_of_detail: usize,
    memory: Memory,
    reserved: usize,
    pitch: usize,
    height: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Memory {
    kind: c_int,
    host: Address,
    device: Address,
    array: Handle,
}

impl Memory {
    fn place(self, row_pitch: usize, rows_per_layer: usize) -> Result<Place> {
        let place = match self.kind {
            memory_type::HOST => Place::anywhere(self.host),
            memory_type::DEVICE => Place::device(self.device),
            memory_type::UNIFIED => Place::anywhere(self.device),
            memory_type::ARRAY => return Err(Error::unsupported("CUDA arrays")),
            _ => return Err(Code::INVALID_VALUE.into()),
        };
        Ok(Place { row_pitch, rows_per_layer, ..place })
    }
}

impl Copy2D {
    fn run(self, when: When) -> Result {
        let Self { from, to, width, height } = self;
        let place = |end: End2D| end.memory.place(end.pitch, 0)?.at(end.x, end.y, 0);
        copy(when, place(to)?, place(from)?, Extent { width, height, depth: 1 })
    }
}

impl Copy3D {
    fn run(self, when: When) -> Result {
        let Self { from, to, width, height, depth } = self;
        let place = |end: End3D| end.memory.place(end.pitch, end.height)?.at(end.x, end.y, end.z);
        copy(when, place(to)?, place(from)?, Extent { width, height, depth })
    }
}
