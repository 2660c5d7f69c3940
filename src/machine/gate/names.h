// What reports call pipes, types and memories.
#pragma once

#include <array>
#include <string_view>

#include "toprope/abi/types.h"

namespace toprope::machine {

inline std::string_view name_of(abi::Pipe pipe) {
    constexpr std::array kNames = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL", "FIX"};
    return kNames.at(static_cast<size_t>(pipe));
}

inline std::string_view name_of(abi::Type type) {
    constexpr std::array kNames = {"nothing",    "register",     "bit",          "int4b_t",    "int8_t",
                                   "uint8_t",    "int16_t",      "uint16_t",     "half",       "bfloat16_t",
                                   "int32_t",    "uint32_t",     "float",        "int64_t",    "uint64_t",
                                   "double",     "struct",       "fp8_e4m3fn_t", "fp8_e5m2_t", "fp8_e8m0_t",
                                   "hifloat8_t", "fp4x2_e2m1_t", "fp4x2_e1m2_t", "complex32",  "complex64"};
    return kNames.at(static_cast<size_t>(type));
}

inline std::string_view name_of(abi::Space space) {
    constexpr std::array kNames = {"global memory",     "UB", "L1", "L0A", "L0B", "L0C", "the bias table",
                                   "the fixpipe buffer"};
    return kNames.at(static_cast<size_t>(space));
}

}  // namespace toprope::machine
