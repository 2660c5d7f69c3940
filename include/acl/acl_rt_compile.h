// Run-time compilation. The result is a binary for aclrtBinaryLoadFromData.
#pragma once

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ACL_ERROR_RTC_INVALID_PROG = 176000,
    ACL_ERROR_RTC_INVALID_INPUT = 176001,
    ACL_ERROR_RTC_INVALID_OPTION = 176002,
    ACL_ERROR_RTC_COMPILATION = 176003,
    ACL_ERROR_RTC_LINKING = 176004,
    ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION = 176005,
    ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION = 176006,
    ACL_ERROR_RTC_NAME_EXPR_NOT_VALID = 176007,
    ACL_ERROR_RTC_PROG_CREATION_FAILURE = 276000,
    ACL_ERROR_RTC_OUT_OF_MEMORY = 276001,
    ACL_ERROR_RTC_FAILURE = 576000
};

typedef void* aclrtcProg;

ACL_FUNC_VISIBILITY aclError aclrtcCreateProg(aclrtcProg* prog, const char* src, const char* name, int numHeaders,
                                              const char** headers, const char** includeNames);
ACL_FUNC_VISIBILITY aclError aclrtcDestroyProg(aclrtcProg* prog);
// Names a kernel that has no plain name, such as "add<float>". Call it before compiling.
ACL_FUNC_VISIBILITY aclError aclrtcAddNameExpr(aclrtcProg prog, const char* nameExpression);
ACL_FUNC_VISIBILITY aclError aclrtcCompileProg(aclrtcProg prog, int numOptions, const char** options);
// The name to give aclrtBinaryGetFunction. It lasts as long as the program.
ACL_FUNC_VISIBILITY aclError aclrtcGetLoweredName(aclrtcProg prog, const char* nameExpression,
                                                  const char** loweredName);
ACL_FUNC_VISIBILITY aclError aclrtcGetBinDataSize(aclrtcProg prog, size_t* binDataSizeRet);
ACL_FUNC_VISIBILITY aclError aclrtcGetBinData(aclrtcProg prog, char* binData);
// The size counts the closing zero.
ACL_FUNC_VISIBILITY aclError aclrtcGetCompileLogSize(aclrtcProg prog, size_t* logSizeRet);
ACL_FUNC_VISIBILITY aclError aclrtcGetCompileLog(aclrtcProg prog, char* log);

#ifdef __cplusplus
}
#endif
