// Cuts a long run of early exits to one block into stages that follow each other.
//
// Each exit nests all the code after it one level deeper, and a level keeps its lane mask to the end, so
// the analysis of divergence and the register allocator take time with the square of the depth. Here a
// stage's leavers and stayers meet at a gate, from which the leavers go on to the next gate.

#include <llvm/Analysis/DominanceFrontier.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace {

constexpr size_t MANY_EXITS = 64, EXITS_OF_A_STAGE = 32;

struct Stage {
    // The blocks that branch to the join.
    SmallVector<BasicBlock *> leavers;
    // The blocks that every stayer passes, which alone can define what later stages use.
    SmallVector<BasicBlock *> spine;
    BasicBlock *next = nullptr;
};

SmallVector<Stage> planStages(BasicBlock &join, DominatorTree &dominators) {
    LoopInfo loops(dominators);
    SetVector<BasicBlock *> leavers(from_range, predecessors(&join));
    auto isPlain = [&](BasicBlock *block) {
        return dominators.isReachableFromEntry(block) && loops.getLoopFor(block) == loops.getLoopFor(&join);
    };
    if (loops.isLoopHeader(&join) || !all_of(leavers, isPlain))
        return {};

    BasicBlock *last = *max_element(leavers, [&](BasicBlock *a, BasicBlock *b) {
        return dominators[a]->getLevel() < dominators[b]->getLevel();
    });
    SetVector<BasicBlock *> spine;
    for (auto *node = dominators[last]; node != dominators[&join]->getIDom()->getIDom(); node = node->getIDom())
        spine.insert(node->getBlock());
    DenseMap<BasicBlock *, SmallVector<BasicBlock *, 1>> leaversAt;
    for (BasicBlock *leaver : leavers) {
        auto *node = dominators[leaver];
        while (!spine.contains(node->getBlock()))
            node = node->getIDom();
        leaversAt[node->getBlock()].push_back(leaver);
    }

    DominanceFrontier frontiers;
    frontiers.analyze(dominators);
    auto leadsOnlyToJoin = [&](BasicBlock *block) {
        return all_of(frontiers.find(block)->second, [&](BasicBlock *to) { return to == &join; });
    };
    SmallVector<Stage> stages(1);
    for (BasicBlock *block : reverse(spine)) {
        BasicBlock *before = block->getSinglePredecessor();
        if (stages.back().leavers.size() >= EXITS_OF_A_STAGE && before && isPlain(before) && leadsOnlyToJoin(block)) {
            stages.back().next = block;
            stages.emplace_back();
        }
        stages.back().spine.push_back(block);
        append_range(stages.back().leavers, leaversAt[block]);
    }
    stages.pop_back();
    return stages;
}

// Returns the gate. `dominators` is that from before the first gate, and still right about later stages.
BasicBlock *closeStage(const Stage &stage, BasicBlock &join, const DominatorTree &dominators) {
    FoldSingleEntryPHINodes(stage.next);
    BasicBlock *gate = SplitBlockPredecessors(&join, stage.leavers, ".gate");
    BasicBlock *staying = BasicBlock::Create(join.getContext(), "staying", join.getParent(), gate);
    stage.spine.back()->getTerminator()->replaceSuccessorWith(stage.next, staying);
    IRBuilder<> b(staying);
    b.CreateBr(gate);
    for (PHINode &phi : gate->phis())
        phi.addIncoming(PoisonValue::get(phi.getType()), staying);

    auto atGate = [&](Value *ofStayers, Value *ofLeavers) {
        b.SetInsertPoint(gate->begin());
        PHINode *phi = b.CreatePHI(ofStayers->getType(), stage.leavers.size() + 1);
        for (BasicBlock *from : predecessors(gate))
            phi->addIncoming(from == staying ? ofStayers : ofLeavers, from);
        return phi;
    };
    // A value that all leavers share got no phi, and the stayers may not have it.
    for (PHINode &phi : join.phis())
        if (auto *shared = dyn_cast<Instruction>(phi.getIncomingValueForBlock(gate)); shared && shared->getParent() != gate)
            phi.setIncomingValueForBlock(gate, atGate(PoisonValue::get(phi.getType()), shared));
    auto isLater = [&](Use &use) {
        auto *user = cast<Instruction>(use.getUser());
        auto *phi = dyn_cast<PHINode>(user);
        BasicBlock *block = phi ? phi->getIncomingBlock(use) : user->getParent();
        return dominators[block] && dominators.dominates(stage.next, block);
    };
    BasicBlock *aboveAllGates = dominators[&join]->getIDom()->getBlock();
    for (BasicBlock *block : stage.spine) {
        if (block == aboveAllGates)
            continue;
        for (Instruction &inst : *block)
            if (any_of(inst.uses(), isLater))
                inst.replaceUsesWithIf(atGate(&inst, PoisonValue::get(inst.getType())), isLater);
    }
    ReplaceInstWithInst(gate->getTerminator(), BranchInst::Create(stage.next, &join, atGate(b.getTrue(), b.getFalse())));
    return gate;
}

} // namespace

bool cuprous_stage_long_exits(Function &function) {
    SmallVector<BasicBlock *> joins;
    for (BasicBlock &block : function)
        if (block.hasNPredecessorsOrMore(MANY_EXITS))
            joins.push_back(&block);
    bool changed = false;
    for (BasicBlock *join : joins) {
        DominatorTree dominators(function);
        BasicBlock *gate = nullptr;
        for (Stage &stage : planStages(*join, dominators)) {
            if (gate)
                stage.leavers.push_back(gate);
            gate = closeStage(stage, *join, dominators);
            changed = true;
        }
    }
    return changed;
}
