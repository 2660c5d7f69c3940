// The tutorials' Add: equal slices, queues, two buffers each. Lengths divide evenly.
#pragma once

#include "kernel_operator.h"

struct OnTensors {
    template <class Tensor>
    __aicore__ void operator()(const Tensor& z, const Tensor& x, const Tensor& y, uint32_t count) const {
        AscendC::Add(z, x, y, static_cast<int32_t>(count));
    }
};

template <class T, class Sum = OnTensors>
__global__ __vector__ void add(__gm__ T* x, __gm__ T* y, __gm__ T* z, uint32_t length, uint32_t tile) {
    using namespace AscendC;
    const uint32_t slice = length / GetBlockNum();
    GlobalTensor<T> xGm, yGm, zGm;
    xGm.SetGlobalBuffer(x + GetBlockIdx() * slice, slice);
    yGm.SetGlobalBuffer(y + GetBlockIdx() * slice, slice);
    zGm.SetGlobalBuffer(z + GetBlockIdx() * slice, slice);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> xQueue, yQueue;
    TQue<TPosition::VECOUT, 2> zQueue;
    pipe.InitBuffer(xQueue, 2, tile * sizeof(T));
    pipe.InitBuffer(yQueue, 2, tile * sizeof(T));
    pipe.InitBuffer(zQueue, 2, tile * sizeof(T));
    for (uint32_t at = 0; at < slice; at += tile) {
        LocalTensor<T> a = xQueue.AllocTensor<T>();
        LocalTensor<T> b = yQueue.AllocTensor<T>();
        DataCopy(a, xGm[at], tile);
        DataCopy(b, yGm[at], tile);
        xQueue.EnQue(a);
        yQueue.EnQue(b);
        a = xQueue.DeQue<T>();
        b = yQueue.DeQue<T>();
        LocalTensor<T> sum = zQueue.AllocTensor<T>();
        Sum{}(sum, a, b, tile);
        zQueue.EnQue(sum);
        xQueue.FreeTensor(a);
        yQueue.FreeTensor(b);
        sum = zQueue.DeQue<T>();
        DataCopy(zGm[at], sum, tile);
        zQueue.FreeTensor(sum);
    }
}
