//! Instances of graphs: making, changing and launching them.

use std::ffi::{c_char, c_int, c_uint};

use super::parameters::*;
use crate::code::Code;
use crate::driver::graph::{Executable, Graph, Node, UpdateFailure};
use crate::driver::{Handle, Stream};
use crate::edge::{In, Out, Started, entry_points};
use crate::error::{Result, require};
use crate::exports::copy::Copy3D;

/// `CUDA_GRAPH_INSTANTIATE_PARAMS`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Instantiation {
    pub flags: u64,
    pub upload_stream: Handle,
    pub culprit: Handle,
    pub result: c_int,
}

/// `CUgraphExecUpdateResultInfo`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct UpdateReport {
    pub result: c_int,
    pub node: Handle,
    pub dependency: Handle,
}

entry_points!(
    #[export(cuGraphInstantiate, 10000)]
    #[export(cuGraphInstantiate_v2, 11000)]
    fn instantiate_with_log(
        driver: Started,
        executable: Out<Handle>,
        graph: Handle,
        culprit: Out<Handle>,
        log: Out<c_char>,
        capacity: usize,
    ) -> Result {
        let result = instantiate(driver, executable, graph, 0);
        culprit.offer(Handle::NULL);
        log.keep(capacity)
            .write(result.as_ref().err().and_then(|it| it.cause()).unwrap_or_default());
        result
    }

    #[export(cuGraphInstantiateWithFlags, 11040)]
    fn instantiate(_: Started, executable: Out<Handle>, graph: Handle, flags: u64) -> Result {
        executable.set_with(|| Ok(Executable::new(&*Graph::find(graph)?, flags)?.handle))
    }

    #[export(cuGraphInstantiateWithParams, 12000, ptsz)]
    fn instantiate_with(
        driver: Started,
        executable: Out<Handle>,
        graph: Handle,
        request: Out<Instantiation>,
    ) -> Result {
        const ERROR: c_int = 1;
        const INVALID_STRUCTURE: c_int = 2;
        let given = request.input().get()?;
        if given.flags & Executable::UPLOAD != 0 {
            Stream::find(given.upload_stream)?;
        }
        let outcome = instantiate(driver, executable, graph, given.flags & !Executable::UPLOAD);
        let result = match outcome {
            Ok(()) => 0,
            Err(_) if Graph::find(graph).is_ok_and(|graph| graph.has_cycle()) => INVALID_STRUCTURE,
            Err(_) => ERROR,
        };
        request.set(Instantiation { culprit: Handle::NULL, result, ..given }).and(outcome)
    }

    #[export(cuGraphExecDestroy, 10000)]
    fn destroy(_: Started, executable: Handle) -> Result {
        Executable::destroy(executable)
    }

    #[export(cuGraphExecGetFlags, 12000)]
    fn flags(_: Started, executable: Handle, flags: Out<u64>) -> Result {
        flags.set(Executable::find(executable)?.flags)
    }

    #[export(cuGraphExecGetId, 13010)]
    fn id(_: Started, executable: Handle, id: Out<c_uint>) -> Result {
        id.set(Executable::find(executable)?.id)
    }

    #[export(cuGraphLaunch, 10000, ptsz)]
    fn launch(_: Started, executable: Handle, stream: Handle) -> Result {
        Executable::find(executable)?.launch(&Stream::find(stream)?)
    }

    /// Instantiating has loaded the kernels, which is all that there is to prepare.
    #[export(cuGraphUpload, 11010, ptsz)]
    fn upload(_: Started, executable: Handle, stream: Handle) -> Result {
        Executable::find(executable).and(Stream::find(stream)).map(drop)
    }

    #[export(cuGraphExecUpdate, 10020)]
    fn update_plainly(
        _: Started,
        executable: Handle,
        graph: Handle,
        culprit: Out<Handle>,
        result: Out<c_int>,
    ) -> Result {
        update_reporting(executable, graph, |report| {
            culprit.offer(report.node);
            result.offer(report.result);
        })
    }

    #[export(cuGraphExecUpdate_v2, 12000)]
    fn update(_: Started, executable: Handle, graph: Handle, place: Out<UpdateReport>) -> Result {
        require(!place.is_null())?;
        update_reporting(executable, graph, |report| place.offer(report))
    }

    #[export(cuGraphExecKernelNodeSetParams, 10010)]
    fn set_function(_: Started, executable: Handle, node: Handle, launch: In<Launch>) -> Result {
        set(executable, node, launch.get()?)
    }

    #[export(cuGraphExecKernelNodeSetParams_v2, 12000)]
    fn set_kernel(
        _: Started,
        executable: Handle,
        node: Handle,
        launch: In<KernelLaunch>,
    ) -> Result {
        set(executable, node, launch.get()?)
    }

    #[export(cuGraphExecMemcpyNodeSetParams, 10020)]
    fn set_copy(
        _: Started,
        executable: Handle,
        node: Handle,
        copy: In<Copy3D>,
        context: Handle,
    ) -> Result {
        set(executable, node, Copying::new(copy.get()?, context))
    }

    #[export(cuGraphExecMemsetNodeSetParams, 10020)]
    fn set_fill(
        _: Started,
        executable: Handle,
        node: Handle,
        fill: In<Rectangle>,
        context: Handle,
    ) -> Result {
        set(executable, node, Filling { rectangle: fill.get()?, context })
    }

    #[export(cuGraphExecHostNodeSetParams, 10020)]
    fn set_call(_: Started, executable: Handle, node: Handle, call: In<HostCall>) -> Result {
        set(executable, node, call.get()?)
    }

    #[export(cuGraphExecChildGraphNodeSetParams, 11010)]
    fn set_child(_: Started, executable: Handle, node: Handle, child: Handle) -> Result {
        set(executable, node, Child::cloning(child))
    }

    #[export(cuGraphExecEventRecordNodeSetEvent, 11010)]
    fn set_record(_: Started, executable: Handle, node: Handle, event: Handle) -> Result {
        set(executable, node, Recording(event))
    }

    #[export(cuGraphExecEventWaitNodeSetEvent, 11010)]
    fn set_wait(_: Started, executable: Handle, node: Handle, event: Handle) -> Result {
        set(executable, node, Waiting(event))
    }

    #[export(cuGraphExecNodeSetParams, 12020)]
    fn set_any(_: Started, executable: Handle, node: Handle, given: In<Tagged>) -> Result {
        Executable::find(executable)?
            .change(&*Node::find(node)?, |old| Tagged::read(given, Some(old)))
    }

    #[export(cuGraphNodeSetEnabled, 11060)]
    fn set_enabled(_: Started, executable: Handle, node: Handle, enabled: c_uint) -> Result {
        Executable::find(executable)?.switch(&*Node::find(node)?, |it| *it = enabled != 0)
    }

    #[export(cuGraphNodeGetEnabled, 11060)]
    fn is_enabled(_: Started, executable: Handle, node: Handle, enabled: Out<c_uint>) -> Result {
        enabled.set(Executable::find(executable)?.switch(&*Node::find(node)?, |it| (*it).into())?)
    }
);

fn set(executable: Handle, node: Handle, parameters: impl Parameters) -> Result {
    Executable::find(executable)?.change(&*Node::find(node)?, |old| parameters.operation(Some(old)))
}

fn update_reporting(executable: Handle, graph: Handle, report: impl Fn(UpdateReport)) -> Result {
    match Executable::find(executable)?.update(&*Graph::find(graph)?) {
        Ok(()) => {
            report(UpdateReport { result: 0, node: Handle::NULL, dependency: Handle::NULL });
            Ok(())
        }
        Err(UpdateFailure { mismatch, node, dependency }) => {
            report(UpdateReport { result: mismatch as c_int, node, dependency });
            Err(Code::GRAPH_EXEC_UPDATE_FAILURE.into())
        }
    }
}

crate::edge::as_in_cuda_h! {
    constants:;
    Instantiation => CUDA_GRAPH_INSTANTIATE_PARAMS: upload_stream => hUploadStream,
        culprit => hErrNode_out, result => result_out;
    UpdateReport => CUgraphExecUpdateResultInfo: node => errorNode, dependency => errorFromNode;
}
