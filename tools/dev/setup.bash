# What every job of ./dev needs: packages, Python environments and the build folder.

build_packages=(g++ binutils cmake make ninja-build clang-19 lld-19 libclang-19-dev llvm-19-dev libboost-context-dev
    libcli11-dev libdw-dev libfmt-dev libgloo-dev libhwy-dev libsleef-dev libxxhash-dev nlohmann-json3-dev)
test_packages=(gdb libgmock-dev libgtest-dev librapidcheck-dev)
python_test_packages=(numpy ml_dtypes pytest)

say() { echo "dev: $*" >&2; }
fail() {
    say "$*"
    exit 71
}

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian or Ubuntu; make sure that you have the equivalents of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "sudo is missing; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    # One unreachable repository is no reason to give up on the others.
    "${as_root[@]}" apt-get update >&2 || say "apt-get update failed; trying the package lists at hand"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}" >&2 ||
        fail "could not install ${missing[*]}"
}

# Installs pip requirements in an environment of their own, build/venv.
install_python_packages() {
    if [[ ! -x $build/venv/bin/pip ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
        python3 -m venv "$build/venv"
    fi
    say "making sure of $*"
    "$build/venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

# conda-forge's build is far smaller than PyPI's, which brings CUDA with it.
install_torch() {
    if ! command -v micromamba >/dev/null; then
        install_python_packages torch "${python_test_packages[@]}"
    elif ! has_modules "$build/torch/bin/python" torch "${python_test_packages[@]}"; then
        say "installing PyTorch in $build/torch"
        micromamba create --yes --quiet --prefix "$build/torch" --override-channels --channel conda-forge \
            python=3.11 pytorch-cpu=2.7.1 "${python_test_packages[@]}" >&2
    fi
    prepare_test_python
    has_modules "$test_python" transformers ||
        "$test_python" -m pip install --quiet --disable-pip-version-check 'transformers>=5,<6' >&2
}

# Into the tests' Python, so this comes after ./dev torch.
install_onnx() {
    prepare_test_python
    has_modules "$test_python" onnx onnxruntime ||
        "$test_python" -m pip install --quiet --disable-pip-version-check onnx onnxruntime >&2
    say "ONNX and ONNX Runtime are installed; for atc and your programs: export TOPROPE_PYTHON=$test_python"
}

has_modules() {
    "$1" -c 'import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))' \
        "${@:2}" 2>/dev/null
}

# Sets test_python.
prepare_test_python() {
    test_python=$build/torch/bin/python
    [[ -x $test_python ]] && return
    test_python=$build/venv/bin/python
    has_modules "$test_python" "${python_test_packages[@]}" || install_python_packages "${python_test_packages[@]}"
}

# Arguments are NAME=VALUE cache entries. CMake runs only if one of them changes.
configure() {
    local entry stale=false generator=()
    [[ -f $build/CMakeCache.txt ]] || generator=(-G Ninja)
    [[ -f $build/build.ninja || -f $build/Makefile ]] || stale=true
    for entry in "$@"; do
        grep -qsx "${entry%%=*}:[A-Z]*=${entry#*=}" "$build/CMakeCache.txt" || stale=true
    done
    if $stale; then
        say "configuring in $build"
        cmake -S "$root" -B "$build" "${generator[@]}" "${@/#/-D}" >&2
    fi
}

build_product() {
    install_packages "${build_packages[@]}"
    configure
    say "building toprope (a few minutes the first time)"
    cmake --build "$build" --parallel "$jobs" --target toprope toprope_runtime built_in_operators platform_files >&2
}

configure_tests() {
    install_packages "${build_packages[@]}" "${test_packages[@]}" ${CI:+ccache chromium clangd-19}
    prepare_test_python
    configure TOPROPE_TESTS=ON "TOPROPE_TEST_PYTHON=$test_python" \
        ${CI:+TOPROPE_WERROR=ON CMAKE_CXX_COMPILER_LAUNCHER=ccache}
}

run_tests() {
    configure_tests
    say "building toprope and its tests"
    cmake --build "$build" --parallel "$jobs"
    run_ctest "$build" "$@"
    has_modules "$test_python" torch || say "skipped tests/python/test_torch*.py; ./dev torch installs PyTorch for them"
    has_modules "$test_python" onnx onnxruntime || say "skipped tests/python/test_onnx_models.py; ./dev onnx installs what it needs"
}

run_ctest() { ctest --parallel "$jobs" --output-on-failure --no-tests=error --timeout 600 --test-dir "$@"; }

# A second build folder, $1, whose build is run once. The other arguments go to CMake.
configure_variant() {
    [[ -f $1/build.ninja ]] || cmake -S "$root" -G Ninja -DCMAKE_BUILD_TYPE=Quick -DTOPROPE_TESTS=ON -B "$@" >&2
}

sources() { git -C "$root" ls-files --cached --others --exclude-standard "$@"; }

enter_scratch_folder() {
    scratch=$(mktemp -d)
    trap 'rm -rf --one-file-system "$scratch"' EXIT
    cd "$scratch"
}
