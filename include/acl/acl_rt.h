// The ACL runtime: devices, contexts, streams, events, memory and kernel binaries. Usable from C and C++11.
#pragma once

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ACL_CALL ACL_FUNC_VISIBILITY aclError

typedef enum aclrtRunMode { ACL_DEVICE, ACL_HOST } aclrtRunMode;
typedef enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL } aclrtLastErrLevel;
typedef enum aclrtFloatOverflowMode {
    ACL_RT_OVERFLOW_MODE_SATURATION,
    ACL_RT_OVERFLOW_MODE_INFNAN,
    ACL_RT_OVERFLOW_MODE_UNDEF
} aclrtFloatOverflowMode;

typedef enum aclrtDevAttr {
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
    ACL_DEV_ATTR_CUBE_CORE_NUM = 102,
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
    ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE = 204,
    ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE = 301,
    ACL_DEV_ATTR_L2_CACHE_SIZE = 302,
    ACL_DEV_ATTR_NPU_ARCH = 601
} aclrtDevAttr;

ACL_CALL aclInit(const char* configPath);
ACL_CALL aclFinalize(void);
ACL_CALL aclrtGetVersion(int32_t* major, int32_t* minor, int32_t* patch);

// The calling thread's messages since it last asked, or null. The text lasts until it asks again.
ACL_FUNC_VISIBILITY const char* aclGetRecentErrMsg(void);
ACL_CALL aclrtGetLastError(aclrtLastErrLevel level);
ACL_CALL aclrtPeekAtLastError(aclrtLastErrLevel level);

ACL_CALL aclrtSetDevice(int32_t deviceId);
ACL_CALL aclrtResetDevice(int32_t deviceId);
ACL_CALL aclrtResetDeviceForce(int32_t deviceId);
ACL_CALL aclrtGetDevice(int32_t* deviceId);
ACL_CALL aclrtGetDeviceCount(uint32_t* count);
ACL_CALL aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attribute, int64_t* value);
// A grant lets the current device use the peer's memory, and not the other way round.
ACL_CALL aclrtDeviceCanAccessPeer(int32_t* canAccessPeer, int32_t deviceId, int32_t peerDeviceId);
ACL_CALL aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags);
ACL_CALL aclrtDeviceDisablePeerAccess(int32_t peerDeviceId);
ACL_CALL aclrtDevicePeerAccessStatus(int32_t deviceId, int32_t peerDeviceId, int32_t* status);
ACL_CALL aclrtGetRunMode(aclrtRunMode* mode);
ACL_CALL aclrtSetDeviceSatMode(aclrtFloatOverflowMode mode);
ACL_CALL aclrtGetDeviceSatMode(aclrtFloatOverflowMode* mode);
ACL_CALL aclrtSynchronizeDevice(void);
// Timeouts count milliseconds, and -1 means none.
ACL_CALL aclrtSynchronizeDeviceWithTimeout(int32_t timeout);

ACL_CALL aclrtCreateContext(aclrtContext* context, int32_t deviceId);
ACL_CALL aclrtDestroyContext(aclrtContext context);
ACL_CALL aclrtSetCurrentContext(aclrtContext context);
ACL_CALL aclrtGetCurrentContext(aclrtContext* context);
ACL_CALL aclrtCtxGetCurrentDefaultStream(aclrtStream* stream);

#define ACL_STREAM_FAST_LAUNCH 0x1U
#define ACL_STREAM_FAST_SYNC 0x2U
#define ACL_CONTINUE_ON_FAILURE 0x0U
#define ACL_STOP_ON_FAILURE 0x1U
typedef enum aclrtStreamStatus {
    ACL_STREAM_STATUS_COMPLETE,
    ACL_STREAM_STATUS_NOT_READY,
    ACL_STREAM_STATUS_RESERVED = 0xFFFF
} aclrtStreamStatus;
typedef void (*aclrtHostFunc)(void* argument);

ACL_CALL aclrtCreateStream(aclrtStream* stream);
ACL_CALL aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flags);
ACL_CALL aclrtDestroyStream(aclrtStream stream);
ACL_CALL aclrtDestroyStreamForce(aclrtStream stream);
ACL_CALL aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode);
ACL_CALL aclrtStreamGetId(aclrtStream stream, int32_t* id);
ACL_CALL aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status);
ACL_CALL aclrtSynchronizeStream(aclrtStream stream);
ACL_CALL aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout);
ACL_CALL aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc function, void* argument);

