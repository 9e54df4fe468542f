//! Whole kernels, launched as the manual says. The host computes what they must give.

use std::fs;
use std::sync::{LazyLock, Mutex, PoisonError};

use itertools::{Itertools, iproduct};
use libloading::Library;
use ptx_tests::program::Placement;
use ptx_tests::runner::Argument::{self, Buffer, Value};
use ptx_tests::runner::{Device, Launch, OpenCl};
use test_support::{Cuda, build, dist, opencl, program_source};

fn ptx_of(file: &str, flags: &[&str]) -> String {
    let flags = [&["-ptx"], flags].concat();
    fs::read_to_string(build::nvcc(Cuda::V13, &program_source(file), &flags)).unwrap()
}

fn handwritten(items: &str) -> String {
    format!(".version 8.0\n.target sm_86\n.address_size 64\n{items}")
}

fn launch(
    ptx: &str,
    kernel: &'static str,
    [blocks, threads]: [u32; 2],
    arguments: Vec<Argument>,
) -> Launch {
    Launch {
        ptx: ptx.to_owned(),
        kernels: vec![kernel],
        grid: [blocks, 1, 1],
        block: [threads, 1, 1],
        dynamic_shared_bytes: 0,
        arguments,
        placement: Placement::Device,
        variables: Vec::new(),
    }
}

/// Gives the words of the last argument afterwards.
fn run(options: &[&str], mut launch: Launch) -> Result<Vec<u32>, String> {
    // SAFETY: the loader's initialisers are sound to run. Once it is open, its name finds it.
    static LOADER: LazyLock<Mutex<Library>> =
        LazyLock::new(|| Mutex::new(unsafe { Library::new(opencl::loader()) }.unwrap()));
    let _turn = LOADER.lock().unwrap_or_else(PoisonError::into_inner);
    let options = options.iter().map(ToString::to_string).collect();
    OpenCl::open(dist().cuprous(), options).unwrap().run(&mut launch)?;
    let Some(Buffer(bytes)) = launch.arguments.last() else { panic!("the last is no buffer") };
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

fn number(word: u32) -> Argument {
    Value(word.to_le_bytes().into())
}

fn words(words: &[u32]) -> Argument {
    Buffer(words.iter().flat_map(|word| word.to_le_bytes()).collect())
}

fn floats(count: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.f32() - 0.5).collect()
}

fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|float| float.to_bits()).collect()
}

#[test]
fn saxpy_under_each_option_that_changes_the_module() {
    let (ptx, a, x, y) = (ptx_of("saxpy.cu", &[]), 1.7_f32, floats(1000, 1), floats(1000, 2));
    let expected = bits(&x.iter().zip(&y).map(|(&x, &y)| a.mul_add(x, y)).collect_vec());
    let arguments = |n| vec![number(n), number(a.to_bits()), words(&bits(&x)), words(&bits(&y))];
    for options in
        [&[][..], &["--spirv-optimize"], &["--spirv-version=1.0", "--no-fp16", "--no-fp64"]]
    {
        assert_eq!(
            run(options, launch(&ptx, "saxpy", [4, 256], arguments(1000))).unwrap(),
            expected
        );
        assert_eq!(
            run(options, launch(&ptx, "saxpy4", [1, 128], arguments(250))).unwrap(),
            expected
        );
    }
}

#[test]
fn sgemm() {
    let (m, n, k) = (70, 90, 37);
    // Small whole numbers, whose sums are exact in any order.
    let whole = |count, seed| floats(count, seed).iter().map(|x| (x * 16.0).round()).collect_vec();
    let (a, b) = (whole(m * k, 1), whole(k * n, 2));
    let element =
        |(row, column)| (0..k).fold(0.0, |sum, i| sum + a[row * k + i] * b[i * n + column]);
    let expected = bits(&iproduct!(0..m, 0..n).map(element).collect_vec());
    for (flags, options) in [(&[][..], &[][..]), (&[], &["--spirv-optimize"]), (&["-G"], &[])] {
        let mut arguments = Vec::from([m, n, k].map(|size| number(size as u32)));
        arguments.extend([words(&bits(&a)), words(&bits(&b)), words(&vec![0; m * n])]);
        let flat = launch(&ptx_of("sgemm.cu", flags), "sgemm", [0, 0], arguments);
        assert_eq!(
            run(options, Launch { grid: [2, 2, 1], block: [16, 16, 1], ..flat }).unwrap(),
            expected
        );
    }
}

