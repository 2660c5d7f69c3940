// The devices of PyTorch's `npu` back end.
#pragma once

#include <c10/core/Device.h>

#include "acl/acl.h"

#define C10_NPU_API __attribute__((visibility("default")))

namespace c10_npu {

C10_NPU_API c10::DeviceIndex device_count() noexcept;
C10_NPU_API c10::DeviceIndex current_device();
C10_NPU_API void set_device(c10::DeviceIndex device);
// Waits for the current device's streams, and throws what their kernels were found to do.
C10_NPU_API void device_synchronize();

}  // namespace c10_npu
