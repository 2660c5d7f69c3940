// Logging and checking in operators' host code.
#pragma once

#include <sstream>

#include "toprope/host/utilities.h"

// The first argument names the operator, as a context or as text. The library knows which one is running.
#define TOPROPE_OP_LOG(level, ...) ::toprope::operator_log(level, __FILE__, __LINE__, __VA_ARGS__)
#define OP_LOGD(name, ...) TOPROPE_OP_LOG(0, __VA_ARGS__)
#define OP_LOGI(name, ...) TOPROPE_OP_LOG(1, __VA_ARGS__)
#define OP_LOGW(name, ...) TOPROPE_OP_LOG(2, __VA_ARGS__)
#define OP_LOGE(name, ...) TOPROPE_OP_LOG(3, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(name, ...) TOPROPE_OP_LOG(3, __VA_ARGS__)
#define OPS_REPORT_VECTOR_INNER_ERR(name, ...) TOPROPE_OP_LOG(3, __VA_ARGS__)
#define OPS_REPORT_CUBE_INNER_ERR(name, ...) TOPROPE_OP_LOG(3, __VA_ARGS__)
#define ASC_CPU_LOG_DEBUG(...) TOPROPE_OP_LOG(0, __VA_ARGS__)
#define ASC_CPU_LOG_INFO(...) TOPROPE_OP_LOG(1, __VA_ARGS__)
#define ASC_CPU_LOG_WARNING(...) TOPROPE_OP_LOG(2, __VA_ARGS__)
#define ASC_CPU_LOG_ERROR(...) TOPROPE_OP_LOG(3, __VA_ARGS__)

#define OP_CHECK_IF(condition, log, action) \
    do {                                    \
        if (condition) {                    \
            log;                            \
            action;                         \
        }                                   \
    } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)
