// Numbers that the command and the library must read alike. A bad value is a Failure.
#pragma once

#include <cstdint>

namespace toprope {

uint32_t number_from_environment(const char* variable, uint32_t least, uint32_t most, uint32_t fallback);

uint32_t device_count();

}  // namespace toprope
