// A C entry point for LLD's ELF linker.

#include <lld/Common/Driver.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdlib>
#include <cstring>

LLD_HAS_DRIVER(elf)

// Returns null on success, or LLD's messages, which the caller frees.
extern "C" char *cuprous_link(const char *const *arguments, size_t count) {
    std::string messages;
    llvm::raw_string_ostream out(messages);
    lld::Result result = lld::lldMain({arguments, count}, out, out, {{lld::Gnu, &lld::elf::link}});
    if (!result.canRunAgain) {
        // LLD crashed and left the process unusable. The driver reports a worker that dies.
        llvm::errs() << messages;
        std::abort();
    }
    return result.retCode == 0 ? nullptr : strdup(messages.c_str());
}
