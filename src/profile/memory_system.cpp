#include "profile/memory_system.h"

#include <algorithm>
#include <bit>

namespace toprope::profile {

// Measured in the vendor's samples: a row that starts off its natural boundary costs about one line more.
uint64_t misaligned_bytes(const Timing& timing, const Transfer& transfer) {
    const uint32_t boundary = std::min(timing.line_bytes, std::bit_floor(transfer.bytes));
    const bool is_aligned = ((transfer.address | (transfer.rows > 1 ? transfer.pitch : 0)) & (boundary - 1)) == 0;
    return is_aligned ? 0 : uint64_t{boundary} * transfer.rows;
}

double pipe_cycles(const Timing& timing, const Transfer& transfer, double missed, double rivals) {
    const auto mix = [&](double in_l2, double in_memory) { return in_l2 + missed * (in_memory - in_l2); };
    const double streaming =
        static_cast<double>(transfer.bytes) * mix(1 / timing.l2_bytes_per_cycle, 1 / timing.memory_bytes_per_cycle);
    const double row =
        std::max(streaming, mix(timing.l2_burst_cycles, timing.memory_burst_cycles)) + rivals * timing.rival_cycles;
    return std::max(timing.copy_start_cycles, row * transfer.rows);
}

L2Cache::L2Cache(const Timing& timing, const Chip& chip)
    : timing_(timing),
      capacity_lines_(static_cast<uint32_t>(static_cast<double>(chip.l2_bytes) * timing.l2_usable / kLineBytes)) {}

// Documented: requests to one line are served one after another.
uint32_t L2Cache::count_rivals(const Transfer& transfer, uint32_t core, double start) {
    constexpr size_t kMostReadings = 4096;
    if (transfer.stores || transfer.rows == 1) return 0;
    if (readings_.size() > kMostReadings)
        std::erase_if(readings_, [&](const auto& entry) { return entry.second.until < start; });
    Reading& reading = readings_[transfer.address];
    reading.rivals = start < reading.until && core != reading.last_core ? reading.rivals + 1 : 0;
    reading.last_core = core;
    reading.until = start + pipe_cycles(timing_, transfer, 0, reading.rivals);
    return reading.rivals;
}

Lookup L2Cache::look_up(const Transfer& transfer, const GlobalBuffer& buffer, uint32_t core, double start) {
    std::vector<uint32_t>& ages = ages_[buffer.address];
    const uint64_t offset = transfer.address - buffer.address;
    const uint64_t end = offset + (transfer.rows - 1) * transfer.pitch + transfer.bytes;
    if (ages.size() <= end / kLineBytes) ages.resize(std::min(buffer.bytes + kLineBytes, 2 * end) / kLineBytes + 1);
    uint32_t lines = 0;
    uint32_t absent = 0;
    for (uint32_t row = 0; row < transfer.rows; ++row) {
        const uint64_t begin = offset + row * transfer.pitch;
        for (uint64_t line = begin / kLineBytes; line * kLineBytes < begin + transfer.bytes; ++line) {
            const bool is_present = ages[line] != 0 && brought_in_ - ages[line] < capacity_lines_;
            ++lines;
            absent += is_present ? 0 : 1;
            if (is_present || !transfer.bypasses_l2) ages[line] = brought_in_;
        }
    }
    Lookup lookup{.rivals = count_rivals(transfer, core, start)};
    if (transfer.bypasses_l2) {
        lookup.missed = static_cast<float>(absent) / static_cast<float>(lines);
        lookup.memory_bytes = lookup.missed * static_cast<float>(transfer.bytes) * static_cast<float>(transfer.rows);
        return lookup;
    }
    // A full cache evicts a line for each new one, as likely to be a written one as any line so far.
    const double written_back = brought_in_ > capacity_lines_ ? static_cast<double>(written_lines_) / brought_in_ : 0;
    lookup.missed = transfer.stores ? 0 : static_cast<float>(absent) / static_cast<float>(lines);
    lookup.memory_bytes =
        static_cast<float>(((transfer.stores ? 0 : 1) + written_back * timing_.write_back_cost) * absent * kLineBytes);
    brought_in_ += absent;
    written_lines_ += transfer.stores ? absent : 0;
    return lookup;
}

}  // namespace toprope::profile
