// What operators expect of their library's common tiling headers. The library's own tiling classes are not supplied.
#pragma once

#include "tiling/tiling_api.h"
#include "toprope/host/log.h"
#include "toprope/host/tiling_data.h"
