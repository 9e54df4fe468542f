//! Kernel launches.

use std::ffi::{c_int, c_uint, c_void};
use std::sync::Arc;

use crate::code::Code;
use crate::driver::{Arguments, AttributeValue, Captured, Event, Function, Handle, Shape, Stream};
use crate::edge::{In, Started, entry_points};
use crate::error::{Error, Result};
use crate::hip::Dimensions;

/// `CUlaunchConfig`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Configuration {
    grid: Dimensions,
    block: Dimensions,
    dynamic_shared_bytes: c_uint,
    stream: Handle,
    attributes: In<Attribute>,
    attribute_count: c_uint,
}

/// `CUlaunchAttribute`.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Attribute {
    id: c_int,
    padding: c_uint,
    value: AttributeValue,
}

entry_points!(
    #[export(cuLaunchKernel, 4000, ptsz)]
    fn launch_kernel(
        _: Started,
        function: Handle,
        grid_x: c_uint,
        grid_y: c_uint,
        grid_z: c_uint,
        block_x: c_uint,
        block_y: c_uint,
        block_z: c_uint,
        dynamic_shared_bytes: c_uint,
        stream: Handle,
        pointers: In<In<c_void>>,
        extra: In<In<c_void>>,
    ) -> Result {
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let shape = Shape { grid, block, dynamic_shared_bytes, cooperative: false };
        launch(function, stream, shape, pointers, extra)
    }

    #[export(cuLaunchCooperativeKernel, 9000, ptsz)]
    fn launch_cooperatively(
        _: Started,
        function: Handle,
        grid_x: c_uint,
        grid_y: c_uint,
        grid_z: c_uint,
        block_x: c_uint,
        block_y: c_uint,
        block_z: c_uint,
        dynamic_shared_bytes: c_uint,
        stream: Handle,
        pointers: In<In<c_void>>,
    ) -> Result {
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let shape = Shape { grid, block, dynamic_shared_bytes, cooperative: true };
        launch(function, stream, shape, pointers, In::NULL)
    }

    #[export(cuLaunchKernelEx, 11060, ptsz)]
    fn launch_configured(
        _: Started,
        configuration: In<Configuration>,
        function: Handle,
        pointers: In<In<c_void>>,
        extra: In<In<c_void>>,
    ) -> Result {
        let Configuration {
            grid,
            block,
            dynamic_shared_bytes,
            stream,
            attributes,
            attribute_count,
        } = configuration.get()?;
        let mut shape = Shape { grid, block, dynamic_shared_bytes, cooperative: false };
        let attributes = attributes.slice(attribute_count as usize)?;
        for attribute in attributes {
            if attribute.event()?.is_none() {
                shape.cooperative |= is_cooperative(attribute.id, attribute.value)? == Some(true);
            }
        }
        launch(function, stream, shape, pointers, extra)?;
        // They may fire as soon as the kernel has begun, and need not before it has ended.
        attributes
            .iter()
            .filter_map(|it| it.event().transpose())
            .try_for_each(|event| event?.record_in(&Stream::find(stream)?, Captured::AsEdges))
    }
);

impl Attribute {
    /// The event that the launch is to record, if this names one.
    fn event(&self) -> Result<Option<Arc<Event>>> {
        let [low, high, ..] = self.value.map(|word| word as usize);
        let is_event = matches!(self.id, PROGRAMMATIC_EVENT | LAUNCH_COMPLETION_EVENT);
        is_event.then(|| Event::find(Handle(high << 32 | low))).transpose()
    }
}

fn launch(
    function: Handle,
    stream: Handle,
    shape: Shape,
    pointers: In<In<c_void>>,
    extra: In<In<c_void>>,
) -> Result {
    let stream = Stream::find(stream)?;
    let function = Function::find_in(function, &stream.context)?;
    with_arguments(pointers, extra, |arguments| function.launch(&stream, shape, arguments))
}

/// Gives `work` the arguments, in whichever form a launch has them.
pub(super) fn with_arguments<T>(
    pointers: In<In<c_void>>,
    extra: In<In<c_void>>,
    work: impl FnOnce(Arguments<'_>) -> Result<T>,
) -> Result<T> {
    match packed_arguments(extra)? {
        None => work(Arguments::Pointers(pointers)),
        Some((start, size)) if pointers.is_null() => work(Arguments::Packed(start.slice(size)?)),
        Some(_) => Err(invalid("a launch has arguments in both `kernelParams` and `extra`")),
    }
}

/// Reads `extra`, which is pairs of a key and a value up to a zero, for a buffer and its size.
fn packed_arguments(extra: In<In<c_void>>) -> Result<Option<(In<u8>, usize)>> {
    const END: usize = 0;
    const BUFFER_POINTER: usize = 1;
    const BUFFER_SIZE: usize = 2;
    if extra.is_null() {
        return Ok(None);
    }
    let (mut start, mut size) = (None, None);
    for index in (0..).step_by(2) {
        match extra.cast().at(index)? {
            END => break,
            BUFFER_POINTER => start = Some(extra.at(index + 1)?.cast()),
            BUFFER_SIZE => size = Some(extra.at(index + 1)?.cast().get()?),
            _ => return Err(invalid("a launch's `extra` holds an unknown key")),
        }
    }
    if start.is_some() != size.is_some() {
        return Err(invalid("a launch's `extra` needs both a buffer and its size"));
    }
    Ok(start.zip(size))
}

fn invalid(cause: &str) -> Error {
    Error::new(Code::INVALID_VALUE, cause)
}

pub(super) const COOPERATIVE: c_int = 2;
const CLUSTER_DIMENSION: c_int = 4;
const PROGRAMMATIC_EVENT: c_int = 7;
const LAUNCH_COMPLETION_EVENT: c_int = 12;
/// These only tune caching and scheduling, or allow an overlap that need not happen.
const HINTS: [c_int; 11] = [0, 1, 3, 5, 6, 8, 9, 10, 11, 14, 16];

pub(super) fn is_attribute(id: c_int) -> bool {
    const LAST: c_int = 18;
    (0..=LAST).contains(&id)
}

/// Checks a launch attribute. Of those that are supported, only one has an effect.
pub(super) fn is_cooperative(id: c_int, value: AttributeValue) -> Result<Option<bool>> {
    match (id, value) {
        (COOPERATIVE, [cooperative, ..]) => Ok(Some(cooperative != 0)),
        (CLUSTER_DIMENSION, [0, 0, 0, ..] | [1, 1, 1, ..]) => Ok(None),
        (CLUSTER_DIMENSION, _) => Err(Error::unsupported("clusters")),
        _ if HINTS.contains(&id) => Ok(None),
        // Zero asks for the default.
        (_, [0, 0, ..]) if is_attribute(id) => Ok(None),
        _ if !is_attribute(id) => Err(invalid("a launch has an unknown attribute")),
        _ => Err(Error::unsupported(format_args!("launch attribute {id}"))),
    }
}

crate::edge::as_in_cuda_h! {
    constants: COOPERATIVE => CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
        CLUSTER_DIMENSION => CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
        PROGRAMMATIC_EVENT => CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT,
        LAUNCH_COMPLETION_EVENT => CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT;
    Configuration => CUlaunchConfig: block => blockDimX, dynamic_shared_bytes => sharedMemBytes,
        stream => hStream, attributes => attrs, attribute_count => numAttrs;
    Attribute => CUlaunchAttribute: value => value;
}
