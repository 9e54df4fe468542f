//! What a whole HIP program calls: clang's start-up code registers its kernels and variables under
//! the addresses of their host stand-ins, and `<<<...>>>` launches by those.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::mem::ManuallyDrop;
use std::ptr;

use hip_api::{CopyKind, Module, Status, Stream};
use parking_lot::Mutex;

use super::{Out, answer, call, call_on, offer, symbol_name};
use crate::device::Device;
use crate::error::{Result, require};
use crate::launch::{Arguments, Shape};
use crate::loader::Variable;
use crate::memory::transfer::{Form, Rows};

const FAT_BINARY_MAGIC: u32 = u32::from_be_bytes(*b"HIPF");

#[repr(C)]
struct FatBinaryWrapper {
    magic: u32,
    version: u32,
    bundle: *const u8,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3([u32; 3]);

/// One translation unit's device code. A failure to load it is kept for its first user.
type FatBinary = Result<Module>;

#[derive(Clone)]
struct Symbol {
    binary: FatBinary,
    name: String,
}

static SYMBOLS: Mutex<BTreeMap<usize, Symbol>> = Mutex::new(BTreeMap::new());

struct Configuration {
    grid: Dim3,
    block: Dim3,
    shared_bytes: usize,
    stream: Stream,
}

thread_local! {
    /// It has no destructor, so that a launch from an exit handler still finds it.
    static CONFIGURATIONS: ManuallyDrop<RefCell<Vec<Configuration>>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// The module and the name that stand behind a host address.
fn look_up(host_address: usize, unknown: Status) -> Result<(Module, String)> {
    let Symbol { binary, name } = SYMBOLS.lock().get(&host_address).cloned().ok_or(unknown)?;
    Ok((binary?, name))
}

fn variable(device: &Device, symbol: usize) -> Result<Variable> {
    let (module, name) = look_up(symbol, Status::INVALID_SYMBOL)?;
    device.modules.lock().variable(module, &name)
}

fn part_of(device: &Device, symbol: usize, offset: usize, bytes: usize) -> Result<Rows> {
    let Variable { address, size } = variable(device, symbol)?;
    require(offset.saturating_add(bytes) <= size, Status::INVALID_VALUE)?;
    Ok(Rows::single(address + offset, bytes))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterFatBinary(wrapper: &FatBinaryWrapper) -> Box<FatBinary> {
    let mut module = Module::default();
    let status = call(|device| {
        require(wrapper.magic == FAT_BINARY_MAGIC && wrapper.version == 1, Status::INVALID_IMAGE)?;
        // SAFETY: clang points the wrapper at the bundle that it embeds.
        module = unsafe { device.load(wrapper.bundle) }?;
        Ok(())
    });
    Box::new(require(status == Status::SUCCESS, status).map(|()| module))
}

#[unsafe(no_mangle)]
extern "C" fn __hipUnregisterFatBinary(binary: Box<FatBinary>) {
    SYMBOLS.lock().retain(|_, symbol| symbol.binary != *binary);
    // The program is ending, and a fault that this wait finds is reported on stderr.
    let _ = call(|device| device.unload((*binary)?));
}

/// Further parameters follow, which HIP does not use either.
#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterFunction(
    binary: &FatBinary,
    host_address: usize,
    _host_name: *const c_char,
    device_name: *const c_char,
) {
    // SAFETY: clang passes a string constant.
    if let Ok(name) = unsafe { symbol_name(device_name) } {
        SYMBOLS.lock().insert(host_address, Symbol { binary: *binary, name: name.into() });
    }
}

/// The further parameters repeat what the code object says.
#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterVar(
    binary: &FatBinary,
    host_address: usize,
    host_name: *const c_char,
    device_name: *const c_char,
) {
    // SAFETY: the two have one contract.
    unsafe { __hipRegisterFunction(binary, host_address, host_name, device_name) }
}

#[unsafe(no_mangle)]
extern "C" fn __hipPushCallConfiguration(
    grid: Dim3,
    block: Dim3,
    shared_bytes: usize,
    stream: Stream,
) -> Status {
    let configuration = Configuration { grid, block, shared_bytes, stream };
    call(|_| {
        CONFIGURATIONS.with(|stack| stack.borrow_mut().push(configuration));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn __hipPopCallConfiguration(
    grid: Out<'_, Dim3>,
    block: Out<'_, Dim3>,
    shared_bytes: Out<'_, usize>,
    stream: Out<'_, Stream>,
) -> Status {
    call(|_| {
        let top = CONFIGURATIONS.with(|stack| stack.borrow_mut().pop());
        let top = top.ok_or(Status::MISSING_CONFIGURATION)?;
        offer(grid, top.grid);
        offer(block, top.block);
        offer(shared_bytes, top.shared_bytes);
        offer(stream, top.stream);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipLaunchKernel(
    host_address: usize,
    grid: Dim3,
    block: Dim3,
    parameters: *const *const c_void,
    shared_bytes: usize,
    stream: Stream,
) -> Status {
    call_on(stream, |device| {
        let (module, name) = look_up(host_address, Status::INVALID_DEVICE_FUNCTION)?;
        let function = device.modules.lock().function(module, &name)?;
        let dynamic_lds_bytes = shared_bytes.try_into().or(Err(Status::INVALID_VALUE))?;
        let shape = Shape { grid: grid.0, block: block.0, dynamic_lds_bytes };
        shape.check_dimensions().or(Err(Status::INVALID_CONFIGURATION))?;
        let arguments = Arguments { parameters, extra: ptr::null() };
        // SAFETY: HIP's contract.
        unsafe { device.launch(function, shape, arguments, stream) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipGetSymbolAddress(address: Out<'_, usize>, symbol: usize) -> Status {
    answer(address, |device| Ok(variable(device, symbol)?.address))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipMemcpyToSymbol(
    symbol: usize,
    from: usize,
    bytes: usize,
    offset: usize,
    kind: CopyKind,
) -> Status {
    call(|device| {
        let to = part_of(device, symbol, offset, bytes)?;
        // SAFETY: HIP's contract.
        unsafe { device.copy(to, Rows::single(from, bytes), kind, Form::Plain) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipMemcpyFromSymbol(
    to: usize,
    symbol: usize,
    bytes: usize,
    offset: usize,
    kind: CopyKind,
) -> Status {
    call(|device| {
        let from = part_of(device, symbol, offset, bytes)?;
        // SAFETY: HIP's contract.
        unsafe { device.copy(Rows::single(to, bytes), from, kind, Form::Plain) }
    })
}
