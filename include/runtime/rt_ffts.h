// The older way to the address that cross-core flags need. Assumed: it is that of aclrtGetHardwareSyncAddr.
#pragma once

#include "runtime/base.h"

#ifdef __cplusplus
extern "C"
#endif
    ACL_FUNC_VISIBILITY rtError_t
    rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes);
