// LLVM's advice to the register allocator, with a search off that has no option.
//
// Before it evicts a value that lives in one block, the allocator tries every other register for it.
// With hundreds of registers and the long blocks of unrolled PTX, that is a large part of a compile.

#include <llvm/CodeGen/RegAllocEvictionAdvisor.h>

using namespace llvm;

namespace {

struct Advisor final : DefaultEvictionAdvisor {
    Advisor(const MachineFunction &function, const RAGreedy &allocator)
        : DefaultEvictionAdvisor(function, allocator) {
        const_cast<bool &>(EnableLocalReassign) = false;
    }
};

struct Advisors final : RegAllocEvictionAdvisorProvider {
    explicit Advisors(LLVMContext &context) : RegAllocEvictionAdvisorProvider(AdvisorMode::Default, context) {}

    std::unique_ptr<RegAllocEvictionAdvisor> getAdvisor(const MachineFunction &function, const RAGreedy &allocator,
                                                        MachineBlockFrequencyInfo *, MachineLoopInfo *) override {
        return std::make_unique<Advisor>(function, allocator);
    }
};

struct Advice final : RegAllocEvictionAdvisorAnalysisLegacy {
    explicit Advice(LLVMContext &context) : RegAllocEvictionAdvisorAnalysisLegacy(AdvisorMode::Default) {
        Provider = std::make_unique<Advisors>(context);
    }
};

} // namespace

Pass *cuprous_eviction_advice(LLVMContext &context) { return new Advice(context); }
