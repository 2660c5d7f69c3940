#include "highlevel/matmul/feeder.h"

#include "toprope/abi/cube.h"

namespace toprope::matmul {
namespace {

using abi::CubeRegister;
using abi::FractalLoad;
using abi::kBlockBytes;
using abi::kFractalBytes;
using abi::Pipe;

// Documented: a sparse matrix has two bits of index for each byte.
constexpr int64_t kBytesPerIndex = 4;

// NZ keeps the two fractals of a square of floats apart, so only the im2col load can transpose them.
void transpose_floats(Ref block, const View& staged, int64_t side, int64_t k, bool is_a,
                      const abi::HighLevelCall& call) {
    const std::pair<CubeRegister, uint64_t> settings[] = {
        {CubeRegister::LeftMap, abi::feature_map(1, static_cast<uint16_t>(staged.pitch))},
        {CubeRegister::LoadBoundary, 0},
        {CubeRegister::LoadRepeat, abi::load_repeat(0, 1, 0)}};
    std::array<uint64_t, std::size(settings)> users{};
    for (size_t i = 0; i < users.size(); ++i) {
        users[i] = abi::read_register(settings[i].first, call.site);
        abi::write_register(settings[i].first, settings[i].second, call.site);
    }
    const uint32_t columns = u32(whole(side, staged.fractal_columns));
    abi::execute(abi::WindowLoad{call.name, call.site, block, staged.ref, abi::Type::F32, columns,
                                 u32(whole(k, kFractalRows)), columns, 0, 0, is_a});
    for (size_t i = 0; i < users.size(); ++i) abi::write_register(settings[i].first, users[i], call.site);
}

}  // namespace

void Feeder::plan(const Matmul& matmul, int64_t l0_capacity) {
    const Tiling& t = matmul.tiling;
    const abi::MatmulDesign& design = *matmul.design;
    const bool is_a = role_ == Role::A;
    factor_ = factor_of(matmul, role_);
    scales_.plan(matmul);
    k_divisor_ = !is_a && design.is_sparse ? 2 : 1;
    const int64_t base = is_a ? t.baseM : t.baseN;
    // Documented: a callback copies one base block. Blocks that do not end at a fractal's edge cannot share a copy.
    const bool loads_steps =
        design.loads_steps && (is_a ? design.callbacks.load_a : design.callbacks.load_b) == nullptr;
    const int64_t depth = is_a ? t.depthA1 : t.depthB1;
    const int64_t k_steps = loads_steps && t.baseK / k_divisor_ % factor_.k_unit() == 0
                                ? std::min<int64_t>(is_a ? t.stepKa : t.stepKb, depth)
                                : 1;
    const int64_t side_steps = loads_steps && base % factor_.side_unit() == 0
                                   ? std::min<int64_t>(is_a ? t.stepM : t.stepN, depth / k_steps)
                                   : 1;
    step_side_ = base * side_steps;
    step_k_ = t.baseK * k_steps;
    step_bytes_ = factor_.bytes(step_side_, step_k_ / k_divisor_);
    index_bytes_ = k_divisor_ == 1 ? 0 : whole(step_bytes_ / kBytesPerIndex, kFractalBytes);
    l1_count_ = input(matmul, role_).matrix.space == Space::L1 ? 0 : depth / (side_steps * k_steps);
    block_bytes_ = factor_.bytes(base, t.baseK / k_divisor_);
    // Assumed: a second buffer is used only where it fits, since programs enlarge base blocks and leave the flag alone.
    l0_count_ = (is_a ? t.dbL0A : t.dbL0B) == 1 ? 1 : buffers_that_fit(block_bytes_, l0_capacity);
}

void Feeder::place(Ref l1, Ref l0) {
    l1_.reset(l1, l1_count_, step_bytes_ + index_bytes_);
    scales_.place(after(l1, l1_bytes() - scales_.l1_bytes()));
    l0_.reset(l0, l0_count_, block_bytes_);
}

Ref Feeder::feed(const Matmul& matmul, const View& source, const View& scales, Range side, Range k,
                 const abi::HighLevelCall& call) {
    const auto [block, must_fill] = l0_.find({source.ref.data, side.begin, k.begin}, call.site);
    if (!must_fill) return block;
    const bool is_staged = source.space != Space::L1;
    load_block(matmul, block, is_staged ? stage(matmul, source, side, k, call) : corner(source, side.begin, k.begin),
               side.size, factor_.is_scaled ? whole(k.size, kScaledPairElements) : k.size / k_divisor_, call);
    if (is_staged) l1_.used();
    if (factor_.is_scaled) scales_.feed(block, scales, side, k, call);
    return block;
}

// Returns the block's place in L1, after copying its step there if need be.
View Feeder::stage(const Matmul& matmul, const View& source, Range side, Range k, const abi::HighLevelCall& call) {
    const Tiling& t = matmul.tiling;
    const auto step_of = [](int64_t at, int64_t each, int64_t all) {
        const int64_t begin = at / each * each;
        return Range{begin, std::min(each, all - begin)};
    };
    const Range step_side = step_of(side.begin, step_side_, role_ == Role::A ? t.singleCoreM : t.singleCoreN);
    const Range step_k = step_of(k.begin, step_k_, t.singleCoreK);
    const auto [buffer, must_fill] = l1_.find({source.ref.data, step_side.begin, step_k.begin}, call.site);
    const int64_t rows =
        factor_.is_k_inner ? whole(step_side.size, kFractalRows) : whole(step_k.size, factor_.k_unit());
    const View step{buffer, Space::L1, factor_.bits, factor_.c0(), rows};
    if (must_fill) {
        fill_step(matmul, source, step, step_side, step_k, call);
        order(Pipe::MTE2, Pipe::MTE1, call.site);
    }
    const View block = corner(step, side.begin - step_side.begin, (k.begin - step_k.begin) / k_divisor_);
    indices_ = after(buffer, step_bytes_ + (block.ref.data - buffer.data) / kBytesPerIndex);
    return block;
}

void Feeder::fill_step(const Matmul& matmul, const View& source, const View& step, Range side, Range k,
                       const abi::HighLevelCall& call) const {
    const abi::MatmulInput& given = input(matmul, role_);
    const Tiling& t = matmul.tiling;
    const auto bytes = u32(std::max<int64_t>(factor_.bits / 8, 1));
    if (given.is_scalar) {
        return abi::execute(
            abi::ConstantFill{call.name, call.site, step.ref, bytes, given.scalar, 1, u32(step_bytes_ / kBlockBytes)});
    }
    if (factor_.is_scaled && k.size % kScaledPairElements != 0) {
        // The product runs on to the end of a pair of scales.
        abi::execute(abi::ConstantFill{call.name, call.site, step.ref, 2, 0, 1, u32(step_bytes_ / kBlockBytes)});
        abi::pipe_barrier(Pipe::MTE2, call.site);
    }
    const abi::MatmulCallbacks& callbacks = matmul.design->callbacks;
    if (const auto load = role_ == Role::A ? callbacks.load_a : callbacks.load_b) {
        const auto [row, column] = role_ == Role::A ? std::pair(side, k) : std::pair(k, side);
        const auto [each_row, each_column] =
            role_ == Role::A ? std::pair(t.baseM, t.baseK) : std::pair(t.baseK, t.baseN);
        return load({step.ref, u32(step_bytes_)}, source.ref.data, static_cast<int>(row.begin / each_row),
                    static_cast<int>(column.begin / each_column), static_cast<int>(row.size),
                    static_cast<int>(column.size), matmul.callback_tiling, matmul.callback_data);
    }
    const int64_t k_begin = k.begin / k_divisor_;
    const int64_t rows = factor_.is_k_inner ? side.size : k.size;
    const int64_t columns = factor_.is_k_inner ? k.size / k_divisor_ : side.size;
    const Ref first = corner(source, side.begin, k_begin).ref;
    if (source.fractal_columns != 0) {
        copy_runs(step.ref, first, pieces(columns, factor_.c0()), rows, step.pitch, source.pitch, call);
    } else {
        const int64_t in_unit = factor_.bits == 4 ? 2 : 1;
        abi::execute(abi::NdToNz{call.name, call.site, step.ref, first, bytes, u32(rows), u32(columns / in_unit),
                                 static_cast<uint64_t>(source.pitch / in_unit), u32(step.pitch)});
    }
    if (k_divisor_ == 1) return;
    // Documented: the indices are NZ too, with a quarter of the bytes in each fractal.
    const int64_t all_rows = whole(t.N, kFractalRows);
    const Ref indices = after(input(matmul, Role::Indices).matrix.ref,
                              (k_begin * all_rows + side.begin * factor_.c0()) / kBytesPerIndex);
    copy_runs(after(step.ref, step_bytes_), indices, pieces(columns, factor_.c0()), step.pitch / kBytesPerIndex,
              step.pitch / kBytesPerIndex, all_rows / kBytesPerIndex, call);
}

// Documented: fractals follow each other along K in L0A, and along N in L0B.
void Feeder::load_block(const Matmul& matmul, Ref block, const View& staged, int64_t side, int64_t k,
                        const abi::HighLevelCall& call) const {
    const bool is_a = role_ == Role::A;
    if (!factor_.is_k_inner && factor_.bits == 32) return transpose_floats(block, staged, side, k, is_a, call);
    const int64_t side_fractals = whole(side, factor_.side_unit()) / kFractalRows;
    const int64_t k_fractals = pieces(k, factor_.c0());
    const int64_t side_stride = is_a ? k_fractals : 1;
    const int64_t k_stride = is_a ? 1 : side_fractals;
    FractalLoad load{call.name, call.site, {}, {}, matmul.design->a.type, FractalLoad::Form::Plain, 0, 1};
    if (!factor_.is_k_inner && factor_.bits < 16) {
        load.form = FractalLoad::Form::Squares;
        load.repeats = u32(k_fractals);
        load.dst_gap = u32(k_stride - 1);
        load.dst_fractal_gap = u32(side_stride - 1);
        for (int64_t at = 0; at < side; at += factor_.square()) {
            load.dst = after(block, at / kFractalRows * side_stride * kFractalBytes);
            load.src = staged.from(0, at).ref;
            abi::execute(load);
        }
        return;
    }
    load.repeats = u32(side_fractals);
    load.dst_gap = u32(side_stride - 1);
    if (!factor_.is_k_inner) {
        load.form = FractalLoad::Form::Transposed;
        load.src_stride = u32(staged.pitch / kFractalRows);
    }
    for (int64_t fractal = 0; fractal < k_fractals; ++fractal) {
        load.dst = after(block, fractal * k_stride * kFractalBytes);
        load.src = corner(staged, 0, fractal * factor_.c0()).ref;
        if (k_divisor_ != 1) load.indices = after(indices_, (load.src.data - staged.ref.data) / kBytesPerIndex);
        abi::execute(load);
    }
}

}  // namespace toprope::matmul
