#include "cli/environment.h"

#include <fmt/format.h>

#include <cstdlib>

#include "common/text.h"
#include "compiler/toolchain.h"

namespace toprope::cli {
namespace {

std::pair<std::string, std::string> prepended(const char* name, const fs::path& folder) {
    std::string value = folder.string();
    const std::string old = environment(name);
    for (const std::string_view entry : split(old, ':')) {
        if (entry != folder.string()) value += fmt::format(":{}", entry);
    }
    return {name, value};
}

}  // namespace

Variables toolkit_variables() {
    const fs::path& toolkit = compiler::toolkit();
    Variables variables;
    for (const char* name : {"ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH"})
        variables.emplace_back(name, toolkit.string());
    variables.push_back(prepended("PATH", toolkit / "bin"));
    variables.push_back(prepended("LD_LIBRARY_PATH", toolkit / "lib64"));
    variables.push_back(prepended("LIBRARY_PATH", toolkit / "lib64"));
    variables.push_back(prepended("CMAKE_PREFIX_PATH", toolkit));
    variables.push_back(prepended("PYTHONPATH", toolkit / "python" / "site-packages"));
    return variables;
}

void export_to_children(const Variables& variables) {
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

void print_exports(const Variables& variables) {
    for (const auto& [name, value] : variables) fmt::print("export {}={}\n", name, shell_quoted(value));
}

}  // namespace toprope::cli
