// What a chip's runtime can do.
#pragma once

#include "machine/device.h"

namespace toprope::runtime {

struct Limits {
    uint32_t most_streams = 1984;
    uint32_t most_events = 65536;
    bool captures_streams = true;
    bool has_full_stream_calls = true;
};

inline Limits limits_of(const machine::Device& device) {
    const int chip = device.chip.architecture->npu_arch;
    return chip == 2002 ? Limits{1024, 1023, true, false} : chip == 3002 ? Limits{512, 65536, false, false} : Limits{};
}

}  // namespace toprope::runtime
