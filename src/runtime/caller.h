// Who called the runtime, in a form that a later finding can turn into a place.
#pragma once

#include "base/python_lines.h"
#include "machine/units/scalar/pointer_hooks.h"

namespace toprope::runtime {

// Only checked runs pay for asking Python.
inline const void* host_caller(const void* return_address) {
    return toprope_is_checking ? machine::with_python_line(return_address) : return_address;
}

}  // namespace toprope::runtime

#define TOPROPE_CALLER (toprope::runtime::host_caller(__builtin_return_address(0)))
