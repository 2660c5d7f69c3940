// asc_dump and its kin.
#pragma once

#include "toprope/c_api/debug.h"
