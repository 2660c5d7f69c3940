#include <numeric>

#include "tests/runtime/device.h"

namespace {

using Memory = OnDevice;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Memory, CopiesAndFillsRunInStreamOrder) {
    uint8_t* const first = upload<uint8_t>({1, 2, 3, 4, 5, 6});
    auto* const second = zeros<uint8_t>(6);
    EXPECT_OK(aclrtMemsetAsync(first + 1, 5, 9, 2, stream));
    EXPECT_OK(aclrtMemcpyAsync(second, 6, first, 5, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
    EXPECT_OK(aclrtMemsetAsync(first, 6, 0, 6, stream));
    EXPECT_THAT(download(second, 6), ElementsAre(1, 9, 9, 4, 5, 0));
}

TEST_F(Memory, PhysicalMemoryKeepsItsBytesBetweenMappings) {
    aclrtPhysicalMemProp properties{};
    properties.location = {0, ACL_MEM_LOCATION_TYPE_DEVICE};
    size_t page = 0;
    aclrtDrvMemHandle handle = nullptr;
    void* reserved = nullptr;
    EXPECT_OK(aclrtMemGetAllocationGranularity(&properties, ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM, &page));
    EXPECT_OK(aclrtMallocPhysical(&handle, page, &properties, 0));
    EXPECT_OK(aclrtReserveMemAddress(&reserved, 2 * page, 0, nullptr, 0));
    auto* const first = static_cast<uint8_t*>(reserved);
    EXPECT_EQ(aclrtMemset(first, 2, 7, 2), ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_THAT(recent_error(), HasSubstr("call aclrtMapMem first"));

    EXPECT_OK(aclrtMapMem(first, page, 0, handle, 0));
    EXPECT_OK(aclrtMemset(first, 2, 7, 2));
    EXPECT_EQ(aclrtMapMem(first, page, 0, handle, 0), ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_EQ(aclrtReleaseMemAddress(first), ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_OK(aclrtUnmapMem(first));
    EXPECT_OK(aclrtMapMem(first + page, page, 0, handle, 0));
    EXPECT_THAT(download(first + page, 2), ElementsAre(7, 7));

    EXPECT_OK(aclrtUnmapMem(first + page));
    EXPECT_OK(aclrtFreePhysical(handle));
    EXPECT_EQ(aclrtFreePhysical(handle), ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_OK(aclrtReleaseMemAddress(first));
}

TEST_F(Memory, APlaneCopyFollowsBothPitches) {
    std::vector<uint8_t> host(12);
    std::iota(host.begin(), host.end(), 1);
    auto* const plane = zeros<uint8_t>(9);
    EXPECT_OK(aclrtMemcpy2d(plane, 3, host.data(), 4, 2, 3, ACL_MEMCPY_HOST_TO_DEVICE));
    EXPECT_THAT(download(plane, 9), ElementsAre(1, 2, 0, 5, 6, 0, 9, 10, 0));
}

TEST_F(Memory, ARefusedCopyChangesNothing) {
    uint8_t* const buffer = upload<uint8_t>({1, 2, 3, 4});
    const std::vector<uint8_t> host(100);
    EXPECT_EQ(aclrtMemcpy(buffer, 4, host.data(), 5, ACL_MEMCPY_HOST_TO_DEVICE), ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_THAT(recent_error(), HasSubstr("destMax"));
    EXPECT_EQ(aclrtMemcpy(buffer, 100, host.data(), 100, ACL_MEMCPY_HOST_TO_DEVICE), ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_THAT(recent_error(), HasSubstr("4-byte buffer"));
    EXPECT_EQ(aclrtMemcpyAsync(buffer, 4, host.data(), 4, ACL_MEMCPY_DEVICE_TO_HOST, stream),
              ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_EQ(aclrtMemcpy(buffer, 4, nullptr, 4, ACL_MEMCPY_HOST_TO_DEVICE), ACL_ERROR_INVALID_PARAM);
    EXPECT_THAT(download(buffer, 4), ElementsAre(1, 2, 3, 4));
}

TEST_F(Memory, IsFreedOnceAndByItsOwnAllocator) {
    void* pinned = nullptr;
    EXPECT_OK(aclrtMallocHost(&pinned, 64));
    EXPECT_EQ(aclrtFree(pinned), ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_OK(aclrtFreeHost(pinned));
    EXPECT_EQ(aclrtFreeHost(pinned), ACL_ERROR_RT_PARAM_INVALID);
    EXPECT_THAT(recent_error(), HasSubstr("freed already"));
}

TEST_F(Memory, IsLimitedToTheChips) {
    size_t before = 0;
    size_t after = 0;
    size_t total = 0;
    EXPECT_OK(aclrtGetMemInfo(ACL_HBM_MEM, &before, &total));
    zeros<uint8_t>(1U << 20U);
    EXPECT_OK(aclrtGetMemInfo(ACL_HBM_MEM, &after, &total));
    EXPECT_GE(before - after, 1U << 20U);
    void* address = nullptr;
    EXPECT_EQ(aclrtMalloc(&address, total, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_RT_MEMORY_ALLOCATION);
    EXPECT_EQ(aclrtMalloc(&address, 0, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_INVALID_PARAM);
}

}  // namespace
