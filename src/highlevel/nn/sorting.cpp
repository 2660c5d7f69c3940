// Sort, Extract and TopK.
#include <bit>
#include <cstring>
#include <numeric>

#include "highlevel/nn/work.h"
#include "machine/gate/client.h"
#include "toprope/abi/rearrange.h"

namespace toprope::library::nn {
namespace {

using RankingForm = abi::Ranking::Form;

constexpr uint32_t kRun = 32;  // what Sort32 sorts in a repeat
constexpr uint32_t kPairBytes = 8;
constexpr uint32_t kLongestTopK = 4096;

uint32_t count_pairs(const Work& work, int32_t repeats) {
    work.require(repeats >= 0 && repeats <= UINT8_MAX, "is given a repeatTime of {}, and takes 0 to 255", repeats);
    return static_cast<uint32_t>(repeats) * kRun;
}

// As rows of one pair each.
Rows claim_pairs(const Work& work, const AnyTensor& pairs, Use use, const char* role, uint32_t count) {
    const uint32_t width = kPairBytes / size_of(pairs.type);
    return work.matrix(pairs, use, role, {count, width, width});
}

// Merges sorted runs of `run` pairs, four at a time.
void merge_runs(const Work& work, const Rows& dst, const Rows& src, uint32_t run) {
    for (uint32_t start = 0; start < src.count; start += abi::kMergeWays * run) {
        abi::MergeInstruction merge{work.call().name,
                                    work.call().site,
                                    abi::SortRecord::ScoreIndex,
                                    src.type,
                                    1,
                                    dst.rows(start, 0).ref,
                                    {},
                                    {},
                                    0,
                                    false};
        for (uint32_t way = 0, at = start; way < abi::kMergeWays && at < src.count; ++way, at += run) {
            merge.src[way] = src.rows(at, 0).ref;
            merge.lengths[way] = static_cast<uint16_t>(std::min(run, src.count - at));
            merge.valid_ways |= 1U << way;
        }
        if (merge.valid_ways == 1)
            work.move(dst.rows(start, merge.lengths[0]), src.rows(start, merge.lengths[0]));
        else
            abi::execute(merge);
    }
}

// Ascends in the order that is asked for. Documented for TopK: a NaN comes first in either order. Assumed: the two
// zeros are equal, and a sort counts a NaN as the largest.
uint64_t key_of(const char* element, Type type, bool is_descending, bool puts_nan_first) {
    uint64_t bits = 0;
    std::memcpy(&bits, element, size_of(type));
    const uint64_t sign = uint64_t{1} << (abi::bits_of(type) - 1);
    if (abi::contains(abi::type_set(Type::I8, Type::I16, Type::I32, Type::I64), type)) bits ^= sign;
    if (abi::contains(abi::type_set(Type::F16, Type::BF16, Type::F32), type)) {
        const uint64_t infinity = type == Type::F16 ? 0x7C00 : type == Type::BF16 ? 0x7F80 : 0x7F800000;
        const uint64_t magnitude = bits & (sign - 1);
        if (magnitude > infinity) return is_descending || puts_nan_first ? 0 : UINT64_MAX;
        bits = (bits & sign) != 0 ? sign - magnitude : sign + magnitude;
    }
    return is_descending ? ~bits : bits;
}

void check_top_k(const Work& work, const abi::Ranking& record) {
    work.require(record.rows >= 0, "is given an outter of {}", record.rows);
    work.require(record.pitch % kRun == 0 && record.width >= 1 && record.width <= record.pitch,
                 "is given an n of {} and an inner of {}: inner is a multiple of 32, and n is 1 to inner", record.width,
                 record.pitch);
    work.require(record.k >= 1 && record.k <= record.width, "is given a k of {}, and takes 1 to n, which is {}",
                 record.k, record.width);
    work.require(record.form != RankingForm::SmallTopK || record.pitch == kRun,
                 "is given an inner of {}, and in TOPK_NSMALL mode takes only 32", record.pitch);
    work.require(record.allows_long_rows || record.pitch <= kLongestTopK,
                 "is given an inner of {}, and takes at most 4096", record.pitch);
}

struct Ranked {
    Rows dst, dst_indices, src, src_indices, finished;
};

Ranked claim_ranking(const Work& work, const abi::Ranking& record) {
    const auto rows = static_cast<uint32_t>(record.rows);
    const auto pitch = static_cast<uint32_t>(record.pitch);
    const auto width = static_cast<uint32_t>(record.width);
    const auto k = static_cast<uint32_t>(record.k);
    const auto output = [&](const AnyTensor& tensor, const char* role) {
        if (!tensor) return Rows{};
        const uint32_t stored = record.form == RankingForm::TopK ? round_up(k, block_of(tensor.type)) : k;
        return work.matrix(tensor, Use::Write, role, {rows, stored, k}).columns(0, k);
    };
    const abi::RowShape indices{record.form == RankingForm::TopK ? 1 : rows, pitch, width};
    return {output(record.dst, "dstValue"), output(record.dst_indices, "dstIndex"),
            work.matrix(record.src, Use::Read, "src", {rows, pitch, width}).columns(0, width),
            work.matrix(record.src_indices, Use::Read, "srcIndex", indices).columns(0, width),
            work.per_row(record.finished, Use::Read, "finish", rows)};
}

void add_region(std::vector<machine::TouchedBytes>& regions, const Rows& rows, const char* role) {
    if (!rows) return;
    const uint64_t bytes = size_of(rows.type);
    regions.push_back({rows.ref, abi::Space::UB, role, rows.width * bytes, rows.count, rows.pitch * bytes, 1});
}

void rank_rows(const abi::Ranking& record, const Ranked& user) {
    const Rows& src = user.src;
    const uint32_t bytes = size_of(src.type);
    const uint32_t index_bytes = size_of(user.dst_indices.type);
    std::vector<std::pair<uint64_t, uint32_t>> order(src.width);
    std::vector<char> values;
    std::vector<uint64_t> indices(src.width);
    for (uint32_t row = 0; row < src.count; ++row) {
        const char* const given = src.rows(row, 1).ref.data;
        values.assign(given, given + size_t{src.width} * bytes);
        for (uint32_t i = 0; i < src.width; ++i)
            order[i] = {
                key_of(&values[size_t{i} * bytes], src.type, record.is_descending, record.form != RankingForm::Sort),
                i};
        std::partial_sort(order.begin(), order.begin() + user.dst.width, order.end());
        std::iota(indices.begin(), indices.end(), 0);
        for (uint32_t i = 0; user.src_indices && i < src.width; ++i)
            std::memcpy(&indices[i], user.src_indices.rows(row % user.src_indices.count, 1).at(i).data, index_bytes);
        if (user.finished && *user.finished.at(row).data != 0) std::ranges::fill(indices, src.width);
        for (uint32_t i = 0; i < user.dst.width; ++i) {
            std::memcpy(user.dst.rows(row, 1).at(i).data, &values[size_t{order[i].second} * bytes], bytes);
            if (user.dst_indices)
                std::memcpy(user.dst_indices.rows(row, 1).at(i).data, &indices[order[i].second], index_bytes);
        }
    }
}

}  // namespace
}  // namespace toprope::library::nn

