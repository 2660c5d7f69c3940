// Copies that change a layout or reach the cube core's memories, and fills of those memories.
#include <fmt/format.h>

#include <cstring>

#include "machine/grid/launch.h"
#include "machine/report.h"
#include "machine/simd/kernels.h"
#include "machine/simd/matrix.h"
#include "machine/units/copy/copy.h"
#include "machine/units/cube/unit.h"

namespace toprope::machine {
namespace {

using abi::CopyInstruction;
using abi::CoreKind;
using abi::kBlockBytes;
using abi::Pipe;
using abi::Ref;
using abi::Space;

constexpr uint32_t kMostBursts = 4095;
constexpr uint32_t kPackedRowElements = 4;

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
    if (core.architecture->has_direct_paths && !core.is_mixed)
        call.refuse("copies from UB to L1, and the kernel has no cube core", "declare it __mix__(1, 2)");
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
    const abi::CubeService service{"a copy from UB to L1",
                                   "the cube core must serve until the vector cores have ended"};
    abi::await_cube_core(abi::call_cube_core(service, run, &request, Pipe::MTE3, site), site);
}

TouchedBytes region_of(const CopySide& side, uint32_t bursts, Space space, const char* role) {
    return {.ref = *side.ref, .space = space, .role = role, .bytes = side.bytes, .count = bursts, .pitch = side.pitch};
}

// Whether a vector core's copy to L1 needs no help. Beside a Matmul object, it still takes its turn with the requests.
bool reaches_l1(Core& core) {
    return has_space(core, Space::L1) || (core.architecture->has_direct_paths && core.is_mixed && !is_served(core));
}

void copy_ub_to_l1(Core& issuer, const CopyInstruction& copy) {
    Core* const core = issue_on(CoreKind::Vector, Pipe::MTE3, copy.name, copy.site, copy,
                                reaches_l1(issuer) ? Delay::Freely : Delay::Never);
    if (core == nullptr) return;
    CopyStep step{copy, Pipe::MTE3, copy.bursts, {}, {}};
    plan_copy(*core, step);
    TouchedBytes src = region_of(step.src, step.bursts, Space::UB, "its source");
    TouchedBytes dst = region_of(step.dst, step.bursts, Space::L1, "its destination");
    if (src.span_bytes() == 0) return;
    if (reaches_l1(*core)) {
        const auto trace = [&](Flow& flow) { trace_pieces(flow, dst, src); };
        return perform(*core, {copy.name, copy.site, Pipe::MTE3, {&src, 1}, {&dst, 1}, {}, trace},
                       [&] { move_pieces(*core, dst, src); });
    }
    perform(*core, {copy.name, copy.site, Pipe::MTE3, {&src, 1}, {}}, [] {});
    ask_cube_core(*core, {*core, copy.name, copy.site}, copy.dst, copy.site, [&](Core& cube, const Ref& l1) {
        dst.ref = l1;
        perform(cube, {copy.name, copy.site, Pipe::MTE2, {}, {&dst, 1}}, [&] { move_pieces(cube, dst, src); });
    });
}

void keep_word_bits(const TouchedBytes& words, uint64_t kept) {
    for (uint32_t index = 0; index < words.count; ++index) {
        for (uint64_t at = 0; at < words.bytes; ++at) words.piece(index)[at] &= static_cast<char>(kept >> (at % 8 * 8));
    }
}

// To the bias table or the fixpipe buffer, each of which counts in a unit of its own.
// `narrow` is the type of a 16-bit bias, which is widened.
template <class Record>
void copy_to_table(const Record& record, const CopyInstruction& copy, Space space, uint32_t unit,
                   abi::Type narrow = abi::Type::None) {
    const bool widens = narrow != abi::Type::None;
    const bool is_bias = space == Space::Bias;
    const Pipe pipe = is_bias ? Pipe::MTE1 : Pipe::Fix;
    Core* const core = issue_on(CoreKind::Cube, pipe, copy.name, copy.site, record);
    if (core == nullptr) return;
    Refusals(*core, copy.name, copy.site).require("blockCount", copy.bursts, 0, kMostBursts);
    const uint64_t bytes =
        copy.form == CopyInstruction::Form::Blocks ? copy.length * unit : copy.length / kBlockBytes * kBlockBytes;
    const uint64_t written = widens ? 2 * bytes : bytes;
    // Documented: for the fixpipe buffer, the two "gaps" run from start to start.
    TouchedBytes src{copy.src, Space::L1,   "its source",
                     bytes,    copy.bursts, (is_bias ? bytes : 0) + static_cast<uint64_t>(copy.src_gap) * kBlockBytes};
    TouchedBytes dst{copy.dst,
                     space,
                     "its destination",
                     written,
                     copy.bursts,
                     (is_bias ? written : 0) + static_cast<uint64_t>(copy.dst_gap) * unit,
                     is_bias ? 64U : 128U};
    if (src.span_bytes() == 0) return;
    Refusals(*core, copy.name, copy.site)
        .report_overlap("for the fixpipe buffer, dstGap runs from start to start", dst.bytes, {dst.count, dst.pitch});
    const auto trace = [&](Flow& flow) {
        if (!widens) return trace_pieces(flow, dst, src);
        for (uint32_t index = 0; index < src.count; ++index) {
            for (uint64_t at = 0; at < bytes; at += 2)
                flow.derived(dst.piece(index) + 2 * at, 4, src.piece(index) + at, 2);
        }
    };
    perform(*core, {copy.name, copy.site, pipe, {&src, 1}, {&dst, 1}, work::TableLoad{bytes * copy.bursts}, trace},
            [&] {
                if (!widens) {
                    move_pieces(*core, dst, src);
                    if (!is_bias) keep_word_bits(dst, core->architecture->kept_quantization_bits);
                    return;
                }
                const simd::Kernel widen = simd::lane_kernel(abi::VectorOp::Cast, abi::Type::F32, narrow);
                for (uint32_t index = 0; index < src.count; ++index)
                    widen(dst.piece(index), src.piece(index), nullptr, nullptr, bytes / 2, {});
            });
}

// The geometry of a copy from ND to NZ, in bytes.
class NzCopy {
public:
    explicit NzCopy(const abi::NdToNz& copy)
        : copy_(copy),
          row_bytes_(uint64_t{copy.columns} * copy.element_bytes),
          blocks_(divide_up(row_bytes_, kBlockBytes)),
          src_pitch_(copy.src_row_stride * copy.element_bytes),
          row_pitch_(copy.packs_rows ? uint64_t{kPackedRowElements} * copy.element_bytes
                                     : uint64_t{copy.dst_row_stride} * kBlockBytes),
          block_pitch_(uint64_t{copy.dst_block_stride} * kBlockBytes) {}

