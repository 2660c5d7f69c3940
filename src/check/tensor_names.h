// Names for tensors that have no buffer: those placed by address, and those from LocalMemAllocator.
#pragma once

#include <string>

#include "check/races/access_log.h"
#include "check/range_map.h"
#include "machine/core.h"

namespace toprope::check {

class TensorNames {
public:
    void clear() { declared_.clear(); }
    // Where tensors overlap, the last one made gives the bytes their name.
    void declare(uint32_t begin, uint32_t end, Site site) { declared_.assign(begin, end, Where(site)); }

    // As "x (UB bytes 0..511)". The name is read from the source, and left out where that is in doubt.
    std::string describe(const machine::Core& core, uint16_t slot, const Interval& bytes) const;

private:
    RangeMap<Where> declared_;
};

}  // namespace toprope::check
