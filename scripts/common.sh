# shellcheck shell=bash
# What the scripts share. Sourcing this moves to the root of the repository.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The features that tests, examples and the benchmark are built with: those that need no CUDA toolkit.
read -ra features <<<"${GPURED_TEST_FEATURES-}"
# shellcheck disable=SC2034
cargo_scope=(--workspace --locked "${features[@]/#/--features=}")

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
    local path name
    for path in tests/*.rs tests/*/main.rs; do
        [ -f "$path" ] || continue
        name=$(basename "${path%/main.rs}" .rs)
        case $name in
            compile_fail | nvrtc | ui) ;;
            *) echo "$name" ;;
        esac
    done
}
