#pragma once

#include "aclnnop/aclnn_gelu_v2.h"
