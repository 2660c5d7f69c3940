// A dynamic input or output, as a kernel reads it.
//
// Documented: 64-bit words. The first is the byte offset of the addresses. Before those, each tensor has a word with
// its rank in the low half and its index in the high half, then its dimensions. Assumed: a scalar has one filler word.
#pragma once

#include "toprope/ascendc/basic.h"

namespace AscendC {

template <class T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t offset) const { return shape_[offset]; }
    __gm__ T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const {
        uint64_t size = 1;
        for (uint64_t i = 0; i != rank_; ++i) size *= shape_[i];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint64_t* shape_ = nullptr;
    uint64_t rank_ = 0;
    uint64_t index_ = 0;
    __gm__ T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(__gm__ void* data, uint32_t /*length*/ = ~0U, uint32_t /*count*/ = ~0U) { Init(data); }
    void Init(__gm__ void* data, uint32_t /*length*/ = ~0U, uint32_t /*count*/ = ~0U) {
        words_ = static_cast<uint64_t*>(data);
    }

    uint32_t GetSize() const {
        uint32_t count = 0;
        for (const uint64_t* at = words_ + 1; at < addresses(); at = after(at)) ++count;
        return count;
    }
    template <class T>
    __gm__ T* GetDataPtr(uint32_t index) const {
        return reinterpret_cast<__gm__ T*>(addresses()[index]);
    }
    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        const uint64_t* at = words_ + 1;
        for (uint32_t i = 0; i != index; ++i) at = after(at);
        desc.rank_ = static_cast<uint32_t>(*at);
        desc.index_ = index;
        desc.data_ = GetDataPtr<T>(index);
        for (uint64_t i = 0; i != desc.rank_; ++i) desc.shape_[i] = at[1 + i];
    }

private:
    const uint64_t* addresses() const { return words_ + words_[0] / sizeof(uint64_t); }
    static const uint64_t* after(const uint64_t* at) {
        const auto rank = static_cast<uint32_t>(*at);
        return at + 1 + (rank != 0 ? rank : 1);
    }

    const uint64_t* words_ = nullptr;
};

}  // namespace AscendC
