// Tests whose body runs inside a kernel, on an empty stretch of UB.
#pragma once

#include <functional>

#include "c_api/asc_simd.h"
#include "kernel_operator.h"
#include "tests/runtime/device.h"

constexpr uint32_t kUbBytes = 4096;

class Registers : public OnDevice {
protected:
    void TestBody() override;
    virtual void in_kernel() = 0;

    // UB, holding value(i) at each element.
    template <class T, class Value>
    T* filled(Value value) {
        T* const data = reinterpret_cast<T*>(ub);
        for (int i = 0; i < static_cast<int>(kUbBytes / sizeof(T)); ++i) data[i] = static_cast<T>(value(i));
        return data;
    }

    template <class T, class Value>
    AscendC::Reg::RegTensor<T> make(Value value) {
        AscendC::Reg::RegTensor<T> result;
        AscendC::Reg::LoadAlign(result, filled<T>(value));
        return result;
    }

    char* ub = nullptr;
};

#define KERNEL_TEST(name)                                                                                       \
    class name##Test : public Registers {                                                                       \
        void in_kernel() override;                                                                              \
    };                                                                                                          \
    const auto* const k##name = testing::RegisterTest("Registers", #name, nullptr, nullptr, __FILE__, __LINE__, \
                                                      []() -> Registers* { return new name##Test; });           \
    void name##Test::in_kernel()

template <class T>
const T* lanes(const AscendC::Reg::RegTensor<T>& value) {
    return reinterpret_cast<const T*>(value.reg);
}

inline void expect_equal(const char* what, int count, const std::function<double(int)>& actual,
                         const std::function<double(int)>& expected) {
    for (int i = 0; i < count; ++i) ASSERT_EQ(actual(i), expected(i)) << what << " at " << i;
}

// `expected` is an expression in i.
#define EXPECT_EACH(count, actual, expected)                                                   \
    expect_equal(                                                                              \
        #expected, count, [&]([[maybe_unused]] int i) { return static_cast<double>(actual); }, \
        [&]([[maybe_unused]] int i) {                                                          \
            const auto exact = expected;                                                       \
            return static_cast<double>(exact);                                                 \
        })
#define EXPECT_LANES(value, expected) EXPECT_EACH(256 / sizeof(*lanes(value)), lanes(value)[i], expected)

constexpr int own_index(int i) { return i; }
const AscendC::Reg::MaskReg kAll = AscendC::Reg::CreateMask<uint8_t>();
