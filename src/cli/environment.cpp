#include "cli/environment.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/process.h"
#include "base/text.h"
#include "compiler/toolchain.h"

namespace toprope::cli {
namespace {

std::pair<std::string, std::string> prepended(const char* name, std::vector<std::string> folders) {
    const std::string old = environment(name);
    for (const std::string_view entry : split(old, ':')) {
        if (std::ranges::count(folders, entry) == 0) folders.emplace_back(entry);
    }
    return {name, fmt::format("{}", fmt::join(folders, ":"))};
}

// Where operator packages are installed. Scripts expect that inside the toolkit, which may be read-only.
fs::path packages_folder(const fs::path& toolkit) {
    if (const std::string chosen = environment("TOPROPE_OPP_PATH"); !chosen.empty()) return fs::absolute(chosen);
    // A wheel's toolkit is replaced at each upgrade, so it links to the lasting folder.
    if (std::error_code error; fs::is_symlink(toolkit / "opp/vendors", error))
        return (toolkit / "opp" / fs::read_symlink(toolkit / "opp/vendors")).parent_path();
    if (access((toolkit / "opp").c_str(), W_OK) == 0 || environment("HOME").empty()) return toolkit / "opp";
    const std::string data = environment("XDG_DATA_HOME");
    return (data.empty() ? fs::path(environment("HOME")) / ".local/share" : fs::path(data)) / "toprope/opp";
}

}  // namespace

Variables toolkit_variables() {
    const fs::path& toolkit = compiler::toolkit();
    Variables variables;
    for (const char* name :
         {"ASCEND_HOME_PATH", "ASCEND_HOME_DIR", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH", "ASCEND_AICPU_PATH"})
        variables.emplace_back(name, toolkit.string());
    // The vendor's set_env.sh leaves these to the user, and a script may set them before it sources that.
    const auto add_default = [&](const char* name, const fs::path& value) {
        variables.emplace_back(name, environment(name).empty() ? value.string() : environment(name));
    };
    for (const char* name : {"ASCEND_CANN_PACKAGE_PATH", "ASCEND_HOME", "CANN_HOME", "DDK_PATH"})
        add_default(name, toolkit);
    add_default("NPU_HOST_LIB", toolkit / "lib64");
    variables.emplace_back("TOOLCHAIN_HOME", (toolkit / "toolkit").string());
    const fs::path packages = packages_folder(toolkit);
    variables.emplace_back("ASCEND_OPP_PATH", packages.string());
    std::vector<std::string> libraries{toolkit / "lib64"};
    // Callers spell out the default package's place within the toolkit, so where it is not there the compiler must
    // know.
    if (std::error_code error;
        packages != toolkit / "opp" && !fs::equivalent(packages / "vendors", toolkit / "opp/vendors", error)) {
        libraries.push_back(packages / "vendors/customize/op_api/lib");
        variables.push_back(prepended("CPLUS_INCLUDE_PATH", {packages / "vendors/customize/op_api/include"}));
    }
    variables.push_back(prepended("PATH", {toolkit / "bin"}));
    variables.push_back(prepended("LD_LIBRARY_PATH", libraries));
    variables.push_back(prepended("LIBRARY_PATH", libraries));
    variables.push_back(prepended("CMAKE_PREFIX_PATH", {toolkit}));
    variables.push_back(prepended("PYTHONPATH", {toolkit / "python" / "site-packages"}));
    return variables;
}

void export_to_children(const Variables& variables) {
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

void print_exports(const Variables& variables) {
    for (const auto& [name, value] : variables) fmt::print("export {}={}\n", name, shell_quoted(value));
}

}  // namespace toprope::cli
