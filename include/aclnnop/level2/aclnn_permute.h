#pragma once

#include "aclnnop/aclnn_permute.h"
