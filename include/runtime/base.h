// The status of the runtime's lower layer. Assumed: the reference does not list it.
#pragma once

#include "acl/acl_base.h"

typedef aclError rtError_t;  // NOLINT(modernize-use-using): C
#define RT_ERROR_NONE 0
