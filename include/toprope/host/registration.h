// How an operator's host code announces itself as its library is loaded. Built packages rely on these signatures.
#pragma once

#include <cstddef>
#include <cstdint>

// Its address tells one shared library from another. g++ may have declared the symbol's own name with another linkage.
extern "C" __attribute__((visibility("hidden"))) void* toprope_this_library __asm__("__dso_handle");

#define TOPROPE_JOIN_EXPANDED(a, b) a##b
#define TOPROPE_JOIN(a, b) TOPROPE_JOIN_EXPANDED(a, b)
#define TOPROPE_REGISTRATION __attribute__((unused)) TOPROPE_JOIN(toprope_registration, __COUNTER__)

#pragma GCC visibility push(default)
namespace toprope {

// Of the contexts that host code is compiled against.
constexpr uint32_t kContextLayout = 2;

enum class HostFunction : uint32_t {
    InferShape,
    InferDataType,
    Tiling,
    TilingParse,
    NewCompileInfo,
    InferShapeRange,
    CheckSupport
};
enum class HostText : uint32_t {
    Definition,    // JSON
    Config,        // JSON: one more chip
    ValueInput,    // the index of an input whose values the host reads
    TilingStruct,  // declarations for the kernel, a line each, then the name of the struct
};

using AnyFunction = void (*)();

void register_host_function(const void* library, const char* type, HostFunction role, AnyFunction function,
                            uint32_t layout);
// For layout 1.
void register_host_function(const void* library, const char* type, HostFunction role, AnyFunction function);
void register_host_text(const void* library, const char* type, HostText role, const char* text);

// For tests, which call such functions themselves. The library that registered last has the say. Null if none has one.
AnyFunction find_host_function(const char* type, HostFunction role);
// Says why on stderr if it fails.
bool load_host_library(const char* path);
// The chip to run as, if neither the user nor the program names one.
void register_package_chip(const char* chip);

// SetDataPtr: `object` is copied to `buffer` when it is released, or else when the tiling function returns.
void bind_tiling_data(const void* object, size_t bytes, void* buffer);
void release_tiling_data(const void* object, size_t bytes);

// Levels are those of aclLogLevel. An error also becomes part of the failing call's message.
void operator_log(int level, const char* file, int line, const char* format, ...);

}  // namespace toprope
#pragma GCC visibility pop
