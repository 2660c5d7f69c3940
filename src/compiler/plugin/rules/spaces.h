// The address spaces, as toprope/language/marked.h maps them to clang's.
//
// Global memory and UB are SYCL's, since those alone convert to the default space. The members of bfloat16_t and of
// the other types that are classes only here need that. Where the language forbids the conversion, a rule refuses it.
#pragma once

#include <clang/AST/Type.h>

#include "toprope/abi/types.h"

namespace toprope::compiler::plugin {

inline constexpr clang::LangAS kGlobalMemory = clang::LangAS::sycl_global;
inline constexpr clang::LangAS kUnifiedBuffer = clang::LangAS::sycl_local;

inline bool is_on_cube(clang::QualType type) { return clang::isTargetAddressSpace(type.getAddressSpace()); }
inline bool is_on_chip(clang::QualType type) { return type.getAddressSpace() == kUnifiedBuffer || is_on_cube(type); }

// Of a type that is on the chip. The cube unit's memories are numbered from 1, in the order of abi::Space.
inline abi::Space space_of(clang::QualType type) {
    if (!is_on_cube(type)) return abi::Space::UB;
    return static_cast<abi::Space>(clang::toTargetAddressSpace(type.getAddressSpace()) + 1);
}

}  // namespace toprope::compiler::plugin
