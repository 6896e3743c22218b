# Every change gets .ci/run, and a release gets .ci/full. Those scripts install what they need, but
# for micromamba and nvcc.
name: Checks

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:
    inputs:
      full:
        description: Run the full tier
        type: boolean

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    container: debian:12 # Its compilers are those that the README's table names.
    timeout-minutes: 300
    steps:
      - name: Install git
        run: |
          apt-get update -qq
          apt-get install -y -qq ca-certificates git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
          generate-run-shell: false
      - name: Install nvcc
        shell: bash
        run: |
          source scripts/common.sh
          need_cuda 13.0
          echo "$cuda_prefix/bin" >>"$GITHUB_PATH"
      - name: Check
        env:
          TIER: ${{ (inputs.full || github.ref_type == 'tag') && 'full' || 'run' }}
        run: '".ci/$TIER"'
      - uses: actions/upload-artifact@v4
        with:
          name: manual
          path: build/site
