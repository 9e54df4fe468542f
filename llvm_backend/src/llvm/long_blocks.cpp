// Cuts a very long block into pieces that are vectorised and scheduled one at a time.
//
// Those passes compare each store in a block with every other access. Generated PTX can hold tens of
// thousands, and nothing is gained by moving an instruction that far.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Pass.h>

using namespace llvm;

namespace {

// Pieces of 2,000 instructions made unrolled matrix products spill twice as much.
constexpr size_t MOST_INSTRUCTIONS = 8000, MOST_STORES = 128;

// LLVM joins the pieces again before it schedules for the last time, but keeps to this barrier.
void cutBefore(Instruction &inst) {
    IRBuilder<> b(&inst);
    b.CreateIntrinsic(Intrinsic::amdgcn_sched_barrier, {b.getInt32(0)});
    inst.getParent()->splitBasicBlock(&inst);
}

struct CutLongBlocks final : FunctionPass {
    static inline char id;
    CutLongBlocks() : FunctionPass(id) {}

    StringRef getPassName() const override { return "Cut long blocks"; }

    bool runOnFunction(Function &function) override {
        SmallVector<Instruction *> cuts;
        for (BasicBlock &block : function) {
            size_t instructions = 0, stores = 0;
            // An `alloca` is static only in the first block.
            for (Instruction &inst : make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end())) {
                if (instructions == MOST_INSTRUCTIONS || stores == MOST_STORES) {
                    cuts.push_back(&inst);
                    instructions = stores = 0;
                }
                instructions++;
                stores += isa<StoreInst, AtomicRMWInst>(inst);
            }
        }
        // From the end, so that each instruction moves once.
        for (Instruction *inst : reverse(cuts))
            cutBefore(*inst);
        return !cuts.empty();
    }
};

} // namespace

Pass *cuprous_cut_long_blocks() { return new CutLongBlocks; }
