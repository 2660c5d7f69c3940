#pragma once

#include "aclnnop/aclnn_rms_norm.h"
