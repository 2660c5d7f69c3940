// The chip's core counts and capacities, for tiling on the host. Usable from C++11.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)

namespace fe {
class PlatFormInfos;
}  // namespace fe

enum class NpuArch : uint32_t {
    DAV_1001 = 1001,
    DAV_2002 = 2002,
    DAV_2201 = 2201,
    DAV_3002 = 3002,
    DAV_3003 = 3003,
    DAV_3113 = 3113,
    DAV_3510 = 3510,
    DAV_5102 = 5102,  // no chip of toprope's, but published tiling asks for it
    DAV_RESV = 0xFFFF
};

namespace platform_ascendc {

enum class CoreMemType : uint8_t { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion : uint32_t {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_95 = ASCEND950,  // its earlier name
    ASCEND910_93,
    KIRINX90,
    KIRIN9030,
    RESERVED_VERSION = 99999
};
enum class ReservedSize : uint8_t { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC {
public:
    // Null stands for the chip that the program runs on.
    explicit PlatformAscendC(fe::PlatFormInfos* platform);

    uint32_t GetCoreNum() const;
    uint32_t GetCoreNumAic() const;
    uint32_t GetCoreNumAiv() const;
    uint32_t GetCoreNumVector() const;
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const;
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
        return CalcTschNumBlocks(slices, cubeCores, vectorCores);
    }
    void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const;
    // In bytes per cycle.
    void GetCoreMemBw(const CoreMemType& memory, uint64_t& bandwidth) const;
    // Later answers for UB leave this much out.
    void ReserveLocalMemory(ReservedSize size);
    uint32_t GetLibApiWorkSpaceSize() const;
    uint32_t GetResCubeGroupWorkSpaceSize() const;
    uint32_t GetResGroupBarrierWorkSpaceSize() const;
    SocVersion GetSocVersion() const;
    NpuArch GetCurNpuArch() const;

private:
    const fe::PlatFormInfos* platform_;
    uint32_t reserved_ub_bytes_ = 0;
};

class PlatformAscendCManager {
public:
    static PlatformAscendC* GetInstance();
    // Null, with a message, for a chip that toprope does not know.
    static PlatformAscendC* GetInstance(const char* socVersion);
};

}  // namespace platform_ascendc

#pragma GCC visibility pop
