#include "check/races/last_stores.h"

#include <mutex>
#include <utility>

#include "base/finding_json.h"

namespace toprope::check {
namespace {

struct Store {
    uintptr_t allocation;
    Run run;
    CoreId core;
};

struct Launch {
    uint32_t blocks = 0;
    abi::KernelShape shape{};
    std::vector<Store> stores{};
};

std::atomic<bool> is_wanted{false};
std::mutex latest_mutex;
Launch latest;

}  // namespace

void keep_stores(const LaunchAccesses& accesses, uint32_t blocks) {
    if (!is_wanted) return;
    const std::scoped_lock lock(latest_mutex);
    latest = {blocks, accesses.shape};
    for (const CoreRun& one : accesses.runs) {
        if (one.writes) latest.stores.push_back({reinterpret_cast<uintptr_t>(one.allocation->data), one.run, one.core});
    }
}

std::string take_stores() {
    is_wanted = true;
    const std::scoped_lock lock(latest_mutex);
    const Launch launch = std::exchange(latest, {});
    auto stores = nlohmann::ordered_json::array();
    for (const auto& [allocation, run, core] : launch.stores) {
        const Place place = run.source.where.place();
        stores.push_back({{"allocation", allocation},
                          {"begin", run.begin},
                          {"bytes", run.bytes},
                          {"pitch", run.pitch},
                          {"count", run.count},
                          {"block", core.block},
                          {"core", core.name(launch.shape)},
                          {"file", place.file},
                          {"line", place.line}});
    }
    return json_text({{"blocks", launch.blocks}, {"stores", stores}}, -1);
}

}  // namespace toprope::check
