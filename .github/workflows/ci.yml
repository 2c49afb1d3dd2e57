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
        # binary needs the glibc that it was built on, or a later one, so it is built on 2.35.
        include:
          - { os: ubuntu-24.04, container: "buildpack-deps:jammy" }
          - { os: ubuntu-24.04-arm, container: "buildpack-deps:jammy" }
          - { os: macos-26 }
          - { os: macos-26-intel }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
      - if: matrix.container
        run: |
          curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: ./install.sh --root dist
      # cargo binstall looks for an archive under the tag of the package's version.
      - run: test "$(dist/bin/tenter --version)" = "tenter ${GITHUB_REF_NAME#v}"
      - run: sh .ci/archive dist/bin "$(rustc --print host-tuple)"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: tenterhooks-*.tar.gz

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: |
          sha256sum tenterhooks-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes tenterhooks-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
