name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: 0
  CARGO_PROFILE_DEV_DEBUG: false

jobs:
  # The real scans are not in the repository, so these are the checks that need none.
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: Rust
            commands: bash .ci/quick && bash .ci/oclgrind target/debug/pointmill
          - name: Python
            commands: bash .ci/python
          - name: Generated files
            commands: NVCC=$(bash .ci/tools cuda)/bin/nvcc cargo xtask kernels --check && cargo xtask interface --check
          - name: The oldest Rust, and this file
            commands: bash .ci/machines workflow oldest-rust
          - name: Other OpenCL runtimes
            commands: bash .ci/machines intel rusticl rusticl-gpu -- --small
    env:
      POINTMILL_TEST_BACKENDS: cpu,opencl
      POCL_WORK_GROUP_SPECIALIZATION: 0
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - name: Tools
        run: |
          rustup component add clippy rustfmt
          apt-get update && apt-get install --yes python3-dev python3-venv
          bash .ci/tools opencl
      - run: ${{ matrix.commands }}

  build:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: linux-x86_64
            runner: ubuntu-24.04
            portable: --zig --compatibility manylinux2014
          - system: linux-aarch64
            runner: ubuntu-24.04-arm
            portable: --zig --compatibility manylinux2014
          - system: windows-x86_64
            runner: windows-2025
            suffix: .exe
          - system: macos-aarch64
            runner: macos-15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Program
        run: |
          cargo build --locked --release -p pointmill-cli
          target/release/pointmill devices
          target/release/pointmill check --backend cpu
          mkdir dist
          tar -czf dist/pointmill-${{ matrix.system }}.tar.gz LICENSE-APACHE LICENSE-MIT \
            -C target/release pointmill${{ matrix.suffix }}
      - name: Wheel
        run: |
          python -m pip install 'maturin[zig]' numpy
          maturin build --locked --release ${{ matrix.portable }} --manifest-path crates/python/Cargo.toml --out dist
          python -m pip install --no-index --find-links dist pointmill
          python .ci/wheel-probe.py
      - uses: actions/upload-artifact@v5
        with:
          name: pointmill-${{ matrix.system }}
          path: dist
          if-no-files-found: error
