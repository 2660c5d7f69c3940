// The chip, as a tiling context hands it out. PlatformAscendC answers most questions about it.
#pragma once

#include <string>

#include "tiling/platform/platform_ascendc.h"

namespace fe {

enum class LocalMemType : uint8_t { L0_A, L0_B, L0_C, L1, L2, UB, HBM };

class PlatFormInfos {
public:
    uint32_t GetCoreNum() { return platform().GetCoreNum(); }
    uint32_t GetCoreNumByType(const std::string& type) {
        return type == "VectorCore" ? platform().GetCoreNumAiv() : platform().GetCoreNumAic();
    }
    void GetLocalMemSize(LocalMemType memory, uint64_t& bytes) {
        platform().GetCoreMemSize(static_cast<platform_ascendc::CoreMemType>(memory), bytes);
    }

private:
    platform_ascendc::PlatformAscendC platform() { return platform_ascendc::PlatformAscendC(this); }
};

}  // namespace fe
