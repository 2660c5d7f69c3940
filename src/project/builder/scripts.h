// The shell scripts that go with a package.
#pragma once

#include <string>

namespace toprope::builder {

std::string environment_script();
std::string uninstall_script();
// The package's archive goes after it.
std::string install_script(const std::string& vendor);

}  // namespace toprope::builder
