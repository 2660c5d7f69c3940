// AscendC::Std's max and min.
#pragma once

#include "toprope/language/builtins.h"

namespace AscendC::Std {

using toprope::scalar_builtins::max, toprope::scalar_builtins::min;

}  // namespace AscendC::Std
