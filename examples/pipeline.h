// The pipeline of add.asc, written once for any type, any number of inputs and any computation.
#pragma once

#include "kernel_operator.h"

template <class T, size_t kInputs>
class Pipeline {
public:
    static constexpr uint32_t kTile = 16384 / sizeof(T);
    using Tensors = AscendC::LocalTensor<T>[kInputs];

    __aicore__ Pipeline(__gm__ T* const (&inputs)[kInputs], __gm__ T* output, uint32_t length) : length_(length) {
        for (size_t i = 0; i < kInputs; ++i) {
            inputs_[i].SetGlobalBuffer(inputs[i], length);
            pipe_.InitBuffer(inQueues_[i], kBuffers, kTile * sizeof(T));
        }
        output_.SetGlobalBuffer(output, length);
        pipe_.InitBuffer(outQueue_, kBuffers, kTile * sizeof(T));
    }

    // Calls compute(result, inputs, count) for each of this core's tiles. The cores take tiles in turn.
    template <class Compute>
    __aicore__ void Run(Compute compute) {
        for (int64_t at = AscendC::GetBlockIdx() * kTile; at < length_; at += AscendC::GetBlockNum() * kTile) {
            const auto count = static_cast<int32_t>(AscendC::Std::min(kTile, length_ - at));
            const AscendC::DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
            Tensors in;
            for (size_t i = 0; i < kInputs; ++i) {
                in[i] = inQueues_[i].template AllocTensor<T>();
                AscendC::DataCopyPad(in[i], inputs_[i][at], bytes, {});
                inQueues_[i].EnQue(in[i]);
                in[i] = inQueues_[i].template DeQue<T>();
            }
            AscendC::LocalTensor<T> out = outQueue_.template AllocTensor<T>();
            compute(out, in, count);
            for (size_t i = 0; i < kInputs; ++i) inQueues_[i].FreeTensor(in[i]);
            outQueue_.EnQue(out);
            out = outQueue_.template DeQue<T>();
            AscendC::DataCopyPad(output_[at], out, bytes);
            outQueue_.FreeTensor(out);
        }
    }

private:
    static constexpr uint8_t kBuffers = 2;

    AscendC::TPipe pipe_;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> inQueues_[kInputs];
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> outQueue_;
    AscendC::GlobalTensor<T> inputs_[kInputs];
    AscendC::GlobalTensor<T> output_;
    uint32_t length_;
};
