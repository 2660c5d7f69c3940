// On the chip, a core copies its next tiles in while it computes. The host can do the same if it is told where they
// are.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace toprope::machine::simd {

// Guesses the coming tiles of each buffer from its last three. A wrong guess costs only time.
class Lookahead {
public:
    void note(const void* buffer, const char* tile, size_t rows, size_t row_bytes, size_t pitch);
    // For a tile that is known to come. It need not exist.
    void expect(uintptr_t tile, size_t rows, size_t row_bytes, size_t pitch);

    [[gnu::always_inline]] void fetch(size_t lines) {
        constexpr size_t kLineBytes = 64;
        if (oldest_ == next_) return;
        Tile& tile = guesses_[oldest_ % kMostBuffers];
        for (; lines != 0 && tile.rows != 0; --lines) {
            __builtin_prefetch(reinterpret_cast<const char*>(tile.row + tile.done), 0, 2);
            tile.done += kLineBytes;
            if (tile.done < tile.row_bytes) continue;
            tile.done = 0;
            tile.row += tile.pitch;
            --tile.rows;
        }
        if (tile.rows == 0) ++oldest_;
    }

private:
    static constexpr unsigned kMostBuffers = 4;

    struct History {
        const void* buffer = nullptr;
        uintptr_t last = 0;
        uintptr_t before_last = 0;
    };
    struct Tile {
        uintptr_t start = 0;
        uintptr_t row = 0;
        size_t rows = 0;  // still to fetch
        size_t row_bytes = 0;
        size_t pitch = 0;
        size_t done = 0;  // of the row
    };

    unsigned oldest_ = 0;
    unsigned next_ = 0;
    unsigned replaced_ = 0;
    std::array<Tile, kMostBuffers> guesses_;
    std::array<History, kMostBuffers> histories_;
};

}  // namespace toprope::machine::simd
