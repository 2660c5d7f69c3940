#include "machine/operation.h"

#include "machine/memory/bounds.h"

namespace toprope::machine {
namespace {

void check(Core& core, const Operation& operation, Region& region, const char* verb) {
    const uint64_t bytes = region.span_bytes();
    if (bytes == 0) return;
    const Accessor who{operation.name, operation.site, verb, region.role};
    if (region.space == abi::Space::Global) {
        const uint32_t slack = std::min(region.alignment, abi::kBlockBytes) - 1;
        region.allocation = check_global(core, region.ref, bytes, slack, who);
    } else if (!region.ref.is_tensor() && core.space_of(region.ref.data) == region.space &&
               holds_scales(core.offset_of(region.ref.data))) {
        return;  // no program can name these, and the cube unit checks the addresses that it derives
    } else {
        check_on_chip(core, region.space, region.ref, bytes, region.alignment, who);
    }
}

}  // namespace

Announced::Announced(Core& core, const Operation& operation) : core_(core) {
    if (core.composite != nullptr)
        announce(as_users_call(core, operation));
    else
        announce(operation);
}

void Announced::announce(const Operation& operation) {
    Core& core = core_;
    for (Region& region : operation.reads) check(core, operation, region, "reads");
    for (Region& region : operation.writes) {
        check(core, operation, region, "writes");
        stores_ |= region.space == abi::Space::Global;
    }
    if (stores_) core.publish_stores();
    if (core.observer != nullptr) core.observer->operation(operation);
}

Announced::~Announced() {
    if (stores_ && core_.observer != nullptr) core_.observer->stored();
}

}  // namespace toprope::machine
