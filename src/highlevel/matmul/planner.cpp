// Host tiling: divides a product among cores, then into base blocks that fit a cube core's memories.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tiling/platform/platform_ascendc.h"
#include "toprope/matmul/blocks.h"
#include "toprope/matmul/tiling.h"

namespace toprope::matmul {
namespace {

using matmul_tiling::CubeFormat;
using matmul_tiling::DataType;
using matmul_tiling::TPosition;
using Sizes = MatmulRequest::Sizes;

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> reason, Arguments&&... arguments) {
    if (!holds) throw std::invalid_argument(fmt::format(reason, std::forward<Arguments>(arguments)...));
}

int64_t bits_of(const MatmulRequest::Matrix& matrix, const char* setter) {
    switch (matrix.type) {
        case DataType::DT_FLOAT4_E2M1:
        case DataType::DT_FLOAT4_E1M2:
        case DataType::DT_INT4: return 4;
        case DataType::DT_HIFLOAT8:
        case DataType::DT_FLOAT8_E5M2:
        case DataType::DT_FLOAT8_E4M3FN:
        case DataType::DT_INT8: return 8;
        case DataType::DT_FLOAT16:
        case DataType::DT_BF16:
        case DataType::DT_BFLOAT16: return 16;
        case DataType::DT_FLOAT:
        case DataType::DT_INT32: return 32;
        default:
            throw std::invalid_argument(fmt::format("{} is given data type {}, which this chip's cube unit lacks",
                                                    setter, static_cast<int>(matrix.type)));
    }
}

Factor factor_of(const MatmulRequest& request, bool is_a) {
    const MatmulRequest::Matrix& matrix = is_a ? request.a : request.b;
    const bool lies_transposed = matrix.is_transposed != (matrix.format == CubeFormat::COLUMN_MAJOR);
    return {bits_of(matrix, is_a ? "SetAType" : "SetBType"), lies_transposed != is_a,
            request.mad == matmul_tiling::MatrixMadType::MXMODE};
}

bool is_in_ub(TPosition position) { return position >= TPosition::CO2 && position <= TPosition::VECCALC; }
bool is_in_l1(TPosition position) {
    return position == TPosition::TSCM || position == TPosition::A1 || position == TPosition::B1;
}
int32_t given_or(int32_t given, int64_t otherwise) { return given > 0 ? given : static_cast<int32_t>(otherwise); }

// One of M, N and K, with what the request says about dividing it among cores.
struct Axis {
    int64_t size;
    int64_t unit;
    int32_t fixed;
    int32_t least;
    int32_t most;
    bool may_split;

    // The sizes that a core's share may have, largest first.
    std::vector<int64_t> shares(int64_t cores) const {
        if (fixed > 0) return {std::min<int64_t>(fixed, size)};
        std::vector<int64_t> found;
        for (int64_t parts = 1; parts <= (may_split ? cores : 1); ++parts) {
            const int64_t share = std::min(size, whole(pieces(size, parts), unit));
            const bool is_allowed = (most <= 0 || share <= most) && share >= std::min<int64_t>(least, size);
            if (is_allowed && (found.empty() || found.back() != share)) found.push_back(share);
        }
        return found;
    }
    bool divides_evenly(int64_t share) const { return share == size || whole(size, kFractalRows) % share == 0; }
};

class Planner {
public:
    Planner(const MatmulRequest& request, Tiling& tiling)
        : request_(request),
          tiling_(tiling),
          a_(factor_of(request, true)),
          b_(factor_of(request, false)),
          c_bits_(bits_of(request.c, "SetCType")),
          // Two fractals of A meet one of a sparse B.
          k_unit_(std::max({a_.k_unit(), b_.k_unit(), kFractalRows}) * (request.is_sparse ? 2 : 1)) {
        const auto limit = [](int64_t chip, int64_t allowed) { return allowed < 0 ? chip : std::min(chip, allowed); };
        room_ = request.chip;
        room_.l1 = limit(room_.l1, request.allowed.l1);
        room_.l0c = limit(room_.l0c, request.allowed.l0c);
        room_.ub = limit(room_.ub, request.allowed.ub);
        room_.bias = limit(room_.bias, request.allowed.bias);
    }

