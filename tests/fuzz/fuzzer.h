// What the fuzz targets share.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// Each target defines this. It may refuse its input, but must not crash, hang or break what it `require`s.
void try_input(std::string_view input);

inline void require(bool holds, const char* what) {
    if (holds) return;
    std::printf("it does not hold that %s\n", what);
    std::fflush(stdout);
    std::abort();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try_input({reinterpret_cast<const char*>(data), size});
    return 0;
}
