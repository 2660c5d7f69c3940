// The ACL host interface. Usable from C and C++11.
#pragma once

#include "acl/acl_base.h"
#include "acl/acl_capture.h"
#include "acl/acl_mdl.h"
#include "acl/acl_op.h"
#include "acl/acl_rt.h"
#include "acl/acl_tensor_desc.h"
