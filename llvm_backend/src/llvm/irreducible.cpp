// Prepares loops with several entries for LLVM's pass that gives each a single one.
//
// In LLVM 22, where a block of such a loop branches to two of its entries, that pass redirects one edge
// but takes the phis' values from both. So every edge to an entry first gets a block of its own.
//
// The differential suite's tangles have many cases.

#include <llvm/IR/CycleInfo.h>
#include <llvm/Pass.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace {

using Edges = SetVector<std::pair<BasicBlock *, BasicBlock *>>;

void addBranchesToEntries(const Cycle &cycle, Edges &edges) {
    for (BasicBlock *entry : cycle.entries())
        for (BasicBlock *from : predecessors(entry))
            if (cycle.contains(from) && !from->getUniqueSuccessor())
                edges.insert({from, entry});
}

struct PartEdgesToEntries final : FunctionPass {
    static inline char id;
    PartEdgesToEntries() : FunctionPass(id) {}

    StringRef getPassName() const override { return "Part the edges to an irreducible loop's entries"; }

    bool runOnFunction(Function &function) override {
        CycleInfo cycles;
        cycles.compute(function);
        Edges edges;
        for (Cycle *outermost : cycles.toplevel_cycles())
            for (Cycle *cycle : depth_first(outermost))
                if (!cycle->isReducible())
                    addBranchesToEntries(*cycle, edges);
        for (auto [from, entry] : edges)
            SplitBlockPredecessors(entry, from, ".edge");
        return !edges.empty();
    }
};

} // namespace

Pass *cuprous_part_edges_to_entries() { return new PartEdgesToEntries; }
