#include "project/builder/scripts.h"

#include <fmt/format.h>

#include "base/text.h"

namespace toprope::builder {
namespace {

constexpr const char* kSetEnvironment = R"sh(#!/bin/bash
# Source this to use the package, wherever it lies.
toprope_package=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ASCEND_CUSTOM_OPP_PATH=$toprope_package${ASCEND_CUSTOM_OPP_PATH:+:$ASCEND_CUSTOM_OPP_PATH}
export LD_LIBRARY_PATH=$toprope_package/op_api/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
unset toprope_package
)sh";

// These read config.ini in the forms that src/operator_engine/vendor_order.cpp does.
constexpr const char* kFunctions = R"sh(set -eu
export LC_ALL=C
fail() { echo "$0: error: $2" >&2; exit "$1"; }
require_text() {
    [ ! -f "$1" ] || [ "$(tr -dc '\0' <"$1" | wc -c)" = 0 ] || fail 64 "$1 is UTF-16 or not text; save it as UTF-8"
}
require_no_added_file() {
    local added
    if [ -f "$1/scripts/files.txt" ] && added=$(cd "$1" && find . ! -type d | grep -m1 -avxFf scripts/files.txt); then
        fail 64 "$1/${added#./} is not part of the $2, and would be lost; move it"
    fi
}
# Takes the name $2 out of the list in the file $1, and puts $3 first.
reorder() {
    local text='' names key='^[[:space:]]*load_priority[[:space:]]*[=:]'
    [ ! -f "$1" ] || text=$(sed '1s/^\xEF\xBB\xBF//; s/\r$//' "$1" | tr '\r' '\n')
    names=$(sed -n "s/#.*//; s/\xEF\xBC\x8C/,/g; s/$key//Ip" <<<"$text" | tr ",; \t\"'" '\n' | grep -vxF -e "$2" || true)
    {
        echo "load_priority=$(printf '%s\n' "$3" "$names" | grep . | paste -sd, -)"
        [ -z "$text" ] || sed "/$key/Id" <<<"$text"
    } >"$1.$$"
    mv "$1.$$" "$1"
}
)sh";

constexpr const char* kUninstall = R"sh(package=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
[ -f "$package/toprope-package.json" ] || fail 64 "$package is not a package"
require_no_added_file "$package" package
config=${package%/*}/config.ini
require_text "$config"
[ ! -f "$config" ] || reorder "$config" "${package##*/}" ""
rm -rf "$package"
)sh";

constexpr const char* kInstall = R"sh(root=${ASCEND_OPP_PATH:-}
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
require_no_added_file "$target" "installed package"
require_text "$vendors/config.ini"
staging=$(mktemp -d "$vendors/.install.XXXXXX")
trap '[ -e "$target" ] || [ ! -e "$staging/old" ] || mv "$staging/old" "$target"; rm -rf "$staging"' EXIT
mkdir "$staging/new"
tail -n "+$(($(grep -a -n -m1 '^exit 0$' "$0" | cut -d: -f1) + 1))" "$0" | tar -xz -C "$staging/new" ||
    fail 65 "this installer is damaged; build it again"
[ ! -e "$target" ] || mv "$target" "$staging/old"
mv "$staging/new" "$target"

# The newest package comes first.
reorder "$vendors/config.ini" "$vendor" "$vendor"
[ -n "$quiet" ] || printf 'Installed. To use it: source %s\nSUCCESS\n' "$target/bin/set_env.bash"
exit 0
)sh";

}  // namespace

std::string environment_script() { return kSetEnvironment; }

std::string uninstall_script() {
    return fmt::format("#!/bin/bash\n# Removes this package.\n{}{}", kFunctions, kUninstall);
}

std::string install_script(const std::string& vendor) {
    return fmt::format("vendor={}\n{}{}", shell_quoted(vendor), kFunctions, kInstall);
}

}  // namespace toprope::builder
