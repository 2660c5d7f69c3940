// Where toprope's own files and the C++ compiler are.
#pragma once

#include <string>

#include "base/files.h"

namespace toprope::compiler {

// The folder that stands in for a CANN toolkit. It is found from this program's path, so an install can be moved.
const fs::path& toolkit();

// For clang; src/compiler/plugin/ is its source.
fs::path plugin();

// False for the headers of toprope and of the system.
bool is_users_file(std::string_view path);

struct Clang {
    std::string path;
    std::string linker;    // LLD if it lies beside the compiler, otherwise empty
    std::string banner{};  // its answer to --version, where that was asked for
};

// Throws a Failure that says what to install.
const Clang& clang();

// Each changes when the file does, or when toprope, the compiler or the linker does.
std::string stamp_of(const fs::path& file);
const std::string& toolchain_stamp();

}  // namespace toprope::compiler
