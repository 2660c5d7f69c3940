// The Matmul object.
#pragma once

#include <initializer_list>

#include "toprope/language/builtins.h"
#include "toprope/matmul/config.h"
#include "toprope/matmul/protocol.h"

namespace AscendC {
class TPipe;
}  // namespace AscendC

namespace toprope::matmul {

constexpr const MatmulConfig& config_of(const MatmulConfig& config) { return config; }
constexpr const MatmulConfig& config_of(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }
constexpr Tiling constant_of(const MatmulConfig&) { return {}; }
constexpr Tiling constant_of(const Tiling& tiling) { return tiling; }

template <class Matrix>
constexpr abi::MatrixKind kind_of() {
    using Format = abi::MatrixKind::Format;
    using Batching = abi::MatrixKind::Batching;
    using AscendC::CubeFormat;
    constexpr CubeFormat kFormat = Matrix::format;
    static_assert(kFormat == CubeFormat::ND || kFormat == CubeFormat::NZ || kFormat == CubeFormat::ND_ALIGN ||
                      kFormat == CubeFormat::VECTOR || kFormat == CubeFormat::SCALAR ||
                      (kFormat == CubeFormat::COLUMN_MAJOR && kChip.has_extended_matmul &&
                       space_of(Matrix::pos) == abi::Space::Global),
                  "Matmul does not take this CubeFormat: it takes ND, NZ, ND_ALIGN, VECTOR and SCALAR, and in "
                  "Ascend950's global memory COLUMN_MAJOR");
    constexpr Batching kBatchings[] = {Batching::Consecutive, Batching::HeadsInRows, Batching::AllInRows,
                                       Batching::Grouped, Batching::Consecutive};
    return {type_of<typename Matrix::T>(), space_of(Matrix::pos),
            kFormat == CubeFormat::NZ             ? Format::Fractals
            : kFormat == CubeFormat::COLUMN_MAJOR ? Format::Columns
            : kFormat == CubeFormat::ND_ALIGN     ? Format::AlignedRows
                                                  : Format::Rows,
            kBatchings[static_cast<size_t>(Matrix::layout)]};
}

template <class Matrix, class = void>
inline constexpr bool kIsSparse = false;
template <class Matrix>
inline constexpr bool kIsSparse<Matrix, std::void_t<decltype(Matrix::indexPosition)>> = true;

// Compilers will not compare a function's address with null in a constant expression under every option.
template <auto kFunction>
inline constexpr bool kIsNull = std::is_same_v<std::integral_constant<decltype(kFunction), kFunction>,
                                               std::integral_constant<decltype(kFunction), nullptr>>;

template <auto kLoad>
constexpr abi::MatmulCallbacks::Load load_callback() {
    if constexpr (kIsNull<kLoad>) {
        return nullptr;
    } else {
        return [](abi::Span block, const void* matrix, int row, int column, int rows, int columns, uint64_t tiling,
                  uint64_t data) {
            kLoad({block, AscendC::TPosition::A1}, placed<const __gm__ void>(matrix), row, column, rows, columns,
                  tiling, data);
        };
    }
}

template <auto kStore>
constexpr abi::MatmulCallbacks::Store store_callback() {
    if constexpr (kIsNull<kStore>) {
        return nullptr;
    } else {
        return [](const void* destination, abi::Span block, const void* params, uint64_t tiling, uint64_t data) {
            kStore(placed<const __gm__ void>(destination), {block, AscendC::TPosition::CO1}, params, tiling, data);
        };
    }
}

template <abi::Type kA, abi::Type kB, abi::Type kC, bool kIsScaled>
constexpr void require_types() {
    using abi::contains;
    using abi::Type;
    using abi::type_set;
    constexpr bool kIsExtended = kChip.has_extended_matmul;
    constexpr abi::TypeSet kFloats = type_set(Type::F32, Type::F16, Type::BF16);
    constexpr bool kAreEightBit = (type_set(kA, kB) & ~type_set(Type::F8E4M3, Type::F8E5M2)) == 0;
    constexpr bool kAreFourBit = (type_set(kA, kB) & ~type_set(Type::F4E2M1, Type::F4E1M2)) == 0;
    if constexpr (kIsScaled) {
        static_assert(
            kIsExtended && (kAreEightBit || kAreFourBit) && contains(kFloats, kC),
            "MatmulWithScalePolicy needs Ascend950, A and B of fp8 or of fp4, and C of float, half or bfloat16_t");
    } else if constexpr (abi::is_small_float(kA)) {
        static_assert(kIsExtended && (kAreEightBit || (kA == Type::HiF8 && kB == kA)),
                      "Matmul takes fp8 and hifloat8_t only on Ascend950, and fp4 only with MatmulWithScalePolicy");
        static_assert(contains(kFloats | type_set(kA == Type::HiF8 ? kA : Type::F8E4M3), kC),
                      "a Matmul of 8-bit floats gives float, half, bfloat16_t, or fp8_e4m3fn_t or hifloat8_t as A is");
    } else {
        static_assert(kA == kB && (contains(kFloats | type_set(Type::I8), kA) || (kA == Type::I4 && !kIsExtended)),
                      "on this chip, Matmul takes A and B of one type: half, bfloat16_t, float, int8_t or, before "
                      "Ascend950, int4b_t");
        static_assert(abi::bits_of(kA) > 8 || kC == Type::I32 || kC == Type::F16 || kC == Type::I8 || kC == Type::U8 ||
                          (kIsExtended && kC == Type::BF16),
                      "on this chip, a Matmul of integers gives int32_t, half or int8_t");
        static_assert(abi::bits_of(kA) <= 8 || contains(kFloats | type_set(Type::I8), kC),
                      "on this chip, a Matmul of floats gives float, half, bfloat16_t or int8_t");
    }
}

template <class Matrix>
using ScalesOf = AscendC::MatmulType<Matrix::scalePosition, Matrix::scaleFormat, fp8_e8m0_t>;

template <class A, class B, class C, class Bias, const auto& kConfig, class Callbacks, class Policy>
constexpr abi::MatmulDesign design_of() {
    constexpr MatmulConfig config = config_of(kConfig);
    require_types<type_of<typename A::T>(), type_of<typename B::T>(), type_of<typename C::T>(), Policy::kIsScaled>();
    static_assert(Policy::kHalves == abi::MatmulDesign::Halves::None ||
                      (kChip.has_extended_matmul && A::ibShare && B::ibShare && space_of(C::pos) == abi::Space::UB),
                  "a policy that splits C needs Ascend950, IBSHARE for A and B, and C in UB");
    static_assert(!config.intraBlockPartSum && !config.isCO1Shared,
                  "this chip's Matmul takes neither intraBlockPartSum nor isCO1Shared");
    static_assert(std::is_same_v<Policy, typename Policy::Itself>,
                  "toprope does not implement a MatmulPolicy with modules of your own");
    abi::MatmulDesign design{kind_of<A>(),
                             kind_of<B>(),
                             kind_of<C>(),
                             kind_of<Bias>(),
                             constant_of(kConfig),
                             {store_callback<Callbacks::DataCopyOutPtr>(), load_callback<Callbacks::CopyA1Ptr>(),
                              load_callback<Callbacks::CopyB1Ptr>()},
                             Policy::kBlocks,
                             Policy::kHalves,
                             Policy::kIsScaled};
    // Documented for MX, and shown by a sample for the rest: Ascend950 pads the rows of an operand in UB to blocks.
    for (abi::MatrixKind* operand : {&design.a, &design.b}) {
        if (kChip.has_extended_matmul && operand->space == abi::Space::UB &&
            operand->format == abi::MatrixKind::Format::Rows)
            operand->format = abi::MatrixKind::Format::AlignedRows;
    }
    if constexpr (Policy::kIsScaled) {
        design.a_scales = kind_of<ScalesOf<A>>();
        design.b_scales = kind_of<ScalesOf<B>>();
    }
    design.loads_steps = config.doMultiDataLoad || config.doSpecialMDL;
    design.has_end = config.enableEnd;
    design.takes_bias = config.enableSetBias;
    design.has_bias_per_batch = config.isBiasBatch;
    design.takes_long_rows = config.intrinsicsCheck;
    design.outputs_each_k = config.isPartialOutput;
    design.pairs_blocks = config.scheduleType == ScheduleType::OUTER_PRODUCT;
    design.splits_channels = config.isEnableChannelSplit;
    design.has_relu = config.enableRelu;
    design.is_sparse = kIsSparse<B>;
    design.is_dual_master = config.enableMixDualMaster;
    design.is_shared_by_pair = A::ibShare && B::ibShare && Policy::kHalves == abi::MatmulDesign::Halves::None;
    return design;
}

template <class T>
abi::MatrixRef matrix(const AscendC::GlobalTensor<T>& tensor) {
    return {tensor.ref()};
}

template <class T>
abi::MatrixRef matrix(const AscendC::LocalTensor<T>& tensor) {
    return {tensor.ref(), space_of(static_cast<AscendC::TPosition>(tensor.GetPosition())), tensor.GetLength()};
}

// The calls that need none of the object's types.
class Object {
public:
    Object(const abi::MatmulDesign& design, const Declared& declared) : record_{&design}, declared_(declared) {}

