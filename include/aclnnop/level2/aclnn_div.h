#pragma once

#include "aclnnop/aclnn_div.h"