    void plan() {
        check_types();
        divide_among_cores(shape());
        choose_base();
        const int64_t c_bytes = int64_t{tiling_.baseM} * tiling_.baseN * kAccumulatorBytes;
        const int64_t a_bytes = a_in_l1(tiling_.baseM, tiling_.baseK);
        const int64_t b_bytes = b_in_l1(tiling_.baseN, tiling_.baseK);
        // In a mixed kernel, each of two vector cores has its own copy of an operand in L1.
        fill_l1(tiling_, a_bytes, b_bytes,
                room_.l1 - others_in_l1(tiling_.baseN) - others_in_l1(0) -
                    mx_in_l1(tiling_.baseM, tiling_.baseN, tiling_.baseK));
        tiling_.dbL0A = buffers_that_fit(a_.bytes(tiling_.baseM, tiling_.baseK), room_.l0a);
        tiling_.dbL0B = buffers_that_fit(b_.bytes(tiling_.baseN, tiling_.baseK), room_.l0b);
        tiling_.dbL0C = buffers_that_fit(c_bytes, room_.l0c);
        tiling_.iterateOrder = request_.traverse == matmul_tiling::MatrixTraverse::FIRSTN ? 1 : 0;
        tiling_.shareL1Size =
            static_cast<int32_t>(a_bytes * tiling_.depthA1 + b_bytes * tiling_.depthB1 + others_in_l1(tiling_.baseN));
        tiling_.shareL0CSize = static_cast<int32_t>(c_bytes * tiling_.dbL0C);
        tiling_.batchM = tiling_.batchN = tiling_.singleBatchM = tiling_.singleBatchN = 1;
    }

private:
    void check_types() const {
        require(!a_.is_scaled || request_.has_small_floats, "this chip has no MxMatmul");
        require(std::max({request_.a.type, request_.b.type, request_.c.type}) < DataType::DT_HIFLOAT8 ||
                    request_.has_small_floats,
                "this chip's cube unit lacks the 8-bit and 4-bit floats");
        require(a_.bits == b_.bits && request_.a.type != DataType::DT_INT32,
                "A and B must both be half, bfloat16, float, int8 or int4");
        require(request_.a.type != DataType::DT_INT4 || !request_.a.is_transposed, "an int4 A cannot be transposed");
        require(!request_.is_sparse || (b_.bits == 8 && request_.b.is_transposed),
                "a sparse B must be int8 and transposed");
        require(request_.cores >= 1, "SetDim is given {} cores", request_.cores);
    }

    Sizes shape() {
        const Sizes& asked = request_.shape;
        tiling_.M = given_or(tiling_.M, std::max(asked.m, 0));
        tiling_.N = given_or(tiling_.N, std::max(asked.n, 0));
        tiling_.Ka = given_or(tiling_.Ka, std::max(asked.k, 0));
        tiling_.Kb = given_or(tiling_.Kb, std::max(asked.k, 0));
        const auto or_original = [](int32_t size, int32_t original) { return size == -1 ? original : size; };
        const Sizes sizes{or_original(asked.m, tiling_.M), or_original(asked.n, tiling_.N),
                          or_original(asked.k, std::min(tiling_.Ka, tiling_.Kb))};
        require(sizes.m > 0 && sizes.n > 0 && sizes.k > 0,
                "M, N and K are {}, {} and {}; give positive sizes to SetOrgShape and SetShape", sizes.m, sizes.n,
                sizes.k);
        require(request_.a.format != CubeFormat::VECTOR || sizes.m == 1, "A is a VECTOR, so M must be 1, not {}",
                sizes.m);
        for (const int32_t base : {request_.base.m, request_.base.n})
            require(base <= 0 || base % kFractalRows == 0, "SetFixSplit is given {}, which is no multiple of 16", base);
        const int64_t unit = std::max(a_.k_unit(), b_.k_unit());
        require(request_.base.k <= 0 || request_.base.k % unit == 0,
                "SetFixSplit is given baseK {}, which is no multiple of {}", request_.base.k, unit);
        return sizes;
    }

