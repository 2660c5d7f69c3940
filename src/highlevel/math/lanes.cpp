#include "highlevel/math/lanes.h"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "machine/gate/client.h"

namespace toprope::library::math {
namespace {

using abi::Comparison;

constexpr uint32_t kRepeatLanes = abi::kRepeatBytes / sizeof(float);

constexpr uint32_t whole_repeats(uint32_t lanes) { return (lanes + kRepeatLanes - 1) / kRepeatLanes * kRepeatLanes; }

float* floats_of(const Lanes& lanes) { return reinterpret_cast<float*>(lanes.ref().data); }

abi::Ref element(const Operand& tensor, uint64_t index) {
    abi::Ref ref = tensor.ref;
    ref.data = reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(ref.data) + index * abi::bits_of(tensor.type) / 8);
    return ref;
}

Lanes on_floats(VectorOp op, Lanes a, Lanes b = {}, float scalar = 0) {
    ChunkEvaluator& evaluator = a.evaluator();
    return evaluator.apply(op, Type::F32, std::move(a), std::move(b), to_bits(scalar));
}

Choice compared(Comparison comparison, Lanes a, Lanes b, float scalar = 0) {
    ChunkEvaluator& evaluator = a.evaluator();
    return evaluator.compare(comparison, std::move(a), std::move(b), scalar);
}

// Veltkamp's split into two halves of 12 bits, whose products are exact.
Pair split(const Lanes& a) {
    const Lanes scaled = a * 4097;
    Lanes high = scaled - (scaled - a);
    return {high, a - high};
}

}  // namespace

long double number_in(uint64_t bits, Type type) {
    switch (type) {
        case Type::F16: return static_cast<float>(from_bits<half>(bits));
        case Type::BF16: return static_cast<float>(from_bits<bfloat16_t>(bits));
        case Type::F32: return from_bits<float>(bits);
        case Type::I8: return static_cast<int8_t>(bits);
        case Type::I16: return static_cast<int16_t>(bits);
        case Type::I32: return static_cast<int32_t>(bits);
        case Type::I64: return static_cast<int64_t>(bits);
        default: return bits;
    }
}

ChunkEvaluator::ChunkEvaluator(Scope& scope, const abi::HighLevelCall& call, uint32_t longest)
    : scope_(scope),
      slot_bytes_(whole_repeats(std::min(longest, kChunk)) * sizeof(float)),
      held_{call.name, call.site, {}, {}, 0, {abi::Extent::Form::Count, 1, 0, 0}, {}, {}, {}, {}} {}

Lanes ChunkEvaluator::temporary() {
    int slot = 0;
    while (slot < slots_made_ && holders_[slot] != 0) ++slot;
    if (slot == slots_made_) slots_.at(slots_made_++) = scope_.scratch(slot_bytes_).ref.data;
    holders_[slot] = 1;
    return {this, abi::Ref::local(slots_[slot], slot_bytes_), slot};
}

void ChunkEvaluator::flush() {
    if (std::exchange(is_held_, false)) abi::execute(held_);
}

void ChunkEvaluator::issue(VectorOp op, uint32_t count, const abi::VectorOperand& dst, const abi::VectorOperand& src0,
                           const abi::VectorOperand& src1, uint64_t scalar, abi::VectorOptions options) {
    flush();
    held_.op = op;
    held_.options = options;
    held_.scalar = scalar;
    held_.extent.low = count;
    held_.dst = dst;
    held_.src0 = src0;
    held_.src1 = src1;
    held_.extra = {};
    is_held_ = true;
}

Lanes ChunkEvaluator::apply(VectorOp op, Type type, Lanes a, Lanes b, uint64_t scalar, abi::VectorOptions options) {
    const abi::VectorOperand src0{a.ref(), type};
    const abi::VectorOperand src1 = b.evaluator_ != nullptr ? abi::VectorOperand{b.ref(), type} : abi::VectorOperand{};
    a = b = {};
    Lanes result = temporary();
    issue(op, count_ * 32 / abi::bits_of(type), {result.ref(), type}, src0, src1, scalar, options);
    return result;
}

Lanes ChunkEvaluator::constant(float value) {
    Lanes result = temporary();
    issue(VectorOp::Duplicate, count_, {result.ref(), Type::F32}, {}, {}, to_bits(value));
    return result;
}

