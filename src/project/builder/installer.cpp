// A bash script with a package's archive after it.
#include <fmt/format.h>
#include <sys/utsname.h>

#include "base/exit_status.h"
#include "base/outputs.h"
#include "base/text.h"
#include "project/builder/builder.h"
#include "project/builder/scripts.h"

namespace toprope::builder {
namespace {

constexpr std::string_view kHeading = "#!/bin/bash\n# Installs an operator package that toprope built.\n";

// Projects' scripts expect the distribution and the processor in the name.
std::string installer_name() {
    std::string system = "linux";
    const std::string release = try_read_file("/etc/os-release").value_or("");
    for (const std::string_view line : split(release, '\n')) {
        if (line.starts_with("ID=")) system = lower_case(line.substr(3));
    }
    std::erase(system, '"');
    utsname names{};
    uname(&names);
    return fmt::format("custom_opp_{}_{}.run", system, static_cast<const char*>(names.machine));
}

}  // namespace

fs::path write_installer(const fs::path& package, const fs::path& out) {
    fs::path path = out / installer_name();
    const std::string vendor = operators::read_manifest(package).at("vendor");
    write_output(path, Output::Installer, "the installer",
                 fmt::format("{}{}{}", kHeading, install_script(vendor), archive_of(package)));
    fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
    return path;
}

}  // namespace toprope::builder
