// The calls that prepare a Matmul object: registration, tiling, shapes and operands.
#include "highlevel/matmul/session.h"
#include "machine/gate/client.h"
#include "toprope/abi/cooperation.h"

namespace toprope::abi {
namespace {

namespace client = machine::client;
using matmul::Role;
using matmul::Session;
using matmul::Tiling;

void fill_open_fields(Tiling& tiling, const Tiling& constant) {
#define TOPROPE_OVERRIDE(name) \
    if (constant.name > 0) tiling.name = constant.name;
    TOPROPE_CUBE_TILING_FIELDS(TOPROPE_OVERRIDE)
#undef TOPROPE_OVERRIDE
    const auto fill = [](int32_t& field, int32_t value) { field = field > 0 ? field : value; };
    fill(tiling.M, tiling.singleCoreM);
    fill(tiling.N, tiling.singleCoreN);
    fill(tiling.Ka, tiling.singleCoreK);
    fill(tiling.Kb, tiling.singleCoreK);
    // Tilings from before these two fields existed have zeros there.
    fill(tiling.stepKa, 1);
    fill(tiling.stepKb, 1);
}

void check_tiling(const Matmul& object, const Session& session) {
    const Tiling& t = object.tiling;
    const std::pair<const char*, int32_t> sizes[] = {
        {"baseM", t.baseM},     {"baseN", t.baseN},     {"baseK", t.baseK}, {"singleCoreK", t.singleCoreK},
        {"depthA1", t.depthA1}, {"depthB1", t.depthB1}, {"stepM", t.stepM}, {"stepN", t.stepN}};
    for (const auto& [name, size] : sizes) {
        if (size > 0) continue;
        session.refuse(fmt::format("is given a tiling whose {} is {}", name, size).c_str(),
                       "check that GetTiling did not return -1, and that the kernel has copied the tiling by now");
    }
    session.require(t.baseM % matmul::kFractalRows == 0 && t.baseN % matmul::kFractalRows == 0,
                    "is given a tiling whose baseM and baseN are {} and {}; both must be multiples of 16", t.baseM,
                    t.baseN);
    const int64_t k_unit = object.design->is_scaled
                               ? matmul::kScaledPairElements
                               : std::min<int64_t>(256 / bits_of(object.design->a.type), matmul::kFractalRows);
    session.require(t.baseK % k_unit == 0, "is given a tiling whose baseK is {}, which is no multiple of {}", t.baseK,
                    k_unit);
}

// An upper bound, for either way of transposing.
int64_t bytes_in_l1(const Matmul& object) {
    const Tiling& t = object.tiling;
    const MatmulDesign& design = *object.design;
    const matmul::Factor factor{bits_of(design.a.type), false};
    return (design.a.space == Space::L1 ? 0 : factor.bytes(t.baseM, t.baseK) * t.depthA1) +
           (design.b.space == Space::L1 ? 0 : factor.bytes(t.baseN, t.baseK) * t.depthB1) +
           (design.is_scaled ? matmul::scales_in_l1(t.baseM, t.baseN, t.baseK) : 0) +
           t.baseN * (matmul::kAccumulatorBytes + matmul::kQuantBytes);
}

// Documented: the TSCM buffers of a block's two vector cores lie apart. Each gets half of what the tilings leave.
void divide_tscm(std::span<Matmul* const> objects, uint8_t member, Site site) {
    const client::MemoryUse l1 = client::use_of(Space::L1, site);
    int64_t needed = 0;
    for (const Matmul* object : objects)
        needed = std::max(needed, object->tiling.baseM > 0 ? bytes_in_l1(*object) : l1.bytes / 2);
    const auto share = static_cast<uint32_t>(std::max<int64_t>(l1.bytes - needed, 0) / 2 / 512 * 512);
    matmul::shared_of(site).tscm_bytes = std::max(share, 1U);
    if (member == 2 && l1.claimed_bytes + share <= l1.bytes) client::shift_buffers(Space::L1, share, site);
}

}  // namespace

void init_matmul(Matmul& object, const Tiling* tiling, const HighLevelCall& call) {
    Session session(object, call);
    const Tiling& constant = object.design->constant;
    session.require(tiling != nullptr || constant.singleCoreK > 0,
                    "is given no tiling, which only a constant tiling with singleCore and base sizes can do without");
    object.tiling = tiling != nullptr ? *tiling : Tiling{};
    if (tiling == nullptr) object.tiling.isBias = 1;
    fill_open_fields(object.tiling, constant);
    check_tiling(object, session);
    object.position = 0;
}

bool connect_matmuls(Matmul* const* first, uint32_t count, void* workspace, Site site) {
    const client::CoreFacts core = client::this_core(site);
    const std::span objects(first, count);
    matmul::Shared& shared = matmul::shared_of(site);
    shared.system_workspace = static_cast<char*>(workspace);
    // A lone cube core has nobody to serve, and a combined core does its own work.
    if (core.architecture->has_combined_cores || (!core.is_mixed && core.kind == CoreKind::Cube)) return false;
    reserve_matmul_flags(2 * count, site);
    const bool is_dual_master = objects.front()->design->is_dual_master;
    for (uint32_t index = 0; index < count; ++index) {
        objects[index]->index = static_cast<uint8_t>(index);
        objects[index]->mode = is_dual_master ? Matmul::Mode::DualMaster : Matmul::Mode::Client;
    }
    if (is_dual_master || !core.is_mixed) return false;
    if (core.kind == CoreKind::Cube) {
        shared.served.clear();
        for (const Matmul* object : objects) shared.served.push_back(object->design);
        serve_vector_cores("REGIST_MATMUL_OBJ", site);
        return true;
    }
    if (core.shape.vector_cores == 2 && shared.tscm_bytes == 0) divide_tscm(objects, core.member, site);
    client::expect_service(site);
    return false;
}

void set_matmul_shape(Matmul& object, int32_t m, int32_t n, int32_t k, const HighLevelCall& call) {
    const Session session(object, call);
    session.require(std::min({m, n, k}) >= -1, "is given {}, {} and {}; a size is positive, or -1 to keep it", m, n, k);
    if (m != -1) object.tiling.singleCoreM = m;
    if (n != -1) object.tiling.singleCoreN = n;
    if (k != -1) object.tiling.singleCoreK = k;
    object.position = 0;
}

void set_matmul_input(Matmul& object, MatmulRole role, const MatmulInput& input, const HighLevelCall& call) {
    Session session(object, call);
    MatmulInput& kept = object.inputs[static_cast<size_t>(role)];
    if (role == Role::Bias && (!object.design->takes_bias || (object.tiling.baseM > 0 && object.tiling.isBias == 0))) {
        return client::warn(
            Kind::BadParameter, call.site,
            [] { return "SetBias has no effect, because the tiling or the configuration has no bias"; },
            "call EnableBias(true) before GetTiling, and leave enableSetBias true");
    }
    session.require(object.design->is_scaled || (role != Role::ScalesOfA && role != Role::ScalesOfB),
                    "needs MatmulTypeWithScale for A and B, and MatmulWithScalePolicy");
    const MatmulCallbacks& callbacks = object.design->callbacks;
    session.require(input.is_scalar || matmul::is_given(input.matrix) || callbacks.load_a != nullptr ||
                        callbacks.load_b != nullptr || role == Role::Bias,
                    "is given a tensor without memory: call SetGlobalBuffer or AllocTensor first");
    kept = input;
    kept.matrix = session.for_cube(role, input.matrix);
    if (role == Role::A || role == Role::B) object.position = 0;
}

void end_matmul(Matmul& object, const HighLevelCall& call) {
    Session session(object, call);
    object.position = 0;
    object.block = {};
    session.release_cube();
}

}  // namespace toprope::abi
