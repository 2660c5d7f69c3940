// A kernel and its launch that live in a header.
#pragma once

#include "cases.h"

template <class T>
__global__ __vector__ void store_size(Out out) {
    out[0] = sizeof(T);
}

template <class T>
void launch_from_header(Out out, aclrtStream stream) {
    store_size<T><<<1, nullptr, stream>>>(out);
}