    Object(const Object&) = default;
    Object& operator=(const Object&) = default;
    ~Object() {
        if (toprope_has_hooks()) progress_.report_unmade_wait();
    }

    void Init(const Tiling* tiling, AscendC::TPipe* = nullptr, TOPROPE_SITE) {
        abi::init_matmul(use_inputs(), tiling, {"Init", site});
    }
    void End(TOPROPE_SITE) { abi::end_matmul(use_inputs(), {"End", site}); }

    void SetOrgShape(int m, int n, int k, TOPROPE_SITE) { SetOrgShape(m, n, k, k, 0, site); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0, [[maybe_unused]] TOPROPE_SITE) {
        record_.tiling.M = m;
        record_.tiling.N = n;
        record_.tiling.Ka = ka;
        record_.tiling.Kb = kb;
        record_.c_columns = kc;
    }
    void SetSingleShape(int m, int n, int k, TOPROPE_SITE) {
        progress_.has_new_shape = true;
        abi::set_matmul_shape(record_, m, n, k, {"SetSingleShape", site});
    }
    void SetTail(int m = -1, int n = -1, int k = -1, TOPROPE_SITE) {
        abi::set_matmul_shape(record_, m, n, k, {"SetTail", site});
    }
    void SetBatchNum(int32_t batchA, int32_t batchB, [[maybe_unused]] TOPROPE_SITE) {
        record_.batches_a = batchA;
        record_.batches_b = batchB;
    }
    // How many results gather in L0C before they leave changes none of them.
    void SetNBatchOutNum(int32_t /*count*/) {}

