// What the parts of the `npu` back end share. _backend.py compiles every .cpp file here as one unit.
#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/Allocator.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

// For Python, through ctypes. These must not throw.
#define TOPROPE_NPU_EXPORT extern "C" C10_NPU_API

namespace toprope::pytorch {

inline constexpr c10::DeviceType kNpu = c10::DeviceType::PrivateUse1;
inline constexpr size_t kMostDevices = 64;

// Throws with the runtime's message.
void check_acl(aclError status);
// Throws the errors that kernels have been found to make.
void throw_findings();

// Gives the calling thread the current device's context, and returns that device.
c10::DeviceIndex use_current_device();
// Whether this process was forked from one that had used the device, whose streams' threads it lacks.
bool is_in_bad_fork();

// Runs nothing of the task queue.
aclrtStream handle_of(c10_npu::NPUStream stream);

// These throw PyTorch's "same device" error.
void require_device(c10::Device device, const at::Tensor& tensor, const std::string& op, const std::string& argument);
// The device of the call on the stack, if it has a tensor that decides it.
std::optional<c10::Device> common_device(const c10::OperatorHandle& op, const torch::jit::Stack& stack);

c10::Allocator* device_allocator();
// For a tensor that has just been made.
at::Tensor with_described_storage(at::TensorBase fresh);
c10::Allocator* pinned_allocator();
bool is_pinned(const void* data);
// The current one for memory that is no tensor's.
c10::Device device_of_memory(const void* data);

// These run a built-in Ascend C operator. They return false, with nothing done, if none takes the call.
bool run_built_in(const c10::OperatorHandle& op, torch::jit::Stack* stack);
bool copy_with_built_in(const at::Tensor& src, const at::Tensor& dst);

// For a call that no built-in operator takes.
void run_on_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack, c10::Device device);
// Tells the checker that the host has filled `dst`, and with which bytes if they are a plain copy.
void tell_of_copy(const at::Tensor& dst, const void* src);
void tell_of_read(const at::Tensor& tensor);

// These two change a call's arguments. The second is for tensors on the CPU.
void make_gelu_tanh(const c10::OperatorHandle& op, torch::jit::Stack& stack);
void round_operands_to_hf32(const c10::OperatorHandle& op, torch::jit::Stack& stack);

// The CPU generator that stands behind one of the device's, or behind its default one.
at::Generator cpu_generator(const std::optional<at::Generator>& given, c10::DeviceIndex device);

}  // namespace toprope::pytorch
