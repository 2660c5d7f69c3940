// Instructions between registers. Floats of every width are computed as float by the SIMD kernels, and rounded back.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "machine/simd/kernels.h"
#include "machine/units/integers.h"
#include "machine/units/reg/function.h"
#include "machine/units/reg/rules.h"
#include "toprope/language/small_floats.h"

namespace toprope::machine::reg {
namespace {

using abi::Combine;
using abi::Rounding;
using abi::Type;
using abi::VectorOp;
using Computation = abi::reg::Instruction;
using abi::reg::Op;

using Reals = std::array<float, kBytes>;

constexpr uint64_t kKeepsSmallNans = uint64_t{1} << 50U;
constexpr uint64_t kSaturatesIntegers = uint64_t{1} << 53U;

bool is_real(Type type) { return type == Type::F16 || type == Type::BF16 || type == Type::F32 || is_small_float(type); }

void run(VectorOp op, Type to, Type from, void* dst, const void* a, const void* b, uint32_t count,
         const simd::Arguments& arguments = {}) {
    simd::lane_kernel(op, to, from)(static_cast<char*>(dst), static_cast<const char*>(a), static_cast<const char*>(b),
                                    nullptr, count, arguments);
}

Reals widened(const Row& row, Type type, uint32_t count) {
    Reals values;
    if (type == Type::F32) {
        std::memcpy(values.data(), row.at(0), count * sizeof(float));
    } else if (is_small_float(type)) {
        for (uint32_t i = 0; i < count; ++i) values[i] = abi::widen_small_float(type, static_cast<uint8_t>(row.get(i)));
    } else {
        run(VectorOp::Cast, Type::F32, type, values.data(), row.at(0), nullptr, count);
    }
    return values;
}

void narrow(Row& row, Type type, const Reals& values, uint32_t count, bool saturates = false,
            Rounding rounding = Rounding::Even) {
    if (type == Type::F32) {
        std::memcpy(row.at(0), values.data(), count * sizeof(float));
    } else {
        run(VectorOp::Cast, type, Type::F32, row.at(0), values.data(), nullptr, count,
            {.mode = static_cast<uint8_t>(rounding), .saturate = saturates});
    }
}

void flush_subnormals(Reals& values, Type type, uint32_t count) {
    const float smallest = type == Type::F16 ? 0x1p-14F : std::numeric_limits<float>::min();
    for (uint32_t i = 0; i < count; ++i) values[i] = std::fabs(values[i]) < smallest ? values[i] * 0 : values[i];
}

// Rounded once. For a narrow type, to the odd float, which the final rounding then cannot mistake for a tie.
float fused(float a, float b, float c, Type type) {
    if (type == Type::F32) return std::fma(a, b, c);
    const double exact = double{a} * b + c;
    const auto nearest = static_cast<float>(exact);
    if (nearest == exact || !std::isfinite(nearest) || std::bit_cast<uint32_t>(nearest) % 2 != 0) return nearest;
    return std::nextafter(nearest, exact > nearest ? HUGE_VALF : -HUGE_VALF);
}

template <class T>
bool holds(abi::Comparison comparison, T a, T b) {
    const bool results[] = {(a < b), (a > b), a == b, a <= b, a >= b, a != b};
    return results[static_cast<size_t>(comparison)];
}

class Execution {
public:
    Execution(Core& core, const Computation& instruction)
        : core_(core),
          in_(instruction),
          type_(instruction.a.type),
          step_(instruction.a.mask_step()),
          a_(instruction.a),
          b_(instruction.b.data != nullptr ? Row(instruction.b) : Row(a_.width, a_.count)),
          result_(instruction.dst.data != nullptr ? instruction.dst.width : 1,
                  instruction.dst.data != nullptr ? instruction.dst.lanes() : 0) {
        if (in_.b.data != nullptr || in_.scalar == 0) return;
        for (uint32_t lane = 0; lane < b_.count; ++lane) b_.set(lane, in_.scalar);
    }

