// The basic API of cube cores.
#pragma once

#include "toprope/cube/combined.h"
#include "toprope/cube/fixpipe.h"
#include "toprope/cube/layout_copy.h"
#include "toprope/cube/load.h"
#include "toprope/cube/mmad.h"
