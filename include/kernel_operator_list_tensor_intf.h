#pragma once

#include "toprope/operator/tensor_list.h"
