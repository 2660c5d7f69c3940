// Kernels loaded from a file and launched by handle. A binary is a shared library with one entry per kernel.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/files.h"
#include "runtime/context.h"
#include "runtime/launch.h"
#include "runtime/rt_ffts.h"

namespace toprope::runtime {
namespace {

struct Binary {
    void* library;
    std::string path;
};

struct Function {
    abi::KernelEntry entry;
    aclrtBinHandle binary;
};

struct Arguments {
    abi::KernelEntry entry;
    std::vector<char> bytes;
    uint32_t appended = 0;
    bool is_final = false;

    void set(uint32_t index, const void* value, size_t size) {
        if (value == nullptr) refuse(ACL_ERROR_INVALID_PARAM, "the value is null");
        if (index >= entry.parameter_count)
            refuse(ACL_ERROR_RT_PARAM_INVALID, "{} has only {} parameter(s)", entry.name, entry.parameter_count);
        const abi::KernelParameter& parameter = entry.parameters[index];
        if (size != parameter.bytes) {
            refuse(ACL_ERROR_RT_PARAM_INVALID, "parameter {} of {} has {} bytes, not {}", index + 1, entry.name,
                   parameter.bytes, size);
        }
        std::memcpy(bytes.data() + parameter.offset, value, size);
        is_final = false;
    }
};

struct Tables {
    Handles<Binary> binaries{"binary", ACL_ERROR_RT_INVALID_HANDLE};
    Handles<Function> functions{"function", ACL_ERROR_RT_INVALID_HANDLE};
    Handles<Arguments> arguments{"argument list", ACL_ERROR_RT_INVALID_HANDLE};
};

Tables& tables() {
    static auto* const instance = new Tables;
    return *instance;
}

abi::KernelEntry entry_of(aclrtFuncHandle handle) {
    const std::shared_ptr<Function> function = tables().functions.get(handle);
    if (!tables().binaries.find(function->binary))
        refuse(ACL_ERROR_RT_INVALID_HANDLE, "the binary of {} has been unloaded", function->entry.name);
    return function->entry;
}

// It is never unloaded: tasks in flight and reports still point into it.
aclrtBinHandle load_binary(const fs::path& file, const char* name) {
    void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr)
        refuse(ACL_ERROR_INVALID_FILE, "{}; a binary must be built by toprope's ascendc_fatbin_library or aclrtc",
               dlerror());
    return tables().binaries.add(std::make_shared<Binary>(Binary{library, name}));
}

void launch(const abi::KernelEntry& entry, const void* arguments, uint32_t blocks, aclrtStream stream,
            const void* caller) {
    submit_launch({entry, static_cast<const char*>(arguments), blocks, 0, stream, Site(), false, caller});
}

}  // namespace
}  // namespace toprope::runtime

using namespace toprope;
using namespace toprope::runtime;

aclError aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions* /*options*/, aclrtBinHandle* binary) {
    return acl_call(__func__, [&] {
        aclrtBinHandle& result = required(binary, "binHandle");
        required(path, "binPath");
        result = load_binary(fs::absolute(path), path);
    });
}

aclError aclrtBinaryLoadFromData(const void* data, size_t bytes, const aclrtBinaryLoadOptions* /*options*/,
                                 aclrtBinHandle* binary) {
    return acl_call(__func__, [&] {
        aclrtBinHandle& result = required(binary, "binHandle");
        const std::string_view content(&required(static_cast<const char*>(data), "data"), bytes);
        if (bytes == 0) refuse(ACL_ERROR_INVALID_PARAM, "the length is 0");
        // The file stays open, so that its name is never another's and reports can read its line tables.
        const int file = memfd_create("toprope-binary", MFD_CLOEXEC);
        const std::string path = fmt::format("/proc/{}/fd/{}", getpid(), file);
        if (file < 0 || !append_to_file(path, content))
            refuse(ACL_ERROR_BAD_ALLOC, "there is no memory for the binary");
        result = load_binary(path, "the binary");
    });
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binary) {
    return acl_call(__func__, [&] {
        tables().binaries.get(binary);
        tables().binaries.remove(binary);
    });
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* kernelName, aclrtFuncHandle* function) {
    return acl_call(__func__, [&] {
        aclrtFuncHandle& result = required(function, "funcHandle");
        required(kernelName, "kernelName");
        const std::shared_ptr<Binary> found = tables().binaries.get(binary);
        // The suffix is the version of KernelEntry's layout, which stored binaries depend on.
        void* const symbol = dlsym(found->library, fmt::format("toprope_entry_v1_{}", kernelName).c_str());
        if (symbol == nullptr) refuse(ACL_ERROR_RT_PARAM_INVALID, "{} has no kernel named {}", found->path, kernelName);
        const auto function_found = std::make_shared<Function>();
        reinterpret_cast<void (*)(abi::KernelEntry*)>(symbol)(&function_found->entry);
        function_found->binary = binary;
        result = tables().functions.add(function_found);
    });
}

