//! Reads any bytes as `cuprous check` reads a file, up to the PTX text.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(inventory) = fatbin::Inventory::of(file) else { return };
    for image in inventory.images {
        // Any answer will do: a finding is a panic, an overflow, a hang or too much memory.
        let _ = fatbin::select_ptx(image.bytes, 75);
        let _ = fatbin::outline(image.bytes);
    }
});
