# shellcheck shell=bash
# What the scripts share. Sourcing this moves to the root of the repository.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# manifest SCRIPT [ARGUMENT...]: runs Python code with the workspace's metadata in `packages`, and gpured's in `package`.
manifest() {
    cargo metadata --no-deps --format-version 1 | python3 -c "
import json, sys
packages = json.load(sys.stdin)['packages']
package = next(package for package in packages if package['name'] == 'gpured')
$1" "${@:2}"
}

# The features that need only Rust to build: not `mpi`, and none whose name ends in `-cuda`.
rust_features=$(manifest 'print(*(name for name in package["features"] if name != "mpi" and not name.endswith("-cuda")))')

# Only these test binaries are built with features, so that the others need not wait for the integrations' crates.
featured_tests=(interop mpi soak)
features=${GPURED_TEST_FEATURES-$rust_features}

# These reduce few items with many operators. Optimised, they take three to five times as long to build, and save seconds.
unoptimised_tests=(builtins language scans selection shipping stages usage)
unoptimised=--config=profile.dev.package.gpured.opt-level=0

# is_among WORD WORD...
is_among() { [[ " ${*:2} " == *" $1 "* ]]; }

# The test binaries of both tiers that are worth running on each device: all but those that only run compilers.
device_tests() {
    manifest '
enabled = sys.argv[1].replace(",", " ").split()
for name in enabled:
    enabled += package["features"].get(name, [])
for target in package["targets"]:
    buildable = set(target.get("required-features", [])) <= set(enabled)
    if target["kind"] == ["test"] and buildable and target["name"] not in ("generated", "nvrtc", "refusals"):
        print(target["name"])' "$features"
}

# for_each_build COMMAND TEST...: calls COMMAND with cargo's arguments, once for each build that holds some of the tests.
for_each_build() {
    local name plain=() quick=() featured=()
    for name in "${@:2}"; do
        if is_among "$name" "${featured_tests[@]}"; then
            featured+=(--test="$name")
        elif is_among "$name" "${unoptimised_tests[@]}"; then
            quick+=(--test="$name")
        else
            plain+=(--test="$name")
        fi
    done
    [ ${#plain[@]} -eq 0 ] || "$1" "${plain[@]}"
    [ ${#quick[@]} -eq 0 ] || "$1" "$unoptimised" "${quick[@]}"
    [ ${#featured[@]} -eq 0 ] || "$1" --features="$features" "${featured[@]}"
}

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
