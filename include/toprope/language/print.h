// printf and assert inside kernels.
#pragma once

#include <cstdint>
#include <type_traits>

#include "toprope/abi/control.h"
#include "toprope/language/numbers.h"
#include "toprope/language/spaces.h"

namespace toprope {

template <class T>
abi::PrintArgument print_argument(const T& value) {
    using Form = abi::PrintArgument::Kind;
    using Plain = Unplaced<std::decay_t<Unplaced<T>>>;
    abi::PrintArgument argument{};
    argument.bytes = sizeof(Plain);  // NOLINT(bugprone-sizeof-expression)
    if constexpr (std::is_pointer_v<Plain> || std::is_null_pointer_v<Plain>) {
        argument.kind = std::is_convertible_v<Plain, const char*> ? Form::Text : Form::Pointer;
        argument.pointer = placed<const void>(value);
    } else if constexpr (std::is_integral_v<Plain> || std::is_enum_v<Plain>) {
        argument.kind = std::is_unsigned_v<Plain> ? Form::Unsigned : Form::Signed;
        argument.integer = static_cast<uint64_t>(static_cast<int64_t>(value));
    } else {
        argument.kind = Form::Real;
        argument.real = static_cast<double>(value);
    }
    return argument;
}

template <class T>
auto for_c_printf(const T& value) {
    if constexpr (std::is_same_v<Unplaced<T>, half> || std::is_class_v<T>) {
        return static_cast<double>(value);
    } else {
        return value;
    }
}

// Host code that says `using namespace AscendC` reaches this too, and then prints as the C library would.
template <class... Arguments>
int kernel_printf(bool enabled, const char* format, const Arguments&... arguments) {
    if (!abi::on_core()) return __builtin_printf(format, for_c_printf(arguments)..., 0);
    if (!enabled) return 0;
    const abi::PrintArgument packed[] = {print_argument(arguments)..., {}};
    return abi::print(format, packed, sizeof...(arguments), Site());
}

template <class... Arguments>
[[noreturn]] void fail_assertion(Site site, const char* text, const char* format = nullptr,
                                 const Arguments&... arguments) {
    const abi::PrintArgument packed[] = {print_argument(arguments)..., {}};
    abi::assertion_failed(text, format, packed, sizeof...(arguments), site);
}

}  // namespace toprope

namespace AscendC {

template <class... Arguments>
static int printf(const char* format, const Arguments&... arguments) {
#if defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0
    return toprope::kernel_printf(false, format, arguments...);
#else
    return toprope::kernel_printf(true, format, arguments...);
#endif
}

template <class... Arguments>
static int PRINTF(const char* format, const Arguments&... arguments) {
    return AscendC::printf<Arguments...>(format, arguments...);
}

// A function in this namespace, so that `AscendC::assert(...)` compiles as well as `assert(...)`.
template <class Condition, class... Arguments>
constexpr void toprope_assert(toprope::Site site, const char* text, const Condition& condition,
                              const Arguments&... arguments) {
    if (!static_cast<bool>(condition)) toprope::fail_assertion(site, text, arguments...);
}

constexpr void toprope_skip_assert() {}

}  // namespace AscendC

using AscendC::toprope_assert;
using AscendC::toprope_skip_assert;

#define ascendc_assert(...) toprope_assert(::toprope::Site(__FILE__, __LINE__), #__VA_ARGS__, __VA_ARGS__)

#include "toprope/language/assert_macro.h"
