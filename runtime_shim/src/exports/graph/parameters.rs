//! The structures that describe each kind of node, and their conversion to and from operations.

use std::ffi::{c_int, c_uint, c_void};
use std::sync::Arc;

use crate::code::Code;
use crate::driver::graph::{Graph, GraphMemory, HostFunction, KernelCall, Kind, Operation};
use crate::driver::transfer::Fill;
use crate::driver::{Context, Driver, Event, Function, Handle, Shape, current};
use crate::edge::{In, Out, UserData};
use crate::error::{Error, Result, require};
use crate::exports::copy::Copy3D;
use crate::exports::launch::with_arguments;
use crate::exports::location::{self, AccessGrant, MemoryAccess};
use crate::exports::pool;
use crate::hip::{Address, Dimensions, Pattern, PeerAccess, Rows};

/// A description of one kind of node.
pub trait Parameters: Copy {
    /// `old` is what the node does now, unless it is new.
    fn operation(self, old: Option<&Operation>) -> Result<Operation>;
    /// Nothing, for an operation of another kind.
    fn of(operation: &Operation) -> Option<Self>;
}

/// `CUDA_KERNEL_NODE_PARAMS_v1`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Launch {
    pub function: Handle,
    pub grid: Dimensions,
    pub block: Dimensions,
    pub dynamic_shared_bytes: c_uint,
    pub pointers: In<In<c_void>>,
    pub extra: In<In<c_void>>,
}

/// `CUDA_KERNEL_NODE_PARAMS_v2` and `_v3`. The last two fields count only without a function.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct KernelLaunch {
    pub launch: Launch,
    pub kernel: Handle,
    pub context: Handle,
}

/// `CUDA_MEMCPY_NODE_PARAMS`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copying {
    pub flags: [c_int; 2],
    pub context: Handle,
    pub copy: Copy3D,
}

/// `CUDA_MEMSET_NODE_PARAMS_v1`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rectangle {
    pub start: Address,
    pub pitch: usize,
    pub value: c_uint,
    pub element_bytes: c_uint,
    pub width: usize,
    pub height: usize,
}

/// `CUDA_MEMSET_NODE_PARAMS_v2`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Filling {
    pub rectangle: Rectangle,
    pub context: Handle,
}

/// `CUDA_HOST_NODE_PARAMS_v1`, with which `_v2` begins.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct HostCall {
    pub function: Option<HostFunction>,
    pub data: UserData,
}

/// `CUDA_CHILD_GRAPH_NODE_PARAMS`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Child {
    pub graph: Handle,
    pub ownership: c_int,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Waiting(pub Handle);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Recording(pub Handle);

/// `CUDA_MEM_ALLOC_NODE_PARAMS`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Allocating {
    pub pool: pool::Properties,
    pub grants: In<AccessGrant>,
    pub grant_count: usize,
    pub bytes: usize,
    pub start: Address,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Freeing(pub Address);

/// `CUgraphNodeParams`, or its start as that is for one kind of node.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tagged<T = [u64; 30]> {
    pub kind: Kind,
    pub reserved: [c_int; 3],
    pub value: T,
}

/// A null context is the node's present one, or else the thread's.
fn context_for(given: Handle, old: Option<&Operation>) -> Result<Arc<Context>> {
    match old.and_then(Operation::context) {
        Some(context) if given == Handle::NULL => Ok(context.clone()),
        _ => current::unless_given(given),
    }
}

impl Parameters for Launch {
    fn operation(self, old: Option<&Operation>) -> Result<Operation> {
        KernelLaunch { launch: self, kernel: Handle::NULL, context: Handle::NULL }.operation(old)
    }

    fn of(operation: &Operation) -> Option<Self> {
        KernelLaunch::of(operation).map(|it| it.launch)
    }
}

impl Parameters for KernelLaunch {
    fn operation(self, old: Option<&Operation>) -> Result<Operation> {
        let Launch { function, grid, block, dynamic_shared_bytes, pointers, extra } = self.launch;
        let function = match (function, self.kernel) {
            (Handle::NULL, Handle::NULL) => return Err(Code::INVALID_VALUE.into()),
            (Handle::NULL, kernel) => Function::find_in(kernel, &context_for(self.context, old)?)?,
            (function, _) => Function::find(function)?,
        };
        let old = if let Some(Operation::Kernel(call)) = old { Some(call) } else { None };
        let cooperative = old.is_some_and(|call| call.shape.cooperative);
        let shape = Shape { grid, block, dynamic_shared_bytes, cooperative };
        let mut call = with_arguments(pointers, extra, |it| KernelCall::new(function, shape, it))?;
        call.hints = old.map(|call| call.hints.clone()).unwrap_or_default();
        Ok(Operation::Kernel(call))
    }

