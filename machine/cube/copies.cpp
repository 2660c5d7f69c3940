// Copies that change a layout or reach the cube core's memories, and fills of those memories.
#include <fmt/format.h>

#include <cstring>

#include "machine/copy.h"
#include "machine/cube/unit.h"
#include "machine/launch.h"
#include "machine/report.h"
#include "machine/simd/kernels.h"
#include "machine/simd/matrix.h"

namespace toprope::machine {
namespace {

using abi::CopyInstruction;
using abi::CoreKind;
using abi::kBlockBytes;
using abi::Pipe;
using abi::Ref;
using abi::Space;

constexpr uint32_t kMostBursts = 4095;
// Documented: both tables are filled at this rate.
constexpr uint32_t kTableBytesPerCycle = 32;

// Whether the block's cube core only carries out requests, so that it will not reach this copy by itself.
bool is_served(Core& core) {
    if (!core.is_mixed || core.kind != CoreKind::Vector) return false;
    const auto lock = core.launch->lock();
    return core.launch->mailboxes().cube_calls.contains(core.block);
}

// Documented: a vector core has no path to L1, and asks the cube core, which Matmul's registration has left listening.
// `work` is given that core, and `l1` as it sees it.
template <class Work>
void ask_cube_core(Core& core, const Refusals& call, const Ref& l1, Site site, Work&& work) {
    if (!is_served(core)) {
        call.refuse("copies from UB to L1, which on this chip needs a cube core that serves the vector cores",
                    "call REGIST_MATMUL_OBJ first, or pass the data through global memory");
    }
    auto request = [&, offset = core.offset_of(l1.data)] {
        Core& cube = *running_core;
        // The vector core cannot know what the cube core's pipes are doing, so the request stands alone.
        abi::pipe_barrier(Pipe::All, site);
        abi::local_pointer(Space::L1, 0, site);
        char* const data = cube.local.ub + offset;
        work(cube, l1.is_tensor() ? Ref::local(data, static_cast<uint32_t>(l1.room())) : Ref{data});
        abi::pipe_barrier(Pipe::All, site);
    };
    const auto run = [](void* context) { (*static_cast<decltype(request)*>(context))(); };
    abi::await_cube_core(abi::call_cube_core(run, &request, Pipe::MTE3, site), site);
}

Region region_of(const CopySide& side, uint32_t bursts, Space space, const char* role) {
    return {.ref = *side.ref, .space = space, .role = role, .bytes = side.bytes, .count = bursts, .pitch = side.pitch};
}

void move_pieces(const Region& dst, const Region& src) {
    for (uint32_t index = 0; index < dst.count; ++index) std::memcpy(dst.piece(index), src.piece(index), src.bytes);
}

void trace_pieces(Flow& flow, const Region& dst, const Region& src) {
    for (uint32_t index = 0; index < dst.count; ++index) flow.moved(dst.piece(index), src.piece(index), src.bytes);
}

void copy_ub_to_l1(const CopyInstruction& copy) {
    Core* const core = issue_on(CoreKind::Vector, Pipe::MTE3, copy.name, copy.site);
    if (core == nullptr) return;
    CopyStep step{copy, Pipe::MTE3, copy.bursts, {}, {}};
    plan_copy(*core, step);
    Region src = region_of(step.src, step.bursts, Space::UB, "its source");
    Region dst = region_of(step.dst, step.bursts, Space::L1, "its destination");
    if (src.span_bytes() == 0) return;
    if (has_space(*core, Space::L1)) {
        const Announced announced(*core,
                                  {copy.name, copy.site, Pipe::MTE3, {&src, 1}, {&dst, 1}, 0, false, [&](Flow& flow) {
                                       trace_pieces(flow, dst, src);
                                   }});
        return move_pieces(dst, src);
    }
    const Announced read(*core, {copy.name, copy.site, Pipe::MTE3, {&src, 1}, {}});
    ask_cube_core(*core, {*core, copy.name, copy.site}, copy.dst, copy.site, [&](Core& cube, const Ref& l1) {
        dst.ref = l1;
        const Announced written(cube, {copy.name, copy.site, Pipe::MTE2, {}, {&dst, 1}});
        move_pieces(dst, src);
    });
}

// To the bias table or the fixpipe buffer, each of which counts in a unit of its own.
void copy_to_table(const CopyInstruction& copy, Space space, bool widens) {
    const bool is_bias = space == Space::Bias;
    const Pipe pipe = is_bias ? Pipe::MTE1 : Pipe::Fix;
    Core* const core = issue_on(CoreKind::Cube, pipe, copy.name, copy.site);
    if (core == nullptr) return;
    Refusals(*core, copy.name, copy.site).require("blockCount", copy.bursts, 0, kMostBursts);
    const uint32_t unit = is_bias ? 64 : 128;
    const uint64_t bytes =
        copy.form == CopyInstruction::Form::Blocks ? copy.length * unit : copy.length / kBlockBytes * kBlockBytes;
    const uint64_t written = widens ? 2 * bytes : bytes;
    // Documented: for the fixpipe buffer, the two "gaps" run from start to start.
    Region src{copy.src, Space::L1,   "its source",
               bytes,    copy.bursts, (is_bias ? bytes : 0) + uint64_t{copy.src_gap} * kBlockBytes};
    Region dst{copy.dst, space,       "its destination",
               written,  copy.bursts, (is_bias ? written : 0) + uint64_t{copy.dst_gap} * unit,
               unit};
    if (src.span_bytes() == 0) return;
    const auto trace = [&](Flow& flow) {
        if (!widens) return trace_pieces(flow, dst, src);
        for (uint32_t index = 0; index < src.count; ++index) {
            for (uint64_t at = 0; at < bytes; at += 2)
                flow.derived(dst.piece(index) + 2 * at, 4, src.piece(index) + at, 2);
        }
    };
    const Announced announced(*core, {copy.name,
                                      copy.site,
                                      pipe,
                                      {&src, 1},
                                      {&dst, 1},
                                      bytes * copy.bursts / kTableBytesPerCycle,
                                      false,
                                      std::cref(trace)});
    if (!widens) return move_pieces(dst, src);
    const simd::Kernel widen = simd::lane_kernel(abi::VectorOp::Cast, abi::Type::F32, abi::Type::F16);
    for (uint32_t index = 0; index < src.count; ++index)
        widen(dst.piece(index), src.piece(index), nullptr, nullptr, bytes / 2, {});
}

// The geometry of a copy from ND to NZ, in bytes.
class NzCopy {
public:
    explicit NzCopy(const abi::NdToNz& copy)
        : copy_(copy),
          row_bytes_(uint64_t{copy.columns} * copy.element_bytes),
          blocks_(divide_up(row_bytes_, kBlockBytes)),
          src_pitch_(copy.src_row_stride * copy.element_bytes),
          row_pitch_(uint64_t{copy.dst_row_stride} * kBlockBytes),
          block_pitch_(uint64_t{copy.dst_block_stride} * kBlockBytes) {}

