#include "library/tensors.h"
