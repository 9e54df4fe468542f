//! What the CUDA runtime needs of a driver beyond `cuda.h`: the tables of functions behind
//! `cuGetExportTable`, and the handshake by which it recognises a driver.
//!
//! NVIDIA documents none of this. It follows descriptions that are already public, and the calls
//! that the runtimes make. Nothing outside this module depends on it.

use std::ffi::{c_int, c_uint};
use std::process;
use std::sync::atomic::AtomicU32;

use hmac::{KeyInit, Mac, SimpleHmac};
use md2::Md2;

use crate::code::Code;
use crate::driver::{self, Destructor, Driver, Handle, current};
use crate::edge::{self, Anytime, Image, Out, Started, UserData};
use crate::error::{Error, Result};

/// A function or, at the start of most tables, the table's size in bytes.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Slot(*const ());

// SAFETY: no slot points to data.
unsafe impl Sync for Slot {}

/// A table with a size, the given functions, and a stand-in in every other slot.
macro_rules! sized_table {
    ($length:literal $(, $index:literal => $function:expr)* $(,)?) => {{
        let mut slots = [Slot(unknown_function as *const ()); $length];
        slots[0] = Slot(std::ptr::without_provenance(size_of::<[Slot; $length]>()));
        $(slots[$index] = Slot($function as *const ());)*
        slots
    }};
}

static RUNTIME_INTERFACE: [Slot; 13] = sized_table!(
    13,
    1 => load_module,
    2 => primary_context,
    6 => load_module,
    7 => nothing_to_do,
    12 => nothing_to_do,
);
static TOOL_SWITCHES: [Slot; 7] = sized_table!(7, 2 => switches::<1024>, 6 => switches::<14>);
static TOOL_THREAD_STATE: [Slot; 4] = sized_table!(4);
static CONTEXT_QUERIES: [Slot; 5] = sized_table!(5);
static CONTEXT_CHECKS: [Slot; 4] = sized_table!(4, 2 => check_context, 3 => nothing_to_do);
static HANDSHAKE: [Slot; 3] = sized_table!(3, 1 => handshake);
static CONTEXT_STORAGE: [Slot; 4] = [
    Slot(store as *const ()),
    Slot(forget as *const ()),
    Slot(fetch as *const ()),
    Slot(unknown_function as *const ()),
];

pub(super) fn table(id: [u8; 16]) -> Option<*const ()> {
    let table: &[Slot] = match u128::from_be_bytes(id) {
        0x6bd5fb6c_5bf4e74a_8987d939_12fd9df9 => &RUNTIME_INTERFACE,
        0xa094798c_2e742e74_93f20800_200c0a66 => &TOOL_SWITCHES,
        0x42d85a81_23f6cb47_8298f6e7_8a3aecdc => &TOOL_THREAD_STATE,
        0x21318c60_97143248_8ca641ff_7324c8f2 => &CONTEXT_QUERIES,
        0x263e8860_7cd26143_92f6bbd5_006dfa7e => &CONTEXT_CHECKS,
        0xd4082055_bde6704b_8d34ba12_3c66e1f2 => &HANDSHAKE,
        0xc693336e_1121df11_a8c368f3_55d89593 => &CONTEXT_STORAGE,
        other => {
            tracing::debug!("there is no export table {other:032x}");
            return None;
        }
    };
    Some(table.as_ptr().cast())
}

extern "C" fn unknown_function() -> Code {
    edge::call("an export table", &[], |_: Anytime| {
        Err(Error::unsupported("an undocumented driver function that this program calls"))
    })
}

/// For requests to prepare or to report something that cuprous does not have, such as NVIDIA's
/// compiler libraries. The answer to each is 0.
extern "C" fn nothing_to_do() -> Code {
    Code::SUCCESS
}

/// How runtimes before CUDA 12 load a fat binary. Any further arguments are zero.
extern "C" fn load_module(module: Out<Handle>, image: Image) -> Code {
    edge::call("the runtime's module load", &[], |context| {
        super::module::load(context, module, image)
    })
}

/// Gives the handle without retaining it.
extern "C" fn primary_context(context: Out<Handle>, device: c_int) -> Code {
    edge::call("the runtime's primary context", &[("device", &device)], |driver: Started| {
        context.set(driver.device(device)?.primary.handle)
    })
}

/// Words by which a profiler would switch its callbacks on. They stay zero.
extern "C" fn switches<const COUNT: usize>(start: Out<*const AtomicU32>, count: Out<usize>) {
    static WORDS: [AtomicU32; 2048] = [const { AtomicU32::new(0) }; _];
    // Arrays of different lengths do not overlap.
    start.offer(WORDS[COUNT..][..COUNT].as_ptr());
    count.offer(COUNT);
}

extern "C" fn check_context(_context: Handle, flag: Out<c_uint>) -> Code {
    edge::call_quietly(|_: Anytime| flag.set(0))
}

extern "C" fn store(
    context: Handle,
    key: UserData,
    value: UserData,
    destructor: Option<Destructor>,
) -> Code {
    edge::call("the runtime's store", &[("context", &context), ("key", &key)], |_: Started| {
        current::unless_given(context)?.storage.lock().insert(key, (value, destructor));
        Ok(())
    })
}

extern "C" fn forget(context: Handle, key: UserData) -> Code {
    edge::call("the runtime's forget", &[("context", &context), ("key", &key)], |_: Started| {
        current::unless_given(context)?.storage.lock().remove(&key);
        Ok(())
    })
}

/// Nearly every runtime call begins with this, so it is left out of the trace.
extern "C" fn fetch(value: Out<UserData>, context: Handle, key: UserData) -> Code {
    edge::call_quietly(|_: Started| {
        let stored = current::unless_given(context)?.storage.lock().get(&key).copied();
        value.set(stored.ok_or(Code::INVALID_HANDLE)?.0)
    })
}

/// The runtime asks three times, with its own version plus 0, 1 and 2.
extern "C" fn handshake(version: u32, seconds: u64, answer: Out<[u8; 16]>) -> Code {
    edge::call("the runtime's handshake", &[("version", &version)], |driver: Started| {
        answer.set(match version % 10 {
            0 => 0x5c67cb03_1c184133_e8d14c1f_aa83d38e_u128.to_be_bytes(),
            1 => 0x5c67cb03_1c184118_e8d14c1f_aa83d38e_u128.to_be_bytes(),
            _ => sign(&handshake_message(driver, version, seconds)?),
        })
    })
}

/// Facts about the process and its devices, which the runtime has gathered too.
fn handshake_message(driver: &Driver, version: u32, seconds: u64) -> Result<Vec<u8>> {
    // SAFETY: the call has no preconditions.
    let thread = unsafe { libc::pthread_self() } as u32;
    let mut message = Vec::new();
    for word in [driver::VERSION as u32, version, process::id(), thread] {
        message.extend(word.to_le_bytes());
    }
    for address in [RUNTIME_INTERFACE.as_ptr().cast(), HANDSHAKE.as_ptr().cast(), HANDSHAKE[1].0] {
        message.extend(address.addr().to_le_bytes());
    }
    message.extend(seconds.to_le_bytes());
    for device in &driver.devices {
        message.extend(device.gpu.info.uuid);
        message.extend(device.pci_location()?.map(c_int::to_le_bytes).as_flattened());
    }
    Ok(message)
}

fn sign(message: &[u8]) -> [u8; 16] {
    const KEY: u128 = 0x146addae_53a9a752_aa084136_0bf55a9f;
    let mac = SimpleHmac::<Md2>::new(&KEY.to_be_bytes().into());
    mac.chain_update(message).finalize().into_bytes().into()
}