    fn of(operation: &Operation) -> Option<Self> {
        let Operation::Kernel(call) = operation else { return None };
        let Shape { grid, block, dynamic_shared_bytes, .. } = call.shape;
        let (function, pointers) = (call.function.handle, In::given_out(call.argument_pointers()));
        Some(Self {
            launch: Launch {
                function,
                grid,
                block,
                dynamic_shared_bytes,
                pointers,
                extra: In::NULL,
            },
            kernel: call.function.kernel.handle,
            context: call.function.module.context.handle,
        })
    }
}

impl Copying {
    pub fn new(copy: Copy3D, context: Handle) -> Self {
        Self { flags: [0; 2], context, copy }
    }
}

impl Parameters for Copying {
    fn operation(self, old: Option<&Operation>) -> Result<Operation> {
        require(self.flags == [0; 2])?;
        let transfer = self.copy.transfer()?;
        transfer.check()?;
        Ok(Operation::Copy(transfer, context_for(self.context, old)?))
    }

    fn of(operation: &Operation) -> Option<Self> {
        let Operation::Copy(transfer, context) = operation else { return None };
        Some(Self::new(Copy3D::of(transfer), context.handle))
    }
}

impl Parameters for Filling {
    fn operation(self, old: Option<&Operation>) -> Result<Operation> {
        let Rectangle { start, pitch, value, element_bytes, width, height } = self.rectangle;
        let pattern = match element_bytes {
            1 => Pattern::Byte(value as u8),
            2 => Pattern::Half(value as u16),
            4 => Pattern::Word(value),
            _ => return Err(Code::INVALID_VALUE.into()),
        };
        let fill = Fill { to: Rows { start, pitch }, pattern, width, height };
        fill.check()?;
        Ok(Operation::Fill(fill, context_for(self.context, old)?))
    }

    fn of(operation: &Operation) -> Option<Self> {
        let Operation::Fill(fill, context) = operation else { return None };
        let Fill { to: Rows { start, pitch }, pattern, width, height } = *fill;
        let value = match pattern {
            Pattern::Byte(value) => value.into(),
            Pattern::Half(value) => value.into(),
            Pattern::Word(value) => value,
        };
        let element_bytes = pattern.size() as c_uint;
        let rectangle = Rectangle { start, pitch, value, element_bytes, width, height };
        Some(Self { rectangle, context: context.handle })
    }
}

impl Parameters for HostCall {
    fn operation(self, _: Option<&Operation>) -> Result<Operation> {
        Ok(Operation::Host(self.function.ok_or(Code::INVALID_VALUE)?, self.data))
    }

    fn of(operation: &Operation) -> Option<Self> {
        let &Operation::Host(function, data) = operation else { return None };
        Some(Self { function: Some(function), data })
    }
}

impl Child {
    const CLONE: c_int = 0;
    const MOVE: c_int = 1;

    pub fn cloning(graph: Handle) -> Self {
        Self { graph, ownership: Self::CLONE }
    }
}

impl Parameters for Child {
    /// The operation borrows the graph, until a node takes it.
    fn operation(self, _: Option<&Operation>) -> Result<Operation> {
        require(matches!(self.ownership, Self::CLONE | Self::MOVE))?;
        let moves = self.ownership == Self::MOVE;
        Ok(Operation::Child { graph: Graph::find(self.graph)?, moves })
    }

    fn of(operation: &Operation) -> Option<Self> {
        let Operation::Child { graph, moves } = operation else { return None };
        Some(Self { graph: graph.handle, ownership: if *moves { Self::MOVE } else { Self::CLONE } })
    }
}

impl Parameters for Waiting {
    fn operation(self, _: Option<&Operation>) -> Result<Operation> {
        Event::find(self.0).map(Operation::Wait)
    }

    fn of(operation: &Operation) -> Option<Self> {
        if let Operation::Wait(event) = operation { Some(Self(event.handle)) } else { None }
    }
}

impl Parameters for Recording {
    fn operation(self, _: Option<&Operation>) -> Result<Operation> {
        Event::find(self.0).map(Operation::Record)
    }

    fn of(operation: &Operation) -> Option<Self> {
        if let Operation::Record(event) = operation { Some(Self(event.handle)) } else { None }
    }
}

fn require_new(old: Option<&Operation>) -> Result {
    let cause = "a node that allocates or frees memory cannot be changed";
    old.map_or(Ok(()), |_| Err(Error::new(Code::NOT_SUPPORTED, cause)))
}

