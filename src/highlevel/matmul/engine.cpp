#include "highlevel/matmul/engine.h"

#include <cstring>

#include "machine/gate/client.h"
#include "toprope/abi/cube.h"

namespace toprope::matmul {
namespace {

using abi::Conversion;
using abi::kBlockBytes;
using abi::Pipe;
using abi::Type;

constexpr int64_t kBiasUnitBytes = 64;

Type accumulator_type(const Matmul& matmul) {
    return matmul.design->a.type == Type::I8 || matmul.design->a.type == Type::I4 ? Type::I32 : Type::F32;
}

// Sets a register for as long as it lives.
template <class Register>
class Setting {
public:
    Setting(Register which, uint64_t value, bool applies, Site site)
        : which_(which), users_(abi::read_register(which, site)), site_(site) {
        if (applies) abi::write_register(which, value, site);
    }
    ~Setting() { abi::write_register(which_, users_, site_); }
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;

private:
    Register which_;
    uint64_t users_;
    Site site_;
};

// Exactly `bytes` of global memory, whatever their alignment.
void copy_line(Ref dst, Ref src, int64_t bytes, const abi::HighLevelCall& call) {
    abi::execute(abi::NdToNz{call.name, call.site, dst, src, 2, 1, u32(bytes / 2), u32(bytes / 2), 1});
}

}  // namespace

void Engine::begin(const Matmul& matmul, const void* name, bool continues, const library::Scope& scope,
                   const abi::HighLevelCall& call) {
    matmul_ = &matmul;
    scope_ = &scope;
    call_ = call;
    const bool changes_hands = owner_ != name;
    if (changes_hands) park_result();
    owner_ = name;
    if (changes_hands || !continues) lay_out();
    if (changes_hands) restore_result();
}

// Assumed: only L1 is divided with the user; the chip's library takes L0A, L0B and L0C whatever else uses them.
void Engine::require_room(Space space, int64_t bytes, const char* what) const {
    const machine::client::MemoryUse memory = machine::client::use_of(space, call_.site);
    const int64_t taken = space == Space::L1 ? memory.claimed_bytes : 0;
    if (bytes > memory.bytes - taken) {
        const Tiling& t = matmul_->tiling;
        machine::client::fault(
            Kind::BufferOverflow, call_.site,
            fmt::format("{} needs {} bytes of {} for {}, and {} has {}{}", call_.name, bytes, machine::name_of(space),
                        what, machine::name_of(space), memory.bytes,
                        taken == 0 ? "" : fmt::format(", of which other buffers take {}", taken)),
            fmt::format("the tiling has baseM {}, baseN {}, baseK {}, depthA1 {} and depthB1 {}: make them "
                        "smaller, or let GetTiling choose them",
                        t.baseM, t.baseN, t.baseK, t.depthA1, t.depthB1));
    }
}

// Buffers lie at the top of each memory, away from the user's, which a TPipe hands out from the bottom.
Ref Engine::reserve(Space space, int64_t bytes) {
    const uint32_t top = machine::client::use_of(space, call_.site).bytes;
    abi::Span& span = reserved_[static_cast<size_t>(space)];
    if (bytes > span.bytes) span = abi::place_tensor(space, u32(top - bytes), u32(bytes), call_.site);
    return after(span.ref, span.bytes - bytes);
}

void Engine::lay_out() {
    const abi::Architecture& chip = *machine::client::this_core(call_.site).architecture;
    const Tiling& t = matmul_->tiling;
    a_.plan(*matmul_, chip.l0a_bytes);
    b_.plan(*matmul_, chip.l0b_bytes);
    const int64_t columns = whole(t.baseN, factor_of(*matmul_, Role::B).side_unit());
    const int64_t bias_bits = abi::bits_of(matmul_->design->bias.type);
    const bool has_bias = is_given(input(*matmul_, Role::Bias).matrix);
    const int64_t bias_bytes = has_bias ? whole(columns * bias_bits / 8, kBiasUnitBytes) : 0;
    const int64_t table_bytes = bias_bytes * 32 / bias_bits;
    const int64_t scale_bytes = is_given(input(*matmul_, Role::Scales).matrix) ? columns * kQuantBytes : 0;

    require_room(Space::L0A, a_.l0_bytes(), "a baseM x baseK block of A");
    require_room(Space::L0B, b_.l0_bytes(), "a baseK x baseN block of B");
    require_room(Space::L1, scale_bytes + bias_bytes + a_.l1_bytes() + b_.l1_bytes(),
                 "depthA1 blocks of A and depthB1 blocks of B");
    require_room(Space::Bias, table_bytes, "baseN elements of the bias");
    unplaced_ = Inputs{scale_bytes, bias_bytes, table_bytes};
    if (machine::client::is_watched(call_.site)) place_inputs();
    if (matmul_->design->c.space == Space::L0C) return;
    l0c_bytes_ = t.baseM * columns * kAccumulatorBytes;
    l0c_count_ = t.dbL0C == 2 ? buffers_that_fit(l0c_bytes_, chip.l0c_bytes) : 1;
    l0c_index_ %= l0c_count_;
    require_room(Space::L0C, l0c_bytes_ * l0c_count_, "a baseM x baseN block of C");
    l0c_ = reserve(Space::L0C, l0c_bytes_ * l0c_count_);
}

void Engine::place_inputs() {
    if (!unplaced_) return;
    const auto [scale_bytes, bias_bytes, table_bytes] = *unplaced_;
    unplaced_.reset();
    const Ref l0a = reserve(Space::L0A, a_.l0_bytes());
    const Ref l0b = reserve(Space::L0B, b_.l0_bytes());
    const Ref l1 = reserve(Space::L1, scale_bytes + bias_bytes + a_.l1_bytes() + b_.l1_bytes());
    scales_.reset(l1, 1, scale_bytes);
    bias_in_l1_.reset(after(l1, scale_bytes), 1, bias_bytes);
    a_.place(after(l1, scale_bytes + bias_bytes), l0a);
    b_.place(after(l1, scale_bytes + bias_bytes + a_.l1_bytes()), l0b);
    bias_table_.reset(reserve(Space::Bias, table_bytes), 1, table_bytes);
}

// The chip's library makes a vector core wait while the other is between Iterate and GetTensorC. Here the result steps
// aside instead, which cannot hang a kernel whose vector cores wait for each other there.
void Engine::park_result() {
    if (std::exchange(holds_result_, false))
        parked_[owner_].assign(accumulator().data, accumulator().data + l0c_bytes_);
}

void Engine::restore_result() {
    const auto parked = parked_.extract(owner_);
    if (parked.empty()) return;
    machine::TouchedBytes region{.ref = accumulator(),
                                 .space = Space::L0C,
                                 .role = "its result",
                                 .bytes = std::min(parked.mapped().size(), static_cast<size_t>(l0c_bytes_))};
    abi::pipe_barrier(Pipe::M, call_.site);
    machine::client::perform({call_.name, call_.site, Pipe::M, {}, {&region, 1}, machine::work::FractalProducts{1}},
                             [&] { std::memcpy(region.ref.data, parked.mapped().data(), region.bytes); });
    abi::pipe_barrier(Pipe::M, call_.site);
}

void Engine::forget(const void* name) {
    parked_.erase(name);
    if (owner_ != name) return;
    owner_ = nullptr;
    holds_result_ = false;
}

Ref Engine::load_bias(const View& bias, const Block& block, int64_t columns) {
    place_inputs();
    const Ring::Piece piece{bias.ref.data, block.column, 0};
    const auto [table, must_fill] = bias_table_.find(piece, call_.site);
    if (!must_fill) return table;
    Ref staged = bias.from(0, block.column).ref;
    if (bias.space != Space::L1) {
        const Ref buffer = bias_in_l1_.find(piece, call_.site).buffer;
        copy_line(buffer, staged, block.n * bias.bits / 8, call_);
        staged = buffer;
        order(Pipe::MTE2, Pipe::MTE1, call_.site);
    }
    const auto units = u32(pieces(columns * bias.bits / 8, kBiasUnitBytes));
    abi::execute(abi::BiasCopy{{call_.name, call_.site, abi::Route::LocalToLocal, abi::CopyInstruction::Form::Blocks,
                                static_cast<uint8_t>(bias.bits / 8), table, staged, 1, units},
                               accumulator_type(*matmul_),
                               matmul_->design->bias.type});
    bias_in_l1_.used();
    return table;
}

Ref Engine::next_accumulator(bool accumulates) {
    scope_->require(matmul_->design->c.space != Space::L0C,
                    "needs a tensor in L0C, because C's position is CO1: call Iterate(enPartialSum, tensor)");
    if (!accumulates) l0c_index_ = (l0c_index_ + 1) % l0c_count_;
    l0c_release_.await(l0c_stored_[static_cast<size_t>(l0c_index_)], call_.site);
    return accumulator();
}

bool Engine::has_plain_rows(const Operands& operands) const {
    const abi::MatmulDesign& design = *matmul_->design;
    const auto is_plain = [&](const View& view, Role role) {
        return view.space == Space::Global && view.fractal_columns == 0 && !view.is_column_major &&
               !input(*matmul_, role).is_scalar;
    };
    return is_plain(operands.a, Role::A) && is_plain(operands.b, Role::B) && factor_of(*matmul_, Role::A).is_k_inner &&
           design.a.type == design.b.type && !design.is_scaled && !design.is_sparse && !matmul_->uses_hf32 &&
           design.callbacks.load_a == nullptr && design.callbacks.load_b == nullptr;
}

void Engine::multiply_constant(const Operands& operands, const Block& block) {
    const Ref result = next_accumulator(false);
    if (!machine::client::is_watched(call_.site) && has_plain_rows(operands)) {
        const auto matrix = [](const View& view) {
            return machine::client::DirectProduct::Matrix{view.ref, static_cast<uint64_t>(view.offset(1, 0))};
        };
        const bool is_b_transposed = factor_of(*matmul_, Role::B).is_k_inner;
        const View b = is_b_transposed ? operands.b.from(block.column, block.k_begin)
                                       : operands.b.from(block.k_begin, block.column);
        const Ref bias =
            operands.bias.ref.data != nullptr ? load_bias(operands.bias, block, whole(block.n, kFractalRows)) : Ref{};
        if (machine::client::try_to_multiply(
                {call_.name, call_.site, matmul_->design->a.type, matrix(operands.a.from(block.row, block.k_begin)),
                 matrix(b), is_b_transposed, result, block.m, block.n, block.k, u32(matmul_->tiling.baseK), bias})) {
            if (bias.data != nullptr) bias_table_.used();
            return;
        }
    }
    multiply(operands, block, false, result);
}

void Engine::multiply(const Operands& operands, const Block& block, bool accumulates, Ref accumulator) {
    using Start = abi::MatrixProduct::Start;
    const Matmul& matmul = *matmul_;
    const Site site = call_.site;
    place_inputs();
    if (accumulator.data == nullptr) accumulator = next_accumulator(accumulates);
    const Setting hf32(abi::CubeRegister::Hf32, 1, matmul.uses_hf32, site);
    const Setting ties(abi::CubeRegister::Hf32TiesToZero, matmul.hf32_ties_away ? 1 : 0, matmul.uses_hf32, site);
    const Factor a = factor_of(matmul, Role::A);
    // One row would be taken for a vector, which lies differently. B's transposed squares fill whole fractals of N.
    const uint32_t m = std::max(block.m, 2U);
    const Factor b = factor_of(matmul, Role::B);
    const uint32_t n = b.side_unit() > kFractalRows ? u32(whole(block.n, b.side_unit())) : block.n;
    abi::MatrixProduct product{call_.name, site, accumulator, {}, {}, matmul.design->a.type, m, n, 0};
    product.aligns_k_to_16 = a.bits == 32 && !a.is_k_inner;
    product.b_type = matmul.design->b.type;
    product.is_scaled = a.is_scaled;
    product.is_sparse = matmul.design->is_sparse;
    product.start = accumulates ? Start::Accumulator : operands.bias.ref.data != nullptr ? Start::Bias : Start::Zero;
    // The block before may have had another shape, or come from another object.
    abi::pipe_barrier(Pipe::M, site);
    for (uint32_t done = 0; done < block.k; done += product.k) {
        const Range k{block.k_begin + done, std::min(block.k - done, u32(matmul.tiling.baseK))};
        product.k = u32(whole(k.size, a.is_scaled ? kScaledPairElements : 1));
        product.a = a_.feed(matmul, operands.a, operands.a_scales, {block.row, block.m}, k, call_);
        product.b = b_.feed(matmul, operands.b, operands.b_scales, {block.column, block.n}, k, call_);
        product.bias = product.start == Start::Bias ? load_bias(operands.bias, block, n) : Ref{};
        order(Pipe::MTE1, Pipe::M, site);
        abi::execute(product);
        a_.used();
        b_.used();
        if (product.start == Start::Bias) bias_table_.used();
        // Documented: only a product of fewer than ten fractals must be waited for before the next adds to it.
        if ((m / kFractalRows) * (n / kFractalRows) < 10) abi::pipe_barrier(Pipe::M, site);
        product.start = Start::Accumulator;
    }
}

Ref Engine::load_scales(const Block& block) {
    place_inputs();
    const abi::MatrixRef& scales = input(*matmul_, Role::Scales).matrix;
    const Ref first = after(scales.ref, block.column * kQuantBytes);
    if (scales.space == Space::L1) return first;
    const auto [buffer, must_fill] = scales_.find({first.data, 0, 0}, call_.site);
    if (must_fill) {
        copy_line(buffer, first, block.n * kQuantBytes, call_);
        order(Pipe::MTE2, Pipe::Fix, call_.site);
    }
    return buffer;
}

void Engine::store(const View& destination, const Block& block, uint8_t atomic) {
    using Layout = abi::ResultStore::Layout;
    const abi::MatmulDesign& design = *matmul_->design;
    const Site site = call_.site;
    const bool in_rows = destination.fractal_columns == 0;
    abi::ResultStore store{
        call_.name,
        site,
        destination.ref,
        accumulator(),
        design.c.type,
        accumulator_type(*matmul_),
        block.m,
        in_rows ? block.n : u32(whole(block.n, std::min(destination.fractal_columns, kFractalRows))),
        u32(whole(block.m, kFractalRows)),
        static_cast<uint64_t>(in_rows ? destination.pitch
                                      : destination.offset(0, destination.fractal_columns) / kBlockBytes),
        destination.is_column_major                  ? Layout::Columns
        : in_rows                                    ? Layout::Rows
        : destination.fractal_columns < kFractalRows ? Layout::SplitFractals
                                                     : Layout::Fractals};
    store.relu = design.has_relu;
    if (store.dst_type != store.src_type) store.conversion = Conversion::Cast;
    if (store.dst_type != store.src_type && (store.src_type == Type::I32 || destination.bits == 8)) {
        const bool by_column = is_given(input(*matmul_, Role::Scales).matrix);
        scope_->require(by_column || matmul_->has_scale,
                        "must quantise to give C's type: call SetQuantScalar or SetQuantVector first");
        store.conversion = by_column ? Conversion::ScaledByColumn : Conversion::Scaled;
        store.scale = matmul_->scale;
        if (by_column) store.scales = load_scales(block);
    }
    const Setting combine(abi::Register::AtomicCombine, atomic, atomic != 0, site);
    const Setting type(abi::Register::AtomicType, static_cast<uint64_t>(design.c.type), atomic != 0, site);
    order(Pipe::M, Pipe::Fix, site);
    if (design.callbacks.store != nullptr)
        store_by_callback(destination, block, store.scales);
    else
        abi::execute(store);
    if (store.scales.data != nullptr) scales_.used();
    l0c_stored_[static_cast<size_t>(l0c_index_)] = l0c_release_.use();
    l0c_release_.raise(site);
}

// Assumed: a burst is a column of fractals in L0C, and dstStride counts elements between rows, or for NZ the blocks
// between one burst's end and the next.
void Engine::store_by_callback(const View& destination, const Block& block, Ref scales) {
    constexpr int64_t kBlocksInRow = kFractalRows * kAccumulatorBytes / kBlockBytes;
    const int64_t stride = destination.fractal_columns == 0
                               ? destination.pitch
                               : destination.offset(destination.pitch - block.m, 0) / kBlockBytes;
    const abi::MatmulStoreParams params{static_cast<uint16_t>(pieces(block.n, kFractalRows)),
                                        static_cast<uint16_t>(block.m * kBlocksInRow),
                                        static_cast<uint16_t>((whole(block.m, kFractalRows) - block.m) * kBlocksInRow),
                                        u32(stride),
                                        static_cast<uint16_t>(block.n),
                                        false,
                                        matmul_->scale,
                                        abi::local_address(scales.data)};
    matmul_->design->callbacks.store(destination.ref.data, {accumulator(), u32(l0c_bytes_)}, &params,
                                     matmul_->callback_tiling, matmul_->callback_data);
}

void Engine::finish(bool keeps_result) {
    for (Release* release : {&l1_release_, &l0_release_, &l0c_release_, &scales_release_}) release->finish(call_.site);
    holds_result_ = keeps_result && matmul_->design->c.space != Space::L0C;
}

}  // namespace toprope::matmul
