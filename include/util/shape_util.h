#pragma once

#include "toprope/host/utilities.h"
