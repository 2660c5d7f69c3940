// Between L0C and UB on a core with both units. The vector unit moves the results, and converts them on the way.
#include <cstring>

#include "machine/units/cube/unit.h"
#include "toprope/cube/combined.h"

namespace toprope::abi {
namespace {

using AscendC::BlockMode;
using AscendC::DeqScale;

template <class To, class From, class Convert>
void convert_all(char* dst, const char* src, uint64_t count, Convert convert) {
    for (uint64_t index = 0; index < count; ++index) {
        From value;
        std::memcpy(&value, src + index * sizeof value, sizeof value);
        const auto result = static_cast<To>(convert(value));
        std::memcpy(dst + index * sizeof result, &result, sizeof result);
    }
}

void convert(const ResultCopy& copy, char* dst, const char* src, uint64_t count) {
    const auto rectified = [&](auto value) { return copy.enhanced.isRelu && value < 0 ? decltype(value){0} : value; };
    const auto scaled = [&](int32_t value) {
        const uint64_t bits = copy.enhanced.deqValue;
        const float factor = copy.enhanced.deqScale == DeqScale::DEQ ? static_cast<float>(from_bits<half>(bits))
                                                                     : from_bits<float>(bits);
        return rectified(static_cast<float>(value) * factor);
    };
    if (copy.src.type == Type::F32 && copy.dst.type == Type::F32)
        return convert_all<float, float>(dst, src, count, rectified);
    if (copy.src.type == Type::F32) return convert_all<half, float>(dst, src, count, rectified);
    if (copy.dst.type == Type::I32) return convert_all<int32_t, int32_t>(dst, src, count, rectified);
    convert_all<half, int32_t>(dst, src, count, scaled);
}

bool is_implemented(const ResultCopy& copy) {
    constexpr uint64_t kShiftsFirst = uint64_t{1} << 36U;
    const DeqScale scale = copy.enhanced.deqScale;
    if (copy.src.type == Type::I32 && copy.dst.type == Type::F16)
        return scale == DeqScale::DEQ || (scale == DeqScale::DEQ16 && copy.enhanced.deqValue < kShiftsFirst);
    return scale == DeqScale::DEQ_NONE &&
           (copy.src.type == Type::F32 ? contains(kFloats, copy.dst.type)
                                       : copy.src.type == Type::I32 && copy.dst.type == Type::I32);
}

}  // namespace

void copy_results(const ResultCopy& copy) {
    const auto [name, site, unused] = copy.call;
    if (machine::issue_on(CoreKind::Vector, Pipe::V, name, site) == nullptr) return;
    machine::Core& core = machine::core_at(site);
    const BlockMode mode = copy.enhanced.blockMode;
    if (mode != BlockMode::BLOCK_MODE_MATRIX && mode != BlockMode::BLOCK_MODE_VECTOR)
        machine::Refusals(core, name, site).refuse("from CO1 takes BLOCK_MODE_MATRIX or BLOCK_MODE_VECTOR");
    if (!is_implemented(copy)) unimplemented("this conversion on the way from CO1", site);

    // Documented: a length counts fractals or their first rows; a gap counts fractals in L0C and blocks in UB.
    const AscendC::DataCopyParams& blocks = copy.blocks;
    const uint64_t elements = mode == BlockMode::BLOCK_MODE_MATRIX ? kFractalLines * kFractalLines : kFractalLines;
    const uint64_t dst_unit = elements * bits_of(copy.dst.type) / 8;
    const uint64_t burst_bytes = blocks.blockLen * dst_unit;
    std::vector<machine::TouchedBytes> reads;
    reads.reserve(blocks.blockCount);
    for (uint64_t burst = 0; burst < blocks.blockCount; ++burst) {
        const uint64_t first = burst * (blocks.blockLen + blocks.srcStride) * machine::kResultFractalBytes;
        reads.push_back({machine::advanced(copy.src.span.ref, first), Space::L0C, "its source",
                         elements * sizeof(float), blocks.blockLen, machine::kResultFractalBytes});
    }
    machine::TouchedBytes dst{copy.dst.span.ref, Space::UB,
                              "its destination", burst_bytes,
                              blocks.blockCount, burst_bytes + uint64_t{blocks.dstStride} * kBlockBytes};
    const auto for_each_unit = [&](const auto& visit) {
        for (uint32_t burst = 0; burst < dst.count; ++burst) {
            for (uint32_t unit = 0; unit < blocks.blockLen; ++unit)
                visit(dst.piece(burst) + unit * dst_unit, reads[burst].piece(unit));
        }
    };
    const auto trace = [&](machine::Flow& flow) {
        for_each_unit([&](const char* to, const char* from) {
            for (uint64_t index = 0; index < elements; ++index)
                flow.derived(to + index * dst_unit / elements, dst_unit / elements, from + index * sizeof(float),
                             sizeof(float));
        });
    };
    machine::perform(core,
                     {.name = name, .site = site, .pipe = Pipe::V, .reads = reads, .writes = {&dst, 1}, .trace = trace},
                     [&] { for_each_unit([&](char* to, const char* from) { convert(copy, to, from, elements); }); });
}

void broadcast_to_results(const ResultCopy& copy) {
    const auto [name, site, unused] = copy.call;
    if (machine::issue_on(CoreKind::Vector, Pipe::V, name, site) == nullptr) return;
    machine::Core& core = machine::core_at(site);
    const AscendC::DataCopyParams& blocks = copy.blocks;
    if (blocks.blockCount == 0 || blocks.blockLen == 0)
        machine::Refusals(core, name, site).refuse("takes a blockCount and a blockLen from 1 to 255");

    // Documented: a length counts rows of 16 elements; a gap counts blocks in UB and fractals in L0C.
    constexpr uint64_t kRowBytes = kFractalLines * sizeof(float);
    const uint64_t read_bytes = blocks.blockLen * kRowBytes;
    const uint64_t written_bytes = read_bytes * kFractalLines;
    machine::TouchedBytes src{copy.src.span.ref, Space::UB,
                              "its source",      read_bytes,
                              blocks.blockCount, read_bytes + uint64_t{blocks.srcStride} * kBlockBytes};
    machine::TouchedBytes dst{
        copy.dst.span.ref, Space::L0C,
        "its destination", written_bytes,
        blocks.blockCount, written_bytes + uint64_t{blocks.dstStride} * machine::kResultFractalBytes};
    const auto for_each_row = [&](const auto& visit) {
        for (uint32_t burst = 0; burst < blocks.blockCount; ++burst) {
            for (uint64_t row = 0; row < written_bytes / kRowBytes; ++row)
                visit(dst.piece(burst) + row * kRowBytes, src.piece(burst) + row / kFractalLines * kRowBytes);
        }
    };
    const auto trace = [&](machine::Flow& flow) {
        for_each_row([&](const char* to, const char* from) { flow.moved(to, from, kRowBytes); });
    };
    machine::perform(
        core, {.name = name, .site = site, .pipe = Pipe::V, .reads = {&src, 1}, .writes = {&dst, 1}, .trace = trace},
        [&] { for_each_row([](char* to, const char* from) { std::memcpy(to, from, kRowBytes); }); });
}

}  // namespace toprope::abi