    void SetHF32(bool enable = false, int32_t transMode = 0, [[maybe_unused]] TOPROPE_SITE) {
        record_.uses_hf32 = enable;
        record_.hf32_ties_away = transMode == 1;
    }

    void DisableBias() { record_.inputs[static_cast<size_t>(Role::Bias)] = {}; }
    void ClearBias() { DisableBias(); }
    void SetQuantScalar(uint64_t scale, [[maybe_unused]] TOPROPE_SITE) {
        record_.inputs[static_cast<size_t>(Role::Scales)] = {};
        record_.scale = scale;
        record_.has_scale = true;
    }
    void SetQuantVector(const AscendC::GlobalTensor<uint64_t>& scales, TOPROPE_SITE) {
        set(Role::Scales, {matrix(scales)}, "SetQuantVector", site);
    }
    void SetQuantVector(const AscendC::LocalTensor<uint64_t>& scales, TOPROPE_SITE) {
        set(Role::Scales, {matrix(scales)}, "SetQuantVector", site);
    }
    void SetSparseIndex(const AscendC::GlobalTensor<uint8_t>& indices, TOPROPE_SITE) {
        set(Role::Indices, {matrix(indices)}, "SetSparseIndex", site);
    }

    template <class T>
    void SetWorkspace(const AscendC::GlobalTensor<T>& workspace, [[maybe_unused]] TOPROPE_SITE) {
        record_.workspace = workspace.ref();
    }
    template <class T>
    void SetWorkspace(const __gm__ T* workspace, int /*elements*/, [[maybe_unused]] TOPROPE_SITE) {
        record_.workspace = abi::Ref::global(placed<char>(workspace));
    }
    // Layouts change on the way to L1 and from L0C, so no UB is needed.
    void SetLocalWorkspace(const AscendC::LocalTensor<uint8_t>&, [[maybe_unused]] TOPROPE_SITE) {
        progress_.has_local_workspace = true;
    }
    void SetUserDefInfo(uint64_t tilingPtr, [[maybe_unused]] TOPROPE_SITE) { record_.callback_tiling = tilingPtr; }
    void SetSelfDefineData(uint64_t dataPtr, [[maybe_unused]] TOPROPE_SITE) { record_.callback_data = dataPtr; }
    void SetSubBlockIdx(uint8_t index, [[maybe_unused]] TOPROPE_SITE) { sub_block_ = index; }
    uint8_t GetSubBlockIdx([[maybe_unused]] TOPROPE_SITE) const {
        return static_cast<uint8_t>(sub_block_ < 0 ? abi::sub_block : sub_block_);
    }

