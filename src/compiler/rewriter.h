// Turns preprocessed Ascend C into C++. Every token stays on its line, so errors and breakpoints need no map.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/device_functions.h"
#include "compiler/passes.h"
#include "compiler/tokens.h"

namespace toprope::compiler {

struct RewriteOptions {
    bool auto_sync = true;
    bool launch_functions = false;  // define aclrtlaunch_NAME, and an entry for loading by name
    bool lists_kernels = false;     // for toprope/language/listing.h
    bool has_workspace = false;     // HAVE_WORKSPACE: a kernel's last parameter is its workspace
    bool has_tiling = false;        // HAVE_TILING: the one before the last is
    bool has_simt = false;          // the chip has it
    bool simt_kernels = false;      // --enable-simt: a kernel's body is a thread's, and a launch has four parts
    bool drops_launches = false;    // an operator's kernel is built for the device alone, whatever launcher it keeps
    Side side = Side::Both;
    bool has_twins = false;  // cube cores have a pass of their own
};

// Whether anything in the text is Ascend C and not C++.
bool uses_ascend_c(const Tokens& tokens);

// Throws a Failure, after showing the user's line.
std::string rewrite(const Tokens& tokens, const RewriteOptions& options);

// The parts of it.
void rewrite_launches(const Tokens& tokens, const RewriteOptions& options, Edits& edits);
bool is_simt_kernel(const Tokens& tokens, const DeviceFunction& function, const RewriteOptions& options);
void rewrite_threads(const Tokens& tokens, std::span<const DeviceFunction> functions, const RewriteOptions& options,
                     Edits& edits);
void rename_chip_functions(const Tokens& tokens, const DeviceFunction& function, Edits& edits);
void rewrite_on_chip_memory(const Tokens& tokens, std::span<const DeviceFunction> functions, Edits& edits);

}  // namespace toprope::compiler
