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

size_t aclGetTensorDescNumDims(const aclTensorDesc* desc) {
    if (desc == nullptr) return 0;
    return desc->dims == std::vector{ge::UNKNOWN_DIM_NUM} ? ACL_UNKNOWN_RANK : desc->dims.size();
}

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
    return desc != nullptr && index < desc->dims.size() ? desc->dims[index] : -1;
}

void aclSetTensorDescName(aclTensorDesc* desc, const char* name) {
    acl_call(__func__, [&] { required(desc, "desc").name = &required(name, "name"); });
}

const char* aclGetTensorDescName(aclTensorDesc* desc) { return desc != nullptr ? desc->name.c_str() : ""; }

aclError aclSetTensorShapeRange(aclTensorDesc* desc, size_t dimsCount,
                                int64_t dimsRange[][ACL_TENSOR_SHAPE_RANGE_NUM]) {
    return acl_call(__func__, [&] {
        const size_t rank = required(desc, "desc").dims.size();
        if (dimsCount != rank)
            refuse(ACL_ERROR_INVALID_PARAM, "{} ranges are given for {} dimensions", dimsCount, rank);
        required(dimsRange, "dimsRange");
        desc->ranges.resize(rank);
        for (size_t i = 0; i < rank; ++i) desc->ranges[i] = {dimsRange[i][0], dimsRange[i][1]};
    });
}

aclError aclGetTensorDescDimRange(const aclTensorDesc* desc, size_t index, size_t dimRangeNum, int64_t* dimRange) {
    return acl_call(__func__, [&] {
        if (index >= required(desc, "desc").ranges.size())
            refuse(ACL_ERROR_INVALID_PARAM, "dimension {} has no range", index);
        if (dimRangeNum < ACL_TENSOR_SHAPE_RANGE_NUM)
            refuse(ACL_ERROR_INVALID_PARAM, "dimRangeNum is {}, and a range has two ends", dimRangeNum);
        required(dimRange, "dimRange") = desc->ranges[index].first;
        dimRange[1] = desc->ranges[index].second;
    });
}

aclError aclSetTensorDynamicInput(aclTensorDesc* desc, const char* dynamicInputName) {
    return acl_call(__func__,
                    [&] { required(desc, "desc").dynamic_input = &required(dynamicInputName, "dynamicInputName"); });
}

aclError aclSetTensorConst(aclTensorDesc* desc, void* dataBuffer, size_t length) {
    return acl_call(__func__, [&] {
        required(desc, "desc").constant.emplace(&required(static_cast<const char*>(dataBuffer), "dataBuffer"), length);
    });
}

aclError aclSetTensorPlaceMent(aclTensorDesc* desc, aclMemType memType) {
    return acl_call(__func__, [&] { required(desc, "desc").is_on_host = memType != ACL_MEMTYPE_DEVICE; });
}

aclDataBuffer* aclCreateDataBuffer(void* data, size_t size) {
    if (data == nullptr && size != 0) {
        toprope::runtime::report_misuse(fmt::format("aclCreateDataBuffer is given no memory, and a size of {}", size),
                                        "an empty buffer has a size of 0", toprope::Severity::Warning);
    }
    return new aclDataBuffer{data, size};
}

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
