// The arithmetic of reductions, for floats and for integers.
#pragma once

#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "machine/units/integers.h"
#include "machine/units/vector/decode.h"

namespace toprope::machine {

// Values are held as float, each exactly as the instruction's type would hold it.
class FloatReducer {
public:
    using Value = float;

    FloatReducer(Core& core, const VectorInstruction& instruction)
        : combine_(instruction.options.combine),
          type_(instruction.src0.type),
          arguments_{.saturate = arguments_of(core, instruction).saturate},
          level_(simd::tree_kernel(combine_, type_)) {}

    bool sums() const { return combine_ == abi::Combine::Sum; }
    size_t element_bytes() const { return abi::bits_of(type_) / 8; }
    float identity() const { return sums() ? -0.0F : combine_ == abi::Combine::Max ? -INFINITY : INFINITY; }

    // One result for each `group` values. `group` is a power of two, 2 or more.
    void reduce(std::span<const float> values, size_t group, std::vector<float>& results) const {
        results.resize(values.size() / 2);
        const float* from = values.data();
        for (size_t count = values.size() / 2; count >= values.size() / group; count /= 2) {
            level_(reinterpret_cast<char*>(results.data()), reinterpret_cast<const char*>(from), nullptr, nullptr,
                   count, arguments_);
            from = results.data();
        }
        results.resize(values.size() / group);
    }

    float reduce_as_tree(std::vector<float> values) const {
        values.resize(std::bit_ceil(std::max<size_t>(values.size(), 2)), identity());
        std::vector<float> result;
        reduce(values, values.size(), result);
        return result.front();
    }

    float reduce_in_order(std::span<const float> values) const {
        std::array<float, 2> pair = {values.front(), 0};
        for (const float value : values.subspan(1)) {
            pair[1] = value;
            if (type_ == abi::Type::F32)
                pair[0] += value;
            else
                level_(reinterpret_cast<char*>(pair.data()), reinterpret_cast<char*>(pair.data()), nullptr, nullptr, 1,
                       arguments_);
        }
        return pair[0];
    }

    void narrow(const float* values, size_t count, char* out) const {
        if (type_ == abi::Type::F32)
            std::memcpy(out, values, count * sizeof(float));
        else
            simd::lane_kernel(abi::VectorOp::Cast, type_, abi::Type::F32)(out, reinterpret_cast<const char*>(values),
                                                                          nullptr, nullptr, count, arguments_);
    }

    // In saturation mode each repeat's extreme is saturated before the repeats are compared.
    void saturate(std::vector<float>& values) const {
        if (type_ != abi::Type::F16 || !arguments_.saturate) return;
        std::vector<char> narrowed(values.size() * element_bytes());
        narrow(values.data(), values.size(), narrowed.data());
        widen(narrowed.data(), values.size(), values.data());
    }

    void widen(const char* data, size_t count, float* values) const {
        if (type_ == abi::Type::F32)
            std::memcpy(values, data, count * sizeof(float));
        else
            simd::lane_kernel(abi::VectorOp::Cast, abi::Type::F32, type_)(reinterpret_cast<char*>(values), data,
                                                                          nullptr, nullptr, count, {});
    }

private:
    abi::Combine combine_;
    abi::Type type_;
    simd::Arguments arguments_;
    simd::Kernel level_;
};

// Assumed: a sum wraps round.
class IntegerReducer {
public:
    using Value = Whole;

    IntegerReducer(Core& /*core*/, const VectorInstruction& instruction)
        : combine_(instruction.options.combine), type_(instruction.src0.type) {}

    bool sums() const { return combine_ == abi::Combine::Sum; }
    size_t element_bytes() const { return abi::bits_of(type_) / 8; }
    Value identity() const { return sums() ? 0 : combine_ == abi::Combine::Max ? -kBeyondAll : kBeyondAll; }

    void reduce(std::span<const Value> values, size_t group, std::vector<Value>& results) const {
        results.clear();
        for (size_t at = 0; at < values.size(); at += group)
            results.push_back(reduce_in_order(values.subspan(at, group)));
    }

    Value reduce_as_tree(std::span<const Value> values) const { return reduce_in_order(values); }

    Value reduce_in_order(std::span<const Value> values) const {
        return std::accumulate(values.begin(), values.end(), identity(), [&](Value a, Value b) {
            return sums() ? a + b : combine_ == abi::Combine::Max ? std::max(a, b) : std::min(a, b);
        });
    }

    void narrow(const Value* values, size_t count, char* out) const {
        for (size_t i = 0; i < count; ++i) std::memcpy(out + i * element_bytes(), values + i, element_bytes());
    }

    void saturate(std::vector<Value>& /*values*/) const {}

    void widen(const char* data, size_t count, Value* values) const {
        for (size_t i = 0; i < count; ++i) {
            uint64_t bits = 0;
            std::memcpy(&bits, data + i * element_bytes(), element_bytes());
            values[i] = whole_of(bits, type_);
        }
    }

private:
    static constexpr Value kBeyondAll = Value{1} << 64U;

    abi::Combine combine_;
    abi::Type type_;
};

}  // namespace toprope::machine