    std::vector<TouchedBytes> reads(Space space) const {
        std::vector<TouchedBytes> regions;
        regions.reserve(copy_.matrices);
        const uint64_t bytes = copy_.is_column_major ? uint64_t{copy_.rows} * copy_.element_bytes : row_bytes_;
        const uint32_t count = copy_.is_column_major ? copy_.columns : copy_.rows;
        for (uint32_t matrix = 0; matrix < copy_.matrices; ++matrix)
            regions.push_back({source(matrix), space, "its source", bytes, count, src_pitch_});
        return regions;
    }

    std::vector<TouchedBytes> writes(Space space) const {
        std::vector<TouchedBytes> regions;
        const auto add = [&](const Ref& first, uint64_t blocks, uint32_t count, uint64_t pitch) {
            regions.push_back({first, space, "its destination", blocks * kBlockBytes, count, pitch});
        };
        for (uint32_t matrix = 0; matrix < copy_.matrices; ++matrix) {
            if (copy_.packs_rows) {
                add(target(matrix), divide_up(copy_.rows * row_pitch_, kBlockBytes), 1, 0);
                continue;
            }
            if (row_pitch_ == kBlockBytes) {
                add(target(matrix), copy_.rows, blocks_, block_pitch_);
                continue;
            }
            for (uint32_t block = 0; block < blocks_; ++block)
                add(advanced(target(matrix), block * block_pitch_), 1, copy_.rows, row_pitch_);
        }
        return regions;
    }

