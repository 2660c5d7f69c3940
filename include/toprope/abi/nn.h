// The records of the high-level calls on rows and shapes. Lengths count elements.
#pragma once

#include "toprope/abi/composite.h"

namespace toprope::abi {

// `count` rows, `pitch` apart, of which the first `width` elements are data and the rest padding.
struct RowShape {
    uint32_t count = 0;
    uint32_t pitch = 0;
    uint32_t width = 0;
};

// What a softmax keeps of each row. Absent ones are neither read nor written.
struct SoftmaxState {
    AnyTensor sum{};
    AnyTensor max{};
    AnyTensor mean{};
};

struct Softmax {
    enum class Form : uint8_t { Plain, Log, Simple, Flash, FlashV2, FlashV3, Grad, GradFront };
    Form form;
    RowShape shape;
    bool is_nz;
    AnyTensor dst;
    AnyTensor src;
    SoftmaxState out{};
    SoftmaxState in{};  // present for Simple, and where a Flash form updates
    AnyTensor exp_max{};
    AnyTensor grad{};
    AnyTensor own_max{};  // the maximum of `src` alone
    bool has_packed_state = false;
    uint32_t loop = 0;
    uint32_t mean_parts = 0;
    float alpha = 0;
    bool is_basic_block = false;  // as the user has promised
};
TOPROPE_API void softmax(const HighLevelCall& call, const Softmax& record);

struct AdjustSoftmax {
    RowShape shape;
    uint32_t data_rows;  // the rest are padding
    bool is_nz;
    bool has_packed_max;
    AnyTensor result;
    AnyTensor max;
    uint32_t from_bits;
    uint64_t to_bits;
};
TOPROPE_API bool adjust_softmax(const HighLevelCall& call, const AdjustSoftmax& record);

struct Norm {
    // `Given` reads the mean and the variance; the others write them.
    enum class Form : uint8_t { Layer, Given, Rms, Batch, Group };
    Form form;
    RowShape shape;
    AnyTensor dst;
    AnyTensor src;
    AnyTensor gamma;
    AnyTensor beta;
    float epsilon;
    AnyTensor mean{};
    AnyTensor variance{};
    AnyTensor rstd{};
    bool has_padded_weights = true;
    AnyTensor residual{};  // if present, the input is `alpha * src + residual`
    float alpha = 1;
    uint32_t channels = 0;
    uint32_t groups = 0;
    bool may_spend_source = false;  // isReuseSource
};
TOPROPE_API void norm(const HighLevelCall& call, const Norm& record);

struct NormGrad {
    RowShape shape;
    AnyTensor dx;
    AnyTensor normalised;
    AnyTensor dy;
    AnyTensor x;
    AnyTensor variance;
    AnyTensor mean;
    AnyTensor gamma;
    float epsilon;
    bool may_spend_x;
};
TOPROPE_API void norm_grad(const HighLevelCall& call, const NormGrad& record);

struct NormWeightGrad {
    RowShape shape;
    AnyTensor dgamma;
    AnyTensor dbeta;
    AnyTensor normalised;
    AnyTensor dy;
    bool may_spend_dy;
};
TOPROPE_API void norm_weight_grad(const HighLevelCall& call, const NormWeightGrad& record);

struct Moments {
    AnyTensor mean;
    AnyTensor variance;
};

struct WelfordUpdate {
    RowShape shape;
    Moments out;
    Moments in;
    AnyTensor x;
    float weight;
    bool keeps_rest;
    bool may_spend_x;
};
TOPROPE_API void welford_update(const HighLevelCall& call, const WelfordUpdate& record);

struct WelfordFinalize {
    Moments out;
    Moments in;
    AnyTensor counts;
    uint32_t length;
    uint32_t steps;
    uint32_t head_count;
    uint32_t head_length;
    uint32_t tail_count;
    uint32_t tail_length;
    float per_length;
    float per_total;
    float variance_scale;
};
TOPROPE_API void welford_finalize(const HighLevelCall& call, const WelfordFinalize& record);

struct AxisReduction {
    enum class Form : uint8_t { Sum, Mean, Max, Min, Product };
    Form form;
    RowShape shape;
    bool keeps_rows;  // one result for each row; otherwise for each column
    AnyTensor dst;
    AnyTensor src;
    Type accumulator;
    bool allows_ragged_rows = false;
    bool may_spend_source = false;
    bool writes_by_element = false;  // so that a dst within a block does no harm
};
TOPROPE_API void reduce_axis(const HighLevelCall& call, const AxisReduction& record);
TOPROPE_API void reduce_xor_sum(const HighLevelCall& call, const AnyTensor& dst, const AnyTensor& left,
                                const AnyTensor& right, uint32_t count, bool may_spend_sources);

struct Broadcast {
    AnyTensor dst;
    AnyTensor src;
    uint32_t rank;
    const uint32_t* dst_shape;
    const uint32_t* src_shape;
    int32_t axis = -1;  // the only one that may grow, if the call names one
    bool allows_ragged_rows = true;
};
TOPROPE_API void broadcast(const HighLevelCall& call, const Broadcast& record);

struct Padding {
    RowShape shape;
    AnyTensor dst;
    AnyTensor src;
    uint32_t left;
    uint32_t right;
    uint64_t value_bits = 0;
};
TOPROPE_API void pad(const HighLevelCall& call, const Padding& record);
TOPROPE_API void unpad(const HighLevelCall& call, const Padding& record);

struct Permutation {
    AnyTensor dst;
    AnyTensor src;
    uint8_t scenario;  // the value of the TransposeType
    uint32_t rank;
    uint32_t shape[4];
    bool has_later_scenarios;
};
TOPROPE_API void permute(const HighLevelCall& call, const Permutation& record);

// Between NCDHW and a format in tiles of 16 channels.
struct ChannelTiling {
    AnyTensor dst;
    AnyTensor src;
    bool to_tiles;
    bool is_fractal;
    uint32_t n, c, d, h, w;
};
TOPROPE_API void tile_channels(const HighLevelCall& call, const ChannelTiling& record);

struct Filter {
    AnyTensor dst;
    AnyTensor src;
    AnyTensor mask;
    uint32_t rows;
    uint32_t width;
    uint32_t mask_pitch;
    bool may_spend_mask = true;
};
TOPROPE_API void select_by_mask(const HighLevelCall& call, const Filter& record, bool zero_keeps, uint64_t other_bits);
TOPROPE_API void drop_out(const HighLevelCall& call, const Filter& record, uint32_t mode, float keep_probability);

// Sorted data are pairs of 8 bytes: a score, and its index in the upper half.
TOPROPE_API void sort_pairs(const HighLevelCall& call, const AnyTensor& pairs, const AnyTensor& scores,
                            const AnyTensor& indices, int32_t repeats, bool merges);
TOPROPE_API void split_pairs(const HighLevelCall& call, const AnyTensor& scores, const AnyTensor& indices,
                             const AnyTensor& pairs, int32_t repeats);

// The first `k` of each row in order, with their indices.
struct Ranking {
    enum class Form : uint8_t { Sort, TopK, SmallTopK };
    Form form;
    int64_t rows, pitch, width, k;
    bool is_descending;
    AnyTensor dst;
    AnyTensor dst_indices;
    AnyTensor src;
    AnyTensor src_indices;
    AnyTensor finished{};
    bool allows_long_rows = true;
};
TOPROPE_API void rank(const HighLevelCall& call, const Ranking& record);

}  // namespace toprope::abi
