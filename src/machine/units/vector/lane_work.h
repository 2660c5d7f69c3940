// The arithmetic of a lanewise instruction, over packed elements.
#pragma once

#include "machine/units/vector/decode.h"

namespace toprope::machine {

// A SIMD kernel where there is one. What only a chip with registers has is a loop of register instructions, as it is
// on that chip.
class LaneWork {
public:
    LaneWork(Core& core, const VectorInstruction& instruction);

    // The parameters are a simd::Kernel's.
    void operator()(char* dst, const char* a, const char* b, const char* c, size_t count,
                    const simd::Arguments& arguments) const {
        if (kernel_ == nullptr)
            run_in_registers(dst, a, b, c, count, arguments);
        else if (flushes_)
            run_without_subnormals(dst, a, b, count, arguments);
        else
            kernel_(dst, a, b, c, count, arguments);
    }

private:
    void run_in_registers(char* dst, const char* a, const char* b, const char* c, size_t count,
                          const simd::Arguments& arguments) const;
    void run_without_subnormals(char* dst, const char* a, const char* b, size_t count,
                                const simd::Arguments& arguments) const;

    Core& core_;
    const VectorInstruction& instruction_;
    simd::Kernel kernel_ = nullptr;
    bool flushes_;
};

}  // namespace toprope::machine
