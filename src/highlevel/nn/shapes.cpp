// Calls that only move elements: Broadcast, Pad, UnPad, Transpose and TransData.
#include <fmt/ranges.h>

#include <span>

#include "highlevel/nn/work.h"
#include "toprope/ascendc/transpose.h"

namespace toprope::library::nn {
namespace {

using AscendC::TransposeType;

constexpr uint32_t kMostDimensions = 9;

// Stops growing at a size that `claim` refuses.
uint64_t product(std::span<const uint32_t> lengths) {
    uint64_t result = 1;
    for (const uint32_t length : lengths) result = std::min<uint64_t>(result * length, UINT32_MAX);
    return result;
}

uint64_t product(std::initializer_list<uint32_t> lengths) {
    return product(std::span(lengths.begin(), lengths.size()));
}

// For a call that writes in several steps: its source, or a copy if the destination overlaps it.
Rows kept_apart(Work& work, const Rows& src, const Rows& dst) {
    if (src.ref.data >= dst.at(dst.width).data || dst.ref.data >= src.at(src.width).data) return src;
    const Rows copy = work.make_like(src);
    work.move(copy, src);
    return copy;
}

// The scenarios on [B, N, S, D], where one side may hold the N heads side by side as [B, S, N * D].
// Assumed: every tiled axis is padded to 16, and padding in the result is zero.
void permute_heads(Work& work, const abi::Permutation& record) {
    const auto scenario = static_cast<TransposeType>(record.scenario);
    const uint32_t batches = record.shape[0];
    const uint32_t heads = record.shape[1];
    const uint32_t length = record.shape[2];
    const uint32_t depth = record.shape[3];
    const uint32_t rows = round_up(length, kTile);
    const uint32_t columns = round_up(depth, kTile);
    const uint32_t all_heads = round_up(heads, kTile);
    const uint32_t hidden = round_up(heads * depth, kTile);
    const bool splits =
        scenario == TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N || scenario == TransposeType::TRANSPOSE_NZ2ND_012_WITH_N;
    const bool merges = scenario == TransposeType::TRANSPOSE_NZ2ND_012_WITHOUT_N ||
                        scenario == TransposeType::TRANSPOSE_NZ2NZ_012_WITHOUT_N;
    const uint64_t src_batch = splits ? product({rows, hidden}) : product({heads, rows, columns});
    const uint64_t dst_batch = [&] {
        switch (scenario) {
            case TransposeType::TRANSPOSE_NZ2NZ_0213: return product({length, columns, all_heads});
            case TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N: return product({heads, rows, columns});
            case TransposeType::TRANSPOSE_NZ2ND_012_WITHOUT_N: return product({length, hidden});
            case TransposeType::TRANSPOSE_NZ2NZ_012_WITHOUT_N: return product({rows, hidden});
            default: return product({heads, length, columns});
        }
    }();
    const Rows dst = work.claim(record.dst, Use::Write, "dst", dst_batch * batches);
    const Rows src = kept_apart(work, work.claim(record.src, Use::Read, "src", src_batch * batches), dst);
    if (dst_batch != product({heads, length, depth})) work.fill(dst, 0);
    const auto nd = [&](uint64_t start, uint32_t width, uint32_t pitch) {
        return Rows{dst.at(start), dst.type, length, width, pitch};
    };
    const auto nz = [&](const Rows& all, uint64_t start, uint32_t width) {
        return Rows::nz(all.at(start), all.type, length, width, rows);
    };
    const Rows joined = splits || merges ? work.make(length, heads * depth, src.type) : Rows{};
    for (uint64_t batch = 0; batch < batches; ++batch) {
        const uint64_t from = batch * src_batch;
        const uint64_t to = batch * dst_batch;
        if (splits) work.move(joined, nz(src, from, joined.width));
        for (uint32_t head = 0; head < heads; ++head) {
            const uint64_t start = uint64_t{head} * columns;
            const Rows source = splits ? joined.columns(head * depth, depth) : nz(src, from + start * rows, depth);
            switch (scenario) {
                case TransposeType::TRANSPOSE_NZ2ND_0213:
                    work.move(nd(to + start, depth, heads * columns), source);
                    break;
                case TransposeType::TRANSPOSE_NZ2NZ_0213:
                    work.move({dst.at(to + uint64_t{head} * kTile), dst.type, length, depth, columns * all_heads,
                               all_heads * kTile},
                              source);
                    break;
                case TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N:
                    work.move(nz(dst, to + start * rows, depth), source);
                    break;
                case TransposeType::TRANSPOSE_NZ2ND_012_WITH_N:
                    work.move(nd(to + start * length, depth, columns), source);
                    break;
                default: work.move(joined.columns(head * depth, depth), source);
            }
        }
        if (scenario == TransposeType::TRANSPOSE_NZ2ND_012_WITHOUT_N) work.move(nd(to, joined.width, hidden), joined);
        if (scenario == TransposeType::TRANSPOSE_NZ2NZ_012_WITHOUT_N) work.move(nz(dst, to, joined.width), joined);
    }
}

// The scenarios on [H, W] and [N, H, W].
void permute_axes(const Work& work, const abi::Permutation& record) {
    const auto scenario = static_cast<TransposeType>(record.scenario);
    const uint64_t n = record.rank == 3 ? record.shape[0] : 1;
    const uint64_t h = record.shape[record.rank - 2];
    const uint64_t w = record.shape[record.rank - 1];
    const uint64_t count = product(std::span(record.shape, record.rank));
    const Rows dst = work.claim(record.dst, Use::Write, "dst", count);
    const Rows src = work.claim(record.src, Use::Read, "src", count);
    switch (scenario) {
        case TransposeType::TRANSPOSE_ND2ND_102: return work.move(dst, src, {{n, w, h * w}, {h, n * w, w}, {w, 1, 1}});
        case TransposeType::TRANSPOSE_ND2ND_210: return work.move(dst, src, {{n, 1, h * w}, {h, n, w}, {w, h * n, 1}});
        case TransposeType::TRANSPOSE_ND2NZ_WITH_INTLV:
            work.require(h % kTile == 0 && w % 2 == 0, "is given {} rows of {}, and takes multiples of 16 and of 2", h,
                         w);
            return work.move(dst, src, {{w / 2, 2 * h, 2}, {h, 2, w}, {2, 1, 1}});
        default:
            work.require(scenario != TransposeType::TRANSPOSE_ND2ND_ONLY || (h % kTile == 0 && w % kTile == 0),
                         "is given {} rows of {}, and takes multiples of 16", h, w);
            work.move(dst, src, {{n, h * w, h * w}, {h, 1, w}, {w, h, 1}});
    }
}

}  // namespace
}  // namespace toprope::library::nn

