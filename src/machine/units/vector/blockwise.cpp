// Instructions in which a lane's result depends on its place within its block.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "machine/units/vector/decode.h"

namespace toprope::machine {
namespace {

using abi::kBlockBytes;

// The active lanes `first` to `end` of one block.
struct BlockRun {
    char* dst;
    const char* src;
    uint32_t first;
    uint32_t end;
};

// Both operands have the source's lanes, so that their blocks pair up.
std::vector<BlockRun> block_runs(Core& core, const VectorInstruction& instruction) {
    const uint32_t bits = abi::bits_of(instruction.src0.type);
    const uint32_t per_block = Footprint::kBlockBits / bits;
    const Lanes lanes = resolve_lanes(core, instruction, bits);
    if (lanes.repeats == 0) return {};
    abi::VectorOperand widened = instruction.dst;
    widened.type = instruction.src0.type;
    Footprint dst = strided(instruction, widened, lanes);
    Footprint src = strided(instruction, instruction.src0, lanes);
    check_operand(core, instruction, dst, "writes", "dst");
    check_operand(core, instruction, src, "reads", "src");
    std::vector<BlockRun> runs;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        for (uint32_t lane = 0; lane < lanes.width; lane += per_block) {
            for_each_lane_run(lanes.of(repeat) >> lane & first_lanes(per_block), [&](uint32_t first, uint32_t end) {
                runs.push_back({dst.ref->data + dst.bit_offset(repeat, lane) / 8,
                                src.ref->data + src.bit_offset(repeat, lane) / 8, first, end});
            });
        }
    }
    return runs;
}

TouchedBytes part_of(const abi::Ref& operand, const char* role, const char* begin, uint64_t bytes) {
    return {.ref = {operand.data + (begin - operand.data), operand.owner},
            .space = abi::Space::UB,
            .role = role,
            .bytes = bytes,
            .alignment = 1};
}

// Each write derives from the read in the same place.
void perform_paired(Core& core, const VectorInstruction& instruction, std::span<TouchedBytes> reads,
                    std::span<TouchedBytes> writes, FunctionRef<void()> effect) {
    const auto trace = [&](Flow& flow) {
        for (size_t i = 0; i < writes.size(); ++i)
            flow.derived(writes[i].ref.data, writes[i].bytes, reads[i].ref.data, reads[i].bytes);
    };
    constexpr size_t kBlocksPerRepeat = abi::kRepeatBytes / kBlockBytes;
    const work::Repeats repeats{(writes.size() + kBlocksPerRepeat - 1) / kBlocksPerRepeat};
    perform(core, {instruction.name, instruction.site, abi::Pipe::V, reads, writes, repeats, trace}, effect);
}

// Documented: the scale keeps 10 fraction bits, the offset has 9 bits, and the result saturates.
// Assumed: the product is rounded to even, and saturates at 9 bits before the offset is added.
char dequantized(int16_t value, uint64_t parameters) {
    const auto scale = std::bit_cast<float>(static_cast<uint32_t>(parameters) & 0xFFFFE000U);
    const int64_t offset = static_cast<int64_t>(parameters << 18U) >> 55;
    const bool is_signed = (parameters >> 46U & 1U) != 0;
    const float product = std::nearbyint(static_cast<float>(value) * scale);
    const int64_t sum = (std::isnan(product) ? 0 : static_cast<int64_t>(std::clamp(product, -256.0F, 255.0F))) + offset;
    return static_cast<char>(std::clamp<int64_t>(sum, is_signed ? INT8_MIN : 0, is_signed ? INT8_MAX : UINT8_MAX));
}

}  // namespace

void run_dequantize(Core& core, const VectorInstruction& instruction) {
    constexpr uint32_t kLanes = kBlockBytes / sizeof(int16_t);
    const std::vector<BlockRun> runs = block_runs(core, instruction);
    if (runs.empty()) return;
    const uint32_t half = instruction.options.has(abi::VectorOptions::kFillsUpperHalf) ? kLanes : 0;
    std::vector<TouchedBytes> reads;
    std::vector<TouchedBytes> writes;
    for (const BlockRun& run : runs) {
        reads.push_back(part_of(instruction.src0.ref, "src", run.src + run.first * sizeof(int16_t),
                                (run.end - run.first) * sizeof(int16_t)));
        writes.push_back(part_of(instruction.dst.ref, "dst", run.dst + half + run.first, run.end - run.first));
    }
    std::array<uint64_t, kLanes> parameters{};
    parameters.fill(core.registers[abi::Register::DequantScale]);
    const bool has_table = instruction.options.has(abi::VectorOptions::kUsesTable);
    if (has_table) {
        constexpr uint64_t kBlockNumber = 0x3FFF;
        char* const table = core.local.ub + (parameters[0] & kBlockNumber) * kBlockBytes;
        reads.push_back({abi::Ref::local(table, sizeof parameters), abi::Space::UB,
                         "the tensor that SetDeqScale was given", sizeof parameters});
    }
    perform_paired(core, instruction, reads, writes, [&] {
        if (has_table) std::memcpy(parameters.data(), reads.back().ref.data, sizeof parameters);
        for (const BlockRun& run : runs) {
            std::array<int16_t, kLanes> values{};
            std::memcpy(values.data(), run.src, run.end * sizeof(int16_t));
            for (uint32_t lane = run.first; lane < run.end; ++lane)
                run.dst[half + lane] = dequantized(values[lane], parameters[lane]);
        }
    });
}

// Documented: whole blocks are read, whatever the mask. A block repeats its edge, is mirrored, or is mirrored about
// its edge element, which leaves a zero at the far end.
void run_block_padding(Core& core, const VectorInstruction& instruction) {
    check_range(core, instruction, "padMode", instruction.options.pad_mode, 0, 2);
    const std::vector<BlockRun> runs = block_runs(core, instruction);
    if (runs.empty()) return;
    const size_t bytes = abi::bits_of(instruction.src0.type) / 8;
    const size_t last = kBlockBytes / bytes - 1;
    const bool is_right = instruction.options.has(abi::VectorOptions::kPadsRight);
    std::vector<TouchedBytes> reads;
    std::vector<TouchedBytes> writes;
    for (const BlockRun& run : runs) {
        reads.push_back(part_of(instruction.src0.ref, "src", run.src, kBlockBytes));
        writes.push_back(
            part_of(instruction.dst.ref, "dst", run.dst + run.first * bytes, (run.end - run.first) * bytes));
    }
    perform_paired(core, instruction, reads, writes, [&] {
        for (const BlockRun& run : runs) {
            std::array<char, size_t{3} * kBlockBytes> framed{};  // zeros on either side
            std::memcpy(&framed[kBlockBytes], run.src, kBlockBytes);
            for (size_t lane = run.first; lane < run.end; ++lane) {
                size_t from = kBlockBytes + (instruction.options.pad_mode != 0 ? last - lane
                                             : is_right                        ? last
                                                                               : 0) *
                                                bytes;
                if (instruction.options.pad_mode == 2) from = is_right ? from - bytes : from + bytes;
                std::memcpy(run.dst + lane * bytes, &framed[from], bytes);
            }
        }
    });
}

}  // namespace toprope::machine
