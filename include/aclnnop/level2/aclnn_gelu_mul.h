#pragma once

#include "aclnnop/aclnn_gelu_mul.h"