#[test]
fn histogram() {
    let (ptx, mut random) = (ptx_of("histogram.cu", &[]), fastrand::Rng::with_seed(1));
    let data = (0..30011).map(|_| random.u8(..) & random.u8(..)).collect_vec();
    let table = (0..256).map(|value| ((value * 7 + 3) % 19) as u8).collect_vec();
    let counts = |bins: &[u8]| {
        (0..=255).map(|bin| bins.iter().filter(|&&it| it == bin).count() as u32).collect_vec()
    };
    let arguments = || vec![number(data.len() as u32), Buffer(data.clone()), words(&[0; 256])];

    assert_eq!(
        run(&[], launch(&ptx, "histogram_shared", [8, 160], arguments())).unwrap(),
        counts(&data)
    );
    let mut matching = launch(&ptx, "histogram_match", [235, 128], arguments());
    matching.variables.push(("bin_of", table.clone()));
    let mapped = data.iter().map(|&value| table[usize::from(value)]).collect_vec();
    assert_eq!(run(&[], matching).unwrap(), counts(&mapped));
}

#[test]
fn a_structure_is_passed_by_value() {
    let ptx = handwritten(
        ".entry k(.param .u8 tag, .param .align 8 .b8 s[24], .param .u64 out) {
            .reg .b32 r<4>; .reg .b64 p, q; .reg .f64 d;
            ld.param.u64 p, [out]; ld.param.u8 r0, [tag]; ld.param.u16 r1, [s+2];
            ld.param.f64 d, [s+8]; cvt.rzi.u32.f64 r2, d; ld.param.u32 r3, [s+20];
            st.global.v4.u32 [p], {r0, r1, r2, r3};
        }",
    );
    let structure =
        [&[0, 0, 0x34, 0x12, 0, 0, 0, 0][..], &99.5_f64.to_le_bytes(), &[0, 0, 0, 0, 7, 0, 0, 1]];
    let arguments = vec![Value(vec![200]), Value(structure.concat()), words(&[0; 4])];
    assert_eq!(
        run(&[], launch(&ptx, "k", [1, 1], arguments)).unwrap(),
        [200, 0x1234, 99, 0x0100_0007]
    );
}

#[test]
fn a_trap_in_a_callee_sets_the_status_and_holds_up_no_barrier() {
    let ptx = handwritten(
        ".func check(.reg .b32 id, .reg .b32 bad) { .reg .pred p; setp.eq.u32 p, id, bad; @p trap; ret; }
         .entry k(.param .u32 bad, .param .u64 out) {
            .reg .b32 id, r; .reg .b64 p;
            mov.u32 id, %tid.x; ld.param.u32 r, [bad]; call check, (id, r); bar.sync 0;
            ld.param.u64 p, [out]; red.global.add.u32 [p], 1;
         }",
    );
    let trapping_in =
        |thread| run(&[], launch(&ptx, "k", [2, 64], vec![number(thread), words(&[0])]));
    assert_eq!(trapping_in(64).unwrap(), [128]);
    assert!(trapping_in(37).unwrap_err().starts_with("the status is 1,"));
}

#[test]
fn threads_that_have_ended_are_not_waited_for() {
    let ptx = handwritten(
        ".extern .shared .align 4 .b8 dynamic[];
         .entry k(.param .u64 out) {
            .shared .u32 fixed; .reg .b32 id, r, s, base; .reg .b64 p; .reg .pred late;
            mov.u32 id, %tid.x; setp.ge.u32 late, id, 40; @late ret;
            mov.u32 base, dynamic; mad.lo.u32 r, id, 4, base; st.shared.u32 [r], id;
            st.shared.u32 [fixed], 1000; bar.sync 0;
            mad.lo.u32 r, id, -4, base; ld.shared.u32 r, [r+156]; ld.shared.u32 s, [fixed];
            add.u32 r, r, s; ld.param.u64 p, [out]; mad.wide.u32 p, id, 4, p; st.global.u32 [p], r;
         }",
    );
    let launch =
        Launch { dynamic_shared_bytes: 160, ..launch(&ptx, "k", [1, 96], vec![words(&[0; 40])]) };
    assert_eq!(run(&[], launch).unwrap(), (1000..1040).rev().collect_vec());
}

