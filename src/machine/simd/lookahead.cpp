#include "machine/simd/lookahead.h"

#include <algorithm>

namespace toprope::machine::simd {

void Lookahead::note(const void* buffer, const char* tile, size_t rows, size_t row_bytes, size_t pitch) {
    const auto address = reinterpret_cast<uintptr_t>(tile);
    for (unsigned guess = oldest_; guess != next_; ++guess) {
        if (guesses_[guess % kMostBuffers].start == address) oldest_ = guess + 1;  // it is too late for these
    }
    auto* const history = std::ranges::find(histories_, buffer, &History::buffer);
    if (history == histories_.end()) {
        histories_[replaced_++ % kMostBuffers] = {buffer, address, address};
        return;
    }
    // The tile after the next. Steps of two also follow a kernel that alternates between two parts of a buffer.
    const uintptr_t start = 2 * address - history->before_last;
    *history = {buffer, address, history->last};
    if (start == address) return;
    if (next_ - oldest_ == kMostBuffers) ++oldest_;
    guesses_[next_++ % kMostBuffers] = {start, start, rows, row_bytes, pitch};
}

void Lookahead::expect(uintptr_t tile, size_t rows, size_t row_bytes, size_t pitch) {
    if (next_ - oldest_ == kMostBuffers) ++oldest_;
    guesses_[next_++ % kMostBuffers] = {tile, tile, rows, row_bytes, pitch, 0};
}

}  // namespace toprope::machine::simd
