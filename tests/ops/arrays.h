// Tensors on the device, in random layouts, with their values as doubles on the host.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"
#include "toprope/language/numbers.h"

namespace toprope::test {

using Dims = std::vector<int64_t>;
using Values = std::vector<double>;

inline std::mt19937 generator;

inline int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(generator() % (high - low + 1)); }

template <class T>
T one_of(std::initializer_list<T> choices) {
    return choices.begin()[generator() % choices.size()];
}

inline int64_t size_of(const Dims& shape) {
    return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

inline Dims index_of(int64_t flat, const Dims& shape) {
    Dims index(shape.size());
    for (size_t i = shape.size(); i-- > 0; flat /= shape[i]) index[i] = flat % shape[i];
    return index;
}

template <class Visit>
auto with_type(aclDataType type, Visit visit) {
    switch (type) {
        case ACL_FLOAT16: return visit(half{});
        case ACL_BF16: return visit(bfloat16_t{});
        case ACL_DOUBLE: return visit(double{});
        case ACL_INT64: return visit(int64_t{});
        case ACL_INT32: return visit(int32_t{});
        case ACL_INT16: return visit(int16_t{});
        case ACL_INT8: return visit(int8_t{});
        case ACL_UINT8: return visit(uint8_t{});
        case ACL_BOOL: return visit(bool{});
        default: return visit(float{});
    }
}

// As C++ converts, where integers wrap.
template <class T>
T converted(double value) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
        return static_cast<T>(static_cast<int64_t>(value));
    else
        return static_cast<T>(value);
}

inline double rounded(aclDataType type, double value) {
    return with_type(type, [&]<class T>(T) { return static_cast<double>(converted<T>(value)); });
}

// The relative error of one rounding.
inline double precision_of(aclDataType type) {
    return type == ACL_FLOAT ? 0x1p-24 : type == ACL_FLOAT16 ? 0x1p-11 : type == ACL_BF16 ? 0x1p-8 : 0;
}

class Array {
public:
    // Random values within `range` of `centre`. One in three has gaps, an offset and its dimensions in another order.
    Array(aclDataType element_type, Dims dims, double range = 4, double centre = 0)
        : type(element_type), shape(std::move(dims)), values(size_of(shape)) {
        for (double& value : values) {
            value = centre + range * (static_cast<double>(generator()) / 0x1p31 - 1);
            value = type == ACL_BOOL ? static_cast<double>(value > centre) : rounded(type, value);
        }
        const bool is_scattered = between(0, 2) == 0 && values.size() < 5000;
        std::vector<size_t> order(shape.size());
        std::iota(order.rbegin(), order.rend(), 0);
        if (is_scattered) std::ranges::shuffle(order, generator);
        const int64_t offset = is_scattered ? between(0, 3) : 0;
        Dims strides(shape.size());
        int64_t span = 1;
        for (const size_t dim : order) {
            strides[dim] = span;
            span *= std::max<int64_t>(shape[dim], 1) + (is_scattered ? between(0, 1) : 0);
        }
        places_.assign(values.size(), offset);
        for (size_t i = 0; i < places_.size(); ++i) {
            for (int64_t dim = std::ssize(shape), rest = static_cast<int64_t>(i); dim-- > 0; rest /= shape[dim])
                places_[i] += rest % shape[dim] * strides[dim];
        }
        bytes_.assign((offset + span) * aclDataTypeSize(type), kUnused);
        void* memory = nullptr;
        EXPECT_EQ(aclrtMalloc(&memory, bytes_.size(), ACL_MEM_MALLOC_HUGE_FIRST), ACL_SUCCESS);
        memory_.reset(memory, aclrtFree);
        tensor_.reset(aclCreateTensor(shape.data(), shape.size(), type, strides.data(), offset, ACL_FORMAT_ND,
                                      shape.data(), shape.size(), memory),
                      aclDestroyTensor);
        assign(values);
    }

