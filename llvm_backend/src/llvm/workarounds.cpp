// Rewrites the patterns that LLVM 22's AMDGPU code generator compiles wrongly. It runs after the
// optimiser, which both creates these patterns and would undo the rewrites. It is C++ because the C
// interface has no known-bits analysis.
// The differential suite has a case for each.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;
using namespace PatternMatch;

// Whether it is an instruction of a matrix unit.
bool cuprous_is_product(const Value *value) {
    auto *call = dyn_cast<IntrinsicInst>(value);
    StringRef name = call ? call->getCalledFunction()->getName() : "";
    return name.starts_with("llvm.amdgcn.wmma.") || name.starts_with("llvm.amdgcn.mfma.");
}

namespace {

// The same value, from assembly that is empty.
CallInst *throughAssembly(IRBuilder<> &b, Value *value, StringRef constraints) {
    auto *type = FunctionType::get(value->getType(), {value->getType()}, false);
    CallInst *call = b.CreateCall(InlineAsm::get(type, "", constraints, false), {value});
    call->setDoesNotAccessMemory();
    return call;
}

// Keeps the operand's value, but hides all that is known about it behind an exclusive or with a zero
// that LLVM cannot see through. The zero is in a scalar register, so a uniform value stays uniform.
void hide(Instruction &user, unsigned operand) {
    IRBuilder<> b(&user);
    Value *value = user.getOperand(operand);
    Type *lane = b.getIntNTy(value->getType()->getScalarSizeInBits());
    Type *word = lane->getIntegerBitWidth() > 32 ? b.getInt64Ty() : b.getInt32Ty();
    Value *zero = b.CreateZExtOrTrunc(throughAssembly(b, ConstantInt::get(word, 0), "=s,0"), lane);
    if (auto *vector = dyn_cast<VectorType>(value->getType()))
        zero = b.CreateVectorSplat(vector->getElementCount(), zero);
    Value *bits = b.CreateXor(b.CreateBitCast(value, zero->getType()), zero);
    user.setOperand(operand, b.CreateBitCast(bits, value->getType()));
}

// Whether the value is a constant with the bits of a float zero of this sign in some lane.
bool hasZero(Value *value, bool negative) {
    auto *constant = dyn_cast<Constant>(value);
    if (!constant)
        return false;
    if (auto *vector = dyn_cast<FixedVectorType>(value->getType())) {
        for (unsigned lane = 0; lane < vector->getNumElements(); lane++)
            if (Constant *element = constant->getAggregateElement(lane); element && hasZero(element, negative))
                return true;
        return false;
    }
    if (auto *integer = dyn_cast<ConstantInt>(value))
        return negative ? integer->getValue().isSignMask() : integer->isZero();
    auto *scalar = dyn_cast<ConstantFP>(value);
    return scalar && scalar->isZero() && scalar->isNegative() == negative;
}

// Operands that are known to fit 24 bits are divided through f32, which can be off by one
// (16777214 / 3). Division of 32 bits by a constant multiplies instead.
void division(Instruction &inst) {
    unsigned width = inst.getType()->getScalarSizeInBits();
    if (width > 32 || (width > 16 && !isa<Constant>(inst.getOperand(1))))
        hide(inst, 0);
}

// When a wide `or` is split and one half turns out to be all ones, that half becomes the other
// operand's: `y | ~zext(x)` keeps the high word of `y`.
void wideOr(Instruction &inst) {
    if (inst.getType()->getScalarSizeInBits() != 64 || isa<Constant>(inst.getOperand(1)))
        return;
    for (unsigned operand : {0, 1}) {
        APInt ones = computeKnownBits(inst.getOperand(operand), inst.getDataLayout()).One;
        if (ones.countl_one() >= 32 || ones.countr_one() >= 32)
            hide(inst, operand);
    }
}

// A test for the overflow of a wide sum or difference becomes its last carry. If one high word is zero
// and the other is itself a sum, as a product's is, the two sums merge and that carry is another.
void overflow(Instruction &inst) {
    if (inst.getType()->getScalarSizeInBits() != 64)
        return;
    Value *x = inst.getOperand(0), *y = inst.getOperand(1);
    auto hasUser = [](Value *value, auto pattern) {
        return any_of(value->users(), [&](User *user) { return match(user, pattern); });
    };
    bool isTested = hasUser(&inst, m_c_ICmp(m_Value(), m_CombineOr(m_Specific(x), m_Specific(y)))) ||
                    (match(y, m_One()) && (hasUser(&inst, m_ICmp(m_Value(), m_Zero())) ||
                                           (!isa<Constant>(x) && hasUser(x, m_ICmp(m_Value(), m_AllOnes())))));
    for (unsigned operand : {0, 1})
        if (isTested && computeKnownBits(inst.getOperand(operand), inst.getDataLayout()).countMinLeadingZeros() >= 32)
            hide(inst, operand);
}

// `+0 - x` becomes a negation, which gives -0 for +0.
void subtraction(Instruction &inst) {
    if (hasZero(inst.getOperand(0), false))
        hide(inst, 0);
}

// A -0 that is packed beside another 16-bit float becomes +0, even if both are packed as integers.
void packing(Instruction &inst) {
    for (unsigned operand : {0, 1})
        if (inst.getType()->getScalarSizeInBits() == 16 && hasZero(inst.getOperand(operand), true))
            hide(inst, operand);
}

// A narrow count of leading zeros that is replaced by -1 for 0 is counted over 32 bits. The
// pattern needs the count and the test for 0 to share their operand.
void leadingZeros(Instruction &inst) {
    auto *call = dyn_cast<IntrinsicInst>(&inst);
    if (call && call->getIntrinsicID() == Intrinsic::ctlz && inst.getType()->getScalarSizeInBits() < 32)
        hide(inst, 0);
}

bool isExtremum(Value *value) {
    auto *call = dyn_cast<IntrinsicInst>(value);
    return call && is_contained({Intrinsic::minimumnum, Intrinsic::maximumnum}, call->getIntrinsicID());
}

// A minimum or maximum quiets its operands, since the hardware's does not ignore a signalling NaN.
// Two that merge into one instruction, such as `v_min3_f32`, lose that step.
void extremum(Instruction &inst) {
    if (!isExtremum(&inst))
        return;
    for (unsigned operand : {0, 1})
        if (Value *value = inst.getOperand(operand); !isa<Constant>(value) && !isExtremum(value))
            inst.setOperand(operand, IRBuilder<>(&inst).CreateUnaryIntrinsic(Intrinsic::canonicalize, value));
}

// The matrix unit writes every lane even if none is active. Yet LLVM moves one into the branch that uses its
// result, and drops the jump over a short block that holds one. It does neither to convergent assembly.
void product(Instruction &inst) {
    auto goesOn = [&](User *user) {
        // One that runs for the whole wave has registers of its own.
        return match(user, m_Intrinsic<Intrinsic::amdgcn_strict_wwm>()) ||
               (cuprous_is_product(user) && cast<Instruction>(user)->getParent() == inst.getParent());
    };
    if (!cuprous_is_product(&inst) || any_of(inst.users(), goesOn))
        return;
    IRBuilder<> b(inst.getNextNode());
    CallInst *pinned = throughAssembly(b, &inst, "=v,0");
    pinned->setConvergent();
    inst.replaceUsesWithIf(pinned, [&](Use &use) { return use.getUser() != pinned; });
}

// Once a permute has absorbed the read of another lane, LLVM folds a constant into its second source,
// where RDNA 3 takes only a vector register.
void permute(Instruction &inst) {
    auto *call = dyn_cast<IntrinsicInst>(&inst);
    if (!call || call->getIntrinsicID() != Intrinsic::amdgcn_perm || !isa<Constant>(call->getArgOperand(1)))
        return;
    auto *other = dyn_cast<CallInst>(call->getArgOperand(0));
    if (!other || !other->isConvergent())
        return;
    IRBuilder<> b(&inst);
    call->setArgOperand(1, throughAssembly(b, call->getArgOperand(1), "=v,0"));
}

} // namespace

void cuprous_avoid_miscompiles(Function &function) {
    for (Instruction &inst : instructions(function))
        switch (inst.getOpcode()) {
        case Instruction::UDiv:
        case Instruction::SDiv:
        case Instruction::URem:
        case Instruction::SRem:
            division(inst);
            break;
        case Instruction::Add:
        case Instruction::Sub:
            overflow(inst);
            break;
        case Instruction::Or:
            wideOr(inst);
            break;
        case Instruction::FSub:
            subtraction(inst);
            break;
        case Instruction::InsertElement:
        case Instruction::ShuffleVector:
            packing(inst);
            break;
        case Instruction::Call:
            leadingZeros(inst);
            extremum(inst);
            product(inst);
            permute(inst);
            break;
        }
}
