name: CI

on:
  push:
    branches: ["**"]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian 12 has LLVM 22 in apt, and the runner's Ubuntu does not.
    container:
      image: rust:1.95-bookworm
      # The tests of installing mount /proc in a minimal Debian root.
      options: --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup component add clippy rustfmt
      - run: cargo xtask test
      - run: cargo xtask test --clients
