name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Install Open MPI
        run: sudo apt-get update && sudo apt-get install --yes libopenmpi-dev openmpi-bin libclang-dev
      # The tests of refusals hold the words of one compiler, and the API is read with the oldest.
      - name: Install Rust
        run: |
          rustup toolchain install 1.88 --profile minimal
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
          rustup default 1.95
      - run: .ci/run
