#pragma once

#include "toprope/host/tiling_data.h"
