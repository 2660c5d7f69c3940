#pragma once

#include "aclnnop/aclnn_gelu.h"
