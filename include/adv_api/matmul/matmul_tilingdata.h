#pragma once

#include "toprope/matmul/tiling_data.h"