    void execute() {
        if (in_.op == Op::Compare) return compare();
        const Operand& dst = in_.dst;
        const char* origin = nullptr;
        const Mask undefined = core_.is_watched ? follow_undefined(origin) : Mask{};
        if (in_.op < Op::Cast || in_.op == Op::Broadcast) {
            lanewise();
            if (in_.op != Op::Select) apply_mask();
        } else if (in_.op <= Op::MulCast) {
            convert();
        } else if (in_.op <= Op::ReducePairs) {
            reduce();
        } else {
            rearrange();
        }
        result_.write_to(dst);
        dst.data->undefined = undefined;
        dst.data->undefined_origin = origin;
    }

private:
    bool is_active(uint32_t lane) const { return in_.mask == nullptr || in_.mask->has(lane * step_); }
    bool has(abi::Register flag) const { return core_.registers[flag] != 0; }
    bool has_control(uint64_t bit) const { return (core_.registers[abi::Register::OtherControlBits] & bit) != 0; }
    bool saturates_halves() const {
        return type_ == Type::F16 && has(abi::Register::SaturateFloats) && !has(abi::Register::SaturatePerCall);
    }

    void write_second(const Row& row) const {
        Operand second = in_.dst;
        second.data = in_.second_dst;
        row.write_to(second);
    }

    void apply_mask() {
        if (in_.mask == nullptr || in_.mask->is_full(step_)) return;
        const Row rest = in_.options.merges ? Row(in_.dst) : Row(result_.width, result_.count);
        for (uint32_t lane = 0; lane < std::min(a_.count, result_.count); ++lane) {
            if (!is_active(lane)) result_.set(lane, rest.get(lane));
        }
    }

    void lanewise() {
        const auto each = [&](auto value) {
            for (uint32_t lane = 0; lane < a_.count; ++lane) result_.set(lane, value(lane));
        };
        switch (in_.op) {
            case Op::Move: result_ = a_; return;
            case Op::Fill: result_ = b_; return;
            case Op::Broadcast: return each([&](uint32_t) { return a_.get(0); });
            case Op::Select: return each([&](uint32_t i) { return (is_active(i) ? a_ : b_).get(i); });
            case Op::Not: return each([&](uint32_t i) { return ~a_.get(i); });
            case Op::And: return each([&](uint32_t i) { return a_.get(i) & b_.get(i); });
            case Op::Or: return each([&](uint32_t i) { return a_.get(i) | b_.get(i); });
            case Op::Xor: return each([&](uint32_t i) { return a_.get(i) ^ b_.get(i); });
            case Op::AddCarry:
            case Op::SubCarry: return carry();
            default: return is_real(type_) ? on_reals() : on_integers();
        }
    }

    uint32_t position(uint32_t lane) const { return in_.options.mode != 0 ? a_.count - 1 - lane : lane; }

    void on_reals() {
        uint32_t count = a_.count * (in_.a.is_complex ? 2 : 1);
        Reals x = widened(a_, type_, count);
        Reals y = in_.op > Op::Not ? widened(b_, type_, count) : Reals{};
        const bool flushes =
            !in_.options.keeps_subnormals && (in_.op == Op::Div || (in_.op >= Op::Exp && in_.op <= Op::Log10));
        if (flushes) {
            flush_subnormals(x, type_, count);
            flush_subnormals(y, type_, count);
        }
        if (in_.a.is_complex && in_.op != Op::Add && in_.op != Op::Sub)
            count = on_complex(x, y);
        else
            compute(x, y, count);
        if (flushes) flush_subnormals(x, type_, count);
        narrow(result_, type_, x, count, saturates_halves());
    }

