// LLVM's structuriser, with an optimisation off that has no option.
//
// LLVM 22's structuriser hoists an instruction that costs nothing, such as a `zext`, out of an "else"
// block, and rewrites the phi it feeds as if the block had one way in. Where it has several, as a
// switch's default does, the lanes on the others get a stale register. The code generator's earlier
// passes make such blocks and instructions themselves, so `workarounds.cpp` runs too soon to help.
// The differential suite has a case for it.

#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/Transforms/Scalar.h>

using namespace llvm;

namespace {

// The structuriser asks for a cost only to decide whether to hoist.
struct NothingIsFree final : TargetTransformInfoImplBase {
    explicit NothingIsFree(const DataLayout &layout) : TargetTransformInfoImplBase(layout) {}

    InstructionCost getInstructionCost(const User *, ArrayRef<const Value *>,
                                       TTI::TargetCostKind) const override {
        return TTI::TCC_Basic;
    }
};

// LLVM's structuriser, in a pass manager of its own so that no other pass sees those costs.
struct Structuriser final : FunctionPass {
    static inline char id;
    Structuriser() : FunctionPass(id) {}

    StringRef getPassName() const override { return "Structurize control flow without hoisting"; }

    bool runOnFunction(Function &function) override {
        TargetIRAnalysis costs([](const Function &f) {
            return TargetTransformInfo(std::make_unique<const NothingIsFree>(f.getDataLayout()));
        });
        legacy::FunctionPassManager passes(function.getParent());
        passes.add(createTargetTransformInfoWrapperPass(costs));
        passes.add(createStructurizeCFGPass());
        passes.doInitialization();
        bool changed = passes.run(function);
        passes.doFinalization();
        return changed;
    }
};

} // namespace

Pass *cuprous_structuriser() { return new Structuriser; }
