name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # The tests are written for Debian's HDF5, filter plugins and Chromium, and some of them need root.
    container:
      image: golang:1.26-bookworm
      # The tests trace their children, and mount small disks in namespaces of their own.
      options: --init --privileged --shm-size 1g
    steps:
      - uses: actions/checkout@v5
      - name: Let git read a checkout that another user owns
        run: git config --system --add safe.directory '*'
      - name: Install micromamba, for the tests on HDF5 1.14 and 2.x
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
