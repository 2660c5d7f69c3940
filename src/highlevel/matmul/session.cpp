#include "highlevel/matmul/session.h"

#include <cstring>

#include "machine/gate/client.h"

namespace toprope::matmul {
namespace {

using abi::CoreKind;
using abi::Pipe;
using machine::TouchedBytes;
namespace client = machine::client;

constexpr abi::CubeService kService{
    "Matmul", "the cube core must reach REGIST_MATMUL_OBJ too: do not return before it, or put it under ASCEND_IS_AIV"};

void move(const abi::HighLevelCall& call, Pipe pipe, TouchedBytes to, TouchedBytes from) {
    const auto trace = [&](machine::Flow& flow) {
        for (uint32_t i = 0; i < to.count; ++i) flow.moved(to.piece(i), from.piece(i), to.bytes);
    };
    client::perform({call.name, call.site, pipe, {&from, 1}, {&to, 1}, machine::work::Movement{}, trace}, [&] {
        for (uint32_t i = 0; i < to.count; ++i) std::memcpy(to.piece(i), from.piece(i), to.bytes);
    });
}

TouchedBytes region_of(const View& view, int64_t rows, int64_t columns, const char* role) {
    const int64_t width = view.fractal_columns;
    return {view.ref,
            view.space,
            role,
            static_cast<uint64_t>(width == 0 ? view.offset(0, columns) : view.offset(rows, 0)),
            static_cast<uint32_t>(width == 0 ? rows : pieces(columns, width)),
            static_cast<uint64_t>(width == 0 ? view.offset(1, 0) : view.offset(0, width)),
            1};
}

// Assumed: CPU mode supplies its own, since no build flag tells it which parameter is the workspace.
char* cpu_mode_workspace(Site site) {
    static void* const workspace = abi::allocate_global(kSystemWorkspaceBytes, site);
    return static_cast<char*>(workspace);
}

// The most of a tensor that the shapes so far can ask for.
int64_t most_bytes(const Matmul& matmul, Role role) {
    const Tiling& t = matmul.tiling;
    const auto longest = [](int32_t original, int32_t single) { return whole(std::max(original, single), 64); };
    const int64_t m = longest(t.M, t.singleCoreM);
    const int64_t n = longest(t.N, t.singleCoreN);
    const int64_t k = longest(std::max(t.Ka, t.Kb), t.singleCoreK);
    if (t.BatchNum > 0 || matmul.batches_a > 0) return INT32_MAX;
    if (role == Role::ScalesOfA || role == Role::ScalesOfB)
        return scale_bytes(role == Role::ScalesOfA ? m : n, whole(k, 16 * kScaledPairElements));
    if (role != Role::A && role != Role::B) return n * kQuantBytes;
    return (role == Role::A ? m : n) * k * abi::bits_of(matmul.design->a.type) / 8;
}

}  // namespace

Session::Session(Matmul& matmul, const abi::HighLevelCall& call)
    : Scope(call), matmul_(matmul), call_(call), core_(client::this_core(call.site)) {}

void Session::take_turn(bool waits) const {
    const Matmul*& unended = shared_of(call_.site).unended;
    if (unended != nullptr && unended != &matmul_) {
        client::note_misuse(
            Kind::BadParameter, Severity::Error, call_.site,
            [&] {
                return fmt::format(
                    "{} follows a product of another Matmul object, which still holds the cube core's "
                    "buffers",
                    call_.name);
            },
            "call End on that object first");
    }
    unended = waits && matmul_.design->has_end ? &matmul_ : nullptr;
}

void Session::on_cube(bool continues, bool keeps_result, const std::function<void(Engine&)>& work) {
    const Site site = call_.site;
    if (!is_client()) {
        if (!client::can_issue(CoreKind::Cube, Pipe::M, call_.name, site)) return;
        Engine& engine = shared_of(call_.site).engine;
        engine.begin(matmul_, &matmul_, continues, *this, call_);
        work(engine);
        return engine.finish(keeps_result);
    }
    auto request = [&, claimed_bytes = client::use_of(Space::L1, site).claimed_bytes] {
        const library::Scope scope(call_);
        Shared& shared = shared_of(site);
        Matmul own = matmul_;
        if (own.index < shared.served.size()) own.design = shared.served[own.index];
        for (abi::MatmulInput& given : own.inputs)
            given.matrix.ref = on_this_core(View{given.matrix.ref, given.matrix.space}).ref;
        client::claim_at_least(Space::L1, claimed_bytes, site);
        shared.engine.begin(own, &matmul_, continues, scope, call_);
        work(shared.engine);
        shared.engine.finish(keeps_result);
    };
    // Assumed: the request is a message that MTE3 writes, so it follows this core's earlier stores.
    matmul_.ticket = abi::call_cube_core(
        kService, [](void* context) { (*static_cast<decltype(request)*>(context))(); }, &request, Pipe::MTE3, site);
    matmul_.is_pending = true;
}

void Session::release_cube() {
    if (const Matmul*& unended = shared_of(call_.site).unended; unended == &matmul_) unended = nullptr;
    if (!is_client()) return shared_of(call_.site).engine.forget(&matmul_);
    const auto forget = [](void* name) { shared_of(Site()).engine.forget(name); };
    abi::call_cube_core(kService, forget, &matmul_, Pipe::S, call_.site);
}

void Session::await() {
    if (std::exchange(matmul_.is_pending, false)) await(matmul_.ticket);
}

void Session::await(uint32_t ticket) const {
    abi::await_cube_core(ticket, call_.site);
    order(Pipe::MTE3, Pipe::S, call_.site);
}

uint32_t Session::ticket_so_far() const { return client::ticket_after(Pipe::Fix, call_.site); }

View Session::on_this_core(View view) const {
    if (view.space != Space::L1 || view.ref.data == nullptr) return view;
    char* const on_chip = client::this_core(call_.site).on_chip;
    if (on_chip == core_.on_chip) return view;
    char* const data = on_chip + (view.ref.data - core_.on_chip);
    view.ref = Ref::local(data, static_cast<uint32_t>(view.ref.room()));
    return view;
}

Operands Session::on_this_core(const Operands& operands) const {
    return {on_this_core(operands.a), on_this_core(operands.b), on_this_core(operands.bias),
            on_this_core(operands.a_scales), on_this_core(operands.b_scales)};
}

// Each vector core has an equal share of the system workspace: a block of C first, then its operands.
Ref Session::workspace(int64_t begin, int64_t bytes) {
    const char* const remedy =
        "allocate GetLibApiWorkSpaceSize() bytes on the host, mark the kernel's parameter __kfc_workspace__ (or build "
        "with -DHAVE_WORKSPACE, or call SetSysWorkspace), and give GetSysWorkSpacePtr() to REGIST_MATMUL_OBJ";
    Shared& shared = shared_of(call_.site);
    char* base = shared.system_workspace != nullptr ? shared.system_workspace
                                                    : static_cast<char*>(abi::system_workspace(call_.site));
    const int64_t in_block = core_.is_mixed ? core_.shape.vector_cores : 1;
    const int64_t index = core_.block * in_block + std::max(core_.member - 1, 0);
    const abi::Architecture& chip = *core_.architecture;
    const int64_t share =
        std::min<int64_t>(chip.l0c_bytes + chip.ub_bytes,
                          static_cast<int64_t>(kSystemWorkspaceBytes) / (core_.blocks * in_block) / 512 * 512);
    require(begin + bytes <= share,
            "needs {} bytes of the system workspace for tensors in UB, and a vector core's share is {}", begin + bytes,
            share);
    if (base == nullptr && core_.is_cpu_mode) base = cpu_mode_workspace(call_.site);
    if (base == nullptr) refuse("passes a tensor in UB through the system workspace, and this kernel has none", remedy);
    const Ref ref = after(Ref::global(base), index * share + begin);
    if (const std::optional<int64_t> room = client::room_in_allocation(base); room && ref.data + bytes - base > *room) {
        refuse(fmt::format("uses the system workspace up to byte {}, and its allocation has only {}",
                           ref.data + bytes - base, *room)
                   .c_str(),
               remedy);
    }
    return ref;
}

abi::MatrixRef Session::block_buffer() {
    const Tiling& t = matmul_.tiling;
    return {workspace(0, t.baseM * whole(t.baseN, 32) * abi::bits_of(matmul_.design->c.type) / 8)};
}

abi::MatrixRef Session::for_cube(Role role, const abi::MatrixRef& matrix) {
    Shared& shared = shared_of(call_.site);
    if (matrix.space == Space::L1) {
        const int64_t taken = client::use_of(Space::L1, call_.site).claimed_bytes;
        require(shared.tscm_bytes == 0 || core_.member != 1 || taken <= shared.tscm_bytes,
                "is given a tensor in TSCM, where each of two vector cores takes {} bytes, and the tiling leaves each "
                "only {}",
                taken, shared.tscm_bytes);
    }
    if (matrix.space != Space::UB) return matrix;
    require(
        is_client() || core_.architecture->has_combined_cores,
        "is given a tensor in UB, which a cube core lacks: use global memory, or leave ASCENDC_CUBE_ONLY undefined");
    await();
    const int64_t bytes = std::min<int64_t>(matrix.bytes, most_bytes(matmul_, role));
    Shared::Stretch& stretch = shared.staged[{&matmul_, role}];
    if (stretch.bytes < bytes) {
        stretch = {core_.architecture->l0c_bytes + shared.staged_bytes, bytes};
        shared.staged_bytes += whole(bytes, 512);
    }
    const Ref copy = workspace(stretch.begin, bytes);
    // Assumed: the chip's library waits for whatever produced the tensor.
    order(Pipe::V, Pipe::MTE3, call_.site);
    order(Pipe::MTE2, Pipe::MTE3, call_.site);
    abi::pipe_barrier(Pipe::MTE3, call_.site);
    const auto size = static_cast<uint64_t>(bytes);
    move(call_, Pipe::MTE3, {copy, Space::Global, "the system workspace", size, 1, 0, 1},
         {matrix.ref, Space::UB, "its tensor", size});
    order(Pipe::MTE3, Pipe::S, call_.site);
    return {copy, Space::Global, static_cast<uint32_t>(bytes)};
}

void Session::fetch(const View& destination, const View& source, int64_t rows, int64_t columns, bool waits) const {
    require(
        is_client() || core_.architecture->has_combined_cores,
        "is given a tensor in UB, which a cube core lacks: use global memory, or leave ASCENDC_CUBE_ONLY undefined");
    if (!is_client()) order(Pipe::Fix, Pipe::MTE2, call_.site);
    // Assumed: programs give it tensors of VECOUT queues, which do not order MTE2, so the chip's library must.
    order(Pipe::V, Pipe::MTE2, call_.site);
    move(call_, Pipe::MTE2, region_of(destination, rows, columns, "its result"),
         region_of(source, rows, columns, "the workspace"));
    // The next request may overwrite the source.
    order(Pipe::MTE2, is_client() ? Pipe::MTE3 : Pipe::Fix, call_.site);
    if (waits) order(Pipe::MTE2, Pipe::V, call_.site);
}

}  // namespace toprope::matmul
