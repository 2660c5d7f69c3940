// What the host's tiling function tells the kernel of StoredAdd.
#pragma once

#include <cstdint>

struct StoredAddTilingData {
    uint64_t length;      // elements in each tensor
    uint32_t tileLength;  // elements that a core holds at once
};
