#include "highlevel/nn/work.h"

#include <cstring>

#include "machine/gate/client.h"

namespace toprope::library::nn {
namespace {

using ExtentForm = abi::Extent::Form;

constexpr uint32_t kMostRepeats = 255;
constexpr uint32_t kBatchElements = 8192;
// More than any on-chip memory holds, and few enough that sizes in bytes fit 32 bits.
constexpr uint64_t kMostElements = 1U << 24U;

// One instruction's share of a matrix. Its repeats go down the rows, or along one row.
struct Piece {
    uint32_t row;
    uint32_t column;
    uint32_t lanes;
    uint32_t repeats;
    bool goes_down;
};

template <class Issue>
void for_each_piece(uint32_t count, uint32_t width, uint32_t lanes, const Issue& issue) {
    const uint32_t whole = width / lanes;
    const uint32_t along = count < whole ? whole : 0;
    for (uint32_t row = 0; along != 0 && row < count; ++row) {
        for (uint32_t done = 0; done < along; done += kMostRepeats)
            issue(Piece{row, done * lanes, lanes, std::min(kMostRepeats, along - done), false});
    }
    for (uint32_t column = along * lanes; column < width; column += lanes) {
        for (uint32_t row = 0; row < count; row += kMostRepeats)
            issue(Piece{row, column, std::min(lanes, width - column), std::min(kMostRepeats, count - row), true});
    }
}

abi::VectorOperand operand_of(const Rows& rows, const Piece& piece, uint32_t full_width) {
    if (!rows) return {};
    const bool is_column = rows.width < full_width;
    const uint32_t pitch = rows.count == 1 ? 0 : rows.pitch;
    const uint32_t step = piece.goes_down ? pitch : is_column ? 0 : piece.lanes;
    return {rows.at(uint64_t{piece.row} * pitch + (is_column ? 0 : piece.column)), rows.type, is_column ? 0 : 1,
            static_cast<int32_t>(step / block_of(rows.type))};
}

// Exactly the bytes that one side of a move touches. Steps are in bytes here.
std::vector<machine::TouchedBytes> regions_of(abi::Ref ref, uint64_t run, std::vector<Axis> axes, uint64_t Axis::* step,
                                              const char* role) {
    std::erase_if(axes, [&](const Axis& axis) { return axis.*step == 0; });
    std::ranges::sort(axes, {}, step);
    machine::TouchedBytes first{.ref = ref, .space = abi::Space::UB, .role = role, .bytes = run, .alignment = 1};
    auto axis = axes.begin();
    for (; axis != axes.end() && (*axis).*step == first.bytes; ++axis) first.bytes *= axis->count;
    if (axis != axes.end()) first.pitch = (*axis).*step;
    for (; axis != axes.end() && (*axis).*step == first.pitch * first.count; ++axis)
        first.count *= static_cast<uint32_t>(axis->count);
    std::vector<machine::TouchedBytes> regions{first};
    for (; axis != axes.end(); ++axis) {
        const size_t inner = regions.size();
        for (size_t i = inner; i < inner * axis->count; ++i) {
            machine::TouchedBytes next = regions[i - inner];
            next.ref.data += (*axis).*step;
            regions.push_back(next);
        }
    }
    return regions;
}

template <class Visit>
void for_each_offset(std::span<const Axis> axes, char* dst, const char* src, const Visit& visit) {
    if (axes.empty()) return visit(dst, src);
    const Axis axis = axes.front();
    for (uint64_t i = 0; i < axis.count; ++i, dst += axis.dst_step, src += axis.src_step) {
        if (axes.size() == 1)
            visit(dst, src);
        else
            for_each_offset(axes.subspan(1), dst, src, visit);
    }
}

template <size_t kBytes>
void copy_elements(std::span<const Axis> axes, char* dst, const char* src) {
    for_each_offset(axes, dst, src, [](char* to, const char* from) { std::memcpy(to, from, kBytes); });
}

void copy_runs(std::span<const Axis> axes, char* dst, const char* src, uint64_t run) {
    switch (run) {
        case 1: return copy_elements<1>(axes, dst, src);
        case 2: return copy_elements<2>(axes, dst, src);
        case 4: return copy_elements<4>(axes, dst, src);
        default: for_each_offset(axes, dst, src, [run](char* to, const char* from) { std::memcpy(to, from, run); });
    }
}

bool suits_instructions(const Rows& rows) {
    return rows.tile_pitch == 0 && reinterpret_cast<uintptr_t>(rows.ref.data) % abi::kBlockBytes == 0 &&
           (rows.count == 1 || rows.pitch % block_of(rows.type) == 0);
}

Rows transposed_column(const Rows& packed) { return {packed.ref, packed.type, packed.width, 1, 1}; }

}  // namespace

Rows Work::claim(const AnyTensor& tensor, Use use, const char* role, uint64_t elements, uint32_t alignment) const {
    if (!tensor) return {};
    require(elements <= kMostElements, "is given a shape of {} elements for {}, which no tensor holds", elements, role);
    if (elements != 0) {
        machine::client::check_bounds(
            {tensor.span.ref, abi::Space::UB, role, elements * size_of(tensor.type), 1, 0, alignment},
            use == Use::Read ? "reads" : "writes", call_.name, call_.site);
    }
    memory_.add_operand(use, role, tensor.span.ref, elements * size_of(tensor.type));
    const auto width = static_cast<uint32_t>(elements);
    return {tensor.span.ref, tensor.type, 1, width, width};
}

Rows Work::matrix(const AnyTensor& tensor, Use use, const char* role, const abi::RowShape& shape, bool is_nz) const {
    if (!claim(tensor, use, role, uint64_t{shape.count} * shape.pitch)) return {};
    if (!is_nz) return {tensor.span.ref, tensor.type, shape.count, shape.pitch, shape.pitch};
    require(shape.pitch % kTile == 0, "is given rows of {} elements, and the NZ format takes a multiple of 16",
            shape.pitch);
    return Rows::nz(tensor.span.ref, tensor.type, shape.count, shape.pitch, shape.count);
}

Rows Work::per_row(const AnyTensor& tensor, Use use, const char* role, uint32_t count, bool is_packed) const {
    if (!tensor) return {};
    const uint32_t width = is_packed ? 1 : block_of(tensor.type);
    return matrix(tensor, use, role, {count, width, width});
}

void Work::check_shape(const abi::RowShape& shape, Type type, const char* remedy) const {
    if (shape.width == 0) refuse("is given rows of no elements", remedy);
    require(shape.width <= shape.pitch, "is given rows of {} elements, stored in only {}", shape.width, shape.pitch);
    if (shape.pitch % block_of(type) == 0) return;
    refuse(fmt::format("is given rows of {} bytes, and takes a multiple of 32", uint64_t{shape.pitch} * size_of(type))
               .c_str(),
           "pad each row, and pass both the padded and the original length");
}

Rows Work::make(uint32_t count, uint32_t width, Type type) {
    const uint32_t pitch = round_up(width, block_of(type));
    return {scratch(uint64_t{count} * pitch * size_of(type)).ref, type, count, width, pitch};
}

void Work::in_batches(uint32_t count, uint32_t width, const std::function<void(uint32_t, uint32_t)>& body) const {
    // Short rows count as a repeat, since each has several columns beside it.
    const uint32_t step = std::max(1U, kBatchElements / std::max(width, 64U));
    for (uint32_t first = 0; first < count; first += step) {
        const Scope temporaries(call_);
        body(first, std::min(step, count - first));
    }
}

void Work::apply(Op op, const Rows& dst, const Rows& left, const Rows& right, uint64_t scalar,
                 abi::VectorOptions options) const {
    const auto issue = [&](const abi::Extent& extent, const Piece& piece) {
        abi::execute(abi::VectorInstruction{call_.name,
                                            call_.site,
                                            op,
                                            options,
                                            scalar,
                                            extent,
                                            operand_of(dst, piece, dst.width),
                                            operand_of(left, piece, dst.width),
                                            operand_of(right, piece, dst.width),
                                            {}});
    };
    const auto spans = [&](const Rows& rows) { return !rows || rows.width >= dst.width; };
    const auto is_dense = [&](const Rows& rows) {
        return !rows || dst.count == 1 || (rows.count != 1 && rows.pitch == dst.width);
    };
    const uint32_t lanes = abi::kRepeatBytes / std::max(size_of(dst.type), size_of(left.type));
    if (dst.count == 0 || dst.width == 0) return;
    if (spans(left) && spans(right) && is_dense(dst) && is_dense(left) && is_dense(right)) {
        issue(first(int64_t{dst.count} * dst.width), {0, 0, lanes, 1, false});
    } else if (spans(left) && spans(right) && dst.count <= dst.width / lanes) {
        for (uint32_t row = 0; row < dst.count; ++row) issue(first(dst.width), {row, 0, lanes, 1, false});
    } else {
        for_each_piece(dst.count, dst.width, lanes, [&](const Piece& piece) {
            issue({ExtentForm::Lanes, static_cast<int32_t>(piece.repeats), piece.lanes, 0}, piece);
        });
    }
}

void Work::apply(Op op, const Rows& dst, const Rows& left, float scalar) const {
    apply(op, dst, left, {}, dst.type == Type::F16 ? to_bits(static_cast<half>(scalar)) : to_bits(scalar));
}

void Work::convert(const Rows& dst, const Rows& src) const {
    if (dst.type == src.type) return apply(Op::Copy, dst, src);
    const bool rounds = (abi::cast_roundings(src.type, dst.type) & (1U << mode_of(abi::Rounding::Even))) != 0;
    apply(Op::Cast, dst, src, {}, 0, rounds ? abi::Rounding::Even : abi::Rounding::None);
}

Rows Work::load(const Rows& src, Type type) {
    if (!src) return {};
    Rows plain = src;
    if (!suits_instructions(src)) move(plain = make_like(src), src);
    if (src.type == type) return plain;
    const Rows converted = make(src.count, src.width, type);
    convert(converted, plain);
    return converted;
}

void Work::store(const Rows& dst, const Rows& src) {
    if (!dst) return;
    if (suits_instructions(dst)) return convert(dst, src);
    move(dst, load(src.columns(0, dst.width), dst.type));
}

Rows Work::spread(const Rows& packed) {
    const Rows column = make(round_up(packed.width, kFloatBlock), kFloatBlock);
    const uint32_t repeats = column.count / kFloatBlock;
    // Each piece starts on a block, since a repeat reads 8 floats.
    for (uint32_t done = 0; done < repeats; done += kMostRepeats) {
        const auto taken = static_cast<int32_t>(std::min(kMostRepeats, repeats - done));
        abi::execute(abi::VectorInstruction{call_.name,
                                            call_.site,
                                            Op::Brcb,
                                            {},
                                            0,
                                            whole(taken),
                                            {column.rows(done * kFloatBlock, 1).ref, Type::F32},
                                            {packed.at(uint64_t{done} * kFloatBlock), Type::F32},
                                            {},
                                            {}});
    }
    return column.rows(0, packed.width);
}

Rows Work::load_column(const Rows& src) {
    if (!src) return {};
    if (src.width != 1) {
        const Rows column = make(src.count, kFloatBlock);
        convert(column, src);
        return column;
    }
    const Rows packed = make(1, src.count, src.type);
    move(transposed_column(packed), src);
    return spread(load(packed));
}

void Work::store_column(const Rows& dst, const Rows& column) {
    if (!dst) return;
    if (dst.width != 1) return convert(dst, column);
    const Rows packed = make(1, dst.count);
    move(transposed_column(packed), column);
    move(dst, transposed_column(load(packed, dst.type)));
}

// Documented for Sum: a tree of neighbouring pairs, which reducing each repeat and then the results gives.
Rows Work::reduce_packed(abi::Combine combine, const Rows& src) {
    const uint32_t lanes = abi::kRepeatBytes / size_of(src.type);
    const uint32_t parts = steps_in(src.width, lanes);
    const Rows results = parts == 1 ? make(1, src.count, src.type) : make(src.count, parts, src.type);
    const uint32_t pitch = parts == 1 ? 1 : results.pitch;
    for_each_piece(src.count, src.width, lanes, [&](const Piece& piece) {
        const abi::VectorOperand dst{results.at(uint64_t{piece.row} * pitch + piece.column / lanes), src.type, 1,
                                     static_cast<int32_t>(piece.goes_down ? pitch : 1)};
        abi::execute(abi::VectorInstruction{call_.name,
                                            call_.site,
                                            Op::ReduceRepeats,
                                            {combine, abi::ReduceLayout::Value},
                                            0,
                                            {ExtentForm::Lanes, static_cast<int32_t>(piece.repeats), piece.lanes, 0},
                                            dst,
                                            operand_of(src, piece, src.width),
                                            {},
                                            {}});
    });
    return parts == 1 ? results : reduce_packed(combine, results);
}

Rows Work::reduce_columns(Op op, const Rows& src) {
    const Rows partial = make(steps_in(src.count, 2), src.width, src.type);
    const uint32_t pairs = src.count / 2;
    apply(op, partial.rows(0, pairs), src.rows(0, pairs), src.rows(partial.count, pairs));
    if (pairs != partial.count) apply(Op::Copy, partial.rows(pairs, 1), src.rows(pairs, 1));
    for (uint32_t left = partial.count; left > 1; left -= left / 2)
        update(op, partial.rows(0, left / 2), partial.rows(left - left / 2, left / 2));
    return partial.rows(0, 1);
}

void Work::operate(std::span<machine::TouchedBytes> reads, std::span<machine::TouchedBytes> writes,
                   const machine::Work& work, FunctionRef<void(machine::Flow&)> trace, FunctionRef<void()> body) const {
    machine::client::perform({call_.name, call_.site, abi::Pipe::V, reads, writes, work, trace}, body);
}

void Work::move(const Rows& dst, const Rows& src, std::vector<Axis> axes) const {
    uint64_t run = size_of(dst.type);
    uint64_t bytes = run;
    for (Axis& axis : axes) {
        bytes *= axis.count;
        axis = {axis.count, axis.dst_step * run, axis.src_step * run};
    }
    if (bytes == 0) return;
    std::erase_if(axes, [](const Axis& axis) { return axis.count == 1; });
    std::ranges::sort(axes, std::greater{}, &Axis::dst_step);
    for (; !axes.empty() && axes.back().dst_step == run && axes.back().src_step == run; axes.pop_back())
        run *= axes.back().count;

    std::vector<machine::TouchedBytes> reads = regions_of(src.ref, run, axes, &Axis::src_step, "src");
    std::vector<machine::TouchedBytes> writes = regions_of(dst.ref, run, axes, &Axis::dst_step, "dst");
    const auto end_of = [](const machine::TouchedBytes& last) { return last.ref.data + last.span_bytes(); };
    const auto trace = [&](machine::Flow& flow) {
        for_each_offset(axes, dst.ref.data, src.ref.data,
                        [&](char* to, const char* from) { flow.moved(to, from, run); });
    };
    // Assumed: two passes where the pieces are smaller than a block.
    const uint64_t repeats = (bytes + abi::kRepeatBytes - 1) / abi::kRepeatBytes * (run < abi::kBlockBytes ? 2 : 1);
    operate(reads, writes, machine::work::Repeats{repeats}, trace, [&] {
        std::vector<char> before;
        if (src.ref.data < end_of(writes.back()) && dst.ref.data < end_of(reads.back()))
            before.assign(src.ref.data, end_of(reads.back()));
        copy_runs(axes, dst.ref.data, before.empty() ? src.ref.data : before.data(), run);
    });
}

void Work::move(const Rows& dst, const Rows& src) const {
    const Axis down{dst.count, dst.pitch, src.pitch};
    if (dst.tile_pitch == 0 && src.tile_pitch == 0) return move(dst, src, {down, {dst.width, 1, 1}});
    const auto tile_step = [](const Rows& rows) { return rows.tile_pitch != 0 ? rows.tile_pitch : kTile; };
    const uint32_t tiles = dst.width / kTile;
    move(dst, src, {down, {tiles, tile_step(dst), tile_step(src)}, {kTile, 1, 1}});
    move(dst.columns(tiles * tile_step(dst), 0), src.columns(tiles * tile_step(src), 0),
         {down, {dst.width % kTile, 1, 1}});
}

void Work::fill(const Rows& dst, uint64_t value_bits) {
    if (suits_instructions(dst)) return apply(Op::Duplicate, dst, {}, {}, value_bits);
    const Scope temporaries(call_);
    Rows row = make(1, dst.width, dst.type);
    apply(Op::Duplicate, row, {}, {}, value_bits);
    row.pitch = 0;
    move(dst, row);
}

}  // namespace toprope::library::nn
