// The REG_OP prototypes of a package's operators, with which a program builds graphs.
#pragma once

#include "operator_engine/definitions/definition.h"

namespace toprope::builder {

// `registered` holds what OP_ADD wrote, by type. The built-in package also gets the vendor's names for such headers.
void write_prototypes(const operators::Json& registered, bool is_built_in, const fs::path& package);

}  // namespace toprope::builder
