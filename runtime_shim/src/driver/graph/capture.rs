//! Stream capture: while it lasts, work for a stream becomes a node of a graph instead.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};

use super::plan::ancestry;
use super::{EdgeData, Graph, Link, Operation};
use crate::code::Code;
use crate::driver::{Context, Handle, Stream, current};
use crate::error::{Error, Result, require};

static CAPTURES: Mutex<Vec<Capture>> = Mutex::new(Vec::new());
/// Whether there are any, so that ordinary work takes no lock.
static ANY: AtomicBool = AtomicBool::new(false);

thread_local!(static THREAD_MODE: Cell<Mode> = const { Cell::new(Mode::GLOBAL) });

/// `CUstreamCaptureMode`: which captures forbid a thread the calls that cannot be captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Mode(c_int);

impl Mode {
    pub const GLOBAL: Self = Self(0);
    const THREAD_LOCAL: Self = Self(1);
    const RELAXED: Self = Self(2);

    fn check(self) -> Result {
        require(matches!(self, Self::GLOBAL | Self::THREAD_LOCAL | Self::RELAXED))
    }

    pub fn exchange_for_thread(self) -> Result<Self> {
        self.check().map(|()| THREAD_MODE.replace(self))
    }
}

struct Capture {
    id: Handle,
    graph: Arc<Graph>,
    /// The program gave the graph, and keeps it whatever happens.
    is_borrowed: bool,
    mode: Mode,
    thread: Handle,
    is_invalidated: bool,
    /// The id of the stream in which it began.
    origin: u64,
    /// By the stream's id.
    members: BTreeMap<u64, Member>,
    /// Nodes that the program has dropped from a frontier, and so need not join.
    dropped: Vec<Link>,
}

struct Member {
    context: Handle,
    /// Whether the legacy stream would wait for it.
    is_blocking: bool,
    /// What the stream's next node depends on. Programs get pointers to the two arrays.
    nodes: Vec<Handle>,
    edge_data: Vec<EdgeData>,
}

/// What an event holds that was recorded in a capture.
#[derive(Clone)]
pub struct Frontier {
    capture: Handle,
    links: Vec<Link>,
}

/// The state of a stream's capture. The arrays last until the stream's next call.
pub struct Report {
    pub is_invalidated: bool,
    pub id: u64,
    pub graph: Handle,
    pub nodes: *const Handle,
    pub edge_data: *const EdgeData,
    pub count: usize,
    pub has_edge_data: bool,
}

impl Member {
    fn of(stream: &Stream) -> Self {
        let (context, is_blocking) = (stream.context.handle, stream.flags() == 0);
        Self { context, is_blocking, nodes: Vec::new(), edge_data: Vec::new() }
    }

    fn links(&self) -> Vec<Link> {
        self.nodes.iter().copied().zip(self.edge_data.iter().copied()).collect()
    }

    fn take_links(&mut self) -> Vec<Link> {
        self.nodes.drain(..).zip(self.edge_data.drain(..)).collect()
    }

    fn extend(&mut self, links: &[Link]) {
        for &(node, data) in links {
            if !self.nodes.contains(&node) {
                self.nodes.push(node);
                self.edge_data.push(data);
            }
        }
    }
}

impl Capture {
    fn invalidate(&mut self, code: Code, cause: &str) -> Error {
        self.is_invalidated = true;
        Error::new(code, format_args!("{cause}, so the capture has failed"))
    }

    fn member(&mut self, stream: u64) -> Result<&mut Member> {
        if self.is_invalidated {
            return Err(Code::STREAM_CAPTURE_INVALIDATED.into());
        }
        Ok(self.members.get_mut(&stream).ok_or(Code::ILLEGAL_STATE)?)
    }

    fn is_joined(&self) -> bool {
        let ends = self.members[&self.origin].links().into_iter().chain(self.dropped.clone());
        let joined = ancestry(&self.graph, ends);
        self.members.values().flat_map(|member| &member.nodes).all(|node| joined.contains(node))
    }

    fn abandon(self) {
        if !self.is_borrowed {
            self.graph.end();
        }
    }
}

/// The captures, unless there are none.
fn active() -> Option<MutexGuard<'static, Vec<Capture>>> {
    ANY.load(Ordering::Acquire).then(|| CAPTURES.lock())
}

/// Runs `work` with the stream's capture and the stream's id, if it is in one.
fn within<T>(
    stream: &Stream,
    work: impl FnOnce(&mut Capture, u64) -> Result<T>,
) -> Result<Option<T>> {
    let Some(mut captures) = active() else { return Ok(None) };
    let id = stream.id()?;
    captures.iter_mut().find(|it| it.members.contains_key(&id)).map(|it| work(it, id)).transpose()
}

