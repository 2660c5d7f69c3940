#pragma once

#include "aclnnop/aclnn_layer_norm.h"
