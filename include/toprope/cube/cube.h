// The basic API of cube cores.
#pragma once

#include "toprope/cube/combined.h"
#include "toprope/cube/fixpipe.h"
#include "toprope/cube/layout_copy.h"
#include "toprope/cube/load.h"
#include "toprope/cube/mmad.h"
#include "toprope/cube/older_fixpipe.h"
#include "toprope/cube/tiles.h"

#if TOPROPE_DECLARES(TileLoads)
#include "toprope/cube/bit_mode.h"
#endif
