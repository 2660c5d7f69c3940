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
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 "$0" "$EMULATED_PROGRAM" "$@"
