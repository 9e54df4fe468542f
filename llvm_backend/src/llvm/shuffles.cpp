// Turns a shuffle whose pattern is fixed into an instruction that does not go through shared memory.
//
// It works out which lane each of the 32 reads, so it does not matter how the pattern was written.
// It runs after the optimiser, which is what brings the constants to the shuffle.

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <array>

using namespace llvm;
using namespace PatternMatch;

namespace {

constexpr unsigned LANES = 32, ROW = 16;
constexpr unsigned DEEPEST = 10;
constexpr unsigned DPP_ROW_XMASK = 0x160, ALL_ROWS = 0xf, ALL_BANKS = 0xf;

using Sources = std::array<unsigned, LANES>;

// The value in one lane, if it depends on nothing else.
Constant *inLane(Value *value, unsigned lane, unsigned depth = 0) {
    if (auto *constant = dyn_cast<ConstantInt>(value))
        return constant;
    if (match(value, m_Intrinsic<Intrinsic::amdgcn_mbcnt_lo>(m_AllOnes(), m_Zero())))
        return ConstantInt::get(value->getType(), lane);
    if (depth == DEEPEST || !isa<BinaryOperator, CastInst, ICmpInst, SelectInst, MinMaxIntrinsic>(value))
        return nullptr;
    auto *inst = cast<Instruction>(value);
    SmallVector<Constant *, 3> operands;
    for (Value *operand : inst->operands()) {
        operands.push_back(isa<Function>(operand) ? cast<Constant>(operand) : inLane(operand, lane, depth + 1));
        if (!operands.back())
            return nullptr;
    }
    return dyn_cast_or_null<ConstantInt>(ConstantFoldInstOperands(inst, operands, inst->getDataLayout()));
}

std::optional<Sources> sourcesOf(Value *byteOffset) {
    Sources sources;
    for (unsigned lane = 0; lane < LANES; lane++) {
        Constant *offset = inLane(byteOffset, lane);
        if (!offset)
            return std::nullopt;
        sources[lane] = cast<ConstantInt>(offset)->getZExtValue() / 4 % LANES;
    }
    return sources;
}

// A lane that is not active reads as 0, as it does through shared memory.
Value *directly(IRBuilder<> &b, Value *value, const Sources &sources) {
    auto every = [&](auto expected) {
        return all_of(seq(LANES), [&](unsigned lane) { return sources[lane] == expected(lane); });
    };
    Type *word = value->getType();
    Value *unused = PoisonValue::get(word);
    auto dpp = [&](unsigned control) {
        return b.CreateIntrinsic(word, Intrinsic::amdgcn_update_dpp,
                                 {unused, value, b.getInt32(control), b.getInt32(ALL_ROWS),
                                  b.getInt32(ALL_BANKS), b.getTrue()});
    };
    auto packed = [&](unsigned first, unsigned count, unsigned bits) {
        unsigned fields = 0;
        for (unsigned index = 0; index < count; index++)
            fields |= sources[first + index] % (1 << bits) << index * bits;
        return fields;
    };

    if (sources[0] < ROW && every([&](unsigned lane) { return lane ^ sources[0]; }))
        return dpp(DPP_ROW_XMASK | sources[0]);
    if (every([&](unsigned lane) { return lane / 4 * 4 + sources[lane % 4] % 4; }))
        return dpp(packed(0, 4, 2));
    // Both rows make the same choices, from their own row or from the other.
    if (!every([&](unsigned lane) { return ((lane ^ sources[0]) & ROW) | sources[lane % ROW] % ROW; }))
        return nullptr;
    auto permute = sources[0] < ROW ? Intrinsic::amdgcn_permlane16 : Intrinsic::amdgcn_permlanex16;
    return b.CreateIntrinsic(word, permute,
                             {unused, value, b.getInt32(packed(0, 8, 4)), b.getInt32(packed(8, 8, 4)),
                              b.getFalse(), b.getTrue()});
}

} // namespace

void cuprous_shorten_shuffles(Function &function) {
    for (Instruction &inst : make_early_inc_range(instructions(function))) {
        Value *byteOffset, *value;
        if (!match(&inst, m_Intrinsic<Intrinsic::amdgcn_ds_bpermute>(m_Value(byteOffset), m_Value(value))))
            continue;
        IRBuilder<> b(&inst);
        std::optional<Sources> sources = sourcesOf(byteOffset);
        if (Value *direct = sources ? directly(b, value, *sources) : nullptr) {
            inst.replaceAllUsesWith(direct);
            inst.eraseFromParent();
        }
    }
}
