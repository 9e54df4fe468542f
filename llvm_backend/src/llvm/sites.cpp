// Lists every memory instruction of the machine code in a section that is not loaded, with the
// alignment on which it relies and the place that it comes from. `hip_api::AccessSite` is the format.
//
// The alignment is the one that LLVM has derived from the program's own claims, through whatever
// merging and narrowing it has done. So an address that breaks it is always the program's mistake.
// Places travel through LLVM as line numbers, in debug information of which nothing is written out.

#include <llvm-c/Core.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/CodeGen/AsmPrinter.h>
#include <llvm/CodeGen/AsmPrinterHandler.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineInstrBundle.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCSectionELF.h>
#include <llvm/MC/MCStreamer.h>

using namespace llvm;

namespace {

// No access of PTX before sm_100 needs more, and a stack has no more.
constexpr uint64_t MOST_ALIGNMENT = 16;

struct Site {
    const MCExpr *address;
    uint32_t alignment, place;
};

struct SiteLister final : AsmPrinterHandler {
    AsmPrinter &printer;
    std::vector<Site> sites;

    explicit SiteLister(AsmPrinter &printer) : printer(printer) {}

    void beginFunction(const MachineFunction *) override {}
    void endFunction(const MachineFunction *) override {}

    // A clause of loads comes as one bundle.
    void beginInstruction(const MachineInstr *first) override {
        MCContext &context = printer.OutContext;
        MCSymbol *label = nullptr;
        unsigned offset = 0;
        for (auto each = first->getIterator(); each != getBundleEnd(first->getIterator()); ++each) {
            if (each->isBundle())
                continue;
            if (each->mayLoadOrStore() && !each->memoperands_empty()) {
                if (!label)
                    printer.OutStreamer->emitLabel(label = context.createTempSymbol());
                uint64_t alignment = MOST_ALIGNMENT;
                for (const MachineMemOperand *operand : each->memoperands())
                    alignment = std::min(alignment, operand->getAlign().value());
                const DebugLoc &location = each->getDebugLoc();
                auto *address = MCBinaryExpr::createAdd(MCSymbolRefExpr::create(label, context),
                                                        MCConstantExpr::create(offset, context), context);
                sites.push_back({address, uint32_t(alignment), location ? location.getLine() : 0});
            }
            if (first->isBundle())
                offset += first->getMF()->getSubtarget().getInstrInfo()->getInstSizeInBytes(*each);
        }
    }

    void endModule() override {
        MCStreamer &out = *printer.OutStreamer;
        out.switchSection(printer.OutContext.getELFSection(".cuprous.sites", ELF::SHT_PROGBITS, 0));
        for (const Site &site : sites) {
            out.emitValue(site.address, 8);
            out.emitInt32(site.alignment);
            out.emitInt32(site.place);
        }
    }
};

} // namespace

void cuprous_list_sites(AsmPrinter &printer) {
    printer.addAsmPrinterHandler(std::make_unique<SiteLister>(printer));
}

// Gives the builder's next instructions this place.
extern "C" void cuprous_set_place(LLVMBuilderRef handle, unsigned place) {
    IRBuilder<> &builder = *unwrap(handle);
    Function &function = *builder.GetInsertBlock()->getParent();
    if (!function.getSubprogram()) {
        Module &module = *function.getParent();
        NamedMDNode *units = module.getNamedMetadata("llvm.dbg.cu");
        DIBuilder debug(module, true, units ? cast<DICompileUnit>(units->getOperand(0)) : nullptr);
        DIFile *file = debug.createFile("ptx", "");
        if (!units) {
            module.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
            debug.createCompileUnit(DISourceLanguageName(dwarf::DW_LANG_C), file, "", true, "", 0, "",
                                    DICompileUnit::NoDebug);
        }
        auto *type = debug.createSubroutineType(debug.getOrCreateTypeArray({}));
        function.setSubprogram(debug.createFunction(file, "", "", file, 0, type, 0, DINode::FlagZero,
                                                    DISubprogram::SPFlagDefinition));
        debug.finalize();
    }
    builder.SetCurrentDebugLocation(
        DILocation::get(function.getContext(), place, 0, function.getSubprogram()));
}
