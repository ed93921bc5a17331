# shellcheck shell=bash
# What the scripts in tools/ share.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache_dir=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/iprof-c
rocm6_prefix=$cache_dir/rocm-6.3.3
rocm7_prefix=$cache_dir/rocm-7
openmp19_prefix=$cache_dir/openmp-19

# Debian's Python modules are not seen by a python3 from pyenv or conda.
python=python3
[ ! -x /usr/bin/python3 ] || python=/usr/bin/python3
export python

# meson_setup DIR [meson option]...: says only what the build leaves out, or why it cannot be set up.
meson_setup() {
    local dir=$1 log
    shift
    if ! log=$(meson setup "$@" "$dir" "$source_dir" 2>&1); then
        echo "$log" >&2
        return 1
    fi
    sed -n 's/^Message: //p' <<<"$log" >&2
}

# configure DIR [meson option]...: sets a build directory up, with the test programs. It looks again for what was
# installed since the last time.
configure() {
    local dir=$1
    shift
    local options=(-Dtests=true -Dtest_rocm6= -Dtest_rocm7= -Dtest_openmp19= "$@")
    [ ! -d "$rocm6_prefix/lib" ] || options[1]+=$rocm6_prefix
    [ ! -d "$rocm7_prefix/lib" ] || options[2]+=$rocm7_prefix
    [ ! -d "$openmp19_prefix/lib" ] || options[3]+=$openmp19_prefix
    if [ -e "$dir/build.ninja" ]; then
        # Only a wipe makes Meson look again for a header that it did not find.
        if [ /var/lib/dpkg/status -nt "$dir/build.ninja" ] && grep -qs '^Has header .* NO' "$dir/meson-logs/meson-log.txt"; then
            options+=(--wipe)
        else
            options+=(--reconfigure)
        fi
    fi
    meson_setup "$dir" "${options[@]}"
}
