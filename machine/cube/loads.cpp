// LoadData: fractals as they are or transposed, and the windows of an image.
#include <fmt/format.h>

#include <cstring>

#include "machine/cube/unit.h"
#include "machine/report.h"
#include "machine/simd/matrix.h"

namespace toprope::abi {
namespace {

using machine::advanced;
using machine::Core;
using machine::divide_up;
using machine::Flow;
using machine::Refusals;
using machine::Region;

constexpr uint32_t kBlockBits = kBlockBytes * 8;
constexpr uint32_t kMostRepeats = 255;
constexpr uint32_t kIndexBytes = kFractalBytes / 4;

// Documented: L0A takes 256 bytes a cycle, and L0B half that.
constexpr uint32_t cycles_per_fractal(Space space) { return space == Space::L0A ? 2 : 4; }

// An element's place, in bits from its operand's start.
void move_element(char* dst, uint64_t to, const char* src, uint64_t from, uint32_t bits) {
    if (bits == 32) {
        std::memcpy(dst + to / 8, src + from / 8, 4);
    } else if (bits == 8) {
        dst[to / 8] = src[from / 8];
    } else {
        const unsigned nibble = static_cast<uint8_t>(src[from / 8]) >> (from % 8) & 0xFU;
        dst[to / 8] = static_cast<char>((static_cast<uint8_t>(dst[to / 8]) & (0xF0U >> (to % 8))) | nibble << (to % 8));
    }
}

// The smallest square that whole fractals make. Narrow elements stack their fractals; 32-bit ones set two side by side.
class Square {
public:
    explicit Square(uint32_t bits) : bits_(bits), side_(std::max(kFractalLines, kBlockBits / bits)) {}

    uint32_t fractals() const { return side_ * side_ * bits_ / 8 / kFractalBytes; }

    // Calls visit(to, from) for each element, with the destination's fractals `pitch` bytes apart.
    template <class Visit>
    void for_each_element(uint64_t pitch, Visit&& visit) const {
        for (uint32_t row = 0; row < side_; ++row) {
            for (uint32_t column = 0; column < side_; ++column)
                visit(place(row, column, pitch), place(column, row, kFractalBytes));
        }
    }

    void transpose(char* dst, uint64_t pitch, const char* src) const {
        if (bits_ == 16) return machine::simd::transpose_fractal(dst, src);
        for_each_element(pitch, [&](uint64_t to, uint64_t from) { move_element(dst, to, src, from, bits_); });
    }

private:
    uint64_t place(uint32_t line, uint32_t position, uint64_t pitch) const {
        const uint32_t bit = position * bits_;
        return ((line / kFractalLines + bit / kBlockBits) * pitch + line % kFractalLines * kBlockBytes) * 8 +
               bit % kBlockBits;
    }