    void report_overlap(const Refusals& call) const {
        constexpr const char* kRemedy =
            "make dstNzC0Stride at least nValue * dstNzNStride, and dstNzMatrixStride the elements of a whole matrix";
        const Steps matrices{copy_.matrices, uint64_t{copy_.dst_matrix_stride} * copy_.element_bytes};
        if (copy_.packs_rows) return call.report_overlap(kRemedy, copy_.rows * row_pitch_, matrices);
        call.report_overlap(kRemedy, kBlockBytes, {copy_.rows, row_pitch_}, {blocks_, block_pitch_}, matrices);
    }

    // `shift` leads from this core's addresses to those of the core that receives the copy.
    void move(std::span<const TouchedBytes> written, ptrdiff_t shift) const {
        if (is_by_element()) {
            for (const TouchedBytes& region : written) {
                for (uint32_t index = 0; index < region.count; ++index)
                    std::memset(region.piece(index) + shift, 0, region.bytes);
            }
            return for_each_element([&](char* dst, const char* src) {
                switch (copy_.element_bytes) {  // a constant size needs no call
                    case 1: dst[shift] = *src; break;
                    case 2: std::memcpy(dst + shift, src, 2); break;
                    default: std::memcpy(dst + shift, src, 4);
                }
            });
        }
        const uint64_t whole = row_bytes_ / kBlockBytes;
        const uint64_t rest = row_bytes_ % kBlockBytes;
        for (uint32_t matrix = 0; matrix < copy_.matrices; ++matrix) {
            char* const dst = target(matrix).data + shift;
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
        if (is_by_element())
            return for_each_element([&](char* dst, const char* src) { flow.moved(dst, src, copy_.element_bytes); });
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
        std::vector<TouchedBytes> read =
            from == Space::UB && !has_space(core, from) ? std::vector<TouchedBytes>() : reads(from);
        std::vector<TouchedBytes> written = writes(to);
        const auto follow = [this](Flow& flow) { trace(flow); };
        perform(core, {copy_.name, copy_.site, pipe, read, written, {}, follow}, [&] {
            move(written, on_receiver(core, written.front()) - written.front().ref.data);
            if (from == Space::Global && to == Space::L1 && !is_by_element())
                core.lookahead.note(copy_.src.origin(), copy_.src.data, copy_.rows, row_bytes_, src_pitch_);
        });
    }

private:
    bool is_by_element() const { return copy_.is_column_major || copy_.packs_rows; }

    template <class Visit>
    void for_each_element(Visit&& visit) const {
        const uint64_t size = copy_.element_bytes;
        const uint64_t row_step = copy_.is_column_major ? size : src_pitch_;
        const uint64_t column_step = copy_.is_column_major ? src_pitch_ : size;
        for (uint32_t matrix = 0; matrix < copy_.matrices; ++matrix) {
            for (uint32_t column = 0; column < copy_.columns; ++column) {
                const uint64_t at = column * size;
                char* const dst = target(matrix).data + at / kBlockBytes * block_pitch_ + at % kBlockBytes;
                const char* const src = source(matrix).data + column * column_step;
                for (uint32_t row = 0; row < copy_.rows; ++row) visit(dst + row * row_pitch_, src + row * row_step);
            }
        }
    }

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
        if (space == Space::Bias) return copy_to_table(copy, copy, space, core.architecture->bias_unit_bytes);
        if (space == Space::Fixpipe) return copy_to_table(copy, copy, space, core.architecture->fixpipe_unit_bytes);
        if (space == Space::L1 && likely_space(core, copy.src) == Space::UB) return copy_ub_to_l1(core, copy);
        call.refuse(fmt::format("has no path from {} to {}", name_of(likely_space(core, copy.src)), name_of(space)),
                    "LoadData fills L0A and L0B, and Fixpipe empties L0C");
    }
    const bool loads = copy.route == abi::Route::GlobalToLocal;
    const Pipe pipe = loads ? Pipe::MTE2 : Pipe::MTE3;
    if (!loads) call.require_older_path("copies from L1 to global memory", "multiply by an identity, or go through UB");
    if (copy.form == CopyInstruction::Form::Padded && !(loads && core.architecture->pads_copies_to_l1))
        call.refuse("does not reach the cube core's memories on this chip",
                    "DataCopy with Nd2NzParams copies any shape");
    if (loads && is_served(core))
        return delegate(core, copy, [](Core& cube, const auto& own) { run_copy(cube, own, Pipe::MTE2, Space::L1); });
    if (issue_on(CoreKind::Cube, pipe, copy.name, copy.site, copy) != nullptr) run_copy(core, copy, pipe, Space::L1);
}

}  // namespace toprope::machine

