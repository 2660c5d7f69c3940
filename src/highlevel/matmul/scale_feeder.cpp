#include "highlevel/matmul/scale_feeder.h"

#include "toprope/abi/cube.h"

namespace toprope::matmul {

void ScaleFeeder::plan(const Matmul& matmul) {
    const Tiling& t = matmul.tiling;
    buffer_bytes_ = matmul.design->is_scaled ? scale_bytes(role_ == Role::A ? t.baseM : t.baseN, t.baseK) : 0;
}

void ScaleFeeder::feed(Ref block, const View& scales, Range side, Range k, const abi::HighLevelCall& call) {
    const uint32_t groups = u32(pieces(side.size, kFractalRows));
    const uint32_t pairs = u32(pieces(k.size, kScaledPairElements));
    View staged = scales.from(k.begin / kScaledPairElements, side.begin);
    if (scales.space != Space::L1) {
        const auto [buffer, must_fill] = l1_.find({scales.ref.data, side.begin, k.begin}, call.site);
        if (must_fill && scales.fractal_columns != 0) {
            copy_runs(buffer, staged.ref, groups, pairs, pairs, scales.pitch, call);
        } else if (must_fill) {
            abi::NdToNz copy{call.name,      call.site,         buffer, staged.ref, 2, pairs,
                             u32(side.size), u32(scales.pitch), pairs};
            copy.is_column_major = scales.is_column_major;
            abi::execute(copy);
        }
        if (must_fill) order(abi::Pipe::MTE2, abi::Pipe::MTE1, call.site);
        staged.ref = buffer;
        staged.pitch = pairs;
    }
    abi::execute(abi::ScaleLoad{call.name, call.site, block, staged.ref, groups, pairs, u32(staged.pitch), pairs});
    if (scales.space != Space::L1) l1_.used();
}

}  // namespace toprope::matmul
