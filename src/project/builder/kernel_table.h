// Which tiling keys a kernel serves, read from its preprocessed text.
#pragma once

#include "project/builder/kernel.h"

namespace toprope::builder {

// TILING_KEY_VAR, in a library that serves every key.
inline constexpr const char* kRunningKey = "::toprope::toprope_running_key()";

const char* kernel_type_name(uint64_t type);
bool defines_kernel(const compiler::Translation& translation, const std::string& name);
bool has_template_keys(const compiler::Translation& translation);
// For a translation with kRunningKey: whether it asks for the key anywhere but in a plain `if (TILING_KEY_IS(...))`.
bool needs_constant_key(const compiler::Translation& translation);

struct KeyLimits {
    bool is_unnamed = false;  // the target's key is known to select nothing
    std::string chosen;       // the value of --tiling_key
};

// Appends the function that src/operator_engine/operator.cpp looks for.
void add_table(KernelUnit& unit, const Definition& definition, const KernelTarget& target, const KeyLimits& limits);

}  // namespace toprope::builder
