// Reductions along an axis, changes of shape, filters and ranking. nn.h includes this twice: with sharedTmpBuffer, and
// without.

#define TOPROPE_REDUCE_AXIS(name, form, types)                                                                 \
    template <class T, class pattern, bool isReuseSource = false>                                              \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TOPROPE_TMP const uint32_t* srcShape,      \
              bool srcInnerPad, TOPROPE_SITE) {                                                                \
        TOPROPE_NN_REQUIRE(name, T, types, Full);                                                              \
        toprope::nn::reduce<pattern>(TOPROPE_NN_CALL(name), toprope::abi::AxisReduction::Form::form, dst, src, \
                                     srcShape, srcInnerPad, isReuseSource);                                    \
    }
TOPROPE_REDUCE_AXIS(ReduceSum, Sum, Summed)
TOPROPE_REDUCE_AXIS(ReduceMean, Mean, Float)
TOPROPE_REDUCE_AXIS(ReduceProd, Product, Float)
TOPROPE_REDUCE_AXIS(ReduceMax, Max, Ordered)
TOPROPE_REDUCE_AXIS(ReduceMin, Min, Ordered)
// Documented: these take only zeros and ones.
TOPROPE_REDUCE_AXIS(ReduceAny, Max, Truths)
TOPROPE_REDUCE_AXIS(ReduceAll, Min, Truths)
#undef TOPROPE_REDUCE_AXIS

template <class T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, TOPROPE_TMP const SumParams& params, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(Sum, T, Floats, Basic);
    toprope::abi::reduce_axis(TOPROPE_NN_CALL(Sum), {toprope::abi::AxisReduction::Form::Sum,
                                                     {params.outter, params.inner, params.n},
                                                     true,
                                                     toprope::any(dst),
                                                     toprope::any(src),
                                                     toprope::type_of<T>(),
                                                     false,
                                                     false,
                                                     true});
}

template <class T, class accType = T, bool isReuseSource = false, bool isBasicBlock = false, int32_t reduceDim = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, TOPROPE_TMP const MeanParams& params, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(Mean, T, Floats, Basic);
    static_assert(std::is_same_v<accType, T> || std::is_same_v<accType, float>,
                  "Mean's accType is float, or the data's type");
    toprope::abi::reduce_axis(TOPROPE_NN_CALL(Mean), {toprope::abi::AxisReduction::Form::Mean,
                                                      {params.outter, params.inner, params.n},
                                                      true,
                                                      toprope::any(dst),
                                                      toprope::any(src),
                                                      toprope::type_of<accType>()});
}

template <class T, bool isReuseSource = false>
void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                  TOPROPE_TMP uint32_t count, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(ReduceXorSum, T, Int16, Basic);
    toprope::abi::reduce_xor_sum(TOPROPE_NN_CALL(ReduceXorSum), toprope::any(dst), toprope::any(src0),
                                 toprope::any(src1), count, isReuseSource);
}

#define TOPROPE_BROADCAST(name)                                                                                        \
    template <class T, int32_t dim, int32_t axis, bool isReuseSource = false>                                          \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,                          \
              const uint32_t* srcShape, TOPROPE_TMP TOPROPE_SITE) {                                                    \
        TOPROPE_NN_REQUIRE(name, T, Moved, Basic);                                                                     \
        static_assert((dim == 1 || dim == 2) && (axis == 0 || axis == 1),                                              \
                      #name " takes a dim of 1 or 2, and an axis of 0 or 1");                                          \
        toprope::abi::broadcast(TOPROPE_NN_CALL(name), {toprope::any(dst), toprope::any(src), dim, dstShape, srcShape, \
                                                        axis, toprope::nn::kIsExtended});                              \
    }
TOPROPE_BROADCAST(Broadcast)
TOPROPE_BROADCAST(BroadCast)
#undef TOPROPE_BROADCAST

template <class T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params,
         TOPROPE_TMP const PadTiling& tiling, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(Pad, T, Padded, Basic);
    toprope::abi::pad(TOPROPE_NN_CALL(Pad), {{tiling.srcHeight, tiling.srcWidth, tiling.srcOriWidth},
                                             toprope::any(dst),
                                             toprope::any(src),
                                             params.leftPad,
                                             params.rightPad,
                                             toprope::to_bits(static_cast<T>(params.padValue))});
}

template <class T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& params,
           TOPROPE_TMP const UnPadTiling& tiling, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(UnPad, T, Padded, Basic);
    toprope::abi::unpad(TOPROPE_NN_CALL(UnPad), {{tiling.srcHeight, tiling.srcWidth, tiling.srcWidth},
                                                 toprope::any(dst),
                                                 toprope::any(src),
                                                 params.leftPad,
                                                 params.rightPad});
}

#define TOPROPE_PERMUTE(name)                                                                               \
    template <class T>                                                                                      \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TOPROPE_TMP TransposeType type,         \
              const ConfusionTransposeTiling& tiling, TOPROPE_SITE) {                                       \
        TOPROPE_NN_REQUIRE(name, T, Transposed, Basic);                                                     \
        toprope::abi::permute(TOPROPE_NN_CALL(name), {toprope::any(dst),                                    \
                                                      toprope::any(src),                                    \
                                                      toprope::mode_of(type),                               \
                                                      tiling.rank,                                          \
                                                      {tiling.dim0, tiling.dim1, tiling.dim2, tiling.dim3}, \
                                                      toprope::nn::kIsExtended});                           \
    }
TOPROPE_PERMUTE(Transpose)
TOPROPE_PERMUTE(ConfusionTranspose)
#undef TOPROPE_PERMUTE

