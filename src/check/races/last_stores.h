// Which core stored which bytes in the latest launch, so that a test can say whose elements are wrong.
#pragma once

#include <string>

#include "check/races/core_races.h"

namespace toprope::check {

// Does nothing until `take_stores` has been called once.
void keep_stores(const LaunchAccesses& accesses, uint32_t blocks);
// The JSON that topropeTakeStores describes.
std::string take_stores();

}  // namespace toprope::check