    template <bool sync = true>
    bool Iterate(bool enPartialSum = false, TOPROPE_SITE) {
        return abi::iterate(use_inputs(), sync, enPartialSum, {}, {"Iterate", site});
    }
    template <bool sync = true, class T>
    bool Iterate(bool enPartialSum, const AscendC::LocalTensor<T>& localCmatrix, TOPROPE_SITE) {
        return abi::iterate(use_inputs(), true, enPartialSum, localCmatrix.ref(), {"Iterate", site});
    }
    template <bool sync = true, bool waitIterateBatch = false>
    void IterateNBatch(uint32_t batchLoop, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                       uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t /*matrixStrideC*/ = 0,
                       TOPROPE_SITE) {
        promise_wait(waitIterateBatch, sync, site);
        abi::iterate_batch(use_inputs(), {batchA, batchB, matrixStrideA, matrixStrideB, false, batchLoop},
                           {{}, {}, 0, enSequentialWrite, sync}, {"IterateNBatch", site});
    }
    void WaitIterateAll(TOPROPE_SITE) { await("WaitIterateAll", site); }
    void WaitIterateBatch(TOPROPE_SITE) { await("WaitIterateBatch", site); }
    void WaitGetTensorC(TOPROPE_SITE) { abi::await_fetched_result({"WaitGetTensorC", site}); }

    AscendC::MatrixOffset GetOffsetC() const {
        const abi::MatmulBlock& block = record_.block;
        const auto row = static_cast<int32_t>(block.row);
        const auto column = static_cast<int32_t>(block.column);
        return {row * record_.tiling.N + column, row, column, static_cast<int32_t>(block.m),
                static_cast<int32_t>(block.n)};
    }

    abi::Matmul& record() { return record_; }

protected:
    using Role = abi::MatmulRole;

    void set(Role role, const abi::MatmulInput& input, const char* name, Site site) {
        progress_.has_new_inputs |= role <= Role::Bias;
        abi::set_matmul_input(record_, role, input, {name, site});
    }
    abi::Matmul& use_inputs() {
        progress_.has_new_inputs = progress_.has_new_shape = false;
        return record_;
    }
    void promise_wait(bool is_promised, bool waits_itself, Site site) {
        if (!is_promised) return;
        ++progress_.promised_waits;
        if (!waits_itself && record_.mode == abi::Matmul::Mode::Client) progress_.last_promise = site;
    }

private:
    void await(const char* name, Site site) {
        progress_.promised_waits -= progress_.promised_waits != 0 ? 1 : 0;
        abi::await_matmul(record_, {name, site});
    }

    abi::Matmul record_;
    [[maybe_unused]] Declared declared_;
    Progress progress_;
    int32_t sub_block_ = -1;
};

}  // namespace toprope::matmul

