// Runs an extension's launch in order with PyTorch's own. We keep no queue on the host, so that is at once.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "torch_npu/csrc/core/npu/DeviceUtils.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace at_npu::native {

class OpCommand {
public:
    // It returns an ACL status.
    using Handler = std::function<int()>;

    static void RunOpApi(const std::string& name, const Handler& handler, bool sync = false) {
        const int status = handler();
        const char* const cause = status != 0 ? aclGetRecentErrMsg() : nullptr;
        TORCH_CHECK(status == 0, name, " failed with ", status, cause != nullptr ? ": " : "",
                    cause != nullptr ? cause : "");
        if (sync) c10_npu::getCurrentNPUStream().synchronize();
    }

    static void RunOpApiV2(const std::string& name, const Handler& handler, bool sync = false) {
        RunOpApi(name, handler, sync);
    }

    OpCommand& Name(std::string name) {
        name_ = std::move(name);
        return *this;
    }

    OpCommand& SetCustomHandler(Handler handler) {
        handler_ = std::move(handler);
        return *this;
    }

    void Run() const {
        TORCH_CHECK_NOT_IMPLEMENTED(handler_, name_, ": an OpCommand without SetCustomHandler is not implemented yet");
        RunOpApi(name_, handler_);
    }

private:
    std::string name_;
    Handler handler_;
};

}  // namespace at_npu::native
