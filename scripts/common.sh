# shellcheck shell=bash
# What the scripts share. Sourcing this moves to the root of the repository.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# manifest SCRIPT [ARGUMENT...]: runs Python code with the root package's metadata in `package`.
manifest() {
    cargo metadata --no-deps --format-version 1 | python3 -c "
import json, sys
package = next(package for package in json.load(sys.stdin)['packages'] if package['name'] == 'gpured')
$1" "${@:2}"
}

# Everything is built with the features in GPURED_TEST_FEATURES. By default they are all that need only Rust: not
# `mpi`, and none whose name ends in `-cuda`.
features=${GPURED_TEST_FEATURES-$(manifest '
print(*(name for name in package["features"] if name != "mpi" and not name.endswith("-cuda")))')}

# One set of packages and features for every cargo command, so that they share one build.
cargo_scope=(--workspace --locked --features="$features")

libraries() { PATH=$PATH:/sbin ldconfig -p || true; }

has_mpi() { hash mpicc mpirun 2>/dev/null && [[ ${LIBCLANG_PATH:+libclang}$(libraries) == *libclang* ]]; }

# Adds the feature `mpi`, installing Open MPI first where this user may. Only outside CI may that fail.
add_mpi() {
    local packages=(libopenmpi-dev openmpi-bin libclang-dev)
    [ -z "${GPURED_TEST_FEATURES+set}" ] || return 0
    if ! has_mpi && [ "$EUID" -eq 0 ] && command -v apt-get >/dev/null; then
        echo "Installing ${packages[*]}" >&2
        { apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes "${packages[@]}"; } >/dev/null || true
    fi
    if has_mpi; then
        features+=" mpi"
        cargo_scope+=(--features=mpi)
    else
        echo "The MPI tests are left out. They need ${packages[*]}." >&2
        [ -z "${CI-}" ]
    fi
}

# wheels NAME REQUIREMENT...: installs Python packages under target/ unless they are there, and prints the folder.
wheels() {
    local folder=$PWD/target/tools/$1
    shift
    if [ "$(cat "$folder/requirements" 2>/dev/null)" != "$*" ]; then
        echo "Fetching $*" >&2
        rm -rf "$folder"
        PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-warn-conflicts --only-binary=:all: \
            --target "$folder" "$@" >&2 || return
        echo "$*" >"$folder/requirements"
    fi
    echo "$folder"
}

# The test binaries that are worth running again on each device: all but those that only run compilers.
device_tests() {
    manifest '
for target in package["targets"]:
    buildable = set(target.get("required-features", [])) <= set(sys.argv[1].replace(",", " ").split())
    if target["kind"] == ["test"] and buildable and target["name"] not in ("generated", "nvrtc", "refusals"):
        print(target["name"])' "$features"
}
