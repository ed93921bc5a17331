# shellcheck shell=bash
# What the scripts in tools/ share.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
rocm6_prefix=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/iprof-c/rocm-6.3.3

# Debian's Python modules are not seen by a python3 from pyenv or conda.
python=python3
[ ! -x /usr/bin/python3 ] || python=/usr/bin/python3
export python

# configure DIR [meson option]...: sets a build directory up, with the test programs. It looks again for what was
# installed since the last time.
configure() {
    local dir=$1 log
    shift
    local options=(-Dtests=true -Dtest_rocm6= "$@")
    [ ! -d "$rocm6_prefix/lib" ] || options[1]+=$rocm6_prefix
    [ ! -e "$dir/build.ninja" ] || options+=(--reconfigure)
    if ! log=$(meson setup "${options[@]}" "$dir" "$source_dir" 2>&1); then
        echo "$log" >&2
        return 1
    fi
}
