//! Files as people save them, and files that are damaged or too large.

use std::fs::{self, File};

use test_support::{Cuda, Sandbox, build};

use super::{check_bytes, command, exits, half_broken, source};

#[test]
fn how_a_file_is_saved_does_not_change_its_report() {
    let clean = half_broken();
    let comment: Vec<u8> = (0..=255).filter(|byte| *byte != b'\n').collect();
    let (first_line, rest) = clean.split_once('\n').unwrap();
    let with_mark = format!("\u{feff}{clean}");
    let variants: [(_, Vec<u8>); _] = [
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("UTF-16", with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("byte-order mark", with_mark.into()),
        ("trailing NULs", format!("{clean}\0\0\0").into()),
        ("no final newline", clean.trim_end().into()),
        ("comment", [first_line.as_bytes(), b"//", &comment, b"\n", rest.as_bytes()].concat()),
    ];
    let expected = check_bytes(1, &["--json"], &clean).stdout;
    for (name, variant) in variants {
        assert_eq!(check_bytes(1, &["--json"], variant).stdout, expected, "{name}");
    }
}

#[test]
fn text_beyond_the_limit_is_refused_by_its_size() {
    let sandbox = Sandbox::new();
    File::create(sandbox.path("huge.ptx")).unwrap().set_len(1 << 40).unwrap();
    exits(2, &mut command(&sandbox, &[], "huge.ptx"))
        .assert_stderr_has("has 1099511627776 bytes, and the limit is 1 GiB");
}

#[test]
fn a_truncated_container_is_called_damaged() {
    for form in ["-fatbin", "-c", "-lib"] {
        let whole =
            fs::read(build::nvcc(Cuda::V13, &source("by_architecture.cu"), &[form])).unwrap();
        for length in [12, whole.len() / 2, whole.len() - 2] {
            check_bytes(2, &[], &whole[..length]).assert_stderr_has("damaged");
        }
    }
}
