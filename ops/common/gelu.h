// GELU(x) = x * Phi(x). Both forms are computed as x / (1 + exp(x * p(x * x))), which needs one Exp and no Select:
// - in the tanh form p is linear, since (1 + tanh(u)) / 2 = 1 / (1 + exp(-2u));
// - in the erf form p is a minimax fit to -logit(Phi(x)) / x, which puts Phi within 1.4e-7. It keeps falling beyond the
//   fitted range, so no input needs clamping.
#pragma once

#include "tiles.h"

namespace built_in {

// By Horner's rule. With only two terms, `square` may be `result`.
template <size_t kTerms>
__aicore__ inline void gelu_by(const float (&highest_first)[kTerms], const Floats& result, const Floats& x,
                               const Floats& square, uint32_t count) {
    Mul(square, x, x, count);
    Muls(result, square, highest_first[0], count);
    for (size_t i = 1; i < kTerms; ++i) {
        Adds(result, result, highest_first[i], count);
        Mul(result, result, i + 1 < kTerms ? square : x, count);
    }
    Exp(result, result, count);
    Adds(result, result, 1.0F, count);
    Div(result, x, result, count);
}

__aicore__ inline void compute_gelu(bool is_tanh, const Floats& result, const Floats& x, const Floats& scratch,
                                    uint32_t count) {
    constexpr float kScale = -1.59576912F;  // -2 * sqrt(2 / pi)
    constexpr float kTanh[] = {kScale * 0.044715F, kScale};
    constexpr float kErf[] = {-2.27369728e-09F, 2.11902674e-07F, -7.16750654e-06F, 0.000105897144F,
                              7.78109186e-05F,  -0.0726790055F,  -1.59576659F};
    if (is_tanh)
        gelu_by(kTanh, result, x, result, count);
    else
        gelu_by(kErf, result, x, scratch, count);
}

}  // namespace built_in