    void compute(Reals& x, const Reals& y, uint32_t count) const {
        const auto kernel = [&](VectorOp op) { run(op, Type::F32, Type::F32, x.data(), x.data(), y.data(), count); };
        const auto each = [&](auto value) {
            for (uint32_t i = 0; i < count; ++i) x[i] = static_cast<float>(value(i));
        };
        switch (in_.op) {
            case Op::Abs: return kernel(VectorOp::Abs);
            case Op::Relu: return kernel(VectorOp::Relu);
            case Op::Exp: return kernel(VectorOp::Exp);
            case Op::Sqrt: return kernel(VectorOp::Sqrt);
            case Op::Ln: return kernel(VectorOp::Ln);
            case Op::Add: return kernel(VectorOp::Add);
            case Op::Sub: return kernel(VectorOp::Sub);
            case Op::Mul: return kernel(VectorOp::Mul);
            case Op::Div: return kernel(VectorOp::Div);
            case Op::Max: return kernel(VectorOp::Max);
            case Op::Min: return kernel(VectorOp::Min);
            case Op::Neg: return each([&](uint32_t i) { return -x[i]; });
            case Op::Log2: return each([&](uint32_t i) { return std::log2(double{x[i]}); });
            case Op::Log10: return each([&](uint32_t i) { return std::log10(double{x[i]}); });
            case Op::Prelu: return each([&](uint32_t i) { return x[i] > 0 ? x[i] : x[i] * y[i]; });
            case Op::AbsSub: return each([&](uint32_t i) { return std::fabs(x[i] - y[i]); });
            case Op::Arange: return each([&](uint32_t i) { return y[i] + static_cast<float>(position(i)); });
            case Op::Truncate: {
                const Reals rounded = to_whole(x, count);
                return each([&](uint32_t i) { return std::copysign(rounded[i], x[i]); });
            }
            default: {
                const Reals old = widened(Row(in_.dst), type_, count);
                if (in_.op == Op::MulAddDst) return each([&](uint32_t i) { return fused(x[i], y[i], old[i], type_); });
                return each([&](uint32_t i) { return fused(old[i], x[i], y[i], type_); });
            }
        }
    }

    Reals to_whole(const Reals& values, uint32_t count) const {
        Reals rounded;
        run(VectorOp::Cast, Type::F32, Type::F32, rounded.data(), values.data(), nullptr, count,
            {.mode = in_.options.mode});
        return rounded;
    }

    // Returns how many floats the result has. Assumed: each part is rounded once.
    uint32_t on_complex(Reals& x, const Reals& y) const {
        for (size_t i = 0; i < a_.count; ++i) {
            const double a = x[2 * i];
            const double b = x[2 * i + 1];
            if (in_.op == Op::Abs) {
                x[i] = static_cast<float>(std::hypot(a, b));
                continue;
            }
            const double c = y[2 * i];
            const double d = in_.op == Op::Div ? -y[2 * i + 1] : y[2 * i + 1];
            const double scale = in_.op == Op::Div ? c * c + d * d : 1;
            x[2 * i] = static_cast<float>((a * c - b * d) / scale);
            x[2 * i + 1] = static_cast<float>((a * d + b * c) / scale);
        }
        return a_.count * (in_.op == Op::Abs ? 1 : 2);
    }

    static Whole product(Whole x, Whole y) { return static_cast<uint64_t>(x) * static_cast<uint64_t>(y); }

    Whole on_integer(Whole x, Whole y, uint32_t lane) const {
        const auto limited = [&](Whole value) {
            return has_control(kSaturatesIntegers) ? std::clamp(value, lowest(type_), highest(type_)) : value;
        };
        const bool shifts_out = y < 0 || y >= abi::bits_of(type_);
        switch (in_.op) {
            case Op::Abs: return x < 0 ? -x : x;
            case Op::Neg: return -x;
            case Op::Relu: return std::max<Whole>(x, 0);
            case Op::Add: return limited(x + y);
            case Op::Sub: return limited(x - y);
            case Op::Div: return y == 0 ? -1 : x / y;  // Assumed: dividing by zero sets every bit.
            case Op::Max: return std::max(x, y);
            case Op::Min: return std::min(x, y);
            case Op::AbsSub: return x < y ? y - x : x - y;
            case Op::Arange: return y + position(lane);
            case Op::MulAddDst: return product(x, y) + result_.get(lane);
            case Op::ShiftRight: return x >> (shifts_out ? 64 : static_cast<int>(y));
            case Op::ShiftLeft:
                if (shifts_out) return 0;
                // Documented: a signed number keeps its sign bit. But published kernels, which shift by a register,
                // move a 4-bit float's sign there.
                if (in_.b.data != nullptr) return x << static_cast<int>(y);
                return ((x << static_cast<int>(y)) & highest(type_)) | (x & lowest(type_));
            default: return product(x, y);
        }
    }

