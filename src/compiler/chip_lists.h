// Which chips have a name, by the `chips` lines of the reference's table.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/chip.h"

namespace toprope::compiler {

// The architectures that have this call or namespace, as a message names them. Nothing if `chip` is among them, or if
// the table does not know the name.
std::optional<std::string> other_chips_with(std::string_view name, const Architecture& chip);

}  // namespace toprope::compiler
