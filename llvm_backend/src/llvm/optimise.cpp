// Runs LLVM's optimiser, with our own passes among those that a pipeline can name.

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

using Rewrite = void(Function &);
Rewrite cuprous_shape_arrays, cuprous_shorten_shuffles, cuprous_shorten_gfx9_shuffles, cuprous_avoid_miscompiles;

namespace {

struct OwnPass : PassInfoMixin<OwnPass> {
    Rewrite *rewrite;

    PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
        rewrite(function);
        return PreservedAnalyses::none();
    }
};

bool addOwnPass(StringRef name, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
    Rewrite *rewrite = StringSwitch<Rewrite *>(name)
                           .Case("cuprous-arrays", cuprous_shape_arrays)
                           .Case("cuprous-shuffles", cuprous_shorten_shuffles)
                           .Case("cuprous-shuffles-gfx9", cuprous_shorten_gfx9_shuffles)
                           .Case("cuprous-miscompiles", cuprous_avoid_miscompiles)
                           .Default(nullptr);
    if (rewrite)
        passes.addPass(OwnPass{{}, rewrite});
    return rewrite;
}

} // namespace

// Returns null on success, or a message, which the caller frees.
extern "C" char *cuprous_optimise(LLVMTargetMachineRef machine, LLVMModuleRef module, const char *pipeline) {
    PassBuilder builder(reinterpret_cast<TargetMachine *>(machine));
    builder.registerPipelineParsingCallback(addOwnPass);
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager cycles;
    ModuleAnalysisManager modules;
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(cycles);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, cycles, modules);

    ModulePassManager passes;
    if (Error error = builder.parsePassPipeline(passes, pipeline))
        return LLVMCreateMessage(toString(std::move(error)).c_str());
    passes.run(*unwrap(module), modules);
    return nullptr;
}
