#pragma once

#include "ge/ge_api_types.h"
