// Takes a global address apart into what a wave's lanes share, what differs between them, and a constant.
//
// PTX adds these up in any order, so each step after the first that differs costs vector instructions
// on 64 bits. Apart, the shared steps go to the scalar unit or leave the loop, and an access takes a
// scalar base, a 32-bit offset and an immediate as they are. It runs just before instruction selection,
// which sees only one block at a time, so that nothing moves the last addition away from its access.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/InitializePasses.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace PatternMatch;

namespace {

constexpr unsigned GLOBAL = 1, DEEPEST = 24;

// How a value that is narrower than an address counts in one.
enum Widening : unsigned { None, Unsigned, Signed };

// A value as the sum of its parts, any of which may be absent. All wrap at 64 bits.
struct Sum {
    // A pointer if the value is one.
    Value *shared = nullptr;
    // What differs between lanes, and the same in 32 bits.
    Value *own = nullptr, *ownWord = nullptr;
    ConstantRange ownRange{APInt(64, 0)};
    uint64_t constant = 0;
    // Additions of shared terms that the vector unit did, and need no longer do.
    unsigned spared = 0;
};

struct Splitter {
    const UniformityInfo &uniformity;
    const DataLayout &layout;
    // Whether to look into values that have other uses, and so will be computed anyway.
    bool looksIntoReused;
    SmallVectorImpl<WeakTrackingVH> &maybeDead;
    DenseMap<std::pair<Value *, unsigned>, Sum> known = decltype(known)();

    Value *noted(Value *value) {
        if (value && isa<Instruction>(value))
            maybeDead.push_back(value);
        return value;
    }

    Value *add(IRBuilder<> &b, Value *x, Value *y) {
        if (!x || !y)
            return x ? x : y;
        return noted(x->getType()->isPointerTy() ? b.CreatePtrAdd(x, y) : b.CreateAdd(x, y));
    }

    Sum add(IRBuilder<> &b, const Sum &x, const Sum &y) {
        return {add(b, x.shared, y.shared), add(b, x.own, y.own), add(b, x.ownWord, y.ownWord),
                x.ownRange.add(y.ownRange), x.constant + y.constant,
                x.spared + y.spared + (x.shared && y.shared && (x.own || y.own))};
    }

    Sum times(IRBuilder<> &b, const Sum &x, uint64_t factor) {
        auto multiply = [&](Value *part) {
            if (!part || factor == 1)
                return part;
            APInt by = APInt(64, factor).trunc(part->getType()->getIntegerBitWidth());
            return noted(b.CreateMul(part, b.getInt(by)));
        };
        return {multiply(x.shared), multiply(x.own), multiply(x.ownWord),
                x.ownRange.multiply(APInt(64, factor)), x.constant * factor, x.spared};
    }

    // Nothing, for a pointer that differs between lanes at its root.
    std::optional<Sum> split(Use &use, Widening widening, unsigned depth) {
        Value *value = use;
        if (auto *constant = dyn_cast<ConstantInt>(value))
            return Sum{.constant = widening == Signed ? constant->getSExtValue() : constant->getZExtValue()};
        bool differs = uniformity.isDivergentUse(use);
        auto *inst = dyn_cast<Instruction>(value);
        if (inst && uniformity.isDivergent(inst) && depth < DEEPEST && (looksIntoReused || inst->hasOneUse())) {
            if (auto found = known.find({value, widening}); found != known.end())
                return found->second;
            if (std::optional<Sum> sum = splitResult(*inst, widening, depth + 1))
                return known[{value, widening}] = *sum;
        }
        if (value->getType()->isPointerTy())
            return differs ? std::nullopt : std::optional(Sum{value});

        IRBuilder<> b(cast<Instruction>(use.getUser()));
        bool isSigned = widening == Signed;
        Value *wide = noted(b.CreateIntCast(value, b.getInt64Ty(), isSigned));
        if (!differs)
            return Sum{wide};
        ConstantRange range = ConstantRange::fromKnownBits(computeKnownBits(value, layout), isSigned);
        return Sum{nullptr, wide, noted(b.CreateIntCast(value, b.getInt32Ty(), isSigned)),
                   isSigned ? range.sextOrTrunc(64) : range.zextOrTrunc(64)};
    }

