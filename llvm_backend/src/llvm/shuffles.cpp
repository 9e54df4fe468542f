// Turns a shuffle whose pattern is fixed into an instruction that does not go through shared memory.
//
// It works out which lane each one reads, so it does not matter how the pattern was written.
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
constexpr unsigned DEEPEST = 12;
constexpr unsigned DPP_ROW_ROTATE = 0x120, DPP_ROW_MIRROR = 0x140, DPP_HALF_MIRROR = 0x141, DPP_ROW_XMASK = 0x160;
constexpr unsigned ALL_ROWS = 0xf, ALL_BANKS = 0xf;

using Sources = std::array<unsigned, LANES>;

// The value in one lane, if it depends on nothing else.
Constant *inLane(Value *value, unsigned lane, unsigned depth = 0) {
    if (auto *constant = dyn_cast<ConstantInt>(value))
        return constant;
    auto inLowerHalf = m_Intrinsic<Intrinsic::amdgcn_mbcnt_lo>(m_AllOnes(), m_Zero());
    if (match(value, inLowerHalf))
        return ConstantInt::get(value->getType(), std::min(lane, LANES));
    if (match(value, m_Intrinsic<Intrinsic::amdgcn_mbcnt_hi>(m_AllOnes(), inLowerHalf)))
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

// The pattern, if each warp of the wave has it within itself.
std::optional<Sources> sourcesOf(Value *byteOffset, unsigned waveLanes) {
    Sources sources;
    for (unsigned lane = 0; lane < waveLanes; lane++) {
        Constant *offset = inLane(byteOffset, lane);
        if (!offset)
            return std::nullopt;
        unsigned source = cast<ConstantInt>(offset)->getZExtValue() / 4 % waveLanes;
        if (lane < LANES)
            sources[lane] = source;
        if (source / LANES != lane / LANES || source % LANES != sources[lane % LANES])
            return std::nullopt;
    }
    return sources;
}

// A lane that is not active reads as 0, as it does through shared memory.
struct Shuffle {
    IRBuilder<> b;
    Value *value;
    Sources sources;

    template <typename Expected> bool every(Expected expected) const {
        return all_of(seq(LANES), [&](unsigned lane) { return sources[lane] == expected(lane); });
    }

    bool flips(unsigned bits) const {
        return every([&](unsigned lane) { return lane ^ bits; });
    }

    unsigned packed(unsigned first, unsigned count, unsigned bits) const {
        unsigned fields = 0;
        for (unsigned index = 0; index < count; index++)
            fields |= sources[first + index] % (1 << bits) << index * bits;
        return fields;
    }

    Value *dpp(unsigned control) {
        return b.CreateIntrinsic(value->getType(), Intrinsic::amdgcn_update_dpp,
                                 {PoisonValue::get(value->getType()), value, b.getInt32(control),
                                  b.getInt32(ALL_ROWS), b.getInt32(ALL_BANKS), b.getTrue()});
    }

    Value *withinFours() {
        bool fits = every([&](unsigned lane) { return lane / 4 * 4 + sources[lane % 4] % 4; });
        return fits ? dpp(packed(0, 4, 2)) : nullptr;
    }

    Value *onRdna() {
        if (sources[0] < ROW && flips(sources[0]))
            return dpp(DPP_ROW_XMASK | sources[0]);
        if (Value *near = withinFours())
            return near;
        // Both rows make the same choices, from their own row or from the other.
        if (!every([&](unsigned lane) { return ((lane ^ sources[0]) & ROW) | sources[lane % ROW] % ROW; }))
            return nullptr;
        auto permute = sources[0] < ROW ? Intrinsic::amdgcn_permlane16 : Intrinsic::amdgcn_permlanex16;
        return b.CreateIntrinsic(value->getType(), permute,
                                 {PoisonValue::get(value->getType()), value, b.getInt32(packed(0, 8, 4)),
                                  b.getInt32(packed(8, 8, 4)), b.getFalse(), b.getTrue()});
    }

    Value *onGfx9() {
        if (Value *near = withinFours())
            return near;
        for (auto [bits, control] : {std::pair(7u, DPP_HALF_MIRROR), {8u, DPP_ROW_ROTATE | 8}, {15u, DPP_ROW_MIRROR}})
            if (flips(bits))
                return dpp(control);
        // A swizzle needs no register for its pattern: it keeps some bits of the lane, and flips some.
        unsigned flipped = sources[0], kept = sources[LANES - 1] ^ flipped;
        if (!every([&](unsigned lane) { return (lane & kept) ^ flipped; }))
            return nullptr;
        return b.CreateIntrinsic(Intrinsic::amdgcn_ds_swizzle, {value, b.getInt32(flipped << 10 | kept)});
    }
};

void shorten(Function &function, unsigned waveLanes, Value *(Shuffle::*directly)()) {
    for (Instruction &inst : make_early_inc_range(instructions(function))) {
        Value *byteOffset, *value;
        if (!match(&inst, m_Intrinsic<Intrinsic::amdgcn_ds_bpermute>(m_Value(byteOffset), m_Value(value))))
            continue;
        std::optional<Sources> sources = sourcesOf(byteOffset, waveLanes);
        if (!sources)
            continue;
        Shuffle shuffle{IRBuilder<>(&inst), value, *sources};
        if (Value *direct = (shuffle.*directly)()) {
            inst.replaceAllUsesWith(direct);
            inst.eraseFromParent();
        }
    }
}

} // namespace

void cuprous_shorten_shuffles(Function &function) { shorten(function, LANES, &Shuffle::onRdna); }
void cuprous_shorten_gfx9_shuffles(Function &function) { shorten(function, 2 * LANES, &Shuffle::onGfx9); }
