#pragma once

#include "aclnnop/aclnn_softmax.h"