    std::vector<Region> reads(Space space) const {
        std::vector<Region> regions;
        regions.reserve(copy_.matrices);
        for (uint32_t matrix = 0; matrix < copy_.matrices; ++matrix)
            regions.push_back({source(matrix), space, "its source", row_bytes_, copy_.rows, src_pitch_});
        return regions;
    }

    std::vector<Region> writes(Space space) const {
        std::vector<Region> regions;
        const auto add = [&](const Ref& first, uint64_t blocks, uint32_t count, uint64_t pitch) {
            regions.push_back({first, space, "its destination", blocks * kBlockBytes, count, pitch});
        };
        for (uint32_t matrix = 0; matrix < copy_.matrices; ++matrix) {
            if (row_pitch_ == kBlockBytes) {
                add(target(matrix), copy_.rows, blocks_, block_pitch_);
                continue;
            }
            for (uint32_t block = 0; block < blocks_; ++block)
                add(advanced(target(matrix), block * block_pitch_), 1, copy_.rows, row_pitch_);
        }
        return regions;
    }

    void move() const {
        const uint64_t whole = row_bytes_ / kBlockBytes;
        const uint64_t rest = row_bytes_ % kBlockBytes;
        for (uint32_t matrix = 0; matrix < copy_.matrices; ++matrix) {
            char* const dst = target(matrix).data;
            const char* const src = source(matrix).data;
            simd::scatter_blocks(dst, row_pitch_, block_pitch_, src, src_pitch_, copy_.rows, whole);
            for (uint32_t row = 0; rest != 0 && row < copy_.rows; ++row) {
                char* const last = dst + row * row_pitch_ + whole * block_pitch_;
                std::memset(last, 0, kBlockBytes);
                std::memcpy(last, src + row * src_pitch_ + whole * kBlockBytes, rest);
            }
        }
    }

