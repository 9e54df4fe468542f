// Waits once for a burst of loads from shared memory that feeds the matrix unit.
//
// LLVM waits for each load just before its first use. A transposed factor is many small loads with
// an instruction or two for each, so that a third of that code would be waits.

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

using namespace llvm;

namespace {

// The field of `s_waitcnt` that counts such loads, in RDNA 3. No other GPU has both that and WMMA.
constexpr int64_t SHARED_COUNT = 0x3f0;
// The instructions that a wait may be moved up over: from the wait before it, and in all.
constexpr unsigned LONGEST_GAP = 2, LONGEST_BURST = 16;

struct MergeWaits final : MachineFunctionPass {
    static inline char id;
    MergeWaits() : MachineFunctionPass(id) {}

    StringRef getPassName() const override { return "Merge waits"; }

    bool runOnMachineFunction(MachineFunction &function) override {
        const TargetInstrInfo *info = function.getSubtarget().getInstrInfo();
        auto name = [&](const MachineInstr &inst) { return info->getName(inst.getOpcode()); };
        auto isProduct = [&](const MachineInstr &inst) { return name(inst).starts_with("V_WMMA"); };
        for (MachineBasicBlock &block : function) {
            if (none_of(block, isProduct))
                continue;
            MachineOperand *first = nullptr;
            unsigned gap = 0, burst = 0;
            for (MachineInstr &inst : make_early_inc_range(block)) {
                if (name(inst) != "S_WAITCNT") {
                    bool isArithmetic = name(inst).starts_with("V_") && !isProduct(inst);
                    if (!isArithmetic || ++gap > LONGEST_GAP || ++burst > LONGEST_BURST)
                        first = nullptr;
                    continue;
                }
                MachineOperand &counts = inst.getOperand(0);
                gap = 0;
                if (first && ((first->getImm() ^ counts.getImm()) & ~SHARED_COUNT) == 0) {
                    first->setImm(std::min(first->getImm(), counts.getImm()));
                    inst.eraseFromParent();
                } else {
                    first = &counts;
                    burst = 0;
                }
            }
        }
        return true;
    }
};

} // namespace

Pass *cuprous_merge_waits() { return new MergeWaits; }