    void assign(const Values& given) {
        with_type(type, [&]<class T>(T) {
            for (size_t i = 0; i < values.size(); ++i) {
                const T element = converted<T>(given[i]);
                values[i] = static_cast<double>(element);
                std::memcpy(&bytes_[places_[i] * sizeof element], &element, sizeof element);
            }
        });
        aclrtMemcpy(memory_.get(), bytes_.size(), bytes_.data(), bytes_.size(), ACL_MEMCPY_HOST_TO_DEVICE);
    }

    operator aclTensor*() const { return tensor_.get(); }

    // The index is aligned with the last dimension, and broadcasts.
    double at(const Dims& index) const {
        int64_t flat = 0;
        for (size_t i = 0; i < shape.size(); ++i)
            flat = flat * shape[i] + index[index.size() - shape.size() + i] % shape[i];
        return values[flat];
    }

    // Each element may be off by one rounding and by `slack`. The gaps between the elements must be untouched.
    testing::AssertionResult holds(const Values& expected, double slack = 0) const {
        if (expected.size() != values.size()) return testing::AssertionFailure() << "the reference has another size";
        std::vector<char> bytes(bytes_.size());
        aclrtMemcpy(bytes.data(), bytes.size(), memory_.get(), bytes.size(), ACL_MEMCPY_DEVICE_TO_HOST);
        for (size_t i = 0; i < expected.size(); ++i) {
            const double actual = with_type(type, [&]<class T>(T element) {
                char* const place = &bytes[places_[i] * sizeof element];
                std::memcpy(static_cast<void*>(&element), place, sizeof element);
                std::memset(place, kUnused, sizeof element);
                return static_cast<double>(element);
            });
            const double allowed =
                slack + std::abs(expected[i]) * precision_of(type) + (type == ACL_FLOAT16 ? 0x1p-25 : 0);
            const bool is_close = std::isfinite(expected[i]) && std::abs(actual - expected[i]) <= allowed;
            if (!is_close && actual != rounded(type, expected[i]) && !(std::isnan(actual) && std::isnan(expected[i]))) {
                return testing::AssertionFailure() << "element " << i << " of " << testing::PrintToString(shape)
                                                   << ", type " << type << ", is " << actual << ", not " << expected[i];
            }
        }
        if (std::ranges::count(bytes, kUnused) != std::ssize(bytes))
            return testing::AssertionFailure() << "a gap of " << testing::PrintToString(shape) << " was written";
        return testing::AssertionSuccess();
    }

    aclDataType type;
    Dims shape;
    Values values;

private:
    static constexpr char kUnused = 0x55;

    Dims places_;
    std::vector<char> bytes_;
    std::shared_ptr<void> memory_;
    std::shared_ptr<aclTensor> tensor_;
};

inline std::shared_ptr<aclScalar> scalar(aclDataType type, double value) {
    return with_type(type, [&]<class T>(T) {
        T element = converted<T>(value);
        return std::shared_ptr<aclScalar>(aclCreateScalar(&element, type), aclDestroyScalar);
    });
}

inline std::shared_ptr<aclIntArray> ints(const Dims& values) {
    return {aclCreateIntArray(values.data(), values.size()), aclDestroyIntArray};
}

inline aclnnStatus run_both_phases(const std::function<aclnnStatus(uint64_t*, aclOpExecutor**)>& first,
                                   aclnnStatus (*second)(void*, uint64_t, aclOpExecutor*, aclrtStream)) {
    uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
    if (const aclnnStatus status = first(&bytes, &executor); status != ACLNN_SUCCESS) return status;
    void* workspace = nullptr;
    if (bytes != 0) aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    const aclnnStatus status = second(workspace, bytes, executor, nullptr);
    aclrtSynchronizeStream(nullptr);
    if (bytes != 0) aclrtFree(workspace);
    return status;
}

}  // namespace toprope::test

#define CALL(Name, ...)                                                         \
    ::toprope::test::run_both_phases(                                           \
        [&](uint64_t* bytes, aclOpExecutor** executor) {                        \
            return aclnn##Name##GetWorkspaceSize(__VA_ARGS__, bytes, executor); \
        },                                                                      \
        aclnn##Name)
#define RUN(...) ASSERT_EQ(CALL(__VA_ARGS__), ACLNN_SUCCESS) << aclGetRecentErrMsg()