    uint32_t bits_;
    uint32_t side_;
};

Space target_of(const Core& core, const Refusals& call, const Ref& dst, bool may_be_l1) {
    const Space space = machine::likely_space(core, dst);
    if (space == Space::L0A || space == Space::L0B || (space == Space::L1 && may_be_l1)) return space;
    call.refuse(fmt::format("writes dst in {}, and needs it in L0A or L0B", machine::name_of(space)),
                "take the tensor from TPosition::A2 or B2");
}

void check_transposition(const Refusals& call, const FractalLoad& load, Space from, Space to) {
    if (load.form == FractalLoad::Form::Transposed && (from != Space::L1 || bits_of(load.type) != 16)) {
        call.refuse("is given ifTranspose, which works only on 16-bit elements that come from L1",
                    "for other types, use LoadDataWithTranspose or LoadData3DParamsV2");
    }
    if (load.form == FractalLoad::Form::Squares && load.type == Type::I4 && to != Space::L0B)
        call.refuse("transposes int4b_t only into L0B");
}

void load_indices(Core& core, const FractalLoad& load, const Region& indices) {
    std::vector<uint8_t>& table = machine::cube_unit(core).sparse_indices;
    table.resize(core.local[Space::L0B].bytes() / 4);
    std::memcpy(&table[machine::address_of(core, load.dst) / 4], indices.ref.data, indices.bytes);
}

// The matrix that im2col makes of an image, a fractal at a time.
class Windows {
public:
    Windows(Core& core, const Refusals& call, const WindowLoad& load) : load_(load), bits_(bits_of(load.type)) {
        machine::CubeUnit& unit = machine::cube_unit(core);
        const uint64_t map = unit[load.uses_right_map ? CubeRegister::RightMap : CubeRegister::LeftMap];
        const auto pad = [&](unsigned index) { return int64_t{static_cast<uint8_t>(map >> (32 + 8 * index))}; };
        width_ = static_cast<uint16_t>(map);
        height_ = static_cast<uint16_t>(map >> 16U);
        left_ = pad(0);
        top_ = pad(2);
        if (is_empty()) return;
        across_ = positions(call, load.across, width_ + pad(0) + pad(1));
        count_ = across_ * positions(call, load.down, height_ + pad(2) + pad(3));
        taps_ = uint64_t{load.across.filter} * load.down.filter;
        planes_ = load.channels * bits_ / kBlockBits;
        rest_bytes_ = load.channels * bits_ % kBlockBits / 8;
        const uint32_t rest = load.channels % (kBlockBits / bits_);
        if (rest != 0 && (!std::has_single_bit(rest) || rest < 4 || rest_bytes_ < 4)) {
            call.refuse(fmt::format("is given channelSize = {}, which leaves {} channels over", load.channels, rest),
                        fmt::format("round it up to a multiple of {}", kBlockBits / bits_));
        }
        const uint64_t value = unit[CubeRegister::LoadPadding];
        const uint32_t value_bytes = std::max(bits_ / 8, 1U);
        const uint64_t pattern = bits_ == 4 ? (value & 0xFU) * 0x11 : value;
        for (uint32_t at = 0; at < kBlockBytes; at += value_bytes) std::memcpy(padding_ + at, &pattern, value_bytes);
        l1_ = core.local.ub + core.local[Space::L1].begin;
        boundary_ = unit[CubeRegister::LoadBoundary];
    }

    bool is_empty() const {
        return width_ == 0 || height_ == 0 || load_.channels == 0 || load_.across.filter == 0 || load_.down.filter == 0;
    }

    uint64_t row_at(int64_t left, int64_t top) const {
        return static_cast<uint64_t>((top + top_) / step(load_.down) * across_ + (left + left_) / step(load_.across));
    }

    // Documented: a fractal takes longer when its windows are far apart, or on several lines of the image.
    uint32_t cycles_per_fractal(Space space) const {
        constexpr int64_t kSlowest = 16;
        const int64_t stride = step(load_.across);
        const int64_t lines = across_ >= kFractalLines ? 0 : divide_up(kFractalLines, static_cast<uint64_t>(across_));
        const bool is_regular = stride <= 8 && std::has_single_bit(static_cast<uint64_t>(stride));
        return static_cast<uint32_t>(is_regular ? std::min(2 * stride + lines, kSlowest) : kSlowest) +
               (space == Space::L0B ? 2 : 0);
    }

    // Adds what these rows and blocks of the matrix come from.
    void add_reads(std::vector<Region>& reads, uint64_t row, uint64_t rows, uint64_t block, uint64_t blocks) const {
        int64_t lowest = INT64_MAX;
        int64_t highest = -1;
        Corner corner = corner_of(row);
        for (uint64_t at = row; at < std::min<uint64_t>(row + rows, count_); ++at, advance(corner)) {
            lowest = std::min(lowest, nearest_pixel(corner.x, corner.y));
            highest = std::max(highest, nearest_pixel(corner.x + reach(load_.across), corner.y + reach(load_.down)));
        }
        if (highest < 0) return;
        const auto add = [&](uint64_t plane, uint64_t planes, uint64_t pixel_bytes) {
            Region region{advanced(load_.src, plane * plane_bytes() + lowest * pixel_bytes),
                          Space::L1,
                          "src",
                          (highest - lowest + 1) * pixel_bytes,
                          static_cast<uint32_t>(planes),
                          plane_bytes(),
                          static_cast<uint32_t>(pixel_bytes)};
            if (boundary_ != 0 && region.ref.data + region.span_bytes() > l1_ + boundary_)
                region = {{l1_}, Space::L1, "src", boundary_};
            reads.push_back(region);
        };
        const uint64_t end_plane = divide_up(block + blocks, taps_);
        if (block / taps_ < planes_) add(block / taps_, std::min(end_plane, planes_) - block / taps_, kBlockBytes);
        if (end_plane > planes_ && rest_bytes_ != 0) add(planes_, 1, rest_bytes_);
    }

