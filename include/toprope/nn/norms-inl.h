// Normalisations. nn.h includes this twice: with sharedTmpBuffer, and without.

#define TOPROPE_NORM(form, ...)                                                                             \
    toprope::abi::Norm::Form::form, __VA_ARGS__, toprope::any(dst), toprope::any(src), toprope::any(gamma), \
        toprope::any(beta), static_cast<float>(epsilon), toprope::any(mean), toprope::any(variance)
#define TOPROPE_REQUIRE_WEIGHTS(name)                                             \
    TOPROPE_NN_REQUIRE(name, T, Reals, Basic);                                    \
    static_assert(std::is_same_v<U, T> || std::is_same_v<U, float>,               \
                  #name " takes gamma and beta as float, or as the data's type"); \
    static_assert(!config.isOnlyOutput, #name " takes only isOnlyOutput = false")

template <class T, bool isReuseSource = false>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               TOPROPE_TMP toprope::Exactly<T> epsilon, const LayerNormTiling& tiling, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(LayerNorm, T, Floats, Basic);
    toprope::abi::Norm record{TOPROPE_NORM(Layer, toprope::nn::norm_shape(tiling))};
    record.may_spend_source = isReuseSource;
    toprope::abi::norm(TOPROPE_NN_CALL(LayerNorm), record);
}

// The second output is the variance where `config` says so, and otherwise the reciprocal of the standard deviation.
template <class U, class T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& variance,
               const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               TOPROPE_TMP const LayerNormPara& para, const LayerNormSeparateTiling& tiling, TOPROPE_SITE) {
    TOPROPE_REQUIRE_WEIGHTS(LayerNorm);
    static_assert(config.isOutputRstd || toprope::nn::kIsExtended,
                  "this LayerNorm gives the variance only on dav-3510");
    // Earlier releases gave `para` only two fields, the second being the padded length.
    const bool is_complete = para.rLengthWithPadding != 0;
    toprope::abi::Norm record{
        TOPROPE_NORM(Layer, {para.aLength, is_complete ? para.rLengthWithPadding : para.rLength,
                             is_complete || tiling.rLength == 0 ? para.rLength : tiling.rLength})};
    if (config.isOutputRstd) {
        record.rstd = record.variance;
        record.variance = {};
    }
    if (config.isNoGamma) record.gamma = {};
    if (config.isNoBeta) record.beta = {};
    record.has_padded_weights = false;
    toprope::abi::norm(TOPROPE_NN_CALL(LayerNorm), record);
}

template <class U, class T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM>
void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,
               const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma,
               const LocalTensor<U>& beta, TOPROPE_TMP float epsilon, const NormalizePara& para, TOPROPE_SITE) {
    TOPROPE_REQUIRE_WEIGHTS(Normalize);
    static_assert(config.reducePattern == ReducePattern::AR, "Normalize takes only ReducePattern::AR");
    toprope::abi::Norm record{TOPROPE_NORM(Given, {para.aLength, para.rLengthWithPadding, para.rLength}),
                              toprope::any(rstd)};
    if (config.isNoGamma) record.gamma = {};
    if (config.isNoBeta) record.beta = {};
    record.has_padded_weights = false;
    toprope::abi::norm(TOPROPE_NN_CALL(Normalize), record);
}

// Documented by the reference's sample: the output that it calls rstd is the variance.
template <class T, bool isReuseSrc = false, bool isBasicBlock = false>
void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
              const LocalTensor<T>& src, const LocalTensor<T>& gx, const LocalTensor<T>& beta,
              const LocalTensor<T>& gamma, TOPROPE_TMP toprope::Exactly<T> alpha, toprope::Exactly<T> epsilon,
              const DeepNormTiling& tiling, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(DeepNorm, T, Floats, Basic);
    toprope::abi::Norm record{TOPROPE_NORM(Layer, toprope::nn::norm_shape(tiling))};
    record.residual = toprope::any(gx);
    record.alpha = static_cast<float>(alpha);
    record.may_spend_source = isReuseSrc;
    toprope::abi::norm(TOPROPE_NN_CALL(DeepNorm), record);
}

template <class T, bool isBasicBlock = false>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,
             TOPROPE_TMP toprope::Exactly<T> epsilon, const RmsNormTiling& tiling, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(RmsNorm, T, Floats, Basic);
    toprope::abi::norm(TOPROPE_NN_CALL(RmsNorm), {toprope::abi::Norm::Form::Rms,
                                                  toprope::nn::norm_shape(tiling),
                                                  toprope::any(dst),
                                                  toprope::any(src),
                                                  toprope::any(gamma),
                                                  {},
                                                  static_cast<float>(epsilon)});
}