impl Parameters for Allocating {
    fn operation(self, old: Option<&Operation>) -> Result<Operation> {
        require_new(old)?;
        let (driver, grants) = (Driver::get()?, self.grants.slice(self.grant_count)?);
        let home = self.pool.device(driver)?.gpu;
        let peers = (location::grants(driver, grants)?.into_iter())
            .filter(|(gpu, access)| gpu.ordinal != home.ordinal && *access != MemoryAccess::NONE)
            .map(|(gpu, _)| PeerAccess::new(gpu, home));
        GraphMemory::new(home, self.bytes, peers.collect::<Result<_>>()?).map(Operation::Allocate)
    }

    fn of(operation: &Operation) -> Option<Self> {
        let Operation::Allocate(memory) = operation else { return None };
        let buffer = &memory.allocation.buffer;
        Some(Self {
            pool: pool::Properties::on(buffer.gpu.ordinal),
            grants: In::given_out(memory.grants.as_ptr()),
            grant_count: memory.grants.len(),
            bytes: buffer.size,
            start: buffer.start,
        })
    }
}

impl Parameters for Freeing {
    fn operation(self, old: Option<&Operation>) -> Result<Operation> {
        require_new(old)?;
        GraphMemory::at(self.0).map(Operation::Free)
    }

    fn of(operation: &Operation) -> Option<Self> {
        if let Operation::Free(memory) = operation { Some(Self(memory.start())) } else { None }
    }
}

/// Evaluates `$known` with `$type` as the parameters of the kind of node.
macro_rules! by_kind {
    ($kind:expr, $type:ident => $known:expr, empty => $empty:expr) => {
        by_kind!(@arms $kind, $type, $known, $empty, KERNEL KernelLaunch, COPY Copying,
            FILL Filling, HOST HostCall, CHILD Child, WAIT Waiting, RECORD Recording,
            ALLOCATE Allocating, FREE Freeing)
    };
    (@arms $kind:expr, $type:ident, $known:expr, $empty:expr, $($name:ident $parameters:ty),*) => {
        match $kind {
            $(Kind::$name => {
                type $type = $parameters;
                $known
            })*
            Kind::EMPTY => $empty,
            Kind(number) if (0..=Kind::LAST.0).contains(&number) => Err(Error::unsupported(
                "nodes for conditions, external semaphores or batches of memory operations",
            )),
            _ => Err(Code::INVALID_VALUE.into()),
        }
    };
}

impl Tagged {
    pub fn read(given: In<Self>, old: Option<&Operation>) -> Result<Operation> {
        let Tagged { kind, reserved, value: () } = given.cast().get()?;
        require(reserved == [0; 3])?;
        by_kind!(kind,
            Value => given.cast::<Tagged<Value>>().get()?.value.operation(old),
            empty => Ok(Operation::Empty))
    }

    pub fn write(place: Out<Self>, operation: &Operation) -> Result {
        let (kind, reserved) = (operation.kind(), [0; 3]);
        place.set(Self { kind, reserved, value: [0; _] })?;
        by_kind!(kind,
            Value => {
                let value = Value::of(operation).ok_or(Code::INVALID_VALUE)?;
                place.cast().set(Tagged { kind, reserved, value })
            },
            empty => Ok(()))
    }
}

crate::edge::as_in_cuda_h! {
    constants: Child::CLONE => CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE,
        Child::MOVE => CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE;
    KernelLaunch => CUDA_KERNEL_NODE_PARAMS_v3: launch.grid => gridDimX, launch.block => blockDimX,
        launch.dynamic_shared_bytes => sharedMemBytes, launch.pointers => kernelParams,
        launch.extra => extra, kernel => kern, context => ctx;
    Copying => CUDA_MEMCPY_NODE_PARAMS: context => copyCtx, copy => copyParams;
    Filling => CUDA_MEMSET_NODE_PARAMS_v2: rectangle.pitch => pitch, rectangle.value => value,
        rectangle.element_bytes => elementSize, rectangle.width => width,
        rectangle.height => height, context => ctx;
    HostCall => CUDA_HOST_NODE_PARAMS_v1: data => userData;
    Child => CUDA_CHILD_GRAPH_NODE_PARAMS: ownership => ownership;
    Allocating => CUDA_MEM_ALLOC_NODE_PARAMS_v2: grants => accessDescs,
        grant_count => accessDescCount, bytes => bytesize, start => dptr;
    Tagged => CUgraphNodeParams: value => kernel;
}