    // Calls visit(offset in the fractal, source, bytes) for all of it. Assumed: rows past the last window hold the
    // padding value, and columns past the last channel hold zero.
    template <class Visit>
    void for_each_piece(uint64_t row, uint64_t block, Visit&& visit) const {
        static constexpr char kZeros[kBlockBytes] = {};
        const bool is_whole = block < planes_ * taps_;
        const uint32_t bytes = is_whole || rest_bytes_ == 0 ? kBlockBytes : rest_bytes_;
        const char* const plane = load_.src.data + (is_whole ? block / taps_ : planes_) * plane_bytes();
        for (uint32_t part = 0; part < kBlockBytes; part += bytes) {
            const uint64_t tap = is_whole ? block % taps_ : ((block - planes_ * taps_) * kBlockBytes + part) / bytes;
            const bool exists = is_whole || (rest_bytes_ != 0 && tap < taps_);
            const auto right = static_cast<int64_t>(tap % load_.across.filter * load_.across.dilation);
            const auto down = static_cast<int64_t>(tap / load_.across.filter * load_.down.dilation);
            Corner corner = corner_of(row);
            for (uint32_t line = 0; line < kFractalLines; ++line, advance(corner)) {
                const int64_t x = corner.x + right;
                const int64_t y = corner.y + down;
                const bool is_inside =
                    static_cast<int64_t>(row + line) < count_ && x >= 0 && x < width_ && y >= 0 && y < height_;
                visit(line * kBlockBytes + part,
                      !exists     ? kZeros
                      : is_inside ? wrapped(plane + (y * width_ + x) * bytes)
                                  : padding_,
                      bytes);
            }
        }
    }

    void gather(char* fractal, uint64_t row, uint64_t block) const {
        for_each_piece(row, block, [&](uint32_t at, const char* from, uint32_t bytes) {
            if (bytes == kBlockBytes)  // a constant size needs no call
                std::memcpy(fractal + at, from, kBlockBytes);
            else
                std::memcpy(fractal + at, from, bytes);
        });
    }

private:
    struct Corner {
        int64_t x;
        int64_t y;
        int64_t index;  // on its line of windows
    };

    // Assumed: a stride of 0 moves as 1 does.
    static int64_t step(const WindowLoad::Axis& axis) { return std::max(axis.stride, 1U); }
    static int64_t reach(const WindowLoad::Axis& axis) { return int64_t{axis.filter - 1} * axis.dilation; }

    static int64_t positions(const Refusals& call, const WindowLoad::Axis& axis, int64_t padded) {
        call.require("a stride", axis.stride, 0, 63);
        if (reach(axis) >= padded)
            call.refuse(
                fmt::format("is given a filter that spans {}, and a padded image of {}", reach(axis) + 1, padded));
        return (padded - reach(axis) - 1) / step(axis) + 1;
    }

    Corner corner_of(uint64_t row) const {
        const int64_t index = static_cast<int64_t>(row) % across_;
        return {index * step(load_.across) - left_, static_cast<int64_t>(row) / across_ * step(load_.down) - top_,
                index};
    }

    void advance(Corner& corner) const {
        corner.x += step(load_.across);
        if (++corner.index == across_) corner = {-left_, corner.y + step(load_.down), 0};
    }

    int64_t nearest_pixel(int64_t x, int64_t y) const {
        return std::clamp<int64_t>(y, 0, height_ - 1) * width_ + std::clamp<int64_t>(x, 0, width_ - 1);
    }

    uint64_t plane_bytes() const { return static_cast<uint64_t>(width_ * height_) * kBlockBytes; }

    // Documented: past the boundary, reading goes on from the start of L1.
    const char* wrapped(const char* address) const {
        return boundary_ == 0 ? address : l1_ + static_cast<uint64_t>(address - l1_) % boundary_;
    }

