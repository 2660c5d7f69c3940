// CPU mode, for host code.
#pragma once

// Programs written for this header use these without including them.
#include <cstdio>
#include <cstring>
#include <iostream>
#include <string>
#include <vector>

#include "kernel_operator.h"
#include "securec.h"
#include "toprope/ascendc/cpu_mode.h"
