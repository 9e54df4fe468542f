//! Special registers whose values the manual bounds, but does not fix.

use crate::program::Program;

pub fn programs() -> Vec<Program> {
    vec![
        whole_vectors(),
        processors(),
        shared_sizes(),
        reserved_shared_memory(),
        grid_ids(),
        timed_wait("%clock64", "%clock", "%clock_hi"),
        timed_wait("%globaltimer", "%globaltimer_lo", "%globaltimer_hi"),
    ]
}

/// A program whose outputs are whether each of these statements leaves `%p0` true.
fn holding(name: &str, setup: &str, claims: &[&str]) -> Program {
    let claims_made = claims
        .iter()
        .enumerate()
        .map(|(n, claim)| format!("{claim}; selp.u32 %out{n}, 1, 0, %p0;\n"));
    let count = claims.len();
    Program::new(name, format!("{setup}\n{}", claims_made.collect::<String>()), move |_| {
        vec![1; count]
    })
}

fn whole_vectors() -> Program {
    let program = Program::new(
        "special registers read as vectors",
        ".reg .v4 .u32 size;
         mov.v4.u32 {%out0, %out1, %out2, %out3}, %tid;
         mov.v4.u32 size, %ntid; mov.u32 %out4, size.y; mov.u32 %out5, %nctaid.w;",
        |thread| [thread.index % 4, thread.index / 4 % 3, thread.index / 12, 0, 3, 0],
    );
    Program { block: [4, 3, 5], ..program }
}

fn processors() -> Program {
    holding(
        "%smid and %warpid are below their limits",
        "mov.u32 %r0, %smid; mov.u32 %r1, %nsmid; mov.u32 %r2, %warpid; mov.u32 %r3, %nwarpid;",
        &["setp.lt.u32 %p0, %r0, %r1", "setp.lt.u32 %p0, %r2, %r3"],
    )
    .launching(300, 33)
}

/// The total is rounded up to a unit of 128 or 256 bytes, as the target has it.
fn shared_sizes() -> Program {
    let program = holding(
        "%dynamic_smem_size and %total_smem_size",
        ".shared .align 16 .b8 fixed[1008];
         mov.u32 %r2, fixed; add.u32 %r2, %r2, %index; st.volatile.shared.u8 [%r2], 1;
         mov.u32 %r0, %dynamic_smem_size; mov.u32 %r1, %total_smem_size;",
        &[
            "setp.eq.u32 %p0, %r0, 100",
            "setp.eq.u32 %p0, %r1, 1152; setp.eq.or.u32 %p0, %r1, 1280, %p0",
        ],
    );
    Program { dynamic_shared_bytes: 100, ..program }
}

fn reserved_shared_memory() -> Program {
    holding(
        "the reserved part of shared memory is within its cap",
        "mov.u32 %r0, %reserved_smem_offset_begin; mov.u32 %r1, %reserved_smem_offset_end;
         mov.u32 %r2, %reserved_smem_offset_cap;",
        &["setp.le.u32 %p0, %r0, %r1", "sub.u32 %r1, %r1, %r0; setp.le.u32 %p0, %r1, %r2"],
    )
}

fn grid_ids() -> Program {
    holding(
        "%gridid is common to a launch, and differs from the last one's",
        "mov.u64 %rd0, %gridid; mov.u32 %r0, %gridid; ld.global.u64 %rd1, [%memory];
         add.u64 %rd2, %rd0, 1; atom.global.cas.b64 %rd3, [%memory+8], 0, %rd2;",
        &[
            "setp.ne.u64 %p0, %rd0, %rd1",
            "setp.eq.u64 %p0, %rd3, 0; setp.eq.or.u64 %p0, %rd3, %rd2, %p0",
            "cvt.u32.u64 %r1, %rd0; setp.eq.u32 %p0, %r0, %r1",
        ],
    )
    .launching(3, 40)
    .after_launching("mov.u64 %rd0, %gridid; st.global.u64 [%memory], %rd0;")
}

/// A counter of few bits would never get there. The halves are read between two whole readings.
fn timed_wait(whole: &str, low: &str, high: &str) -> Program {
    let setup = format!(
        "mov.u64 %rd0, {whole};
         WAIT: mov.u64 %rd1, {whole}; sub.u64 %rd2, %rd1, %rd0;
         setp.lt.u64 %p0, %rd2, 10000000; @%p0 bra WAIT;
         mov.u32 %r0, {low}; mov.u32 %r1, {high}; mov.u64 %rd2, {whole};
         mov.b64 {{%r2, %r3}}, %rd1; mov.b64 {{%r4, %r5}}, %rd2;"
    );
    let claims = [
        "setp.gt.u64 %p0, %rd1, %rd0",
        "sub.u32 %r0, %r0, %r2; sub.u32 %r4, %r4, %r2; setp.le.u32 %p0, %r0, %r4",
        "setp.ge.u32 %p0, %r1, %r3; setp.le.and.u32 %p0, %r1, %r5, %p0",
    ];
    holding(&format!("a wait for {whole} to advance by ten million"), &setup, &claims)
        .launching(1, 32)
}