#define ACL_EVENT_SYNC 0x1U
#define ACL_EVENT_CAPTURE_STREAM_PROGRESS 0x2U
#define ACL_EVENT_TIME_LINE 0x8U
typedef enum aclrtEventRecordedStatus {
    ACL_EVENT_RECORDED_STATUS_NOT_READY,
    ACL_EVENT_RECORDED_STATUS_COMPLETE
} aclrtEventRecordedStatus;
typedef enum aclrtEventStatus {
    ACL_EVENT_STATUS_COMPLETE,
    ACL_EVENT_STATUS_NOT_READY,
    ACL_EVENT_STATUS_RESERVED
} aclrtEventStatus;

ACL_CALL aclrtCreateEvent(aclrtEvent* event);
ACL_CALL aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags);
ACL_CALL aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flags);
ACL_CALL aclrtDestroyEvent(aclrtEvent event);
ACL_CALL aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
ACL_CALL aclrtResetEvent(aclrtEvent event, aclrtStream stream);
ACL_CALL aclrtQueryEvent(aclrtEvent event, aclrtEventStatus* status);
ACL_CALL aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status);
ACL_CALL aclrtSynchronizeEvent(aclrtEvent event);
ACL_CALL aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout);
ACL_CALL aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
// The time on this CPU, not on a chip.
ACL_CALL aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end);

typedef enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY,
    ACL_MEM_MALLOC_HUGE_FIRST_P2P,
    ACL_MEM_MALLOC_HUGE_ONLY_P2P,
    ACL_MEM_MALLOC_NORMAL_ONLY_P2P,
    ACL_MEM_MALLOC_HUGE1G_ONLY,
    ACL_MEM_MALLOC_HUGE1G_ONLY_P2P,
    ACL_MEM_TYPE_LOW_BAND_WIDTH = 0x100,
    ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x1000
} aclrtMemMallocPolicy;

typedef enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT,
    ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE,
    ACL_MEMCPY_INNER_DEVICE_TO_DEVICE,
    ACL_MEMCPY_INTER_DEVICE_TO_DEVICE
} aclrtMemcpyKind;

typedef enum aclrtMemAttr {
    ACL_DDR_MEM,
    ACL_HBM_MEM,
    ACL_DDR_MEM_HUGE,
    ACL_DDR_MEM_NORMAL,
    ACL_HBM_MEM_HUGE,
    ACL_HBM_MEM_NORMAL,
    ACL_MEM_NORMAL = 12,
    ACL_MEM_HUGE
} aclrtMemAttr;

ACL_CALL aclrtMalloc(void** address, size_t bytes, aclrtMemMallocPolicy policy);
ACL_CALL aclrtMallocAlign32(void** address, size_t bytes, aclrtMemMallocPolicy policy);
ACL_CALL aclrtMallocCached(void** address, size_t bytes, aclrtMemMallocPolicy policy);
ACL_CALL aclrtFree(void* address);
ACL_CALL aclrtMallocHost(void** address, size_t bytes);
ACL_CALL aclrtFreeHost(void* address);
ACL_CALL aclrtGetMemInfo(aclrtMemAttr attribute, size_t* free, size_t* total);
ACL_CALL aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind);
ACL_CALL aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream);
ACL_CALL aclrtMemcpy2d(void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width, size_t height,
                       aclrtMemcpyKind kind);
ACL_CALL aclrtMemcpy2dAsync(void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width, size_t height,
                            aclrtMemcpyKind kind, aclrtStream stream);
ACL_CALL aclrtMemset(void* address, size_t maxCount, int32_t value, size_t count);
ACL_CALL aclrtMemsetAsync(void* address, size_t maxCount, int32_t value, size_t count, aclrtStream stream);

typedef void* aclrtDrvMemHandle;
typedef enum aclrtMemHandleType { ACL_MEM_HANDLE_TYPE_NONE, ACL_MEM_HANDLE_TYPE_POSIX = 2 } aclrtMemHandleType;
typedef enum aclrtMemAllocationType { ACL_MEM_ALLOCATION_TYPE_PINNED } aclrtMemAllocationType;

typedef enum aclrtMemLocationType {
    ACL_MEM_LOCATION_TYPE_HOST,
    ACL_MEM_LOCATION_TYPE_DEVICE,
    ACL_MEM_LOCATION_TYPE_UNREGISTERED,
    ACL_MEM_LOCATION_TYPE_MANAGED,
    ACL_MEM_LOCATION_TYPE_HOST_NUMA
} aclrtMemLocationType;

typedef struct aclrtMemLocation {
    uint32_t id;
    aclrtMemLocationType type;
} aclrtMemLocation;

typedef struct aclrtPhysicalMemProp {
    aclrtMemHandleType handleType;
    aclrtMemAllocationType allocationType;
    aclrtMemAttr memAttr;
    aclrtMemLocation location;
    uint64_t reserve;
} aclrtPhysicalMemProp;

