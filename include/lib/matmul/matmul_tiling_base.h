#pragma once

#include "toprope/matmul/tiling.h"
