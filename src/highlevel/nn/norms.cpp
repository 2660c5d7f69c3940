// Normalisations, their gradients, and Welford's running moments.
#include "highlevel/nn/work.h"

namespace toprope::library::nn {
namespace {

using abi::Combine;

float per(uint64_t count) { return 1.0F / static_cast<float>(count); }

Rows row_means(Work& work, const Rows& values, uint32_t width) {
    const Rows sums = work.reduce_rows(Combine::Sum, values.columns(0, width));
    work.update(Op::Muls, sums, per(width));
    return sums;
}

// Rsqrt is only an estimate on the chip, so this divides.
Rows reciprocal_deviation(Work& work, const Rows& variance, float epsilon) {
    const Rows deviation = work.result(Op::Adds, variance, epsilon);
    work.update(Op::Sqrt, deviation);
    const Rows result = work.make_like(variance);
    work.fill(result, to_bits(1.0F));
    work.update(Op::Div, result, deviation);
    return result;
}

// Returns `x` less its mean, and gives that mean and the variance. `average` says over what they are taken.
template <class Average>
Rows centre(Work& work, const Rows& x, const Average& average, Rows& mean, Rows& variance) {
    mean = average(x);
    const Rows centred = work.result(Op::Sub, x, mean);
    variance = average(work.result(Op::Mul, centred, centred));
    return centred;
}

void normalise_rows(Work& work, const abi::Norm& record, const Rows& dst, const Rows& src) {
    const abi::RowShape& shape = record.shape;
    const Use moments = record.form == abi::Norm::Form::Given ? Use::Read : Use::Write;
    const Rows means = work.per_row(record.mean, moments, "mean", shape.count);
    const Rows variances = work.per_row(record.variance, moments, "variance", shape.count);
    const Rows rstds = work.per_row(record.rstd, Use::Write, "rstd", shape.count);
    const Rows residual = work.matrix(record.residual, Use::Read, "gx", shape);
    const uint32_t weighted = record.has_padded_weights ? shape.pitch : shape.width;
    const Rows gamma = work.load(work.claim(record.gamma, Use::Read, "gamma", weighted));
    const Rows beta = work.load(work.claim(record.beta, Use::Read, "beta", weighted));
    const auto average = [&](const Rows& values) { return row_means(work, values, shape.width); };
    work.in_batches(shape.count, shape.pitch, [&](uint32_t first, uint32_t taken) {
        Rows x = work.load(src.rows(first, taken));
        if (residual) {
            x = work.result(Op::Muls, x, record.alpha);
            work.update(Op::Add, x, work.load(residual.rows(first, taken)));
        }
        Rows y;
        Rows variance;
        if (record.form == abi::Norm::Form::Rms) {
            y = work.result(Op::Mul, x, x);
            variance = average(y);
        } else if (record.form == abi::Norm::Form::Given) {
            x = y = work.result(Op::Sub, x, work.load_column(means.rows(first, taken)));
            variance = work.load_column(variances.rows(first, taken));
        } else {
            Rows mean;
            x = y = centre(work, x, average, mean, variance);
            work.store_column(means.rows(first, taken), mean);
            work.store_column(variances.rows(first, taken), variance);
        }
        const Rows rstd = reciprocal_deviation(work, variance, record.epsilon);
        work.store_column(rstds.rows(first, taken), rstd);
        work.apply(Op::Mul, y, x, rstd);
        if (gamma) work.update(Op::Mul, y.columns(0, weighted), gamma);
        if (beta) work.update(Op::Add, y.columns(0, weighted), beta);
        work.store(dst.rows(first, taken), y);
    });
}

// Documented: gamma and beta have one value for each row, although the moments have one for each column.
void normalise_batch(Work& work, const abi::Norm& record, const Rows& dst, const Rows& src) {
    if (src.count == 0) work.refuse("is given an originalBLength of 0", kTilingRemedy);
    const Rows means = work.claim(record.mean, Use::Write, "mean", src.width);
    const Rows variances = work.claim(record.variance, Use::Write, "variance", src.width);
    const Rows gamma = work.load_column(work.per_row(record.gamma, Use::Read, "gamma", src.count));
    const Rows beta = work.load_column(work.per_row(record.beta, Use::Read, "beta", src.count));
    const auto average = [&](const Rows& values) {
        return work.result(Op::Muls, work.reduce_columns(Op::Add, values), per(src.count));
    };
    const uint32_t block = block_of(src.type);
    work.in_batches(src.width / block, src.count * block, [&](uint32_t first, uint32_t taken) {
        const auto part = [&](const Rows& all) { return all.columns(first * block, taken * block); };
        Rows mean;
        Rows variance;
        const Rows y = centre(work, work.load(part(src)), average, mean, variance);
        work.update(Op::Mul, y, reciprocal_deviation(work, variance, record.epsilon));
        work.update(Op::Mul, y, gamma);
        work.update(Op::Add, y, beta);
        work.store(part(means), mean);
        work.store(part(variances), variance);
        work.store(part(dst), y);
    });
}

void normalise_groups(Work& work, const abi::Norm& record, const Rows& dst, const Rows& src) {
    work.require(record.groups != 0 && record.channels != 0 && record.channels % record.groups == 0,
                 "cannot split {} channels into {} groups", record.channels, record.groups);
    const uint32_t depth = record.channels / record.groups;
    const uint32_t count = src.count / depth;
    const Rows means = work.per_row(record.mean, Use::Write, "mean", count);
    const Rows variances = work.per_row(record.variance, Use::Write, "variance", count);
    const Rows gamma = work.per_row(record.gamma, Use::Read, "gamma", record.channels);
    const Rows beta = work.per_row(record.beta, Use::Read, "beta", record.channels);
    const auto average = [&](const Rows& values) {
        const Rows sums = work.reduce_packed(Combine::Sum, values.columns(0, record.shape.width));
        return work.result(Op::Muls, work.reduce_rows(Combine::Sum, sums), per(uint64_t{depth} * record.shape.width));
    };
    for (uint32_t group = 0; group < count; ++group) {
        const Scope temporaries(work.call());
        const uint32_t channel = group % record.groups * depth;
        Rows mean;
        Rows variance;
        const Rows y = centre(work, work.load(src.rows(group * depth, depth)), average, mean, variance);
        work.update(Op::Mul, y, reciprocal_deviation(work, variance, record.epsilon));
        work.update(Op::Mul, y, work.load_column(gamma.rows(channel, depth)));
        work.update(Op::Add, y, work.load_column(beta.rows(channel, depth)));
        work.store_column(means.rows(group, 1), mean);
        work.store_column(variances.rows(group, 1), variance);
        work.store(dst.rows(group * depth, depth), y);
    }
}

void keep_results_apart(const CallMemory& memory, const abi::Norm& record) {
    using enum abi::Norm::Form;
    if (record.form == Batch || record.form == Group) return;
    if (record.form == Rms) return memory.keep_apart(InPlace::Harmful, "dst", "gamma");
    if (record.residual || !record.has_padded_weights) {
        const InPlace in_place = memory.works_in_registers() ? InPlace::Survived : InPlace::Harmful;
        if (!record.may_spend_source) memory.keep_apart(in_place, "dst", "src");
        return;
    }
    // The LayerNorm of [B, S, H] allows only that pair.
    for (const char* result : {"mean", "variance"}) memory.keep_apart(InPlace::Harmful, result);
    for (const char* source : {"gamma", "beta"}) memory.keep_apart(InPlace::Harmful, "dst", source);
}

// Documented: a row is never split, and the arithmetic is in float.
Temporaries row_of_floats(const abi::RowShape& shape) {
    return {shape.count == 0 ? 0 : uint64_t{shape.width} * sizeof(float)};
}

Temporaries temporaries_of(const abi::Norm& record) {
    using enum abi::Norm::Form;
    return record.form == Layer || record.form == Rms ? row_of_floats(record.shape) : Temporaries{abi::kBlockBytes};
}

// Documented: isReuseSource takes effect on float only.
void spend_floats(const Work& work, bool is_allowed, const Rows& source) {
    if (is_allowed && source.type == Type::F32) work.spend_source(source);
}

// How many values lie behind each running mean.
Rows welford_counts(Work& work, const abi::WelfordFinalize& record) {
    if (record.counts) return work.load(work.claim(record.counts, Use::Read, "counts", record.length));
    const Rows counts = work.make(1, record.length);
    if (record.tail_length == 0) {
        work.fill(counts, to_bits(static_cast<float>(record.steps)));
        return counts;
    }
    work.require(uint64_t{record.head_length} + record.tail_length == record.length,
                 "is given a headCountLength of {} and a tailCountLength of {}, which must add up to abLength, {}",
                 record.head_length, record.tail_length, record.length);
    work.fill(counts, to_bits(static_cast<float>(record.tail_count)));
    work.fill(counts.columns(0, record.head_length), to_bits(static_cast<float>(record.head_count)));
    return counts;
}

}  // namespace
}  // namespace toprope::library::nn