    void on_integers() {
        if (in_.op == Op::MulAddDst) result_ = Row(in_.dst);
        Row high(a_.width, a_.count);
        for (uint32_t lane = 0; lane < a_.count; ++lane) {
            const Whole value = on_integer(whole_of(a_.get(lane), type_), whole_of(b_.get(lane), type_), lane);
            result_.set(lane, static_cast<uint64_t>(value));
            if (in_.op == Op::MulWide && is_active(lane)) high.set(lane, static_cast<uint64_t>(value) >> 32U);
        }
        if (in_.op == Op::MulWide) write_second(high);
    }

    void carry() {
        const bool subtracts = in_.op == Op::SubCarry;
        Mask carries;
        for (uint32_t lane = 0; lane < a_.count; ++lane) {
            const bool carried = in_.flags_in != nullptr ? in_.flags_in->has(lane * step_) : subtracts;
            const uint64_t sum = a_.get(lane) + (b_.get(lane) ^ (subtracts ? UINT32_MAX : 0)) + (carried ? 1 : 0);
            result_.set(lane, is_active(lane) ? sum : 0);
            if (sum > UINT32_MAX && is_active(lane)) carries.set(lane * step_);
        }
        // The carries may overwrite the mask, which is applied after this.
        mask_ = *in_.mask;
        in_.mask = &mask_;
        *in_.flags_out = carries;
    }

    void compare() const {
        const auto comparison = static_cast<abi::Comparison>(in_.options.mode);
        const Reals x = is_real(type_) ? widened(a_, type_, a_.count) : Reals{};
        const Reals y = is_real(type_) ? widened(b_, type_, a_.count) : Reals{};
        Mask found;
        for (uint32_t i = 0; i < a_.count; ++i) {
            const bool is_true = is_real(type_)
                                     ? holds(comparison, x[i], y[i])
                                     : holds(comparison, whole_of(a_.get(i), type_), whole_of(b_.get(i), type_));
            if (is_true && is_active(i)) found.set(i * step_);
        }
        *in_.flags_out = found;
    }

    // A conversion works on groups that are as wide as its wider element, or as two where the other has four bits.
    struct Groups {
        uint32_t count;
        uint32_t elements;  // in each
        uint32_t part;

        // The first lane of a group in a row. A lane of four-bit elements is a byte.
        uint32_t lane(const Row& row, uint32_t group) const {
            const uint32_t lanes = row.count / count;
            return group * lanes + (elements == 2 && row.width != 1 ? 0 : part % lanes);
        }
    };

    Groups groups() const {
        const bool has_nibbles = abi::bits_of(type_) == 4 || abi::bits_of(in_.dst.type) == 4;
        const uint32_t elements = has_nibbles ? 2 : 1;
        return {std::min(a_.count, result_.count) / elements, elements, in_.options.part};
    }

    static Row picked(const Row& row, const Groups& groups) {
        Row elements(row.width, groups.count * groups.elements);
        for (uint32_t i = 0; i < elements.count; ++i) {
            const uint32_t lane = groups.lane(row, i / groups.elements);
            const bool is_nibble = groups.elements == 2 && row.width == 1;
            elements.set(i, is_nibble ? row.get(lane) >> i % 2 * 4 & 0xFU : row.get(lane + i % groups.elements));
        }
        return elements;
    }

