// printf and assert are built into the language here.
#pragma once

#include "toprope/language/builtins.h"
