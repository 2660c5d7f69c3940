// What the reference forbids in an operator's definition.
#pragma once

#include "operator_engine/definitions/definition.h"

namespace toprope::operators {

// Throws a Failure that names the operator and the parameter. Only a build asks, so that older packages keep opening.
void refuse_broken_definition(const Json& registered);

}  // namespace toprope::operators