    // The busiest core decides. Unequal shares and an odd number of them cost extra, because kernels often
    // leave out SetTail, or launch a block for every two vector cores.
    void divide_among_cores(const Sizes& sizes) {
        const MatmulRequest& r = request_;
        const auto unit = [](int64_t natural, int32_t base, int32_t asked) {
            return std::lcm(std::lcm(natural, int64_t{given_or(base, 1)}), int64_t{given_or(asked, 1)});
        };
        // An operand in L1 is there whole.
        const Axis m{sizes.m,         unit(a_.side_unit(), r.base.m, r.single_unit.m),
                     r.single.m,      r.single_least.m,
                     r.single_most.m, !is_in_l1(r.a.position)};
        const Axis n{sizes.n,         unit(n_unit(), r.base.n, r.single_unit.n),
                     r.single.n,      r.single_least.n,
                     r.single_most.n, !is_in_l1(r.b.position)};
        const Axis k{sizes.k,   unit(k_unit_, 0, r.single_unit.k), r.single.k, r.single_least.k, r.single_most.k,
                     r.splits_k};
        const auto fixed_parts = [](const Axis& axis) { return axis.fixed > 0 ? pieces(axis.size, axis.fixed) : 1; };
        const int64_t cores = std::max<int64_t>(r.cores, fixed_parts(m) * fixed_parts(n) * fixed_parts(k));

        std::optional<std::tuple<double, bool, int64_t>> best;
        for (const int64_t single_k : k.shares(cores)) {
            for (const int64_t single_n : n.shares(cores)) {
                for (const int64_t single_m : m.shares(cores)) {
                    const int64_t used = pieces(m.size, single_m) * pieces(n.size, single_n) * pieces(k.size, single_k);
                    if (used > cores) continue;
                    // Fixed base blocks are walked by the kernel, which is simplest along one row or column of them.
                    const bool is_fixed = r.base.m > 0 && r.base.n > 0;
                    const bool is_grid = is_fixed && single_m > r.base.m && single_n > r.base.n;
                    constexpr int64_t kProductsPerLoad = 64;
                    const int64_t loads = single_m + single_n;
                    double cost = static_cast<double>(whole(single_m, m.unit) * whole(single_n, n.unit) +
                                                      (is_fixed ? 0 : kProductsPerLoad * loads)) *
                                  static_cast<double>(single_k);
                    if (!m.divides_evenly(single_m) || !n.divides_evenly(single_n) || !k.divides_evenly(single_k))
                        cost *= 1.5;
                    if (used % 2 > cores % 2) cost *= 1.25;
                    const std::tuple rank{cost, is_grid, loads};
                    if (best && rank >= *best) continue;
                    best = rank;
                    tiling_.usedCoreNum = static_cast<int32_t>(used);
                    tiling_.singleCoreM = static_cast<int32_t>(single_m);
                    tiling_.singleCoreN = static_cast<int32_t>(single_n);
                    tiling_.singleCoreK = static_cast<int32_t>(single_k);
                }
            }
        }
        require(best.has_value(), "{} x {} x {} cannot be divided among {} cores within SetSingleRange's limits",
                sizes.m, sizes.n, sizes.k, cores);
        // Documented: usedCoreNum is at most the chip's cores. A kernel with more parts than that takes them in turns.
        const auto& chip = *platform_ascendc::PlatformAscendCManager::GetInstance();
        if (std::cmp_greater(tiling_.usedCoreNum, std::max(chip.GetCoreNumAiv(), chip.GetCoreNumAic())))
            tiling_.usedCoreNum = std::min(tiling_.usedCoreNum, r.cores);
    }

    // An NZ result of int8 has fractals twice as wide.
    int64_t n_unit() const {
        return std::max(b_.side_unit(), request_.c.format == CubeFormat::NZ ? 256 / c_bits_ : kFractalRows);
    }
    int64_t a_in_l1(int64_t m, int64_t k) const { return is_in_l1(request_.a.position) ? 0 : a_.bytes(m, k); }
    int64_t b_in_l1(int64_t n, int64_t k) const { return is_in_l1(request_.b.position) ? 0 : b_.bytes(n, k); }
    int64_t mx_in_l1(int64_t m, int64_t n, int64_t k) const { return a_.is_scaled ? scales_in_l1(m, n, k) : 0; }
    int64_t others_in_l1(int64_t base_n) const {
        const bool has_scales = request_.dequant == matmul_tiling::DequantType::TENSOR;
        return (is_in_l1(request_.a.position) ? a_.bytes(tiling_.singleCoreM, tiling_.singleCoreK) : 0) +
               (is_in_l1(request_.b.position) ? b_.bytes(tiling_.singleCoreN, tiling_.singleCoreK) : 0) +
               (tiling_.isBias != 0 ? base_n * kAccumulatorBytes : 0) + (has_scales ? base_n * kQuantBytes : 0);
    }

