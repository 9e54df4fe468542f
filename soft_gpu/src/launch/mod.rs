//! A kernel launch: checked and given its arguments at once, and run when its stream gets there.

mod arguments;
mod shape;
mod statistics;

use std::sync::Arc;
use std::time::Instant;

use hip_api::{FaultReport, Function, Status, Stream};

pub(crate) use arguments::Arguments;
use arguments::Segment;
pub(crate) use shape::{BadLaunch, Shape};
pub(crate) use statistics::Statistics;

use crate::device::Device;
use crate::error::{Result, report, require};
use crate::loader::Kernel;
use crate::machine::{self, AddressMap, Dispatch, Fault, FaultKind};
use crate::memory::Table;
use crate::topology::{self, Ordinal};

struct Launch {
    function: Function,
    kernel: Arc<Kernel>,
    dispatch: Dispatch,
    segments: [Segment; 2],
    gpu: Ordinal,
}

impl Device {
    /// # Safety
    /// `arguments` is as `hipModuleLaunchKernel` requires for this function.
    pub(crate) unsafe fn launch(
        &'static self,
        function: Function,
        shape: Shape,
        arguments: Arguments,
        stream: Stream,
    ) -> Result {
        let kernel = self.modules.lock().kernel(function)?;
        let gpu = topology::current();
        require(self.modules.lock().gpu_of(function)? == gpu, Status::INVALID_DEVICE)?;
        require(self.queues.gpu_of(stream)? == gpu, Status::INVALID_HANDLE)?;
        let metadata = &kernel.metadata;
        let kernarg = shape
            .check(metadata)
            // SAFETY: the contract above.
            .and_then(|()| unsafe { Segment::kernarg(metadata, &shape, arguments) })
            .map_err(|cause| {
                report(format_args!("cannot launch kernel `{}`: {cause}", metadata.name));
                cause.status()
            })?;

        // HIP gives a dynamic stack the larger of the two sizes, not their sum.
        let stack_bytes = if kernel.descriptor.uses_dynamic_stack { self.stack_bytes() } else { 0 };
        let mut packet = Segment::packet();
        let dispatch = Dispatch {
            descriptor: kernel.descriptor,
            descriptor_address: kernel.descriptor_address,
            grid: shape.grid,
            block: shape.block,
            kernarg_address: kernarg.region().start,
            packet_address: packet.region().start,
            lds_bytes: metadata.static_lds_bytes + shape.dynamic_lds_bytes,
            scratch_bytes: metadata.scratch_bytes.max(stack_bytes),
            seed: self.next_seed(),
        };
        packet.describe(&dispatch);

        let launch = Launch { function, kernel, dispatch, segments: [kernarg, packet], gpu };
        self.queues.submit(stream, move || launch.run(self)).map(drop)
    }
}

impl Launch {
    fn run(self, device: &Device) -> Result {
        let table = device.memory.table();
        let mut regions = table.regions(self.gpu);
        regions.extend(self.segments.iter().map(Segment::region));
        // SAFETY: `table` and `self` keep these regions alive until the map is dropped.
        let map = unsafe { AddressMap::new(regions) };

        let name = &self.kernel.metadata.name;
        let started = Instant::now();
        let counts = machine::run(&self.kernel.program, &self.dispatch, &map).map_err(|fault| {
            report(explain(name, &fault, &table));
            device.fault.get_or_init(|| FaultReport {
                function: self.function,
                place: self.kernel.places.get(&fault.location.pc).copied().unwrap_or(0),
                is_misaligned: matches!(fault.kind, FaultKind::Misaligned { .. }),
            });
            status_of(&fault.kind)
        })?;
        if let Some(statistics) = &device.statistics {
            statistics.record(&self.kernel, &counts, started.elapsed());
        }
        Ok(())
    }
}

fn explain(kernel: &str, Fault { kind, location }: &Fault, table: &Table) -> String {
    let message = format!("kernel `{kernel}` faulted: {kind}\n  in {location}");
    let place = match *kind {
        FaultKind::Misaligned { address, .. } if address <= u32::MAX.into() => {
            Some("an offset in the block's shared memory or the thread's stack".to_owned())
        }
        FaultKind::OutOfBounds { address, .. }
        | FaultKind::ReadOnly { address, .. }
        | FaultKind::Misaligned { address, .. } => table.describe(address as usize),
        _ => None,
    };
    match place {
        Some(place) => format!("{message}\n  the address is {place}"),
        None => message,
    }
}

fn status_of(fault: &FaultKind) -> Status {
    match fault {
        FaultKind::OutOfBounds { .. }
        | FaultKind::ReadOnly { .. }
        | FaultKind::Misaligned { .. }
        | FaultKind::LdsOutOfBounds { .. }
        | FaultKind::ScratchOutOfBounds { .. } => Status::ILLEGAL_ADDRESS,
        FaultKind::Hang | FaultKind::Runaway { .. } => Status::LAUNCH_TIME_OUT,
        _ => Status::LAUNCH_FAILURE,
    }
}
