// The kernel of StoredAdd: z = x + y. The cores take tiles in turn, and the last tile may be short.
#include "kernel_operator.h"
#include "stored_add_tiling.h"

template <class T>
class KernelStoredAdd {
public:
    __aicore__ inline KernelStoredAdd(GM_ADDR x, GM_ADDR y, GM_ADDR z, const StoredAddTilingData& tiling)
        : length_(tiling.length), tileLength_(tiling.tileLength) {
        x_.SetGlobalBuffer((__gm__ T*)x, length_);
        y_.SetGlobalBuffer((__gm__ T*)y, length_);
        z_.SetGlobalBuffer((__gm__ T*)z, length_);
        pipe_.InitBuffer(xQueue_, kBuffers, tileLength_ * sizeof(T));
        pipe_.InitBuffer(yQueue_, kBuffers, tileLength_ * sizeof(T));
        pipe_.InitBuffer(zQueue_, kBuffers, tileLength_ * sizeof(T));
    }

    __aicore__ inline void Process() {
        const uint64_t step = AscendC::GetBlockNum() * tileLength_;
        for (uint64_t at = AscendC::GetBlockIdx() * tileLength_; at < length_; at += step) {
            const uint32_t count = length_ - at < tileLength_ ? length_ - at : tileLength_;
            CopyIn(at, count);
            Compute(count);
            CopyOut(at, count);
        }
    }

private:
    // With two buffers, one tile is copied while another is computed.
    static constexpr uint8_t kBuffers = 2;

    // DataCopyPad counts bytes, so a tail need not fill a 32-byte block.
    __aicore__ inline static AscendC::DataCopyExtParams BytesOf(uint32_t count) {
        return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline void CopyIn(uint64_t at, uint32_t count) {
        const AscendC::DataCopyPadExtParams<T> noPadding{false, 0, 0, 0};
        AscendC::LocalTensor<T> x = xQueue_.AllocTensor<T>();
        AscendC::LocalTensor<T> y = yQueue_.AllocTensor<T>();
        AscendC::DataCopyPad(x, x_[at], BytesOf(count), noPadding);
        AscendC::DataCopyPad(y, y_[at], BytesOf(count), noPadding);
        xQueue_.EnQue(x);
        yQueue_.EnQue(y);
    }

    __aicore__ inline void Compute(uint32_t count) {
        AscendC::LocalTensor<T> x = xQueue_.DeQue<T>();
        AscendC::LocalTensor<T> y = yQueue_.DeQue<T>();
        AscendC::LocalTensor<T> z = zQueue_.AllocTensor<T>();
        AscendC::Add(z, x, y, count);  // Your computation goes here, and into reference.py.
        zQueue_.EnQue(z);
        xQueue_.FreeTensor(x);
        yQueue_.FreeTensor(y);
    }

    __aicore__ inline void CopyOut(uint64_t at, uint32_t count) {
        AscendC::LocalTensor<T> z = zQueue_.DeQue<T>();
        AscendC::DataCopyPad(z_[at], z, BytesOf(count));
        zQueue_.FreeTensor(z);
    }

    AscendC::TPipe pipe_;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> xQueue_;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> yQueue_;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> zQueue_;
    AscendC::GlobalTensor<T> x_;
    AscendC::GlobalTensor<T> y_;
    AscendC::GlobalTensor<T> z_;
    uint64_t length_;
    uint64_t tileLength_;
};

extern "C" __global__ __aicore__ void stored_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(StoredAddTilingData);
    GET_TILING_DATA(tilingData, tiling);
    KernelStoredAdd<DTYPE_X> kernel(x, y, z, tilingData);
    kernel.Process();
}
