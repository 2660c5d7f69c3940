#!/usr/bin/env bash
# The lower instruction sets give what the best one gives. $1 is the program of digests.cpp.
set -euo pipefail

best=$(TOPROPE_SIMD='' "$1")
for limit in 'avx2:(AVX2|SSE4)' sse4:SSE4 'portable:(EMU128|SCALAR)'; do
    lower=$(TOPROPE_SIMD=${limit%:*} "$1")
    head -n 1 <<<"$lower" | grep -iEx "${limit#*:}"
    diff <(tail -n +2 <<<"$best") <(tail -n +2 <<<"$lower")
done
