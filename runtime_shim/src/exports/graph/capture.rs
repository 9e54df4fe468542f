//! Stream capture.

use std::ffi::{c_int, c_uint};

use super::links;
use crate::code::Code;
use crate::driver::graph::capture::Mode;
use crate::driver::graph::{EdgeData, Graph};
use crate::driver::{Handle, Stream};
use crate::edge::{In, Out, Started, entry_points};
use crate::error::{Result, require};

/// `CUstreamCaptureStatus`.
const NONE: c_int = 0;
const ACTIVE: c_int = 1;
const INVALIDATED: c_int = 2;

entry_points!(
    #[export(cuStreamBeginCapture, 10000, ptsz)]
    fn begin_globally(driver: Started, stream: Handle) -> Result {
        begin(driver, stream, Mode::GLOBAL)
    }

    #[export(cuStreamBeginCapture_v2, 10010, ptsz)]
    fn begin(_: Started, stream: Handle, mode: Mode) -> Result {
        Stream::find(stream)?.begin_capture(mode, None, &[])
    }

    #[export(cuStreamBeginCaptureToGraph, 12030, ptsz)]
    fn begin_into(
        _: Started,
        stream: Handle,
        graph: Handle,
        after: In<Handle>,
        data: In<EdgeData>,
        count: usize,
        mode: Mode,
    ) -> Result {
        let (graph, after) = (Graph::find(graph)?, links(after, data, count)?);
        Stream::find(stream)?.begin_capture(mode, Some(graph), &after)
    }

    #[export(cuStreamEndCapture, 10000, ptsz)]
    fn end(_: Started, stream: Handle, graph: Out<Handle>) -> Result {
        graph.offer(Handle::NULL);
        Stream::find(stream)?.end_capture().map(|captured| graph.offer(captured))
    }

    #[export(cuThreadExchangeStreamCaptureMode, 10010)]
    fn exchange_mode(_: Started, mode: Out<Mode>) -> Result {
        mode.set(mode.input().get()?.exchange_for_thread()?)
    }

    #[export(cuStreamIsCapturing, 10000, ptsz)]
    fn status(driver: Started, stream: Handle, status: Out<c_int>) -> Result {
        status_and_id(driver, stream, status, Out::NULL)
    }

    #[export(cuStreamGetCaptureInfo, 10010, ptsz)]
    fn status_and_id(driver: Started, stream: Handle, status: Out<c_int>, id: Out<u64>) -> Result {
        report_plainly(driver, stream, status, id, Out::NULL, Out::NULL, Out::NULL)
    }

    #[export(cuStreamGetCaptureInfo_v2, 11030, ptsz)]
    fn report_plainly(
        driver: Started,
        stream: Handle,
        status: Out<c_int>,
        id: Out<u64>,
        graph: Out<Handle>,
        nodes: Out<*const Handle>,
        count: Out<usize>,
    ) -> Result {
        report(driver, stream, status, id, graph, nodes, Out::NULL, count)
    }

    #[export(cuStreamGetCaptureInfo_v3, 12030, ptsz)]
    fn report(
        _: Started,
        stream: Handle,
        status: Out<c_int>,
        id: Out<u64>,
        graph: Out<Handle>,
        nodes: Out<*const Handle>,
        data: Out<*const EdgeData>,
        count: Out<usize>,
    ) -> Result {
        let Some(report) = Stream::find(stream)?.capture_report()? else { return status.set(NONE) };
        status.set(if report.is_invalidated { INVALIDATED } else { ACTIVE })?;
        if report.has_edge_data && !nodes.is_null() && data.is_null() {
            return Err(Code::LOSSY_QUERY.into());
        }
        id.offer(report.id);
        graph.offer(report.graph);
        nodes.offer(report.nodes);
        data.offer(report.edge_data);
        count.offer(report.count);
        Ok(())
    }

    #[export(cuStreamUpdateCaptureDependencies, 11030, ptsz)]
    fn update_plainly(
        driver: Started,
        stream: Handle,
        nodes: In<Handle>,
        count: usize,
        flags: c_uint,
    ) -> Result {
        update(driver, stream, nodes, In::NULL, count, flags)
    }

    #[export(cuStreamUpdateCaptureDependencies_v2, 12030, ptsz)]
    fn update(
        _: Started,
        stream: Handle,
        nodes: In<Handle>,
        data: In<EdgeData>,
        count: usize,
        flags: c_uint,
    ) -> Result {
        const REPLACE: c_uint = 1;
        require(flags <= REPLACE)?;
        Stream::find(stream)?.update_frontier(&links(nodes, data, count)?, flags == REPLACE)
    }
);

crate::edge::as_in_cuda_h! {
    constants: NONE => CU_STREAM_CAPTURE_STATUS_NONE, ACTIVE => CU_STREAM_CAPTURE_STATUS_ACTIVE,
        INVALIDATED => CU_STREAM_CAPTURE_STATUS_INVALIDATED;
}
