// Slice copies, BilinearInterpolation and fills of global memory.
#include "toprope/abi/utilities.h"

#include <cstring>
#include <vector>

#include "highlevel/call_memory.h"
#include "highlevel/tensors.h"
#include "machine/gate/client.h"

namespace toprope::abi {
namespace {

// Where one side's rows start, and how the bursts lie in each.
struct SliceRows {
    std::vector<uint64_t> starts;  // bytes
    uint32_t bursts;
    uint64_t gap_bytes;
};

template <class... Arguments>
void require(bool holds, Site site, fmt::format_string<Arguments...> problem, Arguments&&... arguments) {
    if (!holds) refuse(fmt::format(problem, std::forward<Arguments>(arguments)...).c_str(), site);
}

SliceRows rows_of(const SliceCopy& copy, const Slice* slices, const char* side) {
    constexpr size_t kMostRows = size_t{1} << 16U;  // far more than UB holds
    SliceRows rows{{uint64_t{slices[0].first} * copy.element_bytes}, 0, uint64_t{slices[0].gap} * copy.element_bytes};
    uint64_t pitch = copy.element_bytes;
    for (uint32_t dimension = 0; dimension < copy.dimensions; ++dimension) {
        const Slice& slice = slices[dimension];
        require(slice.first <= slice.last &&
                    (slice.last <= slice.extent || (slice.extent == 0 && dimension + 1 == copy.dimensions)),
                copy.site, "DataCopy's {}SliceInfo[{}] runs from {} to {}, and its shapeValue is {}", side, dimension,
                slice.first, slice.last, slice.extent);
        require(dimension == 0 ? slice.burst_blocks != 0 : slice.burst_blocks == 1, copy.site,
                "DataCopy's {}SliceInfo[{}] has a burstLen of {}; the first takes 1 or more, and the others 1", side,
                dimension, slice.burst_blocks);
        const uint64_t burst = dimension == 0 ? uint64_t{slice.burst_blocks} * kBlockBytes / copy.element_bytes : 1;
        const uint64_t covered = uint64_t{slice.last} - slice.first + 1 + slice.gap;
        const uint64_t count = covered / (burst + slice.gap);
        if (dimension == 0) {
            require(covered % (burst + slice.gap) == 0, copy.site,
                    "DataCopy's {}SliceInfo[0] ends at element {}, which is not the end of a burst of {} elements",
                    side, slice.last, burst);
            rows.bursts = static_cast<uint32_t>(count);
        } else {
            const size_t inner = rows.starts.size();
            require(inner * count <= kMostRows, copy.site, "DataCopy's {}SliceInfo has more rows than UB could hold",
                    side);
            for (uint64_t& start : rows.starts) start += slice.first * pitch;
            for (size_t i = inner; i < inner * count; ++i)
                rows.starts.push_back(rows.starts[i - inner] + (1 + uint64_t{slice.gap}) * pitch);
        }
        pitch *= slice.extent;
    }
    return rows;
}

}  // namespace

void copy_slices(const SliceCopy& copy) {
    require(copy.dimensions >= 1 && copy.dimensions <= kMostSliceDimensions, copy.site,
            "DataCopy is given a dimValue of {}, and takes 1 to {}", copy.dimensions, kMostSliceDimensions);
    const SliceRows to = rows_of(copy, copy.dst_slices, "dst");
    const SliceRows from = rows_of(copy, copy.src_slices, "src");
    const uint64_t burst_bytes = uint64_t{copy.src_slices[0].burst_blocks} * kBlockBytes;
    const size_t bursts = from.starts.size() * from.bursts;
    require(
        copy.dst_slices[0].burst_blocks == copy.src_slices[0].burst_blocks && to.starts.size() * to.bursts == bursts,
        copy.site, "DataCopy's slices differ: {} bursts of {} blocks in src, and {} of {} in dst", bursts,
        copy.src_slices[0].burst_blocks, to.starts.size() * to.bursts, copy.dst_slices[0].burst_blocks);
    const bool loads = copy.route == Route::GlobalToLocal;
    // One instruction takes a whole row if both sides have the same rows and UB's gap is whole blocks.
    const bool by_rows = to.bursts == from.bursts && (loads ? to : from).gap_bytes % kBlockBytes == 0;
    const auto burst_at = [&](const Ref& ref, const SliceRows& rows, size_t index) {
        return Ref{ref.data + rows.starts[index / rows.bursts] + index % rows.bursts * (burst_bytes + rows.gap_bytes),
                   ref.owner};
    };
    const uint32_t step = by_rows ? from.bursts : 1;
    for (size_t index = 0; index < bursts; index += step) {
        execute(CopyInstruction{"DataCopy", copy.site, copy.route, CopyInstruction::Form::Padded,
                                static_cast<uint8_t>(copy.element_bytes), burst_at(copy.dst, to, index),
                                burst_at(copy.src, from, index), step, burst_bytes,
                                static_cast<uint32_t>(from.gap_bytes / (loads ? 1 : kBlockBytes)),
                                static_cast<uint32_t>(to.gap_bytes / (loads ? kBlockBytes : 1))});
    }
}

// Documented: each product is rounded to half, and the terms are added in order.
void interpolate(const Interpolation& interpolation) {
    using namespace AscendC;
    constexpr uint32_t kBlocks = kRepeatBytes / kBlockBytes;
    constexpr int32_t kLanes = kRepeatBytes / sizeof(half);
    constexpr int32_t kBlockLanes = kBlockBytes / sizeof(half);
    library::Scope scope(interpolation.call);
    if (!scope.has_vector_unit()) return;
    library::CallMemory(interpolation.call).take_temporaries();
    scope.require(interpolation.terms != 0 && interpolation.rows != 0, "takes an hRepeat and a vRepeat of 1 to 255");
    scope.require(interpolation.row_elements >= kLanes || interpolation.rows == 1,
                  "is given a vROffset of {}, and takes 128 or more", interpolation.row_elements);
    const auto weights = library::typed<half>(interpolation.weights);
    const auto sum = scope.temporary<half>(kLanes);
    const auto next = scope.temporary<half>(kLanes);
    for (uint32_t row = 0, index = 0; row < interpolation.rows; ++row) {
        for (uint32_t term = 0; term < interpolation.terms; ++term, ++index) {
            const auto& product = term == 0 ? sum : next;
            Gatherb(product, library::typed<half>(interpolation.values),
                    library::typed<uint32_t>(interpolation.offsets)[index * kBlocks], 1, {});
            if (!interpolation.weighs_blocks) Muls(product, product, weights.GetValue(index), kLanes);
            for (uint32_t block = 0; interpolation.weighs_blocks && block < kBlocks; ++block)
                Muls(product[block * kBlockLanes], product[block * kBlockLanes],
                     weights.GetValue(index * kBlocks + block), kBlockLanes);
            if (term != 0) Add(sum, sum, next, kLanes);
        }
        issue({interpolation.call.name, interpolation.call.site, VectorOp::Copy}, interpolation.lanes,
              operand(library::typed<half>(interpolation.dst)[row * interpolation.row_elements],
                      interpolation.dst_block_stride),
              operand(sum));
    }
}

void fill_global(const char* name, const Ref& dst, uint64_t count, uint64_t element, uint32_t element_bytes,
                 Site site) {
    // Assumed from the vendor's split-K sample, which builds and runs: a cube core skips it even in a cube kernel.
    namespace client = machine::client;
    if (const client::CoreFacts core = client::this_core(site); core.kind == CoreKind::Cube && !core.is_mixed) {
        return client::warn(
            Kind::BadParameter, site,
            [&] { return std::string(name) + " does nothing in a kernel without vector cores"; },
            "clear the memory with aclrtMemset before the launch");
    }
    if (!client::can_issue(CoreKind::Vector, Pipe::MTE3, name, site) || count == 0) return;
    const uint64_t bytes = count * element_bytes;
    machine::TouchedBytes written{
        .ref = dst, .space = Space::Global, .role = "its tensor", .bytes = bytes, .alignment = 1};
    client::check_bounds(written, "writes", name, site);
    std::vector<char> values(bytes);
    for (uint64_t at = 0; at < bytes; at += element_bytes) std::memcpy(&values[at], &element, element_bytes);
    // Assumed: it waits for every pipe before and after, since its temporaries are the user's unclaimed UB.
    pipe_barrier(Pipe::All, site);
    written.values = values.data();
    client::perform({name, site, Pipe::MTE3, {}, {&written, 1}}, [&] { std::memcpy(dst.data, values.data(), bytes); });
    pipe_barrier(Pipe::All, site);
}

}  // namespace toprope::abi
