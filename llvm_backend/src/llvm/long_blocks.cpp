// Cuts a very long block into pieces that are vectorised and scheduled one at a time.
//
// Those passes compare each store in a block with every other access. Generated PTX can hold tens of
// thousands, and nothing is gained by moving an instruction that far.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Pass.h>

using namespace llvm;

bool cuprous_is_product(const Value *value);

namespace {

// Pieces of 2,000 instructions made unrolled matrix products spill twice as much.
constexpr size_t MOST_INSTRUCTIONS = 8000, MOST_STORES = 128;
// The scheduler takes quadratic time, and most of it on unrolled products of quantised weights. Each of
// those is scaled as soon as it is made, so they need no reordering to fit the registers, as attention does.
constexpr size_t MOST_AMONG_INTEGER_PRODUCTS = 300;

bool isIntegerProduct(const Instruction &inst) {
    return cuprous_is_product(&inst) && inst.getType()->isIntOrIntVectorTy(32);
}

// These pieces stay in one block, where instruction selection sees them together.
bool limitScheduling(BasicBlock &block) {
    if (block.size() < 4 * MOST_AMONG_INTEGER_PRODUCTS || none_of(block, isIntegerProduct))
        return false;
    size_t instructions = 0;
    for (Instruction &inst : make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end()))
        if (++instructions % MOST_AMONG_INTEGER_PRODUCTS == 0) {
            IRBuilder<> b(&inst);
            b.CreateIntrinsic(Intrinsic::amdgcn_sched_barrier, {b.getInt32(0)});
        }
    return true;
}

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
        bool limited = false;
        for (BasicBlock &block : function) {
            limited |= limitScheduling(block);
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
        return limited || !cuts.empty();
    }
};

} // namespace

Pass *cuprous_cut_long_blocks() { return new CutLongBlocks; }
