// The property that every lane-by-lane call shares: each active lane gets the reference's value, and nothing else
// changes.
#pragma once

#include "shape.h"

namespace vector_test {

// One lane's inputs.
struct Lane {
    Format format;  // the result's
    Real a;
    Real b;    // the second tensor's element, or the scalar
    Real old;  // what the destination held
    uint32_t index;
    bool saturate;
};

struct Call {
    Shape shape;
    Operand dst;
    Operand src0;
    Operand src1;
    uint64_t scalar;
};

enum class Second { Scalar, Shift, Tensor };

// How a call's result follows from its inputs. The result is then rounded to nearest.
struct Rule {
    Real (*reference)(const Lane&);
    uint32_t ulps = 0;
    bool moves_bits = false;
    bool always_clamps = false;
};

struct Lanewise {
    const char* name;
    Format dst;
    Format src;
    Second second;
    void (*issue)(const Call&);
};

void check(const Lanewise& op, const Rule& rule);
void check(const Lanewise& op, const Rule& rule, std::initializer_list<Form> forms);

}  // namespace vector_test

// A function that makes the call `c` in its form. The variable arguments are the operands, and the types are in
// brackets.
#define ISSUE(name, types, strides, ...)                                                             \
    [](const Call& c) {                                                                              \
        if (c.shape.form == Form::Count) return name(__VA_ARGS__, c.shape.count);                    \
        with_mask(c.shape, [&]<bool kSetsMask>(auto mask) {                                          \
            name<UNBRACKET types, kSetsMask>(__VA_ARGS__, mask, c.shape.repeats, UNBRACKET strides); \
        });                                                                                          \
    }
#define UNBRACKET(...) __VA_ARGS__