namespace toprope::abi {

using namespace library;
using namespace library::nn;

void broadcast(const HighLevelCall& call, const Broadcast& record) {
    const Work work(call);
    if (!work.has_vector_unit()) return;
    work.require(record.rank >= 1 && record.rank <= kMostDimensions, "is given a rank of {}, and takes 1 to 9",
                 record.rank);
    const std::span to(record.dst_shape, record.rank);
    const std::span from(record.src_shape, record.rank);
    const Rows dst = work.claim(record.dst, Use::Write, "dst", product(to));
    const Rows src = work.claim(record.src, Use::Read, "src", product(from));
    std::vector<Axis> axes;
    uint64_t dst_step = 1;
    uint64_t src_step = 1;
    for (uint32_t axis = record.rank; axis-- > 0;) {
        const bool grows = to[axis] != from[axis];
        work.require(!grows || from[axis] == 1, "cannot widen the shape [{}] to [{}]", fmt::join(from, ", "),
                     fmt::join(to, ", "));
        work.require(!grows || record.axis < 0 || src.width == 1 || static_cast<uint32_t>(record.axis) == axis,
                     "is given axis {}, but it is axis {} that grows from [{}] to [{}]", record.axis, axis,
                     fmt::join(from, ", "), fmt::join(to, ", "));
        axes.push_back({to[axis], dst_step, grows ? 0 : src_step});
        dst_step *= to[axis];
        src_step *= from[axis];
    }
    const bool repeats_rows = record.rank == 2 && to[0] > from[0] && src.width > 1;
    work.require(record.allows_ragged_rows || !repeats_rows || src.width % block_of(src.type) == 0,
                 "is given a row of {} bytes to repeat, and on this chip takes a multiple of 32",
                 src.width * size_of(src.type));
    work.move(dst, src, std::move(axes));
    work.memory().keep_apart(InPlace::Survived);
    // Documented: a column is first spread to a block for each row, with Brcb, which writes whole repeats.
    const bool spreads = record.rank == 2 && from[0] > 1 && from[1] == 1 && to[1] > block_of(src.type);
    work.memory().take_temporaries({spreads ? kRepeatBytes : 0});
}

void pad(const HighLevelCall& call, const Padding& record) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    const RowShape& shape = record.shape;
    if (shape.pitch == 0) work.refuse("is given rows of no elements", kTilingRemedy);
    const uint32_t padded = round_up(shape.pitch, block_of(record.src.type));
    // Rows that are aligned already keep their place, and only their spare columns are filled.
    const uint32_t width = padded == shape.pitch ? shape.width : shape.pitch;
    work.require(padded != shape.pitch || record.left == 0, "pads aligned rows only on the right");
    work.require(uint64_t{record.left} + width + record.right <= padded,
                 "cannot add {} and {} columns to {}: a row grows to at most {}", record.left, record.right, width,
                 padded);
    const Rows dst = work.matrix(record.dst, Use::Write, "dst", {shape.count, padded, padded});
    work.move(dst.columns(record.left, shape.pitch), work.matrix(record.src, Use::Read, "src", shape));
    work.fill(dst.columns(0, record.left), record.value_bits);
    work.fill(dst.columns(record.left + width, record.right), record.value_bits);
    work.memory().take_temporaries();
}

