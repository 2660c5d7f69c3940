# ./dev aarch64 [CTEST_ARG...]: builds the machine's tests for aarch64, and runs them under qemu-user. It needs Debian,
# whose mirrors hold every architecture.

aarch64_build=$root/build-aarch64

# They are unpacked and not installed, since some cannot be installed beside the host's.
unpack_arm64_libraries() {
    local folder=$aarch64_build/apt package names
    local apt=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$folder/lists"
        -o Dir::State::Status=/dev/null -o "Dir::Cache=$folder" -o "APT::Sandbox::User=$(id -un)")
    say "fetching libraries for arm64"
    mkdir -p "$folder/lists/partial"
    apt-get "${apt[@]}" update || say "apt-get update failed; trying the package lists at hand"
    mapfile -t names < <(apt-cache "${apt[@]}" depends --recurse --important libboost-context-dev libdw-dev libfmt-dev \
        libgmock-dev libhwy-dev librapidcheck-dev libsleef-dev |
        grep -E '^(zlib|lib(boost|bz2|dw|elf|fmt|gmock|gtest|hwy|lzma|rapidcheck|sleef|zstd))')
    (cd "$folder" && apt-get "${apt[@]}" download "${names[@]}")
    for package in "$folder"/*.deb; do dpkg-deb --extract "$package" "$folder/packages"; done
    mv "$folder/packages" "$aarch64_build"
    rm -r "$folder"
}

compare_bits_with_host() {
    local here there
    configure_tests
    cmake --build "$build" --parallel "$jobs" --target simd_digests
    here=$("$build/tests/machine/simd/simd_digests")
    there=$("$root/tools/dev/under_qemu.sh" "$aarch64_build/tests/machine/simd/simd_digests")
    diff <(tail -n +2 <<<"$here") <(tail -n +2 <<<"$there") || fail "aarch64 gives other bits than this CPU"
    say "${there%%$'\n'*} gives the same bits as ${here%%$'\n'*}"
}

test_on_aarch64() {
    install_packages "${test_packages[@]}" g++-aarch64-linux-gnu qemu-user
    build_product
    [[ -d $aarch64_build/packages ]] || unpack_arm64_libraries
    configure_variant "$aarch64_build" --toolchain "$root/tools/cmake/Aarch64.cmake" \
        "-DTOPROPE_MACHINE_ONLY_WITH=$build/bin/toprope"
    local suites=(runtime machine load vector cube cube_950 reg simt math math_3510 nn nn_3510)
    # The compiler joins a mixed kernel's two passes with the ld and objcopy on PATH.
    PATH=/usr/aarch64-linux-gnu/bin:$PATH cmake --build "$aarch64_build" --parallel "$jobs" \
        --target simd_digests "${suites[@]/%/_tests}"
    compare_bits_with_host
    # Left out: what goes through the toprope command or chooses among x86's instruction sets, and what is not built.
    run_ctest "$aarch64_build" -E 'cube.*checked|RegisterChecks|ordering|vector.(avx2|sse4|portable)|cube.(avx2|sse4)|NOT_BUILT' "$@"
}
