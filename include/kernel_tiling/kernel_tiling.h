// The tiling structures of the high-level APIs.
#pragma once

#include "toprope/matmul/tiling_data.h"
#include "toprope/nn/tiling_data.h"

using AscendC::tiling::TCubeTiling;
