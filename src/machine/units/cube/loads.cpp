// LoadData: fractals as they are or transposed, and the scales that go with them.
#include <fmt/format.h>

#include <cstring>

#include "machine/simd/matrix.h"
#include "machine/units/cube/unit.h"

namespace toprope::abi {
namespace {

using machine::advanced;
using machine::Core;
using machine::divide_up;
using machine::Flow;
using machine::kBlockBits;
using machine::Refusals;
using machine::TouchedBytes;

constexpr uint32_t kMostRepeats = 255;
constexpr uint32_t kIndexBytes = kFractalBytes / 4;

// Assumed: loads from L1 land in order. Published examples let each overwrite the padding of the one before.
void follow_earlier_loads(Core& core, Pipe pipe) {
    if (pipe == Pipe::MTE1) machine::follow(core, pipe, pipe);
}

// The smallest square that whole fractals make. Narrow elements stack their fractals; 32-bit ones set two side by side.
// A pitch is the bytes from one of its fractals to the next.
class Square {
public:
    explicit Square(uint32_t bits) : bits_(bits), side_(std::max(kFractalLines, kBlockBits / bits)) {}

    uint32_t groups() const { return side_ / kFractalLines; }
    uint32_t blocks() const { return side_ * bits_ / kBlockBits; }
    uint32_t fractals() const { return groups() * blocks(); }

    void transpose(char* dst, int64_t dst_pitch, const char* src, int64_t src_pitch) const {
        if (bits_ == 16) return machine::simd::transpose_fractal(dst, src);
        for (uint32_t row = 0; row < side_; ++row) {
            const auto from = [&](uint32_t line) { return src + place(line, row, src_pitch); };
            if (bits_ == 32) {
                for (uint32_t at = 0; at < side_; ++at) std::memcpy(dst + place(row, at, dst_pitch), from(at), 4);
                continue;
            }
            char* const line = dst + place(row, 0, dst_pitch);
            const auto nibble = [&](uint32_t at) { return static_cast<uint8_t>(*from(at)) >> (row % 2 * 4) & 0xFU; };
            for (uint32_t at = 0; at < kBlockBytes; ++at)
                line[at] = bits_ == 8 ? *from(at) : static_cast<char>(nibble(2 * at) | nibble(2 * at + 1) << 4U);
        }
    }

    void trace(Flow& flow, const char* dst, int64_t dst_pitch, const char* src, int64_t src_pitch) const {
        for (uint32_t line = 0; line < side_; ++line) {
            for (uint32_t block = 0; block < blocks(); ++block) {
                const uint32_t first = block * kBlockBits / bits_;
                if (!flow.is_undefined(src + place(line, first, src_pitch), kBlockBytes)) continue;
                for (uint32_t at = first; at < first + kBlockBits / bits_; ++at)
                    flow.moved(dst + place(at, line, dst_pitch), src + place(line, at, src_pitch), divide_up(bits_, 8));
            }
        }
    }

private:
    int64_t place(uint32_t line, uint32_t position, int64_t pitch) const {
        const uint32_t bit = position * bits_;
        return (line / kFractalLines + bit / kBlockBits) * pitch + line % kFractalLines * kBlockBytes +
               bit % kBlockBits / 8;
    }

