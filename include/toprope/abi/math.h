// Records of the high-level calls that work element by element.
#pragma once

#include "toprope/abi/composite.h"

// Calls that are a formula on floats. Each name is a function in src/highlevel/math/.
// clang-format off
#define TOPROPE_FORMULAS(ROW) \
    ROW(Sin) ROW(Cos) ROW(Tan) ROW(Asin) ROW(Acos) ROW(Atan) \
    ROW(Sinh) ROW(Cosh) ROW(Tanh) ROW(Asinh) ROW(Acosh) ROW(Atanh) \
    ROW(Exp) ROW(Log) ROW(Log2) ROW(Log10) ROW(Power) ROW(Erf) ROW(Erfc) ROW(Lgamma) ROW(Digamma) \
    ROW(Floor) ROW(Ceil) ROW(Round) ROW(Trunc) ROW(Frac) ROW(Sign) ROW(ClampMax) ROW(ClampMin) \
    ROW(Fmod) ROW(Hypot) ROW(Fma) ROW(Axpy) \
    ROW(Sigmoid) ROW(Swish) ROW(Gelu) ROW(FasterGelu) ROW(FasterGeluV2) ROW(GeGLU) ROW(SwiGLU) ROW(ReGlu)
// clang-format on

namespace toprope::abi::math {

enum class Formula : uint8_t {
#define TOPROPE_ENUMERATOR(name) name,
    TOPROPE_FORMULAS(TOPROPE_ENUMERATOR)
#undef TOPROPE_ENUMERATOR
};

// Calls on elements of any width, whose results need no rounding.
enum class Exact : uint8_t {
    BitwiseNot,
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    LogicalNot,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
    IsNan,
    IsInf,
    IsFinite,
    Clamp,
    Where,
    Power,
    Sign,
};

struct Operand {
    // `Element` is a tensor's first element, standing for a scalar.
    enum class Form : uint8_t { Absent, Tensor, Scalar, Element };
    Form form = Form::Absent;
    Type type = Type::None;
    Ref ref{};
    uint64_t value = 0;  // a scalar's bits, or how many elements a tensor has

    explicit operator bool() const { return form != Form::Absent; }
};

struct Elementwise {
    uint32_t count;
    Operand dst;
    Operand x;
    Operand y{};
    Operand z{};
    float parameter = 0;            // Swish's beta, a bound, a factor or a number of terms
    bool may_spend_source = false;  // isReuseSource
};

TOPROPE_API void compute(const HighLevelCall& call, Formula formula, const Elementwise& operands);
TOPROPE_API void compute(const HighLevelCall& call, Exact operation, const Elementwise& operands);

struct RunningSum {
    Operand dst;
    Operand last_row;  // absent unless it is wanted
    Operand src;
    uint32_t rows;
    uint32_t columns;
    bool along_rows;
};

TOPROPE_API void running_sum(const HighLevelCall& call, const RunningSum& sum);
TOPROPE_API void progression(const HighLevelCall& call, const Operand& dst, const Operand& first, const Operand& step,
                             int32_t count);

struct Philox {
    Operand dst;
    const uint32_t* key;      // two words
    const uint32_t* counter;  // four words, the lowest first
    uint32_t rounds;
    uint32_t rows;
    uint32_t columns;
    uint32_t stride;
    bool is_strided;
};

TOPROPE_API void generate(const HighLevelCall& call, const Philox& philox);

// src * scale + offset, or (src + offset) * scale.
struct Scaling {
    Operand dst;
    Operand src;
    Operand scale;
    Operand offset;
    bool offset_first;
    bool in_half;                        // every operand and step is rounded to half
    Rounding rounding = Rounding::Even;  // of an integer result
};

// Which elements of a matrix share a scale. The values are those of the public enumerations.
enum class Sharing : uint8_t { Tensor, Channel, Token, Group };

struct Matrix {
    Sharing sharing;
    uint32_t rows;
    uint32_t columns;
    uint32_t group_size = 0;
    int32_t group_axis = 1;
};

TOPROPE_API void scale_matrix(const HighLevelCall& call, const Scaling& scaling, const Matrix& matrix);
// These take their shapes as AscendQuant, AscendDequant and AscendAntiQuant do.
TOPROPE_API void scale_channels(const HighLevelCall& call, const Scaling& scaling, uint32_t count, uint32_t scales,
                                uint32_t offsets);
TOPROPE_API void scale_rows(const HighLevelCall& call, const Scaling& scaling, uint32_t rows, uint32_t pitch,
                            uint32_t columns, bool may_fold);
TOPROPE_API void scale_groups(const HighLevelCall& call, const Scaling& scaling, uint32_t k, bool is_transposed,
                              uint32_t scale_rows, uint32_t scale_columns);
// Counts the rows of a call that gives its elements instead.
TOPROPE_API void scale_counted(const HighLevelCall& call, const Scaling& scaling, Matrix matrix, uint32_t count);

}  // namespace toprope::abi::math
