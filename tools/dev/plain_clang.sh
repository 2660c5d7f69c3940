#!/bin/sh
# clang++ without the sanitizer that `./dev sanitize` loads into every other program, which would only slow it.
unset LD_PRELOAD
exec clang++-19 -fuse-ld=lld "$@"
