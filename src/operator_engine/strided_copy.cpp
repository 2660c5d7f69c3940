// The Ascend C kernel that copies between two views, through UB.
#include <algorithm>

#include "operator_engine/executor.h"
#include "runtime/context.h"
#include "toprope/ascendc/basic.h"
#include "toprope/language/launch.h"

namespace toprope::operators {
namespace {

constexpr int64_t kTileBytes = 32768;
constexpr int64_t kBlockBytes = 32;

int64_t pieces_of(int64_t count, int64_t piece) { return (count + piece - 1) / piece; }

// A tile is some rows of one run, or a part of a long run.
struct Tiles {
    explicit Tiles(const StridedCopy& copy)
        : part_bytes(std::min(copy.run_bytes, kTileBytes)),
          parts(pieces_of(copy.run_bytes, part_bytes)),
          rows(kTileBytes / (pieces_of(part_bytes, kBlockBytes) * kBlockBytes)),
          row_groups(pieces_of(copy.rows.size, rows)),
          count(parts * row_groups) {
        for (int64_t i = 0; i < copy.outer_rank; ++i) count *= copy.outer[i].size;
    }

    int64_t part_bytes;
    int64_t parts;
    int64_t rows;
    int64_t row_groups;
    int64_t count;
};

void strided_copy(uint8_t* to, uint8_t* from, StridedCopy copy) {
    using namespace AscendC;  // NOLINT(google-build-using-namespace)
    // It has no raw memory access, so the checker misses none.
    abi::enter_kernel({0, 1}, {.is_instrumented = true}, "strided_copy", Site::here());
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 2, kTileBytes);
    const Tiles tiles(copy);
    const int64_t share = pieces_of(tiles.count, GetBlockNum());
    for (int64_t tile = GetBlockIdx() * share; tile < std::min(tiles.count, (GetBlockIdx() + 1) * share); ++tile) {
        const int64_t start = tile % tiles.parts * tiles.part_bytes;
        const int64_t row = tile / tiles.parts % tiles.row_groups * tiles.rows;
        int64_t to_offset = start + row * copy.rows.to_bytes;
        int64_t from_offset = start + row * copy.rows.from_bytes;
        int64_t rest = tile / tiles.parts / tiles.row_groups;
        for (int64_t i = 0; i < copy.outer_rank; rest /= copy.outer[i++].size) {
            to_offset += rest % copy.outer[i].size * copy.outer[i].to_bytes;
            from_offset += rest % copy.outer[i].size * copy.outer[i].from_bytes;
        }
        const auto bytes = static_cast<uint32_t>(std::min(tiles.part_bytes, copy.run_bytes - start));
        const auto rows = static_cast<uint16_t>(std::min(tiles.rows, copy.rows.size - row));
        const auto gap = [&](int64_t stride) { return static_cast<uint32_t>(rows > 1 ? stride - bytes : 0); };
        GlobalTensor<uint8_t> source;
        GlobalTensor<uint8_t> target;
        source.SetGlobalBuffer(from + from_offset);
        target.SetGlobalBuffer(to + to_offset);
        LocalTensor<uint8_t> local = queue.AllocTensor<uint8_t>();
        DataCopyPad(local, source, DataCopyExtParams(rows, bytes, gap(copy.rows.from_bytes), 0, 0),
                    DataCopyPadExtParams<uint8_t>());
        queue.EnQue(local);
        local = queue.DeQue<uint8_t>();
        DataCopyPad(target, local, DataCopyExtParams(rows, bytes, 0, gap(copy.rows.to_bytes), 0));
        queue.FreeTensor(local);
    }
}

}  // namespace

StridedCopy::StridedCopy(const Tensor& to, const Tensor& from) : run_bytes(ge::GetSizeByDataType(to.type)) {
    if (run_bytes < 0 || run_bytes > ge::kDataTypeSizeBitOffset)
        runtime::refuse(ACLNN_ERR_PARAM_INVALID, "a tensor of {} must be contiguous", type_name(to.type));
    const int64_t element_bytes = run_bytes;
    std::vector<Dim> dims;  // innermost first
    for (size_t i = to.shape.size(); i-- > 0;) {
        const Dim dim{to.shape[i], to.strides[i] * element_bytes, from.strides[i] * element_bytes};
        if (dim.size == 1) continue;
        if (dim.to_bytes == 0) runtime::refuse(ACLNN_ERR_PARAM_INVALID, "the elements of an output overlap");
        if (dims.empty() && dim.to_bytes == run_bytes && dim.from_bytes == run_bytes)
            run_bytes *= dim.size;
        else
            dims.push_back(dim);
    }
    // The gap between rows is unsigned and has 32 bits.
    const auto rows_in = [&](const Dim& dim) {
        const auto [low, high] = std::minmax(dim.to_bytes, dim.from_bytes);
        return low >= run_bytes && high <= UINT32_MAX ? dim.size : 0;
    };
    if (const auto longest = std::ranges::max_element(dims, {}, rows_in);
        longest != dims.end() && rows_in(*longest) != 0) {
        rows = *longest;
        dims.erase(longest);
    }
    outer_rank = std::ssize(dims);
    std::ranges::copy(dims, outer);
}

void StridedCopy::launch(void* to, const void* from, aclrtStream stream, const void* caller) const {
    const int64_t blocks =
        std::min<int64_t>(Tiles(*this).count, std::max(runtime::current_device().chip.vector_cores, 1U));
    LaunchConfig config(Site(), "strided_copy", blocks, 0, stream);
    ArgumentPack<uint8_t*, uint8_t*, StridedCopy>::launch(config.called_from(caller), &strided_copy,
                                                          static_cast<uint8_t*>(to),
                                                          static_cast<uint8_t*>(const_cast<void*>(from)), *this);
}

}  // namespace toprope::operators
