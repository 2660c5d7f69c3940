// The high-level calls that are a formula on floats. The fitted coefficients minimise the relative error over the
// range that the formula gives them.
#include <cfloat>
#include <cmath>
#include <numbers>

#include "highlevel/math/elementwise_memory.h"
#include "highlevel/math/lanes.h"

namespace toprope::library::math {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;
constexpr float kLn2 = std::numbers::ln2_v<float>;
constexpr float kInfinity = INFINITY;

Lanes floor(Lanes a) { return whole(std::move(a), Rounding::Floor); }
Lanes nearest(Lanes a) { return whole(std::move(a), Rounding::Even); }
Lanes truncated(Lanes a) { return whole(std::move(a), Rounding::Trunc); }
Lanes or_zero_if_nan(const Lanes& a) { return select(equal(a, a), a, 0); }

// Zero for an even whole number, and one for an odd one.
Lanes parity(const Lanes& n) { return n - floor(n * 0.5F) * 2; }

// Rounding.

Lanes Floor(const Inputs& in) { return floor(in.x); }
Lanes Ceil(const Inputs& in) { return whole(in.x, Rounding::Ceil); }
Lanes Round(const Inputs& in) { return nearest(in.x); }
Lanes Trunc(const Inputs& in) { return truncated(in.x); }
Lanes Frac(const Inputs& in) { return in.x - truncated(in.x); }
Lanes ClampMax(const Inputs& in) { return min(in.x, in.parameter); }
Lanes ClampMin(const Inputs& in) { return max(in.x, in.parameter); }

// Assumed: a NaN has the sign 0.
Lanes Sign(const Inputs& in) { return select(abs(in.x) > 0, with_sign_of(in.x, in.x.evaluator().constant(1)), 0); }

// Arithmetic.

Lanes Axpy(const Inputs& in) { return in.x * in.parameter + in.y; }

Lanes Fma(const Inputs& in) {
    const Pair product = exact_product(in.x, in.y);
    const Pair sum = exact_sum(product.high, in.z);
    const Lanes result = sum.high + (sum.low + product.low);
    return finish_rare(result, (abs(product.high) > 0x1p-100F) & (abs(result) < kInfinity), in,
                       [](const Rare& lane) { return std::fma(lane.x, lane.y, lane.z); });
}

// The rounded quotient is right or one too large, and either remainder is exact.
Lanes Fmod(const Inputs& in) {
    const Lanes a = abs(in.x);
    const Lanes b = abs(in.y);
    const Lanes quotient = truncated(a / b);
    const Pair product = exact_product(quotient, b);
    const Lanes rest = a - product.high - product.low;
    const Choice ordinary = (quotient < 0x1p22F) & (b > 0x1p-60F) & (b < 0x1p60F);
    return finish_rare(with_sign_of(in.x, abs(select(rest < 0, rest + b, rest))), ordinary, in,
                       [](const Rare& lane) { return std::fmod(lane.x, lane.y); });
}

// Documented: an infinity wins over a NaN.
Lanes Hypot(const Inputs& in) {
    const Lanes a = abs(in.x);
    const Lanes b = abs(in.y);
    const Lanes larger = max(a, b);
    const Lanes ratio = or_zero_if_nan(min(a, b) / larger);
    return select(equal(a, kInfinity) | equal(b, kInfinity), a.evaluator().constant(kInfinity),
                  larger * sqrt(ratio * ratio + 1));
}

// Exponentials and logarithms.

Lanes log1p(const Lanes& x) {
    const Lanes sum = x + 1;
    return log(sum) + or_zero_if_nan((x - (sum - 1)) / sum);
}

// For a positive normal number: `fraction` * 2^`exponent`, with the fraction between 0.707 and 1.414.
struct Binade {
    Lanes fraction;
    Lanes exponent;
};

Binade binade_of(const Lanes& a) {
    constexpr int32_t kRootOfHalf = 0x3F3504F3;
    constexpr int kFractionBits = FLT_MANT_DIG - 1;
    ChunkEvaluator& evaluator = a.evaluator();
    Lanes shifted = evaluator.apply(VectorOp::Adds, Type::I32, a, {}, to_bits(-kRootOfHalf));
    const Lanes exponent = evaluator.apply(VectorOp::ShiftRight, Type::I32, std::move(shifted), {}, kFractionBits);
    return {evaluator.apply(VectorOp::Sub, Type::I32, a,
                            evaluator.apply(VectorOp::ShiftLeft, Type::U32, exponent, {}, kFractionBits)),
            evaluator.convert(exponent, Type::I32, Type::F32, Rounding::None)};
}

Choice is_positive_normal(const Lanes& a) { return equal(min(max(a, FLT_MIN), FLT_MAX), a); }

Lanes Log(const Inputs& in) { return log(in.x); }
Lanes Log10(const Inputs& in) { return log(in.x) / in.x.evaluator().constant(std::numbers::ln10_v<float>); }

// Exact for a power of two.
Lanes Log2(const Inputs& in) {
    const Binade parts = binade_of(in.x);
    return finish_rare(log(parts.fraction) * std::numbers::log2e_v<float> + parts.exponent, is_positive_normal(in.x),
                       in, [](const Rare& lane) { return std::log2(lane.x); });
}

// Documented: the series, to the power that the parameter gives, covers only the fraction.
Lanes Exp(const Inputs& in) {
    if (in.parameter == 0) return exp(in.x);
    const Lanes x = min(max(in.x, -128), 128);
    const Lanes integer = floor(x);
    const Lanes fraction = x - integer;
    Lanes series = x.evaluator().constant(1);
    for (auto term = static_cast<int>(in.parameter); term > 0; --term) {
        series = std::move(series) * fraction * (1.0F / static_cast<float>(term)) + 1;
    }
    return exp(integer) * std::move(series);
}

// With s = (m - 1) / (m + 1), log(m) = 2s + 2s^3/3 + ..., of which only the first term needs more than a float.
Pair precise_log(const Lanes& a) {
    constexpr float kLn2High = 0x1.62e4p-1F;  // short enough for exact products with an exponent
    constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
    const Binade parts = binade_of(a);
    const Lanes above = parts.fraction - 1;
    const Lanes below = parts.fraction + 1;
    const Lanes s = above / below;
    const Pair product = exact_product(s, above);
    const Lanes s_low = (above - s * 2 - product.high - product.low) / below;
    const Lanes square = s * s;
    const Lanes tail = s * square * polynomial(square, {2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9, 2.0F / 11});
    const Pair head = exact_sum(parts.exponent * kLn2High, s * 2);
    return exact_sum(head.high, s_low * (square * 2 + 2) + parts.exponent * kLn2Low + head.low + tail);
}

Lanes Power(const Inputs& in) {
    const Lanes a = abs(in.x);
    const Pair logarithm = precise_log(a);
    const Pair product = exact_product(logarithm.high, in.y);
    const Lanes head = exp(product.high);
    const Lanes magnitude = head + head * (product.low + logarithm.low * in.y);
    const Lanes sign_if_negative = select(equal(truncated(in.y), in.y), parity(in.y) * -2 + 1, NAN);
    const Lanes signed_result = select(in.x < 0, magnitude * sign_if_negative, magnitude);
    // A square is the commonest power, and users expect it to be exact.
    Lanes result = select(equal(in.y, 2), in.x * in.x, signed_result);
    const Choice ordinary = is_positive_normal(a) & (abs(product.high) < 87) & (abs(in.y) < 0x1p100F);
    return finish_rare(std::move(result), ordinary, in, [](const Rare& lane) { return std::pow(lane.x, lane.y); });
}

// Circular functions.

// x = quadrant * pi/2 + r. The pieces of pi/2 have eight bits each, so that their products are exact.
struct Angle {
    Lanes quadrant;
    Lanes sine;  // of r
    Lanes cosine;
};

Angle angle_near(Lanes quadrant, const Lanes& r) {
    const Lanes z = r * r;
    return {std::move(quadrant), r + r * z * polynomial(z, {-1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880}),
            polynomial(z, {1, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800})};
}

Angle angle_of(const Lanes& x) {
    const Lanes quadrant = nearest(x * (2 / kPi));
    Lanes r = x;
    for (const float piece : {0x1.92p0F, 0x1.fcp-12F, -0x1.58p-21F, 0x1.1p-30F, 0x1.68p-39F, 0x1.84698ap-48F}) {
        r = std::move(r) - quadrant * piece;
    }
    return angle_near(quadrant, r);
}

Angle angle_of_pi_times(const Lanes& x) {
    const Lanes quadrant = nearest(x * 2);
    return angle_near(quadrant, (x - quadrant * 0.5F) * kPi);
}

Lanes sine_in(const Lanes& quadrant, const Angle& angle) {
    return select(parity(quadrant) > 0, angle.cosine, angle.sine) * (parity(floor(quadrant * 0.5F)) * -2 + 1);
}

Lanes tangent(const Angle& angle) {
    return select(parity(angle.quadrant) > 0, -(angle.cosine / angle.sine), angle.sine / angle.cosine);
}

// A zero is left to the host too, which keeps its sign.
Lanes within_reach(Lanes result, const Inputs& in, double (*exact)(const Rare&)) {
    const Lanes a = abs(in.x);
    return finish_rare(std::move(result), equal(min(max(a, FLT_TRUE_MIN), 65536), a), in, exact);
}

Lanes Sin(const Inputs& in) {
    const Angle angle = angle_of(in.x);
    return within_reach(sine_in(angle.quadrant, angle), in, [](const Rare& lane) { return std::sin(lane.x); });
}

Lanes Cos(const Inputs& in) {
    const Angle angle = angle_of(in.x);
    return within_reach(sine_in(angle.quadrant + 1, angle), in, [](const Rare& lane) { return std::cos(lane.x); });
}

Lanes Tan(const Inputs& in) {
    return within_reach(tangent(angle_of(in.x)), in, [](const Rare& lane) { return std::tan(lane.x); });
}

// The angle of a point in the first quadrant.
Lanes angle_to(const Lanes& across, const Lanes& up) {
    const Lanes t = min(across, up) / max(across, up);
    const Lanes z = t * t;
    const Lanes angle = t + t * z *
                                polynomial(z, {-0.333331525F, 0.199937731F, -0.142110541F, 0.106659971F, -0.0755219758F,
                                               0.043211665F, -0.016367808F, 0.00292066205F});
    return select(across < up, kPi / 2 - angle, angle);
}

Lanes other_leg(const Lanes& x) { return sqrt((1 - x) * (x + 1)); }

Lanes Atan(const Inputs& in) { return with_sign_of(in.x, angle_to(in.x.evaluator().constant(1), abs(in.x))); }
Lanes Asin(const Inputs& in) { return with_sign_of(in.x, angle_to(other_leg(in.x), abs(in.x))); }

Lanes Acos(const Inputs& in) {
    const Lanes angle = angle_to(abs(in.x), other_leg(in.x));
    return select(in.x < 0, kPi - angle, angle);
}

// Hyperbolic functions.

// e^a / 2, which is finite for a little longer than e^a.
Lanes half_exp(const Lanes& a) {
    const Lanes root = exp(a * 0.5F);
    return select(a < 88, exp(a) * 0.5F, root * 0.5F * root);
}

Lanes Sinh(const Inputs& in) {
    const Lanes a = abs(in.x);
    const Lanes z = a * a;
    const Lanes rising = half_exp(a);
    const Lanes series = a + a * z * polynomial(z, {1.0F / 6, 1.0F / 120, 1.0F / 5040, 1.0F / 362880, 1.0F / 39916800});
    return with_sign_of(in.x, select(a < 1, series, rising - 0.25F / rising));
}

Lanes Cosh(const Inputs& in) {
    const Lanes rising = half_exp(abs(in.x));
    return rising + 0.25F / rising;
}

// x * P(x^2) / Q(x^2). Past `reach`, where the function is within rounding of 1, this grows with x and is clipped.
Lanes saturating(const Lanes& x, float reach, std::initializer_list<float> p, std::initializer_list<float> q) {
    const Lanes z = min(x * x, reach);
    return max(min(polynomial(z, p) / polynomial(z, q) * x, 1), -1);
}

Lanes Tanh(const Inputs& in) {
    return saturating(in.x, 82, {1, 0.133803949F, 0.00349473092F, 2.05907963e-05F, 1.33215678e-08F},
                      {1, 0.467137158F, 0.0258739963F, 0.000328405149F, 7.76465072e-07F});
}

// Past this, the 1 under the root is lost in rounding.
constexpr float kFarFromOne = 8192;

Lanes Asinh(const Inputs& in) {
    const Lanes a = abs(in.x);
    const Lanes z = a * a;
    return with_sign_of(in.x, select(a < kFarFromOne, log1p(a + z / (sqrt(z + 1) + 1)), log(a) + kLn2));
}

Lanes Acosh(const Inputs& in) {
    const Lanes excess = in.x - 1;
    return select(in.x < kFarFromOne, log1p(excess + sqrt(excess) * sqrt(in.x + 1)), log(in.x) + kLn2);
}

Lanes Atanh(const Inputs& in) {
    const Lanes a = abs(in.x);
    return with_sign_of(in.x, log1p(a * 2 / (1 - a)) * 0.5F);
}

// The error and gamma functions.

Lanes Erf(const Inputs& in) {
    return saturating(in.x, 15.5F,
                      {1.12837911F, 0.191050187F, 0.0528197624F, 0.00378951011F, 0.00028476186F, 2.03632226e-06F},
                      {1, 0.502646506F, 0.114362404F, 0.0150174191F, 0.00116711645F, 3.79433004e-05F});
}

// The square of `head` is exact, so that rounding in the exponent is not magnified.
Lanes Erfc(const Inputs& in) {
    const Lanes a = min(abs(in.x), 11);
    const Lanes head = truncated(a * 256) * (1.0F / 256);
    const Lanes scaled = polynomial(a, {1, 1.23645627F, 0.729454279F, 0.228151664F, 0.0325546972F}) /
                         polynomial(a, {1, 2.36483598F, 2.39787817F, 1.32133651F, 0.40441522F, 0.0577009842F});
    const Lanes tail = scaled * exp((head - a) * (head + a)) * exp(-(head * head));
    return select(in.x < 0, 2 - tail, tail);
}

// From here on the asymptotic series are accurate. Smaller arguments go by recurrence to a fit around the zero.
constexpr int kAsymptotic = 8;

Lanes positive_lgamma(const Lanes& a) {
    const Lanes n = nearest(a);
    const Lanes t = a - n;
    Lanes product = a.evaluator().constant(1);
    for (int k = 2; k < kAsymptotic; ++k) {
        product = std::move(product) * select(n > static_cast<float>(k), t + static_cast<float>(k), 1);
    }
    const Lanes around_two =
        t * polynomial(t, {0.422784328F, 0.322467029F, -0.06735228F, 0.0205807351F, -0.00738615869F, 0.00289173261F,
                           -0.00118595932F, 0.000501516799F, -0.000253618666F, 0.000122363897F});
    const Lanes logarithm = log(a);
    const Lanes small = around_two + select(n < 2, -log1p(t), log(product)) - select(n < 1, logarithm, 0);
    const Lanes inverse = 1 / a;
    const Lanes series = inverse * polynomial(inverse * inverse, {1.0F / 12, -1.0F / 360, 1.0F / 1260}) + 0.418938533F;
    return select(a < kAsymptotic, small, (a - 0.5F) * (logarithm - 1) + series);
}

Lanes Lgamma(const Inputs& in) {
    const Lanes a = abs(in.x);
    const Lanes direct = positive_lgamma(a);
    const Angle angle = angle_of_pi_times(a);
    const Lanes reflected = -(log(abs(sine_in(angle.quadrant, angle)) * (1 / kPi)) + (log(a) + direct));
    return select(in.x < 0, select(floor(a) < a, reflected, kInfinity), direct);
}

Lanes positive_digamma(const Lanes& a) {
    const Lanes n = floor(a);
    const Lanes f = a - n;
    const Lanes inverse = 1 / a;
    Lanes sum = (f - 0x1.d8b618p-2F - 1.24381500e-08F) *
                polynomial(f, {1.25038016F, 1.13114727F, 0.210755557F, 0.00250988849F}) /
                polynomial(f, {1, 1.58818948F, 0.652364433F, 0.0636202171F});
    sum = std::move(sum) - select(n < 1, inverse, 0);
    for (int k = 1; k < kAsymptotic - 1; ++k) {
        sum = std::move(sum) + select(n > static_cast<float>(k), 1 / (f + static_cast<float>(k)), 0);
    }
    const Lanes z = inverse * inverse;
    return select(a < kAsymptotic, sum,
                  log(a) - (inverse * 0.5F + z * polynomial(z, {1.0F / 12, -1.0F / 120, 1.0F / 252})));
}

Lanes Digamma(const Inputs& in) {
    const Lanes a = abs(in.x);
    const Lanes direct = positive_digamma(a);
    const Lanes reflected = direct + 1 / a + kPi / tangent(angle_of_pi_times(a));
    const Lanes away_from_zero = select(in.x < 0, select(floor(a) < a, reflected, NAN), direct);
    return select(a < 0x1p-30F, -1 / in.x, away_from_zero);
}

// Activations.

// x * sigmoid(-exponent)
Lanes gated(const Lanes& x, Lanes exponent) { return x / (exp(std::move(exponent)) + 1); }

// Documented: the tanh approximation, which is x * sigmoid(sqrt(8/pi) * (x + 0.044715 x^3)).
Lanes gelu(const Lanes& x) { return gated(x, (x * x * -0.0713548163F - 1.59576912F) * x); }

// Published outputs of an A3 show that each step on halves is rounded to half.
Lanes Sigmoid(const Inputs& in) {
    ChunkEvaluator& evaluator = in.x.evaluator();
    const auto rounded = [&](Lanes step) {
        if (in.type != Type::F16) return step;
        Lanes halves = evaluator.convert(std::move(step), Type::F32, Type::F16, Rounding::Even);
        return evaluator.convert(std::move(halves), Type::F16, Type::F32, Rounding::None);
    };
    return 1 / rounded(rounded(exp(-in.x)) + 1);
}

Lanes Swish(const Inputs& in) { return gated(in.x, in.x * -in.parameter); }
Lanes Gelu(const Inputs& in) { return gelu(in.x); }
Lanes FasterGelu(const Inputs& in) { return gated(in.x, in.x * -1.702F); }
Lanes GeGLU(const Inputs& in) { return gelu(in.y) * in.x; }
Lanes SwiGLU(const Inputs& in) { return gated(in.y, in.y * -in.parameter) * in.x; }
Lanes ReGlu(const Inputs& in) { return max(in.y, 0) * in.x; }

// A parabola stands in for erf.
Lanes FasterGeluV2(const Inputs& in) {
    const Lanes distance = min(abs(in.x) * 0.7071F, 1.769F) - 1.769F;
    const Lanes tail = distance * distance * 0.1444F;
    return in.x * select(in.x < 0, tail, 1 - tail);
}

#define TOPROPE_FUNCTION(name) name,
constexpr std::array kFormulas = {TOPROPE_FORMULAS(TOPROPE_FUNCTION)};
#undef TOPROPE_FUNCTION

}  // namespace
}  // namespace toprope::library::math

namespace toprope::abi::math {

void compute(const HighLevelCall& call, Formula formula, const Elementwise& operands) {
    using namespace library::math;
    library::Scope scope(call);
    if (!scope.has_vector_unit()) return;
    library::CallMemory memory(call);
    use_memory(memory, formula, operands);
    ChunkEvaluator evaluator(scope, call, operands.count);
    evaluator.for_each_chunk(operands.count, [&](uint32_t first) {
        const auto load = [&](const Operand& source) { return source ? evaluator.load(source, first) : Lanes(); };
        const Inputs inputs{load(operands.x), load(operands.y), load(operands.z), operands.parameter,
                            operands.dst.type};
        evaluator.store(operands.dst, first, kFormulas.at(static_cast<size_t>(formula))(inputs));
    });
    spend_source(memory, formula, operands);
}

}  // namespace toprope::abi::math
