//! Reads what the real nvcc writes, whole and damaged.

use std::fs;
use std::path::Path;

use fatbin::{Error, FileError, Inventory, Outline, images_at, outline, select_ptx};
use test_support::{Cuda, build, tools};

/// Where a fat binary's first entry states its size after decompression.
const DECOMPRESSED_SIZE: usize = 16 + 56;

fn nvcc(cuda: Cuda, flags: &str) -> Vec<u8> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/marked.cu");
    fs::read(build::nvcc(cuda, &source, &flags.split(' ').collect::<Vec<_>>())).unwrap()
}

/// Fat binaries hold PTX without its comments and indentation.
fn statements(ptx: &str) -> Vec<&str> {
    let code = ptx.lines().map(|line| line.split("//").next().unwrap());
    code.flat_map(str::split_whitespace).collect()
}

fn target(image: &[u8], capability: u32) -> String {
    let ptx = select_ptx(image, capability).unwrap().text;
    ptx.lines().find(|line| line.starts_with(".target")).unwrap().to_owned()
}

fn compressed_forms() -> [Vec<u8>; 3] {
    ["-compress-mode=speed", "-compress-mode=size", "-no-compress"]
        .map(|mode| nvcc(Cuda::V13, &format!("-fatbin {mode}")))
}

#[test]
fn every_compression_gives_the_text_that_nvcc_prints() {
    let printed = String::from_utf8(nvcc(Cuda::V13, "-ptx")).unwrap();
    for image in compressed_forms() {
        assert_eq!(statements(&select_ptx(&image, 75).unwrap().text), statements(&printed));
    }
}

#[test]
fn the_newest_ptx_that_suits_the_device_is_chosen_else_the_oldest() {
    let codes =
        ["80", "60", "90a", "70"].map(|n| format!("-gencode=arch=compute_{n},code=compute_{n}"));
    let image = nvcc(Cuda::V12, &format!("-fatbin {}", codes.join(" ")));
    assert_eq!(target(&image, 75), ".target sm_70");
    assert_eq!(target(&image, 80), ".target sm_80");
    assert_eq!(target(&image, 100), ".target sm_80");
    assert_eq!(target(&image, 52), ".target sm_60");
}

#[test]
fn machine_code_alone_is_refused_with_its_architecture() {
    for cuda in Cuda::ALL {
        for form in ["-fatbin", "-cubin"] {
            let image = nvcc(cuda, &format!("{form} -gencode=arch=compute_80,code=sm_86"));
            assert_eq!(select_ptx(&image, 75), Err(Error::NoPtx { architectures: vec![86] }));
        }
    }
}

#[test]
fn line_information_brings_ptx_into_a_cubin() {
    for form in ["-cubin", "-fatbin -Xfatbin=-compress-all"] {
        let image =
            nvcc(Cuda::V13, &format!("{form} -lineinfo -gencode=arch=compute_75,code=sm_75"));
        let ptx = select_ptx(&image, 75).unwrap().text;
        assert!(ptx.contains(".entry marked(") && ptx.contains(", 750;"), "{ptx}");
    }
}

#[test]
fn the_length_behind_a_pointer_is_that_of_the_file() {
    let cubin = nvcc(Cuda::V13, "-cubin -lineinfo -gencode=arch=compute_75,code=sm_75");
    for image in [nvcc(Cuda::V13, "-fatbin -no-compress"), cubin] {
        let followed = [&image[..], &[0xff; 64]].concat();
        // SAFETY: the image is whole.
        assert_eq!(unsafe { images_at(followed.as_ptr().cast()) }, Ok(vec![&image[..]]));
    }
    // SAFETY: it is a C string.
    assert_eq!(unsafe { images_at(c"ab".as_ptr().cast()) }, Ok(vec![&b"ab"[..]]));
}

#[test]
fn a_truncated_fat_binary_is_called_damaged() {
    let [image, ..] = compressed_forms();
    for length in 4..image.len() {
        let result = select_ptx(&image[..length], 75);
        assert!(matches!(result, Err(Error::DamagedContainer(_))), "at {length}: {result:?}");
    }
}

#[test]
fn a_damaged_size_is_noticed_and_no_other_damage_panics() {
    for mode in ["speed", "size"] {
        let image = nvcc(Cuda::V13, &format!("-fatbin -arch=compute_75 -compress-mode={mode}"));
        for place in 0..image.len() {
            let mut damaged = image.clone();
            damaged[place] ^= 0xff;
            let result = select_ptx(&damaged, 75);
            if (DECOMPRESSED_SIZE..DECOMPRESSED_SIZE + 8).contains(&place) {
                let noticed =
                    matches!(result, Err(Error::DamagedContainer(_) | Error::TooLarge { .. }));
                assert!(noticed, "at {place}");
            }
        }
    }
}

#[test]
fn the_limit_holds_after_decompression() {
    let mut image = nvcc(Cuda::V13, "-fatbin -arch=compute_75 -compress-mode=size");
    let size: u64 = (1 << 30) + 1;
    image[DECOMPRESSED_SIZE..][..8].copy_from_slice(&size.to_le_bytes());
    assert_eq!(select_ptx(&image, 75), Err(Error::TooLarge { size }));
}

#[test]
fn a_cubin_names_its_kernels() {
    for cuda in Cuda::ALL {
        for form in ["-fatbin", "-cubin"] {
            let image = nvcc(cuda, &format!("{form} -gencode=arch=compute_80,code=sm_86"));
            let expected = Outline { kernels: vec!["marked".to_owned()], is_empty: false };
            assert_eq!(outline(&image), Ok(Some(expected)));
        }
    }
}

#[test]
fn fat_binaries_may_lie_end_to_end_with_padding() {
    let forms = compressed_forms();
    let file = [&forms[0][..], &forms[1], &[0; 21], &forms[2], &[0; 3]].concat();
    let images = Inventory::of(&file).unwrap().images;
    assert_eq!(images.iter().map(|image| image.bytes).collect::<Vec<_>>(), forms);
}

#[test]
fn the_result_of_device_linking_is_known_however_it_is_relocated() {
    let program = |linker: &str| format!("-cudart=shared -Xlinker=--defsym=main=0 {linker}");
    // LLD leaves a pointer zero where it has a relocation.
    let lld = format!("-Xcompiler=-fuse-ld=lld,-B{}", tools::llvm_prefix().join("bin").display());
    for flags in ["-dlink -rdc=true".to_owned(), program("-Xcompiler=-no-pie"), program(&lld)] {
        let file = nvcc(Cuda::V13, &flags);
        let images = Inventory::of(&file).unwrap().images;
        assert_eq!(images.iter().filter(|image| image.separately_compiled).count(), 1, "{flags}");
        for image in images {
            assert_eq!(select_ptx(image.bytes, 75).is_err(), image.separately_compiled, "{flags}");
        }
    }
}

#[test]
fn a_truncated_object_is_called_damaged() {
    let object = nvcc(Cuda::V13, "-c");
    for length in 4..object.len() {
        let result = Inventory::of(&object[..length]);
        assert!(matches!(result, Err(FileError::Damaged(_))), "at {length}: {result:?}");
    }
}

#[test]
fn a_section_that_holds_something_else_is_called_damaged() {
    let mut archive = nvcc(Cuda::V13, "-lib");
    let image = Inventory::of(&archive).unwrap().images[0].bytes;
    let magic = image.as_ptr().addr() - archive.as_ptr().addr();
    archive[magic] ^= 1;
    let message = Inventory::of(&archive).unwrap_err().to_string();
    assert!(message.starts_with("its member ") && message.contains(".nv_fatbin"), "{message}");
}
