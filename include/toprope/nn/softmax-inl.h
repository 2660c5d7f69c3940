// The softmax family. nn.h includes this twice: with sharedTmpBuffer, and without.
// The tensors' own types decide, so the first template argument `T` is only there to be named.
// Documented: in SoftMax and SoftmaxFlashV2, a shape in `config` overrides isBasicBlock.

#define TOPROPE_SOFTMAX(form, is_nz, config)                                                                     \
    toprope::abi::Softmax::Form::form, toprope::nn::softmax_shape(shape, config, src, tiling.srcM, tiling.srcK), \
        is_nz, toprope::any(dst), toprope::any(src)
#define TOPROPE_REQUIRE_STATE(name, calls)                          \
    TOPROPE_NN_REQUIRE(name, D, Floats, calls);                     \
    static_assert(std::is_same_v<S, D> || std::is_same_v<S, float>, \
                  #name " keeps sums and maxima as float, or as the data's type")

template <class T = void, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false,
          const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, class D, class S>
void SoftMax(const LocalTensor<D>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max, const LocalTensor<D>& src,
             TOPROPE_TMP const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, TOPROPE_SITE) {
    TOPROPE_REQUIRE_STATE(SoftMax, SoftmaxOnly);
    toprope::abi::Softmax record{TOPROPE_SOFTMAX(Plain, isDataFormatNZ, config),
                                 {toprope::any(sum), toprope::any(max)}};
    record.is_basic_block = isBasicBlock && config.oriSrcK == 0;
    toprope::abi::softmax(TOPROPE_NN_CALL(SoftMax), record);
}

template <class T, bool isReuseSource = false, bool isBasicBlock = false,
          const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, TOPROPE_TMP const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(SoftMax, T, Floats, SoftmaxOnly);
    toprope::abi::Softmax record{TOPROPE_SOFTMAX(Plain, false, config)};
    record.is_basic_block = isBasicBlock && config.oriSrcK == 0;
    toprope::abi::softmax(TOPROPE_NN_CALL(SoftMax), record);
}

template <class T, bool isReuseSource = false, bool isDataFormatNZ = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                const LocalTensor<T>& src, TOPROPE_TMP const LogSoftMaxTiling& tiling,
                const SoftMaxShapeInfo& shape = {}, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(LogSoftMax, T, Floats, Basic);
    toprope::abi::softmax(TOPROPE_NN_CALL(LogSoftMax),
                          {TOPROPE_SOFTMAX(Log, isDataFormatNZ, {}), {toprope::any(sum), toprope::any(max)}});
}

template <class T = void, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false,
          const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, class D, class S>
void SimpleSoftMax(const LocalTensor<D>& dst, const LocalTensor<S>& inSum, const LocalTensor<S>& inMax,
                   const LocalTensor<D>& src, TOPROPE_TMP const SoftMaxTiling& tiling,
                   const SoftMaxShapeInfo& shape = {}, TOPROPE_SITE) {
    TOPROPE_REQUIRE_STATE(SimpleSoftMax, SoftmaxOnly);
    toprope::abi::Softmax record{
        TOPROPE_SOFTMAX(Simple, isDataFormatNZ, config), {}, {toprope::any(inSum), toprope::any(inMax)}};
    record.is_basic_block = isBasicBlock;
    toprope::abi::softmax(TOPROPE_NN_CALL(SimpleSoftMax), record);
}

template <class T = void, bool isReuseSource = false, bool isBasicBlock = false, class D, class S>
void SoftmaxFlash(const LocalTensor<D>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,
                  const LocalTensor<D>& src, const LocalTensor<D>& expMax, const LocalTensor<S>& inSum,
                  const LocalTensor<S>& inMax, TOPROPE_TMP const SoftMaxTiling& tiling, bool isUpdate = false,
                  const SoftMaxShapeInfo& shape = {}, TOPROPE_SITE) {
    TOPROPE_REQUIRE_STATE(SoftmaxFlash, Basic);
    using toprope::nn::any_if;
    toprope::abi::Softmax record{TOPROPE_SOFTMAX(Flash, false, {}),
                                 {toprope::any(sum), toprope::any(max)},
                                 {any_if(isUpdate, inSum), any_if(isUpdate, inMax)},
                                 any_if(isUpdate, expMax)};
    record.is_basic_block = isBasicBlock;
    toprope::abi::softmax(TOPROPE_NN_CALL(SoftmaxFlash), record);
}

template <class T = void, bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false,
          bool isDataFormatNZ = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, class D, class S>
