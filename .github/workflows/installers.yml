name: Installers

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    # The package needs the C library that it was built with, so the oldest system builds it.
    runs-on: ubuntu-22.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: python packaging/build.py linux
      - name: Install and self-test
        run: |
          sudo apt-get update
          sudo apt-get install --yes ./dist/mammoscope_*.deb
          env -u LD_LIBRARY_PATH mammoscope self-test
      - uses: actions/upload-artifact@v7
        with:
          name: linux
          path: dist
          compression-level: 0

  windows:
    runs-on: windows-2022 # it has NSIS
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Build
        run: |
          $env:PATH += ";${env:ProgramFiles(x86)}\NSIS"
          python packaging/build.py windows
      - name: Install, self-test and uninstall
        run: |
          $folder = "$env:ProgramFiles\Mammoscope"
          $setup = Start-Process (Get-Item dist\*-setup.exe) '/S', '/AllUsers' -Wait -PassThru
          if ($setup.ExitCode) { exit $setup.ExitCode }
          & "$folder\mammoscope.exe" self-test
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          Start-Process "$folder\uninstall.exe" '/S' -Wait
          if (Test-Path $folder) { throw 'The program stayed.' }
      - uses: actions/upload-artifact@v7
        with:
          name: windows
          path: dist
          compression-level: 0