    void convert() {
        const Groups layout = groups();
        const Row converted = cast(picked(a_, layout), layout);
        if (in_.options.merges) result_ = Row(in_.dst);
        for (uint32_t group = 0; group < layout.count; ++group) {
            if (!is_active(layout.lane(a_, group))) continue;
            const uint32_t lane = layout.lane(result_, group);
            const uint32_t first = group * layout.elements;
            if (abi::bits_of(in_.dst.type) == 4) {
                result_.set(lane, (converted.get(first) & 0xFU) | converted.get(first + 1) << 4U);
            } else {
                for (uint32_t i = 0; i < layout.elements; ++i) result_.set(lane + i, converted.get(first + i));
            }
        }
    }

    // Documented: the control register decides on saturation, unless its bit 60 leaves that to each call.
    bool saturates_cast() const {
        if (has(abi::Register::SaturatePerCall)) return in_.options.saturates;
        return has(is_real(in_.dst.type) ? abi::Register::SaturateFloats : abi::Register::SaturateCasts);
    }

    Row cast(const Row& source, const Groups& layout) const {
        const Type to = in_.dst.type;
        const uint32_t count = source.count;
        Row row(result_.width, count);
        Reals values;
        if (is_real(type_)) {
            values = widened(source, type_, count);
        } else if (!is_real(to)) {
            const bool clamps = saturates_cast() || abi::bits_of(to) > abi::bits_of(type_);
            for (uint32_t i = 0; i < count; ++i) {
                const Whole value = whole_of(source.get(i), type_);
                row.set(i, static_cast<uint64_t>(clamps ? std::clamp(value, lowest(to), highest(to)) : value));
            }
            return row;
        } else if (source.width >= sizeof(float)) {
            run(VectorOp::Cast, Type::F32, type_, values.data(), source.at(0), nullptr, count,
                {.mode = in_.options.mode});
        } else {
            for (uint32_t i = 0; i < count; ++i) values[i] = static_cast<float>(whole_of(source.get(i), type_));
        }
        if (in_.op != Op::Cast) {
            const Reals second = widened(picked(b_, layout), type_, count);
            run(in_.op == Op::ExpSub ? VectorOp::Sub : VectorOp::Mul, Type::F32, Type::F32, values.data(),
                values.data(), second.data(), count);
        }
        if (in_.op == Op::ExpSub) {
            run(VectorOp::Exp, Type::F32, Type::F32, values.data(), values.data(), nullptr, count);
            flush_subnormals(values, Type::F32, count);
        }
        round_into(row, values);
        return row;
    }

    void round_into(Row& row, const Reals& values) const {
        const Type to = in_.dst.type;
        const auto rounding = static_cast<Rounding>(in_.options.mode);
        const bool saturates = saturates_cast();
        if (is_small_float(to)) {
            for (uint32_t i = 0; i < row.count; ++i) row.set(i, to_small_float(values[i], saturates));
        } else if (is_real(to)) {
            narrow(row, to, values, row.count, saturates, rounding);
        } else {
            const Reals rounded = to_whole(values, row.count);
            for (uint32_t i = 0; i < row.count; ++i) {
                const float value = std::isnan(rounded[i]) ? 0 : rounded[i];
                // The low 64 bits of a float beyond these limits are zeros, as theirs are.
                const auto whole = static_cast<Whole>(std::clamp(value, -0x1p100F, 0x1p100F));
                const bool clamps = saturates || std::isinf(value);
                row.set(i, static_cast<uint64_t>(clamps ? std::clamp(whole, lowest(to), highest(to)) : whole));
            }
        }
    }

    uint8_t to_small_float(float value, bool saturates) const {
        const Type to = in_.dst.type;
        // Documented: the limits of this format. Assumed: otherwise it takes the exponent as it is.
        if (to == Type::F8E8M0)
            return std::isinf(value) ? 0xFE : static_cast<uint8_t>(std::bit_cast<uint32_t>(value) >> 23U);
        const bool keeps_nan = std::isnan(value) && to != Type::HiF8 && has_control(kKeepsSmallNans);
        return abi::round_to_small_float(to, value, static_cast<Rounding>(in_.options.mode),
                                         abi::bits_of(to) == 4 || (saturates && !keeps_nan));
    }

