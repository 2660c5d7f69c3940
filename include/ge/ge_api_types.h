// The statuses and callbacks of graph sessions.
#pragma once

#include "graph/tensor.h"

namespace ge {

using Status = uint32_t;
constexpr Status SUCCESS = 0;
constexpr Status FAILED = 0xFFFFFFFF;

enum GraphRunMode : int32_t { PREDICTION = 0, TRAIN };
using RunAsyncCallback = std::function<void(Status, std::vector<Tensor>&)>;

constexpr const char* OPTION_EXEC_DEVICE_ID = "ge.exec.deviceId";
constexpr const char* OPTION_GRAPH_RUN_MODE = "ge.graphRunMode";

}  // namespace ge
