#!/bin/sh
# programs.sh PROGRAM DEBIAN_PACKAGE CONDA_PACKAGE ("-" where there is none)
# Leaves PROGRAM in .tools/bin, unless it is on the PATH. Needs no root and starts no service.
set -eu
program=$1 debian=$2 conda=$3
tools=$PWD/.tools
if command -v "$program" >/dev/null; then exit; fi
mkdir -p "$tools/bin"

from_debian() {
    [ "$debian" != - ] && command -v apt-get >/dev/null || return
    root=$tools/debian
    mkdir -p "$root/lists/partial" "$root/cache/archives/partial"
    set -- -qq -o "Dir::State::Lists=$root/lists" -o "Dir::Cache=$root/cache" \
        -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)"
    # One broken source among several need not matter.
    apt-get "$@" update || true
    apt-get "$@" install -y --download-only --reinstall --no-install-recommends "$debian" || return
    for package in "$root"/cache/archives/*.deb; do dpkg -x "$package" "$root" || return; done
    found=$(ls "$root/usr/bin/$program" "$root/usr/sbin/$program" 2>/dev/null | head -n 1)
    libraries=$(echo "$root"/usr/lib/*-linux-gnu* | tr ' ' :)
    [ -x "$found" ] || return
    printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' "$libraries" "$found" \
        >"$tools/bin/$program"
    chmod +x "$tools/bin/$program"
}

from_conda() {
    [ "$conda" != - ] || return
    for client in micromamba mamba conda; do
        if command -v $client >/dev/null; then
            $client create -y -q -p "$tools/$conda" --override-channels -c conda-forge "$conda" &&
                ln -sf "$tools/$conda/bin/$program" "$tools/bin/"
            return
        fi
    done
    return 1
}

from_debian || from_conda || {
    echo "cannot get $program: install it, or apt or micromamba, and try again" >&2
    exit 1
}