/// Invalidates the captures that `is_harmed` selects, and fails if there are any.
fn forbid(code: Code, cause: &str, is_harmed: impl Fn(&Capture) -> bool) -> Result {
    let Some(mut captures) = active() else { return Ok(()) };
    let harmed = captures.iter_mut().filter(|capture| is_harmed(capture));
    let errors: Vec<_> = harmed.map(|capture| capture.invalidate(code, cause)).collect();
    errors.into_iter().next().map_or(Ok(()), Err)
}

fn remove_where(doomed: impl Fn(&Capture) -> bool) -> Vec<Capture> {
    let mut captures = CAPTURES.lock();
    let removed = captures.extract_if(.., |capture| doomed(capture)).collect();
    ANY.store(!captures.is_empty(), Ordering::Release);
    removed
}

pub(super) fn is_filling(graph: &Graph) -> bool {
    active().is_some_and(|captures| captures.iter().any(|it| it.graph.handle == graph.handle))
}

/// For a call that a graph could not repeat, such as `cuMemAlloc`.
pub fn forbid_unsafe_call() -> Result {
    let cause = "a call that cannot be captured was made outside the relaxed capture mode";
    forbid(Code::STREAM_CAPTURE_UNSUPPORTED, cause, |capture| {
        let is_own = capture.thread == current::thread() && capture.mode != Mode::RELAXED;
        match THREAD_MODE.get() {
            Mode::GLOBAL => is_own || capture.mode == Mode::GLOBAL,
            Mode::THREAD_LOCAL => is_own,
            _ => false,
        }
    })
}

impl Context {
    /// For a call that waits for all the context's streams.
    pub fn forbid_capture(&self) -> Result {
        forbid(Code::STREAM_CAPTURE_UNSUPPORTED, "the whole context was waited for", |capture| {
            capture.members.values().any(|member| member.context == self.handle)
        })
    }

    pub(in crate::driver) fn abandon_captures(&self) {
        let is_here = |capture: &Capture| capture.members[&capture.origin].context == self.handle;
        remove_where(is_here).into_iter().for_each(Capture::abandon);
    }
}

pub(in crate::driver) fn abandon_from(stream: u64) {
    remove_where(|capture| capture.origin == stream).into_iter().for_each(Capture::abandon);
}

impl Stream {
    /// Without a graph, the capture makes one.
    pub fn begin_capture(&self, mode: Mode, graph: Option<Arc<Graph>>, after: &[Link]) -> Result {
        mode.check()?;
        if self.is_legacy() {
            let cause = "the legacy default stream cannot be captured";
            return Err(Error::new(Code::STREAM_CAPTURE_UNSUPPORTED, cause));
        }
        graph.as_ref().map_or(Ok(()), |graph| graph.check_links(after))?;
        let (origin, mut captures) = (self.id()?, CAPTURES.lock());
        if captures.iter().any(|capture| capture.members.contains_key(&origin)) {
            return Err(Code::ILLEGAL_STATE.into());
        }
        let mut member = Member::of(self);
        member.extend(after);
        captures.push(Capture {
            id: Handle::unique(),
            is_borrowed: graph.is_some(),
            graph: graph.unwrap_or_else(Graph::create),
            mode,
            thread: current::thread(),
            is_invalidated: false,
            origin,
            members: BTreeMap::from([(origin, member)]),
            dropped: Vec::new(),
        });
        ANY.store(true, Ordering::Release);
        Ok(())
    }

    pub fn end_capture(&self) -> Result<Handle> {
        let ending = within(self, |capture, stream| {
            if stream != capture.origin {
                let cause = "the capture was ended in another stream than it began in";
                return Err(capture.invalidate(Code::STREAM_CAPTURE_UNMATCHED, cause));
            }
            if capture.mode != Mode::RELAXED && capture.thread != current::thread() {
                return Err(Code::STREAM_CAPTURE_WRONG_THREAD.into());
            }
            Ok(capture.id)
        })?;
        let capture = remove_where(|it| Some(it.id) == ending).pop().ok_or(Code::ILLEGAL_STATE)?;
        let failure = match capture.is_invalidated {
            true => Code::STREAM_CAPTURE_INVALIDATED,
            false if !capture.is_joined() => Code::STREAM_CAPTURE_UNJOINED,
            false => return Ok(capture.graph.handle),
        };
        capture.abandon();
        Err(failure.into())
    }

    /// Adds an operation to the stream's capture, and says whether it is in one.
    pub fn captures(&self, operation: impl FnOnce() -> Result<Operation>) -> Result<bool> {
        // The operation may have to compile a kernel, so it is made outside the lock.
        if within(self, |capture, stream| capture.member(stream).map(drop))?.is_none() {
            return Ok(false);
        }
        let operation = operation()?;
        let added = within(self, |capture, stream| {
            let after = capture.member(stream)?.links();
            let node = capture.graph.add(&after, || Ok(operation))?;
            let member = capture.member(stream)?;
            member.take_links();
            member.extend(&[(node, EdgeData::default())]);
            Ok(())
        })?;
        added.map(|()| true).ok_or(Code::ILLEGAL_STATE.into())
    }