namespace toprope::abi {

using machine::Core;
using machine::Refusals;
using machine::TouchedBytes;

void execute(TOPROPE_BORROWED const BiasCopy& copy) {
    const bool widens = bits_of(copy.src_type) < bits_of(copy.dst_type);
    machine::copy_to_table(copy, copy.copy, Space::Bias, copy.unit_bytes, widens ? copy.src_type : Type::None);
}

void execute(TOPROPE_BORROWED const CopyToVectorCore& given) {
    const CopyInstruction& copy = given.copy;
    Core* const core = machine::issue_on(CoreKind::Cube, Pipe::MTE1, copy.name, copy.site, given);
    if (core == nullptr) return;
    machine::CopyStep step{copy, Pipe::MTE1, copy.bursts, {}, {}};
    machine::plan_copy(*core, step);
    TouchedBytes src = machine::region_of(step.src, step.bursts, Space::L1, "its source");
    TouchedBytes dst = machine::region_of(step.dst, step.bursts, Space::UB, "its destination");
    if (src.span_bytes() == 0) return;
    Refusals(*core, copy.name, copy.site).send_to_vector_core(dst, given.vector_core);
    const auto trace = [&](machine::Flow& flow) { machine::trace_pieces(flow, dst, src); };
    machine::perform(*core, {copy.name, copy.site, Pipe::MTE1, {&src, 1}, {&dst, 1}, {}, trace},
                     [&] { machine::move_pieces(*core, dst, src); });
}

void execute(TOPROPE_BORROWED const PieceCopy& copy) {
    const bool is_load = machine::core_at(copy.site).space_of(copy.src.data) == Space::Global;
    const Pipe pipe = is_load ? Pipe::MTE2 : Pipe::MTE1;
    Core* const core = machine::issue_on(CoreKind::Cube, pipe, copy.name, copy.site, copy);
    const CopyLoops& loops = copy.loops;
    if (core == nullptr || copy.pieces == 0 || copy.bytes == 0 || loops.inner == 0 || loops.outer == 0) return;
    const Refusals call(*core, copy.name, copy.site);
    call.require("a left padding in bytes", copy.left_pad_bytes, 0, kBlockBytes);
    const Space to = is_load ? Space::L1 : Space::L0C;
    call.check_bounds({copy.dst, to, "its destination", 0}, "writes");
    const uint64_t padded = uint64_t{copy.left_pad_bytes} + copy.bytes + copy.right_pad_bytes;
    call.report_overlap("its strides run from the start of one burst to that of the next", padded,
                        {copy.pieces, copy.dst_pitch}, {loops.inner, loops.inner_dst_stride},
                        {loops.outer, loops.outer_dst_stride});
    std::vector<TouchedBytes> reads;
    std::vector<TouchedBytes> writes;
    for (uint64_t round = 0; round < uint64_t{loops.outer} * loops.inner; ++round) {
        const uint64_t outer = round / loops.inner;
        const uint64_t inner = round % loops.inner;
        reads.push_back({machine::advanced(copy.src, outer * loops.outer_src_stride + inner * loops.inner_src_stride),
                         is_load ? Space::Global : Space::L1, "its source", copy.bytes, copy.pieces, copy.src_pitch,
                         is_load ? 1 : kBlockBytes});
        writes.push_back({machine::advanced(copy.dst, outer * loops.outer_dst_stride + inner * loops.inner_dst_stride),
                          to, "its destination", padded, copy.pieces, copy.dst_pitch, 1});
        call.check_bounds(writes.back(), "writes");
    }
    const auto for_each_piece = [&](const auto& visit) {
        for (size_t round = 0; round < reads.size(); ++round) {
            for (uint32_t index = 0; index < copy.pieces; ++index)
                visit(writes[round].piece(index), reads[round].piece(index));
        }
    };
    const auto trace = [&](machine::Flow& flow) {
        for_each_piece([&](char* dst, const char* src) { flow.moved(dst + copy.left_pad_bytes, src, copy.bytes); });
    };
    machine::perform(*core, {copy.name, copy.site, pipe, reads, writes, {}, trace}, [&] {
        for_each_piece([&](char* dst, const char* src) {
            const char* const filler = copy.has_pad_value ? reinterpret_cast<const char*>(&copy.pad_value) : src;
            for (uint64_t at = 0; padded != copy.bytes && at < padded; ++at) dst[at] = filler[at % copy.element_bytes];
            std::memcpy(dst + copy.left_pad_bytes, src, copy.bytes);
        });
    });
}

void execute(TOPROPE_BORROWED const NdToNz& copy) {
    constexpr uint32_t kMost = 16384;
    Core& core = machine::core_at(copy.site);
    const Space from = machine::space_of(core, copy.src) == Space::Global ? Space::Global : Space::UB;
    const Space to =
        from == Space::Global && machine::likely_space(core, copy.dst) == Space::UB ? Space::UB : Space::L1;
    const Pipe pipe = from == Space::UB ? Pipe::MTE3 : Pipe::MTE2;
    const bool is_vector_work = from == Space::UB || to == Space::UB || machine::is_served(core);
    const bool is_direct = to == Space::UB || machine::reaches_l1(core);
    if (machine::issue_on(is_vector_work ? CoreKind::Vector : CoreKind::Cube, pipe, copy.name, copy.site, copy,
                          is_direct ? machine::Delay::Freely : machine::Delay::Never) == nullptr)
        return;
    if (copy.matrices == 0 || copy.rows == 0 || copy.columns == 0) return;
    const Refusals call(core, copy.name, copy.site);
    call.require("ndNum", copy.matrices, 0, machine::kMostBursts);
    call.require("nValue", copy.rows, 0, kMost);
    if (copy.packs_rows) call.require("dValue with enableSmallC0", copy.columns, 0, machine::kPackedRowElements);
    const bool has_many_blocks = uint64_t{copy.columns} * copy.element_bytes > kBlockBytes;
    call.require("dstNzC0Stride", copy.dst_block_stride, has_many_blocks ? 1 : 0, kMost);
    call.require("dstNzNStride", copy.dst_row_stride, copy.rows > 1 && !copy.packs_rows ? 1 : 0, kMost);
    if (to == Space::L1) machine::NzCopy(copy).report_overlap(call);
    if (is_direct) return machine::NzCopy(copy).run(core, pipe, from, to);

    std::vector<TouchedBytes> read =
        from == Space::UB ? machine::NzCopy(copy).reads(from) : std::vector<TouchedBytes>();
    machine::perform(core, {copy.name, copy.site, pipe, read, {}}, [] {});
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
    TouchedBytes src = machine::region_of(step.src, step.bursts, Space::UB, "its source");
    if (src.span_bytes() == 0 || layout.rows == 0 || layout.columns == 0) return;
    machine::perform(*core, {layout.name, layout.site, Pipe::MTE3, {&src, 1}, {}}, [] {});
    if (!machine::is_served(*core) && core->architecture->has_direct_paths)
        call.refuse("goes through the workspace of a Matmul object", "call REGIST_MATMUL_OBJ first, or use DataCopy");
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
    Core* const core = machine::issue_on(CoreKind::Vector, Pipe::MTE3, copy.name, copy.site, copy);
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
        TouchedBytes src{machine::advanced(copy.src, matrix * copy.src_matrix_stride * kFractalLines * line),
                         Space::UB,
                         "its source",
                         copy.rows * line,
                         copy.columns / kFractalLines,
                         copy.src_column_stride * line};
        TouchedBytes dst{machine::advanced(copy.dst, matrix * copy.dst_matrix_stride * copy.element_bytes),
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
        dst.values_pitch = row_bytes;
        const auto trace = [&](machine::Flow& flow) {
            for_each_line(
                [&](uint32_t row, uint64_t at, const char* from) { flow.moved(dst.piece(row) + at, from, line); });
        };
        machine::perform(
            *core,
            {copy.name, copy.site, Pipe::MTE3, {&src, 1}, {&dst, 1}, {}, trace, machine::stores_atomically(*core)},
            [&] { machine::store_values(*core, dst); });
    }
}

void execute(TOPROPE_BORROWED const ConstantFill& fill) {
    constexpr uint32_t kMost = 32767;
    Core& core = machine::core_at(fill.site);
    const Space given = machine::likely_space(core, fill.dst);
    const Space space = given == Space::L0A || given == Space::L0B ? given : Space::L1;
    const Pipe pipe = space == Space::L1 ? Pipe::MTE2 : Pipe::MTE1;
    if (machine::issue_on(CoreKind::Cube, pipe, fill.name, fill.site, fill) == nullptr) return;
    const Refusals call(core, fill.name, fill.site);
    if (space != Space::L1) call.require_older_path("fills L0A or L0B", "fill L1, and load from there");
    call.require("repeatTimes", fill.repeats, 0, kMost);
    call.require("blockNum", fill.length, 0, kMost);
    call.require("dstGap", fill.gap, 0, kMost);
    const uint32_t unit = space == Space::L1 ? kBlockBytes : kFractalBytes;
    // Documented: the chips without a fixpipe ignore the length and the gap, and fill a fractal at each repeat.
    const bool fills_fractals = !core.architecture->has_fixpipe && core.enclosing_call == nullptr;
    const uint64_t bytes = fills_fractals ? kFractalBytes : uint64_t{fill.length} * unit;
    const uint64_t gap = fills_fractals ? 0 : uint64_t{fill.gap} * unit;
    TouchedBytes dst{fill.dst, space, "dst", bytes, fill.repeats, bytes + gap, unit};
    if (dst.span_bytes() == 0) return;
    call.allow_overrun(dst);
    machine::perform(core, {fill.name, fill.site, pipe, {}, {&dst, 1}}, [&] {
        char block[kBlockBytes];
        for (uint32_t at = 0; at < kBlockBytes; at += fill.element_bytes)
            std::memcpy(block + at, &fill.value, fill.element_bytes);
        for (uint32_t repeat = 0; repeat < fill.repeats; ++repeat) {
            for (uint64_t at = 0; at < dst.bytes; at += kBlockBytes)
                std::memcpy(dst.piece(repeat) + at, block, kBlockBytes);
        }
    });
}

}  // namespace toprope::abi
