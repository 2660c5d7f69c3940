#pragma once

#include "aclnnop/aclnn_matmul.h"
