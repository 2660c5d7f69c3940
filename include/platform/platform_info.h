#pragma once

#include "toprope/host/platform_info.h"