namespace toprope::abi {

using namespace library;
using namespace library::nn;

void norm(const HighLevelCall& call, const Norm& record) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    work.check_shape(record.shape, record.src.type, kTilingRemedy);
    const Rows dst = work.matrix(record.dst, Use::Write, "dst", record.shape);
    const Rows src = work.matrix(record.src, Use::Read, "src", record.shape);
    switch (record.form) {
        case Norm::Form::Batch: normalise_batch(work, record, dst, src); break;
        case Norm::Form::Group: normalise_groups(work, record, dst, src); break;
        default: normalise_rows(work, record, dst, src);
    }
    if (work.memory().is_watched()) keep_results_apart(work.memory(), record);
    work.memory().take_temporaries(temporaries_of(record));
    spend_floats(work, record.may_spend_source, src);
}

// With g = dy * gamma and n the normalised x, the documented formula is rstd * (g - mean(g) - (n - mean(n)) * mean(g *
// n)).
void norm_grad(const HighLevelCall& call, const NormGrad& record) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    const RowShape& shape = record.shape;
    work.check_shape(shape, record.x.type, kTilingRemedy);
    const Rows dx = work.matrix(record.dx, Use::Write, "outputPdX", shape);
    const Rows normalised = work.matrix(record.normalised, Use::Write, "resForGamma", shape);
    const Rows dy = work.matrix(record.dy, Use::Read, "inputDy", shape);
    const Rows x = work.matrix(record.x, Use::Read, "inputX", shape);
    const Rows variance = work.per_row(record.variance, Use::Read, "inputVariance", shape.count);
    const Rows mean = work.per_row(record.mean, Use::Read, "inputMean", shape.count);
    const Rows gamma = work.load(work.claim(record.gamma, Use::Read, "inputGamma", shape.pitch));
    work.in_batches(shape.count, shape.pitch, [&](uint32_t first, uint32_t taken) {
        const auto part = [&](const Rows& all) { return all.rows(first, taken); };
        const Rows rstd = reciprocal_deviation(work, work.load_column(part(variance)), record.epsilon);
        const Rows n = work.result(Op::Sub, work.load(part(x)), work.load_column(part(mean)));
        work.update(Op::Mul, n, rstd);
        const Rows g = work.result(Op::Mul, work.load(part(dy)), gamma);
        work.store(part(normalised), n);
        const Rows correlation = row_means(work, work.result(Op::Mul, g, n), shape.width);
        work.update(Op::Sub, g, row_means(work, g, shape.width));
        work.update(Op::Sub, n, row_means(work, n, shape.width));
        work.update(Op::Mul, n, correlation);
        work.update(Op::Sub, g, n);
        work.update(Op::Mul, g, rstd);
        work.store(part(dx), g);
    });
    work.memory().take_temporaries(row_of_floats(shape));
    spend_floats(work, record.may_spend_x, x);
}