    void reduce() {
        const uint32_t size = in_.op == Op::Reduce        ? a_.count
                              : in_.op == Op::ReducePairs ? 2
                                                          : abi::kBlockBytes / a_.width;
        const auto combine = static_cast<Combine>(in_.options.mode);
        is_real(type_) ? reduce_reals(combine, size) : reduce_integers(combine, size);
        if (in_.op != Op::Reduce || combine == Combine::Sum) return;
        const Reals values = is_real(type_) ? widened(a_, type_, a_.count) : Reals{};
        const bool is_nan = is_real(type_) && std::isnan(widened(result_, type_, 1)[0]);
        for (uint32_t lane = 0; lane < a_.count; ++lane) {
            if (is_active(lane) && (is_nan ? std::isnan(values[lane]) : a_.get(lane) == result_.get(0)))
                return result_.set(1, lane);
        }
    }

    // Assumed: a float type's least and greatest values, which stand in for idle lanes, are its infinities.
    void reduce_reals(Combine combine, uint32_t size) {
        Reals values = widened(a_, type_, a_.count);
        const float neutral = combine == Combine::Sum ? 0 : combine == Combine::Max ? -HUGE_VALF : HUGE_VALF;
        for (uint32_t lane = 0; lane < a_.count; ++lane) values[lane] = is_active(lane) ? values[lane] : neutral;
        for (uint32_t count = a_.count / 2; count >= a_.count / size; count /= 2) {
            const Reals level = values;
            simd::tree_kernel(combine, type_)(reinterpret_cast<char*>(values.data()),
                                              reinterpret_cast<const char*>(level.data()), nullptr, nullptr, count,
                                              {.saturate = saturates_halves()});
        }
        narrow(result_, type_, values, a_.count / size);
    }

    void reduce_integers(Combine combine, uint32_t size) {
        for (uint32_t group = 0; group < a_.count / size; ++group) {
            Whole total = combine == Combine::Sum ? 0 : combine == Combine::Max ? lowest(type_) : highest(type_);
            for (uint32_t lane = group * size; lane < (group + 1) * size; ++lane) {
                if (!is_active(lane)) continue;
                const Whole value = whole_of(a_.get(lane), type_);
                total = combine == Combine::Sum   ? total + value
                        : combine == Combine::Max ? std::max(total, value)
                                                  : std::min(total, value);
            }
            result_.set(group, static_cast<uint64_t>(total));
        }
    }

    void rearrange() {
        const uint32_t count = a_.count;
        const uint32_t part = in_.options.part;
        uint32_t kept = 0;
        switch (in_.op) {
            case Op::Interleave:
            case Op::Deinterleave: return weave();
            case Op::Histogram: return histogram();
            case Op::Pack:
                for (uint32_t i = 0; i < count; ++i) result_.set((part * count + i) % result_.count, a_.get(i));
                return;
            case Op::Unpack:
                for (uint32_t i = 0; i < result_.count; ++i)
                    result_.set(i, static_cast<uint64_t>(whole_of(a_.get((part * result_.count + i) % count), type_)));
                return;
            case Op::Shuffle:
                for (uint32_t i = 0; i < count; ++i) result_.set(i, a_.get(b_.get(i) % count));
                return;
            case Op::Unsqueeze:
                for (uint32_t i = 0; i < count; kept += is_active(i++) ? 1 : 0) result_.set(i, kept);
                return;
            default:
                for (uint32_t i = 0; i < count; ++i) {
                    if (is_active(i)) result_.set(kept++, a_.get(i));
                }
                if (in_.options.mode != 0) function().squeezed_bytes = kept * a_.width;
        }
    }