// Documented: leftPad has no effect.
void unpad(const HighLevelCall& call, const Padding& record) {
    const Work work(call);
    if (!work.has_vector_unit()) return;
    const RowShape& shape = record.shape;
    work.check_shape(shape, record.src.type, kTilingRemedy);
    work.require(record.right < block_of(record.src.type), "is given a rightPad of {}, and takes less than 32 bytes",
                 record.right);
    const uint32_t width = shape.pitch - record.right;
    work.move(work.matrix(record.dst, Use::Write, "dst", {shape.count, width, width}),
              work.matrix(record.src, Use::Read, "src", shape));
    work.memory().take_temporaries();
}

void permute(const HighLevelCall& call, const Permutation& record) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    const auto scenario = static_cast<TransposeType>(record.scenario);
    const bool is_early =
        scenario != TransposeType::TRANSPOSE_TYPE_NONE && scenario <= TransposeType::TRANSPOSE_ND2ND_ONLY;
    const bool is_late =
        scenario >= TransposeType::TRANSPOSE_ND2ND_021 && scenario <= TransposeType::TRANSPOSE_ND2NZ_WITH_INTLV;
    work.require(is_early || (is_late && record.has_later_scenarios),
                 "is given TransposeType {}, and on this chip takes 1 to 7{}", record.scenario,
                 record.has_later_scenarios ? " and 13 to 16" : "");
    work.require(is_late || size_of(record.src.type) != 1, "takes 8-bit types only with TransposeType 13 to 16");
    const bool is_3d = scenario == TransposeType::TRANSPOSE_ND2ND_102 ||
                       scenario == TransposeType::TRANSPOSE_ND2ND_210 ||
                       (scenario == TransposeType::TRANSPOSE_ND2ND_021 && record.rank == 3);
    const uint32_t rank = scenario < TransposeType::TRANSPOSE_ND2ND_ONLY ? 4 : is_3d ? 3 : 2;
    if (record.rank != rank) {
        work.refuse(
            fmt::format("is given a tiling for {} dimensions, and this TransposeType takes {}", record.rank, rank)
                .c_str(),
            kTilingRemedy);
    }
    if (rank == 4)
        permute_heads(work, record);
    else
        permute_axes(work, record);
    if (is_late) work.memory().keep_apart(InPlace::Harmful);
    // Documented: the scenarios with heads transpose twice, through a temporary.
    work.memory().take_temporaries({rank == 4 ? kRepeatBytes : 0});
}

// Documented: NCDHW pads each plane of H * W to 32 bytes. Assumed: padding in the result is zero.
void tile_channels(const HighLevelCall& call, const ChannelTiling& record) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    const auto plane = static_cast<uint32_t>(product({record.h, record.w}));
    const uint32_t stored_plane = std::max(plane, round_up(plane, kTile));
    const uint32_t tiles = steps_in(record.c, kTile);
    const uint32_t stored_n = record.is_fractal ? round_up(record.n, kTile) : record.n;
    const uint64_t plain_count = product({record.n, record.c, record.d, stored_plane});
    const uint64_t tiled_count = product({stored_n, record.d, tiles, plane, kTile});
    const Rows dst = work.claim(record.dst, Use::Write, "dst", record.to_tiles ? tiled_count : plain_count);
    const Rows src =
        kept_apart(work, work.claim(record.src, Use::Read, "src", record.to_tiles ? plain_count : tiled_count), dst);
    if (dst.width != product({record.n, record.c, record.d, plane})) work.fill(dst, 0);

    const uint64_t channel_step = uint64_t{record.d} * stored_plane;
    const uint64_t pixel_step = uint64_t{kTile} * (record.is_fractal ? stored_n : 1);
    const uint64_t tile_step = plane * pixel_step;
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        // Written for the way to the tiles.
        std::vector<Axis> axes{
            {record.n, record.is_fractal ? kTile : tile_step * tiles * record.d, record.c * channel_step},
            {std::min(kTile, record.c - tile * kTile), 1, channel_step},
            {record.d, tiles * tile_step, stored_plane},
            {plane, pixel_step, 1}};
        auto to = static_cast<uint32_t>(tile * tile_step);
        auto from = static_cast<uint32_t>(tile * channel_step * kTile);
        if (!record.to_tiles) {
            std::swap(to, from);
            for (Axis& axis : axes) std::swap(axis.dst_step, axis.src_step);
        }
        work.move(dst.columns(to, 0), src.columns(from, 0), std::move(axes));
    }
    work.memory().keep_apart(InPlace::Harmful);
    work.memory().take_temporaries(Temporaries::one_repeat_of(src.bytes()));
}

}  // namespace toprope::abi