void norm_weight_grad(const HighLevelCall& call, const NormWeightGrad& record) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    const RowShape& shape = record.shape;
    work.check_shape(shape, record.dy.type, kTilingRemedy);
    const Rows dgamma = work.claim(record.dgamma, Use::Write, "outputPdGamma", shape.pitch);
    const Rows dbeta = work.claim(record.dbeta, Use::Write, "outputPdBeta", shape.pitch);
    const Rows normalised = work.matrix(record.normalised, Use::Read, "resForGamma", shape);
    const Rows dy = work.matrix(record.dy, Use::Read, "inputDy", shape);
    const Rows totals = work.make(2, shape.pitch);
    work.fill(totals, 0);
    work.in_batches(shape.count, shape.pitch, [&](uint32_t first, uint32_t taken) {
        const Rows upstream = work.load(dy.rows(first, taken));
        const Rows product = work.result(Op::Mul, upstream, work.load(normalised.rows(first, taken)));
        work.update(Op::Add, totals.rows(0, 1), work.reduce_columns(Op::Add, product));
        work.update(Op::Add, totals.rows(1, 1), work.reduce_columns(Op::Add, upstream));
    });
    work.store(dgamma, totals.rows(0, 1));
    work.store(dbeta, totals.rows(1, 1));
    work.memory().take_temporaries(row_of_floats(shape));
    spend_floats(work, record.may_spend_dy, dy);
}

