// The copy that walks up to five dimensions, each with strides and padding of its own.
#include <fmt/format.h>

#include <cstring>
#include <vector>

#include "machine/units/vector/decode.h"
#include "toprope/abi/by_registers.h"

namespace toprope::abi {
namespace {

using machine::Core;
using machine::TouchedBytes;

struct Walk {
    uint64_t count;
    uint64_t pitch;  // bytes
};

// The fewest regions that cover exactly the elements which the walks reach.
std::vector<TouchedBytes> regions_of(TouchedBytes whole, std::vector<Walk> walks) {
    std::erase_if(walks, [](const Walk& walk) { return walk.count == 1 || walk.pitch == 0; });
    std::ranges::sort(walks, {}, &Walk::pitch);
    auto walk = walks.begin();
    for (; walk != walks.end() && walk->pitch <= whole.bytes; ++walk) whole.bytes += (walk->count - 1) * walk->pitch;
    if (walk != walks.end()) {
        whole.count = static_cast<uint32_t>(walk->count);
        whole.pitch = (walk++)->pitch;
    }
    std::vector<TouchedBytes> regions{whole};
    for (; walk != walks.end(); ++walk) {
        const size_t inner = regions.size();
        for (size_t index = inner; index < inner * walk->count; ++index) {
            regions.push_back(regions[index - inner]);
            regions.back().ref.data += walk->pitch;
            regions.back().alignment = 1;
        }
    }
    return regions;
}

uint64_t padded_size(const CopyDimension& dimension) {
    return uint64_t{dimension.left_pad} + dimension.size + dimension.right_pad;
}

// Calls visit(dst, src) for each element, with a null `src` for one of constant padding.
template <class Visit>
void for_each_element(const DimensionCopy& copy, uint32_t rank, char* dst, const char* src, Visit& visit) {
    if (rank == 0) return visit(dst, src);
    const CopyDimension& dimension = copy.dimensions[rank - 1];
    for (uint64_t at = 0; at < padded_size(dimension); ++at) {
        const uint64_t nearest = std::clamp<uint64_t>(at, dimension.left_pad, dimension.left_pad + dimension.size - 1);
        const bool has_source = src != nullptr && (nearest == at || copy.pads_with_nearest);
        const uint64_t offset = (nearest - dimension.left_pad) * dimension.src_stride * copy.element_bytes;
        for_each_element(copy, rank - 1, dst + at * dimension.dst_stride * copy.element_bytes,
                         has_source ? src + offset : nullptr, visit);
    }
}

void check_dimensions(Core& core, const DimensionCopy& copy) {
    constexpr int64_t kMost = (1 << 20) - 1;
    uint64_t bytes = copy.element_bytes;
    for (const CopyDimension& dimension : copy.dimensions) {
        machine::check_range(core, copy, "loopSize", dimension.size, 1, kMost);
        machine::check_range(core, copy, "loopDstStride", static_cast<int64_t>(dimension.dst_stride), 0, kMost);
        machine::check_range(core, copy, "loopSrcStride", static_cast<int64_t>(dimension.src_stride), 0,
                             (int64_t{1} << 40) - 1);
        machine::check_range(core, copy, "padding", std::max(dimension.left_pad, dimension.right_pad), 0, UINT8_MAX);
        bytes *= padded_size(dimension);
        if (bytes <= core.local.ub_bytes) continue;
        machine::fault(
            core, Kind::OutOfBounds, copy.site,
            fmt::format("{}'s dimensions hold more than the {} bytes of UB", copy.name, core.local.ub_bytes));
    }
}

}  // namespace

void execute(TOPROPE_BORROWED const DimensionCopy& copy) {
    Core* const core = machine::issue_on(CoreKind::Vector, Pipe::MTE2, copy.name, copy.site, copy);
    if (core == nullptr) return;
    check_dimensions(*core, copy);
    const size_t width = copy.element_bytes;
    std::vector<Walk> sources;
    std::vector<Walk> destinations;
    for (const CopyDimension& dimension : copy.dimensions) {
        sources.push_back({dimension.size, dimension.src_stride * width});
        destinations.push_back({padded_size(dimension), dimension.dst_stride * width});
    }
    std::vector<TouchedBytes> reads = regions_of(
        {.ref = copy.src, .space = Space::Global, .role = "its source", .bytes = width, .alignment = 1}, sources);
    std::vector<TouchedBytes> writes = regions_of({copy.dst, Space::UB, "its destination", width}, destinations);
    const auto each = [&](auto visit) {
        for_each_element(copy, kMostCopyDimensions, copy.dst.data, copy.src.data, visit);
    };
    const auto trace = [&](machine::Flow& flow) {
        each([&](const char* dst, const char* src) {
            if (src != nullptr) flow.moved(dst, src, width);
        });
    };
    machine::perform(
        *core,
        {.name = copy.name, .site = copy.site, .pipe = Pipe::MTE2, .reads = reads, .writes = writes, .trace = trace},
        [&] {
            each([&](char* dst, const char* src) {
                std::memcpy(dst, src != nullptr ? static_cast<const void*>(src) : &copy.pad_value, width);
            });
        });
}

}  // namespace toprope::abi
