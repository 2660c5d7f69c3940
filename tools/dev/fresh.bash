# ./dev fresh [CTEST_ARG...]: tries the README's first two commands on the last commit in a new Debian 12 system, and
# the .deb in another. It needs root, and takes as long as a first build.

# Runs a shell command in the system at $1. Its mounts and its processes end with it.
in_system() {
    # shellcheck disable=SC2016
    unshare --mount --pid --fork --mount-proc="$1/proc" sh -c 'mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"' "$1" \
        env -u LD_LIBRARY_PATH -u PYTHONPATH -u TMPDIR HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 bash -ec "$2"
}

make_system() {
    local mirror file
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    debootstrap --variant=minbase --include=ca-certificates bookworm "$1" ${mirror:+"$mirror"} >"$1.log"
    for file in /etc/hosts /etc/resolv.conf; do cp "$file" "$1$file"; done
    # Behind a proxy, pip needs the authorities that this host was told to trust.
    if [[ -d /usr/local/share/ca-certificates ]]; then
        cp -rL /usr/local/share/ca-certificates "$1/usr/local/share"
        in_system "$1" update-ca-certificates
    fi
}

try_fresh_system() {
    ((EUID == 0)) || fail "debootstrap needs root; run: sudo ./dev fresh"
    install_packages debootstrap git
    enter_scratch_folder
    make_system source
    cp -a source deb

    make_system_packages
    cp made/*.deb deb/root
    in_system deb 'apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /root/*.deb
        toprope check /usr/share/toprope/examples/add.asc'

    git clone --quiet "$root" source/root/toprope
    in_system source "cd /root/toprope && ./dev run examples/add.asc && ./dev test ${*@Q}"
}
