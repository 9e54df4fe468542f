// LLVM's structuriser, without the two ways in which it leads to wrong code in LLVM 22.
//
// It hoists an instruction that costs nothing, such as a `zext`, out of an "else"
// block, and rewrites the phi it feeds as if the block had one way in. Where it has several, as a
// switch's default does, the lanes on the others get a stale register. The code generator's earlier
// passes make such blocks and instructions themselves, so `workarounds.cpp` runs too soon to help.
//
// It can also leave nested loops with one header, which later passes take for a single loop. They then
// do not see that lanes leave the inner one at different times, and overwrite those lanes' predicates.
//
// The differential suite has a case for each.

#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

bool cuprous_stage_long_exits(Function &function);

namespace {

// The structuriser asks for a cost only to decide whether to hoist.
struct NothingIsFree final : TargetTransformInfoImplBase {
    explicit NothingIsFree(const DataLayout &layout) : TargetTransformInfoImplBase(layout) {}

    InstructionCost getInstructionCost(const User *, ArrayRef<const Value *>,
                                       TTI::TargetCostKind) const override {
        return TTI::TCC_Basic;
    }
};

// In structured code, the latch of an inner loop dominates that of an outer one.
bool giveEachLoopAHeader(Function &function) {
    DominatorTree dominators(function);
    struct Nest { BasicBlock *header; SmallVector<BasicBlock *> latches; };
    SmallVector<Nest> nests;
    for (BasicBlock &header : function) {
        auto isLatch = [&](BasicBlock *from) {
            return dominators.isReachableFromEntry(from) && dominators.dominates(&header, from);
        };
        SmallVector<BasicBlock *> latches(make_filter_range(predecessors(&header), isLatch));
        sort(latches, [&](BasicBlock *a, BasicBlock *b) { return dominators[a]->getLevel() < dominators[b]->getLevel(); });
        latches.erase(unique(latches), latches.end());
        if (latches.size() > 1)
            nests.push_back({&header, latches});
    }
    for (auto &[innermost, latches] : nests) {
        BasicBlock *header = innermost;
        for (BasicBlock *latch : drop_end(latches)) {
            SmallVector<BasicBlock *> outside(predecessors(header));
            erase(outside, latch);
            header = SplitBlockPredecessors(header, outside, ".outer");
        }
    }
    return !nests.empty();
}

// LLVM's structuriser, in a pass manager of its own so that no other pass sees those costs.
struct Structuriser final : FunctionPass {
    static inline char id;
    Structuriser() : FunctionPass(id) {}

    StringRef getPassName() const override { return "Structurize control flow safely"; }

    bool runOnFunction(Function &function) override {
        TargetIRAnalysis costs([](const Function &f) {
            return TargetTransformInfo(std::make_unique<const NothingIsFree>(f.getDataLayout()));
        });
        legacy::FunctionPassManager passes(function.getParent());
        passes.add(createTargetTransformInfoWrapperPass(costs));
        passes.add(createStructurizeCFGPass());
        passes.doInitialization();
        bool changed = cuprous_stage_long_exits(function);
        changed |= passes.run(function);
        passes.doFinalization();
        return giveEachLoopAHeader(function) || changed;
    }
};

} // namespace

Pass *cuprous_structuriser() { return new Structuriser; }
