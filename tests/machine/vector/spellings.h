// The ways to write one instruction on pointers.
#pragma once

// On 32 lanes: the C API's call with a count and with strides, and the intrinsic.
#define SPELLINGS(c_name, cce_name, strides, ...)                                     \
    {[] { c_name##_sync(__VA_ARGS__, 32); }, [] { c_name(__VA_ARGS__, 1, strides); }, \
     [] { cce_name(__VA_ARGS__, 1, strides); }}
#define UNARY_STRIDES 1, 1, 8, 8
#define BINARY_STRIDES 1, 1, 1, 8, 8, 8

#define EITHER_TWIN(waits, name, ...) ((waits) ? name##_sync(__VA_ARGS__) : name(__VA_ARGS__))
