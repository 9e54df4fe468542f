//! Streams. Work is put off until something waits for it, and then only what that wait depends on
//! is run, so a missing synchronisation gives a wrong result every time instead of now and then.
//!
//! A wait runs the work on the waiting thread. A query must not block, so it leaves the work to a
//! helper thread. So does a timer, for a program that waits in a way that HIP cannot see.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::{c_int, c_uint};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Once, OnceLock};
use std::thread;
use std::time::Duration;

use hip_api::{STREAM_NON_BLOCKING, Status, Stream};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::error::{Result, require};
use crate::handles::Handles;
use crate::topology::{self, MOST_GPUS, Ordinal};

/// Work that nothing waits for starts after one to two of these.
const PATIENCE: Duration = Duration::from_millis(500);
/// Like a hardware queue, a full stream makes the submitter wait.
const STREAM_CAPACITY: u64 = 4096;
/// `hipStreamLegacy`.
pub(crate) const LEGACY_STREAM: Stream = Stream(1);

pub(crate) const LEAST_PRIORITY: c_int = 1;
pub(crate) const GREATEST_PRIORITY: c_int = -1;

/// The moment at which a stream has finished its first `tasks` tasks.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    stream: usize,
    tasks: u64,
}

struct Task {
    after: Vec<Point>,
    work: Box<dyn FnOnce() -> Result + Send>,
}

#[derive(Default)]
struct Queue {
    gpu: Ordinal,
    /// Whether it takes turns with the null stream.
    blocking: bool,
    waiting: VecDeque<Task>,
    submitted: u64,
    finished: u64,
    running: bool,
    has_helper: bool,
}

struct State {
    streams: Handles<Queue>,
    null_streams: [usize; MOST_GPUS],
}

/// The streams of all the GPUs.
pub(crate) struct Queues {
    state: Mutex<State>,
    progress: Condvar,
    timer: Once,
    fault: OnceLock<Status>,
}

impl Queues {
    pub(crate) fn new() -> Self {
        let mut streams = Handles::default();
        let null_streams = std::array::from_fn(|gpu| {
            streams.insert(Queue { gpu, blocking: true, ..Queue::default() })
        });
        Self {
            state: Mutex::new(State { streams, null_streams }),
            progress: Condvar::new(),
            timer: Once::new(),
            fault: OnceLock::new(),
        }
    }

    /// The first failure of any work. It lasts for the life of the process.
    pub(crate) fn health(&self) -> Result {
        self.fault.get().map_or(Ok(()), |&status| Err(status))
    }

    pub(crate) fn create(&self, flags: c_uint) -> Result<Stream> {
        require(flags & !STREAM_NON_BLOCKING == 0, Status::INVALID_VALUE)?;
        Ok(Stream(self.state.lock().create(flags == 0)))
    }

    pub(crate) fn destroy(&self, stream: Stream) -> Result {
        let tail = self.state.lock().tail(stream.0)?;
        self.wait(&[tail])?;
        self.state.lock().streams.remove(stream.0).map(drop)
    }

    /// Queues `work`, and returns the point at which it is done.
    pub(crate) fn submit(
        &'static self,
        stream: Stream,
        work: impl FnOnce() -> Result + Send + 'static,
    ) -> Result<Point> {
        self.submit_after(stream, None, work)
    }

    /// Queues `work` so that it also waits for `other`.
    pub(crate) fn submit_after(
        &'static self,
        stream: Stream,
        other: Option<Point>,
        work: impl FnOnce() -> Result + Send + 'static,
    ) -> Result<Point> {
        self.timer.call_once(|| drop(thread::spawn(|| self.run_overdue_work())));

        let mut state = self.state.lock();
        let stream = state.resolve(stream)?;
        let after = state.implicit_dependencies(stream).chain(other).collect();
        let queue = state.streams.get_mut(stream)?;
        queue.waiting.push_back(Task { after, work: Box::new(work) });
        queue.submitted += 1;
        let tasks = queue.submitted;
        self.reach(&mut state, Point { stream, tasks: tasks.saturating_sub(STREAM_CAPACITY) });
        Ok(Point { stream, tasks })
    }

    /// What a wait for `stream` covers. For the null stream that is every blocking stream.
    pub(crate) fn pending_on(&self, stream: Stream) -> Result<Vec<Point>> {
        let mut state = self.state.lock();
        let stream = state.resolve(stream)?;
        let mut points = vec![state.tail(stream)?];
        if state.null_streams.contains(&stream) {
            points.extend(state.implicit_dependencies(stream));
        }
        Ok(points)
    }

    /// Waits for all the work of the current GPU.
    pub(crate) fn wait_for_all(&self) -> Result {
        self.wait_for_gpus(|gpu| gpu == topology::current())
    }

