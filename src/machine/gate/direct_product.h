// A matrix product that reads its operands where they lie in global memory. It gives the bits that copying them to L1
// and L0 in steps would, so a library may use it in place of those instructions while nothing observes them.
#pragma once

#include "toprope/abi/cube.h"

namespace toprope::machine::client {

struct DirectProduct {
    struct Matrix {
        abi::Ref ref;
        uint64_t pitch;  // bytes
    };

    const char* name;
    Site site;
    abi::Type type;
    Matrix a;  // m rows of k
    Matrix b;  // n rows of k, or else k rows of n
    bool is_b_transposed;
    abi::Ref c;
    uint32_t m;
    uint32_t n;
    uint32_t k;
    uint32_t step;  // how much of k each Mmad would take
    abi::Ref bias;  // in the bias table, if there is one
};

// False, with nothing done, for what only the instructions can do or report.
bool try_to_multiply(const DirectProduct& product);

}  // namespace toprope::machine::client
