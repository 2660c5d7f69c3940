// What a Matmul object keeps only for the rules of toolkit/share/reference/matmul.txt.
#pragma once

#include "toprope/abi/constraints.h"
#include "toprope/language/chip.h"
#include "toprope/matmul/config.h"

namespace toprope::matmul {

struct DeclaredMatrix {
    AscendC::TPosition position;
    AscendC::CubeFormat format;
    LayoutMode layout;
    uint8_t bits;
    bool may_transpose;
    bool may_transpose_scales;
    bool is_shared;
};

// The template's arguments, as they were written.
struct Declared {
    DeclaredMatrix a, b, c;
    MatmulConfig config;
    bool has_callback;
    bool is_three_by_three;
    uint32_t l1_bytes = kChip.l1_bytes;
};

struct Progress {
    uint32_t promised_waits = 0;
    // These two are since the last product.
    bool has_new_inputs = false;
    bool has_new_shape = false;
    bool has_local_workspace = false;
    Site last_promise;  // of a product that did not wait

    void report_unmade_wait() const {
        if (promised_waits == 0 || last_promise.file() == nullptr) return;
        toprope_break_constraint(
            "this product is told to signal its end, and nothing waits for that, so a later wait ends too early",
            "call WaitIterateAll or WaitIterateBatch once for each such product", 0, 0,
            reinterpret_cast<int64_t>(last_promise.file()), last_promise.line(), "");
    }
};

template <class Matrix, class = void>
inline constexpr bool kMayTransposeScales = false;
template <class Matrix>
inline constexpr bool kMayTransposeScales<Matrix, std::enable_if_t<Matrix::isScaleTrans>> = true;

template <class Policy>
inline constexpr bool kIsThreeByThree = false;
template <const auto& kConfig, class... Rest>
inline constexpr bool kIsThreeByThree<AscendC::Impl::Detail::NBuffer33MatmulPolicy<kConfig, Rest...>> = true;

template <class Matrix>
constexpr DeclaredMatrix declared_matrix() {
    return {Matrix::pos,     Matrix::format,
            Matrix::layout,  static_cast<uint8_t>(abi::bits_of(type_of<typename Matrix::T>())),
            Matrix::isTrans, kMayTransposeScales<Matrix>,
            Matrix::ibShare};
}

template <class A, class B, class C, class Callbacks, class Policy>
constexpr Declared declared_of(const MatmulConfig& config) {
    return {declared_matrix<A>(),
            declared_matrix<B>(),
            declared_matrix<C>(),
            config,
            !std::is_same_v<Callbacks, MatmulCallBackFunc<>>,
            kIsThreeByThree<Policy>};
}

}  // namespace toprope::matmul