namespace AscendC {

template <class Config>
constexpr MatmulConfig ToMatmulConfig(const Config& config) {
    return toprope::matmul::config_of(config);
}

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,
          class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
class MatmulImpl : public toprope::matmul::Object {
public:
    using AType = A_TYPE;
    using BType = B_TYPE;
    using CType = C_TYPE;
    using BiasType = BIAS_TYPE;
    using SrcT = typename A_TYPE::T;
    using SrcAT = SrcT;
    using SrcBT = typename B_TYPE::T;
    using DstT = typename C_TYPE::T;
    using BiasT = typename BIAS_TYPE::T;
    using ScaleT = fp8_e8m0_t;

    MatmulImpl() : Object(kDesign, kDeclared) { static_cast<void>(&toprope::kHasCubeCode<SrcT>); }

#define TOPROPE_INPUTS(Tensor)                                                                               \
    void SetTensorA(const Tensor<SrcAT>& a, bool isTransposeA = false, TOPROPE_SITE) {                       \
        set(Role::A, {toprope::matmul::matrix(a), isTransposeA}, "SetTensorA", site);                        \
    }                                                                                                        \
    void SetTensorB(const Tensor<SrcBT>& b, bool isTransposeB = false, TOPROPE_SITE) {                       \
        set(Role::B, {toprope::matmul::matrix(b), isTransposeB}, "SetTensorB", site);                        \
    }                                                                                                        \
    void SetTensorScaleA(const Tensor<ScaleT>& scales, bool isTransposeScaleA = false, TOPROPE_SITE) {       \
        set(Role::ScalesOfA, {toprope::matmul::matrix(scales), isTransposeScaleA}, "SetTensorScaleA", site); \
    }                                                                                                        \
    void SetTensorScaleB(const Tensor<ScaleT>& scales, bool isTransposeScaleB = true, TOPROPE_SITE) {        \
        set(Role::ScalesOfB, {toprope::matmul::matrix(scales), isTransposeScaleB}, "SetTensorScaleB", site); \
    }                                                                                                        \
    void SetBias(const Tensor<BiasT>& bias, TOPROPE_SITE) {                                                  \
        set(Role::Bias, {toprope::matmul::matrix(bias)}, "SetBias", site);                                   \
    }
    TOPROPE_INPUTS(GlobalTensor)
    TOPROPE_INPUTS(LocalTensor)
#undef TOPROPE_INPUTS
    void SetTensorA(SrcAT value, TOPROPE_SITE) {
        set(Role::A, {{}, false, true, toprope::to_bits(value)}, "SetTensorA", site);
    }
    void SetTensorB(SrcBT value, TOPROPE_SITE) {
        set(Role::B, {{}, false, true, toprope::to_bits(value)}, "SetTensorB", site);
    }

    template <bool sync = true, bool doPad = false>
    void GetTensorC(const LocalTensor<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    uint32_t /*height*/ = 0, uint32_t /*width*/ = 0, uint32_t /*srcGap*/ = 0, uint32_t /*dstGap*/ = 0,
                    TOPROPE_SITE) {
        static_assert(!doPad, "toprope does not implement GetTensorC's deprecated doPad");
        toprope::abi::get_result(record(), output(c, enAtomic, enSequentialWrite, sync), {"GetTensorC", site});
    }
    template <bool sync = true>
    void GetTensorC(const GlobalTensor<DstT>& gm, uint8_t enAtomic = 0, bool enSequentialWrite = false, TOPROPE_SITE) {
        toprope::abi::get_result(record(), output(gm, enAtomic, enSequentialWrite, sync), {"GetTensorC", site});
    }
    template <bool sync = true>
    void GetTensorC(const GlobalTensor<DstT>& gm, const LocalTensor<DstT>& c, uint8_t enAtomic = 0,
                    bool enSequentialWrite = false, TOPROPE_SITE) {
        toprope::abi::get_result(record(), {{gm.ref()}, toprope::matmul::matrix(c), enAtomic, enSequentialWrite, sync},
                                 {"GetTensorC", site});
    }
    template <bool sync = true>
    GlobalTensor<DstT> GetTensorC(uint8_t enAtomic = 0, bool enSequentialWrite = false, TOPROPE_SITE) {
        return {toprope::abi::get_result(record(), {{}, {}, enAtomic, enSequentialWrite, sync}, {"GetTensorC", site}),
                0};
    }
    void AsyncGetTensorC(const LocalTensor<DstT>& c, TOPROPE_SITE) {
        toprope::abi::get_result(record(), output(c, 0, true, false), {"AsyncGetTensorC", site});
    }