    const WindowLoad& load_;
    uint32_t bits_;
    int64_t width_;
    int64_t height_;
    int64_t left_;
    int64_t top_;
    int64_t across_ = 0;  // windows on a line
    int64_t count_ = 0;
    uint64_t taps_ = 0;
    uint64_t planes_ = 0;      // of whole blocks
    uint32_t rest_bytes_ = 0;  // of a pixel, in a last and narrower plane
    char padding_[kBlockBytes] = {};
    char* l1_ = nullptr;
    uint64_t boundary_ = 0;
};

// Which fractals of that matrix a load takes, and where each element goes. Repeats join into one matrix.
class WindowPlacement {
public:
    WindowPlacement(const WindowLoad& load, Space space, uint64_t repeat)
        : load_(load),
          space_(space),
          bits_(bits_of(load.type)),
          transposes_(load.transposes || space == Space::L0B),
          stride_(static_cast<uint16_t>(repeat)),
          repeats_(static_cast<uint8_t>(repeat >> 16U)),
          along_k_((repeat >> 24U & 1U) != 0),
          groups_(divide_up(load.rows, kFractalLines)),
          blocks_(divide_up(uint64_t{load.columns} * bits_, kBlockBits)) {}

    bool transposes() const { return transposes_; }
    uint32_t groups() const { return groups_ * (along_k_ ? 1 : repeats_); }
    uint32_t blocks() const { return blocks_ * (along_k_ ? repeats_ : 1); }
    uint64_t row_of(uint32_t group) const {
        return load_.first_row + (uint64_t{group / groups_} * stride_ + group % groups_) * kFractalLines;
    }
    uint64_t block_of(uint32_t block) const {
        return uint64_t{load_.first_column} * bits_ / kBlockBits + uint64_t{block / blocks_} * stride_ +
               block % blocks_;
    }

    std::vector<Region> reads(const Windows& windows) const {
        std::vector<Region> regions;
        for (uint32_t repeat = 0; repeat < repeats_; ++repeat) {
            windows.add_reads(regions, row_of(along_k_ ? 0 : repeat * groups_), uint64_t{groups_} * kFractalLines,
                              block_of(along_k_ ? repeat * blocks_ : 0), blocks_);
        }
        return regions;
    }

    // Assumed: in L0B, a last half-fractal of rows that was not asked for is left alone.
    uint32_t rows() const {
        const bool is_cut = bits_ == 32 && space_ == Space::L0B && (load_.rows - 1) % kFractalLines < 8;
        return groups() * kFractalLines - (is_cut ? 8 : 0);
    }
    uint64_t bytes() const {
        const uint64_t lines = transposes_ ? machine::round_up(blocks() * kBlockBits / bits_, kFractalLines) : 0;
        return transposes_ ? lines * rows() * bits_ / 8 : uint64_t{groups()} * blocks() * kFractalBytes;
    }

    // The offset of a transposed element. L0A is ordered by line first, and L0B by depth.
    uint64_t transposed(uint32_t row, uint32_t column) const {
        const uint32_t bit = row * bits_;
        const uint64_t depth = bit / kBlockBits;
        const uint64_t line_group = column / kFractalLines;
        const uint64_t fractal = space_ == Space::L0A
                                     ? line_group * (groups() * kFractalLines * bits_ / kBlockBits) + depth
                                     : depth * divide_up(blocks() * kBlockBits / bits_, kFractalLines) + line_group;
        return fractal * kFractalBytes + column % kFractalLines * kBlockBytes + bit % kBlockBits / 8;
    }
    uint64_t straight(uint32_t group, uint32_t block) const {
        return (uint64_t{group} * blocks() + block) * kFractalBytes;
    }

    void move(const Windows& windows) const {
        char* const dst = load_.dst.data;
        alignas(kBlockBytes) char fractal[kFractalBytes];
        if (transposes_ && bits_ == 32 && blocks() % 2 != 0) std::memset(dst, 0, bytes());
        for (uint32_t group = 0; group < groups(); ++group) {
            const uint32_t row = group * kFractalLines;
            for (uint32_t block = 0; block < blocks(); ++block) {
                windows.gather(transposes_ ? fractal : dst + straight(group, block), row_of(group), block_of(block));
                if (!transposes_) continue;
                if (bits_ == 16) {
                    machine::simd::transpose_fractal(dst + transposed(row, block * kFractalLines), fractal);
                    continue;
                }
                for (uint32_t half = 0; half < kFractalLines && row + half < rows(); half += 8) {
                    char* const square = dst + transposed(row + half, block * 8);
                    for (size_t i = 0; i < 64; ++i)
                        std::memcpy(square + i * 4, fractal + (half + i % 8) * kBlockBytes + i / 8 * 4, 4);
                }
            }
        }
    }

