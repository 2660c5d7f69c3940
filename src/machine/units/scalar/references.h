// The last elements that a tensor's operator() referred to. The access itself comes through a pointer.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "toprope/abi/instruction.h"

namespace toprope::machine {

class References {
public:
    void clear() { added_ = 0; }
    void add(const abi::ScalarAccess& access) {
        recent_[added_++ % recent_.size()] = {access.name, access.site, access.ref};
    }

    struct Reference {
        const char* name = nullptr;
        Site site{};
        abi::Ref ref{};
    };
    const Reference* find(const char* address) const {
        const std::span known = std::span(recent_).first(std::min(added_, recent_.size()));
        const auto found = std::ranges::find(known, address, [](const Reference& one) { return one.ref.data; });
        return found != known.end() ? &*found : nullptr;
    }

    // The compiler synchronises where operator() is called, which says nothing about what other pipes do afterwards.
    // `instructions` counts the core's, up to the access that comes now.
    void forget_if_stale(uint64_t instructions) {
        if (instructions != expected_) clear();
        expected_ = instructions + 1;
    }

private:
    std::array<Reference, 4> recent_{};
    size_t added_ = 0;
    uint64_t expected_ = 0;
};

}  // namespace toprope::machine
