// CPU mode, for programs that launch with <<<>>>.
#pragma once

#include "tikicpulib.h"
