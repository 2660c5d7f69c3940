// Tiling keys that stand for a kernel's template arguments. The declarations become text, which the host and the
// builder both give to src/operator_engine/definitions/template_keys.cpp, so the two cannot disagree about a key.
#pragma once

#include <cstddef>
#include <cstdint>

#include "toprope/operator/template_constants.h"

namespace toprope {

// All ones, after logging why, if the values are not among the selections.
__attribute__((visibility("default"))) uint64_t encode_template_key(const char* declaration, const char* selections,
                                                                    const uint64_t* values, size_t count);

template <class... Values>
uint64_t template_key(const char* declaration, const char* selections, Values... values) {
    const uint64_t all[] = {static_cast<uint64_t>(values)...};
    return encode_template_key(declaration, selections, all, sizeof...(Values));
}

}  // namespace toprope

#define TOPROPE_TEXT_OF(...) #__VA_ARGS__
// clang-format off
#define ASCENDC_TPL_DTYPE_DECL(name, ...) [value 8 __VA_ARGS__]
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) [type 8 __VA_ARGS__]
#define ASCENDC_TPL_FORMAT_DECL(name, ...) [format 8 __VA_ARGS__]
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) [uint bits __VA_ARGS__]
#define ASCENDC_TPL_BOOL_DECL(name, ...) [value 1 __VA_ARGS__]
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) [cores 8 __VA_ARGS__]
#define ASCENDC_TPL_DTYPE_SEL(name, ...) [value 0 __VA_ARGS__]
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) [type 0 __VA_ARGS__]
#define ASCENDC_TPL_FORMAT_SEL(name, ...) [format 0 __VA_ARGS__]
#define ASCENDC_TPL_UINT_SEL(name, ...) [uint 0 __VA_ARGS__]
#define ASCENDC_TPL_BOOL_SEL(name, ...) [value 0 __VA_ARGS__]
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) [cores 0 __VA_ARGS__]
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) [shape 0 __VA_ARGS__]
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) [deterministic 0 __VA_ARGS__]
#define ASCENDC_TPL_TILING_STRUCT_SEL(...)
#define ASCENDC_TPL_ARGS_SEL(...) __VA_ARGS__;
// clang-format on
#define ASCENDC_TPL_ARGS_DECL(type, ...) \
    __attribute__((unused)) static const char* const toprope_template_declaration = TOPROPE_TEXT_OF(__VA_ARGS__)
#define ASCENDC_TPL_SEL(...) \
    __attribute__((unused)) static const char* const toprope_template_selections = TOPROPE_TEXT_OF(__VA_ARGS__)

#define GET_TPL_TILING_KEY(...) \
    ::toprope::template_key(toprope_template_declaration, toprope_template_selections, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
