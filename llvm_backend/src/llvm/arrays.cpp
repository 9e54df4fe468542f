// Gives a function's local memory back the shape of arrays, so that LLVM can keep them in registers.
//
// A producer of PTX merges all of a function's arrays into one run of bytes, and indexes that by
// bytes. LLVM promotes only a small array that is indexed by elements. So this splits the bytes into
// the parts that no access can cross, and types each by its narrowest access.

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace {

// The most that LLVM keeps in registers.
constexpr uint64_t MOST_ELEMENTS = 32;
constexpr uint64_t WORD = 4;

struct Access {
    Instruction *inst;
    // The bytes that it may touch.
    uint64_t start, end;
    uint64_t element;
};

struct Frame {
    explicit Frame(AllocaInst &bytes) : bytes(bytes) {}

    AllocaInst &bytes;
    const DataLayout &layout = bytes.getDataLayout();
    const uint64_t size = *bytes.getAllocationSize(layout);
    SmallSetVector<Instruction *, 16> pointers;
    SmallVector<Access> accesses;
    DenseMap<Value *, Value *> offsets;
    // Phis of pointers, each with the phi of its offset.
    SmallVector<std::pair<PHINode *, PHINode *>> unfilled;

    // False if the address goes anywhere but into plain loads and stores.
    bool findAccesses() {
        pointers.insert(&bytes);
        for (unsigned next = 0; next < pointers.size(); next++)
            for (Use &use : pointers[next]->uses()) {
                auto *user = cast<Instruction>(use.getUser());
                if (isa<GetElementPtrInst, PHINode, SelectInst>(user) && user->getType()->isPointerTy())
                    pointers.insert(user);
                else if (!addAccess(user, use))
                    return false;
            }
        auto isForeign = [&](Value *operand) {
            auto *inst = dyn_cast<Instruction>(operand);
            return operand->getType()->isPointerTy() && !(inst && pointers.contains(inst));
        };
        return none_of(pointers, [&](Instruction *pointer) { return any_of(pointer->operands(), isForeign); });
    }

    bool addAccess(Instruction *inst, Use &pointer) {
        bool isAddress = isa<LoadInst>(inst) || (isa<StoreInst>(inst) && pointer.getOperandNo() == 1);
        if (!isAddress || inst->isVolatile() || inst->isAtomic())
            return false;
        uint64_t length = layout.getTypeStoreSize(getLoadStoreType(inst));
        uint64_t element = MinAlign(MinAlign(length, WORD),
                                    std::min(getLoadStoreAlignment(inst), bytes.getAlign()).value());
        ConstantRange range = rangeOf(pointer);
        // What may be out of bounds may as well be anywhere.
        uint64_t start = range.getUnsignedMin().getZExtValue(), last = range.getUnsignedMax().getZExtValue();
        if (start >= size)
            start = 0;
        accesses.push_back({inst, alignDown(start, WORD), std::min(last + length, size), element});
        return true;
    }

    ConstantRange rangeOf(Value *pointer) {
        if (pointer == &bytes)
            return ConstantRange(APInt(32, 0));
        auto *step = dyn_cast<GetElementPtrInst>(pointer);
        SmallMapVector<Value *, APInt, 4> terms;
        APInt constant(32, 0);
        if (!step || !step->collectOffset(layout, 32, terms, constant))
            return ConstantRange::getFull(32);
        ConstantRange range = rangeOf(step->getPointerOperand()).add(constant);
        for (auto &[index, scale] : terms) {
            ConstantRange known = ConstantRange::fromKnownBits(computeKnownBits(index, layout), false);
            known = known.intersectWith(computeConstantRange(index, false));
            range = range.add(known.sextOrTrunc(32).multiply(scale));
        }
        return range;
    }

    Value *offsetOf(Value *pointer) {
        if (Value *known = offsets.lookup(pointer))
            return known;
        IRBuilder<> b(cast<Instruction>(pointer));
        if (auto *phi = dyn_cast<PHINode>(pointer)) {
            PHINode *offset = b.CreatePHI(b.getInt32Ty(), phi->getNumIncomingValues());
            offsets[pointer] = offset;
            unfilled.push_back({phi, offset});
            return offset;
        }
        Value *offset = b.getInt32(0);
        if (auto *select = dyn_cast<SelectInst>(pointer)) {
            offset = b.CreateSelect(select->getCondition(), offsetOf(select->getTrueValue()),
                                    offsetOf(select->getFalseValue()));
        } else if (auto *step = dyn_cast<GetElementPtrInst>(pointer)) {
            Value *base = offsetOf(step->getPointerOperand());
            offset = b.CreateAdd(base, emitGEPOffset(&b, layout, step, true));
        }
        return offsets[pointer] = offset;
    }

    void makeArray(ArrayRef<Access> part, uint64_t start, uint64_t end, uint64_t element) {
        IRBuilder<> b(&bytes);
        Type *type = b.getIntNTy(8 * element);
        AllocaInst *array = b.CreateAlloca(ArrayType::get(type, divideCeil(end - start, element)),
                                           bytes.getAddressSpace());
        array->setAlignment(Align(WORD));
        for (const Access &access : part) {
            Value *offset = offsetOf(getLoadStorePointerOperand(access.inst));
            b.SetInsertPoint(access.inst);
            Value *index = b.CreateLShr(b.CreateSub(offset, b.getInt32(start)), Log2_64(element));
            access.inst->setOperand(isa<StoreInst>(access.inst), b.CreateGEP(type, array, index));
            setLoadStoreAlignment(access.inst, Align(element));
        }
    }

    // The accesses of a part that is too large stay where they are.
    void split() {
        stable_sort(accesses, [](const Access &a, const Access &b) { return a.start < b.start; });
        for (ArrayRef<Access> rest = accesses; !rest.empty();) {
            uint64_t start = rest[0].start, end = rest[0].end, element = WORD;
            size_t count = 0;
            for (; count < rest.size() && rest[count].start < end; count++) {
                end = std::max(end, rest[count].end);
                element = std::min(element, rest[count].element);
            }
            if (divideCeil(end - start, element) <= MOST_ELEMENTS)
                makeArray(rest.take_front(count), start, end, element);
            rest = rest.drop_front(count);
        }
        while (!unfilled.empty()) {
            auto [phi, offset] = unfilled.pop_back_val();
            for (auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
                offset->addIncoming(offsetOf(value), block);
        }
    }
};

} // namespace

void cuprous_shape_arrays(Function &function) {
    SmallVector<AllocaInst *> frames;
    for (Instruction &inst : function.getEntryBlock())
        if (auto *bytes = dyn_cast<AllocaInst>(&inst); bytes && bytes->isStaticAlloca())
            frames.push_back(bytes);
    for (AllocaInst *bytes : frames) {
        Frame frame(*bytes);
        if (frame.size > 0 && frame.findAccesses())
            frame.split();
    }
}
