// A TPipe's SPM buffer: global memory that holds what UB has no room for.
#pragma once

#include "toprope/ascendc/copy.h"
#include "toprope/ascendc/tensor.h"

namespace toprope {

// Assumed: each call waits for every pipe, before its copy and after.
class SpillArea {
public:
    template <class T>
    void InitSpmBuffer(const AscendC::GlobalTensor<T>& workspace, int32_t bytes) {
        memory_ = workspace.ref();
        bytes_ = bytes;
    }

    void InitSpmBuffer(int32_t /*bytes*/, TOPROPE_SITE) const {
        if (!kChip.has_combined_cores)
            abi::refuse("InitSpmBuffer needs a workspace: this chip cannot keep an SPM buffer in L1", site);
        abi::unimplemented("An SPM buffer in L1", site);
    }

    template <class T>
    void WriteSpmBuffer(const AscendC::LocalTensor<T>& src, const AscendC::DataCopyParams& params, int32_t offset = 0,
                        TOPROPE_SITE) const {
        move(true, src.ref(), params, offset, site);
    }

    template <class T>
    void WriteSpmBuffer(const AscendC::LocalTensor<T>& src, int32_t elements, int32_t offset = 0, TOPROPE_SITE) const {
        move(true, src.ref(), one_burst<T>(elements), offset, site);
    }

    template <class T>
    void ReadSpmBuffer(const AscendC::LocalTensor<T>& dst, const AscendC::DataCopyParams& params, int32_t offset = 0,
                       TOPROPE_SITE) const {
        move(false, dst.ref(), params, offset, site);
    }

    template <class T>
    void ReadSpmBuffer(const AscendC::LocalTensor<T>& dst, int32_t elements, int32_t offset = 0, TOPROPE_SITE) const {
        move(false, dst.ref(), one_burst<T>(elements), offset, site);
    }

private:
    // Assumed: a partial block is moved whole, so that no element is lost.
    template <class T>
    static AscendC::DataCopyParams one_burst(int32_t elements) {
        return {1, (bytes_of<T>(static_cast<uint32_t>(elements)) + abi::kBlockBytes - 1) / abi::kBlockBytes, 0, 0};
    }

    void move(bool writes, const abi::Ref& local, const AscendC::DataCopyParams& params, int32_t offset,
              Site site) const {
        const int64_t gap = writes ? params.dstStride : params.srcStride;
        if (offset < 0 || offset + (params.blockCount * (params.blockLen + gap) - gap) * abi::kBlockBytes > bytes_)
            abi::refuse("this copy leaves the SPM buffer that InitSpmBuffer was given", site);
        const abi::Ref global{memory_.data + offset, memory_.owner};
        abi::pipe_barrier(abi::Pipe::All, site);
        abi::execute(abi::CopyInstruction{writes ? "WriteSpmBuffer" : "ReadSpmBuffer", site,
                                          writes ? abi::Route::LocalToGlobal : abi::Route::GlobalToLocal,
                                          abi::CopyInstruction::Form::Blocks, 1, writes ? global : local,
                                          writes ? local : global, params.blockCount, params.blockLen, params.srcStride,
                                          params.dstStride});
        abi::pipe_barrier(abi::Pipe::All, site);
    }

    abi::Ref memory_;
    int32_t bytes_ = 0;
};

}  // namespace toprope
