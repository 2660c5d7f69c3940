#include "machine/units/vector/lane_work.h"

#include "machine/units/reg/function.h"

namespace toprope::machine {
namespace {

using abi::Type;
using abi::VectorOp;
using abi::reg::Op;
using reg::kBytes;

template <class Bits>
void flush(char* dst, const char* src, size_t count, Bits exponent) {
    constexpr Bits kSign = Bits{1} << (sizeof(Bits) * 8 - 1);
    for (size_t i = 0; i < count; ++i) {
        Bits bits = reg::read_as<Bits>(src + i * sizeof(Bits));
        bits = (bits & exponent) == 0 ? bits & kSign : bits;
        std::memcpy(dst + i * sizeof(Bits), &bits, sizeof bits);
    }
}

Op register_op(VectorOp op) {
    using enum VectorOp;
    switch (op) {
        case Abs: return Op::Abs;
        case Neg: return Op::Neg;
        case Relu: return Op::Relu;
        case Not: return Op::Not;
        case Add:
        case Adds:
        case AddRelu: return Op::Add;
        case Sub:
        case Subs:
        case SubRelu: return Op::Sub;
        case Mul:
        case Muls: return Op::Mul;
        case Div:
        case Divs:
        case Reciprocal: return Op::Div;
        case Max:
        case Maxs: return Op::Max;
        case Min:
        case Mins: return Op::Min;
        case And:
        case Ands: return Op::And;
        case Or:
        case Ors: return Op::Or;
        case ShiftLeft: return Op::ShiftLeft;
        case ShiftRight: return Op::ShiftRight;
        case Prelu: return Op::Prelu;
        case AbsSub: return Op::AbsSub;
        case Truncate: return Op::Truncate;
        case ExpSub: return Op::ExpSub;
        case MulsCast: return Op::MulCast;
        case Cast: return Op::Cast;
        case Duplicate: return Op::Fill;
        case Copy: return Op::Move;
        case Index: return Op::Arange;
        case Compare: return Op::Compare;
        case Select: return Op::Select;
        default: return Op::MulAddDst;  // and Axpy, FusedMulAdd and MulAddRelu
    }
}

// A register whose elements lie as a conversion wants them: at the start of groups that are as wide as the
// instruction's widest. Four-bit elements come two to a group.
class Held {
public:
    Held(Type type, uint32_t elements_per_group, uint32_t group_bytes)
        : type_(type), used_(abi::bits_of(type) * elements_per_group / 8), pitch_(group_bytes) {}

    reg::Operand operand() {
        const bool is_complex = type_ == Type::C32 || type_ == Type::C64;
        const Type part = !is_complex ? type_ : type_ == Type::C32 ? Type::F16 : Type::F32;
        return {&vector_, part, static_cast<uint8_t>(std::max(abi::bits_of(type_) / 8, 1U)), 1, is_complex};
    }

    void load(const char* packed, size_t first, size_t groups) {
        if (used_ == pitch_) return void(std::memcpy(vector_.bytes, packed + first * used_, groups * used_));
        for (size_t i = 0; i < groups; ++i)
            std::memcpy(vector_.bytes + i * pitch_, packed + (first + i) * used_, used_);
    }

    void store(char* packed, size_t first, size_t groups) const {
        if (used_ == pitch_) return void(std::memcpy(packed + first * used_, vector_.bytes, groups * used_));
        for (size_t i = 0; i < groups; ++i)
            std::memcpy(packed + (first + i) * used_, vector_.bytes + i * pitch_, used_);
    }

private:
    reg::Vector vector_;
    Type type_;
    size_t used_;
    size_t pitch_;
};

}  // namespace

LaneWork::LaneWork(Core& core, const VectorInstruction& instruction)
    : core_(core),
      instruction_(instruction),
      flushes_(instruction.options.has(abi::VectorOptions::kFlushesSubnormals)) {
    const VectorOp op = instruction.op;
    const bool shifts_freely =
        (op == VectorOp::ShiftLeft || op == VectorOp::ShiftRight) &&
        (instruction.src1.type != Type::None || instruction.scalar > abi::bits_of(instruction.dst.type));
    if (shifts_freely || instruction.options.has(abi::VectorOptions::kScalarComesFirst)) return;
    if ((op == VectorOp::Reciprocal || op == VectorOp::Rsqrt) && core.architecture->estimates_reciprocals) {
        kernel_ = simd::estimate_kernel(op, instruction.dst.type);
        return;
    }
    kernel_ = simd::lane_kernel(op, op == VectorOp::Compare ? Type::Bit : instruction.dst.type, instruction.src0.type);
}

void LaneWork::run_without_subnormals(char* dst, const char* a, const char* b, size_t count,
                                      const simd::Arguments& arguments) const {
    const bool is_half = instruction_.dst.type == Type::F16;
    const size_t width = is_half ? 2 : 4;
    const auto flushed = [&](char* to, const char* from, size_t elements) {
        is_half ? flush<uint16_t>(to, from, elements, 0x7C00) : flush<uint32_t>(to, from, elements, 0x7F800000);
        return to;
    };
    alignas(64) std::array<std::array<char, 2048>, 2> staging;
    for (size_t at = 0; at < count * width; at += staging[0].size()) {
        const size_t elements = std::min(count * width - at, staging[0].size()) / width;
        kernel_(staging[0].data(), flushed(staging[0].data(), a + at, elements),
                b != nullptr ? flushed(staging[1].data(), b + at, elements) : nullptr, nullptr, elements, arguments);
        flushed(dst + at, staging[0].data(), elements);
    }
}

void LaneWork::run_in_registers(char* dst, const char* a, const char* b, const char* c, size_t count,
                                const simd::Arguments& arguments) const {
    const VectorOp op = instruction_.op;
    const Type from = instruction_.src0.type != Type::None ? instruction_.src0.type : instruction_.dst.type;
    const Type to = op == VectorOp::Compare ? from : instruction_.dst.type;
    const uint32_t per_group = abi::bits_of(from) == 4 || abi::bits_of(to) == 4 ? 2 : 1;
    const uint32_t group_bytes = std::max(abi::bits_of(from), abi::bits_of(to)) * per_group / 8;
    // The moduli of complex numbers come packed.
    Held result(to, per_group, op == VectorOp::Abs ? abi::bits_of(to) / 8 : group_bytes);
    Held x(from, per_group, group_bytes);
    Held y = x;

    const bool gives_integers = abi::contains(abi::kBytesAndWords & ~abi::kFloats, to) || to == Type::I4;
    const abi::reg::Options options{.mode = arguments.mode,
                                    .saturates = gives_integers ? arguments.saturate_casts : arguments.saturate};
    reg::Mask bits;
    const auto run = [&](Op step, Held& out, Held& left, Held* right, uint64_t scalar = 0) {
        reg::compute(core_, {{instruction_.name, instruction_.site},
                             step,
                             options,
                             out.operand(),
                             left.operand(),
                             right != nullptr ? right->operand() : reg::Operand{},
                             step == Op::Select ? &bits : nullptr,
                             scalar,
                             nullptr,
                             &bits});
    };
    if (b == nullptr) run(Op::Fill, y, y, nullptr, op == VectorOp::Reciprocal ? 1 : arguments.scalar);
    const bool swaps = instruction_.options.has(abi::VectorOptions::kScalarComesFirst) || op == VectorOp::Reciprocal;

    const size_t total = count / per_group;
    for (size_t first = 0; first < total; first += kBytes / group_bytes) {
        const auto groups = static_cast<uint32_t>(std::min<size_t>(total - first, kBytes / group_bytes));
        if (a != nullptr) x.load(a, first, groups);
        if (b != nullptr) y.load(b, first, groups);
        if (op == VectorOp::Select) bits = abi::reg::resample(c + first / 8, groups, 1, group_bytes, false);
        if (op == VectorOp::Index) run(Op::Fill, y, y, nullptr, arguments.scalar + arguments.first_index + first);
        if (op == VectorOp::FusedMulAdd || op == VectorOp::MulAddRelu) {
            result = y;
            y.load(c, first, groups);
        } else if (abi::reads_destination(op)) {
            result.load(c, first, groups);
        }
        run(register_op(op), result, swaps ? y : x, swaps ? &x : &y);
        if (op == VectorOp::AddRelu || op == VectorOp::SubRelu || op == VectorOp::MulAddRelu)
            run(Op::Relu, result, result, nullptr);
        if (op == VectorOp::Compare)
            std::memcpy(dst + first / 8, abi::reg::resample(&bits, groups, group_bytes, 1, false).words,
                        (groups + 7) / 8);
        else
            result.store(dst, first, groups);
    }
}

}  // namespace toprope::machine
