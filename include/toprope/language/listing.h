// What `toprope cc --list-kernels` adds to a shared library: its kernels, with the types of their parameters.
// python/toprope/_signature.py reads it. It needs clang, for the names of a structure's members.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "toprope/language/launch.h"
#include "toprope/language/numbers.h"

#pragma GCC visibility push(hidden)
namespace toprope::listing {

// A type is told as a series of these. `kind` is a number's ("int", "uint", "float", "bfloat", "bool"), "void",
// "pointer" or "const pointer" and then the target, or "struct", its members and "end".
// Among members, "enter" and "leave" enclose those of a nested structure, and "bits" is a bit-field.
using Sink = void (*)(const char* kind, const char* name, size_t offset, size_t bytes, size_t count);

template <class T, class = void>
inline constexpr bool kIsComplete = false;
template <class T>
inline constexpr bool kIsComplete<T, std::void_t<decltype(sizeof(T))>> = true;

template <class T>
void describe(Sink sink, const char* name, size_t offset, size_t count);

// Takes the calls that __builtin_dump_struct would make to printf. The depth of the indentation stands in for an
// offset.
struct Members {
    Sink sink;
    const char* object;

    template <class Value>
    void operator()(const char* /*format*/, const char* /*indent*/, const char* /*type*/, const char* name,
                    Value&& value) const {
        // A member that printf cannot show comes by address.
        if constexpr (std::is_lvalue_reference_v<Value>)
            add(name, __builtin_addressof(value));
        else
            add(name, value);
    }
    template <class Value>
    void operator()(const char* /*format*/, const char* /*indent*/, const char* /*type*/, const char* name,
                    size_t /*width*/, const Value& /*value*/) const {
        sink("bits", name, 0, 0, 0);
    }
    void operator()(const char* /*format*/, const char* indent, const char* /*type*/, const char* name) const {
        sink("enter", name, __builtin_strlen(indent), 0, 0);
    }
    void operator()(const char* format, const char* indent = "", const char* /*base*/ = "") const {
        if (__builtin_strchr(format, '}') != nullptr) sink("leave", "", __builtin_strlen(indent), 0, 0);
    }

    template <class Member>
    void add(const char* name, Member* member) const {
        const auto offset = static_cast<size_t>(reinterpret_cast<const volatile char*>(member) - object);
        describe<std::remove_cv_t<Member>>(sink, name, offset, 1);
    }
};

template <class T>
void describe(Sink sink, const char* name, size_t offset, size_t count) {
    if constexpr (!kIsComplete<T>) {
        sink("void", name, offset, 0, count);
    } else if constexpr (std::is_array_v<T>) {
        describe<std::remove_cv_t<std::remove_extent_t<T>>>(sink, name, offset, count * std::extent_v<T>);
    } else if constexpr (std::is_enum_v<T>) {
        describe<std::underlying_type_t<T>>(sink, name, offset, count);
    } else if constexpr (std::is_same_v<T, bfloat16_t>) {
        sink("bfloat", name, offset, sizeof(T), count);
    } else if constexpr (std::is_same_v<T, half> || std::is_floating_point_v<T>) {
        sink("float", name, offset, sizeof(T), count);
    } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
        alignas(T) static char object[sizeof(T)];
        const Members members{sink, object};
        sink("struct", name, offset, sizeof(T), count);
        __builtin_dump_struct(reinterpret_cast<const T*>(object), members);
        sink("end", "", 0, 0, 0);
    } else {
        // A pointer inside a structure is only an address.
        // NOLINTNEXTLINE(bugprone-sizeof-expression)
        sink(std::is_same_v<T, bool> ? "bool" : std::is_signed_v<T> ? "int" : "uint", name, offset, sizeof(T), count);
    }
}

template <class T>
void describe_parameter(Sink sink, const abi::KernelParameter& parameter) {
    if constexpr (std::is_pointer_v<T>) {
        using Target = Unplaced<std::remove_pointer_t<T>>;
        sink(std::is_const_v<Target> ? "const pointer" : "pointer", "", parameter.offset, parameter.bytes, 1);
        describe<std::remove_cv_t<Target>>(sink, "", 0, 1);
    } else {
        describe<T>(sink, "", parameter.offset, 1);
    }
}

struct Kernel;
inline const Kernel* last_kernel = nullptr;

// Python reads the first six members.
struct Kernel {
    const Kernel* previous = last_kernel;
    const char* name;                                            // with its namespaces
    const char* template_parameters;                             // as written, or null
    const char* parameters;                                      // a line for each: its name, a tab and its declaration
    void (*describe_parameters)(const Kernel*, Sink) = nullptr;  // null for a template
    abi::KernelEntry entry{};
    void (*function)() = nullptr;

    Kernel(const char* full_name, const char* template_text, const char* parameter_text)
        : name(full_name), template_parameters(template_text), parameters(parameter_text) {
        last_kernel = this;
    }

    template <class... Parameters>
    Kernel(const char* full_name, const char* parameter_text, void (*kernel)(Parameters...))
        : Kernel(full_name, nullptr, parameter_text) {
        function = reinterpret_cast<void (*)()>(kernel);
        entry = entry_of(name, reinterpret_cast<void (*const&)(Parameters...)>(function));
        describe_parameters = [](const Kernel* self, [[maybe_unused]] Sink sink) {
            [[maybe_unused]] const abi::KernelParameter* parameter = self->entry.parameters;
            (describe_parameter<std::decay_t<Parameters>>(sink, *parameter++), ...);
        };
    }
};

}  // namespace toprope::listing
#pragma GCC visibility pop

extern "C" [[gnu::used, gnu::visibility("default")]] inline const void* toprope_last_kernel_v1() {
    return toprope::listing::last_kernel;
}