    pub(crate) fn wait_for_gpus(&self, select: impl Fn(Ordinal) -> bool) -> Result {
        let points: Vec<_> = self.state.lock().unfinished(|_, queue| select(queue.gpu)).collect();
        self.wait(&points)
    }

    pub(crate) fn gpu_of(&self, stream: Stream) -> Result<Ordinal> {
        let mut state = self.state.lock();
        let stream = state.resolve(stream)?;
        Ok(state.streams.get(stream)?.gpu)
    }

    pub(crate) fn wait(&self, points: &[Point]) -> Result {
        let mut state = self.state.lock();
        points.iter().for_each(|&point| self.reach(&mut state, point));
        self.health()
    }

    /// Says whether all of `points` are reached, and sets the work going if not.
    pub(crate) fn query(&'static self, points: &[Point]) -> Result {
        let mut state = self.state.lock();
        let mut ready = true;
        for &point in points {
            let Some(queue) = state.short_of(point) else { continue };
            ready = false;
            if !queue.has_helper {
                thread::spawn(move || self.help(point));
                queue.has_helper = true;
            }
        }
        self.health()?;
        require(ready, Status::NOT_READY)
    }

    fn pending(&self) -> Vec<Point> {
        self.state.lock().unfinished(|_, _| true).collect()
    }

    fn help(&self, point: Point) {
        let mut state = self.state.lock();
        self.reach(&mut state, point);
        if let Ok(queue) = state.streams.get_mut(point.stream) {
            queue.has_helper = false;
        }
    }

    fn run_overdue_work(&'static self) {
        loop {
            let pending = self.pending();
            thread::sleep(PATIENCE);
            let _ = self.query(&pending);
        }
    }

    /// Runs tasks until `point` is reached. A task depends only on older ones, so the recursion
    /// is no deeper than the number of streams.
    fn reach(&self, state: &mut MutexGuard<'_, State>, point: Point) {
        while let Some(queue) = state.short_of(point) {
            if queue.running {
                self.progress.wait(state);
                continue;
            }
            let task = queue.waiting.pop_front().expect("an unfinished task that is not running");
            queue.running = true;
            task.after.iter().for_each(|&earlier| self.reach(state, earlier));
            MutexGuard::unlocked(state, || self.perform(task));
            if let Ok(queue) = state.streams.get_mut(point.stream) {
                queue.running = false;
                queue.finished += 1;
            }
            self.progress.notify_all();
        }
    }

    /// After a fault the device does nothing more.
    fn perform(&self, task: Task) {
        let run = || catch_unwind(AssertUnwindSafe(task.work)).unwrap_or(Err(Status::UNKNOWN));
        if let Err(status) = self.health().and_then(|()| run()) {
            let _ = self.fault.set(status);
        }
    }
}

impl State {
    fn create(&mut self, blocking: bool) -> usize {
        self.streams.insert(Queue { gpu: topology::current(), blocking, ..Queue::default() })
    }

    fn resolve(&mut self, stream: Stream) -> Result<usize> {
        thread_local! {
            static OWN_STREAMS: [Cell<Option<usize>>; MOST_GPUS] =
                const { [const { Cell::new(None) }; _] };
        }
        let gpu = topology::current();
        match stream {
            Stream::NULL | LEGACY_STREAM => Ok(self.null_streams[gpu]),
            Stream::PER_THREAD => OWN_STREAMS.with(|streams| {
                let own = streams[gpu].get().unwrap_or_else(|| self.create(true));
                streams[gpu].set(Some(own));
                Ok(own)
            }),
            Stream(handle) => self.streams.get(handle).map(|_| handle),
        }
    }

    fn tail(&self, stream: usize) -> Result<Point> {
        Ok(Point { stream, tasks: self.streams.get(stream)?.submitted })
    }

    /// The point's stream, if it has yet to get there. A destroyed stream has done all its work.
    fn short_of(&mut self, point: Point) -> Option<&mut Queue> {
        self.streams.get_mut(point.stream).ok().filter(|queue| queue.finished < point.tasks)
    }

    fn unfinished(&self, select: impl Fn(usize, &Queue) -> bool) -> impl Iterator<Item = Point> {
        self.streams
            .iter()
            .filter(move |&(stream, queue)| {
                queue.finished < queue.submitted && select(stream, queue)
            })
            .map(|(stream, queue)| Point { stream, tasks: queue.submitted })
    }

    /// The legacy order: the null stream waits for the blocking streams, and they wait for it.
    fn implicit_dependencies(&self, stream: usize) -> impl Iterator<Item = Point> {
        let gpu = self.streams.get(stream).ok().filter(|it| it.blocking).map(|it| it.gpu);
        self.unfinished(move |other, queue| {
            let null_stream = self.null_streams[queue.gpu];
            let one_is_null = (stream == null_stream) != (other == null_stream);
            gpu == Some(queue.gpu) && queue.blocking && one_is_null
        })
    }
}