typedef enum aclrtMemGranularityOptions {
    ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM,
    ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED,
    ACL_RT_MEM_ALLOC_GRANULARITY_UNDEF = 0xFFFF
} aclrtMemGranularityOptions;

ACL_CALL aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp* properties, aclrtMemGranularityOptions option,
                                          size_t* granularity);
ACL_CALL aclrtMallocPhysical(aclrtDrvMemHandle* handle, size_t bytes, const aclrtPhysicalMemProp* properties,
                             uint64_t flags);
ACL_CALL aclrtFreePhysical(aclrtDrvMemHandle handle);
ACL_CALL aclrtReserveMemAddress(void** address, size_t bytes, size_t alignment, void* wanted, uint64_t flags);
ACL_CALL aclrtReleaseMemAddress(void* address);
ACL_CALL aclrtMapMem(void* address, size_t bytes, size_t offset, aclrtDrvMemHandle handle, uint64_t flags);
ACL_CALL aclrtUnmapMem(void* address);

typedef void* aclrtBinHandle;
typedef void* aclrtFuncHandle;
typedef void* aclrtArgsHandle;
typedef void* aclrtParamHandle;

// These say how the chip is to load a binary, and change nothing here.
#define ACL_RT_BINARY_MAGIC_ELF_AICORE 0x43554245U
#define ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE 0x41415246U
#define ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE 0x41494343U
typedef enum aclrtBinaryLoadOptionType {
    ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD = 1,
    ACL_RT_BINARY_LOAD_OPT_LAZY_MAGIC = 2,
    ACL_RT_BINARY_LOAD_OPT_MAGIC = 2,
    ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE = 3
} aclrtBinaryLoadOptionType;
typedef union aclrtBinaryLoadOptionValue {
    uint32_t isLazyLoad;
    uint32_t magic;
    int32_t cpuKernelMode;
    uint32_t rsv[4];
} aclrtBinaryLoadOptionValue;
typedef struct aclrtBinaryLoadOption {
    aclrtBinaryLoadOptionType type;
    aclrtBinaryLoadOptionValue value;
} aclrtBinaryLoadOption;
typedef struct aclrtBinaryLoadOptions {
    aclrtBinaryLoadOption* options;
    size_t numOpt;
} aclrtBinaryLoadOptions;
typedef struct aclrtLaunchKernelCfg aclrtLaunchKernelCfg;

// A binary is what ascendc_fatbin_library or aclrtc builds.
ACL_CALL aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions* options, aclrtBinHandle* binary);
ACL_CALL aclrtBinaryLoadFromData(const void* data, size_t bytes, const aclrtBinaryLoadOptions* options,
                                 aclrtBinHandle* binary);
ACL_CALL aclrtBinaryUnLoad(aclrtBinHandle binary);
ACL_CALL aclrtBinaryGetFunction(aclrtBinHandle binary, const char* kernelName, aclrtFuncHandle* function);
ACL_CALL aclrtKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle* arguments);
ACL_CALL aclrtKernelArgsAppend(aclrtArgsHandle arguments, void* value, size_t bytes, aclrtParamHandle* parameter);
ACL_CALL aclrtKernelArgsParaUpdate(aclrtArgsHandle arguments, aclrtParamHandle parameter, void* value, size_t bytes);
ACL_CALL aclrtKernelArgsFinalize(aclrtArgsHandle arguments);
ACL_CALL aclrtLaunchKernelWithConfig(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream,
                                     aclrtLaunchKernelCfg* config, aclrtArgsHandle arguments, void* reserved);
ACL_CALL aclrtLaunchKernel(aclrtFuncHandle function, uint32_t blocks, const void* arguments, size_t bytes,
                           aclrtStream stream);
ACL_CALL aclrtLaunchKernelWithArgsArray(void* function, uint32_t blocks, aclrtStream stream,
                                        aclrtLaunchKernelCfg* config, void** arguments);
// For SetSyncBaseAddr, on A2 and A3.
ACL_CALL aclrtGetHardwareSyncAddr(void** address);

typedef enum aclDeviceInfo {
    ACL_DEVICE_INFO_UNDEFINED = -1,
    ACL_DEVICE_INFO_AI_CORE_NUM = 0,
    ACL_DEVICE_INFO_VECTOR_CORE_NUM = 1,
    ACL_DEVICE_INFO_L2_SIZE = 2
} aclDeviceInfo;
ACL_CALL aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t* value);

#undef ACL_CALL

#ifdef __cplusplus
}
#endif
