#pragma once

#include "toprope/host/log.h"
