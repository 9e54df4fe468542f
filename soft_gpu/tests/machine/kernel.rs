//! Runs a few lines of assembly as a kernel.

use cuprous_soft_gpu::machine::{
    AddressMap, Counts, Dispatch, Fault, KernelDescriptor, Processor, Program, Region, run,
};

use crate::llvm;

pub const BUFFER_WORDS: usize = 256;

/// A kernel starts with the buffer's address in s[0:1], the block's number in s2, the thread's in
/// v0, and four times that in v15. It has 16 vector registers, 256 bytes of LDS and 16 of scratch.
pub struct Kernel {
    processor: Processor,
    program: Program,
    /// The same, as a host without wide vectors runs it.
    portable: Program,
    pub blocks: u32,
    pub threads: u32,
    pub seed: u64,
    vgprs: u32,
    /// The flags of the buffer, whose words start as zero.
    pub region: Region,
}

impl Kernel {
    pub fn new(body: &str) -> Self {
        Self::on(Processor::Gfx1100, body)
    }

    /// It has one wave.
    pub fn on(processor: Processor, body: &str) -> Self {
        let code =
            llvm::assemble(processor, &format!("v_lshlrev_b32 v15, 2, v0; {body}; s_endpgm"));
        let [program, portable] = [(); 2].map(|()| Program::new(processor, &code, 0x1000));
        Self {
            processor,
            program,
            portable: portable.without_wide_vectors(),
            blocks: 1,
            threads: processor.wave_size(),
            seed: 1,
            vgprs: 16,
            region: Region::default(),
        }
    }

    /// A kernel in which each thread ends by storing v1 to its own word of the buffer.
    pub fn storing_v1(body: &str) -> Self {
        Self::new(&format!("{body}; s_mov_b32 exec_lo, -1; global_store_b32 v15, v1, s[0:1]"))
    }

    pub fn shaped(self, blocks: u32, threads: u32) -> Self {
        Self { blocks, threads, ..self }
    }

    pub fn with_vgprs(self, vgprs: u32) -> Self {
        Self { vgprs, ..self }
    }

    /// A single block takes the same turns every time, so both kinds of host must agree on it.
    #[track_caller]
    pub fn run(&self) -> Result<(Vec<u32>, Counts), Fault> {
        let mut buffer = vec![0u32; BUFFER_WORDS];
        let start = buffer.as_mut_ptr().expose_provenance() as u64;
        let dispatch = Dispatch {
            descriptor: descriptor(self.processor, self.vgprs),
            descriptor_address: 0x1000,
            grid: [self.blocks, 1, 1],
            block: [self.threads, 1, 1],
            kernarg_address: start,
            packet_address: 0,
            lds_bytes: 256,
            scratch_bytes: 16,
            seed: self.seed,
        };
        let region = Region { start, len: 4 * BUFFER_WORDS as u64, ..self.region };
        // SAFETY: the buffer outlives the run, and nothing else uses it meanwhile.
        let memory = unsafe { AddressMap::new(vec![region]) };
        let mut outcome_of = |program| {
            let counts = run(program, &dispatch, &memory);
            let words = buffer.clone();
            buffer.fill(0);
            buffer.as_mut_ptr().expose_provenance();
            counts.map(|counts| (words, counts))
        };
        let outcome = outcome_of(&self.program);
        if self.blocks == 1 {
            assert_eq!(outcome_of(&self.portable), outcome, "without wide vectors");
        }
        outcome
    }

    #[track_caller]
    pub fn words(&self) -> Vec<u32> {
        self.run().unwrap_or_else(|fault| panic!("{fault}")).0
    }

    #[track_caller]
    pub fn fault(&self) -> Fault {
        self.run().expect_err("the kernel should fault")
    }
}

/// CDNA gets eight accumulation registers too.
fn descriptor(processor: Processor, vgprs: u32) -> KernelDescriptor {
    let mut words = [0u32; 16];
    let blocks = match processor {
        Processor::Gfx900 | Processor::Gfx906 => vgprs / 4,
        Processor::Gfx90a | Processor::Gfx942 => vgprs / 8 + 1,
        _ => vgprs / 8,
    };
    words[11] = vgprs / 4 - 1;
    // Denormals kept; DX10 clamp and IEEE mode.
    words[12] = (blocks - 1) | 0xf << 16 | 1 << 21 | 1 << 23;
    // Scratch; two user registers; the block's x.
    words[13] = 1 | 2 << 1 | 1 << 7;
    // The arguments' address; the size of waves.
    words[14] = 1 << 3 | u32::from(processor.wave_size() == 32) << 10;
    let bytes = words.map(u32::to_le_bytes);
    KernelDescriptor::parse(processor, bytes.as_flattened().try_into().unwrap()).unwrap()
}
