// The high-level calls that work element by element.
#pragma once

#include "toprope/math/activations.h"
#include "toprope/math/functions.h"
#include "toprope/math/logic.h"
#include "toprope/math/quantization.h"
#include "toprope/math/sequences.h"
