// The address spaces, as toprope/language/marked.h maps them to clang's.
//
// Global memory and UB are SYCL's, since those alone convert to the default space. The members of bfloat16_t and of
// the other types that are classes only here need that. Where the language forbids the conversion, a rule refuses it.
#pragma once

#include <clang/AST/Type.h>

namespace toprope::compiler::plugin {

inline constexpr clang::LangAS kGlobalMemory = clang::LangAS::sycl_global;
inline constexpr clang::LangAS kUnifiedBuffer = clang::LangAS::sycl_local;

inline bool is_on_cube(clang::QualType type) { return clang::isTargetAddressSpace(type.getAddressSpace()); }
inline bool is_on_chip(clang::QualType type) { return type.getAddressSpace() == kUnifiedBuffer || is_on_cube(type); }

}  // namespace toprope::compiler::plugin
