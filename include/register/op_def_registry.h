#pragma once

#include "toprope/graph/shape.h"
#include "toprope/host/op_def.h"
