#pragma once

#include "toprope/operator/template_argument.h"