    void trace(Flow& flow) const {
        for (uint32_t matrix = 0; matrix < copy_.matrices; ++matrix) {
            for (uint32_t row = 0; row < copy_.rows; ++row) {
                const char* const src = source(matrix).data + row * src_pitch_;
                if (!flow.is_undefined(src, row_bytes_)) continue;
                for (uint64_t at = 0; at < row_bytes_; at += kBlockBytes) {
                    flow.moved(target(matrix).data + row * row_pitch_ + at / kBlockBytes * block_pitch_, src + at,
                               std::min<uint64_t>(kBlockBytes, row_bytes_ - at));
                }
            }
        }
    }

    void run(Core& core, Pipe pipe, Space from, Space to) const {
        std::vector<Region> read = from == Space::UB && !has_space(core, from) ? std::vector<Region>() : reads(from);
        std::vector<Region> written = writes(to);
        const Announced announced(
            core, {copy_.name, copy_.site, pipe, read, written, 0, false, [this](Flow& flow) { trace(flow); }});
        move();
        if (from == Space::Global && to == Space::L1)
            cube_unit(core).lookahead.note(copy_.src.origin(), copy_.src.data, copy_.rows, row_bytes_, src_pitch_);
    }

private:
    Ref source(uint64_t matrix) const {
        return advanced(copy_.src, matrix * copy_.src_matrix_stride * copy_.element_bytes);
    }
    Ref target(uint64_t matrix) const {
        return advanced(copy_.dst, matrix * copy_.dst_matrix_stride * copy_.element_bytes);
    }

    const abi::NdToNz& copy_;
    uint64_t row_bytes_;
    uint32_t blocks_;
    uint64_t src_pitch_;
    uint64_t row_pitch_;
    uint64_t block_pitch_;
};

// Has the cube core make a copy whose destination is in L1.
template <class Copy, class Run>
void delegate(Core& core, const Copy& copy, Run&& run) {
    ask_cube_core(core, {core, copy.name, copy.site}, copy.dst, copy.site, [&](Core& cube, const Ref& l1) {
        Copy own = copy;
        own.dst = l1;
        run(cube, own);
    });
}

}  // namespace

void run_cube_copy(Core& core, const CopyInstruction& copy) {
    const Refusals call(core, copy.name, copy.site);
    if (copy.route == abi::Route::LocalToLocal) {
        const Space space = likely_space(core, copy.dst);
        if (space == Space::Bias || space == Space::Fixpipe) return copy_to_table(copy, space, false);
        if (space == Space::L1 && likely_space(core, copy.src) == Space::UB) return copy_ub_to_l1(copy);
        call.refuse(fmt::format("has no path from {} to {}", name_of(likely_space(core, copy.src)), name_of(space)),
                    "LoadData fills L0A and L0B, and Fixpipe empties L0C");
    }
    const bool loads = copy.route == abi::Route::GlobalToLocal;
    const Pipe pipe = loads ? Pipe::MTE2 : Pipe::MTE3;
    if (copy.form == CopyInstruction::Form::Padded)
        call.refuse("does not reach the cube core's memories on this chip",
                    "DataCopy with Nd2NzParams copies any shape");
    if (loads && is_served(core))
        return delegate(core, copy, [](Core& cube, const auto& own) { run_copy(cube, own, Pipe::MTE2, Space::L1); });
    if (issue_on(CoreKind::Cube, pipe, copy.name, copy.site) != nullptr) run_copy(core, copy, pipe, Space::L1);
}

}  // namespace toprope::machine