    void trace(const Windows& windows, Flow& flow) const {
        const uint32_t size = std::max(bits_ / 8, 1U);
        for (uint32_t index = 0; index < groups() * blocks(); ++index) {
            const uint32_t group = index / blocks();
            const uint32_t block = index % blocks();
            windows.for_each_piece(row_of(group), block_of(block), [&](uint32_t at, const char* from, uint32_t bytes) {
                if (!transposes_) return flow.moved(load_.dst.data + straight(group, block) + at, from, bytes);
                const uint32_t row = group * kFractalLines + at / kBlockBytes;
                if (row >= rows() || !flow.is_undefined(from, bytes)) return;
                for (uint32_t part = 0; part < bytes; part += size) {
                    const uint32_t column = (block * kBlockBytes + at % kBlockBytes + part) / size;
                    flow.moved(load_.dst.data + transposed(row, column), from + part, size);
                }
            });
        }
    }

private:
    const WindowLoad& load_;
    Space space_;
    uint32_t bits_;
    bool transposes_;
    uint32_t stride_;
    uint32_t repeats_;
    bool along_k_;
    uint32_t groups_;  // of 16 rows, in one repeat
    uint32_t blocks_;
};

void load_windows(Core& core, const WindowLoad& load, uint64_t repeat) {
    const Refusals call(core, load.name, load.site);
    const Space space = target_of(core, call, load.dst, false);
    const Windows windows(core, call, load);
    const WindowPlacement placement(load, space, repeat);
    if (windows.is_empty() || placement.groups() == 0 || placement.blocks() == 0) return;
    const uint32_t bits = bits_of(load.type);
    if (placement.transposes() && bits < 16) {
        call.refuse("transposes only elements of 16 or 32 bits, and always transposes into L0B",
                    "use LoadDataWithTranspose");
    }
    if (load.first_column * bits % kBlockBits != 0)
        call.refuse(
            fmt::format("is given kStartPt = {}, and takes a multiple of {}", load.first_column, kBlockBits / bits));
    call.check_bounds({load.src, Space::L1, "src", 0}, "reads");
    std::vector<Region> reads = placement.reads(windows);
    Region dst{load.dst, space, "dst", placement.bytes(), 1, 0, kFractalBytes};
    call.allow_overrun(dst);
    const machine::Announced announced(core, {load.name,
                                              load.site,
                                              Pipe::MTE1,
                                              reads,
                                              {&dst, 1},
                                              dst.bytes / kFractalBytes * windows.cycles_per_fractal(space),
                                              false,
                                              [&](Flow& flow) { placement.trace(windows, flow); }});
    placement.move(windows);
}

}  // namespace

void execute(TOPROPE_BORROWED const FractalLoad& load) {
    Core& core = machine::core_at(load.site);
    const Space from = core.space_of(load.src.data) == Space::Global ? Space::Global : Space::L1;
    const Pipe pipe = from == Space::Global ? Pipe::MTE2 : Pipe::MTE1;
    if (machine::issue_on(CoreKind::Cube, pipe, load.name, load.site) == nullptr || load.repeats == 0) return;
    const Refusals call(core, load.name, load.site);
    const bool is_sparse = load.indices.data != nullptr;
    const Space to = is_sparse ? Space::L0B : target_of(core, call, load.dst, from == Space::Global);
    call.require("repeatTimes", load.repeats, 0, kMostRepeats);
    check_transposition(call, load, from, to);

    const Square square(load.form == FractalLoad::Form::Plain ? 16 : bits_of(load.type));
    const uint32_t fractals = square.fractals();
    const uint64_t unit = uint64_t{fractals} * kFractalBytes;
    const uint64_t fractal_pitch = (uint64_t{load.dst_fractal_gap} + 1) * kFractalBytes;
    const uint64_t back = load.descends ? uint64_t{load.repeats - 1} * load.src_stride : 0;
    if (back > load.first) call.refuse(fmt::format("counts down from startIndex = {} to below zero", load.first));
    Region reads[] = {
        {advanced(load.src, (load.first - back) * unit), from, "src", unit, load.repeats, load.src_stride * unit},
        {advanced(load.indices, uint64_t{load.first} * kIndexBytes), Space::L1, "idx",
         uint64_t{load.repeats} * kIndexBytes}};
    const auto written = [&](uint32_t fractal) {
        return Region{advanced(load.dst, fractal * fractal_pitch),
                      to,
                      "dst",
                      kFractalBytes,
                      load.repeats,
                      (uint64_t{load.dst_gap} + 1) * kFractalBytes,
                      to == Space::L1 ? kBlockBytes : kFractalBytes};
    };
    Region writes[] = {written(0), written(1), written(2), written(3)};
    for (Region& region : std::span(writes, to == Space::L1 ? 0 : fractals)) call.allow_overrun(region);
    const auto source = [&](uint32_t repeat) {
        return reads[0].piece(load.descends ? load.repeats - 1 - repeat : repeat);
    };
    const auto trace = [&](Flow& flow) {
        const uint32_t size = std::max(bits_of(load.type) / 8, 1U);
        for (uint32_t repeat = 0; repeat < load.repeats; ++repeat) {
            char* const dst = writes[0].piece(repeat);
            if (is_sparse) flow.derived(dst, unit, reads[1].ref.data + size_t{repeat} * kIndexBytes, kIndexBytes);
            if (load.form == FractalLoad::Form::Plain) {
                flow.moved(dst, source(repeat), unit);
            } else if (flow.is_undefined(source(repeat), unit)) {
                square.for_each_element(fractal_pitch, [&](uint64_t at, uint64_t origin) {
                    flow.moved(dst + at / 8, source(repeat) + origin / 8, size);
                });
            }
        }
    };
    const uint64_t cycles = from == Space::L1 ? uint64_t{load.repeats} * fractals * cycles_per_fractal(to) : 0;
    const machine::Announced announced(core, {load.name,
                                              load.site,
                                              pipe,
                                              {reads, is_sparse ? 2U : 1U},
                                              {writes, fractals},
                                              cycles,
                                              false,
                                              std::cref(trace)});
    for (uint32_t repeat = 0; repeat < load.repeats; ++repeat) {
        if (load.form == FractalLoad::Form::Plain)
            std::memcpy(writes[0].piece(repeat), source(repeat), kFractalBytes);
        else
            square.transpose(writes[0].piece(repeat), fractal_pitch, source(repeat));
    }
    if (is_sparse) load_indices(core, load, reads[1]);
}

void execute(TOPROPE_BORROWED const WindowLoad& load) {
    Core* const core = machine::issue_on(CoreKind::Cube, Pipe::MTE1, load.name, load.site);
    if (core != nullptr) load_windows(*core, load, machine::cube_unit(*core)[CubeRegister::LoadRepeat]);
}

void execute(TOPROPE_BORROWED const WindowWalk& walk) {
    Core* const core = machine::issue_on(CoreKind::Cube, Pipe::MTE1, walk.load.name, walk.load.site);
    if (core == nullptr) return;
    WindowLoad load = walk.load;
    const uint32_t bits = bits_of(load.type);
    const uint32_t taps = load.across.filter * load.down.filter;
    const uint32_t tap = walk.filter_y * load.across.filter + walk.filter_x;
    load.rows = kFractalLines;
    load.columns = kBlockBits / bits;
    // It has no channel count of its own: the image is as deep as the walk goes.
    load.channels = walk.has_few_channels ? load.columns / 4 : load.columns * (walk.channel_block + walk.repeats + 1);
    load.first_column = walk.has_few_channels ? tap * load.channels : (walk.channel_block * taps + tap) * load.columns;
    const Windows windows(*core, {*core, load.name, load.site}, load);
    if (windows.is_empty()) return;
    load.first_row = static_cast<uint32_t>(windows.row_at(walk.left, walk.top));
    for (uint32_t repeat = 0; repeat < walk.repeats; ++repeat) {
        load_windows(*core, load, load_repeat(0, 1, 0));
        load.dst = advanced(load.dst, uint64_t{walk.dst_stride} * kFractalBytes);
        (walk.walks_rows ? load.first_row : load.first_column) += walk.walks_rows ? load.rows : load.columns;
    }
}

}  // namespace toprope::abi