    pub fn capture_report(&self) -> Result<Option<Report>> {
        if active().is_some_and(|all| all.iter().any(|capture| self.would_wait_for(capture))) {
            return Err(Code::STREAM_CAPTURE_IMPLICIT.into());
        }
        within(self, |capture, stream| {
            let Member { nodes, edge_data, .. } = &capture.members[&stream];
            Ok(Report {
                is_invalidated: capture.is_invalidated,
                id: capture.id.0 as u64,
                graph: capture.graph.handle,
                nodes: nodes.as_ptr(),
                edge_data: edge_data.as_ptr(),
                count: nodes.len(),
                has_edge_data: edge_data.iter().any(|data| *data != EdgeData::default()),
            })
        })
    }

    pub fn update_frontier(&self, links: &[Link], replace: bool) -> Result {
        let updated = within(self, |capture, stream| {
            capture.graph.check_links(links)?;
            let member = capture.member(stream)?;
            let dropped = if replace { member.take_links() } else { Vec::new() };
            member.extend(links);
            capture.dropped.extend(dropped);
            Ok(())
        })?;
        Ok(updated.ok_or(Code::ILLEGAL_STATE)?)
    }

    /// What an event gets that is recorded now, if the stream is in a capture.
    pub(in crate::driver) fn frontier(&self) -> Result<Option<Frontier>> {
        within(self, |capture, stream| {
            Ok(Frontier { links: capture.member(stream)?.links(), capture: capture.id })
        })
    }

    /// Makes the stream's later work depend on `frontier`, which takes it into that capture.
    pub(in crate::driver) fn join(&self, frontier: &Frontier) -> Result {
        let (id, mut captures) = (self.id()?, CAPTURES.lock());
        let position = captures.iter().position(|capture| capture.id == frontier.capture);
        let position = position.ok_or_else(|| {
            Error::new(
                Code::CAPTURED_EVENT,
                "the event was last recorded in a capture that has ended",
            )
        })?;
        let is_elsewhere =
            |it: &&mut Capture| it.id != frontier.capture && it.members.contains_key(&id);
        if let Some(other) = captures.iter_mut().find(is_elsewhere) {
            other.is_invalidated = true;
            let cause = "a stream waited for an event of another capture";
            return Err(captures[position].invalidate(Code::STREAM_CAPTURE_MERGE, cause));
        }
        let capture = &mut captures[position];
        if self.is_legacy() {
            let cause = "the legacy default stream waited for a captured event";
            return Err(capture.invalidate(Code::STREAM_CAPTURE_IMPLICIT, cause));
        }
        capture.members.entry(id).or_insert_with(|| Member::of(self));
        capture.member(id).map(|member| member.extend(&frontier.links))
    }

    /// For a wait for work that is outside any capture.
    pub(in crate::driver) fn forbid_isolation(&self) -> Result {
        let cause = "a captured stream waited for an event from outside the capture";
        within(self, |capture, _| Err(capture.invalidate(Code::STREAM_CAPTURE_ISOLATION, cause)))
            .map(|_: Option<()>| ())
    }

    /// For work that goes to the GPU at once.
    pub(in crate::driver) fn forbid_capture(&self) -> Result {
        let cause = "a captured stream was waited for, or given work that cannot be captured";
        within::<()>(self, |capture, _| {
            Err(capture.invalidate(Code::STREAM_CAPTURE_UNSUPPORTED, cause))
        })?;
        let cause = "the legacy default stream was used while a blocking stream was captured";
        forbid(Code::STREAM_CAPTURE_IMPLICIT, cause, |capture| self.would_wait_for(capture))
    }

    fn would_wait_for(&self, capture: &Capture) -> bool {
        let blocks = |member: &Member| member.is_blocking && member.context == self.context.handle;
        self.is_legacy() && capture.members.values().any(blocks)
    }
}

impl Frontier {
    /// The error of a call that asks after the event.
    pub(in crate::driver) fn refuse_query(&self) -> Error {
        let cause = "a captured event was waited for or queried";
        let harmed = forbid(Code::CAPTURED_EVENT, cause, |capture| capture.id == self.capture);
        harmed.err().unwrap_or(Code::CAPTURED_EVENT.into())
    }
}

crate::edge::as_in_cuda_h! {
    constants: Mode::GLOBAL.0 => CU_STREAM_CAPTURE_MODE_GLOBAL,
        Mode::THREAD_LOCAL.0 => CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
        Mode::RELAXED.0 => CU_STREAM_CAPTURE_MODE_RELAXED;
}
