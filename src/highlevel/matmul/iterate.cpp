// The calls that compute: Iterate with GetTensorC, IterateAll and the batches, in their waiting and other forms.
#include "highlevel/matmul/session.h"
#include "machine/gate/client.h"

namespace toprope::abi {
namespace {

using matmul::Block;
using matmul::Engine;
using matmul::is_given;
using matmul::Operands;
using matmul::Session;
using matmul::View;

void check_output(const Matmul& object, const MatmulOutput& output, const Session& session, Site site) {
    session.require(output.atomic <= static_cast<uint8_t>(Combine::Min), "is given enAtomic {}; it takes 0 to 3",
                    output.atomic);
    session.require(object.design->c.space != Space::L0C, "has nothing to store, because C's position is CO1");
    if (output.atomic != 0 && !is_given(output.global)) unimplemented("enAtomic with a Matmul result on chip", site);
    if (output.is_sequential && object.design->c.format == MatrixKind::Format::Columns)
        unimplemented("enSequentialWrite with a COLUMN_MAJOR C", site);
    if (object.design->halves != MatmulDesign::Halves::None && !output.is_sequential &&
        (object.tiling.singleCoreM > object.tiling.baseM || object.tiling.singleCoreN > object.tiling.baseN))
        unimplemented("a policy that splits C, with several base blocks and without enSequentialWrite", site);
    if (output.is_sequential && object.design->pairs_blocks)
        unimplemented("enSequentialWrite with ScheduleType::OUTER_PRODUCT", site);
}

void check_not_dual_master(const Matmul& object, const Session& session) {
    session.require(object.mode != Matmul::Mode::DualMaster,
                    "cannot be used with enableMixDualMaster: call IterateAll");
}

bool has_block_from(const Matmul& object, uint32_t position) {
    return matmul::next_block(object, position).has_value();
}

int64_t packed_bytes(const Matmul& object, const Block& block) {
    const View view = matmul::packed_view(object, {}, block.m, block.n);
    return view.fractal_columns == 0 ? view.offset(block.m, 0) : view.extent(block.m, block.n);
}

View place_of(const Matmul& object, const MatrixRef& matrix, const Block& block, bool is_sequential) {
    if (matrix.space == Space::UB && object.design->halves != MatmulDesign::Halves::None) {
        const Block half = matmul::own_half(object, block);
        return matmul::packed_view(object, matrix, half.m, half.n);
    }
    return is_sequential ? matmul::packed_view(object, matrix, block.m, block.n)
                         : matmul::result_view(object, matrix).from(block.row, block.column);
}

// Stores a block wherever `destination` is. `compute` leaves it in L0C first.
void deliver(Matmul& object, Session& session, const View& destination, const Block& block, const MatmulOutput& output,
             bool continues, const std::function<void(Engine&)>& compute) {
    const bool is_in_ub = destination.space == Space::UB;
    const View stored = is_in_ub ? matmul::packed_view(object, session.block_buffer(), block.m, block.n) : destination;
    session.on_cube(continues, true, [&](Engine& engine) {
        compute(engine);
        engine.store(session.on_this_core(stored), block, is_in_ub ? 0 : output.atomic);
        if (stored.space == Space::L1) matmul::order(Pipe::Fix, Pipe::MTE1, session.site());
    });
    session.await();
    // Assumed: where two vector cores share a block, each has all of it computed and takes its half.
    const Block half = matmul::own_half(object, block);
    if (is_in_ub) session.fetch(destination, stored.from(half.row, half.column), half.m, half.n, output.waits);
}

// The flag with which the object's two kinds of core, or its two vector cores, wait for each other. Documented: the
// library's flags are the first two for each object.
uint32_t flag_of(const Matmul& object) { return 2U * object.index; }

void meet_other_vector_core(const Matmul& object, Site site) {
    set_cross_core_flag(CrossCoreMode::VectorPair, Pipe::MTE3, flag_of(object), site);
    wait_cross_core_flag(flag_of(object), site);
}

// A result may replace an operand that L1 holds whole.
bool overwrites_operand(const Matmul& object, const Operands& operands, const MatmulOutput& output) {
    const matmul::Tiling& t = object.tiling;
    const int64_t m = matmul::whole(t.singleCoreM, matmul::kFractalRows);
    const int64_t n = matmul::whole(t.singleCoreN, matmul::kFractalRows);
    const char* const begin = output.global.ref.data;
    const char* const end = begin + matmul::result_view(object, output.global).extent(m, n);
    const auto overlaps = [&](const View& view, matmul::Role role, int64_t side) {
        const bool is_k_inner = matmul::factor_of(object, role).is_k_inner;
        const int64_t bytes = is_k_inner ? view.extent(side, t.singleCoreK) : view.extent(t.singleCoreK, side);
        return view.ref.data < end && begin < view.ref.data + bytes;
    };
    return overlaps(operands.a, matmul::Role::A, m) || overlaps(operands.b, matmul::Role::B, n);
}

void compute_all(Matmul& object, Session& session, const MatmulOutput& output) {
    const Operands operands = matmul::operands_of(object, session);
    uint32_t position = object.position;
    // After an iteration that has ended, this starts another.
    if (!has_block_from(object, position)) position = 0;
    bool continues = position != 0;
    object.position = UINT32_MAX;  // past every block
    if (is_given(output.local)) {
        while (const std::optional<Block> block = matmul::next_block(object, position)) {
            deliver(object, session, place_of(object, output.local, *block, false), *block, output,
                    std::exchange(continues, true),
                    [&](Engine& engine) { engine.multiply(session.on_this_core(operands), *block, false); });
        }
        return;
    }
    session.on_cube(continues, false, [&](Engine& engine) {
        const Operands own = session.on_this_core(operands);
        // Assumed: a sequential write puts the blocks one after another.
        MatrixRef matrix = output.global;
        const bool are_constant = !continues && !output.is_sequential && object.design->callbacks.store == nullptr &&
                                  !overwrites_operand(object, own, output);
        while (const std::optional<Block> block = matmul::next_block(object, position)) {
            if (are_constant)
                engine.multiply_constant(own, *block);
            else
                engine.multiply(own, *block, false);
            engine.store(place_of(object, matrix, *block, output.is_sequential), *block, output.atomic);
            if (output.is_sequential) matrix.ref.data += packed_bytes(object, *block);
        }
    });
    if (output.waits) session.await();
}

// The cube core works through every block, into the workspace. Without one, it computes each when it is asked for.
void start_asynchronously(Matmul& object, Session& session, bool accumulates) {
    const Operands operands = matmul::operands_of(object, session);
    object.position = object.fetched = 0;
    object.fetched_bytes = 0;
    std::vector<uint32_t>& tickets = matmul::shared_of(session.site()).block_tickets[&object];
    tickets.clear();
    if (object.workspace.data == nullptr) return;
    session.on_cube(false, false, [&](Engine& engine) {
        const Operands own = session.on_this_core(operands);
        MatrixRef matrix{object.workspace};
        for (uint32_t position = 0; const std::optional<Block> block = matmul::next_block(object, position);) {
            engine.multiply(own, *block, accumulates);
            engine.store(place_of(object, matrix, *block, true), *block, 0);
            matrix.ref.data += packed_bytes(object, *block);
            tickets.push_back(session.ticket_so_far());
        }
    });
    std::ranges::reverse(tickets);
}

Ref take_asynchronous_result(Matmul& object, Session& session, const MatmulOutput& output) {
    std::vector<uint32_t>& tickets = matmul::shared_of(session.site()).block_tickets[&object];
    const bool continues = object.fetched != 0;
    const std::optional<Block> block = matmul::next_block(object, object.fetched);
    session.require(block.has_value(), "is called more often than the singleCore shape has base blocks");
    object.block = block.value_or(Block{});
    const Block& taken = object.block;
    const MatrixRef cached{matmul::after(object.workspace, static_cast<int64_t>(object.fetched_bytes))};
    object.fetched_bytes += static_cast<uint64_t>(packed_bytes(object, taken));
    const bool is_cached = !tickets.empty();
    if (is_cached) {
        session.await(tickets.back());
        tickets.pop_back();
    }
    if (is_given(output.global)) {
        // A vector core cannot copy within global memory, so the cube core produces the block again.
        const Operands operands = matmul::operands_of(object, session);
        deliver(object, session, place_of(object, output.global, taken, output.is_sequential), taken, output, continues,
                [&](Engine& engine) { engine.multiply(session.on_this_core(operands), taken, false); });
        if (!is_given(output.local)) return {};
    }
    session.require(is_cached,
                    "takes an asynchronous result from a workspace: call SetWorkspace before Iterate<false>");
    if (is_given(output.local)) {
        const Block half = matmul::own_half(object, taken);
        session.fetch(place_of(object, output.local, taken, true),
                      place_of(object, cached, taken, true).from(half.row, half.column), half.m, half.n, output.waits);
    }
    return cached.ref;
}

// Assumed, from published kernels that pass on the chip: with a singleCore size of 0, GetTensorC stores one base block.
bool widen_empty_shape(Matmul& object, const HighLevelCall& call) {
    matmul::Tiling& t = object.tiling;
    if (t.baseM <= 0 || (t.singleCoreM != 0 && t.singleCoreN != 0)) return false;
    const auto describe = [&] {
        return fmt::format("{} stores a whole base block, as the singleCore shape is {} x {}", call.name, t.singleCoreM,
                           t.singleCoreN);
    };
    machine::client::warn(Kind::BadParameter, call.site, describe, "pass the block's real size to SetSingleShape");
    if (t.singleCoreM == 0) t.singleCoreM = t.baseM;
    if (t.singleCoreN == 0) t.singleCoreN = t.baseN;
    return true;
}

}  // namespace

bool iterate(Matmul& object, bool waits, bool accumulates, const Ref& accumulator, const HighLevelCall& call) {
    Session session(object, call);
    check_not_dual_master(object, session);
    session.take_turn(waits);
    // Documented: only a mixed kernel has the asynchronous forms.
    if (!waits && session.is_client()) {
        // Assumed: further calls only count blocks, so that it can head a loop as the waiting form does.
        const bool is_overtaken = object.fetched > object.position && !has_block_from(object, object.fetched);
        if (object.position == 0 || is_overtaken) start_asynchronously(object, session, accumulates);
        return matmul::next_block(object, object.position).has_value();
    }
    matmul::shared_of(session.site()).block_tickets.erase(&object);
    const Operands operands = matmul::operands_of(object, session);
    const bool continues = object.position != 0;
    const std::optional<Block> block = matmul::next_block(object, object.position);
    if (!block) return false;
    const matmul::Tiling& t = object.tiling;
    session.require(
        !accumulates || accumulator.data != nullptr || (t.singleCoreM <= t.baseM && t.singleCoreN <= t.baseN),
        "with enPartialSum needs C to be one base block, and it is {} x {} in blocks of {} x {}", t.singleCoreM,
        t.singleCoreN, t.baseM, t.baseN);
    session.require(accumulator.data == nullptr || !session.is_client(),
                    "is given a tensor in L0C, which a vector core lacks: define ASCENDC_CUBE_ONLY");
    object.block = *block;
    session.on_cube(continues, true, [&](Engine& engine) {
        engine.multiply(session.on_this_core(operands), object.block, accumulates, accumulator);
    });
    session.await();
    return true;
}

Ref get_result(Matmul& object, const MatmulOutput& output, const HighLevelCall& call) {
    if (widen_empty_shape(object, call)) iterate(object, true, false, {}, call);
    Session session(object, call);
    check_not_dual_master(object, session);
    check_output(object, output, session, call.site);
    if (matmul::shared_of(session.site()).block_tickets.contains(&object))
        return take_asynchronous_result(object, session, output);
    session.require(is_given(output.global) || is_given(output.local),
                    "has no tensor to store to; only after Iterate<false> in a mixed kernel can it do without one");
    const Block& block = object.block;
    session.require(block.m != 0, "has no result to store: call Iterate first");
    for (const MatrixRef& matrix : {output.global, output.local}) {
        if (!is_given(matrix)) continue;
        deliver(object, session, place_of(object, matrix, block, output.is_sequential), block, output, true,
                [](Engine&) {});
    }
    return {};
}

void iterate_all(Matmul& object, const MatmulOutput& output, bool is_fake, const HighLevelCall& call) {
    Session session(object, call);
    check_output(object, output, session, call.site);
    session.require(!object.design->outputs_each_k, "cannot be used with isPartialOutput: call Iterate and GetTensorC");
    session.require(is_fake || is_given(output.global) || is_given(output.local) || object.design->callbacks.store,
                    "is given a tensor without memory: call SetGlobalBuffer first");
    session.take_turn(output.waits);
    const machine::client::CoreFacts& core = session.core();
    if (object.mode == Matmul::Mode::DualMaster && core.is_mixed) {
        // Assumed: the cube core starts once the vector cores have reached the call, and then tells them it has ended.
        const bool is_cube = core.kind == CoreKind::Cube;
        if (is_cube) wait_cross_core_flag(flag_of(object), call.site);
        if (is_cube && !is_fake) compute_all(object, session, output);
        set_cross_core_flag(CrossCoreMode::CubeAndVectors, is_cube ? Pipe::Fix : Pipe::MTE3, flag_of(object),
                            call.site);
        if (!is_cube) wait_cross_core_flag(flag_of(object), call.site);
    } else if (object.design->is_shared_by_pair && session.is_client() && core.shape.vector_cores == 2) {
        // Documented: the first vector core asks for the product, and both have it.
        meet_other_vector_core(object, call.site);
        if (core.member == 1 && !is_fake) compute_all(object, session, output);
        session.await();
        meet_other_vector_core(object, call.site);
    } else if (!is_fake) {
        compute_all(object, session, output);
    }
}

void iterate_batch(Matmul& object, const MatmulBatch& given, const MatmulOutput& output, const HighLevelCall& call) {
    Session session(object, call);
    check_not_dual_master(object, session);
    check_output(object, output, session, call.site);
    session.take_turn(output.waits);
    const matmul::Batch batch(object, given, session);
    const MatrixRef matrix = is_given(output.local)    ? output.local
                             : is_given(output.global) ? output.global
                                                       : MatrixRef{object.workspace};
    session.require(is_given(matrix),
                    "has nowhere to store to: call SetGlobalBuffer, or for IterateNBatch SetWorkspace");
    session.require(!given.accumulates || batch.results() == 1, "with enPartialSum needs one result, and there are {}",
                    batch.results());
    object.fetched = 0;
    object.position = 0;
    const auto for_each_block = [&](const auto& visit) {
        for (uint32_t result = 0; result < batch.results(); ++result) {
            const View view = batch.result(matrix, output.is_sequential, result);
            for (uint32_t position = 0; const std::optional<Block> block = matmul::next_block(object, position);) {
                visit(view.from(block->row, block->column), *block, [&](Engine& engine) {
                    for (uint32_t term = 0; term < batch.terms(); ++term) {
                        engine.multiply(session.on_this_core(batch.operands(result, term)), *block,
                                        given.accumulates || term != 0);
                    }
                });
            }
        }
    };
    if (matrix.space != Space::Global) {
        bool continues = false;
        return for_each_block([&](const View& destination, const Block& block, const auto& compute) {
            deliver(object, session, destination, block, output, std::exchange(continues, true), compute);
        });
    }
    session.on_cube(false, batch.results() == 1, [&](Engine& engine) {
        for_each_block([&](const View& destination, const Block& block, const auto& compute) {
            compute(engine);
            engine.store(destination, block, output.atomic);
        });
    });
    if (output.waits) session.await();
}

Ref get_batch_result(Matmul& object, const MatmulBatch& given, const MatrixRef& local, const HighLevelCall& call) {
    Session session(object, call);
    session.require(object.workspace.data != nullptr, "needs the results of IterateNBatch, in a workspace");
    session.await();
    const matmul::Batch batch(object, given, session);
    const uint32_t first = object.fetched++ * batch.results();
    for (uint32_t index = 0; is_given(local) && index < batch.results(); ++index) {
        session.fetch(batch.result(local, false, index), batch.result({object.workspace}, false, first + index),
                      object.tiling.singleCoreM, object.tiling.singleCoreN, true);
    }
    return batch.result({object.workspace}, false, first).ref;
}

void await_matmul(Matmul& object, const HighLevelCall& call) { Session(object, call).await(); }

void await_fetched_result(const HighLevelCall& call) { matmul::order(Pipe::MTE2, Pipe::V, call.site); }

}  // namespace toprope::abi
