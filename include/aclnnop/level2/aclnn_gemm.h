#pragma once

#include "aclnnop/aclnn_gemm.h"
