# shellcheck shell=bash
# Source this to build and run Ascend C projects with toprope.
eval "$("$(dirname "$(readlink -f "${BASH_SOURCE[0]:-$0}")")/toprope" env)"
