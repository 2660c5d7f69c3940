// What the runtime and the platform say about themselves.
#include <array>
#include <set>

#include "tests/runtime/device.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

using Queries = OnDevice;
using testing::ElementsAre;

TEST_F(Queries, TheRuntimeIsAHostOfAnA2) {
    aclrtRunMode mode = ACL_DEVICE;
    int32_t major = -1, minor = -1, patch = -1;
    int64_t cubes = 0, vectors = 0;
    EXPECT_OK(aclrtGetRunMode(&mode));
    EXPECT_OK(aclrtGetVersion(&major, &minor, &patch));
    EXPECT_OK(aclGetDeviceCapability(0, ACL_DEVICE_INFO_AI_CORE_NUM, &cubes));
    EXPECT_OK(aclGetDeviceCapability(0, ACL_DEVICE_INFO_VECTOR_CORE_NUM, &vectors));
    EXPECT_EQ(mode, ACL_HOST);
    EXPECT_THAT((std::vector{major, minor, patch}), testing::Each(testing::Ge(0)));
    EXPECT_THAT((std::vector{cubes, vectors}), ElementsAre(24, 48));
}

TEST_F(Queries, EachStreamHasItsOwnIdAndAnEventItsStatus) {
    std::array<aclrtStream, 3> streams{stream};
    EXPECT_OK(aclrtCtxGetCurrentDefaultStream(&streams[1]));
    EXPECT_OK(aclrtCreateStreamWithConfig(&streams[2], 0, ACL_STREAM_FAST_LAUNCH));
    std::set<int32_t> ids;
    for (aclrtStream one : streams) {
        int32_t id = -1;
        EXPECT_OK(aclrtStreamGetId(one, &id));
        ids.insert(id);
    }
    EXPECT_EQ(ids.size(), 3U);
    aclrtEvent event = nullptr;
    aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
    EXPECT_OK(aclrtCreateEvent(&event));
    EXPECT_OK(aclrtRecordEvent(event, streams[2]));
    EXPECT_OK(aclrtSynchronizeEvent(event));
    EXPECT_OK(aclrtQueryEventStatus(event, &status));
    EXPECT_EQ(status, ACL_EVENT_RECORDED_STATUS_COMPLETE);
    EXPECT_OK(aclrtDestroyStreamForce(streams[2]));
    EXPECT_NE(aclrtSynchronizeStream(streams[2]), ACL_SUCCESS);
}

TEST_F(Queries, ADataBufferFollowsItsUpdate) {
    void* memory = nullptr;
    EXPECT_OK(aclrtMallocAlign32(&memory, 40, ACL_MEM_MALLOC_HUGE_FIRST));
    EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % 32, 0U);
    aclDataBuffer* const buffer = aclCreateDataBuffer(nullptr, 0);
    EXPECT_OK(aclUpdateDataBuffer(buffer, memory, 40));
    EXPECT_THAT((std::vector<size_t>{aclGetDataBufferSize(buffer), aclGetDataBufferSizeV2(buffer)}),
                ElementsAre(40, 40));
    EXPECT_OK(aclDestroyDataBuffer(buffer));
    EXPECT_OK(aclrtFree(memory));
}

TEST(DataTypes, TheSmallFloatsTakeAByte) {
    for (const aclDataType type : {ACL_HIFLOAT8, ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E8M0})
        EXPECT_EQ(aclDataTypeSize(type), 1U) << type;
}

TEST(Platform, DividesSlicesAndSetsMemoryAside) {
    using namespace platform_ascendc;
    PlatformAscendC platform = *PlatformAscendCManager::GetInstance("Ascend910B1");
    EXPECT_THAT((std::vector{platform.CalcTschNumBlocks(7, 24, 48), platform.CalcTschNumBlocks(7, 0, 48)}),
                ElementsAre(4, 7));
    EXPECT_EQ(platform.GetCoreNumVector(), 0U);
    EXPECT_GE(platform.GetResCubeGroupWorkSpaceSize(), 64U * 4 * 256);
    EXPECT_GE(platform.GetResGroupBarrierWorkSpaceSize(), 48U * 512);
    uint64_t figure = 0;
    platform.GetCoreMemBw(CoreMemType::L2, figure);
    EXPECT_EQ(figure, 110U);
    platform.ReserveLocalMemory(ReservedSize::RESERVED_SIZE_16K);
    platform.GetCoreMemSize(CoreMemType::UB, figure);
    EXPECT_EQ(figure, (192U - 16) * 1024 - 256);
}

}  // namespace
