# What `build` and `check` share: a cache of tools, and each platform's Python.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/simext
unset PYTHONPATH PYTHONDONTWRITEBYTECODE
export PATH="$cache/tools/bin:$PATH" PIP_DISABLE_PIP_VERSION_CHECK=1

fail() { echo "$0: $*" >&2 && exit 1; }
need() { command -v "$1" >/dev/null || fail "needs $1, from $2"; }

# Runs share the cache's folders, so they take turns.
mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
"$cache/tools/bin/python" -c "" 2>/dev/null || python3 -m venv --clear "$cache/tools"

# Sets `zig` to its C compiler.
fetch_zig() {
    pip install --quiet 'ziglang~=0.17.1'
    zig="python -m ziglang cc"
}

# Sets `python` to a folder that holds the oldest supported Python for a conda-forge platform.
fetch_python() {
    python=$cache/python-$1
    [ -s "$python/conda-meta/history" ] && return
    need micromamba conda-forge
    CONDA_OVERRIDE_GLIBC=2.28 CONDA_OVERRIDE_OSX=11.0 micromamba create --quiet --yes \
        --prefix "$python" --platform "$1" --override-channels --channel conda-forge python=3.11
}

copy_checkout() { # FOLDER [PATHSPEC...]
    git -C "$root" ls-files -z --cached --others --exclude-standard -- "${@:2}" |
        tar -C "$root" --null -T - --ignore-failed-read -cf - | tar -C "$1" -xf -
}
