// Steers around what LLVM 22's SPIR-V back end gets wrong or cannot select.

#include <set>

#include <llvm-c/Core.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/InitializePasses.h>
#include <llvm/Pass.h>
#include <llvm/PassRegistry.h>
#include <llvm/Transforms/Utils.h>

using namespace llvm;

Pass *cuprous_part_edges_to_entries();

// The back end installs no header, and its command-line option ends the process at an unknown name.
namespace llvm {
namespace SPIRV::Extension {
enum Extension : uint32_t;
}
using Extensions = std::set<SPIRV::Extension::Extension>;
struct SPIRVExtensionsParser {
    // Returns the first unknown name.
    static StringRef checkExtensions(const std::vector<std::string> &names, Extensions &found);
};
struct SPIRVSubtarget {
    static void addExtensionsToClOpt(const Extensions &extensions);
};
} // namespace llvm

namespace {

// SPIR-V's memory semantics.
constexpr uint32_t RELAXED = 0, ACQUIRE = 0x2, RELEASE = 0x4, ACQUIRE_RELEASE = 0x8, SEQUENTIAL = 0x10;
constexpr uint32_t SHARED_AND_GLOBAL = 0x100 | 0x200;

uint32_t semantics(AtomicOrdering ordering) {
    switch (ordering) {
    case AtomicOrdering::Acquire:
        return ACQUIRE;
    case AtomicOrdering::Release:
        return RELEASE;
    case AtomicOrdering::AcquireRelease:
        return ACQUIRE_RELEASE;
    default:
        return SEQUENTIAL;
    }
}

bool resizes(Value *value) { return isa<TruncInst, ZExtInst, SExtInst>(value); }

struct Replacer {
    Instruction &old;
    IRBuilder<> builder{&old};

    Value *scope() {
        StringRef name = *old.getContext().getSyncScopeName(*getAtomicSyncScopeID(&old));
        return builder.getInt32(StringSwitch<uint32_t>(name).Case("workgroup", 2).Case("device", 1).Default(0));
    }

    static std::string mangled(Type *type) {
        if (type->isPointerTy())
            return "PU3AS" + std::to_string(type->getPointerAddressSpace());
        return type->isHalfTy() ? "Dh" : type->isFloatTy() ? "f" : type->isDoubleTy() ? "d" : type->isIntegerTy(64) ? "l" : "i";
    }

    // A pointer among the arguments points to a `pointee`.
    void byBuiltIn(std::string name, ArrayRef<Value *> args, Type *pointee = nullptr) {
        name = "__spirv_" + name;
        name = "_Z" + std::to_string(name.size()) + name;
        SmallVector<Type *> types;
        for (Value *arg : args) {
            types.push_back(arg->getType());
            name += mangled(arg->getType()) + (arg->getType()->isPointerTy() ? mangled(pointee) : "");
        }
        auto callee = old.getModule()->getOrInsertFunction(name, FunctionType::get(old.getType(), types, false));
        old.replaceAllUsesWith(builder.CreateCall(callee, args));
        old.eraseFromParent();
    }

    void run() {
        // It crashes on the expression that is left of a constant that has been cut into lanes.
        for (Use &operand : old.operands())
            if (isa<ConstantExpr, ConstantAggregate>(operand) && !operand->getType()->isPointerTy())
                operand = ConstantFoldConstant(cast<Constant>(operand), old.getDataLayout());

        auto *load = dyn_cast<LoadInst>(&old);
        auto *store = dyn_cast<StoreInst>(&old);
        auto *call = dyn_cast<IntrinsicInst>(&old);
        // The back end would make plain accesses of these.
        if (load && load->isAtomic())
            byBuiltIn("AtomicLoad", {load->getPointerOperand(), scope(), builder.getInt32(RELAXED)}, load->getType());
        else if (store && store->isAtomic())
            byBuiltIn("AtomicStore", {store->getPointerOperand(), scope(), builder.getInt32(RELAXED), store->getValueOperand()},
                      store->getValueOperand()->getType());
        // Its own fence names no memory, and so orders none.
        else if (auto *fence = dyn_cast<FenceInst>(&old))
            byBuiltIn("MemoryBarrier", {scope(), builder.getInt32(semantics(fence->getOrdering()) | SHARED_AND_GLOBAL)});
        else if (call && call->getIntrinsicID() == Intrinsic::ldexp)
            byBuiltIn("ocl_ldexp", {call->getArgOperand(0), call->getArgOperand(1)});
        // Its legaliser would merge the two into instructions of the wrong types.
        else if (resizes(&old) && resizes(old.getOperand(0)))
            old.setOperand(0, builder.CreateFreeze(old.getOperand(0)));
    }
};

// The back end gives a pointer the type of some use of it, and a variable the type of its pointer.
// So no instruction but an offset in bytes may use a variable.
void hideVariables(Module &module) {
    SmallVector<Constant *> variables(make_pointer_range(module.globals()));
    for (Constant *variable : variables)
        variable->removeDeadConstantUsers();
    convertUsersOfConstantsToInstructions(variables);
    for (GlobalVariable &variable : module.globals()) {
        DenseMap<Function *, Instruction *> starts;
        for (Use &use : make_early_inc_range(variable.uses())) {
            Function *function = cast<Instruction>(use.getUser())->getFunction();
            Instruction *&start = starts[function];
            Value *zero = ConstantInt::get(Type::getInt32Ty(module.getContext()), 0);
            if (!start)
                start = GetElementPtrInst::Create(variable.getValueType(), &variable, {zero, zero}, "",
                                                  function->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
            use.set(start);
        }
    }
}

} // namespace

extern "C" bool cuprous_spirv_extension(const char *name, size_t length, bool enable) {
    Extensions found;
    SPIRVExtensionsParser::checkExtensions({std::string(name, length)}, found);
    if (enable)
        SPIRVSubtarget::addExtensionsToClOpt(found);
    return !found.empty();
}

// Expects: that atomic loads and stores are relaxed.
extern "C" void cuprous_prepare_for_spirv(LLVMModuleRef raw) {
    Module &module = *unwrap(raw);
    // The back end cannot order the blocks of a loop with several entries.
    initializeAnalysis(*PassRegistry::getPassRegistry());
    initializeTransformUtils(*PassRegistry::getPassRegistry());
    legacy::PassManager passes;
    passes.add(createLowerSwitchPass());
    passes.add(cuprous_part_edges_to_entries());
    passes.add(createFixIrreduciblePass());
    passes.run(module);

    for (Function &function : module)
        for (Instruction &instruction : make_early_inc_range(instructions(function)))
            Replacer{instruction}.run();
    hideVariables(module);
    for (Function &function : module) {
        if (function.isIntrinsic() || function.getCallingConv() == CallingConv::SPIR_KERNEL)
            continue;
        function.setCallingConv(CallingConv::SPIR_FUNC);
        for (User *call : function.users())
            cast<CallInst>(call)->setCallingConv(CallingConv::SPIR_FUNC);
    }
}
