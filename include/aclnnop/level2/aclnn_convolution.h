#pragma once

#include "aclnnop/aclnn_convolution.h"
