#pragma once

#include "aclnnop/aclnn_sub.h"
