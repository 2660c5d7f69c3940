#!/usr/bin/env bash
# Installs toprope from a wheel and from git (so, as last committed), each in a clean environment, and uses it there.
# Both builds take their settings from the build folder $1, so that its compiler cache serves them.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

names='CMAKE_CXX_COMPILER|CMAKE_CXX_COMPILER_LAUNCHER|CMAKE_CXX_FLAGS|CMAKE_[A-Z]+_LINKER_FLAGS|TOPROPE_WERROR'
sed -nE "s/^($names):[A-Z]+=(.*)/set(\1 [[\2]] CACHE STRING \"\" FORCE)/p" "$1/CMakeCache.txt" >"$work/settings.cmake"
SKBUILD_CMAKE_BUILD_TYPE=$(sed -n 's/^CMAKE_BUILD_TYPE:[A-Z]*=//p' "$1/CMakeCache.txt")
export SKBUILD_CMAKE_BUILD_TYPE SKBUILD_CMAKE_ARGS="-C$work/settings.cmake"
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1 TOPROPE_CACHE=$work/cache CCACHE_NOHASHDIR=1
unset PYTHONPATH ASCEND_HOME_PATH LD_LIBRARY_PATH

try_install() {
    local bin=$work/$1/bin
    echo "installed from $1:"
    "$bin/python" examples/add.py
    "$bin/toprope" run examples/add.asc
    # The vendor's names for the library are links, which a wheel does not hold.
    "$bin/toprope" run -- "$bin/python" -c '
import ctypes, acl
assert acl.init() == 0
assert ctypes.CDLL("libascendcl.so").aclInit(None) != 0, "two copies of the runtime are loaded"'
    "$bin/python" -c 'import acl; assert acl.rt.set_device(0) == 0'
}

cp -r "$root/examples" "$work"
cd "$work"
python3 -m venv wheel
CCACHE_BASEDIR=$root wheel/bin/pip wheel --no-deps --wheel-dir dist "$root"
wheel/bin/pip install dist/*.whl
try_install wheel

python3 -m venv git
mkdir clones
TMPDIR=$work/clones CCACHE_BASEDIR=$work git/bin/pip install "git+file://$root@$(git -C "$root" rev-parse HEAD)"
try_install git
