// Naming one core of a launch, and one signal between cores.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "toprope/abi/launch.h"

namespace toprope::machine {

inline constexpr uint8_t kMostMembers = 3;

struct CoreId {
    uint32_t block = 0;
    uint8_t member = 0;

    auto operator<=>(const CoreId&) const = default;

    // What GetBlockIdx returns on it.
    uint32_t number(abi::KernelShape shape) const {
        return member == 0 ? block : block * shape.vector_cores + member - 1;
    }
    // "core", or in a mixed kernel "cube core" or "vector core".
    const char* noun(abi::KernelShape shape) const {
        return !shape.is_mixed() ? "core" : member == 0 ? "cube core" : "vector core";
    }
    std::string name(abi::KernelShape shape) const { return noun(shape) + (" " + std::to_string(number(shape))); }
};

struct Signal {
    CoreId sender;
    uint32_t serial;  // counts the sender's signals from 0
    Site site{};
};

}  // namespace toprope::machine
