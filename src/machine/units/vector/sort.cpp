// Sorting and merging. Documented: scores descend, and of equal ones the earlier comes first.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "machine/report.h"
#include "machine/units/vector/decode.h"
#include "toprope/abi/rearrange.h"

namespace toprope::machine {
namespace {

using abi::kMergeWays;
using abi::Pipe;
using abi::SortRecord;
using abi::Space;

constexpr uint32_t kPairBytes = 8;
constexpr uint32_t kPairsPerRepeat = 32;
constexpr uint32_t kProposalFields = 8;
constexpr uint32_t kScoreField = 4;
constexpr uint32_t kLastField = 5;
constexpr uint32_t kProposalsPerRepeat = 16;
constexpr uint32_t kLongestQueue = 4095;

struct Records {
    uint32_t score_bytes;
    uint32_t bytes;
    uint32_t score_offset;

    Records(SortRecord record, abi::Type type)
        : score_bytes(abi::bits_of(type) / 8),
          bytes(record == SortRecord::Proposal ? kProposalFields * score_bytes : kPairBytes),
          score_offset(record == SortRecord::Proposal ? kScoreField * score_bytes : 0) {}

    // Ascends as the score descends. Assumed: a NaN is above everything, and the two zeros are equal.
    uint32_t rank(const char* score) const {
        uint32_t bits = 0;
        if (score_bytes == 2)
            std::memcpy(&bits, score, 2);
        else
            std::memcpy(&bits, score, 4);
        const uint32_t sign = 1U << (score_bytes * 8 - 1);
        const uint32_t magnitude = bits & ~sign;
        if (magnitude > (score_bytes == 2 ? 0x7C00U : 0x7F800000U)) return 0;
        return (bits & sign) != 0 ? sign + magnitude : sign - magnitude;
    }
};

// The index of the source record behind each result. No fiber switch comes between its uses.
std::vector<uint32_t>& fresh_order() {
    thread_local std::vector<uint32_t> order;
    order.clear();
    return order;
}

void sort_pairs(const abi::SortInstruction& sort, const Records& records, std::span<const uint32_t> order, char* out) {
    for (const uint32_t from : order) {
        uint32_t score = 0;  // assumed for the two bytes that follow a half
        std::memcpy(&score, sort.src.data + size_t{from} * records.score_bytes, records.score_bytes);
        std::memcpy(out, &score, sizeof score);
        std::memcpy(out + sizeof score, sort.indices.data + size_t{from} * sizeof(uint32_t), sizeof(uint32_t));
        out += kPairBytes;
    }
}

void run_sort(Core& core, const abi::SortInstruction& sort) {
    check_range(core, sort, "repeatTime", sort.repeats, 0, UINT8_MAX);
    const Records records(sort.record, sort.type);
    const bool has_indices = sort.record == SortRecord::ScoreIndex;
    const size_t group = has_indices ? kPairsPerRepeat : kProposalsPerRepeat;
    const size_t pitch = has_indices ? records.score_bytes : records.bytes;
    const size_t count = group * static_cast<size_t>(sort.repeats);
    if (count == 0) return;
    std::array reads = {TouchedBytes{sort.src, Space::UB, has_indices ? "src0" : "src", count * pitch},
                        TouchedBytes{sort.indices, Space::UB, "src1", has_indices ? count * sizeof(uint32_t) : 0}};
    TouchedBytes written{sort.dst, Space::UB, "dst", count * records.bytes};
    check_local(core, sort.src, reads[0].bytes, abi::kBlockBytes, {sort.name, sort.site, "reads", reads[0].role});

    std::vector<uint32_t>& order = fresh_order();
    for (size_t first = 0; first < count; first += group) {
        std::array<uint64_t, kPairsPerRepeat> keys;
        for (size_t i = 0; i < group; ++i)
            keys[i] =
                uint64_t{records.rank(sort.src.data + (first + i) * pitch + records.score_offset)} << 32U | (first + i);
        std::sort(keys.begin(), keys.begin() + group);
        for (size_t i = 0; i < group; ++i) order.push_back(static_cast<uint32_t>(keys[i]));
    }
    const auto trace = [&](Flow& flow) {
        for (size_t i = 0; i < count; ++i) {
            const char* const record = sort.dst.data + i * records.bytes;
            flow.derived(sort.dst.data + i / group * group * records.bytes, group * records.bytes,
                         sort.src.data + i * pitch + records.score_offset, records.score_bytes);
            if (has_indices)
                flow.moved(record + sizeof(uint32_t), sort.indices.data + order[i] * sizeof(uint32_t),
                           sizeof(uint32_t));
            else
                flow.moved(record, sort.src.data + order[i] * pitch, pitch);
        }
    };
    perform(core, {sort.name, sort.site, Pipe::V, reads, {&written, 1}, work::SortedRecords{count}, trace}, [&] {
        for (size_t first = 0; first < count; first += group) {
            std::array<char, kProposalsPerRepeat * kProposalFields * sizeof(float)> sorted;  // dst may be the source
            if (has_indices) sort_pairs(sort, records, std::span(order).subspan(first, group), sorted.data());
            for (size_t i = 0; !has_indices && i < group; ++i)
                std::memcpy(sorted.data() + i * pitch, sort.src.data + order[first + i] * pitch, pitch);
            std::memcpy(sort.dst.data + first * records.bytes, sorted.data(), group * records.bytes);
        }
    });
}

// Documented: it repeats only over four full queues of one length that follow one another.
uint32_t repeats_of(Core& core, const abi::MergeInstruction& merge, uint32_t record_bytes) {
    if (merge.repeats <= 1) return static_cast<uint32_t>(merge.repeats);
    bool may_repeat = merge.valid_ways == 0b1111 && !merge.stops_when_exhausted;
    for (uint32_t way = 1; may_repeat && way < kMergeWays; ++way) {
        may_repeat = merge.lengths[way] == merge.lengths[0] &&
                     merge.src[way].data == merge.src[way - 1].data + size_t{merge.lengths[0]} * record_bytes;
    }
    if (may_repeat) return static_cast<uint32_t>(merge.repeats);
    carry_on(core, merge.site, [&] {
        return Finding{Kind::BadParameter, place_of(merge.site),
                       fmt::format("{} is given {} repeatTimes and merges only once", merge.name, merge.repeats),
                       "it repeats only over four adjacent queues of one length, with ifExhaustedSuspension off"};
    });
    return 1;
}

// Appends the UB offset of each record that one repeat takes, and returns how many each queue gave.
std::array<uint32_t, kMergeWays> merge_once(const Core& core, const abi::MergeInstruction& merge,
                                            const Records& records, size_t skipped_bytes,
                                            std::vector<uint32_t>& order) {
    constexpr uint64_t kExhausted = UINT64_MAX;
    std::array<uint32_t, kMergeWays> taken{};
    const auto next_of = [&](uint32_t way) {
        return merge.src[way].data + skipped_bytes + size_t{taken[way]} * records.bytes;
    };
    const auto head_of = [&](uint32_t way) {
        return taken[way] == merge.lengths[way]
                   ? kExhausted
                   : uint64_t{records.rank(next_of(way) + records.score_offset)} * kMergeWays + way;
    };
    std::array<uint64_t, kMergeWays> heads{kExhausted, kExhausted, kExhausted, kExhausted};
    bool stops = false;
    for (uint32_t way = 0; (merge.valid_ways >> way) != 0; ++way) {
        heads[way] = head_of(way);
        stops |= merge.stops_when_exhausted && heads[way] == kExhausted;
    }
    while (!stops) {
        const uint64_t best = std::min(std::min(heads[0], heads[1]), std::min(heads[2], heads[3]));
        if (best == kExhausted) break;
        const uint32_t way = best % kMergeWays;
        order.push_back(core.offset_of(next_of(way)));
        ++taken[way];
        heads[way] = head_of(way);
        stops = merge.stops_when_exhausted && heads[way] == kExhausted;
    }
    return taken;
}

void run_merge(Core& core, const abi::MergeInstruction& merge) {
    check_range(core, merge, "repeatTimes", merge.repeats, 0, UINT8_MAX);
    if (merge.valid_ways != 0b11 && merge.valid_ways != 0b111 && merge.valid_ways != 0b1111) {
        fault(core, Kind::BadParameter, merge.site,
              fmt::format("{} is given a validBit of {}, and takes 3, 7 or 15", merge.name, merge.valid_ways));
    }
    const Records records(merge.record, merge.type);
    const uint32_t repeats = repeats_of(core, merge, records.bytes);
    if (repeats == 0) return;
    const size_t repeat_bytes = size_t{kMergeWays} * merge.lengths[0] * records.bytes;
    const auto ways = static_cast<size_t>(std::popcount(merge.valid_ways));
    constexpr std::array kRoles = {"src1", "src2", "src3", "src4"};
    std::array<TouchedBytes, kMergeWays> reads{};
    for (size_t way = 0; way < ways; ++way) {
        check_range(core, merge, "queue length", merge.lengths[way], 0, kLongestQueue);
        reads[way] = {merge.src[way], Space::UB,    kRoles[way],  uint64_t{merge.lengths[way]} * records.bytes,
                      repeats,        repeat_bytes, records.bytes};
        if (reads[way].bytes != 0)
            check_local(core, merge.src[way], reads[way].span_bytes(), records.bytes,
                        {merge.name, merge.site, "reads", kRoles[way]});
    }
    std::vector<uint32_t>& order = fresh_order();
    std::array<uint32_t, kMergeWays> taken{};
    for (uint32_t repeat = 0; repeat < repeats; ++repeat)
        taken = merge_once(core, merge, records, repeat * repeat_bytes, order);

    TouchedBytes written{merge.dst, Space::UB, "dst", order.size() * records.bytes};
    if (merge.record == SortRecord::Proposal) written.alignment = records.bytes;
    const char* const ub = core.local.ub;
    if (std::ranges::any_of(order,
                            [&](uint32_t from) { return from - core.offset_of(merge.dst.data) < written.bytes; })) {
        fault(core, Kind::BadParameter, merge.site, fmt::format("{}'s dst overlaps a queue that it merges", merge.name),
              "merge into another buffer");
    }
    const auto trace = [&](Flow& flow) {
        for (size_t i = 0; i < order.size(); ++i)
            flow.moved(merge.dst.data + i * records.bytes, ub + order[i], records.bytes);
    };
    perform(core,
            {merge.name,
             merge.site,
             Pipe::V,
             std::span(reads).first(ways),
             {&written, 1},
             work::SortedRecords{order.size()},
             trace},
            [&] {
                for (size_t i = 0; i < order.size(); ++i)
                    std::memcpy(merge.dst.data + i * records.bytes, ub + order[i], records.bytes);
            });
    uint64_t& counts = core.registers[abi::Register::MergedCounts];
    counts = 0;
    for (uint32_t way = 0; way < kMergeWays; ++way) counts |= uint64_t{taken[way]} << (16 * way);
}

void run_proposal_field(Core& core, const abi::ProposalFieldInstruction& move) {
    check_range(core, move, "repeatTime", move.repeats, 0, UINT8_MAX);
    check_range(core, move, "modeNumber", move.field, 0, kLastField);
    const uint32_t count = kProposalsPerRepeat * static_cast<uint32_t>(move.repeats);
    if (count == 0) return;
    const uint64_t bytes = move.element_bytes;
    TouchedBytes read{move.src, Space::UB, "src", bytes, count, bytes};
    TouchedBytes written{move.dst, Space::UB, "dst", bytes, count, bytes};
    TouchedBytes& fields = move.extracts ? read : written;
    check_local(core, fields.ref, 0, abi::kBlockBytes,
                {move.name, move.site, move.extracts ? "reads" : "writes", fields.role});
    fields.ref.data += static_cast<uint64_t>(move.field) * bytes;
    fields.pitch = kProposalFields * bytes;
    fields.alignment = move.element_bytes;
    const auto trace = [&](Flow& flow) {
        for (uint32_t i = 0; i < count; ++i) flow.moved(written.piece(i), read.piece(i), bytes);
    };
    perform(core,
            {move.name,
             move.site,
             Pipe::V,
             {&read, 1},
             {&written, 1},
             work::Repeats{static_cast<uint64_t>(move.repeats)},
             trace},
            [&] {
                for (uint32_t i = 0; i < count; ++i) std::memmove(written.piece(i), read.piece(i), bytes);
            });
}

}  // namespace
}  // namespace toprope::machine

namespace toprope::abi {

void execute(TOPROPE_BORROWED const SortInstruction& instruction) {
    machine::on_vector_unit(instruction, machine::run_sort, machine::Delay::Never);
}
void execute(TOPROPE_BORROWED const MergeInstruction& instruction) {
    machine::on_vector_unit(instruction, machine::run_merge, machine::Delay::Never);
}
void execute(TOPROPE_BORROWED const ProposalFieldInstruction& instruction) {
    machine::on_vector_unit(instruction, machine::run_proposal_field, machine::Delay::Freely);
}

}  // namespace toprope::abi