    uint32_t bits_;
    uint32_t side_;
};

void check_transposition(const Refusals& call, const FractalLoad& load, Space from, Space to) {
    if (load.form == FractalLoad::Form::Transposed && (from != Space::L1 || bits_of(load.type) != 16)) {
        call.refuse("is given ifTranspose, which works only on 16-bit elements that come from L1",
                    "for other types, use LoadDataWithTranspose or LoadData3DParamsV2");
    }
    if (load.form == FractalLoad::Form::Squares && load.type == Type::I4 && to != Space::L0B)
        call.refuse("transposes int4b_t only into L0B");
    if (load.form >= FractalLoad::Form::Squares && to == Space::L0A)
        call.require_older_path("transposes squares into L0A", "use LoadData2DParamsV2 with ifTranspose");
    // The reference has a repeat take two fractals in one place and four in another.
    if (load.form == FractalLoad::Form::LooseSquares && bits_of(load.type) == 32)
        unimplemented("a transposition of 32-bit elements with a gap between the source's fractals", load.site);
}

void load_indices(Core& core, const FractalLoad& load, const TouchedBytes& indices) {
    std::vector<uint8_t>& table = machine::cube_unit(core).sparse_indices;
    table.resize(core.local[Space::L0B].bytes() / 4);
    std::memcpy(&table[machine::address_of(core, load.dst) / 4], indices.ref.data, indices.bytes);
}

// The reference says that the chips with tile loads ignore the gap of single fractals, and their samples rely on it.
void warn_of_gap(const Core& core, const Refusals& call, const FractalLoad& load) {
    if (load.dst_gap != 0 && load.repeats > 1 && load.form < FractalLoad::Form::Squares &&
        core.enclosing_call == nullptr && !core.architecture->has_older_cube_paths)
        call.warn("is given a dstGap, which the reference says that this chip ignores; here it counts",
                  "use LoadData2DParamsV2");
}

void check_whole_squares(const Refusals& call, const TileLoad& load, const Square& square) {
    const auto check = [&](const char* field, uint32_t value, uint32_t unit) {
        if (value % unit == 0) return;
        call.refuse(fmt::format("transposes {}-bit elements with {} = {}, and takes a multiple of {}",
                                bits_of(load.type), field, value, unit));
    };
    check("mStep", load.groups, square.groups());
    check("kStep", load.blocks, square.blocks());
}

}  // namespace

void execute(TOPROPE_BORROWED const FractalLoad& load) {
    Core& core = machine::core_at(load.site);
    const Space from = core.space_of(load.src.data) == Space::Global ? Space::Global : Space::L1;
    const Pipe pipe = from == Space::Global ? Pipe::MTE2 : Pipe::MTE1;
    const bool is_sparse = load.indices.data != nullptr;
    // A product is refused unless it finds its indices.
    const machine::Delay delay = is_sparse ? machine::Delay::Never : machine::Delay::Freely;
    if (machine::issue_on(CoreKind::Cube, pipe, load.name, load.site, load, delay) == nullptr || load.repeats == 0)
        return;
    const Refusals call(core, load.name, load.site);

    const Space to = is_sparse ? Space::L0B : call.target_of(load.dst, from == Space::Global);
    call.require("repeatTimes", load.repeats, 0, kMostRepeats);
    check_transposition(call, load, from, to);
    if (from == Space::Global && to != Space::L1)
        call.require_older_path("loads L0A or L0B from global memory", "copy to L1 first");
    if (is_sparse) call.require_older_path("loads a sparse matrix", "multiply the dense one");

    const Square square(load.form == FractalLoad::Form::Plain ? 16 : bits_of(load.type));
    const uint32_t fractals = square.fractals();
    const bool is_loose = load.form == FractalLoad::Form::LooseSquares;
    const uint64_t unit = uint64_t{is_loose ? 1 : fractals} * kFractalBytes;
    const int64_t src_pitch = (int64_t{load.src_fractal_gap} + 1) * kFractalBytes;
    const int64_t dst_pitch = (int64_t{load.dst_fractal_gap} + 1) * kFractalBytes;
    warn_of_gap(core, call, load);
    const uint64_t repeat_pitch = (uint64_t{load.dst_gap} + 1) * kFractalBytes;
    call.report_overlap("dstGap must step over the fractals that dstFracGap places, or dstFracGap over the repeats",
                        kFractalBytes, {load.repeats, repeat_pitch}, {fractals, static_cast<uint64_t>(dst_pitch)});
    const uint64_t back = load.descends ? uint64_t{load.repeats - 1} * load.src_stride : 0;
    if (back > load.first) call.refuse(fmt::format("counts down from startIndex = {} to below zero", load.first));
    const auto read = [&](uint32_t fractal) {
        return TouchedBytes{advanced(load.src, (load.first - back) * unit + fractal * src_pitch),
                            from,
                            "src",
                            unit,
                            load.repeats,
                            load.src_stride * unit};
    };
    const TouchedBytes indices{advanced(load.indices, uint64_t{load.first} * kIndexBytes), Space::L1, "idx",
                               uint64_t{load.repeats} * kIndexBytes};
    TouchedBytes reads[] = {read(0), is_sparse ? indices : read(1), read(2), read(3)};
    const auto written = [&](uint32_t fractal) {
        return TouchedBytes{
            advanced(load.dst, fractal * dst_pitch),      to, "dst", kFractalBytes, load.repeats, repeat_pitch,
            to == Space::L1 ? kBlockBytes : kFractalBytes};
    };
    TouchedBytes writes[] = {written(0), written(1), written(2), written(3)};
    for (TouchedBytes& region : std::span(writes, to == Space::L1 ? 0 : fractals)) call.allow_overrun(region);
    const auto source = [&](uint32_t repeat) {
        return reads[0].piece(load.descends ? load.repeats - 1 - repeat : repeat);
    };
    const auto trace = [&](Flow& flow) {
        for (uint32_t repeat = 0; repeat < load.repeats; ++repeat) {
            char* const dst = writes[0].piece(repeat);
            if (is_sparse) flow.derived(dst, unit, indices.ref.data + size_t{repeat} * kIndexBytes, kIndexBytes);
            if (load.form == FractalLoad::Form::Plain)
                flow.moved(dst, source(repeat), unit);
            else
                square.trace(flow, dst, dst_pitch, source(repeat), src_pitch);
        }
    };
    follow_earlier_loads(core, pipe);
    const machine::work::FractalLoads work{uint64_t{load.repeats} * fractals};
    const size_t sources = is_sparse ? 2 : is_loose ? fractals : 1;
    machine::perform(core, {load.name, load.site, pipe, {reads, sources}, {writes, fractals}, work, trace}, [&] {
        for (uint32_t repeat = 0; repeat < load.repeats; ++repeat) {
            if (load.form == FractalLoad::Form::Plain)
                std::memcpy(writes[0].piece(repeat), source(repeat), kFractalBytes);
            else
                square.transpose(writes[0].piece(repeat), dst_pitch, source(repeat), src_pitch);
        }
        if (is_sparse) load_indices(core, load, indices);
    });
}

void execute(TOPROPE_BORROWED const TileLoad& load) {
    Core& core = machine::core_at(load.site);
    const Space from = core.space_of(load.src.data) == Space::Global ? Space::Global : Space::L1;
    const Pipe pipe = from == Space::Global ? Pipe::MTE2 : Pipe::MTE1;
    if (machine::issue_on(CoreKind::Cube, pipe, load.name, load.site, load) == nullptr) return;
    if (load.groups == 0 || load.blocks == 0) return;
    const Refusals call(core, load.name, load.site);
    const Space to = call.target_of(load.dst, from == Space::Global);
    if (from == Space::Global && to != Space::L1)
        call.require_older_path("loads L0A or L0B from global memory", "copy to L1 first");
    call.require("mStep", load.groups, 0, kMostRepeats);
    call.require("kStep", load.blocks, 0, kMostRepeats);
    // Documented: from global memory, the flag means nothing.
    const bool transposes = load.transposes && from == Space::L1;
    const Square square(transposes ? bits_of(load.type) : 16);
    check_whole_squares(call, load, square);

    // Documented: the start is found with the stride's size, whatever its sign.
    const int64_t src_pitch = int64_t{load.src_stride} * kFractalBytes;
    const int64_t start = load.first_block * std::abs(src_pitch) + int64_t{load.first_group} * kFractalBytes;
    const int64_t lowest = start + std::min<int64_t>(src_pitch, 0) * (load.blocks - 1);
    if (lowest < 0) call.refuse(fmt::format("counts down from kStartPosition = {} to below zero", load.first_block));
    TouchedBytes src{advanced(load.src, lowest),
                     from,
                     "src",
                     uint64_t{load.groups} * kFractalBytes,
                     load.blocks,
                     static_cast<uint64_t>(std::abs(src_pitch))};
    const uint32_t down = load.groups / square.groups();
    const uint32_t across = load.blocks / square.blocks();
    TouchedBytes dst{load.dst,
                     to,
                     "dst",
                     uint64_t{transposes ? across * square.groups() : load.groups} * kFractalBytes,
                     transposes ? down * square.blocks() : load.blocks,
                     uint64_t{load.dst_stride} * kFractalBytes,
                     to == Space::L1 ? kBlockBytes : kFractalBytes};
    if (dst.count > 1) call.require("dstStride", load.dst_stride, 1, UINT16_MAX);
    if (to != Space::L1) call.allow_overrun(dst);

    const auto column = [&](uint32_t block) { return load.src.data + start + block * src_pitch; };
    // Within a square, fractals lie side by side or one above the other.
    const int64_t src_step = square.blocks() > 1 ? src_pitch : kFractalBytes;
    const auto dst_step = static_cast<int64_t>(square.blocks() > 1 ? dst.pitch : kFractalBytes);
    const uint64_t height = uint64_t{square.groups()} * kFractalBytes;
    const auto for_each_square = [&](const auto& visit) {
        for (uint32_t row = 0; row < down; ++row) {
            for (uint32_t at = 0; at < across; ++at)
                visit(dst.piece(row * square.blocks()) + at * height, column(at * square.blocks()) + row * height);
        }
    };
    const auto trace = [&](Flow& flow) {
        if (transposes)
            return for_each_square([&](char* out, const char* in) { square.trace(flow, out, dst_step, in, src_step); });
        for (uint32_t block = 0; block < load.blocks; ++block) flow.moved(dst.piece(block), column(block), dst.bytes);
    };
    follow_earlier_loads(core, pipe);
    machine::perform(core, {load.name, load.site, pipe, {&src, 1}, {&dst, 1}, {}, trace}, [&] {
        if (transposes)
            return for_each_square([&](char* out, const char* in) { square.transpose(out, dst_step, in, src_step); });
        for (uint32_t block = 0; block < load.blocks; ++block) std::memcpy(dst.piece(block), column(block), dst.bytes);
    });
}

void execute(TOPROPE_BORROWED const ScaleLoad& load) {
    Core* const core = machine::issue_on(CoreKind::Cube, Pipe::MTE1, load.name, load.site, load);
    if (core == nullptr || load.groups == 0 || load.blocks == 0) return;
    const Refusals call(*core, load.name, load.site);
    call.require("xStep", load.groups, 0, kMostRepeats);
    call.require("yStep", load.blocks, 0, kMostRepeats);
    const uint64_t bytes = uint64_t{load.blocks} * kBlockBytes;
    const uint64_t pitch = uint64_t{load.src_stride} * kBlockBytes;
    TouchedBytes src{advanced(load.src, load.first_group * pitch + uint64_t{load.first_block} * kBlockBytes),
                     Space::L1,
                     "its scales",
                     bytes,
                     load.groups,
                     pitch};
    TouchedBytes dst = call.scales_of(load.operand, call.target_of(load.operand, false), bytes, load.groups,
                                      uint64_t{load.dst_stride} * kBlockBytes);
    const auto trace = [&](Flow& flow) { machine::trace_pieces(flow, dst, src); };
    machine::perform(*core, {load.name, load.site, Pipe::MTE1, {&src, 1}, {&dst, 1}, {}, trace},
                     [&] { machine::move_pieces(*core, dst, src); });
}

}  // namespace toprope::abi