    void weave() {
        const uint32_t count = a_.count;
        Row second(a_.width, count);
        for (uint32_t woven = 0; woven < 2 * count; ++woven) {
            const uint32_t apart = woven % 2 * count + woven / 2;
            const uint32_t from = in_.op == Op::Interleave ? apart : woven;
            const uint32_t to = in_.op == Op::Interleave ? woven : apart;
            (to < count ? result_ : second).set(to % count, (from < count ? a_ : b_).get(from % count));
        }
        write_second(second);
    }

    void histogram() {
        std::array<uint32_t, kBytes> counts{};
        for (uint32_t lane = 0; lane < a_.count; ++lane) counts[a_.get(lane)] += is_active(lane) ? 1 : 0;
        for (uint32_t value = 1; in_.options.mode != 0 && value < kBytes; ++value) counts[value] += counts[value - 1];
        result_ = Row(in_.dst);
        for (uint32_t bin = 0; bin < result_.count; ++bin)
            result_.set(bin, result_.get(bin) + counts[in_.options.part * result_.count + bin]);
    }

    // Undefined bytes pass through lanewise work, conversions and reductions. Anything else counts as defined.
    Mask follow_undefined(const char*& origin) const {
        Mask undefined;
        const auto pass = [&](const Operand& from, uint32_t lane, uint32_t to) {
            if (from.parts != 1 || from.data->undefined_origin == nullptr) return;
            if (!from.data->undefined.has(lane * from.width)) return;
            origin = from.data->undefined_origin;
            for (uint32_t at = 0; at < result_.width; ++at) undefined.set(to * result_.width + at);
        };
        const auto is_clean = [](const Operand& from) {
            return from.parts == 0 || from.data->undefined_origin == nullptr;
        };
        const Op op = in_.op;
        if (in_.dst.parts != 1 || op > Op::ReducePairs || (is_clean(in_.a) && is_clean(in_.b) && is_clean(in_.dst)))
            return undefined;
        if (op >= Op::Cast && op <= Op::MulCast) {
            const Groups layout = groups();
            for (uint32_t group = 0; group < layout.count; ++group) {
                const uint32_t lane = layout.lane(a_, group);
                if (is_active(lane)) pass(in_.a, lane, layout.lane(result_, group));
            }
            return undefined;
        }
        for (uint32_t lane = 0; lane < a_.count; ++lane) {
            if (op == Op::Select) {
                pass(is_active(lane) ? in_.a : in_.b, lane, lane);
            } else if (!is_active(lane)) {
                if (in_.options.merges) pass(in_.dst, lane, lane);
            } else if (op >= Op::Reduce) {
                pass(in_.a, lane,
                     op == Op::Reduce        ? 0
                     : op == Op::ReducePairs ? lane / 2
                                             : lane * step_ / abi::kBlockBytes);
            } else if (op != Op::Fill && op != Op::Arange) {
                pass(in_.a, op == Op::Broadcast ? 0 : lane, lane);
                pass(in_.b, lane, lane);
                if (op == Op::MulAddDst || op == Op::MulDstAdd) pass(in_.dst, lane, lane);
            }
        }
        return undefined;
    }

    Core& core_;
    Computation in_;
    Mask mask_;
    Type type_;
    uint32_t step_;
    Row a_;
    Row b_;
    Row result_;
};

}  // namespace

void compute(Core& core, const Computation& instruction) { Execution(core, instruction).execute(); }

}  // namespace toprope::machine::reg

namespace toprope::abi::reg {

void execute(TOPROPE_BORROWED const Instruction& instruction) {
    machine::Core& core = machine::core_at(instruction.call.site);
    if (core.observers.hears<machine::Misuse>()) machine::reg::check_arithmetic(core, instruction);
    const auto describe = [&] {
        return machine::Instruction{instruction.call.name,
                                    instruction.call.site,
                                    Pipe::V,
                                    {},
                                    {},
                                    machine::work::RegisterArithmetic{&instruction}};
    };
    machine::pass_gate(core, describe, [&] { machine::reg::compute(core, instruction); });
}

}  // namespace toprope::abi::reg
