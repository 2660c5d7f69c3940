// Host tiling for the high-level APIs.
#pragma once

// Tiling functions count on getting these from here.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>
#include <vector>

#include "register/tilingdata_base.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"
#include "toprope/graph/shape.h"
#include "toprope/math/tiling.h"
#include "toprope/matmul/tiling.h"
#include "toprope/nn/tiling.h"
