# A tag such as v0.1.0 makes a draft release, with an archive and a wheel for each system.
name: release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      NAME: pact-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # On Linux this builds in a container with an old C library, so the programs run on older systems.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out wheels
      - name: Install the wheel, and see the hook deny a write
        run: |
          python -m pip install --no-index wheels/*.whl
          git init -q "$RUNNER_TEMP/project"
          cd "$RUNNER_TEMP/project"
          pact init
          [[ $GITHUB_REF_TYPE != tag || $(pact --version) == "pact ${GITHUB_REF_NAME#v}" ]]
      - name: Pack the same programs, with completions and man pages
        run: |
          mkdir -p dist "$NAME/completions"
          python -m zipfile -e wheels/*.whl unpacked
          cp -r unpacked/*.data/scripts "$NAME/bin"
          chmod +x "$NAME"/bin/*
          cp -r README.md LICENSE docs "$NAME"
          pact generate man "$NAME/man"
          for shell in bash zsh fish powershell; do
            pact generate completions "$shell" > "$NAME/completions/pact.$shell"
          done
          tar -czf "dist/$NAME.tar.gz" "$NAME"
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *
