// High-level calls on integers and bits of widths that no basic instruction takes. Each is one operation of the
// machine, charged as the passes that it would need.
#include <cmath>
#include <cstring>
#include <vector>

#include "highlevel/math/elementwise_memory.h"
#include "highlevel/math/lanes.h"
#include "machine/gate/client.h"

namespace toprope::library::math {
namespace {

using abi::math::Elementwise;
using abi::math::Exact;
using Form = Operand::Form;

uint64_t size_of(const Operand& operand) { return abi::bits_of(operand.type) / 8; }

char* address_of(const Operand& operand, uint64_t index) {
    return operand.ref.data + (operand.form == Form::Element ? 0 : index * size_of(operand));
}

uint64_t bits_at(const Operand& operand, uint64_t index) {
    if (!operand || operand.form == Form::Scalar) return operand.value;
    uint64_t bits = 0;
    std::memcpy(&bits, address_of(operand, index), size_of(operand));
    return bits;
}

void set_bits(const Operand& operand, uint64_t index, uint64_t bits) {
    std::memcpy(address_of(operand, index), &bits, size_of(operand));
}

machine::TouchedBytes region_of(const Operand& operand, const char* role, uint64_t count) {
    const bool is_one = operand.form == Form::Element;
    return {.ref = operand.ref,
            .space = abi::Space::UB,
            .role = role,
            .bytes = (is_one ? 1 : count) * size_of(operand),
            .alignment = is_one ? static_cast<uint32_t>(size_of(operand)) : abi::kBlockBytes};
}

machine::work::Repeats repeats_for(uint64_t passes, uint64_t bytes) {
    return {passes * ((bytes + abi::kRepeatBytes - 1) / abi::kRepeatBytes)};
}

// One instruction that writes `count` elements that depend on no tensor.
template <class Fill>
void produce(const abi::HighLevelCall& call, const Operand& dst, uint64_t count, uint64_t passes, Fill fill) {
    machine::TouchedBytes written = region_of(dst, "dst", count);
    machine::client::perform(
        {call.name, call.site, abi::Pipe::V, {}, {&written, 1}, repeats_for(passes, written.bytes)}, fill);
}

uint64_t truth(bool holds, Type type) {
    if (!holds) return 0;
    switch (type) {
        case Type::F16: return to_bits(static_cast<half>(1));
        case Type::BF16: return to_bits(bfloat16_t(1));
        case Type::F32: return to_bits(1.0F);
        default: return 1;
    }
}

// Assumed: it wraps, and a negative exponent gives the quotient, truncated; zero for a base of zero.
uint64_t whole_power(uint64_t base, uint64_t exponent, Type type) {
    if (number_in(exponent, type) < 0 && std::fabs(number_in(base, type)) != 1) return 0;
    uint64_t result = 1;
    for (; exponent != 0; exponent >>= 1U, base *= base) {
        if ((exponent & 1U) != 0) result *= base;
    }
    return result;
}

uint64_t result_of(Exact operation, const Elementwise& operands, uint64_t index) {
    const uint64_t x = bits_at(operands.x, index);
    const uint64_t y = bits_at(operands.y, index);
    const uint64_t z = bits_at(operands.z, index);
    const auto number = [&](uint64_t bits) { return number_in(bits, operands.x.type); };
    const auto verdict = [&](bool holds) { return truth(holds, operands.dst.type); };
    switch (operation) {
        case Exact::BitwiseNot: return ~x;
        case Exact::BitwiseAnd: return x & y;
        case Exact::BitwiseOr: return x | y;
        case Exact::BitwiseXor: return x ^ y;
        case Exact::LogicalNot: return verdict(number(x) == 0);
        case Exact::LogicalAnd: return verdict(number(x) != 0 && number(y) != 0);
        case Exact::LogicalOr: return verdict(number(x) != 0 || number(y) != 0);
        case Exact::LogicalXor: return verdict((number(x) != 0) != (number(y) != 0));
        case Exact::IsNan: return verdict(std::isnan(number(x)));
        case Exact::IsInf: return verdict(std::isinf(number(x)));
        case Exact::IsFinite: return verdict(std::isfinite(number(x)));
        case Exact::Where: return z != 0 ? x : y;
        case Exact::Power: return whole_power(x, y, operands.x.type);
        case Exact::Sign: return number(x) < 0 ? ~uint64_t{0} : static_cast<uint64_t>(x != 0);
        case Exact::Clamp: break;
    }
    // Documented: a NaN stays, and where the bounds cross, the upper one wins.
    const uint64_t raised = number(x) < number(y) ? y : x;
    return number(raised) > number(z) ? z : raised;
}

uint64_t passes_of(Exact operation, Type type) {
    if (operation == Exact::Power) return 4 * abi::bits_of(type);
    return operation <= Exact::BitwiseOr ? 1 : 4;
}

// Where takes each element from one source only, so the other's may be anything.
void trace(machine::Flow& flow, Exact operation, const Elementwise& operands) {
    for (uint64_t index = 0; index < operands.count; ++index) {
        const Operand* unused = nullptr;
        if (operation == Exact::Where) unused = bits_at(operands.z, index) != 0 ? &operands.y : &operands.x;
        for (const Operand* source : {&operands.x, &operands.y, &operands.z}) {
            if (source == unused || !*source || source->form == Form::Scalar) continue;
            flow.derived(address_of(operands.dst, index), size_of(operands.dst), address_of(*source, index),
                         size_of(*source));
        }
    }
}

// Philox4x32, of Salmon, Moraes, Dror and Shaw: "Parallel random numbers: as easy as 1, 2, 3" (2011).
using Words = std::array<uint32_t, 4>;

Words philox_block(Words counter, std::array<uint32_t, 2> key, uint32_t rounds) {
    for (uint32_t round = 0; round < rounds; ++round) {
        const uint64_t first = uint64_t{0xD2511F53} * counter[0];
        const uint64_t second = uint64_t{0xCD9E8D57} * counter[2];
        counter = {static_cast<uint32_t>(second >> 32U) ^ counter[1] ^ key[0], static_cast<uint32_t>(second),
                   static_cast<uint32_t>(first >> 32U) ^ counter[3] ^ key[1], static_cast<uint32_t>(first)};
        key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
    }
    return counter;
}

Words advanced(const uint32_t* counter, uint64_t steps) {
    Words sum{};
    for (size_t word = 0; word < sum.size(); ++word) {
        steps += counter[word];
        sum[word] = static_cast<uint32_t>(steps);
        steps >>= 32U;
    }
    return sum;
}

// Sums from the left in float, continuing from the last lane of `before`, a whole chunk, if there is one.
Lanes prefix_sums(const abi::HighLevelCall& call, ChunkEvaluator& evaluator, const Lanes& values, const Lanes* before) {
    Lanes sums = evaluator.temporary();
    evaluator.flush();
    const Operand src{Form::Tensor, Type::F32, values.ref()};
    const Operand dst{Form::Tensor, Type::F32, sums.ref()};
    Operand carry{Form::Scalar, Type::F32, {}, to_bits(-0.0F)};
    std::vector reads = {region_of(src, "src", evaluator.count())};
    if (before != nullptr) {
        carry = {Form::Element, Type::F32, before->ref()};
        carry.ref.data += (ChunkEvaluator::kChunk - 1) * sizeof(float);
        reads.push_back(region_of(carry, "src", 1));
    }
    machine::TouchedBytes written = region_of(dst, "dst", evaluator.count());
    const auto follow = [&](machine::Flow& flow) {
        if (before != nullptr) flow.derived(dst.ref.data, written.bytes, carry.ref.data, sizeof(float));
        for (uint64_t index = 0; index < evaluator.count(); ++index) {
            flow.derived(address_of(dst, index), sizeof(float), src.ref.data, (index + 1) * sizeof(float));
        }
    };
    constexpr uint64_t kPasses = 8;  // two transpositions and the sums
    machine::client::perform(
        {call.name, call.site, abi::Pipe::V, reads, {&written, 1}, repeats_for(kPasses, written.bytes), follow}, [&] {
            auto sum = from_bits<float>(bits_at(carry, 0));
            for (uint64_t index = 0; index < evaluator.count(); ++index) {
                sum += reinterpret_cast<const float*>(src.ref.data)[index];
                reinterpret_cast<float*>(dst.ref.data)[index] = sum;
            }
        });
    return sums;
}

}  // namespace
}  // namespace toprope::library::math

namespace toprope::abi::math {

using namespace library::math;

void compute(const HighLevelCall& call, Exact operation, const Elementwise& operands) {
    const library::Scope scope(call);
    if (!scope.has_vector_unit()) return;
    library::CallMemory memory(call);
    use_memory(memory, operation, operands);
    std::vector<machine::TouchedBytes> reads;
    for (const auto& [source, role] :
         {std::pair{&operands.x, "src0"}, std::pair{&operands.y, "src1"}, std::pair{&operands.z, "its last source"}}) {
        if (*source && source->form != Form::Scalar) reads.push_back(region_of(*source, role, operands.count));
    }
    machine::TouchedBytes written = region_of(operands.dst, "dst", operands.count);
    const auto repeats = repeats_for(passes_of(operation, operands.x.type), operands.count * size_of(operands.x));
    const auto follow = [&](machine::Flow& flow) { trace(flow, operation, operands); };
    machine::client::perform({call.name, call.site, Pipe::V, reads, {&written, 1}, repeats, follow}, [&] {
        // The element that stands for a scalar may lie in the destination.
        Elementwise fixed = operands;
        for (Operand* source : {&fixed.x, &fixed.y}) {
            if (source->form == Form::Element) *source = {Form::Scalar, source->type, {}, bits_at(*source, 0)};
        }
        for (uint64_t index = 0; index < fixed.count; ++index)
            set_bits(fixed.dst, index, result_of(operation, fixed, index));
    });
}

void running_sum(const HighLevelCall& call, const RunningSum& sum) {
    library::Scope scope(call);
    if (!scope.has_vector_unit()) return;
    scope.require(sum.rows != 0 && sum.columns != 0, "is given {} rows of {} elements, and needs at least one of each",
                  sum.rows, sum.columns);
    scope.require(sum.columns * size_of(sum.src) % kBlockBytes == 0,
                  "is given rows of {} bytes, and takes a multiple of 32", sum.columns * size_of(sum.src));
    library::CallMemory memory(call);
    add_operand(memory, library::Use::Write, "dst", sum.dst, uint64_t{sum.rows} * sum.columns);
    add_operand(memory, library::Use::Read, "src", sum.src, uint64_t{sum.rows} * sum.columns);
    // No instruction adds along a row, so that takes a transposed copy.
    memory.take_temporaries(library::Temporaries::one_repeat_of(sum.along_rows ? sum.columns * size_of(sum.src) : 0));
    ChunkEvaluator evaluator(scope, call, sum.columns);
    const auto store = [&](uint64_t row, uint32_t first, const Lanes& values) {
        evaluator.store(sum.dst, row * sum.columns + first, values);
        if (sum.last_row && row + 1 == sum.rows) evaluator.store(sum.last_row, first, values);
    };
    Lanes total;
    if (sum.along_rows) {
        for (uint64_t row = 0; row < sum.rows; ++row) {
            evaluator.for_each_chunk(sum.columns, [&](uint32_t first) {
                const Lanes values = evaluator.load(sum.src, row * sum.columns + first);
                total = prefix_sums(call, evaluator, values, first != 0 ? &total : nullptr);
                store(row, first, total);
            });
        }
        return;
    }
    evaluator.for_each_chunk(sum.columns, [&](uint32_t first) {
        for (uint64_t row = 0; row < sum.rows; ++row) {
            Lanes values = evaluator.load(sum.src, row * sum.columns + first);
            total = row == 0 ? std::move(values) : std::move(total) + std::move(values);
            store(row, first, total);
        }
    });
}

void progression(const HighLevelCall& call, const Operand& dst, const Operand& first, const Operand& step,
                 int32_t count) {
    library::Scope scope(call);
    if (!scope.has_vector_unit()) return;
    scope.require(count >= 0, "is given a count of {}", count);
    if (!contains(kFloats, dst.type)) {
        produce(call, dst, count, 2, [&] {
            for (int32_t index = 0; index < count; ++index) set_bits(dst, index, first.value + index * step.value);
        });
        return;
    }
    const auto number = [](const Operand& scalar) { return static_cast<float>(number_in(scalar.value, scalar.type)); };
    ChunkEvaluator evaluator(scope, call, count);
    evaluator.for_each_chunk(count, [&](uint32_t begin) {
        evaluator.store(dst, begin, evaluator.indices(begin) * number(step) + number(first));
    });
}

void generate(const HighLevelCall& call, const Philox& philox) {
    const library::Scope scope(call);
    if (!scope.has_vector_unit()) return;
    const uint64_t count = uint64_t{philox.rows} * philox.columns;
    scope.require(!philox.is_strided || (count != 0 && philox.columns % 4 == 0 && philox.stride % 4 == 0 &&
                                         philox.stride >= philox.columns),
                  "is given {} rows of {} columns at a stride of {}: columns and stride are multiples of 4, none is "
                  "zero, and the stride is at least the columns",
                  philox.rows, philox.columns, philox.stride);
    produce(call, philox.dst, count, 2 * philox.rounds, [&] {
        Words block{};
        for (uint64_t index = 0; index < count; ++index) {
            const uint64_t place = index / philox.columns * philox.stride + index % philox.columns;
            if (place % 4 == 0)
                block =
                    philox_block(advanced(philox.counter, place / 4), {philox.key[0], philox.key[1]}, philox.rounds);
            const uint32_t word = block[place % 4];
            const float uniform = static_cast<float>(word & 0x7FFFFFU) * 0x1p-23F;
            set_bits(philox.dst, index, philox.dst.type == Type::F32 ? to_bits(uniform) : word);
        }
    });
}

}  // namespace toprope::abi::math
