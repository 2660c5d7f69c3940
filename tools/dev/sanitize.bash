# ./dev sanitize [address [SUITE...] | thread]: the tests under ASan and UBSan, and the runtime's under TSan. A suite is
# a folder of tests/.

sanitizer_packages=(libclang-rt-19-dev llvm-19)
address_build=$root/build-address
thread_build=$root/build-thread

# A report from any process fails the run, even where a test expects that process to fail.
run_with_reports() {
    local reports=$1/sanitizer-reports status=0
    rm -rf "$reports"
    mkdir "$reports"
    local common=log_path=$reports/report:external_symbolizer_path=/usr/lib/llvm-19/bin/llvm-symbolizer
    ASAN_OPTIONS=$common:${ASAN_OPTIONS:-} UBSAN_OPTIONS=$common:print_stacktrace=1 TSAN_OPTIONS=$common:atexit_sleep_ms=0 \
        run_ctest "$@" || status=$?
    if grep -rsh '' "$reports" >&2; then fail "the sanitizers' reports are in $reports"; fi
    return "$status"
}

asan_library() { clang++-19 -print-file-name="libclang_rt.asan-$(uname -m).so"; }

configure_address() {
    install_packages "${build_packages[@]}" "${test_packages[@]}" "${sanitizer_packages[@]}"
    prepare_test_python
    configure_variant "$address_build" -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_{EXE,SHARED}_LINKER_FLAGS=-fuse-ld=lld \
        -DTOPROPE_SANITIZE=address "-DTOPROPE_TEST_PYTHON=$test_python"
}

# Leaks count only in the tests' own programs: Python, CMake and the shell have theirs.
choose_leak_checks() {
    local program
    mkdir -p "$address_build/options"
    for program in "$address_build"/tests/{*,*/*}/*_tests; do
        echo detect_leaks=1 >"$address_build/options/${program##*/}"
    done
    export ASAN_OPTIONS=detect_leaks=0:include_if_exists=$address_build/options/%b
}

sanitize_address() {
    local folders=("${@/#/tests/}") folder
    for folder in "${folders[@]}"; do [[ -d $root/$folder ]] || fail "there is no suite $folder"; done
    (($#)) || folders=(tests)
    configure_address
    ASAN_OPTIONS=detect_leaks=0 cmake --build "$address_build" --parallel "$jobs" \
        --target built_in_operators platform_files "${folders[@]/%//all}"
    choose_leak_checks
    for folder in "${folders[@]}"; do
        # The programs that tests build are not instrumented, and the sanitizer must be the first library in each.
        # ASan's dlopen refuses RTLD_DEEPBIND and ignores the caller's RUNPATH, which two of PyTorch's suites need.
        LD_PRELOAD=$(asan_library) TOPROPE_CLANG=$root/tools/dev/plain_clang.sh \
            run_with_reports "$address_build/$folder" -E '^(Load\.memory|python\.test_torch_(distributed|extensions))'
    done
}

sanitize_thread() {
    install_packages "${test_packages[@]}" "${sanitizer_packages[@]}"
    build_product
    configure_variant "$thread_build" -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_{EXE,SHARED}_LINKER_FLAGS=-fuse-ld=lld \
        -DTOPROPE_SANITIZE=thread "-DTOPROPE_MACHINE_ONLY_WITH=$build/bin/toprope"
    cmake --build "$thread_build" --parallel "$jobs" --target tests/runtime/all
    run_with_reports "$thread_build/tests/runtime" -E '^Load\.memory'
}

sanitize() {
    case ${1:-both} in
    address) sanitize_address "${@:2}" ;;
    thread) sanitize_thread ;;
    both)
        sanitize_thread
        sanitize_address
        ;;
    *) fail "'$1' is not a sanitizer; use address or thread" ;;
    esac
}
