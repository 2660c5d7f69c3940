// Whole models are not implemented. A program that mentions these calls builds, and ends with 69 when it makes one.
#pragma once

#include "acl/acl_capture.h"
#include "acl/acl_tensor_desc.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define ACL_MAX_DIM_CNT 128
#define ACL_MAX_TENSOR_NAME_LEN 128

typedef struct aclmdlDesc aclmdlDesc;
typedef struct aclmdlDataset aclmdlDataset;
typedef struct aclmdlIODims {
    char name[ACL_MAX_TENSOR_NAME_LEN];
    size_t dimCount;
    int64_t dims[ACL_MAX_DIM_CNT];
} aclmdlIODims;

// clang-format off
#define TOPROPE_MODEL_CALLS(ROW) \
    ROW(aclError, aclmdlLoadFromFile, (const char*, uint32_t*)) \
    ROW(aclError, aclmdlLoadFromMem, (const void*, size_t, uint32_t*)) \
    ROW(aclError, aclmdlLoadFromFileWithMem, (const char*, uint32_t*, void*, size_t, void*, size_t)) \
    ROW(aclError, aclmdlLoadFromMemWithMem, (const void*, size_t, uint32_t*, void*, size_t, void*, size_t)) \
    ROW(aclError, aclmdlQuerySize, (const char*, size_t*, size_t*)) \
    ROW(aclError, aclmdlUnload, (uint32_t)) \
    ROW(aclError, aclmdlExecute, (uint32_t, const aclmdlDataset*, aclmdlDataset*)) \
    ROW(aclError, aclmdlExecuteAsync, (uint32_t, const aclmdlDataset*, aclmdlDataset*, aclrtStream)) \
    ROW(aclmdlDesc*, aclmdlCreateDesc, (void)) \
    ROW(aclError, aclmdlDestroyDesc, (aclmdlDesc*)) \
    ROW(aclError, aclmdlGetDesc, (aclmdlDesc*, uint32_t)) \
    ROW(size_t, aclmdlGetNumInputs, (aclmdlDesc*)) \
    ROW(size_t, aclmdlGetNumOutputs, (aclmdlDesc*)) \
    ROW(size_t, aclmdlGetInputSizeByIndex, (aclmdlDesc*, size_t)) \
    ROW(size_t, aclmdlGetOutputSizeByIndex, (aclmdlDesc*, size_t)) \
    ROW(aclError, aclmdlGetInputDims, (const aclmdlDesc*, size_t, aclmdlIODims*)) \
    ROW(aclError, aclmdlGetOutputDims, (const aclmdlDesc*, size_t, aclmdlIODims*)) \
    ROW(aclDataType, aclmdlGetInputDataType, (const aclmdlDesc*, size_t)) \
    ROW(aclDataType, aclmdlGetOutputDataType, (const aclmdlDesc*, size_t)) \
    ROW(aclmdlDataset*, aclmdlCreateDataset, (void)) \
    ROW(aclError, aclmdlDestroyDataset, (const aclmdlDataset*)) \
    ROW(aclError, aclmdlAddDatasetBuffer, (aclmdlDataset*, aclDataBuffer*)) \
    ROW(size_t, aclmdlGetDatasetNumBuffers, (const aclmdlDataset*)) \
    ROW(aclDataBuffer*, aclmdlGetDatasetBuffer, (const aclmdlDataset*, size_t))
// clang-format on

#define TOPROPE_ROW(Result, name, parameters) Result name parameters;
TOPROPE_MODEL_CALLS(TOPROPE_ROW)
#undef TOPROPE_ROW

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