aclError aclrtKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle* arguments) {
    return acl_call(__func__, [&] {
        aclrtArgsHandle& result = required(arguments, "argsHandle");
        const abi::KernelEntry entry = entry_of(function);
        result = tables().arguments.add(
            std::make_shared<Arguments>(Arguments{entry, std::vector<char>(entry.argument_bytes)}));
    });
}

// A parameter's handle is its position, from 1.
aclError aclrtKernelArgsAppend(aclrtArgsHandle arguments, void* value, size_t bytes, aclrtParamHandle* parameter) {
    return acl_call(__func__, [&] {
        aclrtParamHandle& result = required(parameter, "paramHandle");
        const std::shared_ptr<Arguments> list = tables().arguments.get(arguments);
        list->set(list->appended, value, bytes);
        result = reinterpret_cast<void*>(uintptr_t{++list->appended});
    });
}

aclError aclrtKernelArgsParaUpdate(aclrtArgsHandle arguments, aclrtParamHandle parameter, void* value, size_t bytes) {
    return acl_call(__func__, [&] {
        tables().arguments.get(arguments)->set(static_cast<uint32_t>(reinterpret_cast<uintptr_t>(parameter)) - 1, value,
                                               bytes);
    });
}

aclError aclrtKernelArgsFinalize(aclrtArgsHandle arguments) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Arguments> list = tables().arguments.get(arguments);
        if (list->appended != list->entry.parameter_count) {
            refuse(ACL_ERROR_RT_PARAM_INVALID, "{} takes {} argument(s), and {} were appended", list->entry.name,
                   list->entry.parameter_count, list->appended);
        }
        list->is_final = true;
    });
}

aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream,
                                     aclrtLaunchKernelCfg* /*config*/, aclrtArgsHandle arguments, void* reserved) {
    return acl_call(__func__, [&, caller = __builtin_return_address(0)] {
        if (reserved != nullptr) refuse(ACL_ERROR_INVALID_PARAM, "reserve must be null");
        const std::shared_ptr<Arguments> list = tables().arguments.get(arguments);
        if (list->entry.callee != entry_of(function).callee)
            refuse(ACL_ERROR_RT_PARAM_INVALID, "the arguments were made for {}", list->entry.name);
        if (!list->is_final) refuse(ACL_ERROR_RT_PARAM_INVALID, "call aclrtKernelArgsFinalize first");
        launch(list->entry, list->bytes.data(), blocks, stream, caller);
    });
}

aclError aclrtLaunchKernel(aclrtFuncHandle function, uint32_t blocks, const void* arguments, size_t bytes,
                           aclrtStream stream) {
    return acl_call(__func__, [&, caller = __builtin_return_address(0)] {
        const abi::KernelEntry entry = entry_of(function);
        if (bytes < entry.argument_bytes || (arguments == nullptr && bytes != 0)) {
            refuse(ACL_ERROR_RT_PARAM_INVALID, "{} takes {} bytes of arguments, not {}", entry.name,
                   entry.argument_bytes, bytes);
        }
        if (const machine::AllocationPtr home = machine::find_allocation(arguments);
            entry.argument_bytes != 0 && (!home || home->device != &current_device())) {
            report_misuse("aclrtLaunchKernel is given arguments that are not in this device's memory",
                          "copy them to memory from aclrtMalloc, or use aclrtLaunchKernelWithConfig");
        }
        settle_streams();  // the arguments lie in device memory, and a copy may be on its way there
        launch(entry, arguments, blocks, stream, caller);
    });
}

aclError aclrtLaunchKernelWithArgsArray(void* function, uint32_t blocks, aclrtStream stream,
                                        aclrtLaunchKernelCfg* /*config*/, void** arguments) {
    return acl_call(__func__, [&, caller = __builtin_return_address(0)] {
        const abi::KernelEntry entry = entry_of(function);
        Arguments list{entry, std::vector<char>(entry.argument_bytes)};
        for (uint32_t index = 0; index < entry.parameter_count; ++index)
            list.set(index, (&required(arguments, "args"))[index], entry.parameters[index].bytes);
        launch(entry, list.bytes.data(), blocks, stream, caller);
    });
}

// The flags between cores need no memory here, so the address only has to be this device's own.
aclError aclrtGetHardwareSyncAddr(void** address) {
    return acl_call(__func__, [&] {
        void*& result = required(address, "addr");
        machine::Device& device = current_device();
        const auto& architecture = *device.chip.architecture;
        if (architecture.has_combined_cores || architecture.has_direct_paths)
            refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "an {} has no such address", device.chip.name);
        result = &device;
    });
}

rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes) {
    if (address == nullptr || bytes == nullptr) return aclrtGetHardwareSyncAddr(nullptr);
    void* found = nullptr;
    const aclError status = aclrtGetHardwareSyncAddr(&found);
    *address = reinterpret_cast<uint64_t>(found);
    *bytes = 0;
    return status;
}