Lanes ChunkEvaluator::indices(uint32_t first) {
    Lanes result = temporary();
    issue(VectorOp::Index, count_, {result.ref(), Type::F32}, {}, {}, to_bits(static_cast<float>(first)));
    return result;
}

Lanes ChunkEvaluator::convert(Lanes values, Type from, Type to, Rounding rounding) {
    const Lanes source = std::move(values);
    Lanes result = temporary();
    issue(VectorOp::Cast, count_, {result.ref(), to}, {source.ref(), from}, {}, 0, rounding);
    return result;
}

Lanes ChunkEvaluator::widen(Lanes values, Type type) {
    if (type == Type::F32) return values;
    if (abi::bits_of(type) < 16) return widen(convert(std::move(values), type, Type::F16, Rounding::None), Type::F16);
    return convert(std::move(values), type, Type::F32, Rounding::None);
}

Lanes ChunkEvaluator::load(const Operand& source, uint64_t first) {
    if (source.form == Operand::Form::Scalar) return constant(static_cast<float>(number_in(source.value, source.type)));
    if (is_small_float(source.type)) return gather_small_floats(source, indices(static_cast<uint32_t>(first)));
    return widen({this, element(source, first), Lanes::kNone}, source.type);
}

// Documented: of a uint64_t scale, only the low half counts, and it is a float.
Lanes ChunkEvaluator::gather(const Operand& source, Lanes indices) {
    if (is_small_float(source.type)) return gather_small_floats(source, indices);
    const Type type = source.type == Type::U64 ? Type::F32 : source.type;
    const uint32_t element_bytes = abi::bits_of(source.type) / 8;
    const Lanes offsets =
        convert(std::move(indices) * static_cast<float>(element_bytes), Type::F32, Type::I32, Rounding::Even);
    Lanes picked = temporary();
    issue(VectorOp::Gather, count_, {picked.ref(), type}, {source.ref, type}, {offsets.ref(), Type::U32});
    return widen(std::move(picked), type);
}

// No basic instruction takes the 8-bit and 4-bit floats, so these two are operations of their own.
Lanes ChunkEvaluator::gather_small_floats(const Operand& source, const Lanes& indices) {
    Lanes result = temporary();
    flush();
    const uint32_t bits = abi::bits_of(source.type);
    const auto index = [&](uint32_t lane) { return static_cast<uint64_t>(floats_of(indices)[lane]); };
    const auto byte = [&](uint32_t lane) { return element(source, index(lane)).data; };
    const auto bytes = static_cast<uint64_t>(byte(count_ - 1) - byte(0)) + 1;
    std::array reads = {machine::TouchedBytes{source.ref, abi::Space::UB, "src", 1},
                        machine::TouchedBytes{element(source, index(0)), abi::Space::UB, "src", bytes, 1, 0, 1}};
    machine::TouchedBytes written{result.ref(), abi::Space::UB, "dst", count_ * sizeof(float)};
    const auto follow = [&](machine::Flow& flow) {
        for (uint32_t lane = 0; lane < count_; ++lane) flow.derived(written.ref.data + lane * 4, 4, byte(lane), 1);
    };
    const machine::work::Repeats repeats{whole_repeats(count_) / kRepeatLanes};
    machine::client::perform({held_.name, held_.site, abi::Pipe::V, reads, {&written, 1}, repeats, follow}, [&] {
        for (uint32_t lane = 0; lane < count_; ++lane) {
            const uint32_t code = static_cast<uint8_t>(*byte(lane)) >> (index(lane) * bits % 8);
            floats_of(result)[lane] = abi::widen_small_float(source.type, code & ((1U << bits) - 1));
        }
    });
    return result;
}

void ChunkEvaluator::store_small_floats(const abi::VectorOperand& dst, const Lanes& values, Rounding rounding) {
    flush();
    const uint32_t bits = abi::bits_of(dst.type);

    machine::TouchedBytes read{values.ref(), abi::Space::UB, "src", count_ * sizeof(float)};
    machine::TouchedBytes written{dst.ref, abi::Space::UB, "dst", (count_ * bits + 7) / 8};
    const auto byte = [&](uint32_t lane) { return dst.ref.data + lane * bits / 8; };
    const auto follow = [&](machine::Flow& flow) {
        for (uint32_t lane = 0; lane < count_; ++lane) flow.derived(byte(lane), 1, read.ref.data + lane * 4, 4);
    };
    const machine::work::Repeats repeats{whole_repeats(count_) / kRepeatLanes};
    machine::client::perform({held_.name, held_.site, abi::Pipe::V, {&read, 1}, {&written, 1}, repeats, follow}, [&] {
        const bool saturates = abi::read_register(abi::Register::SaturateFloats, held_.site) != 0;
        for (uint32_t lane = 0; lane < count_; ++lane) {
            const uint8_t code = abi::round_to_small_float(dst.type, floats_of(values)[lane], rounding, saturates);
            *byte(lane) = static_cast<char>(lane * bits % 8 == 0 ? code : *byte(lane) | code << 4U);
        }
    });
}

void ChunkEvaluator::store(const Operand& target, uint64_t first, Lanes values, Rounding rounding) {
    const abi::VectorOperand dst{element(target, first), target.type};
    const bool is_latest = is_held_ && held_.dst.ref.data == values.ref().data && held_.dst.type == Type::F32 &&
                           values.slot_ != Lanes::kNone && holders_[values.slot_] == 1;
    if (target.type == Type::F32 && is_latest) {
        held_.dst = dst;
    } else if (target.type == Type::F32) {
        issue(VectorOp::Muls, count_, dst, {values.ref(), Type::F32}, {}, to_bits(1.0F));
    } else if (is_small_float(target.type)) {
        store_small_floats(dst, values, rounding);
    } else if (target.type == Type::I8) {
        const Lanes halves = convert(whole(std::move(values), rounding), Type::F32, Type::F16, Rounding::Even);
        issue(VectorOp::Cast, count_, dst, {halves.ref(), Type::F16}, {}, 0, Rounding::Even);
    } else {
        issue(VectorOp::Cast, count_, dst, {values.ref(), Type::F32}, {}, 0, Rounding::Even);
    }
    flush();
}

// A comparison covers whole repeats, which a temporary has room for and the user's tensor may not.
Choice ChunkEvaluator::compare(Comparison comparison, Lanes a, Lanes b, float scalar) {
    const uint32_t padded = whole_repeats(count_);
    for (Lanes* side : {&a, &b}) {
        if (padded != count_ && side->evaluator_ != nullptr && side->slot_ == Lanes::kNone) *side = *side * 1.0F;
    }
    Choice result{temporary()};
    issue(VectorOp::Compare, padded, {result.bits.ref(), Type::Bit}, {a.ref(), Type::F32},
          {b.ref(), b.evaluator_ != nullptr ? Type::F32 : Type::None}, to_bits(scalar), comparison);
    return result;
}

// With Select, because And and Or would let an undefined lane spoil the fifteen that share its word.
Choice ChunkEvaluator::combine(VectorOp op, const Choice& a, const Choice& b) {
    const Lanes one = constant(1);
    const Lanes second = select(b, one, {}, 0);
    return (op == VectorOp::And ? select(a, second, {}, 0) : select(a, one, second, 0)) > 0;
}

Lanes ChunkEvaluator::select(const Choice& choice, Lanes chosen, Lanes otherwise, float scalar) {
    const abi::SelectMode mode = otherwise.evaluator_ != nullptr ? abi::SelectMode::Tensor : abi::SelectMode::Scalar;
    Lanes result = apply(VectorOp::Select, Type::F32, std::move(chosen), std::move(otherwise), to_bits(scalar), mode);
    held_.extra = {choice.bits.ref(), Type::Bit, 1, 0};
    return result;
}

Lanes operator+(Lanes a, Lanes b) { return on_floats(VectorOp::Add, std::move(a), std::move(b)); }
Lanes operator-(Lanes a, Lanes b) { return on_floats(VectorOp::Sub, std::move(a), std::move(b)); }
Lanes operator*(Lanes a, Lanes b) { return on_floats(VectorOp::Mul, std::move(a), std::move(b)); }
Lanes operator/(Lanes a, Lanes b) { return on_floats(VectorOp::Div, std::move(a), std::move(b)); }
Lanes operator+(Lanes a, float b) { return on_floats(VectorOp::Adds, std::move(a), {}, b); }
Lanes operator-(Lanes a, float b) { return std::move(a) + -b; }
Lanes operator*(Lanes a, float b) { return on_floats(VectorOp::Muls, std::move(a), {}, b); }
Lanes operator-(Lanes a) { return std::move(a) * -1.0F; }
Lanes operator-(float a, Lanes b) { return -std::move(b) + a; }

// Reciprocal is only an estimate on the chip.
Lanes operator/(float a, Lanes b) {
    Lanes numerator = b.evaluator().constant(a);
    return std::move(numerator) / std::move(b);
}