    // What stops a base block from fitting, if anything does.
    std::optional<std::string> obstacle(int64_t m, int64_t n, int64_t k) const {
        const std::tuple<const char*, int64_t, int64_t> needs[] = {
            {"L0C", m * n * kAccumulatorBytes, room_.l0c},
            {"L0A", a_.bytes(m, k), room_.l0a},
            {"L0B", b_.bytes(n, k), room_.l0b},
            {"the bias table", tiling_.isBias != 0 ? n * kAccumulatorBytes : 0, room_.bias},
            {"UB", is_in_ub(request_.c.position) ? m * n * c_bits_ / 8 : 0, room_.ub},
            {"L1",
             (a_in_l1(m, k) + b_in_l1(n, k)) * (is_three_by_three() ? 6 : 1) + others_in_l1(n) + mx_in_l1(m, n, k),
             room_.l1}};
        for (const auto& [memory, bytes, room] : needs) {
            if (bytes > room) {
                return fmt::format("a base block of {} x {} x {} needs {} bytes of {}, and {} are available", m, n, k,
                                   bytes, memory, room);
            }
        }
        return std::nullopt;
    }

    bool is_three_by_three() const { return request_.schedule == matmul_tiling::ScheduleType::N_BUFFER_33; }

    static std::vector<int64_t> base_sizes(const char* name, int64_t single, int64_t unit, int32_t fixed, int32_t least,
                                           int32_t most) {
        const int64_t all = whole(single, unit);
        require(fixed <= all, "SetFixSplit is given base{0} {1}, and singleCore{0} is only {2}", name, fixed, single);
        if (fixed > 0) return {fixed};
        // Longer sides would leave L0A and L0B too little room along K.
        constexpr int64_t kLongest = 256;
        const int64_t first = std::min(all, whole(given_or(least, unit), unit));
        const int64_t last = std::max(first, std::min(all, most > 0 ? whole(most, unit) : kLongest));
        std::vector<int64_t> sizes;
        for (int64_t size = first; size <= last; size += unit) sizes.push_back(size);
        return sizes;
    }

    // The block that loads the operands least often, with a preference for one that leaves no tail.
    void choose_base() {
        const MatmulRequest& r = request_;
        const int64_t single_m = tiling_.singleCoreM;
        const int64_t single_n = tiling_.singleCoreN;
        const auto ms = base_sizes("M", single_m, a_.side_unit(), r.base.m, r.base_least.m, r.base_most.m);
        const auto ns = base_sizes("N", single_n, n_unit(), r.base.n, r.base_least.n, r.base_most.n);
        const int64_t least_k =
            given_or(r.base.k, whole(std::max<int64_t>({1, std::min(r.base_least.k, tiling_.singleCoreK),
                                                        is_three_by_three() ? pieces(tiling_.singleCoreK, 3) : 1}),
                                     k_unit_));
        if (const auto reason = obstacle(ms.front(), ns.front(), least_k)) throw std::invalid_argument(*reason);
        double best = 0;
        for (const int64_t m : ms) {
            for (const int64_t n : ns) {
                if (obstacle(m, n, least_k)) break;
                auto cost = static_cast<double>(pieces(single_m, m) * single_n + pieces(single_n, n) * single_m);
                if (whole(single_m, kFractalRows) % m != 0 || whole(single_n, kFractalRows) % n != 0) cost *= 1.1;
                // A kernel needs a second buffer beside the one that takes the result.
                if (is_in_ub(r.c.position) && m * n * c_bits_ / 8 * 2 > r.chip.ub) cost *= 100;
                if (best != 0 && cost >= best) continue;
                best = cost;
                tiling_.baseM = static_cast<int32_t>(m);
                tiling_.baseN = static_cast<int32_t>(n);
            }
        }
        tiling_.baseK = given_or(r.base.k, choose_base_k(least_k));
    }

    // The longest that leaves room for a second buffer everywhere, or one at least half as long that divides K.
    int64_t choose_base_k(int64_t least) const {
        constexpr int64_t kLongest = 1024;
        const int64_t all = whole(tiling_.singleCoreK, k_unit_);
        const int64_t most = std::min<int64_t>(all, given_or(request_.base_most.k, kLongest));
        int64_t longest = least;
        while (longest + k_unit_ <= most && !obstacle(tiling_.baseM, tiling_.baseN, 2 * (longest + k_unit_)))
            longest += k_unit_;
        for (int64_t k = longest; k >= least && 2 * k >= longest; k -= k_unit_) {
            if (all % k == 0) return k;
        }
        return longest;
    }

    const MatmulRequest& request_;
    Tiling& tiling_;
    Factor a_;
    Factor b_;
    int64_t c_bits_;
    int64_t k_unit_;
    MatmulRequest::Capacities room_{};
};

}  // namespace
}  // namespace toprope::matmul

