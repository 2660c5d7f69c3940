#pragma once

#include "graph/tensor.h"
#include "toprope/host/op_def.h"
