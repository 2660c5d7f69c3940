#pragma once

#include "toprope/host/op_def.h"
