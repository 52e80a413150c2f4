name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade tests build an earlier release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup update stable
      - name: Let bubblewrap and qemu's tests make namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # On Windows `cargo test` runs the unit tests, the portable tests and those of the stored formats.
  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: scripts/clippy
      - run: cargo test --locked
      - name: Ready Claude Code's sandbox
        if: runner.os == 'Linux'
        run: |
          scripts/need debian bubblewrap socat python3-venv
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Test with the real Claude Code
        if: runner.os != 'Windows'
        # The tests that are skipped need PowerShell, an earlier release or `flock`, and run in the `linux` job.
        run: 'cargo test --locked --test agents claude:: -- --skip powershell --skip upgrade --skip a_kill_leaves_no_orphan'
      - name: Test with real toolchains
        if: runner.os != 'Windows'
        run: cargo test --locked --test toolchains
