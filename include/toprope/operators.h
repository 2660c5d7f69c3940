// Running any operator by its type's name. The generated aclnn functions call this, and so can Python through ctypes.
// A failure leaves its cause in aclGetRecentErrMsg.
#pragma once

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum { TOPROPE_INPUT, TOPROPE_OUTPUT, TOPROPE_ATTRIBUTE };

// What an argument's value points to.
enum {
    TOPROPE_TENSOR,
    TOPROPE_TENSOR_LIST,
    TOPROPE_SCALAR,
    TOPROPE_SCALAR_LIST,
    TOPROPE_INT_ARRAY,
    TOPROPE_FLOAT_ARRAY,
    TOPROPE_BOOL_ARRAY,
    TOPROPE_INT64,
    TOPROPE_DOUBLE,
    TOPROPE_BOOL,
    TOPROPE_STRING
};

// One that is left out, or whose value is null, is an absent optional tensor or an attribute at its default.
typedef struct topropeArgument {
    const char* name;
    int32_t role;
    int32_t kind;
    const void* value;
} topropeArgument;

// Loads a folder vendors/NAME. Its operators come before those of packages loaded earlier.
aclnnStatus topropeLoadPackage(const char* folder);

// These return JSON, valid until the thread's next such call, or null. docs/operators.md gives the members.
const char* topropeListOperators(void);
const char* topropeDescribeOperator(const char* type);
// The outputs' shapes and types. An output among the arguments only says how many tensors a dynamic one has.
const char* topropeInferOutputs(const char* type, const topropeArgument* arguments, size_t count);

// The two phases of an aclnn call. `library` picks one package's operator, and is null for the first that has the type.
aclnnStatus topropePrepareOperator(const void* library, const char* type, const topropeArgument* arguments,
                                   size_t count, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus topropeRunExecutor(const char* call, void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                               aclrtStream stream);

// For a library that carries its package as an archive. That address then serves as `library`.
void topropeEmbedPackage(const void* archive, size_t bytes);

// What a package's library has registered, for the builder.
const char* topropeDescribeLibrary(const char* path);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
