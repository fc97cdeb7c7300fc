name: Test and prebuild

on: [push, pull_request]

permissions:
  contents: read

jobs:
  prebuild:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x64, os: ubuntu-22.04 }
          - { name: linux-arm64, os: ubuntu-22.04-arm }
          - { name: darwin-arm64, os: macos-latest }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - run: npm test
      # The release script builds those for glibc, against an older one than any runner has.
      - if: runner.os == 'macOS'
        uses: actions/upload-artifact@v4
        with:
          name: prebuild-${{ matrix.name }}
          path: prebuilds

  musl:
    runs-on: ubuntu-latest
    container: node:20-alpine
    steps:
      - run: apk add --no-cache g++ git make python3
      - uses: actions/checkout@v4
      - run: npm ci
      - run: npm test
      - uses: actions/upload-artifact@v4
        with:
          name: prebuild-linux-x64-musl
          path: prebuilds

  pack:
    needs: [prebuild, musl]
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          pattern: prebuild-*
          path: prebuilds
          merge-multiple: true
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci
      - run: npm run release
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: uvscope-*.tgz
