//! An instantiated graph, and its launch.

use std::collections::BTreeSet;
use std::sync::Arc;

use hip_api::EVENT_DISABLE_TIMING;
use parking_lot::Mutex;

use super::plan::{Mismatch, Plan};
use super::{Graph, Node, Operation, UpdateFailure, next_id, or_invalid};
use crate::code::Code;
use crate::driver::handles::Table;
use crate::driver::{Handle, Stream};
use crate::error::{Error, Result, require};
use crate::hip;

static EXECUTABLES: Table<Executable> = Table::new();

pub struct Executable {
    pub handle: Handle,
    pub id: u32,
    pub flags: u64,
    state: Mutex<State>,
}

struct State {
    plan: Plan,
    /// The end of the latest launch, behind which the next one goes.
    finished: Option<hip::Event>,
}

impl Executable {
    pub const AUTO_FREE_ON_LAUNCH: u64 = 1;
    pub const UPLOAD: u64 = 2;
    const DEVICE_LAUNCH: u64 = 4;
    /// Priorities are hints.
    const USE_NODE_PRIORITY: u64 = 8;

    pub fn new(graph: &Graph, flags: u64) -> Result<Arc<Self>> {
        if flags & Self::DEVICE_LAUNCH != 0 {
            return Err(Error::unsupported("launching graphs from a kernel"));
        }
        require(flags & !(Self::AUTO_FREE_ON_LAUNCH | Self::USE_NODE_PRIORITY) == 0)?;
        if graph.contents.lock().instance.strong_count() > 0 {
            graph.require_no_memory_nodes("instantiated twice at a time")?;
        }
        let plan = Plan::of(graph)?;
        plan.for_each(&mut |operation| match operation {
            Operation::Kernel(call) => call.function.load().map(drop),
            _ => Ok(()),
        })?;
        let state = Mutex::new(State { plan, finished: None });
        let executable = EXECUTABLES.add(|handle| Self { handle, id: next_id(), flags, state });
        graph.contents.lock().instance = Arc::downgrade(&executable);
        Ok(executable)
    }

    pub fn find(handle: Handle) -> Result<Arc<Self>> {
        or_invalid(EXECUTABLES.get(handle))
    }

    pub fn destroy(handle: Handle) -> Result {
        or_invalid(EXECUTABLES.remove(handle)).map(drop)
    }

    pub fn launch(&self, stream: &Stream) -> Result {
        let queue = stream.queue()?;
        let State { plan, finished } = &mut *self.state.lock();
        self.check_memory(plan)?;
        finished.as_ref().map_or(Ok(()), |event| queue.wait_for(event))?;
        plan.for_each(&mut |operation| {
            if let Some(guest) = operation.context().filter(|it| it.handle != stream.context.handle)
            {
                stream.context.settings.lock().guests.insert(guest.handle, Arc::downgrade(guest));
            }
            Ok(())
        })?;
        // What is queued before a failure still runs, and needs what follows here.
        let queued = plan.for_each(&mut |operation| match operation.context() {
            Some(context) if context.gpu.ordinal != stream.context.gpu.ordinal => {
                let abroad = Stream::per_thread_in(context.clone())?;
                abroad.queue()?.follow(queue)?;
                operation.enqueue(&abroad)?;
                queue.follow(abroad.queue()?)
            }
            context => {
                context.map_or(Ok(()), |context| context.check())?;
                operation.enqueue(stream)
            }
        });
        let references = plan.references();
        if !references.is_empty() {
            queue.run_on_host(move || drop(references))?;
        }
        queue
            .record(finished.insert(hip::Event::new(stream.context.gpu, EVENT_DISABLE_TIMING)?))
            .and(queued)
    }

    /// A launch may not allocate what is still allocated, or free what is not.
    fn check_memory(&self, plan: &Plan) -> Result {
        let refuse = |cause| Err(Error::new(Code::INVALID_VALUE, cause));
        let mut allocated = BTreeSet::new();
        plan.for_each(&mut |operation| match operation {
            Operation::Allocate(memory) => {
                allocated.insert(memory.start());
                if memory.is_live() && self.flags & Self::AUTO_FREE_ON_LAUNCH == 0 {
                    return refuse("memory from the graph's last launch has not been freed");
                }
                Ok(())
            }
            Operation::Free(memory)
                if !memory.is_live() && !allocated.contains(&memory.start()) =>
            {
                refuse("the graph frees memory that is not allocated")
            }
            _ => Ok(()),
        })
    }

    pub fn update(&self, graph: &Graph) -> Result<(), UpdateFailure> {
        let newer = Plan::of(graph).map_err(|_| Mismatch::Invalid.at(Handle::NULL))?;
        self.state.lock().plan.update(newer)
    }

    /// As [`Node::change`], for this instance alone.
    pub fn change(
        &self,
        node: &Node,
        change: impl FnOnce(&Operation) -> Result<Operation>,
    ) -> Result {
        let plan = &mut self.state.lock().plan;
        let step = plan.step(node.handle).ok_or(Code::INVALID_VALUE)?;
        step.replace(change(&step.operation)?)
    }

    /// Gives `access` the switch of a kernel, copy or fill.
    pub fn switch<T>(&self, node: &Node, access: impl FnOnce(&mut bool) -> T) -> Result<T> {
        let plan = &mut self.state.lock().plan;
        let step = plan.step(node.handle).filter(|step| step.can_be_disabled());
        Ok(access(&mut step.ok_or(Code::INVALID_VALUE)?.is_enabled))
    }
}

crate::edge::as_in_cuda_h! {
    constants: Executable::AUTO_FREE_ON_LAUNCH => CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH,
        Executable::UPLOAD => CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD,
        Executable::DEVICE_LAUNCH => CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH,
        Executable::USE_NODE_PRIORITY => CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
}