namespace toprope::abi {

using namespace library;
using namespace library::nn;

void sort_pairs(const HighLevelCall& call, const AnyTensor& pairs, const AnyTensor& scores, const AnyTensor& indices,
                int32_t repeats, bool merges) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    const uint32_t count = count_pairs(work, repeats);
    const Rows dst = claim_pairs(work, pairs, Use::Write, "dst", count);
    uint32_t passes = 0;
    for (uint32_t run = kRun; merges && run < count; run *= kMergeWays) ++passes;
    // Only the last step writes `dst`, which may hold the scores.
    const auto spare = [&] {
        return Rows{work.scratch(uint64_t{count} * kPairBytes).ref, dst.type, count, dst.width, dst.pitch};
    };
    Rows sorted = passes == 0 ? dst : spare();
    execute(SortInstruction{call.name, call.site, SortRecord::ScoreIndex, scores.type, repeats, sorted.ref,
                            work.claim(scores, Use::Read, "concat", count).ref,
                            work.claim(indices, Use::Read, "index", count).ref});
    for (uint32_t run = kRun; passes > 0; run *= kMergeWays) {
        const Rows merged = --passes == 0 ? dst : spare();
        merge_runs(work, merged, sorted, run);
        sorted = merged;
    }
    // A merge cannot work in place. Shipped operators pass the scores' own buffer, which is free by then.
    if (call.temporary) work.memory().take_temporaries({.least_bytes = dst.bytes(), .may_overlay_operands = true});
}

void split_pairs(const HighLevelCall& call, const AnyTensor& scores, const AnyTensor& indices, const AnyTensor& pairs,
                 int32_t repeats) {
    const Work work(call);
    if (!work.has_vector_unit()) return;
    const uint32_t count = count_pairs(work, repeats);
    const Rows sorted = claim_pairs(work, pairs, Use::Read, "sorted", count);
    work.move(work.claim(scores, Use::Write, "dstValue", count), sorted, {{count, 1, sorted.pitch}});
    work.move(work.claim(indices, Use::Write, "dstIndex", count), sorted.as(Type::U32).columns(1, 1), {{count, 1, 2}});
}

// One instruction, since Sort32 takes only floats and one order.
void rank(const HighLevelCall& call, const Ranking& record) {
    const Work work(call);
    if (!work.has_vector_unit()) return;
    if (record.form != Ranking::Form::Sort) check_top_k(work, record);
    const Ranked user = claim_ranking(work, record);
    std::vector<machine::TouchedBytes> reads;
    std::vector<machine::TouchedBytes> writes;
    add_region(reads, user.src, "src");
    add_region(reads, user.src_indices, "srcIndex");
    add_region(reads, user.finished, "finish");
    add_region(writes, user.dst, "dstValue");
    add_region(writes, user.dst_indices, "dstIndex");
    const auto trace = [&](machine::Flow& flow) {
        for (const machine::TouchedBytes& result : writes) {
            for (const machine::TouchedBytes& source : reads) {
                // Indices decide nothing about the values.
                if (&result == &writes.front() && &source != &reads.front()) continue;
                for (uint32_t row = 0; row < result.count; ++row)
                    flow.derived(result.piece(row), result.bytes, source.piece(row % source.count), source.bytes);
            }
        }
    };
    // Assumed: Sort32, and then passes that merge four ways.
    const uint64_t passes = 1 + (std::bit_width(steps_in(user.src.pitch, kRun) - 1) + 1) / 2;
    work.operate(reads, writes, machine::work::SortedRecords{passes * user.src.count * user.src.pitch}, trace,
                 [&] { rank_rows(record, user); });
    work.memory().keep_apart(InPlace::Survived);
    // Documented: a whole row is sorted, as pairs.
    work.memory().take_temporaries({user.src.count == 0 ? 0 : uint64_t{user.src.pitch} * kPairBytes});
}

}  // namespace toprope::abi
