// Writes new operator projects from the toolkit's share/templates. Errors are Failures.
#pragma once

#include "operator_engine/definitions/definition.h"

namespace toprope::generator {

using operators::Definition;
using operators::Json;

// The operators of an msopgen JSON file.
std::vector<Definition> read_specification(const fs::path& file);
// An elementwise sum of two tensors. "my_op" and "my-op" both give the type MyOp.
Definition add_named(std::string_view name);

// Why `type` cannot name an operator, or nothing if it can.
std::optional<std::string> fault_in_type(const std::string& type);
bool is_identifier(std::string_view name);
bool is_cpp_keyword(std::string_view name);
bool is_python_keyword(std::string_view name);

struct NewProject {
    std::vector<Definition> operators;
    std::vector<std::string> families;
    bool is_add = false;           // otherwise the kernels are skeletons
    bool makes_libraries = false;  // in place of an installer
    bool only_operators = false;   // the folder is a project already
};

// Writes nothing if one of the files exists.
void write_project(const NewProject& project, const fs::path& folder);

}  // namespace toprope::generator
