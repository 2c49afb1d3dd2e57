name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - run: bash .ci/run

  build:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
    strategy:
      matrix:
        # install.sh links statically where that keeps address randomisation. Any other Linux
        # binary needs the glibc that it was built on, or a later one.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: ./install.sh --root dist
      - run: tar -czf "tenterhooks-$(uname -s)-$(uname -m).tar.gz" LICENSE -C dist bin
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: tenterhooks-*.tar.gz

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum tenterhooks-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes tenterhooks-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
