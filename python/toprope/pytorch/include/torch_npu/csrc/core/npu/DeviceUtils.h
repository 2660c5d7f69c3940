// Which of PyTorch's device types is `npu`.
#pragma once

#include <ATen/core/Tensor.h>

namespace torch_npu::utils {

inline c10::DeviceType get_npu_device_type() { return c10::kPrivateUse1; }
inline bool is_npu(const c10::Device& device) { return device.is_privateuseone(); }
inline bool is_npu(const at::Tensor& tensor) { return tensor.defined() && is_npu(tensor.device()); }
inline bool is_npu(const c10::TensorOptions& options) { return is_npu(options.device()); }

}  // namespace torch_npu::utils
