// Callers of aclnn functions include this by habit.
#pragma once

#include "acl/acl.h"
