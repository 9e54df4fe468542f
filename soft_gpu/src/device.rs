//! What the calls act on, for all the GPUs together. It lives as long as the process, so that calls
//! after `main` are safe.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{LazyLock, OnceLock};

use hip_api::{FaultReport, Limit, Module, Status};
use parking_lot::Mutex;

use crate::error::{Result, require};
use crate::events::Events;
use crate::launch::Statistics;
use crate::memory::Memory;
use crate::modules::{self, Modules};
use crate::queues::Queues;
use crate::release::Release;

const DEFAULT_STACK_BYTES: u32 = 1024;
const MAX_STACK_BYTES: usize = 131_056;

pub(crate) struct Device {
    pub(crate) memory: Memory,
    pub(crate) queues: Queues,
    pub(crate) events: Events,
    pub(crate) modules: Mutex<Modules>,
    pub(crate) statistics: Option<Statistics>,
    /// About the first kernel that faulted.
    pub(crate) fault: OnceLock<FaultReport>,
    stack_bytes: AtomicU32,
    launches: AtomicU64,
}

impl Device {
    pub(crate) fn get() -> &'static Self {
        static DEVICE: LazyLock<Device> = LazyLock::new(|| Device {
            memory: Memory::new(),
            queues: Queues::new(),
            events: Events::default(),
            modules: Mutex::default(),
            statistics: Statistics::from_environment(),
            fault: OnceLock::new(),
            stack_bytes: AtomicU32::new(DEFAULT_STACK_BYTES),
            launches: AtomicU64::new(0),
        });
        &DEVICE
    }

    /// # Safety
    /// `image` is null, or as long as its headers say.
    pub(crate) unsafe fn load(&self, image: *const u8) -> Result<Module> {
        require(!image.is_null(), Status::INVALID_VALUE)?;
        // SAFETY: the contract above.
        let object = unsafe { modules::read(image) }?;
        self.modules.lock().insert(object, &self.memory)
    }

    pub(crate) fn unload(&self, module: Module) -> Result {
        self.queues.wait_for_all()?;
        self.modules.lock().remove(module, &self.memory)
    }

    /// Each lane's stack, for a kernel whose need the compiler could not bound.
    pub(crate) fn stack_bytes(&self) -> u32 {
        let limit = self.stack_bytes.load(Ordering::Relaxed);
        Release::chosen().map_or(limit, |release| release.granted_stack(limit))
    }

    /// The device has neither HIP's `printf` nor its `malloc`, so the stack is the only limit.
    pub(crate) fn limit(&self, limit: Limit) -> Result<usize> {
        require(limit == Limit::STACK_SIZE, Status::UNSUPPORTED_LIMIT)?;
        Ok(self.stack_bytes.load(Ordering::Relaxed) as usize)
    }

    pub(crate) fn set_limit(&self, limit: Limit, value: usize) -> Result {
        require(limit == Limit::STACK_SIZE, Status::UNSUPPORTED_LIMIT)?;
        require(value <= MAX_STACK_BYTES, Status::INVALID_VALUE)?;
        self.stack_bytes.store(value as u32, Ordering::Relaxed);
        Ok(())
    }

    /// A seed that differs from launch to launch, and repeats from run to run.
    pub(crate) fn next_seed(&self) -> u64 {
        fastrand::Rng::with_seed(self.launches.fetch_add(1, Ordering::Relaxed)).u64(..)
    }
}