void welford_update(const HighLevelCall& call, const WelfordUpdate& record) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    const RowShape& shape = record.shape;
    work.require(shape.count == 1, "is given an rnLength of {}, and takes only 1", shape.count);
    work.check_shape(shape, record.x.type, "abComputeLength must be more than 0");
    const uint32_t length = record.keeps_rest ? shape.pitch : shape.width;
    const Rows mean = work.claim(record.out.mean, Use::Write, "outputMean", length);
    const Rows variance = work.claim(record.out.variance, Use::Write, "outputVariance", length);
    const Rows old_mean = work.claim(record.in.mean, Use::Read, "inputMean", length);
    const Rows old_variance = work.claim(record.in.variance, Use::Read, "inputVariance", length);
    const Rows given = work.claim(record.x, Use::Read, "inputX", shape.width);
    const Rows x = work.load(given);
    const Rows before = work.result(Op::Sub, x, old_mean);
    const Rows step = work.result(Op::Muls, before, record.weight);
    work.apply(Op::Add, mean.columns(0, x.width), old_mean, step);
    work.apply(Op::Sub, step, x, mean);
    work.update(Op::Mul, step, before);
    work.apply(Op::Add, variance.columns(0, x.width), old_variance, step);
    work.move(mean.columns(x.width, length - x.width), old_mean.columns(x.width, length - x.width));
    work.move(variance.columns(x.width, length - x.width), old_variance.columns(x.width, length - x.width));
    work.memory().keep_apart(InPlace::Survived);
    // With isReuseSource, the source may be all the room that it needs.
    work.memory().take_temporaries(Temporaries::one_repeat_of(record.may_spend_x ? 0 : x.bytes()));
    // Documented: Ascend310P ignores it.
    if (record.may_spend_x && machine::client::this_core(call.site).architecture->row_calls != RowCalls::Basic)
        spend_floats(work, true, given);
}

void welford_finalize(const HighLevelCall& call, const WelfordFinalize& record) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    work.check_shape({1, record.length, record.length}, Type::F32, "abLength must be more than 0");
    const Rows means = work.claim(record.in.mean, Use::Read, "inputMean", record.length);
    const Rows squares = work.claim(record.in.variance, Use::Read, "inputVariance", record.length);
    const Rows counts = welford_counts(work, record);
    const bool is_even = !record.counts && record.tail_length == 0;
    const Rows mean = work.reduce_rows(Combine::Sum, is_even ? means : work.result(Op::Mul, means, counts));
    work.update(Op::Muls, mean, is_even ? record.per_length : record.per_total);
    const Rows terms = work.result(Op::Sub, means, mean);
    work.update(Op::Mul, terms, terms);
    work.update(Op::Mul, terms, counts);
    work.update(Op::Add, terms, squares);
    const Rows variance = work.result(Op::Muls, work.reduce_rows(Combine::Sum, terms), record.variance_scale);
    work.store(work.claim(record.out.mean, Use::Write, "outputMean", 1), mean);
    work.store(work.claim(record.out.variance, Use::Write, "outputVariance", 1), variance);
    work.memory().keep_apart(work.memory().works_in_registers() ? InPlace::Survived : InPlace::Harmful);
    work.memory().take_temporaries(Temporaries::one_repeat_of(means.bytes()));
}

}  // namespace toprope::abi
