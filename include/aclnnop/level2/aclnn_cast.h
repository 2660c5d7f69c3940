#pragma once

#include "aclnnop/aclnn_cast.h"