template <class T, bool isReuseSource = false, bool isBasicBlock = false>
void BatchNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               TOPROPE_TMP toprope::Exactly<T> epsilon, const BatchNormTiling& tiling, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(BatchNorm, T, Floats, Basic);
    toprope::abi::norm(TOPROPE_NN_CALL(BatchNorm),
                       {TOPROPE_NORM(Batch, {tiling.originalBLength, tiling.meanVarSize, tiling.meanVarSize})});
}

template <class T, bool isReuseSource = false>
void GroupNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               TOPROPE_TMP toprope::Exactly<T> epsilon, const GroupNormTiling& tiling, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(GroupNorm, T, Floats, Full);
    toprope::abi::Norm record{TOPROPE_NORM(Group, {tiling.n * tiling.c, tiling.hwAlignSize, tiling.hw})};
    record.channels = tiling.c;
    record.groups = tiling.g;
    record.may_spend_source = isReuseSource;
    toprope::abi::norm(TOPROPE_NN_CALL(GroupNorm), record);
}

template <class T, bool isReuseSource = false>
void LayerNormGrad(const LocalTensor<T>& dx, const LocalTensor<T>& resForGamma, const LocalTensor<T>& dy,
                   const LocalTensor<T>& x, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
                   const LocalTensor<T>& gamma, TOPROPE_TMP toprope::Exactly<T> epsilon,
                   const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& format = {}, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(LayerNormGrad, T, Floats, Basic);
    if (format.dataFormat != DataFormat::ND)
        toprope::abi::Composite({"LayerNormGrad", site}).refuse("takes only DataFormat::ND");
    using toprope::any;
    toprope::abi::norm_grad(TOPROPE_NN_CALL(LayerNormGrad),
                            {toprope::nn::norm_shape(tiling), any(dx), any(resForGamma), any(dy), any(x), any(variance),
                             any(mean), any(gamma), static_cast<float>(epsilon), isReuseSource});
}

template <class T, bool isReuseSource = false>
void LayerNormGradBeta(const LocalTensor<T>& dgamma, const LocalTensor<T>& dbeta, const LocalTensor<T>& resForGamma,
                       const LocalTensor<T>& dy, TOPROPE_TMP const LayerNormGradBetaTiling& tiling, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(LayerNormGradBeta, T, Floats, Basic);
    using toprope::any;
    toprope::abi::norm_weight_grad(
        TOPROPE_NN_CALL(LayerNormGradBeta),
        {toprope::nn::norm_shape(tiling), any(dgamma), any(dbeta), any(resForGamma), any(dy), isReuseSource});
}

template <class T, class U, bool isReuseSource = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>
void WelfordUpdate(const LocalTensor<U>& mean, const LocalTensor<U>& variance, const LocalTensor<U>& inMean,
                   const LocalTensor<U>& inVariance, const LocalTensor<T>& x,
                   TOPROPE_TMP const WelfordUpdateParam& para, TOPROPE_SITE) {
    TOPROPE_NN_REQUIRE(WelfordUpdate, T, Reals, Basic);
    static_assert(std::is_same_v<U, float>, "WelfordUpdate keeps means and variances as float");
    using toprope::any;
    toprope::abi::welford_update(TOPROPE_NN_CALL(WelfordUpdate), {{para.rnLength, para.abLength, para.abComputeLength},
                                                                  {any(mean), any(variance)},
                                                                  {any(inMean), any(inVariance)},
                                                                  any(x),
                                                                  para.nRec,
                                                                  config.isInplace,
                                                                  isReuseSource});
}

#define TOPROPE_WELFORD_FINALIZE(counts)                                \
    static_assert(!config.isCorrection || toprope::nn::kIsExtended,     \
                  "WelfordFinalize has isCorrection only on dav-3510"); \
    using toprope::any;                                                 \
    toprope::abi::welford_finalize(TOPROPE_NN_CALL(WelfordFinalize),    \
                                   {{any(mean), any(variance)},         \
                                    {any(inMean), any(inVariance)},     \
                                    counts,                             \
                                    para.abLength,                      \
                                    para.rnLength,                      \
                                    para.headCount,                     \
                                    para.headCountLength,               \
                                    para.tailCount,                     \
                                    para.tailCountLength,               \
                                    para.abRec,                         \
                                    para.rRec,                          \
                                    config.isCorrection ? para.rRecWithCorrection : para.rRec})

template <bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>
void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,
                     const LocalTensor<float>& inMean, const LocalTensor<float>& inVariance,
                     TOPROPE_TMP const WelfordFinalizePara& para, TOPROPE_SITE) {
    TOPROPE_WELFORD_FINALIZE({});
}

template <bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>
void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,
                     const LocalTensor<float>& inMean, const LocalTensor<float>& inVariance,
                     const LocalTensor<int32_t>& counts, TOPROPE_TMP const WelfordFinalizePara& para, TOPROPE_SITE) {
    TOPROPE_WELFORD_FINALIZE(any(counts));
}

#undef TOPROPE_WELFORD_FINALIZE
#undef TOPROPE_REQUIRE_WEIGHTS
#undef TOPROPE_NORM