    std::optional<Sum> splitResult(Instruction &inst, Widening widening, unsigned depth) {
        IRBuilder<> b(&inst);
        auto operand = [&](unsigned index, Widening how) { return split(inst.getOperandUse(index), how, depth); };
        if (auto *step = dyn_cast<GetElementPtrInst>(&inst)) {
            if (step->getNumIndices() != 1 || !step->getOperand(1)->getType()->isIntegerTy(64))
                return std::nullopt;
            std::optional<Sum> base = operand(0, None);
            uint64_t stride = layout.getTypeAllocSize(step->getSourceElementType());
            return base ? std::optional(add(b, *base, times(b, *operand(1, None), stride))) : std::nullopt;
        }
        if (isa<ZExtInst>(inst))
            return operand(0, Unsigned);
        if (isa<SExtInst>(inst) && widening != Unsigned)
            return operand(0, Signed);
        if (match(&inst, m_DisjointOr(m_Value(), m_Value())))
            return add(b, *operand(0, widening), *operand(1, widening));

        // A narrow step is the same on 64 bits only if it cannot wrap.
        if (!isa<OverflowingBinaryOperator>(inst) ||
            !(widening == None || (widening == Signed ? inst.hasNoSignedWrap() : inst.hasNoUnsignedWrap())))
            return std::nullopt;
        const APInt *by;
        if (inst.getOpcode() == Instruction::Add)
            return add(b, *operand(0, widening), *operand(1, widening));
        if (match(&inst, m_Shl(m_Value(), m_APInt(by))) && by->ult(by->getBitWidth()))
            return times(b, *operand(0, widening), uint64_t(1) << by->getZExtValue());
        if (match(&inst, m_Mul(m_Value(), m_APInt(by))))
            return times(b, *operand(0, widening), widening == Signed ? by->getSExtValue() : by->getZExtValue());
        return std::nullopt;
    }
};

Use *globalAddress(Instruction &inst) {
    if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(inst))
        return nullptr;
    Use &address = inst.getOperandUse(isa<StoreInst>(inst));
    return address->getType()->getPointerAddressSpace() == GLOBAL ? &address : nullptr;
}

struct SplitAddresses final : FunctionPass {
    static inline char id;
    SplitAddresses() : FunctionPass(id) {}

    StringRef getPassName() const override { return "Split global addresses"; }

    // It preserves nothing, since a stale analysis would take every new value for uniform.
    void getAnalysisUsage(AnalysisUsage &usage) const override {
        usage.addRequired<UniformityInfoWrapperPass>().addRequired<LoopInfoWrapperPass>();
    }

    // Moves a value out of as many loops as it does not change in, and says whether that is any.
    bool hoist(Value *value, Instruction &user) {
        Loop *const innermost = getAnalysis<LoopInfoWrapperPass>().getLoopInfo().getLoopFor(user.getParent());
        Loop *loop = innermost;
        for (bool moved; loop && loop->makeLoopInvariant(value, moved);)
            loop = loop->getParentLoop();
        return loop != innermost;
    }

    bool runOnFunction(Function &function) override {
        const UniformityInfo &uniformity = getAnalysis<UniformityInfoWrapperPass>().getUniformityInfo();
        SmallVector<WeakTrackingVH> maybeDead;
        Splitter deep{uniformity, function.getDataLayout(), true, maybeDead};
        Splitter shallow{uniformity, function.getDataLayout(), false, maybeDead};
        struct Plan { Use *address; Sum sum; bool isNarrow; };
        SmallVector<Plan> plans;

        // The shallow splitter counts uses, so it goes before the deep one adds any.
        SmallVector<std::pair<Use *, std::optional<Sum>>> addresses;
        for (Instruction &inst : instructions(function))
            if (Use *address = globalAddress(inst); address && uniformity.isDivergentUse(*address))
                addresses.push_back({address, shallow.split(*address, None, 0)});
        for (auto &[address, wide] : addresses) {
            std::optional<Sum> sum = deep.split(*address, None, 0);
            if (sum && sum->own && sum->ownRange.getUnsignedMax().isIntN(32))
                plans.push_back({address, *sum, true});
            else if (wide && wide->own && wide->spared > 0)
                plans.push_back({address, *wide, false});
        }

        for (auto &[address, sum, isNarrow] : plans) {
            Instruction &access = *cast<Instruction>(address->getUser());
            Value *own = isNarrow ? sum.ownWord : sum.own;
            if (!hoist(sum.shared, access) && !isNarrow)
                continue;
            hoist(own, access);
            IRBuilder<> b(&access);
            deep.noted(*address);
            Value *pointer = b.CreatePtrAdd(sum.shared, b.CreateZExt(own, b.getInt64Ty()));
            address->set(b.CreatePtrAdd(pointer, b.getInt64(sum.constant)));
        }
        RecursivelyDeleteTriviallyDeadInstructionsPermissive(maybeDead);
        return true;
    }
};

} // namespace

Pass *cuprous_split_addresses() { return new SplitAddresses; }