    template <bool sync = true>
    void IterateAll(const GlobalTensor<DstT>& gm, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    bool waitIterateAll = false, bool fakeMsg = false, TOPROPE_SITE) {
        promise_wait(waitIterateAll, sync, site);
        toprope::abi::iterate_all(use_inputs(), output(gm, enAtomic, enSequentialWrite, sync), fakeMsg,
                                  {"IterateAll", site});
    }
    template <bool sync = true>
    void IterateAll(const LocalTensor<DstT>& c, uint8_t enAtomic = 0, TOPROPE_SITE) {
        toprope::abi::iterate_all(use_inputs(), output(c, enAtomic, false, true), false, {"IterateAll", site});
    }

    // The reference gives one form to mixed kernels and one to cube kernels. A bool in second place chooses the latter.
#define TOPROPE_BATCH_CALLS(Tensor)                                                                             \
    template <bool sync = true, bool waitIterateBatch = false>                                                  \
    void IterateBatch(const Tensor<DstT>& c, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,          \
                      uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t /*matrixStrideC*/ = 0,   \
                      bool enPartialSum = false, uint8_t enAtomic = 0, TOPROPE_SITE) {                          \
        promise_wait(waitIterateBatch, sync, site);                                                             \
        toprope::abi::iterate_batch(use_inputs(), {batchA, batchB, matrixStrideA, matrixStrideB, enPartialSum}, \
                                    output(c, enAtomic, enSequentialWrite, sync), {"IterateBatch", site});      \
    }                                                                                                           \
    template <class Bool, class Atomic, std::enable_if_t<std::is_same_v<Bool, bool>, int> = 0>                  \
    void IterateBatch(const Tensor<DstT>& c, Bool enPartialSum, Atomic enAtomic, bool enSequentialWrite,        \
                      uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t matrixStrideC = 0,       \
                      TOPROPE_SITE) {                                                                           \
        IterateBatch(c, static_cast<uint32_t>(record().batches_a), static_cast<uint32_t>(record().batches_b),   \
                     enSequentialWrite, matrixStrideA, matrixStrideB, matrixStrideC, enPartialSum,              \
                     static_cast<uint8_t>(enAtomic), site);                                                     \
    }
    TOPROPE_BATCH_CALLS(GlobalTensor)
    TOPROPE_BATCH_CALLS(LocalTensor)
#undef TOPROPE_BATCH_CALLS

#define TOPROPE_BATCH_RESULT(name)                                                                             \
    template <bool sync = true>                                                                                \
    GlobalTensor<DstT> name(uint32_t batchA, uint32_t batchB, bool = false, TOPROPE_SITE) {                    \
        return {toprope::abi::get_batch_result(record(), {batchA, batchB}, {}, {#name, site}), 0};             \
    }                                                                                                          \
    template <bool sync = true>                                                                                \
    void name(const LocalTensor<DstT>& c, uint32_t batchA, uint32_t batchB, bool = false, TOPROPE_SITE) {      \
        toprope::abi::get_batch_result(record(), {batchA, batchB}, toprope::matmul::matrix(c), {#name, site}); \
    }
    TOPROPE_BATCH_RESULT(GetBatchTensorC)
    TOPROPE_BATCH_RESULT(GetBatchC)
#undef TOPROPE_BATCH_RESULT

    template <class Value>
    void SetAntiQuantScalar(const Value&, const Value&) {
        static_assert(sizeof(Value) == 0, "this chip's Matmul has no SetAntiQuantScalar: use AscendAntiQuant first");
    }
    template <class Tensor>
    void SetAntiQuantVector(const Tensor&, const Tensor&) {
        static_assert(sizeof(Tensor) == 0, "this chip's Matmul has no SetAntiQuantVector: use AscendAntiQuant first");
    }

private:
    using Policy = MATMUL_POLICY<MM_CFG, MatmulImpl, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CB>;
    static constexpr toprope::abi::MatmulDesign kDesign =
        toprope::matmul::design_of<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, Policy>();
    static constexpr toprope::matmul::Declared kDeclared =
        toprope::matmul::declared_of<A_TYPE, B_TYPE, C_TYPE, MM_CB, Policy>(toprope::matmul::config_of(MM_CFG));

    static toprope::abi::MatmulOutput output(const GlobalTensor<DstT>& c, uint8_t atomic, bool in_order, bool waits) {
        return {{c.ref()}, {}, atomic, in_order, waits};
    }
    static toprope::abi::MatmulOutput output(const LocalTensor<DstT>& c, uint8_t atomic, bool in_order, bool waits) {
        return {{}, toprope::matmul::matrix(c), atomic, in_order, waits};
    }
};

// Which core does the work depends on how the object is registered, so one class serves as both.
template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,
          class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
using Matmul = MatmulImpl<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;

}  // namespace AscendC

namespace toprope {

// Takes REGIST_MATMUL_OBJ's arguments: objects, each followed by its tiling or by none.
struct MatmulList {
    static constexpr uint32_t kMost = 4;

    void add(matmul::Object& object) { objects[count++] = &object.record(); }
    void add(const matmul::Tiling* tiling) { abi::init_matmul(*objects[count - 1], tiling, call); }
    void add(const matmul::Tiling& tiling) { add(&tiling); }
    void add(const void* tiling) { add(static_cast<const matmul::Tiling*>(tiling)); }
    void add(std::nullptr_t) { add(static_cast<const matmul::Tiling*>(nullptr)); }

    abi::HighLevelCall call;
    abi::Matmul* objects[kMost] = {};
    uint32_t count = 0;
};

template <class... Arguments>
MatmulList register_matmuls_on_cube(Site site, AscendC::TPipe*, const void*, matmul::Object& first,
                                    Arguments&&... rest) {
    static_assert((1 + ... + std::is_base_of_v<matmul::Object, std::decay_t<Arguments>>) <= MatmulList::kMost,
                  "REGIST_MATMUL_OBJ takes at most four Matmul objects");
    MatmulList list{{"REGIST_MATMUL_OBJ", site}};
    list.add(first);
    (list.add(rest), ...);
    return list;
}

// The compiler knows both names. Returns true on a cube core that has finished serving.
template <class... Arguments>
bool register_matmuls(Site site, AscendC::TPipe* pipe, void* workspace, Arguments&&... arguments) {
    const MatmulList list = register_matmuls_on_cube(site, pipe, workspace, arguments...);
    return abi::connect_matmuls(list.objects, list.count, workspace, site);
}

}  // namespace toprope

// Programs define ASCENDC_CUBE_ONLY after this header as often as before it, so it is looked at where the macro is
// used: it stays itself when undefined, and is otherwise empty or 1.
#define REGIST_MATMUL_OBJ(...) TOPROPE_REGISTER_FOR(ASCENDC_CUBE_ONLY)(__VA_ARGS__)
#define TOPROPE_REGISTER_FOR(mode) TOPROPE_REGISTER_NAMED(mode)
#define TOPROPE_REGISTER_NAMED(mode) TOPROPE_REGISTER_##mode
#define TOPROPE_REGISTER_(...) ::toprope::register_matmuls_on_cube(::toprope::Site::here(), __VA_ARGS__)
#define TOPROPE_REGISTER_1 TOPROPE_REGISTER_
#define TOPROPE_REGISTER_ASCENDC_CUBE_ONLY(...) \
    if (::toprope::register_matmuls(::toprope::Site::here(), __VA_ARGS__)) return
