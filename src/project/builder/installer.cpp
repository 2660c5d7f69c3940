// A bash script with a package's archive after it.
#include <fmt/format.h>
#include <sys/utsname.h>

#include "base/exit_status.h"
#include "base/outputs.h"
#include "base/text.h"
#include "project/builder/builder.h"

namespace toprope::builder {
namespace {

constexpr std::string_view kHeading = "#!/bin/bash\n# Installs an operator package that toprope built.\n";

constexpr const char* kScript = R"sh(set -eu
fail() { echo "$0: error: $2" >&2; exit "$1"; }
root=${ASCEND_OPP_PATH:-}
quiet=
while [ $# -gt 0 ]; do
    case $1 in
    --install-path=*) root=${1#*=} ;;
    --install-path) [ $# -gt 1 ] || fail 64 "--install-path needs a folder"; root=$2; shift ;;
    --quiet) quiet=1 ;;
    --help | -h) echo "Usage: $0 [--install-path=DIR] [--quiet]"; exit 0 ;;
    -- | --force | --install-for-all) ;;
    *) fail 64 "unknown option '$1'; the options are --install-path=DIR and --quiet" ;;
    esac
    shift
done
[ -n "$root" ] || fail 64 'pass --install-path=DIR, or first run: eval "$(toprope env)"'
mkdir -p "$root/vendors" && [ -w "$root/vendors" ] || fail 71 "cannot write to $root/vendors; pass --install-path=DIR"
vendors=$(cd "$root/vendors" && pwd)
target=$vendors/$vendor
if [ -e "$target" ] && [ ! -f "$target/toprope-package.json" ] && [ -n "$(ls -A "$target")" ]; then
    fail 64 "$target exists and is not a package that toprope built; move it, or choose another place"
fi
if [ -f "$target/scripts/files.txt" ] && extra=$(cd "$target" && find . ! -type d | grep -m1 -avxFf scripts/files.txt); then
    fail 64 "$target/${extra#./} is not part of the installed package, and would be lost; move it"
fi
staging=$(mktemp -d "$vendors/.install.XXXXXX")
trap '[ -e "$target" ] || [ ! -e "$staging/old" ] || mv "$staging/old" "$target"; rm -rf "$staging"' EXIT
mkdir "$staging/new"
tail -n "+$(($(grep -a -n -m1 '^exit 0$' "$0" | cut -d: -f1) + 1))" "$0" | tar -xz -C "$staging/new" ||
    fail 65 "this installer is damaged; build it again"
[ ! -e "$target" ] || mv "$target" "$staging/old"
mv "$staging/new" "$target"

# The newest package comes first.
touch "$vendors/config.ini"
others=$(sed -n 's/^load_priority *= *//p' "$vendors/config.ini" | tr ',' '\n' | grep -vxF -e "$vendor" -e '' | paste -sd, -)
{ echo "load_priority=$vendor${others:+,$others}"; sed '/^load_priority/d' "$vendors/config.ini"; } >"$staging/config.ini"
mv "$staging/config.ini" "$vendors/config.ini"
[ -n "$quiet" ] || printf 'Installed. To use it: source %s\nSUCCESS\n' "$target/bin/set_env.bash"
exit 0
)sh";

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
                 fmt::format("{}vendor={}\n{}{}", kHeading, shell_quoted(vendor), kScript, archive_of(package)));
    fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
    return path;
}

}  // namespace toprope::builder
