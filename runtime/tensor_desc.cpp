#include "runtime/tensor_desc.h"

#include "graph/types.h"
#include "runtime/status.h"

using toprope::runtime::acl_call;
using toprope::runtime::refuse;
using toprope::runtime::required;

aclTensorDesc* aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t* dims, aclFormat format) {
    aclTensorDesc* desc = nullptr;
    acl_call(__func__, [&] {
        if (numDims < 0) refuse(ACL_ERROR_INVALID_PARAM, "numDims is {}", numDims);
        if (numDims != 0) required(dims, "dims");
        desc = new aclTensorDesc{dataType, {dims, dims + numDims}, format};
    });
    return desc;
}

void aclDestroyTensorDesc(const aclTensorDesc* desc) { delete desc; }
aclDataType aclGetTensorDescType(const aclTensorDesc* desc) { return desc != nullptr ? desc->type : ACL_DT_UNDEFINED; }
aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc) {
    return desc != nullptr ? desc->format : ACL_FORMAT_UNDEFINED;
}
size_t aclGetTensorDescNumDims(const aclTensorDesc* desc) { return desc != nullptr ? desc->dims.size() : 0; }

// Assumed: a shape with an unknown dimension has no elements.
size_t aclGetTensorDescElementCount(const aclTensorDesc* desc) {
    if (desc == nullptr) return 0;
    size_t count = 1;
    for (const int64_t dim : desc->dims) count *= dim > 0 ? static_cast<size_t>(dim) : 0;
    return count;
}

size_t aclGetTensorDescSize(const aclTensorDesc* desc) {
    const int64_t bytes = ge::GetSizeInBytes(static_cast<int64_t>(aclGetTensorDescElementCount(desc)),
                                             static_cast<ge::DataType>(aclGetTensorDescType(desc)));
    return bytes > 0 ? static_cast<size_t>(bytes) : 0;
}

aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t index, int64_t* dimSize) {
    return acl_call(__func__, [&] {
        const std::vector<int64_t>& dims = required(desc, "desc").dims;
        if (index >= dims.size()) refuse(ACL_ERROR_INVALID_PARAM, "there is no dimension {} of {}", index, dims.size());
        required(dimSize, "dimSize") = dims[index];
    });
}

int64_t aclGetTensorDescDim(const aclTensorDesc* desc, size_t index) {
    return index < aclGetTensorDescNumDims(desc) ? desc->dims[index] : -1;
}

aclDataBuffer* aclCreateDataBuffer(void* data, size_t size) { return new aclDataBuffer{data, size}; }

aclError aclDestroyDataBuffer(const aclDataBuffer* dataBuffer) {
    return acl_call(__func__, [&] { delete &required(dataBuffer, "dataBuffer"); });
}

aclError aclUpdateDataBuffer(aclDataBuffer* dataBuffer, void* data, size_t size) {
    return acl_call(__func__, [&] { required(dataBuffer, "dataBuffer") = {data, size}; });
}

void* aclGetDataBufferAddr(const aclDataBuffer* dataBuffer) {
    return dataBuffer != nullptr ? dataBuffer->data : nullptr;
}
size_t aclGetDataBufferSizeV2(const aclDataBuffer* dataBuffer) { return dataBuffer != nullptr ? dataBuffer->bytes : 0; }
uint32_t aclGetDataBufferSize(const aclDataBuffer* dataBuffer) {
    return static_cast<uint32_t>(aclGetDataBufferSizeV2(dataBuffer));
}