namespace matmul_tiling {

using platform_ascendc::CoreMemType;
using toprope::matmul::given_or;
using toprope::matmul::pieces;

MatmulApiTilingBase::MatmulApiTilingBase() : MatmulApiTilingBase(platform_ascendc::PlatformAscendC(nullptr)) {}

MatmulApiTilingBase::MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) : request_{} {
    const auto bytes = [&](CoreMemType memory) {
        uint64_t size = 0;
        platform.GetCoreMemSize(memory, size);
        // Our Matmul sends no messages through the bytes that the platform keeps for them.
        return static_cast<int64_t>((size + 511) / 512 * 512);
    };
    request_.chip = {bytes(CoreMemType::L1),   bytes(CoreMemType::L0_A), bytes(CoreMemType::L0_B),
                     bytes(CoreMemType::L0_C), bytes(CoreMemType::UB),   bytes(CoreMemType::BT)};
    request_.a.type = request_.b.type = DataType::DT_FLOAT16;
    request_.has_small_floats = platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND950;
    request_.shape = {-1, -1, -1};
    request_.cores = 1;
    SetBufferSpace();
}

MatmulApiTilingBase::MatmulApiTilingBase(const PlatformInfo& platform) : MatmulApiTilingBase() {
    const auto bytes = [](uint64_t size) { return static_cast<int64_t>(size); };
    request_.chip = {bytes(platform.l1Size),  bytes(platform.l0ASize), bytes(platform.l0BSize),
                     bytes(platform.l0CSize), bytes(platform.ubSize),  request_.chip.bias};
    request_.has_small_floats = platform.socVersion == platform_ascendc::SocVersion::ASCEND950;
}

int32_t MatmulApiTilingBase::SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    std::tie(plan_.M, plan_.N, plan_.Ka, plan_.Kb) = std::tuple(m, n, ka, kb);
    return 0;
}

void MatmulApiTilingBase::SetMatmulConfigParams(const MatmulConfigParams& params) {
    request_.schedule = params.scheduleType;
    if (params.traverse != MatrixTraverse::NOSET) request_.traverse = params.traverse;
}

int32_t MatmulApiTilingBase::SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    std::tie(plan_.ALayoutInfoB, plan_.ALayoutInfoS, plan_.ALayoutInfoN, plan_.ALayoutInfoG, plan_.ALayoutInfoD) =
        std::tuple(b, s, n, g, d);
    return 0;
}

int32_t MatmulApiTilingBase::SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    std::tie(plan_.BLayoutInfoB, plan_.BLayoutInfoS, plan_.BLayoutInfoN, plan_.BLayoutInfoG, plan_.BLayoutInfoD) =
        std::tuple(b, s, n, g, d);
    return 0;
}

int32_t MatmulApiTilingBase::SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    std::tie(plan_.CLayoutInfoB, plan_.CLayoutInfoS1, plan_.CLayoutInfoN, plan_.CLayoutInfoG, plan_.CLayoutInfoS2) =
        std::tuple(b, s, n, g, d);
    return 0;
}

int32_t MatmulApiTilingBase::SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
    SetALayout(batchA, m, 1, 1, k);
    SetBLayout(batchB, n, 1, 1, k);
    SetCLayout(std::max(batchA, batchB), m, 1, 1, n);
    return SetBatchNum(std::max(batchA, batchB));
}

int64_t MatmulApiTilingBase::GetTiling(AscendC::tiling::TCubeTiling& tiling) {
    try {
        AscendC::tiling::TCubeTiling plan = plan_;
        toprope::matmul::Planner(request_, plan).plan();
        tiling = plan;
        // What was derived from the request is not part of the next one.
        std::tie(plan.M, plan.N, plan.Ka, plan.Kb) = std::tie(plan_.M, plan_.N, plan_.Ka, plan_.Kb);
        plan_ = plan;
        return 0;
    } catch (const std::invalid_argument& reason) {
        fmt::print(stderr, "toprope: MatmulApi Tiling: GetTiling fails: {}\n", reason.what());
        plan_.usedCoreNum = 0;
        return -1;
    }
}

int32_t MultiCoreMatmulTiling::GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    if (plan_.usedCoreNum == 0) return -1;
    std::tie(m, n, k) = std::tie(plan_.singleCoreM, plan_.singleCoreN, plan_.singleCoreK);
    return 0;
}

int32_t MultiCoreMatmulTiling::GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) const {
    if (plan_.usedCoreNum == 0) return -1;
    dim = plan_.usedCoreNum;
    mDim = static_cast<int32_t>(pieces(given_or(request_.shape.m, plan_.M), plan_.singleCoreM));
    nDim = static_cast<int32_t>(pieces(given_or(request_.shape.n, plan_.N), plan_.singleCoreN));
    return 0;
}

}  // namespace matmul_tiling