namespace toprope::abi {

using machine::Core;
using machine::Refusals;
using machine::Region;

void execute(TOPROPE_BORROWED const BiasCopy& copy) {
    machine::copy_to_table(copy.copy, Space::Bias, bits_of(copy.src_type) < bits_of(copy.dst_type));
}

void execute(TOPROPE_BORROWED const NdToNz& copy) {
    constexpr uint32_t kMost = 16384;
    Core& core = machine::core_at(copy.site);
    const Space from = machine::space_of(core, copy.src) == Space::Global ? Space::Global : Space::UB;
    const Space to =
        from == Space::Global && machine::likely_space(core, copy.dst) == Space::UB ? Space::UB : Space::L1;
    const Pipe pipe = from == Space::UB ? Pipe::MTE3 : Pipe::MTE2;
    const bool is_vector_work = from == Space::UB || to == Space::UB || machine::is_served(core);
    if (machine::issue_on(is_vector_work ? CoreKind::Vector : CoreKind::Cube, pipe, copy.name, copy.site) == nullptr)
        return;
    if (copy.matrices == 0 || copy.rows == 0 || copy.columns == 0) return;
    const Refusals call(core, copy.name, copy.site);
    call.require("ndNum", copy.matrices, 0, machine::kMostBursts);
    call.require("nValue", copy.rows, 0, kMost);
    const bool has_many_blocks = uint64_t{copy.columns} * copy.element_bytes > kBlockBytes;
    call.require("dstNzC0Stride", copy.dst_block_stride, has_many_blocks ? 1 : 0, kMost);
    call.require("dstNzNStride", copy.dst_row_stride, copy.rows > 1 ? 1 : 0, kMost);
    if (machine::has_space(core, to)) return machine::NzCopy(copy).run(core, pipe, from, to);

    std::vector<Region> read = from == Space::UB ? machine::NzCopy(copy).reads(from) : std::vector<Region>();
    const machine::Announced announced(core, {copy.name, copy.site, pipe, read, {}});
    machine::delegate(core, copy,
                      [&](Core& cube, const NdToNz& own) { machine::NzCopy(own).run(cube, Pipe::MTE2, from, to); });
}

void execute(TOPROPE_BORROWED const StagedNdToNz& copy) {
    NdToNz layout = copy.layout;
    Core* const core = machine::issue_on(CoreKind::Vector, Pipe::MTE3, layout.name, layout.site);
    if (core == nullptr) return;
    const Refusals call(*core, layout.name, layout.site);
    call.require("ndNum", layout.matrices, 1, 1);
    machine::CopyStep step{copy.rows, Pipe::MTE3, copy.rows.bursts, {}, {}};
    machine::plan_copy(*core, step);
    Region src = machine::region_of(step.src, step.bursts, Space::UB, "its source");
    if (src.span_bytes() == 0 || layout.rows == 0 || layout.columns == 0) return;
    const machine::Announced announced(*core, {layout.name, layout.site, Pipe::MTE3, {&src, 1}, {}});
    // Only the part of the staged rows that the layout takes is kept.
    std::vector<char> staged(((layout.rows - 1) * layout.src_row_stride + layout.columns) * layout.element_bytes);
    for (uint64_t burst = 0, at = 0; burst < step.bursts && at < staged.size(); ++burst, at += step.dst.pitch)
        std::memcpy(&staged[at], src.piece(static_cast<uint32_t>(burst)),
                    std::min<uint64_t>(src.bytes, staged.size() - at));
    layout.src = {staged.data()};
    machine::delegate(*core, layout, [](Core& cube, const NdToNz& own) {
        machine::NzCopy(own).run(cube, Pipe::MTE2, Space::UB, Space::L1);
    });
}

void execute(TOPROPE_BORROWED const NzToNd& copy) {
    constexpr uint32_t kMost = 8192;
    Core* const core = machine::issue_on(CoreKind::Vector, Pipe::MTE3, copy.name, copy.site);
    if (core == nullptr || copy.rows == 0 || copy.columns == 0) return;
    const Refusals call(*core, copy.name, copy.site);
    call.require("ndNum", copy.matrices, 0, machine::kMostBursts);
    call.require("nValue", copy.rows, 1, kMost);
    call.require("dValue", copy.columns, 1, kMost);
    if (copy.columns % kFractalLines != 0)
        call.refuse(fmt::format("is given dValue = {}, and takes a multiple of 16", copy.columns));
    const uint64_t line = uint64_t{kFractalLines} * copy.element_bytes;
    const uint64_t row_bytes = uint64_t{copy.columns} * copy.element_bytes;
    std::vector<char> rows;
    for (uint64_t matrix = 0; matrix < copy.matrices; ++matrix) {
        Region src{machine::advanced(copy.src, matrix * copy.src_matrix_stride * kFractalLines * line),
                   Space::UB,
                   "its source",
                   copy.rows * line,
                   copy.columns / kFractalLines,
                   copy.src_column_stride * line};
        Region dst{machine::advanced(copy.dst, matrix * copy.dst_matrix_stride * copy.element_bytes),
                   Space::Global,
                   "its destination",
                   row_bytes,
                   copy.rows,
                   copy.dst_row_stride * copy.element_bytes};
        const auto for_each_line = [&](const auto& visit) {
            for (uint32_t row = 0; row < copy.rows; ++row) {
                for (uint32_t column = 0; column < src.count; ++column)
                    visit(row, column * line, src.piece(column) + row * line);
            }
        };
        call.check_bounds(src, "reads");
        rows.resize(copy.rows * row_bytes);
        for_each_line(
            [&](uint32_t row, uint64_t at, const char* from) { std::memcpy(&rows[row * row_bytes + at], from, line); });
        dst.values = rows.data();
        const auto trace = [&](machine::Flow& flow) {
            for_each_line(
                [&](uint32_t row, uint64_t at, const char* from) { flow.moved(dst.piece(row) + at, from, line); });
        };
        const machine::Announced announced(*core, {copy.name,
                                                   copy.site,
                                                   Pipe::MTE3,
                                                   {&src, 1},
                                                   {&dst, 1},
                                                   0,
                                                   machine::stores_atomically(*core),
                                                   std::cref(trace)});
        machine::store_region(*core, dst, rows.data(), row_bytes);
    }
}

void execute(TOPROPE_BORROWED const ConstantFill& fill) {
    constexpr uint32_t kMost = 32767;
    Core& core = machine::core_at(fill.site);
    const Space given = machine::likely_space(core, fill.dst);
    const Space space = given == Space::L0A || given == Space::L0B ? given : Space::L1;
    const Pipe pipe = space == Space::L1 ? Pipe::MTE2 : Pipe::MTE1;
    if (machine::issue_on(CoreKind::Cube, pipe, fill.name, fill.site) == nullptr) return;
    const Refusals call(core, fill.name, fill.site);
    call.require("repeatTimes", fill.repeats, 0, kMost);
    call.require("blockNum", fill.length, 0, kMost);
    call.require("dstGap", fill.gap, 0, kMost);
    const uint32_t unit = space == Space::L1 ? kBlockBytes : kFractalBytes;
    Region dst{
        fill.dst, space, "dst", uint64_t{fill.length} * unit, fill.repeats, (uint64_t{fill.length} + fill.gap) * unit,
        unit};
    if (dst.span_bytes() == 0) return;
    const machine::Announced announced(core, {fill.name, fill.site, pipe, {}, {&dst, 1}});
    char block[kBlockBytes];
    for (uint32_t at = 0; at < kBlockBytes; at += fill.element_bytes)
        std::memcpy(block + at, &fill.value, fill.element_bytes);
    for (uint32_t repeat = 0; repeat < fill.repeats; ++repeat) {
        for (uint64_t at = 0; at < dst.bytes; at += kBlockBytes)
            std::memcpy(dst.piece(repeat) + at, block, kBlockBytes);
    }
}

}  // namespace toprope::abi
