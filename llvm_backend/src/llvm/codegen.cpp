// Runs LLVM's code generator, with some of its passes left out or replaced, and ours added.

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/CodeGen/AsmPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

void cuprous_list_sites(AsmPrinter &printer);
Pass *cuprous_place_dynamic_shared();
Pass *cuprous_cut_long_blocks();
Pass *cuprous_split_addresses();
Pass *cuprous_part_edges_to_entries();
Pass *cuprous_structuriser();
Pass *cuprous_keep_waits();
Pass *cuprous_merge_waits();
Pass *cuprous_eviction_advice(LLVMContext &context);

namespace {

// These take time, and the benchmark's kernels are leaner without them.
constexpr StringLiteral UNWANTED[] = {"Straight line strength reduction", "Nary reassociation"};

// This one takes quadratic time, and saves at most a tenth of the instructions.
constexpr StringLiteral FOR_SMALL_KERNELS = "SI Peephole SDWA";
constexpr unsigned MOST_IN_SMALL_KERNEL = 16000;

// Edits the target's passes as it adds them.
struct Pipeline final : legacy::PassManager {
    bool isSmall = true;
    bool parted = false, replaced = false, keepsWaits = false;
    AsmPrinter *printer = nullptr;

    void add(Pass *pass) override {
        StringRef name = pass->getPassName();
        if (is_contained(UNWANTED, name) || (name == FOR_SMALL_KERNELS && !isSmall)) {
            delete pass;
            return;
        }
        if (name == "CodeGen Prepare") {
            PassManager::add(cuprous_place_dynamic_shared());
        } else if (name == "GPU Load and Store Vectorizer") {
            PassManager::add(cuprous_cut_long_blocks());
        } else if (name == "AMDGPU IR late optimizations") {
            PassManager::add(cuprous_split_addresses());
        } else if (name == "Convert irreducible control-flow into natural loops") {
            PassManager::add(cuprous_part_edges_to_entries());
            parted = true;
        } else if (name == "Structurize control flow") {
            delete pass;
            pass = cuprous_structuriser();
            replaced = true;
        } else if (name == "SI insert wait instructions") {
            PassManager::add(cuprous_keep_waits());
            keepsWaits = true;
            PassManager::add(pass);
            pass = cuprous_merge_waits();
        } else if (name == "AMDGPU Assembly Printer") {
            printer = static_cast<AsmPrinter *>(pass);
        }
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
    pipeline.isSmall = unwrap(module)->getInstructionCount() <= MOST_IN_SMALL_KERNEL;
    pipeline.add(cuprous_eviction_advice(unwrap(module)->getContext()));
    auto type = kind == LLVMAssemblyFile ? CodeGenFileType::AssemblyFile : CodeGenFileType::ObjectFile;
    if (reinterpret_cast<TargetMachine *>(machine)->addPassesToEmitFile(pipeline, out, nullptr, type))
        return fail("the target cannot write this kind of file");
    if (!pipeline.parted)
        return fail("the code generator's pass for irreducible loops was not found, so they cannot be made safe");
    if (!pipeline.replaced)
        return fail("the code generator's structuriser was not found, so its hoisting cannot be turned off");
    if (!pipeline.keepsWaits)
        return fail("the code generator's pass for waits was not found, so fences cannot be made safe");
    if (!pipeline.printer)
        return fail("the code generator's printer was not found, so the accesses cannot be listed");
    if (kind == LLVMObjectFile)
        cuprous_list_sites(*pipeline.printer);
    pipeline.run(*unwrap(module));
    return wrap(MemoryBuffer::getMemBufferCopy(file).release());
}
