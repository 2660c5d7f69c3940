// What ACL's tensor descriptions and data buffers hold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "acl/acl_tensor_desc.h"

struct aclTensorDesc {
    aclDataType type;
    std::vector<int64_t> dims;
    aclFormat format;
    std::string name{};
    std::string dynamic_input{};
    std::vector<std::pair<int64_t, int64_t>> ranges{};
    std::optional<std::string> constant{};
    bool is_on_host = false;
};

struct aclDataBuffer {
    void* data;
    size_t bytes;
};
