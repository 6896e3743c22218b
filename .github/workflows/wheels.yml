# Builds the wheels that pyproject.toml describes under [tool.cibuildwheel]. It publishes nothing.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false
      - name: Install ONNX Runtime's headers
        run: |
          source scripts/common.sh
          need_onnxruntime
      - uses: ilammy/msvc-dev-cmd@v1 # Windows' SDK and linker, for clang
      - run: pipx run "$(grep '^cibuildwheel==' scripts/pins/release.txt)" --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl
