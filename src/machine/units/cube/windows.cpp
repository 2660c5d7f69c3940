// LoadData with the windows of an image: im2col.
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

// The matrix that im2col makes of an image, a fractal at a time.
class Windows {
public:
    Windows(Core& core, const Refusals& call, const WindowLoad& load) : load_(load), bits_(bits_of(load.type)) {
        const uint64_t map = core.registers[load.uses_right_map ? CubeRegister::RightMap : CubeRegister::LeftMap];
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
        const uint64_t value = core.registers[CubeRegister::LoadPadding];
        const uint32_t value_bytes = std::max(bits_ / 8, 1U);
        const uint64_t pattern = bits_ == 4 ? (value & 0xFU) * 0x11 : value;
        for (uint32_t at = 0; at < kBlockBytes; at += value_bytes) std::memcpy(padding_ + at, &pattern, value_bytes);
        l1_ = core.local.ub + core.local[Space::L1].begin;
        boundary_ = core.registers[CubeRegister::LoadBoundary];
    }

    bool is_empty() const {
        return width_ == 0 || height_ == 0 || load_.channels == 0 || load_.across.filter == 0 || load_.down.filter == 0;
    }

    uint64_t row_at(int64_t left, int64_t top) const {
        return static_cast<uint64_t>((top + top_) / step(load_.down) * across_ + (left + left_) / step(load_.across));
    }

    // A load may end inside a fractal only at the matrix's edge. `row` and `block` are where its last one starts.
    void check_extent(const Refusals& call, uint64_t row, uint64_t block) const {
        constexpr const char* kRemedy = "round it up; only a load that reaches the matrix's edge takes any length";
        if (bits_ < 32 && load_.rows % kFractalLines != 0 && static_cast<int64_t>(row + kFractalLines) < count_)
            call.report(fmt::format("is given mExtension = {}, and takes a multiple of 16", load_.rows), kRemedy);
        const uint32_t line = kBlockBits / bits_;
        if (load_.columns % line != 0 && (block + 1) * line < load_.channels * taps_)
            call.report(fmt::format("is given kExtension = {}, and takes a multiple of {}", load_.columns, line),
                        kRemedy);
        if (boundary_ != 0 && load_.src.data >= l1_ + boundary_) {
            call.report(fmt::format("starts at L1 byte {}, and the boundary is {}", load_.src.data - l1_, boundary_),
                        "a boundary of 0 opens all of L1");
        }
    }

    machine::work::WindowLoads work_of(uint64_t fractals) const { return {fractals, step(load_.across), across_}; }

    // Adds what these rows and blocks of the matrix come from.
    void add_reads(std::vector<TouchedBytes>& reads, uint64_t row, uint64_t rows, uint64_t block,
                   uint64_t blocks) const {
        int64_t lowest = INT64_MAX;
        int64_t highest = -1;
        Corner corner = corner_of(row);
        for (uint64_t at = row; at < std::min<uint64_t>(row + rows, count_); ++at, advance(corner)) {
            lowest = std::min(lowest, nearest_pixel(corner.x, corner.y));
            highest = std::max(highest, nearest_pixel(corner.x + reach(load_.across), corner.y + reach(load_.down)));
        }
        if (highest < 0) return;
        const auto add = [&](uint64_t plane, uint64_t planes, uint64_t pixel_bytes) {
            TouchedBytes region{advanced(load_.src, plane * plane_bytes() + lowest * pixel_bytes),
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
          dst_stride_(static_cast<uint16_t>(repeat >> 32U)),
          first_group_(static_cast<uint16_t>(repeat >> 48U)),
          groups_(divide_up(load.rows, kFractalLines)),
          blocks_(divide_up(uint64_t{load.columns} * bits_, kBlockBits)) {
        // Assumed: this is the compatibility with the first chips that the reference credits LoadData with.
        if (dst_stride_ == 0 && !load.needs_stride) dst_stride_ = dst_groups();
    }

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

    std::vector<TouchedBytes> reads(const Windows& windows) const {
        std::vector<TouchedBytes> regions;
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

    TouchedBytes written() const {
        const uint64_t column = uint64_t{dst_groups()} * kFractalBytes;
        if (!load_.is_strided) return {load_.dst, space_, "dst", column * dst_blocks(), 1, 0, kFractalBytes};
        return {advanced(load_.dst, fractal_at(0, 0)), space_,       "dst", column, dst_blocks(),
                uint64_t{dst_stride_} * kFractalBytes, kFractalBytes};
    }

    void move(const Windows& windows) const {
        char* const dst = load_.dst.data;
        alignas(kBlockBytes) char fractal[kFractalBytes];
        // A fractal that the transposed matrix only half fills.
        if (transposes_ && (bits_ == 32 ? blocks() : bits_ == 8 ? groups() : 0) % 2 != 0) {
            const TouchedBytes all = written();
            for (uint32_t index = 0; index < all.count; ++index) std::memset(all.piece(index), 0, all.bytes);
        }
        for (uint32_t group = 0; group < groups(); ++group) {
            for (uint32_t block = 0; block < blocks(); ++block) {
                windows.gather(transposes_ ? fractal : dst + fractal_at(group, block), row_of(group), block_of(block));
                if (transposes_) place_transposed(fractal, group * kFractalLines, block * kBlockBits / bits_);
            }
        }
    }

    void trace(const Windows& windows, Flow& flow) const {
        const uint32_t size = std::max(bits_ / 8, 1U);
        for (uint32_t index = 0; index < groups() * blocks(); ++index) {
            const uint32_t group = index / blocks();
            const uint32_t block = index % blocks();
            windows.for_each_piece(row_of(group), block_of(block), [&](uint32_t at, const char* from, uint32_t bytes) {
                if (!transposes_) return flow.moved(load_.dst.data + fractal_at(group, block) + at, from, bytes);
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
    uint32_t dst_groups() const {
        return transposes_ ? divide_up(blocks() * kBlockBits / bits_, kFractalLines) : groups();
    }
    uint32_t dst_blocks() const { return transposes_ ? divide_up(uint64_t{rows()} * bits_, kBlockBits) : blocks(); }

    // Without a stride, L0A is ordered by line first, and L0B by depth.
    uint64_t fractal_at(uint64_t group, uint64_t block) const {
        const uint64_t index = load_.is_strided       ? block * dst_stride_ + first_group_ + group
                               : space_ == Space::L0A ? group * dst_blocks() + block
                                                      : block * dst_groups() + group;
        return index * kFractalBytes;
    }

    uint64_t transposed(uint32_t row, uint32_t column) const {
        const uint32_t bit = row * bits_;
        return fractal_at(column / kFractalLines, bit / kBlockBits) + column % kFractalLines * kBlockBytes +
               bit % kBlockBits / 8;
    }

    void place_transposed(const char* fractal, uint32_t row, uint32_t column) const {
        char* const dst = load_.dst.data;
        if (bits_ == 16) return machine::simd::transpose_fractal(dst + transposed(row, column), fractal);
        if (bits_ == 8) {
            for (uint32_t at = 0; at < kBlockBytes; ++at) {
                char* const line = dst + transposed(row, column + at);
                for (size_t i = 0; i < kFractalLines; ++i) line[i] = fractal[i * kBlockBytes + at];
            }
            return;
        }
        for (uint32_t half = 0; half < kFractalLines && row + half < rows(); half += 8) {
            char* const square = dst + transposed(row + half, column);
            for (size_t i = 0; i < 64; ++i)
                std::memcpy(square + i * 4, fractal + (half + i % 8) * kBlockBytes + i / 8 * 4, 4);
        }
    }

    const WindowLoad& load_;
    Space space_;
    uint32_t bits_;
    bool transposes_;
    uint32_t stride_;
    uint32_t repeats_;
    bool along_k_;
    uint32_t dst_stride_;  // these two are for a strided destination
    uint32_t first_group_;
    uint32_t groups_;  // of 16 rows, in one repeat
    uint32_t blocks_;
};

void load_windows(Core& core, const WindowLoad& load, uint64_t repeat) {
    const Refusals call(core, load.name, load.site);
    const Space space = call.target_of(load.dst, false);
    const Windows windows(core, call, load);
    const WindowPlacement placement(load, space, repeat);
    if (windows.is_empty() || placement.groups() == 0 || placement.blocks() == 0) return;
    const uint32_t bits = bits_of(load.type);
    if (placement.transposes() && bits < (load.is_strided ? 8 : 16)) {
        call.refuse(fmt::format("cannot transpose elements of {} bits, and always transposes into L0B", bits),
                    "use LoadDataWithTranspose");
    }
    if (load.first_column * bits % kBlockBits != 0)
        call.refuse(
            fmt::format("is given kStartPt = {}, and takes a multiple of {}", load.first_column, kBlockBits / bits));
    call.check_bounds({load.src, Space::L1, "src", 0}, "reads");
    if (call.is_checked())
        windows.check_extent(call, placement.row_of(placement.groups() - 1),
                             placement.block_of(placement.blocks() - 1));
    std::vector<TouchedBytes> reads = placement.reads(windows);
    TouchedBytes dst = placement.written();
    if (dst.count > 1 && dst.pitch == 0)
        call.refuse("has no dstStride to place its columns by", "call SetLoadDataRepeatWithStride first");
    call.allow_overrun(dst);
    const auto trace = [&](Flow& flow) { placement.trace(windows, flow); };
    machine::perform(core,
                     {load.name,
                      load.site,
                      Pipe::MTE1,
                      reads,
                      {&dst, 1},
                      windows.work_of(dst.bytes * dst.count / kFractalBytes),
                      trace},
                     [&] { placement.move(windows); });
}

}  // namespace

void execute(TOPROPE_BORROWED const WindowLoad& load) {
    Core* const core = machine::issue_on(CoreKind::Cube, Pipe::MTE1, load.name, load.site, load);
    if (core != nullptr) load_windows(*core, load, core->registers[CubeRegister::LoadRepeat]);
}

void execute(TOPROPE_BORROWED const WindowWalk& walk) {
    Core* const core = machine::issue_on(CoreKind::Cube, Pipe::MTE1, walk.load.name, walk.load.site, walk);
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
