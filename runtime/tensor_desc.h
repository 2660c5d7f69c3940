// What ACL's tensor descriptions and data buffers hold.
#pragma once

#include <vector>

#include "acl/acl_tensor_desc.h"

struct aclTensorDesc {
    aclDataType type;
    std::vector<int64_t> dims;
    aclFormat format;
};

struct aclDataBuffer {
    void* data;
    size_t bytes;
};
