//! What one node of a graph does.

use std::ffi::c_int;
use std::sync::Arc;

use super::{Graph, GraphMemory};
use crate::code::Code;
use crate::driver::transfer::{Fill, Transfer};
use crate::driver::{Arguments, Context, Event, Function, Hints, Shape, Stream};
use crate::edge::UserData;
use crate::error::{Error, Result};

pub type HostFunction = extern "C" fn(UserData);

#[derive(Clone)]
pub enum Operation {
    Kernel(KernelCall),
    Copy(Transfer, Arc<Context>),
    Fill(Fill, Arc<Context>),
    Host(HostFunction, UserData),
    /// A node takes the graph itself if it `moves`, and else a clone.
    Child {
        graph: Arc<Graph>,
        moves: bool,
    },
    Empty,
    Wait(Arc<Event>),
    Record(Arc<Event>),
    Allocate(Arc<GraphMemory>),
    Free(Arc<GraphMemory>),
}

/// `CUgraphNodeType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Kind(pub c_int);

impl Kind {
    pub const KERNEL: Self = Self(0);
    pub const COPY: Self = Self(1);
    pub const FILL: Self = Self(2);
    pub const HOST: Self = Self(3);
    pub const CHILD: Self = Self(4);
    pub const EMPTY: Self = Self(5);
    pub const WAIT: Self = Self(6);
    pub const RECORD: Self = Self(7);
    pub const ALLOCATE: Self = Self(10);
    pub const FREE: Self = Self(11);
    pub const LAST: Self = Self(13);
}

/// A launch that has been checked, with a copy of its arguments.
#[derive(Clone)]
pub struct KernelCall {
    pub function: Arc<Function>,
    pub shape: Shape,
    pub hints: Hints,
    arguments: Arc<[u8]>,
    /// The address of each argument in `arguments`.
    pointers: Arc<[usize]>,
}

impl KernelCall {
    pub fn new(function: Arc<Function>, shape: Shape, arguments: Arguments<'_>) -> Result<Self> {
        let arguments = Arc::<[u8]>::from(function.checked_arguments(shape, arguments)?);
        let parameters = &function.translation()?.compiled.signature.parameters;
        let start = arguments.as_ptr().expose_provenance();
        let pointers = parameters.iter().map(|it| start + it.offset as usize).collect();
        Ok(Self { function, shape, hints: Hints::default(), arguments, pointers })
    }

    /// A `kernelParams` that lasts until the call is replaced.
    pub fn argument_pointers(&self) -> *const usize {
        self.pointers.as_ptr()
    }
}

impl Operation {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Kernel(_) => Kind::KERNEL,
            Self::Copy(..) => Kind::COPY,
            Self::Fill(..) => Kind::FILL,
            Self::Host(..) => Kind::HOST,
            Self::Child { .. } => Kind::CHILD,
            Self::Empty => Kind::EMPTY,
            Self::Wait(_) => Kind::WAIT,
            Self::Record(_) => Kind::RECORD,
            Self::Allocate(_) => Kind::ALLOCATE,
            Self::Free(_) => Kind::FREE,
        }
    }

    /// Where it must run, if that matters.
    pub fn context(&self) -> Option<&Arc<Context>> {
        match self {
            Self::Kernel(call) => Some(&call.function.module.context),
            Self::Copy(_, context) | Self::Fill(_, context) => Some(context),
            Self::Record(event) => Some(&event.context),
            _ => None,
        }
    }

    /// Puts the operation in a stream of its device. A child's own operations are not included.
    pub(super) fn enqueue(&self, stream: &Stream) -> Result {
        let gone = |what: &'static str| {
            move |_| Error::new(Code::INVALID_VALUE, format_args!("the graph refers to {what}"))
        };
        match self {
            Self::Kernel(KernelCall { function, shape, arguments, .. }) => {
                Function::find(function.handle).map_err(gone("a kernel that is unloaded"))?;
                function.replay(stream, *shape, arguments)
            }
            Self::Copy(transfer, _) => transfer.replay(stream),
            Self::Fill(fill, _) => fill.replay(stream),
            &Self::Host(function, data) => stream.call(function, data),
            Self::Wait(event) => {
                Event::find(event.handle).map_err(gone("an event that is destroyed"))?;
                event.hold_back(stream)
            }
            Self::Record(event) => {
                Event::find(event.handle).map_err(gone("an event that is destroyed"))?;
                event.mark(stream)
            }
            Self::Allocate(memory) => {
                memory.begin_life();
                Ok(())
            }
            Self::Free(memory) => memory.end_life(),
            Self::Child { .. } | Self::Empty => Ok(()),
        }
    }
}

crate::edge::as_in_cuda_h! {
    constants: Kind::KERNEL.0 => CU_GRAPH_NODE_TYPE_KERNEL,
        Kind::COPY.0 => CU_GRAPH_NODE_TYPE_MEMCPY, Kind::FILL.0 => CU_GRAPH_NODE_TYPE_MEMSET,
        Kind::HOST.0 => CU_GRAPH_NODE_TYPE_HOST, Kind::CHILD.0 => CU_GRAPH_NODE_TYPE_GRAPH,
        Kind::EMPTY.0 => CU_GRAPH_NODE_TYPE_EMPTY, Kind::WAIT.0 => CU_GRAPH_NODE_TYPE_WAIT_EVENT,
        Kind::RECORD.0 => CU_GRAPH_NODE_TYPE_EVENT_RECORD,
        Kind::ALLOCATE.0 => CU_GRAPH_NODE_TYPE_MEM_ALLOC,
        Kind::FREE.0 => CU_GRAPH_NODE_TYPE_MEM_FREE, Kind::LAST.0 => CU_GRAPH_NODE_TYPE_CONDITIONAL;
}