#[test]
fn floats_are_added_atomically_with_and_without_the_extension() {
    let ptx = handwritten(
        ".entry k(.param .u64 out) { .reg .b64 p; ld.param.u64 p, [out]; red.global.add.f64 [p], 0.5; }",
    );
    for options in [&[][..], &["--spirv-ext=SPV_EXT_shader_atomic_float_add"]] {
        let sum = run(options, launch(&ptx, "k", [8, 64], vec![words(&[0; 2])])).unwrap();
        assert_eq!(f64::from_bits(u64::from(sum[1]) << 32 | u64::from(sum[0])), 256.0);
    }
}

/// As this runtime is set by default, it ends each sub-group with its row.
#[test]
fn sub_groups_that_are_not_warps_are_reported() {
    let ptx = handwritten(
        ".entry k(.param .u64 out) { .reg .b32 r; .reg .b64 p; ld.param.u64 p, [out];
            vote.sync.ballot.b32 r, 1, -1; red.global.and.b32 [p], r; }",
    );
    let in_block =
        |block| run(&[], Launch { block, ..launch(&ptx, "k", [1, 0], vec![words(&[!0])]) });
    assert_eq!(in_block([32, 2, 1]).unwrap(), [!0]);
    assert!(in_block([16, 4, 1]).unwrap_err().contains("not the runtime's sub-groups"));
}

/// One block of 64 threads, with their number in `t`, a buffer of two words at `out`, and `s` shared.
fn run_body(body: &str) -> Result<Vec<u32>, String> {
    let ptx = handwritten(&format!(
        ".entry k(.param .u64 buffer) {{
            .reg .pred p; .reg .b32 t, a, x, y; .reg .b64 out; .shared .u32 s[64];
            ld.param.u64 out, [buffer]; mov.u32 t, %tid.x; {body}
        }}"
    ));
    run(&[], launch(&ptx, "k", [1, 64], vec![words(&[0; 2])]))
}

#[test]
fn a_reduction_that_counts_on_lanes_in_step() {
    let step = |bytes| {
        format!(
            "ld.volatile.shared.u32 y, [a+{bytes}]; add.u32 x, x, y; st.volatile.shared.u32 [a], x;"
        )
    };
    let body = format!(
        "mov.u32 a, s; mad.lo.u32 a, t, 4, a; add.u32 x, t, 1; st.shared.u32 [a], x; bar.sync 0;
         setp.ge.u32 p, t, 32; @p ret; {} setp.eq.u32 p, t, 0; @p st.global.u32 [out], x;",
        [128, 64, 32, 16, 8, 4].map(step).concat()
    );
    assert_eq!(run_body(&body).unwrap(), [(1..=64).sum(), 0]);
}

#[test]
fn a_semaphore_lets_the_thread_run_that_raises_it() {
    let body =
        "setp.eq.u32 p, t, 32; @p red.global.add.u32 [out+4], 1; setp.ne.u32 p, t, 0; @p ret;
        TRY: atom.global.add.u32 x, [out+4], -1; setp.le.s32 p, x, 0;
        @p red.global.add.u32 [out+4], 1; @p bra TRY; st.global.u32 [out], 7;";
    assert_eq!(run_body(body).unwrap(), [7, 0]);
}

#[test]
fn a_trap_ends_the_threads_that_would_wait_for_it() {
    let body = "setp.eq.u32 p, t, 0; @p trap;
        TURN: bar.sync 0; ld.global.u32 x, [out]; setp.eq.u32 p, x, 0; @p bra TURN;";
    assert!(run_body(body).unwrap_err().contains("the status is 1"));
}
