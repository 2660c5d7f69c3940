#!/bin/bash
# Builds the package and its installer into build_out/. Arguments go to CMake.
set -e
cd "$(dirname "${BASH_SOURCE[0]}")"
if [ -z "${ASCEND_HOME_PATH:-}" ]; then
    echo 'build.sh: error: ASCEND_HOME_PATH is not set; first run: eval "$(toprope env)"' >&2
    exit 64
fi
cmake -S . -B build_out --preset=default "$@"
goal=package
if grep -Eqi '^ASCEND_PACK_SHARED_LIBRARY:.*=(true|on|1)$' build_out/CMakeCache.txt; then goal=install; fi
cmake --build build_out --target binary "$goal"
