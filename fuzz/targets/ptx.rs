//! Takes any text through the driver's index and through every pass, and renders what is refused.

#![no_main]

use ptx_ir::check;
use ptx_ir::index::ModuleIndex;
use ptx_parser::Fault;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(index) = ModuleIndex::new("input.ptx", text.to_string()) {
        for kernel in index.kernels() {
            index.excerpt(kernel).expect("each kernel has an excerpt").to_ptx();
        }
    }
    let faults = check::translate_all(&text, |_| Ok(())).faults;
    let rendered = ptx_parser::render(&faults, "input.ptx", &text);
    assert!(faults.iter().all(|fault| fault.kind != Fault::Internal), "{rendered}");
});
