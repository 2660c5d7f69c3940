#include "tiling/platform/platform_ascendc.h"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "base/exit_status.h"
#include "base/text.h"
#include "runtime/context.h"
#include "runtime/platform_facts.h"

namespace platform_ascendc {
namespace {

using toprope::runtime::chip_of;
using toprope::runtime::fact_number;

// A2 and A3 tell their cores apart, and the 310P does not.
bool has_separate_cores(const fe::PlatFormInfos& platform) {
    ge::AscendString kinds;
    return platform.find("SoCInfo", "core_type_list", kinds) && kinds == "CubeCore,VectorCore";
}

uint32_t count_of(const fe::PlatFormInfos& platform, const char* key) {
    return static_cast<uint32_t>(fact_number(platform, "SoCInfo", has_separate_cores(platform) ? key : "ai_core_cnt"));
}

const fe::PlatFormInfos* or_running(const fe::PlatFormInfos* platform) {
    static const auto* const kRunning = new fe::PlatFormInfos;
    return platform != nullptr ? platform : kRunning;
}

}  // namespace

PlatformAscendC::PlatformAscendC(fe::PlatFormInfos* platform) : platform_(or_running(platform)) {}

// Documented: where cube and vector cores are separate, this counts the vector cores.
uint32_t PlatformAscendC::GetCoreNum() const {
    return platform_->chosen_cores != 0 && !has_separate_cores(*platform_) ? platform_->chosen_cores : GetCoreNumAiv();
}
uint32_t PlatformAscendC::GetCoreNumAic() const { return count_of(*platform_, "cube_core_cnt"); }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return count_of(*platform_, "vector_core_cnt"); }
// Only the 310P has vector cores outside its AI cores.
uint32_t PlatformAscendC::GetCoreNumVector() const {
    if (GetCurNpuArch() != NpuArch::DAV_2002) return 0;
    return static_cast<uint32_t>(fact_number(*platform_, "SoCInfo", "vector_core_cnt"));
}

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
    if (cubeCores == 0 || vectorCores < cubeCores) return slices;
    const uint32_t vectors_per_block = vectorCores / cubeCores;
    return (slices + vectors_per_block - 1) / vectors_per_block;
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
    const auto in_core = [&](const char* key) { return fact_number(*platform_, "AICoreSpec", key); };
    const auto less = [](uint64_t all, uint64_t kept) { return std::max(all, kept) - kept; };
    // The guide keeps these for the two kinds of core to talk, and shipped tests expect them to be left out.
    const uint64_t messages = GetSocVersion() == SocVersion::ASCEND910B ? 256 : 0;
    switch (memory) {
        case CoreMemType::L0_A: bytes = in_core("l0_a_size"); break;
        case CoreMemType::L0_B: bytes = in_core("l0_b_size"); break;
        case CoreMemType::L0_C: bytes = in_core("l0_c_size"); break;
        case CoreMemType::L1: bytes = less(in_core("l1_size"), messages); break;
        case CoreMemType::L2: bytes = fact_number(*platform_, "SoCInfo", "l2_size"); break;
        case CoreMemType::UB: bytes = less(in_core("ub_size"), messages + reserved_ub_bytes_); break;
        case CoreMemType::HBM: bytes = fact_number(*platform_, "SoCInfo", "memory_size"); break;
        case CoreMemType::FB: bytes = in_core("fb0_size"); break;
        case CoreMemType::BT: bytes = in_core("bt_size"); break;
        case CoreMemType::RESERVED: bytes = 0; break;
    }
}

// Documented: only L2 and HBM have a figure.
void PlatformAscendC::GetCoreMemBw(const CoreMemType& memory, uint64_t& bandwidth) const {
    const toprope::Architecture& architecture = *chip_of(*platform_).architecture;
    bandwidth = memory == CoreMemType::L2    ? architecture.l2_bytes_per_cycle
                : memory == CoreMemType::HBM ? architecture.memory_bytes_per_cycle
                                             : 0;
}

void PlatformAscendC::ReserveLocalMemory(ReservedSize size) {
    reserved_ub_bytes_ = 8192U << static_cast<unsigned>(size);
}

// Assumed: the 16 MiB that published operators set aside for it.
uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return 16U << 20U; }

// Assumed: the reference gives no figure. 1 MiB holds 16 groups with a queue of 256-byte messages for each of 64 cores.
uint32_t PlatformAscendC::GetResCubeGroupWorkSpaceSize() const { return 1U << 20U; }
// Assumed likewise. It holds 32 barriers among 64 cores.
uint32_t PlatformAscendC::GetResGroupBarrierWorkSpaceSize() const { return 1U << 20U; }

SocVersion PlatformAscendC::GetSocVersion() const {
    ge::AscendString name;
    platform_->find("version", "Short_SoC_version", name);
    const std::string family = toprope::lower_case(name.GetString());
    if (family == "ascend910") return SocVersion::ASCEND910;
    const auto chip = std::ranges::find(toprope::chips(), toprope::family_of(family), &toprope::Chip::family);
    if (chip == toprope::chips().end()) return SocVersion::RESERVED_VERSION;
    switch (static_cast<NpuArch>(chip->architecture->npu_arch)) {
        case NpuArch::DAV_1001: return SocVersion::ASCEND910;
        case NpuArch::DAV_2002: return SocVersion::ASCEND310P;
        case NpuArch::DAV_3002: return SocVersion::ASCEND310B;
        case NpuArch::DAV_3003: return SocVersion::KIRINX90;
        case NpuArch::DAV_3113: return SocVersion::KIRIN9030;
        case NpuArch::DAV_3510: return SocVersion::ASCEND950;
        default: return SocVersion::ASCEND910B;  // Documented: A2 and A3 both answer this.
    }
}

NpuArch PlatformAscendC::GetCurNpuArch() const {
    const uint64_t number = fact_number(*platform_, "version", "NpuArch");
    return number != 0 ? static_cast<NpuArch>(number) : NpuArch::DAV_RESV;
}

PlatformAscendC* PlatformAscendCManager::GetInstance() { return GetInstance(nullptr); }

PlatformAscendC* PlatformAscendCManager::GetInstance(const char* socVersion) {
    static auto* const platforms = new std::map<const toprope::Chip*, std::pair<fe::PlatFormInfos, PlatformAscendC>>;
    static auto* const mutex = new std::mutex;
    try {
        const toprope::Chip* chip =
            socVersion == nullptr ? &toprope::runtime::current_device().chip : &toprope::chip_named(socVersion);
        const std::scoped_lock lock(*mutex);
        const auto [entry, is_new] = platforms->try_emplace(chip, fe::PlatFormInfos(), nullptr);
        auto& [facts, platform] = entry->second;
        if (is_new) {
            facts.chip = chip;
            platform = PlatformAscendC(&facts);
        }
        return &platform;
    } catch (const toprope::Failure& failure) {
        fmt::print(stderr, "toprope: error: PlatformAscendCManager::GetInstance: {}\n", failure.what());
        return nullptr;
    }
}

}  // namespace platform_ascendc
