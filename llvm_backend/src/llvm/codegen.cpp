// Runs LLVM's code generator, with one of its optimisations off that has no option.
//
// LLVM 22's structuriser hoists an instruction that costs nothing, such as a `zext`, out of an "else"
// block, and rewrites the phi it feeds as if the block had one way in. Where it has several, as a
// switch's default does, the lanes on the others get a stale register. The code generator's earlier
// passes make such blocks and instructions themselves, so `workarounds.cpp` runs too soon to help.
// The differential suite has a case for it.

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/CodeGen/AsmPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar.h>

using namespace llvm;

void cuprous_list_sites(AsmPrinter &printer);

namespace {

// The structuriser asks for a cost only to decide whether to hoist.
struct NothingIsFree final : TargetTransformInfoImplBase {
    explicit NothingIsFree(const DataLayout &layout) : TargetTransformInfoImplBase(layout) {}

    InstructionCost getInstructionCost(const User *, ArrayRef<const Value *>,
                                       TTI::TargetCostKind) const override {
        return TTI::TCC_Basic;
    }
};

// LLVM's structuriser, in a pass manager of its own so that no other pass sees those costs.
struct Structuriser final : FunctionPass {
    static inline char id;
    Structuriser() : FunctionPass(id) {}

    StringRef getPassName() const override { return "Structurize control flow without hoisting"; }

    bool runOnFunction(Function &function) override {
        TargetIRAnalysis costs([](const Function &f) {
            return TargetTransformInfo(std::make_unique<const NothingIsFree>(f.getDataLayout()));
        });
        legacy::FunctionPassManager passes(function.getParent());
        passes.add(createTargetTransformInfoWrapperPass(costs));
        passes.add(createStructurizeCFGPass());
        passes.doInitialization();
        bool changed = passes.run(function);
        passes.doFinalization();
        return changed;
    }
};

// Takes the target's passes, but for its structuriser.
struct Pipeline final : legacy::PassManager {
    bool replaced = false;
    AsmPrinter *printer = nullptr;

    void add(Pass *pass) override {
        if (pass->getPassName() == "Structurize control flow") {
            delete pass;
            pass = new Structuriser;
            replaced = true;
        }
        if (pass->getPassName() == "AMDGPU Assembly Printer")
            printer = static_cast<AsmPrinter *>(pass);
        PassManager::add(pass);
    }
};

} // namespace

// Returns the file, or null with a message. The caller frees either.
extern "C" LLVMMemoryBufferRef cuprous_generate(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                                LLVMCodeGenFileType kind, char **message) {
    auto fail = [message](const char *cause) {
        *message = LLVMCreateMessage(cause);
        return nullptr;
    };
    SmallString<0> file;
    raw_svector_ostream out(file);
    Pipeline pipeline;
    auto type = kind == LLVMAssemblyFile ? CodeGenFileType::AssemblyFile : CodeGenFileType::ObjectFile;
    if (reinterpret_cast<TargetMachine *>(machine)->addPassesToEmitFile(pipeline, out, nullptr, type))
        return fail("the target cannot write this kind of file");
    if (!pipeline.replaced)
        return fail("the code generator's structuriser was not found, so its hoisting cannot be turned off");
    if (!pipeline.printer)
        return fail("the code generator's printer was not found, so the accesses cannot be listed");
    if (kind == LLVMObjectFile)
        cuprous_list_sites(*pipeline.printer);
    pipeline.run(*unwrap(module));
    return wrap(MemoryBuffer::getMemBufferCopy(file).release());
}
