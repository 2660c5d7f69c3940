#!/bin/sh
# clang++ without the sanitizer that `./dev sanitize` loads into every other program, which would only slow it.
# The tests' faulty disk is preloaded too, and needs it.
[ -n "${FAULTY_DISK:-}" ] || unset LD_PRELOAD
exec clang++-19 -fuse-ld=lld "$@"
