# ./dev packages: makes the .deb, the tarball and the wheel in dist/, and uses each away from the checkout. pip also
# installs from git, so as last committed.

# pip's builds take their settings from build/, so that its compiler cache serves them.
share_settings_with_pip() {
    local names='CMAKE_CXX_COMPILER|CMAKE_CXX_COMPILER_LAUNCHER|CMAKE_CXX_FLAGS|CMAKE_[A-Z]+_LINKER_FLAGS|TOPROPE_WERROR'
    sed -nE "s/^($names):[A-Z]+=(.*)/set(\1 [[\2]] CACHE STRING \"\" FORCE)/p" "$build/CMakeCache.txt" >settings.cmake
    SKBUILD_CMAKE_BUILD_TYPE=$(sed -n 's/^CMAKE_BUILD_TYPE:[A-Z]*=//p' "$build/CMakeCache.txt")
    export SKBUILD_CMAKE_BUILD_TYPE SKBUILD_CMAKE_ARGS="-C$PWD/settings.cmake" PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1
}

# An install must work once the checkout is gone, so none of its links, scripts or search paths may lead there.
require_no_way_back() {
    local leads
    leads=$(
        find "$1" -type l -lname "$root/*"
        grep -rlIF --exclude=direct_url.json "$root/" "$1" || true
        find "$1" -type f \( -name toprope -o -name 'lib*.so*' \) -exec readelf --dynamic {} + 2>/dev/null | grep -F "$root/" || true
    )
    [[ -z $leads ]] || fail "the install in $1 depends on the checkout: $leads"
}

try_prefix() {
    say "trying $1"
    require_no_way_back "$1"
    "$1/bin/toprope" check "$1/share/toprope/examples/add.asc"
    "$1/bin/toprope" run "$1/share/toprope/examples/gelu_mul_graph.cpp"
}

try_environment() {
    local bin=$PWD/$1/bin
    say "trying what pip installed from $1"
    require_no_way_back "$1"/lib/python*/site-packages/toprope
    "$bin/python" examples/add.py
    "$bin/toprope" run examples/add.asc
    # The vendor's names for the library are links, which a wheel does not hold.
    "$bin/toprope" run -- "$bin/python" -c '
import ctypes, acl
assert acl.init() == 0
assert ctypes.CDLL("libascendcl.so").aclInit(None) != 0, "two copies of the runtime are loaded"'
    "$bin/python" -c 'import acl; assert acl.rt.set_device(0) == 0'
}

# Leaves them in the working folder's made/.
make_system_packages() {
    install_packages dpkg-dev file
    build_product
    cpack --config "$build/CPackConfig.cmake" -B "$PWD/made" >&2
}

try_system_packages() {
    mkdir tarball
    tar -xzf made/*.tar.gz -C tarball --strip-components 1
    try_prefix tarball
    dpkg-deb --extract made/*.deb deb
    try_prefix deb/usr
}

require_only_carried_libraries() {
    local others
    others=$(find "$1" -path '*/toprope/_prefix/*' -type f \( -name toprope -o -name 'libtoprope*.so' \) -exec ldd {} + |
        grep -F '=>' | grep -vE '/carried/|lib(c|m|z|gcc_s|stdc\+\+|toprope)\.so' || true)
    [[ -z $others ]] || fail "the wheel needs libraries that it does not carry: $others"
}

try_pip() {
    share_settings_with_pip
    cp -r "$root/examples" .
    python3 -m venv wheel
    wheel/bin/pip wheel --no-deps --wheel-dir plain "$root"
    # Within the prefix, which toprope/_toolkit.py moves as a whole.
    "$build/venv/bin/auditwheel" repair --exclude libtoprope.so.0 --lib-sdir /_prefix/lib/toprope/lib/carried \
        --wheel-dir made plain/*.whl >&2
    wheel/bin/pip install made/*.whl
    require_only_carried_libraries wheel
    try_environment wheel

    python3 -m venv git
    mkdir clones
    TMPDIR=$PWD/clones CCACHE_BASEDIR=$PWD git/bin/pip install "git+file://$root@$(git -C "$root" rev-parse HEAD)"
    try_environment git
}

packages() {
    install_packages git patchelf
    install_python_packages 'auditwheel==6.4.*' # later ones refuse Debian 12's patchelf
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    enter_scratch_folder
    export TOPROPE_CACHE=$PWD/cache
    unset PYTHONPATH ASCEND_HOME_PATH LD_LIBRARY_PATH
    make_system_packages
    try_system_packages
    try_pip
    mkdir -p "$root/dist"
    cp made/*.deb made/*.tar.gz made/*.whl "$root/dist"
    say "the packages are in $root/dist"
}