void SoftmaxFlashV2(const LocalTensor<D>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,
                    const LocalTensor<D>& src, const LocalTensor<D>& expMax, const LocalTensor<S>& inSum,
                    const LocalTensor<S>& inMax, TOPROPE_TMP const SoftMaxTiling& tiling,
                    const SoftMaxShapeInfo& shape = {}, TOPROPE_SITE) {
    TOPROPE_REQUIRE_STATE(SoftmaxFlashV2, SoftmaxOnly);
    using toprope::nn::any_if;
    toprope::abi::Softmax record{TOPROPE_SOFTMAX(FlashV2, isDataFormatNZ, config),
                                 {toprope::any(sum), toprope::any(max)},
                                 {any_if(isUpdate, inSum), any_if(isUpdate, inMax)},
                                 any_if(isUpdate, expMax)};
    record.is_basic_block = isBasicBlock && config.oriSrcK == 0;
    record.has_packed_state = !isDataFormatNZ && config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
    toprope::abi::softmax(TOPROPE_NN_CALL(SoftmaxFlashV2), record);
}

template <class T, bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false,
          bool isDataFormatNZ = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<T>& outReduceMax, const LocalTensor<T>& sum,
                    const LocalTensor<T>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<T>& inSum, const LocalTensor<T>& inMax, TOPROPE_TMP const SoftMaxTiling& tiling,
                    const SoftMaxShapeInfo& shape = {}, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(SoftmaxFlashV2 with outReduceMax, T, Floats, Full);
    // Documented: in the other mode the call does nothing.
    if (config.mode != SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC) return;
    using toprope::nn::any_if;
    toprope::abi::Softmax record{TOPROPE_SOFTMAX(FlashV2, false, config),
                                 {toprope::any(sum), toprope::any(max)},
                                 {any_if(isUpdate, inSum), any_if(isUpdate, inMax)},
                                 any_if(isUpdate, expMax)};
    record.own_max = any_if(isUpdate, outReduceMax);
    record.is_basic_block = isBasicBlock && config.oriSrcK == 0;
    record.has_packed_state = true;
    toprope::abi::softmax(TOPROPE_NN_CALL(SoftmaxFlashV2), record);
}

template <class T, class U, bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false,
          bool isDataFormatNZ = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftmaxFlashV3(const LocalTensor<T>& dst, const LocalTensor<U>& mean, const LocalTensor<U>& sum,
                    const LocalTensor<U>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<U>& inMean, const LocalTensor<U>& inSum, const LocalTensor<U>& inMax,
                    TOPROPE_TMP const SoftMaxTiling& tiling, const SoftMaxParams& shape, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(SoftmaxFlashV3, T, Half, Full);
    static_assert(std::is_same_v<U, float>, "SoftmaxFlashV3 keeps means, sums and maxima as float");
    using toprope::nn::any_if;
    toprope::abi::Softmax record{TOPROPE_SOFTMAX(FlashV3, false, config),
                                 {toprope::any(sum), toprope::any(max), toprope::any(mean)},
                                 {any_if(isUpdate, inSum), any_if(isUpdate, inMax), any_if(isUpdate, inMean)},
                                 any_if(isUpdate, expMax)};
    record.loop = shape.loopCnt;
    record.mean_parts = shape.splitMeanCnt;
    record.alpha = shape.alpha;
    toprope::abi::softmax(TOPROPE_NN_CALL(SoftmaxFlashV3), record);
}

template <class T, bool isReuseSource = false, bool isDataFormatNZ = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                 TOPROPE_TMP const SoftMaxTiling& tiling, bool isFront = false, const SoftMaxShapeInfo& shape = {},
                 TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(SoftmaxGrad, T, Floats, SoftmaxOnly);
    toprope::abi::Softmax record{TOPROPE_SOFTMAX(Grad, isDataFormatNZ, {})};
    record.grad = toprope::any(grad);
    if (isFront) record.form = toprope::abi::Softmax::Form::GradFront;
    toprope::abi::softmax(TOPROPE_NN_CALL(SoftmaxGrad), record);
}

template <class T, bool isBasicBlock = false, bool isDataFormatNZ = false>
void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                      TOPROPE_TMP const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(SoftmaxGradFront, T, Floats, SoftmaxOnly);
    toprope::abi::Softmax record{TOPROPE_SOFTMAX(GradFront, isDataFormatNZ, {})};
    record.grad = toprope::any(grad);
    record.is_basic_block = isBasicBlock;
    toprope::abi::softmax(TOPROPE_NN_CALL(SoftmaxGradFront), record);
}

#undef TOPROPE_REQUIRE_STATE
#undef TOPROPE_SOFTMAX