template <const TransDataConfig& config, class T, class U, class S>
void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src, TOPROPE_TMP const TransDataParams<U, S>& params,
               TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(TransData, T, Shorts, Full);
    constexpr bool kToTiles = config.srcFormat == DataFormat::NCDHW;
    constexpr DataFormat kTiled = kToTiles ? config.dstFormat : config.srcFormat;
    static_assert((kToTiles || config.dstFormat == DataFormat::NCDHW) &&
                      (kTiled == DataFormat::NDC1HWC0 || kTiled == DataFormat::FRACTAL_Z_3D),
                  "TransData converts between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D");
    const auto convert = [&](const auto& shape) {
        const auto size = [](auto length) { return static_cast<uint32_t>(length); };
        toprope::abi::tile_channels(TOPROPE_NN_CALL(TransData),
                                    {toprope::any(dst), toprope::any(src), kToTiles, kTiled == DataFormat::FRACTAL_Z_3D,
                                     size(Std::get<0>(shape)), size(Std::get<1>(shape)), size(Std::get<2>(shape)),
                                     size(Std::get<3>(shape)), size(Std::get<4>(shape))});
    };
    if constexpr (kToTiles)
        convert(params.srcLayout.GetShape());
    else
        convert(params.dstLayout.GetShape());
}

#define TOPROPE_SELECT_BY_MASK(name)                                                                            \
    template <class T, class U, bool isReuseMask = true>                                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, toprope::Exactly<T> src1,                  \
              const LocalTensor<U>& mask, TOPROPE_TMP const SelectWithBytesMaskShapeInfo& info, TOPROPE_SITE) { \
        toprope::nn::select(TOPROPE_NN_CALL(name), dst, src0, src1, mask, info, true, isReuseMask);             \
    }                                                                                                           \
    template <class T, class U, bool isReuseMask = true>                                                        \
    void name(const LocalTensor<T>& dst, toprope::Exactly<T> src0, const LocalTensor<T>& src1,                  \
              const LocalTensor<U>& mask, TOPROPE_TMP const SelectWithBytesMaskShapeInfo& info, TOPROPE_SITE) { \
        toprope::nn::select(TOPROPE_NN_CALL(name), dst, src1, src0, mask, info, false, isReuseMask);            \
    }
TOPROPE_SELECT_BY_MASK(Select)
TOPROPE_SELECT_BY_MASK(SelectWithBytesMask)
#undef TOPROPE_SELECT_BY_MASK

template <class T, bool isInitBitMode = false, uint32_t dropOutMode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,
             TOPROPE_TMP float keepProb, const DropOutShapeInfo& info, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(DropOut, T, Reals, Basic);
    static_assert(dropOutMode <= DROPOUT_MODE_BIT_MISALIGN, "DropOut takes a dropOutMode of 0 to 4");
    toprope::abi::drop_out(
        TOPROPE_NN_CALL(DropOut),
        {toprope::any(dst), toprope::any(src), toprope::any(mask), info.firstAxis, info.srcLastAxis, info.maskLastAxis},
        dropOutMode, keepProb);
}

template <class T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
          TopKMode topkMode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig>
void TopK(const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex, const LocalTensor<T>& src,
          const LocalTensor<int32_t>& srcIndex, const LocalTensor<bool>& finish, TOPROPE_TMP int32_t k,
          [[maybe_unused]] const TopkTiling& tiling, const TopKInfo& info, bool isLargest = true, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(TopK, T, Ordered, Basic);
    constexpr bool kSelects = config.algo == TopKAlgo::RADIX_SELECT;
    constexpr bool kIsSmall = topkMode == TopKMode::TOPK_NSMALL;
    static_assert(!kSelects || toprope::nn::kIsExtended, "TopK has RADIX_SELECT only on dav-3510");
    static_assert(kSelects || toprope::nn::takes<T>(toprope::nn::kFloats), "TopK's MERGE_SORT takes half and float");
    // Checked when the call runs, since generic code names this pair in branches that it never takes.
    if (kIsSmall && isHasfinish)
        toprope::abi::Composite({"TopK", site}).refuse("takes no finishLocal in TOPK_NSMALL mode");
    using Form = toprope::abi::Ranking::Form;
    toprope::abi::rank(
        TOPROPE_NN_CALL(TopK),
        {kIsSmall ? Form::SmallTopK : Form::TopK, info.outter, info.inner, info.n, k,
         config.order == TopKOrder::UNSET ? isLargest : config.order == TopKOrder::LARGEST, toprope::any(dstValue),
         toprope::any(dstIndex), toprope::any(src), toprope::nn::any_if(isInitIndex, srcIndex),
         toprope::nn::any_if(isHasfinish && !kSelects, finish), kSelects});
}

template <class T, bool isReuseSource = false, const SortConfig& config = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& src, TOPROPE_TMP uint32_t count, TOPROPE_SITE) {
    toprope::nn::sort(TOPROPE_NN_CALL(Sort), config, dst, {}, src, {}, count);
}

template <class T, bool isReuseSource = false, const SortConfig& config = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& dstIndex, const LocalTensor<T>& src,
          TOPROPE_TMP uint32_t count, TOPROPE_SITE) {
    toprope::nn::sort(TOPROPE_NN_CALL(Sort), config, dst, toprope::any(dstIndex), src, {}, count);
}

template <class T, class U, bool isReuseSource = false, const SortConfig& config = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<U>& dstIndex, const LocalTensor<T>& src,
          const LocalTensor<U>& srcIndex, TOPROPE_TMP uint32_t count, TOPROPE_SITE) {
    static_assert(std::is_integral_v<U> && sizeof(U) >= 4, "Sort takes indices of 32 or 64 bits");
    toprope::nn::sort(TOPROPE_NN_CALL(Sort), config, dst, toprope::any(dstIndex), src, toprope::any(srcIndex), count);
}
