// Each of these headers has all of the SIMT interface.
#pragma once

#include "toprope/simt/simt.h"