Lanes abs(Lanes a) { return on_floats(VectorOp::Abs, std::move(a)); }
Lanes exp(Lanes a) { return on_floats(VectorOp::Exp, std::move(a)); }
Lanes log(Lanes a) { return on_floats(VectorOp::Ln, std::move(a)); }
Lanes sqrt(Lanes a) { return on_floats(VectorOp::Sqrt, std::move(a)); }
Lanes min(Lanes a, Lanes b) { return on_floats(VectorOp::Min, std::move(a), std::move(b)); }
Lanes max(Lanes a, Lanes b) { return on_floats(VectorOp::Max, std::move(a), std::move(b)); }
Lanes min(Lanes a, float b) { return on_floats(VectorOp::Mins, std::move(a), {}, b); }
Lanes max(Lanes a, float b) { return on_floats(VectorOp::Maxs, std::move(a), {}, b); }

Lanes whole(Lanes a, Rounding rounding) {
    ChunkEvaluator& evaluator = a.evaluator();
    return evaluator.apply(VectorOp::Cast, Type::F32, std::move(a), {}, 0, rounding);
}

Lanes with_sign_of(Lanes sign, Lanes magnitude) {
    ChunkEvaluator& evaluator = sign.evaluator();
    Lanes bit = evaluator.apply(VectorOp::And, Type::U16, std::move(sign), evaluator.constant(-0.0F));
    return evaluator.apply(VectorOp::Or, Type::U16, std::move(bit), std::move(magnitude));
}

Lanes polynomial(const Lanes& x, std::initializer_list<float> coefficients) {
    auto next = std::rbegin(coefficients);
    Lanes sum = x * *next++;
    sum = std::move(sum) + *next++;
    while (next != std::rend(coefficients)) sum = std::move(sum) * x + *next++;
    return sum;
}

Choice operator<(Lanes a, Lanes b) { return compared(Comparison::LT, std::move(a), std::move(b)); }
Choice operator<(Lanes a, float b) { return compared(Comparison::LT, std::move(a), {}, b); }
Choice operator>(Lanes a, float b) { return compared(Comparison::GT, std::move(a), {}, b); }
Choice equal(Lanes a, Lanes b) { return compared(Comparison::EQ, std::move(a), std::move(b)); }
Choice equal(Lanes a, float b) { return compared(Comparison::EQ, std::move(a), {}, b); }
Choice operator&(const Choice& a, const Choice& b) { return a.bits.evaluator().combine(VectorOp::And, a, b); }
Choice operator|(const Choice& a, const Choice& b) { return a.bits.evaluator().combine(VectorOp::Or, a, b); }

Lanes select(const Choice& choice, Lanes chosen, Lanes otherwise) {
    return choice.bits.evaluator().select(choice, std::move(chosen), std::move(otherwise), 0);
}

Lanes select(const Choice& choice, Lanes chosen, float otherwise) {
    return choice.bits.evaluator().select(choice, std::move(chosen), {}, otherwise);
}

Pair exact_sum(const Lanes& a, const Lanes& b) {
    const Lanes sum = a + b;
    const Lanes from_b = sum - a;
    return {sum, (a - (sum - from_b)) + (b - from_b)};
}

Pair exact_product(const Lanes& a, const Lanes& b) {
    const Pair x = split(a);
    const Pair y = split(b);
    const Lanes product = a * b;
    return {product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

Lanes finish_rare(Lanes result, const Choice& ordinary, const Inputs& in, double (*exact)(const Rare& in)) {
    ChunkEvaluator& evaluator = result.evaluator();
    evaluator.flush();
    for (uint32_t first = 0; first < evaluator.count(); first += kRepeatLanes) {
        uint64_t bits = 0;
        std::memcpy(&bits, ordinary.bits.ref().data + first / 8, sizeof bits);
        for (uint64_t rare = ~bits; rare != 0; rare &= rare - 1) {
            const uint32_t lane = first + __builtin_ctzll(rare);
            if (lane >= evaluator.count()) break;
            const auto at = [&](const Lanes& lanes) {
                return floats_of(lanes) != nullptr ? floats_of(lanes)[lane] : 0;
            };
            floats_of(result)[lane] = static_cast<float>(exact({at(in.x), at(in.y), at(in.z)}));
        }
    }
    return result;
}

}  // namespace toprope::library::math
