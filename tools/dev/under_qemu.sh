#!/bin/sh
# under_qemu.sh PROGRAM [ARG...] runs an aarch64 program.
# A death test starts its own program again, which this CPU cannot run. So the program takes this script for itself, and
# comes back here with only flags.
case $1 in
--*) ;;
*)
    export EMULATED_PROGRAM="$1"
    shift
    ;;
esac
packages=${0%/*}/../../build-aarch64/packages
exec qemu-aarch64 -L /usr/aarch64-linux-gnu \
    -E "LD_LIBRARY_PATH=$packages/usr/lib/aarch64-linux-gnu:$packages/lib/aarch64-linux-gnu" -0 "$0" "$EMULATED_PROGRAM" "$@"
