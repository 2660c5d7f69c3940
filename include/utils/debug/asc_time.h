// asc_time_stamp, and the C library's clock.
#pragma once

#include <ctime>

#include "toprope/c_api/debug.h"
